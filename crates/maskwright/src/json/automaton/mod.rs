//! The pushdown automaton that reads JSON byte by byte.
//!
//! JSON nests visibly: every alternative pushes and pops at the same bytes. So one stack is enough,
//! and each frame holds the alternatives that are still alive. A child value is read once for all
//! of them, and reports which rules it satisfied. Lengths, counts and seen keys are registers,
//! never unrolled states.
//!
//! The invariant of every type here is that a state which exists can be completed.

mod cache;
mod context;
mod enumerate;
mod finished;
mod layout;
mod memo_key;
mod number;
mod rules;
mod stack;
mod state;
mod string;
mod value;

pub use self::cache::TransitionCache;
pub use self::context::Context;
pub use self::enumerate::{EnumerationError, ValueEnumerator};
pub use self::layout::LayoutPosition;
pub use self::memo_key::{TokenBounds, distances, push_wide};
pub use self::number::NumberReader;
pub use self::rules::*;
pub use self::stack::{Alternative, Frame};
pub use self::state::{Expect, Lexeme, State};
pub use self::string::{ListedStrings, LiveRule, StringCursor, StringReader};
pub use self::value::Value;
