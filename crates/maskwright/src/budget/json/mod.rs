//! A short text that completes a JSON value from any state.
//!
//! [`Costs`] knows the shortest value of each node. The [`writer`] follows it, and hands each byte
//! to the automaton, so what it writes is valid. The [`ceiling`] bounds how much it can write.

mod ceiling;
mod container;
mod costs;
mod lexeme;
mod marks;
mod search;
mod tails;
mod writer;

pub use self::ceiling::{Gauge, Stride};
pub use self::costs::Costs;
pub use self::marks::{FORMS, Marks};
pub use self::tails::Tails;
