//! Sets of strings: patterns, formats and lengths, closed under intersection and complement.
//!
//! A set is a [`Language`]: a minimal DFA with a range of lengths beside it. Every state of a DFA
//! costs a token mask, so counts are kept out of the DFA where the length can stand for them.
//!
//! ```text
//! ^[a-z][a-z0-9]{0,62}$
//!     | parser                        Ast: Sequence(Start, [a-z], Repeat([a-z0-9], 0..=62), End)
//!     | repeats                       the Ast of ^[a-z][a-z0-9]*$, at a length of 1..=63
//!     | nfa, determinise, minimise    Language: a Dfa of two states, at that length
//!     v rule
//! StringRule                          takes a character only if the string can still be completed
//! ```
//!
//! A [`Format`] is a pattern that is written in this crate, a [`Regex`] is a pattern in Python's
//! dialect, and [`Languages`] caches what is built. Everything here reads Unicode scalar values,
//! and knows nothing of JSON escapes or tokens.

mod alphabet;
mod cache;
mod charset;
mod determinise;
mod dfa;
mod format;
mod graph;
mod interner;
mod language;
mod lengths;
mod minimise;
mod nfa;
mod operations;
mod parser;
mod pattern;
mod regex;
mod repeats;
mod rule;
mod shortest;
mod substring;
mod suffix_automaton;
mod terminal;

pub use alphabet::Alphabet;
pub use cache::Languages;
pub use charset::{CharSet, bits, in_ranges};
pub use determinise::FirstMatch;
pub use dfa::{Dfa, DfaState};
pub use format::Format;
pub use graph::StateGraph;
pub use language::Language;
pub use parser::{DigitClass, PatternError};
pub use pattern::{Ast, PatternArena};
pub use regex::Regex;
pub use repeats::{UNROLLED_SIZE, move_counts_to_length};
pub use rule::StringRule;
pub use substring::Chunks;
pub use terminal::{RegexPart, TerminalRegex};
