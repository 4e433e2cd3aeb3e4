//! Completions: a short way from any position to a stop token, and the tokens after which one still
//! fits a token budget.
//!
//! ```text
//! text so far    {"name": "Al           the schema also requires "age"
//! Suffix         ","age":0}             a short text, from json/, grammar/ or styled/
//! Completion     `","` `age` `":` `0` `}` <eos>            the fewest tokens that spell it
//! ceiling        14                     no completion after one more token is longer
//! Narrowing      with 6 tokens left: `ice`, and every other token that does not close the string
//! ```
//!
//! The ceiling adds up [`Costs`] over the stack, and writes nothing. While it fits, a mask is as it would
//! be with no budget. A *bound* is the same sum for a position's own completion. The matcher keeps the count, in `matcher/budget.rs`.

mod cache;
mod classes;
mod costs;
mod finder;
mod fixpoint;
mod grammar;
mod json;
mod likeness;
mod narrowing;
mod number;
mod speller;
mod styled;
mod suffix;
mod text;

pub use self::cache::BudgetCache;
pub use self::costs::{Costs, Planner};
pub use self::finder::Completion;
use self::finder::CompletionFinder;
use self::fixpoint::settle;
pub use self::narrowing::Narrowing;
use self::suffix::Suffix;

/// The cost of what cannot be written, or has no known bound.
const NEVER: u64 = u64::MAX;

#[inline]
fn sum<const N: usize>(costs: [u64; N]) -> u64 {
    costs.into_iter().fold(0, u64::saturating_add)
}
