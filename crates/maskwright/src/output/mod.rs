//! Reads what a model has written, to report on it. Nothing here bears on a mask.

pub mod explanation;
pub mod finder;
pub mod message;
pub mod stream;
