//! A runner's command line and main loop.

use std::fs::{self, File};

use anyhow::{Context, Result, bail};

use crate::{Engine, Record, Vocabulary, Workload, measure, timed};

/// A range of a workload's schemas, and the file that their results are appended to.
pub struct Job {
    workload: Workload,
    results: File,
    /// Which engine to be, for a runner that has several configurations.
    pub engine: String,
}

impl Job {
    pub fn from_args() -> Result<Self> {
        let args: Vec<String> = std::env::args().skip(1).collect();
        let Ok([engine, workload, start, end, results]) = <[String; 5]>::try_from(args) else {
            bail!("expected the arguments ENGINE WORKLOAD START END RESULTS");
        };
        let text = fs::read(&workload).with_context(|| format!("cannot read {workload}"))?;
        let mut workload: Workload = serde_json::from_slice(&text)?;
        let (start, end): (usize, usize) = (start.parse()?, end.parse()?);
        workload.cases = workload.cases.into_iter().take(end).skip(start).collect();
        let results = File::options().create(true).append(true).open(results)?;
        Ok(Self { workload, results, engine })
    }

    pub fn vocabulary(&self) -> &Vocabulary {
        &self.workload.vocabulary
    }

    /// Times `set_up`, then runs every schema on the engine that it returns.
    pub fn run<E: Engine>(&self, set_up: impl FnOnce() -> Result<E>) -> Result<()> {
        let (engine, time) = timed(set_up);
        let mut engine = engine?;
        Record::SetUp(time).append_to(&self.results)?;
        for case in &self.workload.cases {
            Record::Schema(measure(&mut engine, case)).append_to(&self.results)?;
        }
        Ok(())
    }
}
