//! What a caller should know of a constraint that compiled: where it was read otherwise than it was
//! written, and what in it has no effect.

use std::fmt;

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

use super::Location;

/// A long key can stand in the pointer of every warning, so they are bounded by size, not by count.
const MOST_BYTES: usize = 1 << 20;

/// A part of a constraint that was read otherwise than it was written, or that has no effect.
///
/// ```
/// use maskwright::{Constraint, GrammarChecker, JsonOptions, WarningKind};
///
/// let untidy = Constraint::json_schema(r#"{"type": "dict"}"#, &JsonOptions::default());
/// let warnings = GrammarChecker::new().warnings(&untidy)?;
/// assert_eq!(warnings[0].kind, WarningKind::Reinterpreted);
/// assert_eq!(warnings[0].location.pointer, "/type");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Warning {
    /// What sort of thing happened.
    pub kind: WarningKind,
    /// The keyword, field or tool.
    pub location: Location,
    /// What happened there.
    pub message: String,
}

/// What a [`Warning`] is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum WarningKind {
    /// Something that is not JSON Schema was read as the one thing that it can mean.
    Reinterpreted,
    /// A tool is left out, so the model cannot call it.
    ToolLeftOut,
    /// A keyword looks misspelt, or does not count in the schema's draft.
    IgnoredKeyword,
    /// A `format` is not enforced.
    UnknownFormat,
    /// Some valid documents are refused, since a schema is too costly to enforce exactly.
    Narrowed,
    /// The last of a list that would take more than a megabyte.
    TooMany,
}

/// Gathers warnings, without repeats and within a bound.
#[derive(Default)]
pub struct Warnings {
    list: IndexSet<Warning, FxBuildHasher>,
    bytes: usize,
}

impl Warning {
    pub(crate) fn new(kind: WarningKind, location: Location, message: impl Into<String>) -> Self {
        Self { kind, location, message: message.into() }
    }

    /// The memory that it keeps alive.
    pub(crate) fn bytes(&self) -> usize {
        let Location { document, pointer, .. } = &self.location;
        size_of::<Self>()
            + document.as_ref().map_or(0, String::len)
            + pointer.len()
            + self.message.len()
    }
}

impl Warnings {
    /// Adds warnings whose source stands at `outer`. Those past the bound are not even made.
    pub fn extend(&mut self, warnings: impl IntoIterator<Item = Warning>, outer: &Location) {
        let mut warnings = warnings.into_iter();
        while self.bytes <= MOST_BYTES
            && let Some(mut warning) = warnings.next()
        {
            warning.location = warning.location.within(outer);
            self.bytes += warning.bytes();
            self.list.insert(match self.bytes {
                ..=MOST_BYTES => warning,
                _ => Warning::new(WarningKind::TooMany, outer.clone(), "more warnings follow"),
            });
        }
    }

    pub fn into_vec(self) -> Vec<Warning> {
        self.list.into_iter().collect()
    }
}

impl fmt::Display for Warning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "at {}: {}", self.location, self.message)
    }
}
