//! One module for each run, and two that they share.

pub mod bfcl;
pub mod budgets;
pub mod corpus;
pub mod explanations;
pub mod headroom;
pub mod hostile;
pub mod jump_forward;
pub mod labels;
mod report;
pub mod samples;
pub mod schemastore;
pub mod soak;
pub mod stream;
pub mod walks;

pub type Fallible<T = ()> = Result<T, Box<dyn std::error::Error + Send + Sync>>;
