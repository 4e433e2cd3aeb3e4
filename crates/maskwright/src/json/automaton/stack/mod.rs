//! The stack: one immutable frame for each open array or object.
//!
//! A frame holds *alternatives*: the rules that its container may still satisfy. Before a child, it
//! gathers their *candidates*, the sets of values that may come. After the child, it keeps the
//! alternatives whose set the child was in.
//!
//! ```text
//! "anyOf": [{"items": {"type": "integer"}}, {"items": {"maximum": 9}}]
//!
//! [        two alternatives, so two candidates: integers, and values that are at most 9
//! [5,      5 is in both sets, so both alternatives stay
//! [5,12,   12 is only in the first, and from here on only integers may come
//! ```
//!
//! A step makes a new top frame and shares the rest, so a fork or a rollback copies one pointer.

mod alternatives;
mod candidates;
mod frame;
mod transitions;
mod unique;

pub use self::alternatives::Alternative;
pub use self::candidates::{Candidate, candidates_of};
pub use self::frame::{Frame, Outlook, cache_id_of};
