//! Indices into an automaton's tables.

use crate::support::index;

index!(NodeId, "n");
index!(WordsId, "w");
index!(
    /// An index into the rules for strings, numbers, arrays or objects. One type serves all four,
    /// since a frame and a finished value learn their kind only from the text.
    RuleId, "r"
);
index!(
    /// A slot of one object rule, where it is stored. As a position in a bit set it is a `usize`.
    SlotId, "s"
);
index!(ClauseId, "c");
index!(ConjunctionId, "all");

/// The empty list.
pub const NO_WORDS: WordsId = WordsId(0);

/// Consecutive rules of one kind. `Range` cannot iterate over a newtype.
#[derive(Clone, Copy, Debug, Default)]
pub struct RuleRange {
    pub start: RuleId,
    pub end: RuleId,
}

impl RuleRange {
    #[inline]
    pub fn iter(self) -> impl ExactSizeIterator<Item = RuleId> + Clone {
        (self.start.0..self.end.0).map(RuleId)
    }

    #[inline]
    pub fn len(self) -> usize {
        self.iter().len()
    }

    #[inline]
    pub fn is_empty(self) -> bool {
        self.len() == 0
    }
}
