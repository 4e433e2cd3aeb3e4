//! Runs Maskwright over public corpora. It exits with 1 if an invalid document is accepted, a walk
//! fails, or too few cases pass.

use std::collections::BTreeMap;
use std::error::Error;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::Parser;
use fastrand::Rng;
use maskwright::{CompileError, GrammarCompiler, JsonOptions};
use maskwright_conformance::stubborn::Stubborn;
use maskwright_conformance::walk::Walker;
use maskwright_conformance::{Validator, completes, replay_with_oracle, vocabularies};
use rayon::prelude::*;
use serde_json::Value;

#[derive(Parser)]
enum Command {
    /// Checks MaskBench's labelled instances under `spec()`.
    Maskbench { folder: PathBuf },
    /// Checks each draft of the JSON Schema Test Suite under `spec()`.
    Suite { folder: PathBuf },
    /// Takes random walks through each MaskBench schema under both presets, and validates them.
    Walks {
        folder: PathBuf,
        #[arg(long, default_value_t = 2)]
        walks: u64,
    },
    /// Walks each MaskBench schema under token budgets, and validates the texts and completions.
    Budgets {
        folder: PathBuf,
        /// Walk one schema in so many.
        #[arg(long, default_value_t = 1)]
        every: usize,
        /// Use a real vocabulary of 100,000 tokens in place of a small, awkward one.
        #[arg(long)]
        real: bool,
        /// Walk under `spec()` in place of `default()`.
        #[arg(long)]
        spec: bool,
    },
    /// Replays MaskBench's instances on a real vocabulary, and compares masks with the slow oracle's.
    Masks {
        folder: PathBuf,
        /// Compare one mask in so many.
        #[arg(long, default_value_t = 100)]
        every: u32,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Outcome {
    Passed,
    /// A walk ran out of patience, or the validator cannot read the schema.
    Inconclusive,
    Refused,
    /// The validator agrees with us, against the label.
    Mislabelled,
    RejectedValid,
    Unsound,
}

/// A case's name, its outcome, and the details.
type Report = (String, Outcome, String);

type Fallible<T> = Result<T, Box<dyn Error + Send + Sync>>;

fn main() -> Fallible<ExitCode> {
    let compiler = GrammarCompiler::new(vocabularies::byte_level(1000));
    let is_good = match Command::parse() {
        Command::Maskbench { folder } => {
            let check = |path: &PathBuf| Ok(check_group(&compiler, name_of(path), &read(path)?));
            summarise(
                "MaskBench",
                &entries(&folder)?.par_iter().map(check).collect::<Fallible<Vec<_>>>()?,
                0.99,
            )
        }
        Command::Suite { folder } => {
            let drafts = entries(&folder.join("tests"))?;
            let verdicts = drafts
                .iter()
                .map(|draft| Ok(summarise(&name_of(draft), &check_draft(&compiler, draft)?, 0.95)));
            verdicts.collect::<Fallible<Vec<_>>>()?.into_iter().all(|is_good| is_good)
        }
        Command::Walks { folder, walks } => {
            let walk = |path: &PathBuf| {
                Ok(walk_schema(&compiler, name_of(path), &read(path)?["schema"], walks))
            };
            summarise(
                "Walks",
                &entries(&folder)?.par_iter().map(walk).collect::<Fallible<Vec<_>>>()?.concat(),
                0.9,
            )
        }
        Command::Budgets { folder, every, real, spec } => {
            let compiler =
                if real { GrammarCompiler::new(vocabularies::cl100k()) } else { compiler };
            let (_, options) = &presets()[usize::from(spec)];
            let walk = |path: &PathBuf| {
                Ok(walk_within_budgets(&compiler, name_of(path), &read(path)?["schema"], options))
            };
            let paths = entries(&folder)?;
            let reports =
                paths.par_iter().step_by(every).map(walk).collect::<Fallible<Vec<_>>>()?;
            summarise("Budgets", &Vec::from_iter(reports.into_iter().flatten()), 0.9)
        }
        Command::Masks { folder, every } => {
            let compiler = GrammarCompiler::new(vocabularies::cl100k());
            let check =
                |path: &PathBuf| Ok(check_masks(&compiler, name_of(path), &read(path)?, every));
            let reports = entries(&folder)?.par_iter().map(check).collect::<Fallible<Vec<_>>>()?;
            summarise("Masks", &reports, 1.0)
        }
    };
    Ok(if is_good { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn check_draft(compiler: &GrammarCompiler, folder: &Path) -> Fallible<Vec<Report>> {
    let meta_schema = match name_of(folder).trim_start_matches("draft") {
        number if number.len() == 1 => format!("http://json-schema.org/draft-0{number}/schema#"),
        date => format!("https://json-schema.org/draft/{date}/schema"),
    };
    let mut reports = Vec::new();
    let is_left_out = |path: &PathBuf| {
        ["optional", "format.json", "vocabulary.json", "refRemote.json"].contains(&&*name_of(path))
    };
    for path in entries(folder)?.iter().filter(|path| !is_left_out(path)) {
        for mut group in serde_json::from_value::<Vec<Value>>(read(path)?)? {
            if let Value::Object(keywords) = &mut group["schema"] {
                keywords.entry("$schema").or_insert(meta_schema.as_str().into());
            }
            let report = check_group(
                compiler,
                format!("{} {}", name_of(path), group["description"]),
                &group,
            );
            let needs_remote_file =
                report.1 == Outcome::Refused && report.2.contains("localhost:1234");
            reports.extend((!needs_remote_file).then_some(report));
        }
    }
    Ok(reports)
}

/// Checks `{schema, tests: [{valid, data}]}`.
fn check_group(compiler: &GrammarCompiler, name: String, group: &Value) -> Report {
    let tests = group["tests"].as_array().map_or(&[][..], Vec::as_slice);
    let grammar =
        match compiler.compile_json_schema(&group["schema"].to_string(), &JsonOptions::spec()) {
            Ok(grammar) => grammar,
            Err(CompileError::Unsatisfiable { .. })
                if tests.iter().all(|test| test["valid"] == false) =>
            {
                return (name, Outcome::Passed, String::new());
            }
            Err(error) => return (name, Outcome::Refused, error.to_string()),
        };
    let judge = |(index, test): (usize, &Value)| {
        let is_accepted = completes(&grammar, &test["data"].to_string());
        let outcome = if test["valid"] == is_accepted {
            Outcome::Passed
        } else if Validator::new(&group["schema"])
            .is_some_and(|validator| validator.accepts(&test["data"]) == is_accepted)
        {
            Outcome::Mislabelled
        } else if is_accepted {
            Outcome::Unsound
        } else {
            Outcome::RejectedValid
        };
        (outcome, format!("test {index}, labelled valid: {}", test["valid"]))
    };
    let (outcome, details) =
        tests.iter().enumerate().map(judge).max().unwrap_or((Outcome::Passed, String::new()));
    (name, outcome, details)
}

fn check_masks(compiler: &GrammarCompiler, name: String, group: &Value, every: u32) -> Report {
    let schema = group["schema"].to_string();
    let mut rng = Rng::with_seed(schema.len() as u64);
    for options in [JsonOptions::default(), JsonOptions::spec()] {
        let Ok(grammar) = compiler.compile_json_schema(&schema, &options) else { continue };
        for test in group["tests"].as_array().into_iter().flatten().take(3) {
            let text =
                if rng.bool() { test["data"].to_string() } else { format!("{:#}", test["data"]) };
            if let Err(fault) = replay_with_oracle(&grammar, &text, || rng.u32(..every) == 0) {
                return (name, Outcome::Unsound, fault);
            }
        }
    }
    (name, Outcome::Passed, String::new())
}

fn walk_schema(
    compiler: &GrammarCompiler,
    name: String,
    schema: &Value,
    walks: u64,
) -> Vec<Report> {
    let validator = Validator::new(schema);
    let mut reports = Vec::new();
    for (preset, options) in presets() {
        let Ok(grammar) = compiler.compile_json_schema(&schema.to_string(), &options) else {
            continue;
        };
        let walker = Walker::new(&grammar, schema);
        for seed in 0..walks {
            let (outcome, details) = match (walker.walk(&mut Rng::with_seed(seed)), &validator) {
                (Err(fault), _) => (Outcome::Unsound, fault),
                (Ok(Some(text)), Some(validator)) => match validator.check(&text) {
                    Ok(()) => (Outcome::Passed, String::new()),
                    Err(fault) if fault.starts_with("recursion limit") => {
                        (Outcome::Inconclusive, fault)
                    }
                    Err(fault) => {
                        (Outcome::Unsound, format!("{fault} in {}", String::from_utf8_lossy(&text)))
                    }
                },
                _ => (Outcome::Inconclusive, String::new()),
            };
            reports.push((format!("{name} {preset} {seed}"), outcome, details));
        }
    }
    reports
}

/// `None` if the schema does not compile.
fn walk_within_budgets(
    compiler: &GrammarCompiler,
    name: String,
    schema: &Value,
    options: &JsonOptions,
) -> Option<Report> {
    let (validator, text) = (Validator::new(schema), schema.to_string());
    let grammar = &compiler.compile_json_schema(&text, options).ok()?;
    let judge = &|text: &[u8]| match validator.as_ref().map(|validator| validator.check(text)) {
        Some(Err(fault)) if !fault.starts_with("recursion limit") => Err(fault),
        _ => Ok(()),
    };
    let walker = Stubborn { grammar, judge, uses_oracle: false };
    Some(match walker.walk_all(256, &mut Rng::with_seed(text.len() as u64)) {
        Ok(()) if validator.is_none() => (name, Outcome::Inconclusive, String::new()),
        Ok(()) => (name, Outcome::Passed, String::new()),
        Err(fault) => (name, Outcome::Unsound, fault),
    })
}

fn presets() -> [(&'static str, JsonOptions); 2] {
    // OpenAPI's `nullable` widens a schema on purpose, and the validator does not know it.
    let mut generation = JsonOptions::default();
    generation.openapi = false;
    [("default", generation), ("spec", JsonOptions::spec())]
}

/// Prints the failures and the totals, and tells whether they are good enough.
fn summarise(title: &str, reports: &[Report], least_share: f64) -> bool {
    let mut counts = BTreeMap::<Outcome, usize>::new();
    for (name, outcome, details) in reports {
        *counts.entry(*outcome).or_default() += 1;
        if *outcome > Outcome::Inconclusive {
            println!("{outcome:?}: {name}: {details:.600}");
        }
    }
    let share =
        counts.get(&Outcome::Passed).map_or(0.0, |&passed| passed as f64 / reports.len() as f64);
    println!("{title}: {:.2}% of {} pass: {counts:?}", 100.0 * share, reports.len());
    share >= least_share && !counts.contains_key(&Outcome::Unsound)
}

fn entries(folder: &Path) -> Fallible<Vec<PathBuf>> {
    let listing = folder.read_dir().map_err(|error| format!("{}: {error}", folder.display()))?;
    let mut paths = listing.map(|entry| Ok(entry?.path())).collect::<Fallible<Vec<_>>>()?;
    paths.sort();
    Ok(paths)
}

fn read(path: &Path) -> Fallible<Value> {
    Ok(serde_json::from_slice(&std::fs::read(path)?)
        .map_err(|error| format!("{}: {error}", path.display()))?)
}

fn name_of(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}
