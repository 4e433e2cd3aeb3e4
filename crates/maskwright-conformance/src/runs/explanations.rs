//! Explains each MaskBench instance that is refused. The explanation of an invalid one must have the
//! pointer and the keyword of one of the validator's errors, and that of a valid one must name the
//! option of `default()` that rules it out.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use jsonschema::ValidationError;
use jsonschema::error::ValidationErrorKind as Kind;
use maskwright::{Cause, CompiledGrammar, Explanation, GrammarCompiler, GrammarMatcher};
use maskwright_conformance::vocabularies;
use serde_json::Value;

use super::Fallible;
use super::corpus::{Corpus, presets};
use super::report::{Outcome, Report, summarise};

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    corpus: Corpus,
    /// Print every explanation, and not only those that disagree.
    #[arg(long)]
    all: bool,
}

struct Explained {
    report: Report,
    is_invalid: bool,
    time: Duration,
}

/// An error's pointer into the instance, and the pointer of its keyword.
type Locations = BTreeSet<(String, String)>;

pub fn run(&Arguments { ref corpus, all }: &Arguments) -> Fallible<bool> {
    let compiler = GrammarCompiler::new(vocabularies::byte_level(0));
    let groups = corpus.map(|name, group| check(&compiler, &name, group))?;
    let cases = Vec::from_iter(groups.into_iter().flatten());
    if all {
        cases.iter().for_each(|Explained { report, .. }| println!("{}: {}", report.0, report.2));
    }

    let invalid = Vec::from_iter(cases.iter().filter(|it| it.is_invalid).map(|it| it.report.1));
    let [pointer, keyword] = [Outcome::OtherKeyword, Outcome::Passed].map(|worst| {
        100.0 * invalid.iter().filter(|&&it| it <= worst).count() as f64 / invalid.len() as f64
    });
    println!(
        "Of {} invalid instances, the pointer agrees for {pointer:.2}%, and the keyword too for {keyword:.2}%",
        invalid.len(),
    );
    let mut times = Vec::from_iter(cases.iter().map(|case| (case.time, &case.report.0)));
    times.sort();
    let at =
        |percent: usize| times.get(times.len().saturating_sub(1) * percent / 100).map(|at| at.0);
    let [median, slow, slowest] = [50, 99, 100].map(|percent| at(percent).unwrap_or_default());
    println!("An explanation takes {median:.1?} (median), {slow:.1?} (p99), {slowest:.1?} (most)");
    times.last().inspect(|(_, name)| println!("The slowest is {name}"));
    Ok(summarise("explanations", &Vec::from_iter(cases.into_iter().map(|case| case.report))))
}

/// Explains a schema's invalid instances under `spec()`, and its valid ones under `default()`.
fn check(compiler: &GrammarCompiler, name: &str, group: &Value) -> Vec<Explained> {
    let [(_, generation), (_, spec)] = presets();
    let compile = |options| compiler.compile_json_schema(&group["schema"].to_string(), &options);
    let validator = jsonschema::options().should_validate_formats(true).build(&group["schema"]);
    let (Ok(validator), Ok(spec), Ok(generation)) = (validator, compile(spec), compile(generation))
    else {
        return Vec::new();
    };
    let report = |(index, test): (usize, &Value)| {
        let mut locations = Locations::new();
        validator.iter_errors(&test["data"]).for_each(|error| gather(&error, &mut locations));
        let (text, started) = (test["data"].to_string(), Instant::now());
        let explanation = explain(if locations.is_empty() { &generation } else { &spec }, &text)?;
        let time = started.elapsed();
        let outcome = judge(&explanation, &locations);
        let mut details = explanation.to_string();
        if outcome != Outcome::Passed {
            details += &format!("\n    the validator has {locations:?}");
        }
        let report = (format!("{name} {index}"), outcome, details);
        Some(Explained { report, is_invalid: !locations.is_empty(), time })
    };
    group["tests"].as_array().into_iter().flatten().enumerate().filter_map(report).collect()
}

fn explain(grammar: &CompiledGrammar, text: &str) -> Option<Explanation> {
    let mut matcher = GrammarMatcher::new(grammar);
    match matcher.accept_bytes(text.as_bytes()) {
        Ok(()) => matcher.explain_stop(),
        Err(_) => matcher.explain_bytes(text.as_bytes()),
    }
}

/// An error's locations, and those of the errors that it is made of.
fn gather(error: &ValidationError, locations: &mut Locations) {
    locations.insert((error.instance_path().to_string(), error.schema_path().to_string()));
    match error.kind() {
        Kind::AnyOf { context } | Kind::OneOfNotValid { context } => {
            context.iter().flatten().for_each(|inner| gather(inner, locations))
        }
        Kind::PropertyNames { error } => gather(error, locations),
        _ => {}
    }
}

fn judge(explanation: &Explanation, locations: &Locations) -> Outcome {
    let pointer = explanation.pointer.clone().unwrap_or_default();
    let keyword = explanation.location.clone().unwrap_or_default().pointer;
    let mut keywords =
        locations.iter().filter(|(at, _)| *at == pointer).map(|(_, at)| at).peekable();
    match explanation.cause {
        Cause::JsonOption(_) if locations.is_empty() => Outcome::Passed,
        _ if locations.is_empty() => Outcome::RejectedValid,
        _ if keywords.peek().is_none() => Outcome::OtherPointer,
        _ if keywords.any(|other| *other == keyword) => Outcome::Passed,
        _ => Outcome::OtherKeyword,
    }
}
