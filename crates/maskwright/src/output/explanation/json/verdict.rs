//! What a schema says of a text that may be unfinished, and from which byte on.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::document::NodeId;
use crate::json::schema::term::{LocationId, TermId};

pub type Verdicts = FxHashMap<(TermId, NodeId), Verdict>;

#[derive(Clone, Copy)]
pub enum Verdict {
    /// The text up to this offset shows that the term holds.
    Holds(usize),
    /// The text up to this offset shows the fault of this number.
    Fails(usize, FaultId),
    /// It depends on how the text goes on, or there was no work left to tell.
    Open,
}

pub type FaultId = usize;

/// A term that a node does not satisfy.
#[derive(Clone)]
pub struct Fault {
    pub term: TermId,
    pub node: NodeId,
    /// `None` until it is known where a term without a place of its own is used.
    pub origin: Option<LocationId>,
    /// The innermost conjunction around the term, on the same node.
    pub siblings: Option<TermId>,
    /// The key whose presence calls for the term.
    pub trigger: Option<NodeId>,
    pub detail: Detail,
}

#[derive(Clone)]
pub enum Detail {
    None,
    /// Alternatives that fail at the same byte, each in its own way.
    Either(Rc<[FaultId]>),
    /// The positions of two alternatives that both hold, or of two items that are equal.
    Both(usize, usize),
    /// How many items match.
    Matches(u64),
}

impl Verdict {
    /// Of two faults, the one that shows first counts.
    pub fn and(self, other: Self) -> Self {
        match (self, other) {
            (Self::Fails(own, _), Self::Fails(since, _)) if since < own => other,
            (Self::Fails(..), _) => self,
            (_, Self::Fails(..)) => other,
            (Self::Holds(a), Self::Holds(b)) => Self::Holds(a.max(b)),
            _ => Self::Open,
        }
    }

    /// The same, where the term is known to apply only from `offset` on.
    pub fn after(self, offset: usize) -> Self {
        match self {
            Self::Holds(since) => Self::Holds(since.max(offset)),
            Self::Fails(since, fault) => Self::Fails(since.max(offset), fault),
            Self::Open => Self::Open,
        }
    }

    pub fn holds(self) -> Option<usize> {
        if let Self::Holds(since) = self { Some(since) } else { None }
    }

    pub fn fails(self) -> Option<(usize, FaultId)> {
        if let Self::Fails(since, fault) = self { Some((since, fault)) } else { None }
    }
}
