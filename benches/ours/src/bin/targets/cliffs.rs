//! How times grow when a schema grows tenfold.

use anyhow::{Result, bail};
use harness::stats::Samples;
use harness::table::{self, micros, times, verdict, with_commas};
use harness::{Case, Failure, Nanos, row};
use inputs::Words;
use maskwright::JsonOptions;
use ours::Maskwright;

use crate::Bench;
use crate::shapes::{CLIFFS, Shape};

/// A time may grow by `factor`, or by more if it stays under `floor` nanoseconds.
struct Allowance {
    factor: f64,
    floor: f64,
}

const FIRST_MASK: Allowance = Allowance { factor: 15.0, floor: 1e6 };
const MEAN_MASK: Allowance = Allowance { factor: 3.0, floor: 3e3 };

impl Allowance {
    fn judge(&self, small: f64, large: f64) -> Vec<String> {
        let met = large <= self.factor * small || large < self.floor;
        row![micros(small), micros(large), format!("{} {}", times(large / small), verdict(met))]
    }
}

pub fn print(bench: &Bench) -> Result<()> {
    let words = Words::new(&bench.workload.vocabulary);
    let header = ["µs", "first mask, 1x", "10x", "growth", "mean mask, 1x", "10x", "growth"];
    for (name, preset) in [("spec", JsonOptions::spec()), ("default", JsonOptions::default())] {
        let rows = CLIFFS.iter().map(|shape| {
            let label = row![format!("{}: {}", shape.name, with_commas(shape.size))];
            let cells = growth(bench, &words, shape, &preset).unwrap_or_else(|error| {
                row!["", "", "", "", "", format!("{}: {error}", verdict(false))]
            });
            [label, cells].concat()
        });
        table::print(
            &format!("Cliffs under `{name}()`, each on a cold compiler"),
            &header,
            &Vec::from_iter(rows),
        );
    }
    println!(
        "\nThe first mask may grow {}x or stay under {} µs, and the mean mask {}x or under {} µs.",
        FIRST_MASK.factor,
        micros(FIRST_MASK.floor),
        MEAN_MASK.factor,
        micros(MEAN_MASK.floor),
    );
    Ok(())
}

fn growth(
    bench: &Bench,
    words: &Words,
    shape: &Shape,
    preset: &JsonOptions,
) -> Result<Vec<String>> {
    let [small, large] = [shape.size, 10 * shape.size].map(|size| {
        let example = (shape.build)(words, size);
        Case {
            name: format!("at {size}"),
            source: harness::Source::JsonSchema(example.schema),
            valid: example
                .documents
                .iter()
                .map(|text| bench.tokenizer.encode_with_stop(text))
                .collect(),
            invalid: Vec::new(),
        }
    });
    let [small_first, large_first, small_mean, large_mean] = bench.medians(|| {
        let (small_first, small_mean) = first_and_mean_mask(bench, &small, preset)?;
        let (large_first, large_mean) = first_and_mean_mask(bench, &large, preset)?;
        Ok([small_first, large_first, small_mean, large_mean])
    })?;
    Ok([FIRST_MASK.judge(small_first, large_first), MEAN_MASK.judge(small_mean, large_mean)]
        .concat())
}

fn first_and_mean_mask(bench: &Bench, case: &Case, preset: &JsonOptions) -> Result<(Nanos, Nanos)> {
    let mut engine = Maskwright::new(&bench.workload.vocabulary, preset.clone())?;
    let outcome = match harness::measure(&mut engine, case) {
        Ok(outcome) => outcome,
        Err(Failure::Refused(cause) | Failure::Died(cause)) => bail!("{}, {cause}", case.name),
    };
    for replay in &outcome.valid {
        if let Some(cause) = &replay.rejection {
            bail!("{}, token {}: {cause}", case.name, replay.steps.len());
        }
    }
    Ok((outcome.first_mask, Samples::from_iter(outcome.steps()).mean() as Nanos))
}
