//! Whether a mask costs more late in a long text than early.

use compare::engine::Engine;
use harness::row;
use harness::stats::Samples;
use harness::table::{self, micros, times, verdict};

use crate::Run;

/// Leaves room for noise, since each stretch is timed once.
const TOLERANCE: f64 = 1.5;

pub fn print(run: &Run) {
    let Some(ours) = run.of(Engine::Maskwright) else { return };
    let rows = run.workload.cases.iter().enumerate().map(|(index, case)| {
        let long = ours.pass(index).and_then(|outcome| outcome.valid.last());
        let steps = || long.iter().flat_map(|text| &text.steps).copied();
        let [early, late] =
            [500, 9500].map(|first| Samples::from_iter(steps().skip(first).take(1000)).mean());
        let growth = late / early;
        let verdict = if long.is_some() { verdict(growth <= TOLERANCE) } else { "FAILS" };
        row![case.name, micros(early), micros(late), times(growth), times(TOLERANCE), verdict]
    });
    let header =
        ["µs", "around token 1,000", "around token 10,000", "growth", "at most", "verdict"];
    table::print("Mean mask in one long text", &header, &Vec::from_iter(rows));
}
