//! Measures Maskwright alone against its targets.

mod batch;
mod cliffs;
mod history;
mod logits;
mod set_up;
mod shapes;
mod threads;

use std::process::Command;
use std::thread;

use anyhow::{Result, anyhow, ensure};
use clap::{Parser, ValueEnum};
use harness::stats::Samples;
use harness::{Nanos, Workload};
use inputs::{Selection, Tokenizer};

/// Measures Maskwright alone against its targets, and prints Markdown tables.
#[derive(Parser)]
#[command(bin_name = "benches/targets")]
struct Args {
    #[command(flatten)]
    selection: Selection,
    /// The measurements to take [default: all]
    #[arg(long, value_enum, value_delimiter = ',')]
    only: Vec<Section>,
    /// How many times to take each, for a median
    #[arg(long, default_value_t = 5, value_parser = clap::value_parser!(u32).range(1..))]
    repeats: u32,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Section {
    Cliffs,
    Memory,
    SetUp,
    History,
    Threads,
    Batch,
    Logits,
}

/// What the measurements work from.
struct Bench {
    workload: Workload,
    tokenizer: Tokenizer,
    repeats: u32,
}

impl Bench {
    /// Takes several times at once, `repeats` times over, and gives the median of each. Since they
    /// take turns, a change in the machine's load meets them all alike.
    fn medians<const N: usize>(
        &self,
        mut measure: impl FnMut() -> Result<[Nanos; N]>,
    ) -> Result<[f64; N]> {
        let runs = (0..self.repeats).map(|_| measure()).collect::<Result<Vec<_>>>()?;
        Ok(std::array::from_fn(|index| {
            Samples::from_iter(runs.iter().map(|run| run[index])).median()
        }))
    }
}

fn main() -> Result<()> {
    let args = Args::parse();
    let (workload, tokenizer) = args.selection.load()?;
    let bench = Bench { workload, tokenizer, repeats: args.repeats };
    let sections = if args.only.is_empty() { Section::value_variants() } else { &args.only };
    for section in sections {
        match section {
            Section::Cliffs => on_one_core(|| cliffs::print(&bench)),
            Section::Memory => run_memory(&args.selection),
            Section::SetUp => on_one_core(|| set_up::print(&bench)),
            Section::History => on_one_core(|| history::print(&bench)),
            Section::Threads => threads::print(&bench),
            Section::Batch => batch::print(&bench),
            Section::Logits => on_one_core(|| logits::print(&bench)),
        }?;
    }
    Ok(())
}

/// Pins a thread of its own, which leaves the main one free for the measurements that need two cores.
fn on_one_core(measure: impl FnOnce() -> Result<()> + Send) -> Result<()> {
    thread::scope(|scope| {
        let thread = scope.spawn(|| ours::pin_to_one_core().and_then(|()| measure()));
        thread.join().map_err(|_| anyhow!("the measurement panicked"))?
    })
}

fn run_memory(selection: &Selection) -> Result<()> {
    let status = Command::new(std::env::current_exe()?.with_file_name("memory"))
        .arg(&selection.corpus)
        .arg(format!("--sample={}", selection.sample))
        .arg(format!("--seed={}", selection.seed))
        .arg(format!("--vocabulary={:?}", selection.vocabulary).to_lowercase())
        .status()?;
    ensure!(status.success(), "the memory measurement failed");
    Ok(())
}
