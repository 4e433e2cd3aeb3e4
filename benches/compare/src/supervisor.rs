//! Runs a runner on one core, and starts it again after a schema that kills or stalls it.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Child, Command};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use harness::{Failure, Record, Workload};

use crate::engine::Engine;
use crate::results::Results;

const WORKLOAD_FILE: &str = "workload.json";
/// Past this a runner dies, rather than make the machine swap.
const MEMORY_LIMIT: u64 = 8 << 30;

pub struct Supervisor {
    /// Holds one workload and the results for it.
    folder: PathBuf,
    core: usize,
    timeout: Duration,
}

impl Supervisor {
    /// Writes the workload for the runners, and drops any results that were saved for another.
    pub fn new(name: &str, workload: &Workload, core: usize, timeout: Duration) -> Result<Self> {
        let folder = inputs::cache_folder().join(name.to_lowercase());
        let text = serde_json::to_vec(workload)?;
        if fs::read(folder.join(WORKLOAD_FILE)).is_ok_and(|earlier| earlier != text) {
            fs::remove_dir_all(&folder)?;
        }
        fs::create_dir_all(&folder)?;
        fs::write(folder.join(WORKLOAD_FILE), text)?;
        Ok(Self { folder, core, timeout })
    }

    /// Runs each engine on as many of the first cases as `count` says.
    pub fn run_all(
        &self,
        engines: &[Engine],
        reuse_rivals: bool,
        count: impl Fn(Engine) -> usize,
    ) -> Result<Vec<Results>> {
        let (mut results, mut to_run) = (Vec::new(), Vec::new());
        for &engine in engines {
            let may_reuse = reuse_rivals && engine.is_rival();
            match may_reuse.then(|| self.saved(engine, count(engine))).flatten() {
                Some(saved) => results.push(saved),
                None => to_run.push((engine, engine.build()?)),
            }
        }
        // With the builds out of the way, the engines run back to back in like conditions.
        for (engine, runner) in to_run {
            results.push(self.run(engine, &runner, count(engine))?);
        }
        results.sort_by_key(|results| results.engine);
        Ok(results)
    }

    /// The results of an earlier, complete run on the first `schemas`.
    fn saved(&self, engine: Engine, schemas: usize) -> Option<Results> {
        let results = Results::read(engine, &self.results_path(engine)).ok()?;
        (results.schemas.len() == schemas).then_some(Results { saved: true, ..results })
    }

    /// Runs the workload's first `schemas`.
    fn run(&self, engine: Engine, runner: &Path, schemas: usize) -> Result<Results> {
        let path = self.results_path(engine);
        File::create(&path)?;
        let file = File::options().append(true).open(&path)?;
        let (mut next, mut starts) = (0, 0);
        loop {
            eprintln!("Running {engine} on schemas {next}..{schemas}");
            let child = Command::new("taskset")
                .args(["--cpu-list", &self.core.to_string()])
                .args(["prlimit", "--core=0", &format!("--data={MEMORY_LIMIT}")])
                .arg(runner)
                .arg(engine.to_string())
                .arg(self.folder.join(WORKLOAD_FILE))
                .args([next.to_string(), schemas.to_string()])
                .arg(&path)
                .spawn()
                .context("cannot run taskset")?;
            let ending = self.wait(child, &file)?;
            starts += 1;

            let results = Results::read(engine, &path)?;
            ensure!(results.set_ups.len() == starts, "{engine} did not start: {ending}");
            if results.schemas.len() == schemas {
                return Ok(results);
            }
            Record::Schema(Err(Failure::Died(ending))).append_to(&file)?;
            next = results.schemas.len() + 1;
        }
    }

    /// Waits for the runner to end or stop writing, and says which. It polls, because a reader
    /// woken for each schema could take the runner's core just as the next one is timed.
    fn wait(&self, mut child: Child, results: &File) -> Result<String> {
        let (mut size, mut last_growth) = (0, Instant::now());
        while last_growth.elapsed() < self.timeout {
            thread::sleep(Duration::from_millis(200));
            if let Some(status) = child.try_wait()? {
                return Ok(status.to_string());
            }
            let new_size = results.metadata()?.len();
            if new_size > size {
                (size, last_growth) = (new_size, Instant::now());
            }
        }
        child.kill()?;
        child.wait()?;
        Ok(format!("timed out after {:?}", self.timeout))
    }

    fn results_path(&self, engine: Engine) -> PathBuf {
        self.folder.join(format!("{engine}.jsonl"))
    }
}
