//! Endings in tokens: a short way from any position to a stop token, and the tokens after which
//! one still fits a budget.
//!
//! Each machine writes a [`Suffix`](crate::automaton::Suffix) with few bytes, and the [`speller`]
//! spells it in the fewest tokens. The [`Guide`] bounds all endings, so that far from the end of a
//! budget none is written. Nearer, a [`Survey`] finds the ending after each token, with one ending
//! for each of the [`classes`] of positions that end alike.

mod classes;
mod finder;
mod guide;
mod speller;
mod survey;

pub use self::finder::{Ending, Finder};
pub use self::guide::Guide;
pub use self::survey::Survey;
