//! The sets of text that both pipelines are made of.
//!
//! A *lexeme* is a stretch of output that needs no stack to read: a [`number`], the characters of a
//! [`string`] that obeys a pattern or a format, or one of some fixed [`Words`].
//!
//! ```text
//! "minimum": 1, "maximum": 20  -->  NumberRule   takes `1`, then `7`, but not `71`
//! "pattern": "^[a-z]+$"        -->  StringRule   a minimal DFA, with a range of lengths
//! "enum": ["paid", "pending"]  -->  Words        a sorted list, narrowed by each character
//! ```
//!
//! Each is read a piece at a time, and refuses a piece after which it could not be completed.

mod end_chars;
mod escape;
mod lookahead;
pub mod number;
pub mod string;
mod words;

pub use self::end_chars::EndChars;
pub use self::escape::{CharEncoding, Decoded, PartialChar, escaped};
pub use self::lookahead::{ByteSet, LookaheadSet};
pub use self::words::{WordRange, Words};
