//! Explains each MaskBench instance that is refused, and compares the places with those of the
//! independent validator's errors. It fails if too few agree.

use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, Instant};

use jsonschema::ValidationError;
use jsonschema::error::ValidationErrorKind as Kind;
use maskwright::{Cause, CompiledGrammar, Explanation, GrammarCompiler, GrammarMatcher};
use maskwright_conformance::vocabularies;
use serde_json::Value;

use super::Fallible;
use super::corpus::{Corpus, presets};

/// The least share of invalid instances whose pointer and keyword must be those of one error.
const LEAST_SHARE: f64 = 0.98;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    corpus: Corpus,
    /// Print every explanation, and not only those that disagree.
    #[arg(long)]
    all: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Outcome {
    /// One error has the same pointer and the same keyword.
    Agrees,
    /// One has the same pointer.
    PointerAgrees,
    Disagrees,
    /// An instance that the validator accepts is refused by this option of `default()`.
    ValidButFor(&'static str),
    /// Such an instance is refused, and no option is named.
    ValidAndUnnamed,
}

struct Report {
    outcome: Outcome,
    line: String,
    time: Duration,
}

/// An error's pointer into the instance, and the pointer of its keyword.
type Places = BTreeSet<(String, String)>;

pub fn run(&Arguments { ref corpus, all }: &Arguments) -> Fallible<bool> {
    let compiler = GrammarCompiler::new(vocabularies::byte_level(0));
    let reports = corpus.map(|name, group| check(&compiler, &name, group))?;

    let (mut counts, mut times) = (BTreeMap::<Outcome, usize>::new(), Vec::new());
    for Report { outcome, line, time } in reports.into_iter().flatten() {
        if all || !matches!(outcome, Outcome::Agrees | Outcome::ValidButFor(_)) {
            println!("{outcome:?}: {line}");
        }
        *counts.entry(outcome).or_default() += 1;
        times.push((time, line));
    }
    let up_to = |last: Outcome| counts.range(..=last).map(|(_, count)| count).sum::<usize>();
    let share = |last: Outcome| up_to(last) as f64 / up_to(Outcome::Disagrees) as f64;
    println!(
        "Of {} invalid instances, the pointer agrees for {:.2}%, and the keyword too for {:.2}%: {counts:?}",
        up_to(Outcome::Disagrees),
        100.0 * share(Outcome::PointerAgrees),
        100.0 * share(Outcome::Agrees),
    );
    times.sort();
    let at =
        |percent: usize| times.get(times.len().saturating_sub(1) * percent / 100).map(|at| at.0);
    let [median, slow, slowest] = [50, 99, 100].map(|percent| at(percent).unwrap_or_default());
    println!("An explanation takes {median:.1?} (median), {slow:.1?} (p99), {slowest:.1?} (most)");
    times.last().inspect(|(_, line)| println!("The slowest is {line}"));
    Ok(share(Outcome::Agrees) >= LEAST_SHARE)
}

/// Explains a schema's invalid instances under `spec()`, and its valid ones under `default()`.
fn check(compiler: &GrammarCompiler, name: &str, group: &Value) -> Vec<Report> {
    let [(_, generation), (_, spec)] = presets();
    let compile = |options| compiler.compile_json_schema(&group["schema"].to_string(), &options);
    let validator = jsonschema::options().should_validate_formats(true).build(&group["schema"]);
    let (Ok(validator), Ok(spec), Ok(generation)) = (validator, compile(spec), compile(generation))
    else {
        return Vec::new();
    };
    let report = |(index, test): (usize, &Value)| {
        let mut places = Places::new();
        validator.iter_errors(&test["data"]).for_each(|error| gather(&error, &mut places));
        let (text, started) = (test["data"].to_string(), Instant::now());
        let explanation = explain(if places.is_empty() { &generation } else { &spec }, &text)?;
        let time = started.elapsed();
        let outcome = judge(&explanation, &places);
        let mut line = format!("{name} {index}: {explanation}");
        if matches!(outcome, Outcome::PointerAgrees | Outcome::Disagrees) {
            line += &format!("\n    the validator has {:.600}", format!("{places:?}"));
        }
        Some(Report { outcome, line, time })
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

/// An error's places, and those of the errors that it is made of.
fn gather(error: &ValidationError, places: &mut Places) {
    places.insert((error.instance_path().to_string(), error.schema_path().to_string()));
    match error.kind() {
        Kind::AnyOf { context } | Kind::OneOfNotValid { context } => {
            context.iter().flatten().for_each(|inner| gather(inner, places))
        }
        Kind::PropertyNames { error } => gather(error, places),
        _ => {}
    }
}

fn judge(explanation: &Explanation, places: &Places) -> Outcome {
    let pointer = explanation.pointer.clone().unwrap_or_default();
    let keyword = explanation.location.clone().unwrap_or_default().pointer;
    let mut keywords = places.iter().filter(|(at, _)| *at == pointer).map(|(_, at)| at).peekable();
    match explanation.cause {
        Cause::JsonOption(name) if places.is_empty() => Outcome::ValidButFor(name),
        _ if places.is_empty() => Outcome::ValidAndUnnamed,
        _ if keywords.peek().is_none() => Outcome::Disagrees,
        _ if keywords.any(|other| *other == keyword) => Outcome::Agrees,
        _ => Outcome::PointerAgrees,
    }
}
