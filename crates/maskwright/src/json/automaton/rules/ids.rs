//! Indices into an automaton's tables.

pub type NodeId = u32;
/// An index into the automaton's rules for one kind of value.
pub type RuleId = u32;
pub type WordsId = u32;

pub const NO_WORDS: WordsId = 0;
