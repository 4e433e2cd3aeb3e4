//! Holds masks to the validator by random walks, and to the slow oracle by replays.

use fastrand::Rng;
use maskwright::{GrammarCompiler, JsonOptions};
use maskwright_conformance::walk::Walker;
use maskwright_conformance::{Validator, is_too_deep, replay_with_oracle, vocabularies};
use serde_json::Value;

use super::Fallible;
use super::corpus::{Corpus, presets};
use super::report::{Outcome, Report, summarise};

pub fn validate(corpus: &Corpus, walks: u64) -> Fallible<bool> {
    let compiler = GrammarCompiler::new(vocabularies::byte_level(1000));
    let reports =
        corpus.map(|name, group| walk_schema(&compiler, name, &group["schema"], walks))?;
    Ok(summarise("walks", &reports.concat()))
}

pub fn compare_masks(corpus: &Corpus, one_in: u32) -> Fallible<bool> {
    let compiler = GrammarCompiler::new(vocabularies::cl100k());
    let reports = corpus.map(|name, group| check_masks(&compiler, name, group, one_in))?;
    Ok(summarise("masks", &reports))
}

fn check_masks(compiler: &GrammarCompiler, name: String, group: &Value, one_in: u32) -> Report {
    let schema = group["schema"].to_string();
    let mut rng = Rng::with_seed(schema.len() as u64);
    for options in [JsonOptions::default(), JsonOptions::spec()] {
        let Ok(grammar) = compiler.compile_json_schema(&schema, &options) else {
            return (name, Outcome::Inconclusive, String::new());
        };
        for test in group["tests"].as_array().into_iter().flatten().take(3) {
            let text =
                if rng.bool() { test["data"].to_string() } else { format!("{:#}", test["data"]) };
            if let Err(fault) = replay_with_oracle(&grammar, &text, || rng.u32(..one_in) == 0) {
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
            reports.push((format!("{name} {preset}"), Outcome::Inconclusive, String::new()));
            continue;
        };
        let walker = Walker::new(&grammar, schema);
        for seed in 0..walks {
            let (outcome, details) = match (walker.walk(&mut Rng::with_seed(seed)), &validator) {
                (Err(fault), _) => (Outcome::Unsound, fault),
                (Ok(Some(text)), Some(validator)) => match validator.check(&text) {
                    Ok(()) => (Outcome::Passed, String::new()),
                    Err(fault) if is_too_deep(&fault) => (Outcome::Inconclusive, fault),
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
