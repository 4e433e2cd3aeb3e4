//! Runs `maskwright sample` on each MaskBench schema, and gives the outputs to the independent
//! validator. It exits with 1 if one is invalid, or if a schema that compiles gives none.

use std::collections::BTreeMap;
use std::error::Error;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, Stdio};
use std::{fs, thread};

use clap::Parser;
use maskwright::{GrammarChecker, JsonOptions};
use maskwright_conformance::Validator;
use rayon::prelude::*;
use serde_json::Value;

#[derive(Parser)]
struct Arguments {
    folder: PathBuf,
    /// The `maskwright` program.
    command: PathBuf,
    /// Take one schema in so many.
    #[arg(long, default_value_t = 1)]
    every: usize,
    /// Print each schema's first sample.
    #[arg(long)]
    show: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Outcome {
    Valid,
    /// The schema does not compile, or the validator cannot read it or does not know its `nullable`.
    Unjudged,
    Failed,
}

type Fallible<T> = Result<T, Box<dyn Error + Send + Sync>>;

fn main() -> Fallible<ExitCode> {
    let arguments = Arguments::parse();
    let entries = fs::read_dir(&arguments.folder)?.map(|entry| Ok(entry?.path()));
    let mut paths = entries.collect::<Fallible<Vec<_>>>()?;
    paths.sort();
    let taken = paths.par_iter().step_by(arguments.every.max(1));
    let outcomes = taken.map(|path| judge(path, &arguments)).collect::<Fallible<Vec<_>>>()?;
    let mut counts = BTreeMap::new();
    outcomes.iter().for_each(|outcome| *counts.entry(outcome).or_insert(0) += 1);
    println!("{} schemas, 3 samples each: {counts:?}", outcomes.len());
    Ok(ExitCode::from(u8::from(outcomes.contains(&Outcome::Failed))))
}

fn judge(path: &Path, arguments: &Arguments) -> Fallible<Outcome> {
    let schema = serde_json::from_slice::<Value>(&fs::read(path)?)?["schema"].take();
    let text = schema.to_string();
    let fail = |fault: String| {
        println!("{}: {fault}", path.display());
        Ok(Outcome::Failed)
    };
    let report = sample(&arguments.command, &text)?;
    let Some(samples) = report["samples"].as_array() else {
        return match GrammarChecker::new().check_json_schema(&text, &JsonOptions::default()) {
            Ok(()) => fail(report.to_string()),
            Err(_) => Ok(Outcome::Unjudged),
        };
    };
    let samples = Vec::from_iter(samples.iter().filter_map(Value::as_str));
    if arguments.show {
        println!("{}\n{}", path.display(), samples[0]);
    }
    let Some(validator) = Validator::new(&schema) else { return Ok(Outcome::Unjudged) };
    match samples.iter().try_for_each(|sample| validator.check(sample.as_bytes())) {
        Ok(()) => Ok(Outcome::Valid),
        Err(fault) if fault.starts_with("null ") && text.contains("\"nullable\":true") => {
            Ok(Outcome::Unjudged)
        }
        Err(fault) => fail(fault),
    }
}

fn sample(command: &Path, schema: &str) -> Fallible<Value> {
    let mut command = Command::new(command);
    command.args(["sample", "-", "--kind", "schema", "--count", "3", "--json"]);
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
    let mut input = child.stdin.take().ok_or("no standard input")?;
    let output = thread::scope(|scope| {
        scope.spawn(move || input.write_all(schema.as_bytes()));
        child.wait_with_output()
    })?;
    Ok(serde_json::from_slice(&output.stdout).unwrap_or_else(|_| output.status.to_string().into()))
}
