//! A short text that completes a JSON value from any state.
//!
//! [`Costs`] knows the shortest value of each node. The [`writer`] follows it, and hands each byte
//! to the automaton, so what it writes is valid. [`Reserve`] bounds how much it can write.

mod ample;
mod container;
mod costs;
mod lexeme;
mod likeness;
mod reserve;
mod tails;
mod writer;

pub use self::costs::Costs;
pub use self::reserve::{REST_OF_CHAR, Reserve};
pub use self::tails::Tails;
