//! The programming languages, cold and warm, in units of llguidance's mean mask on Java.

use anyhow::Result;
use compare::engine::Engine;
use compare::results::Results;
use harness::stats::Samples;
use harness::table::{self, figure, micros, verdict};
use harness::{Case, Outcome, Replay, row};
use inputs::kinds::JAVA;

use crate::{Bench, Run, failure_cell};

/// How many of a grammar's first texts count as cold.
const COLD: usize = 8;
/// xgrammar takes about 0.4 s for each token of Java.
const XGRAMMAR_TEXTS: usize = 2;

/// A figure's name, how many units it may take, and how to find it.
type Figure = (&'static str, f64, fn(&Outcome) -> f64);

const FIGURES: [Figure; 4] = [
    ("cold mean", 1.0 / 25.0, |outcome| steps(outcome.valid.iter().take(COLD)).mean()),
    ("warm mean", 1.0 / 150.0, |outcome| warm(outcome).mean()),
    ("warm p99", 1.0 / 20.0, |outcome| warm(outcome).percentile(99.0)),
    ("first mask", 10.0, |outcome| outcome.first_mask as f64),
];

/// Maskwright's run on all the texts, and then the rivals' on the first, since they take
/// milliseconds for each token.
pub fn run(bench: &Bench, case: &Case) -> Result<[Run; 3]> {
    let run = |suffix, texts, takes| {
        let mut case = case.clone();
        case.valid.truncate(texts);
        bench.run(&format!("{}{suffix}", case.name), vec![case], takes)
    };
    let rival_texts = COLD + bench.args.rival_texts;
    Ok([
        run("", usize::MAX, |engine| engine == Engine::Maskwright)?,
        run("-rivals", rival_texts, |engine| engine.is_rival() && engine != Engine::Xgrammar)?,
        run("-xgrammar", XGRAMMAR_TEXTS, |engine| engine == Engine::Xgrammar)?,
    ])
}

pub fn print(languages: &[[Run; 3]]) {
    if languages.is_empty() {
        return;
    }
    let java = languages.iter().find(|[ours, ..]| ours.workload.cases[0].name == JAVA);
    let unit = java.and_then(|[_, rivals, _]| outcome(rivals.of(Engine::Llguidance)?));
    let unit = unit.map_or(f64::NAN, |outcome| Samples::from_iter(outcome.steps()).mean());
    println!("\nThe unit below is llguidance's mean mask on Java: {} µs.", micros(unit));
    println!("Cold is the first {COLD} texts on a new compiler, and warm is the rest.");
    println!("A text that an engine rejects counts with the steps that it took.");
    for runs in languages {
        print_language(runs, unit);
    }
}

fn print_language(runs: &[Run; 3], unit: f64) {
    let all = Vec::from_iter(runs.iter().flat_map(|run| &run.all));
    let passed = runs[0].of(Engine::Maskwright).and_then(|results| results.pass(0));
    let mut rows = Vec::from(FIGURES.map(|(name, target, of)| {
        let cells = all.iter().map(|results| micros(outcome(results).map_or(f64::NAN, of)));
        let share = passed.map_or(f64::NAN, of) / unit;
        let verdict = if unit.is_nan() { "no unit" } else { verdict(share <= target) };
        [row![name], cells.collect(), row![units(share), units(target), verdict]].concat()
    }));
    let counts = all.iter().map(|results| match &results.schemas[0] {
        Ok(Outcome { valid, .. }) => {
            format!("{} of {}", valid.iter().filter(|text| text.accepted()).count(), valid.len())
        }
        Err(failure) => failure_cell(failure),
    });
    let judged = row!["", "", verdict(passed.is_some())];
    rows.push([row!["texts passed"], counts.collect(), judged].concat());

    let engines = Vec::from_iter(all.iter().map(|results| results.label()));
    let mut header = vec!["µs"];
    header.extend(engines.iter().map(String::as_str));
    header.extend(["ours in units", "at most", "verdict"]);
    let name = &runs[0].workload.cases[0].name;
    let [texts, rivals, xgrammar] = runs.each_ref().map(|run| run.workload.cases[0].valid.len());
    let title = format!(
        "{name}: {texts} texts, of which xgrammar takes the first {xgrammar} and other rivals {rivals}"
    );
    table::print(&title, &header, &rows);
}

fn outcome(results: &Results) -> Option<&Outcome> {
    results.outcomes().next()
}

fn warm(outcome: &Outcome) -> Samples {
    steps(outcome.valid.iter().skip(COLD))
}

fn steps<'a>(texts: impl Iterator<Item = &'a Replay>) -> Samples {
    texts.flat_map(|text| &text.steps).copied().collect()
}

fn units(share: f64) -> String {
    if share < 1.0 { format!("1/{}", figure(1.0 / share)) } else { figure(share) }
}
