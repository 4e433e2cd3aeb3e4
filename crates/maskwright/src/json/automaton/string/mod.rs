//! Reads a string or a key for all of its candidates at once.
//!
//! Fixed strings (keys, `enum` values, and the exceptions of rules) are one sorted list of *words*,
//! and those that start with the text so far are a range of it. Each other rule runs its own DFA,
//! and is *live* until that fails.
//!
//! ```text
//! "anyOf": [{"enum": ["no", "none", "yes"]}, {"type": "string", "pattern": "^n[0-9]+$"}]
//!
//! text    words            live rules
//! "       no, none, yes    the pattern
//! "n      no, none         the pattern
//! "no     no, none
//! "n7                      the pattern
//! ```
//!
//! A [`StringReader`] has what is fixed at the opening quote, and a [`StringCursor`] what each
//! character changes. The mask code copies only the cursor as it tries tokens.

mod listed;
mod reader;
mod start;

pub use self::listed::ListedStrings;
pub use self::reader::{LiveRule, StringCursor, StringReader};
