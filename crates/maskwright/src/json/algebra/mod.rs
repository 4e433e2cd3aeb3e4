//! Puts a term into disjunctive normal form: for each kind of value, a union of *records*.
//!
//! A record is a conjunction of keywords about one kind. The intersection of two records is a
//! record, and the negation of a keyword is a union of them, so every formula has this form.
//!
//! ```text
//! {"type": ["string", "array"], "maxLength": 5,
//!  "not": {"type": "array", "minItems": 1, "maxItems": 3}}
//!
//! strings: [length 0..=5]     arrays: [length 0..=0, length 4..]     numbers, objects: []
//! ```
//!
//! A record speaks of its items and its keys' values as terms, which the caller normalises when it
//! gets to them. So recursion in a schema costs nothing here.
//!
//! | Files | Job |
//! |---|---|
//! | [`record`], [`context`], [`error`], [`languages`] | The types. |
//! | [`union`](mod@union) | And, or and not. Start at [`Algebra::union`]. |
//! | [`numbers`], [`strings`], [`arrays`], [`objects`] | The records of each keyword, and how two intersect. |
//! | [`summary`], [`deep_check`], [`overlap`], [`clauses`] | Keep unions from growing exponentially. |

mod arrays;
mod clauses;
mod context;
mod deep_check;
mod error;
mod languages;
mod numbers;
mod objects;
mod overlap;
mod record;
mod strings;
mod summary;
mod union;

pub use self::context::Algebra;
pub use self::error::{Result, UnlocatedError};
pub use self::languages::{LanguageMemo, PaidLanguages};
pub use self::record::{
    ArrayRecord, Clause, ClauseListId, Keys, Literal, ObjectRecord, StringRecord, Strings,
    Uniqueness,
};
pub use self::strings::sorted;
