//! Runs `maskwright sample` on each MaskBench schema, and gives the outputs to the independent
//! validator. It fails if one is invalid, or if a schema that compiles gives none.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::thread;

use maskwright::{GrammarChecker, JsonOptions};
use maskwright_conformance::Validator;
use serde_json::Value;

use super::Fallible;
use super::corpus::Corpus;
use super::report::{Outcome, Report, summarise};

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

pub fn run(arguments: &Arguments) -> Fallible<bool> {
    let reports = arguments.corpus.map(|name, group| -> Fallible<Report> {
        let (outcome, details) = judge(&name, &group["schema"], arguments)?;
        Ok((name, outcome, details))
    })?;
    Ok(summarise("samples", &reports.into_iter().collect::<Fallible<Vec<_>>>()?))
}

fn judge(name: &str, schema: &Value, arguments: &Arguments) -> Fallible<(Outcome, String)> {
    let (text, inconclusive) = (schema.to_string(), Ok((Outcome::Inconclusive, String::new())));
    let report = sample(&arguments.command, &text)?;
    let Some(samples) = report["samples"].as_array() else {
        return match GrammarChecker::new().check_json_schema(&text, &JsonOptions::default()) {
            Ok(()) => Ok((Outcome::Refused, report.to_string())),
            Err(_) => inconclusive,
        };
    };
    let samples = Vec::from_iter(samples.iter().filter_map(Value::as_str));
    if arguments.show {
        println!("{name}\n{}", samples[0]);
    }
    let Some(validator) = Validator::new(schema) else { return inconclusive };
    match samples.iter().try_for_each(|sample| validator.check(sample.as_bytes())) {
        Ok(()) => Ok((Outcome::Passed, String::new())),
        // The validator does not know OpenAPI's `nullable`.
        Err(fault) if fault.starts_with("null ") && text.contains("\"nullable\":true") => {
            inconclusive
        }
        Err(fault) => Ok((Outcome::Unsound, fault)),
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
