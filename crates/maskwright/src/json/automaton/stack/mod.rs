//! The stack.

mod alternatives;
mod frame;
mod unique;

pub use self::alternatives::Alternative;
pub use self::frame::{Candidate, Frame, cache_id_of, candidates_of};
