//! What a term says of a text that may be unfinished, and from which byte on that is certain.
//!
//! ```text
//! "ab     under maxLength 1: fails     under maxLength 2: unknown     under type string: holds
//! ```

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::instance::ElementId;
use crate::json::schema::term::{LocationId, TermId};
use crate::support::index;

pub type Verdicts = FxHashMap<(TermId, ElementId), Verdict>;

#[derive(Clone, Copy)]
pub enum Verdict {
    /// The text up to this offset shows that the term holds.
    Holds(usize),
    /// The text up to this offset shows this violation.
    Fails(usize, ViolationId),
    /// It depends on how the text goes on, or there was no work left to tell.
    Unknown,
}

index!(ViolationId, "v");

/// A term that an element does not satisfy.
#[derive(Clone, Default)]
pub struct Violation {
    pub term: TermId,
    pub element: ElementId,
    /// `None` for `TermId::NEVER`, which is shared, until the term that uses it supplies its own.
    pub location: Option<LocationId>,
    /// The innermost conjunction around the term, on the same element.
    pub siblings: Option<TermId>,
    /// The key whose presence calls for the term.
    pub trigger: Option<ElementId>,
    pub detail: Detail,
}

#[derive(Clone, Default)]
pub enum Detail {
    #[default]
    None,
    /// Alternatives that fail at the same byte, each in its own way.
    Either(Rc<[ViolationId]>),
    /// The positions of two alternatives that both hold, or of two items that are equal.
    Both(usize, usize),
    /// How many items match.
    Matches(u64),
}

impl Verdict {
    /// Of two violations, the one that shows first counts.
    pub fn and(self, other: Self) -> Self {
        match (self, other) {
            (Self::Fails(own, _), Self::Fails(since, _)) if since < own => other,
            (Self::Fails(..), _) => self,
            (_, Self::Fails(..)) => other,
            (Self::Holds(a), Self::Holds(b)) => Self::Holds(a.max(b)),
            _ => Self::Unknown,
        }
    }

    /// The same, where the term is known to apply only from `offset` on.
    pub fn after(self, offset: usize) -> Self {
        match self {
            Self::Holds(since) => Self::Holds(since.max(offset)),
            Self::Fails(since, violation) => Self::Fails(since.max(offset), violation),
            Self::Unknown => Self::Unknown,
        }
    }

    pub fn holds(self) -> Option<usize> {
        if let Self::Holds(since) = self { Some(since) } else { None }
    }

    pub fn fails(self) -> Option<(usize, ViolationId)> {
        if let Self::Fails(since, violation) = self { Some((since, violation)) } else { None }
    }
}
