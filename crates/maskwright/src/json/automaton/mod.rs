//! The pushdown automaton that reads one JSON value byte by byte.
//!
//! JSON nests visibly: whatever the schema, a container opens and closes at the same bytes. So one
//! stack is enough, even for an `anyOf`. Each frame holds the rules that its container may still
//! satisfy, and a child value is read once for all of them. Lengths, counts and used keys are
//! registers, so `maxItems: 1000000` costs what `maxItems: 10` does.
//!
//! ```text
//! {"anyOf": [                                             two object rules
//!   {"properties": {"a": {"type": "array", "maxItems": 2}}, "required": ["a"]},            r0
//!   {"properties": {"a": {"type": "string"}, "b": {"type": "null"}}, "required": ["b"]}    r1
//! ]}
//!
//! text        stack, innermost last                       lexeme
//! {           object [r0, r1]                             a gap before a key or `}`
//! {"a         object [r0, r1]                             a key, which can only be "a"
//! {"a":       object [r0 used "a", r1 used "a"]           a gap before a value
//! {"a":[7     object [r0 ..., r1 ...], array [0 items]    a number
//! {"a":[7]    object [r0 used "a"]                        a gap before `}`: r1 wanted a string
//! ```
//!
//! Every type here keeps one invariant: a state that exists can be completed. A byte that would
//! lead to a dead end is refused at once, which is why a mask never has to look ahead.
//!
//! | Files | Job |
//! |---|---|
//! | [`rules`] | What a schema compiles to. It never changes. |
//! | [`state`], [`layout`] | JSON's syntax and whitespace. Start at [`State::step`]. |
//! | [`stack`], [`finished`], [`cache`] | Containers. A frame says which values may come next, and is told which rules a finished one satisfied. |
//! | [`string`], [`number`] | One string or number, read for all of its rules at once. |
//! | [`value`], [`enumerate`] | Earlier keys and items that must not repeat, and whether any others are left. |
//! | [`context`], [`memo_key`] | What the mask code needs: a step's limits and side results, and a state's memo key. |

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
pub use self::stack::{Alternative, Candidate, Frame, Outlook};
pub use self::state::{Expect, Lexeme, State};
pub use self::string::{ListedStrings, LiveRule, StringCursor, StringReader};
pub use self::value::Value;
