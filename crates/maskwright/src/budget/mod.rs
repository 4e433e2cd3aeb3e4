//! Endings in tokens: a short way from any position to a stop token, and the tokens after which
//! one still fits a budget.
//!
//! Each machine writes a [`Suffix`](super::Suffix) with few bytes, and the [`speller`]
//! spells it in the fewest tokens. The [`Guide`] bounds all endings, so that far from the end of a
//! budget none is written. Nearer, a [`Survey`] finds the ending after each token, with one ending
//! for each of the [`classes`] of positions that end alike.

mod classes;
mod finder;
mod fixpoint;
mod grammar;
mod guide;
mod json;
mod number;
mod speller;
mod string;
mod suffix;
mod survey;

pub use self::finder::{Ending, Finder};
use self::fixpoint::settle;
pub use self::guide::Guide;
pub use self::suffix::{Stride, Suffix};
pub use self::survey::Survey;
