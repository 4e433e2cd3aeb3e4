//! The tables of verdicts, times and ratios.

use harness::stats::Samples;
use harness::table::{self, micros, millis, times, verdict, with_commas};
use harness::{Failure, Nanos, Outcome, Workload, row};
use inputs::Selection;

use compare::engine::Engine;
use compare::results::{self, Results};

const TIMES_HEADER: [&str; 9] =
    ["µs", "mask mean", "p50", "p99", "p99.9", "first mask p50", "p99", "cold request mean", "p50"];

/// The most time that `default()` may take, as a multiple of `spec()`'s.
const PRESET_TARGET: f64 = 1.5;

/// How many times quicker than a rival Maskwright aims to be, in the order of [`figures`].
fn targets(rival: Engine) -> Option<[Option<f64>; 8]> {
    match rival {
        Engine::Llguidance => Some([
            Some(15.0),
            Some(10.0),
            Some(20.0),
            Some(10.0),
            Some(4.0),
            Some(2.0),
            Some(8.0),
            None,
        ]),
        Engine::Glrmask => {
            Some([Some(2.0), Some(2.5), Some(1.0), None, Some(100.0), None, None, None])
        }
        Engine::LlguidancePython => Some([Some(8.0), None, None, None, None, None, None, None]),
        _ => None,
    }
}

pub fn print(selection: &Selection, workload: &Workload, all: &[Results]) {
    println!(
        "MaskBench: {} schemas (seed {}), {:?} vocabulary of {} tokens, one pinned core.",
        with_commas(workload.cases.len()),
        selection.seed,
        selection.vocabulary,
        with_commas(workload.vocabulary.size),
    );
    if all.iter().any(|results| results.saved) {
        println!("**Not one run:** the results marked (saved) come from an earlier one.");
    }
    print_verdicts(all);
    print_own_times(all);
    let of = |engine| results::of(engine, all);
    for rival in all {
        if let Some(ours) = rival.engine.counterpart().and_then(of) {
            print_ratios(ours, rival);
        }
    }
    if let Some((torch, rival)) = of(Engine::MaskwrightTorch).zip(of(Engine::LlguidancePython)) {
        print_ratios(torch, rival);
    }
    if let Some((spec, default)) = of(Engine::Maskwright).zip(of(Engine::MaskwrightDefault)) {
        print_presets(spec, default);
    }
}

fn print_verdicts(all: &[Results]) {
    let header = [
        "engine",
        "schemas",
        "pass",
        "refused",
        "reject a valid instance",
        "crash or time out",
        "invalid instances accepted",
        "vocabulary set-up, ms",
    ];
    let rows = all.iter().map(|results| {
        let schemas = results.schemas.len();
        let passes = results.outcomes().filter(|outcome| outcome.passes()).count();
        let failures = || results.schemas.iter().filter_map(|result| result.as_ref().err());
        row![
            results.label(),
            with_commas(schemas),
            format!("{} ({:.1}%)", with_commas(passes), 100.0 * passes as f64 / schemas as f64),
            failures().filter(|failure| matches!(failure, Failure::Refused(_))).count(),
            results.outcomes().filter(|outcome| outcome.rejects_valid()).count(),
            failures().filter(|failure| matches!(failure, Failure::Died(_))).count(),
            results.outcomes().map(Outcome::invalid_accepted).sum::<usize>(),
            millis(Samples::from_iter(results.set_ups.iter().copied()).median()),
        ]
    });
    table::print("Verdicts", &header, &Vec::from_iter(rows));
}

fn print_own_times(all: &[Results]) {
    let rows = all
        .iter()
        .map(|results| labelled(results.label(), figures(&results.passed_with(&[])).map(micros)));
    table::print(
        "Each engine, over the schemas that it passes",
        &TIMES_HEADER,
        &Vec::from_iter(rows),
    );
}

fn print_ratios(ours: &Results, rival: &Results) {
    let shared = ours.passed_with(&[rival]);
    let (our_figures, rival_figures) = (figures(&shared), figures(&rival.passed_with(&[ours])));
    let ratios: [f64; 8] =
        std::array::from_fn(|column| rival_figures[column] / our_figures[column]);
    let mut rows = vec![
        labelled(rival.label(), rival_figures.map(micros)),
        labelled(ours.label(), our_figures.map(micros)),
        labelled("ratio", ratios.map(times)),
    ];
    if let Some(targets) = targets(rival.engine) {
        let cells = targets.into_iter().zip(ratios).map(|(target, ratio)| match target {
            Some(target) => format!("{target}x {}", verdict(ratio >= target)),
            None => String::new(),
        });
        rows.push(labelled("target", cells));
    }
    let title = format!(
        "Against {}, over the {} schemas ({} tokens) that both pass",
        rival.label(),
        with_commas(shared.len()),
        with_commas(shared.iter().flat_map(|outcome| outcome.steps()).count()),
    );
    table::print(&title, &TIMES_HEADER, &rows);
}

/// `default()` rejects some valid instances by design, so this pairs instances, not schemas.
fn print_presets(spec: &Results, default: &Results) {
    let mut steps = Vec::new();
    let mut first_masks = Vec::new();
    for pair in spec.schemas.iter().zip(&default.schemas) {
        let (Ok(spec), Ok(default)) = pair else {
            continue;
        };
        first_masks.push([spec.first_mask, default.first_mask]);
        for (spec, default) in spec.valid.iter().zip(&default.valid) {
            if spec.accepted() && default.accepted() {
                steps.extend(spec.steps.iter().zip(&default.steps).map(|(&a, &b)| [a, b]));
            }
        }
    }
    let compare = |name: &str, pairs: &[[Nanos; 2]], statistic: fn(&Samples) -> f64| {
        let [spec, default] =
            [0, 1].map(|side| statistic(&pairs.iter().map(|pair| pair[side]).collect()));
        let ratio = default / spec;
        let target = format!("{PRESET_TARGET}x {}", verdict(ratio <= PRESET_TARGET));
        row![name, micros(spec), micros(default), times(ratio), target]
    };
    let rows = [
        compare("mask mean", &steps, Samples::mean),
        compare("first mask mean", &first_masks, Samples::mean),
        compare("first mask p50", &first_masks, Samples::median),
    ];
    let title = format!(
        "The presets, over the {} schemas and {} tokens that both accept",
        with_commas(first_masks.len()),
        with_commas(steps.len()),
    );
    table::print(&title, &["µs", "`spec()`", "`default()`", "ratio", "at most"], &rows);
}

/// The columns of [`TIMES_HEADER`], in nanoseconds.
fn figures(outcomes: &[&Outcome]) -> [f64; 8] {
    let masks: Samples = outcomes.iter().flat_map(|outcome| outcome.steps()).collect();
    let first_masks: Samples = outcomes.iter().map(|outcome| outcome.first_mask).collect();
    let cold_requests: Samples =
        outcomes.iter().filter_map(|outcome| outcome.cold_request()).collect();
    [
        masks.mean(),
        masks.median(),
        masks.percentile(99.0),
        masks.percentile(99.9),
        first_masks.median(),
        first_masks.percentile(99.0),
        cold_requests.mean(),
        cold_requests.median(),
    ]
}

fn labelled(label: impl Into<String>, cells: impl IntoIterator<Item = String>) -> Vec<String> {
    std::iter::once(label.into()).chain(cells).collect()
}
