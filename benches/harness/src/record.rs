//! Raw results, as a runner writes them.

use std::io::Write;
use std::time::Instant;

use anyhow::Result;
use serde::{Deserialize, Serialize};

pub type Nanos = u64;

/// Runs `work` and says how long it took. Its result is dropped outside that time.
#[inline]
pub fn timed<T>(work: impl FnOnce() -> T) -> (T, Nanos) {
    let start = Instant::now();
    let result = work();
    (result, start.elapsed().as_nanos() as Nanos)
}

/// A line of a results file. Schemas come in the workload's order.
#[derive(Serialize, Deserialize)]
pub enum Record {
    /// The runner started, and took this long to set its vocabulary up.
    SetUp(Nanos),
    Schema(Result<Outcome, Failure>),
}

impl Record {
    /// Appends the line in one write, so that a runner that dies leaves no half of one.
    pub fn append_to(&self, mut file: impl Write) -> Result<()> {
        let line = serde_json::to_string(self)? + "\n";
        Ok(file.write_all(line.as_bytes())?)
    }
}

/// Why a schema has no outcome.
#[derive(Serialize, Deserialize)]
pub enum Failure {
    /// The engine returned an error in place of the first mask.
    Refused(String),
    /// The runner crashed or ran out of time.
    Died(String),
}

/// What happened to a schema that compiled, and to each of its instances.
#[derive(Serialize, Deserialize)]
pub struct Outcome {
    pub first_mask: Nanos,
    pub valid: Vec<Replay>,
    pub invalid: Vec<Replay>,
}

/// One instance, fed to a matcher token by token.
#[derive(Serialize, Deserialize)]
pub struct Replay {
    /// The time to fill the mask and accept the token, for each token that was taken.
    pub steps: Vec<Nanos>,
    /// Why the next token was not taken, or `None` if all were.
    pub rejection: Option<String>,
}

impl Outcome {
    pub fn rejects_valid(&self) -> bool {
        !self.valid.iter().all(Replay::accepted)
    }

    pub fn invalid_accepted(&self) -> usize {
        self.invalid.iter().filter(|replay| replay.accepted()).count()
    }

    pub fn passes(&self) -> bool {
        !self.rejects_valid() && self.invalid_accepted() == 0
    }

    /// The steps of the valid instances. Those of invalid ones count in no figure, since each engine
    /// stops at a different token.
    pub fn steps(&self) -> impl Iterator<Item = Nanos> {
        self.valid.iter().flat_map(|replay| &replay.steps).copied()
    }

    /// The first mask plus the first valid instance, if there is one.
    pub fn cold_request(&self) -> Option<Nanos> {
        Some(self.first_mask + self.valid.first()?.steps.iter().sum::<Nanos>())
    }
}

impl Replay {
    pub fn accepted(&self) -> bool {
        self.rejection.is_none()
    }
}
