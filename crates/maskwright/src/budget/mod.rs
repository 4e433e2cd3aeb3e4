//! Completions: a short way from any position to a stop token, and the tokens after which one still
//! fits a token budget.
//!
//! ```text
//! text so far    {"name": "Al           the schema also requires "age"
//! Suffix         ","age":0}             few bytes, from json/, grammar/, styled, string or number
//! Completion     `","` `age` `":` `0` `}` <eos>            the fewest tokens that spell them
//! Overruns       with 6 tokens left: `ice`, and every other token that does not close the string
//! ```
//!
//! [`CompletionBounds`] has an upper bound on all completions, so that far from the end of a budget
//! none is written. Nearer, [`Overruns`] finds the completion after each token, once for each of the
//! [`classes`] of positions that complete alike. The matcher keeps the count, in `matcher/budget.rs`.

mod bounds;
mod classes;
mod finder;
mod fixpoint;
mod grammar;
mod json;
mod number;
mod overruns;
mod speller;
mod string;
mod styled;
mod suffix;

pub use self::bounds::CompletionBounds;
pub use self::finder::{Completion, CompletionFinder};
use self::fixpoint::settle;
pub use self::overruns::Overruns;
pub use self::suffix::Suffix;
