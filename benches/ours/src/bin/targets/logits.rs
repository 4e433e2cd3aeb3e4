//! Applying real masks to logits, against a plain loop over the bits.

use std::hint::black_box;

use anyhow::{Result, ensure};
use harness::table::{self, micros, times, verdict, with_commas};
use harness::{Engine, row, timed};
use maskwright::{GrammarMatcher, JsonOptions, apply_token_bitmask};
use ours::{Maskwright, generate};

use crate::Bench;

const TARGET: f64 = 4.0;
/// Of the steps of MaskBench's valid instances, one in this many gives its mask.
const STRIDE: usize = 100;

pub fn print(bench: &Bench) -> Result<()> {
    let masks = real_masks(bench)?;
    let mut rng = fastrand::Rng::with_seed(0);
    let logits = Vec::from_iter((0..bench.workload.vocabulary.size).map(|_| rng.f32()));
    let (mut expected, mut actual) = (logits.clone(), logits.clone());

    let totals = bench.medians(|| {
        let mut totals = [0, 0];
        for mask in &masks {
            expected.copy_from_slice(&logits);
            totals[0] += timed(|| plain_loop(black_box(&mut expected), mask)).1;
            actual.copy_from_slice(&logits);
            totals[1] += timed(|| apply_token_bitmask(black_box(&mut actual), mask)).1;
            ensure!(actual == expected, "the two ways give different logits");
        }
        Ok(totals)
    })?;

    let [plain, ours] = totals.map(|total| total / masks.len() as f64);
    let target = format!("{TARGET}x {}", verdict(plain / ours >= TARGET));
    let title = format!(
        "Applying a mask to {} f32 logits: the mean of {} real masks",
        with_commas(logits.len()),
        with_commas(masks.len())
    );
    let header = ["plain loop, µs", "`apply_token_bitmask`, µs", "speed-up", "at least"];
    table::print(
        &title,
        &header,
        &[row![micros(plain), micros(ours), times(plain / ours), target]],
    );
    Ok(())
}

fn real_masks(bench: &Bench) -> Result<Vec<Vec<u32>>> {
    let mut engine = Maskwright::new(&bench.workload.vocabulary, JsonOptions::spec())?;
    let mut masks = Vec::new();
    let mut step = 0;
    for case in &bench.workload.cases {
        let Ok(grammar) = engine.compile(&case.source) else {
            continue;
        };
        for tokens in &case.valid {
            let mut matcher = GrammarMatcher::new(&grammar);
            for &token in tokens {
                if generate(&mut matcher, &[token], &mut engine.mask).is_err() {
                    break;
                }
                if step % STRIDE == 0 {
                    masks.push(engine.mask.clone());
                }
                step += 1;
            }
        }
    }
    Ok(masks)
}

fn plain_loop(logits: &mut [f32], mask: &[u32]) {
    for (token, logit) in logits.iter_mut().enumerate() {
        if mask[token / 32] >> (token % 32) & 1 == 0 {
            *logit = f32::NEG_INFINITY;
        }
    }
}
