//! What all the benchmarks share: the workload, the timing loop, its records and their statistics.
//!
//! Each engine runs in a process of its own, whose `main` hands an [`Engine`] to a [`Job`].

mod job;
mod measure;
mod record;
pub mod stats;
pub mod table;
mod workload;

pub use job::Job;
pub use measure::{Engine, measure};
pub use record::{Failure, Nanos, Outcome, Record, Replay, timed};
pub use workload::{Case, Source, Vocabulary, Workload, alternatives};
