//! Runs `maskwright sample` on each MaskBench schema, and gives the outputs to the independent
//! validator. It fails if one is invalid, or if a schema that compiles gives none.

use std::collections::BTreeMap;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::thread;

use maskwright::{GrammarChecker, JsonOptions};
use maskwright_conformance::Validator;
use serde_json::Value;

use super::Fallible;
use super::corpus::Corpus;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    corpus: Corpus,
    /// The `maskwright` program.
    command: PathBuf,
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

pub fn run(arguments: &Arguments) -> Fallible<bool> {
    let outcomes = arguments.corpus.map(|name, group| judge(&name, &group["schema"], arguments))?;
    let outcomes = outcomes.into_iter().collect::<Fallible<Vec<_>>>()?;
    let mut counts = BTreeMap::new();
    outcomes.iter().for_each(|outcome| *counts.entry(outcome).or_insert(0) += 1);
    println!("{} schemas, 3 samples each: {counts:?}", outcomes.len());
    Ok(!outcomes.contains(&Outcome::Failed))
}

fn judge(name: &str, schema: &Value, arguments: &Arguments) -> Fallible<Outcome> {
    let text = schema.to_string();
    let fail = |fault: String| {
        println!("{name}: {fault}");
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
        println!("{name}\n{}", samples[0]);
    }
    let Some(validator) = Validator::new(schema) else { return Ok(Outcome::Unjudged) };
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
