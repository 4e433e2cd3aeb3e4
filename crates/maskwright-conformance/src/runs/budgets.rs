//! Walks that never want to stop must end, valid, within their budgets.

use fastrand::Rng;
use maskwright::{GrammarCompiler, JsonOptions};
use maskwright_conformance::stubborn::Stubborn;
use maskwright_conformance::{Validator, is_too_deep, vocabularies};
use serde_json::Value;

use super::Fallible;
use super::corpus::{Corpus, presets};
use super::report::{Outcome, Report, summarise};

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    corpus: Corpus,
    /// Use a real vocabulary of 100,000 tokens in place of a small, awkward one.
    #[arg(long)]
    real: bool,
    /// Walk under `spec()` in place of `default()`.
    #[arg(long)]
    spec: bool,
}

pub fn run(&Arguments { ref corpus, real, spec }: &Arguments) -> Fallible<bool> {
    let vocabulary = if real { vocabularies::cl100k() } else { vocabularies::byte_level(1000) };
    let compiler = GrammarCompiler::new(vocabulary);
    let (_, options) = &presets()[usize::from(spec)];
    let reports = corpus
        .map(|name, group| walk_within_budgets(&compiler, name, &group["schema"], options))?;
    let run = format!(
        "budgets{}{}",
        if real { " --real" } else { "" },
        if spec { " --spec" } else { "" }
    );
    Ok(summarise(&run, &reports))
}

fn walk_within_budgets(
    compiler: &GrammarCompiler,
    name: String,
    schema: &Value,
    options: &JsonOptions,
) -> Report {
    let (validator, text) = (Validator::new(schema), schema.to_string());
    let Ok(grammar) = &compiler.compile_json_schema(&text, options) else {
        return (name, Outcome::Inconclusive, String::new());
    };
    let judge = &|text: &[u8]| match validator.as_ref().map(|validator| validator.check(text)) {
        Some(Err(fault)) if !is_too_deep(&fault) => Err(fault),
        _ => Ok(()),
    };
    let walker = Stubborn { grammar, judge, uses_oracle: false };
    match walker.walk_all(256, &mut Rng::with_seed(text.len() as u64)) {
        Ok(()) if validator.is_none() => (name, Outcome::Inconclusive, String::new()),
        Ok(()) => (name, Outcome::Passed, String::new()),
        Err(fault) => (name, Outcome::Unsound, fault),
    }
}
