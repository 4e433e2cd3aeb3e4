//! The constraints with seeded texts, each beside the better of llguidance and xgrammar.

use std::convert::identity;

use compare::engine::Engine;
use compare::results::Results;
use harness::stats::Samples;
use harness::table::{self, micros, times, verdict};
use harness::{Failure, Nanos, Outcome, Source, row};

use crate::{Run, failure_cell};

pub fn print(run: &Run) {
    let mean_target = |source: &Source| match source {
        Source::Gbnf { .. } | Source::Lark(_) => 5.0,
        _ => 3.0,
    };
    print_table("Mean mask", run, mean_target, |outcome| outcome.steps().collect());
    print_table("First mask", run, |_| 1.0, |outcome| vec![outcome.first_mask]);
}

/// A row for each group of cases, with the mean of their `samples`.
fn print_table(
    title: &str,
    run: &Run,
    target: fn(&Source) -> f64,
    samples: fn(&Outcome) -> Vec<Nanos>,
) {
    let cases = Vec::from_iter(run.workload.cases.iter().enumerate());
    let rows = cases.chunk_by(|(_, a), (_, b)| a.name == b.name).map(|group| {
        let (first, case) = group[0];
        let mean = |results: &Results| {
            let outcomes = passed(&results.schemas[first..][..group.len()])?;
            Ok(Samples::from_iter(outcomes.into_iter().flat_map(samples)).mean())
        };
        let of = |engine| run.of(engine).and_then(|results| mean(results).ok()).unwrap_or(f64::NAN);
        let (ours, rival) =
            (of(Engine::Maskwright), of(Engine::Llguidance).min(of(Engine::Xgrammar)));
        let (ratio, target) = (rival / ours, target(&case.source));
        let cells = run.all.iter().map(|results| mean(results).map_or_else(identity, micros));
        let judged = match rival.is_nan() {
            true => row!["-", format!("{target}x"), "no rival"],
            false => row![times(ratio), format!("{target}x"), verdict(ratio >= target)],
        };
        [row![case.name], cells.collect(), judged].concat()
    });
    let engines = Vec::from_iter(run.all.iter().map(Results::label));
    let mut header = vec!["µs"];
    header.extend(engines.iter().map(String::as_str));
    header.extend(["the better rival's over ours", "at least", "verdict"]);
    table::print(title, &header, &Vec::from_iter(rows));
}

/// The outcomes if the engine passes all the cases, and else how it fails.
fn passed(cases: &[Result<Outcome, Failure>]) -> Result<Vec<&Outcome>, String> {
    let outcomes = cases.iter().map(|case| match case {
        Ok(outcome) if outcome.passes() => Ok(outcome),
        Ok(_) => Err("rejects valid texts".into()),
        Err(failure) => Err(failure_cell(failure)),
    });
    outcomes.collect()
}
