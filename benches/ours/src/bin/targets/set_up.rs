//! The time from token bytes to a compiler.

use anyhow::Result;
use harness::table::{self, millis, verdict, with_commas};
use harness::{row, timed};
use maskwright::{CompilerOptions, JsonOptions};
use ours::Maskwright;

use crate::Bench;

const TARGET_NANOS: f64 = 300e6;

pub fn print(bench: &Bench) -> Result<()> {
    let vocabulary = &bench.workload.vocabulary;
    let [time] = bench.medians(|| {
        let (engine, time) =
            timed(Maskwright::prepare(vocabulary, CompilerOptions::default(), JsonOptions::spec()));
        engine.map(|_| [time])
    })?;
    let target = format!("{} {}", millis(TARGET_NANOS), verdict(time < TARGET_NANOS));
    let row = row![with_commas(vocabulary.size), millis(time), target];
    table::print("Vocabulary set-up, on one core", &["tokens", "ms", "at most"], &[row]);
    Ok(())
}
