//! One engine's results, read back from its file.

use std::fs;
use std::path::Path;

use anyhow::Result;
use harness::{Failure, Nanos, Outcome, Record};

use crate::engine::Engine;

pub struct Results {
    pub engine: Engine,
    /// Whether they come from an earlier run.
    pub saved: bool,
    /// One for each start of the runner.
    pub set_ups: Vec<Nanos>,
    /// For the workload's first schemas, in order.
    pub schemas: Vec<Result<Outcome, Failure>>,
}

impl Results {
    pub fn read(engine: Engine, path: &Path) -> Result<Self> {
        let (mut set_ups, mut schemas) = (Vec::new(), Vec::new());
        for line in fs::read_to_string(path)?.lines() {
            match serde_json::from_str(line)? {
                Record::SetUp(time) => set_ups.push(time),
                Record::Schema(result) => schemas.push(result),
            }
        }
        Ok(Self { engine, saved: false, set_ups, schemas })
    }

    pub fn label(&self) -> String {
        format!("{}{}", self.engine, if self.saved { " (saved)" } else { "" })
    }

    /// The outcomes of the schemas that compiled.
    pub fn outcomes(&self) -> impl Iterator<Item = &Outcome> {
        self.schemas.iter().flatten()
    }

    /// The outcomes of the schemas that this engine and all the `others` pass.
    pub fn passed_with(&self, others: &[&Self]) -> Vec<&Outcome> {
        (0..self.schemas.len())
            .filter(|&index| others.iter().all(|other| other.pass(index).is_some()))
            .filter_map(|index| self.pass(index))
            .collect()
    }

    pub fn pass(&self, index: usize) -> Option<&Outcome> {
        let outcome = self.schemas.get(index)?.as_ref().ok()?;
        outcome.passes().then_some(outcome)
    }
}

pub fn of(engine: Engine, all: &[Results]) -> Option<&Results> {
    all.iter().find(|results| results.engine == engine)
}
