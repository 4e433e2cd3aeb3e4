//! Builds and supervises the engines' runners, and reads their results.

pub mod engine;
pub mod explain;
pub mod results;
pub mod supervisor;
