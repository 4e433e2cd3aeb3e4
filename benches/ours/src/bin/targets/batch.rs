//! A batch fill against a loop over its rows.

use anyhow::{Result, ensure};
use harness::table::{self, micros, times, verdict};
use harness::{Engine, Nanos, row, timed};
use maskwright::{GrammarCompiler, GrammarMatcher, JsonOptions, MatchError};
use ours::Maskwright;

use crate::Bench;

const ROWS: [usize; 4] = [1, 8, 64, 256];
const STEPS: usize = 100;
/// A batch should never lose to a loop by more than noise.
const TARGET: f64 = 0.9;

type Fill = fn(
    &GrammarCompiler,
    &mut [&mut GrammarMatcher],
    &mut [u32],
    usize,
) -> Vec<Result<(), MatchError>>;

/// A schema, and an instance that Maskwright accepts.
type Request<'a> = (&'a harness::Source, &'a [u32]);

pub fn print(bench: &Bench) -> Result<()> {
    let requests = requests(bench)?;
    let mut rows = Vec::new();
    for count in ROWS {
        let requests = Vec::from_iter(requests.iter().copied().cycle().take(count));
        let time = |fill| time_fills(bench, &requests, fill);
        let [looped, batched] = bench
            .medians(|| Ok([time(fill_each)?, time(GrammarCompiler::fill_next_token_bitmasks)?]))?;
        let target = format!("{TARGET}x {}", verdict(looped / batched >= TARGET));
        rows.push(row![count, micros(looped), micros(batched), times(looped / batched), target]);
    }
    let title =
        format!("Batch fill: the mean of {STEPS} steps, with a MaskBench request in each row");
    table::print(&title, &["rows", "loop, µs", "batch, µs", "speed-up", "at least"], &rows);
    Ok(())
}

fn requests(bench: &Bench) -> Result<Vec<Request<'_>>> {
    let mut engine = Maskwright::new(&bench.workload.vocabulary, JsonOptions::spec())?;
    let requests: Vec<Request> = bench
        .workload
        .cases
        .iter()
        .filter(|case| harness::measure(&mut engine, case).is_ok_and(|outcome| outcome.passes()))
        .filter_map(|case| Some((&case.source, case.valid.first()?.as_slice())))
        .collect();
    ensure!(!requests.is_empty(), "no schema of the sample passes");
    Ok(requests)
}

/// The mean time to fill all rows, from a cold compiler. A row whose instance ends starts it again.
fn time_fills(bench: &Bench, requests: &[Request], fill: Fill) -> Result<Nanos> {
    let engine = Maskwright::new(&bench.workload.vocabulary, JsonOptions::spec())?;
    let grammars =
        requests.iter().map(|(schema, _)| engine.compile(schema)).collect::<Result<Vec<_>>>()?;
    let mut matchers = Vec::from_iter(grammars.iter().map(GrammarMatcher::new));
    let mut rows = Vec::from_iter(&mut matchers);
    // Not zeros, whose pages would first be touched in the timed part.
    let mut masks = vec![u32::MAX; rows.len() * engine.mask.len()];

    let mut total = 0;
    for step in 0..STEPS {
        let (results, time) =
            timed(|| fill(&engine.compiler, &mut rows, &mut masks, engine.mask.len()));
        results.into_iter().collect::<Result<(), _>>()?;
        total += time;
        for ((matcher, grammar), (_, tokens)) in rows.iter_mut().zip(&grammars).zip(requests) {
            matcher.accept_token(tokens[step % tokens.len()])?;
            if matcher.is_stopped() {
                **matcher = GrammarMatcher::new(grammar);
            }
        }
    }
    Ok(total / STEPS as Nanos)
}

fn fill_each(
    _: &GrammarCompiler,
    matchers: &mut [&mut GrammarMatcher],
    masks: &mut [u32],
    words_per_row: usize,
) -> Vec<Result<(), MatchError>> {
    let rows = matchers.iter_mut().zip(masks.chunks_mut(words_per_row));
    rows.map(|(matcher, mask)| matcher.fill_next_token_bitmask(mask)).collect()
}
