//! One module for each run, and three that they share.

pub mod bfcl;
pub mod budgets;
pub mod corpus;
pub mod explanations;
pub mod headroom;
pub mod hostile;
pub mod jump_forward;
pub mod labels;
pub mod margins;
mod markers;
mod report;
pub mod samples;
pub mod schemastore;
pub mod soak;
pub mod stream;
pub mod tags;
pub mod templates;
pub mod walks;

pub type Fallible<T = ()> = Result<T, Box<dyn std::error::Error + Send + Sync>>;
