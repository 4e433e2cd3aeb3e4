//! What a token budget adds to a mask, far from its end and near it.

use anyhow::Result;
use harness::stats::Samples;
use harness::table::{self, micros, times, verdict};
use harness::{Engine, Nanos, row, timed};
use maskwright::{GrammarMatcher, JsonOptions};
use ours::Maskwright;

use crate::Bench;

/// How many tokens each budget has beyond those of its instance.
const SPARES: [usize; 4] = [100_000, 4096, 256, 0];
const TARGET: f64 = 1.25;

/// The times of one pass over the sample, from a cold compiler.
#[derive(Default)]
struct Pass {
    steps: Vec<Nanos>,
    /// Of setting each schema's first budget.
    starts: Vec<Nanos>,
    instances: usize,
    cut_short: usize,
}

pub fn print(bench: &Bench) -> Result<()> {
    let mut rows = Vec::new();
    for spare in SPARES {
        let mut last = Pass::default();
        let mut measure = || {
            let without = replay(bench, None)?;
            last = replay(bench, Some(spare))?;
            Ok([&without, &last]
                .map(|pass| pass.steps.iter().sum::<Nanos>() / pass.steps.len() as Nanos))
        };
        // Near the end a pass is long, and the difference is far above the noise.
        let is_far = spare == SPARES[0];
        let [without, with] =
            if is_far { bench.medians(measure)? } else { measure()?.map(|mean| mean as f64) };
        let target = format!("{TARGET}x {}", verdict(with / without <= TARGET));
        rows.push(row![
            spare,
            micros(without),
            micros(with),
            times(with / without),
            if is_far { &target } else { "" },
            micros(Samples::from_iter(last.steps).median()),
            micros(Samples::from_iter(last.starts).median()),
            format!("{} of {}", last.cut_short, last.instances)
        ]);
    }
    let header = [
        "tokens to spare",
        "mean mask without, µs",
        "with, µs",
        "ratio",
        "at most",
        "p50, µs",
        "setting it, µs",
        "narrowed",
    ];
    table::print("A token budget, on MaskBench's valid instances", &header, &rows);
    Ok(())
}

/// An instance is followed for as long as its tokens are allowed.
fn replay(bench: &Bench, spare: Option<usize>) -> Result<Pass> {
    let mut engine = Maskwright::new(&bench.workload.vocabulary, JsonOptions::spec())?;
    let mut pass = Pass::default();
    for case in &bench.workload.cases {
        let Ok(grammar) = engine.compile(&case.source) else { continue };
        for (index, tokens) in case.valid.iter().enumerate() {
            let mut matcher = GrammarMatcher::new(&grammar);
            if let Some(spare) = spare {
                let (outcome, time) = timed(|| matcher.set_token_budget(tokens.len() + spare));
                pass.starts.extend((index == 0).then_some(time));
                if outcome.is_err() {
                    continue;
                }
            }
            pass.steps.extend(tokens.iter().map_while(|&token| {
                let (outcome, time) =
                    timed(|| ours::generate(&mut matcher, &[token], &mut engine.mask));
                outcome.ok().map(|()| time)
            }));
            pass.instances += 1;
            pass.cut_short += usize::from(matcher.was_cut_short());
        }
    }
    Ok(pass)
}
