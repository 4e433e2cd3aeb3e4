//! Runs Maskwright and its rivals on the kinds of constraint other than JSON Schema, and reports.

use std::time::Duration;

use anyhow::Result;
use clap::Parser;
use compare::engine::Engine;
use compare::explain;
use compare::results::Results;
use compare::supervisor::Supervisor;
use harness::stats::Samples;
use harness::table::{self, micros, times, verdict};
use harness::{Outcome, Workload, row};
use inputs::kinds::{self, LONG};
use inputs::{Tokenizer, VocabularyName};

/// How many times quicker than the better rival the mean mask and the first mask aim to be.
const TARGETS: [f64; 2] = [3.0, 1.0];

/// Runs regexes, a choice, grammars and tools beside the rivals, and prints Markdown tables.
#[derive(Parser)]
#[command(bin_name = "benches/kinds")]
struct Args {
    /// Chooses the texts
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// The tokenizer
    #[arg(long, value_enum, default_value_t = VocabularyName::Llama3)]
    vocabulary: VocabularyName,
    /// Take the rivals' saved results, if there are any, instead of running them
    #[arg(long)]
    reuse_rivals: bool,
    /// List an engine's slowest steps, slowest first masks and failures
    #[arg(long, value_enum, value_name = "ENGINE")]
    explain: Option<Engine>,
}

fn main() -> Result<()> {
    let args = Args::parse();
    let (tokenizer, vocabulary) = Tokenizer::load(args.vocabulary)?;
    let workload = kinds::workload(&tokenizer, vocabulary, args.seed);
    let name = format!("kinds-{:?}-seed{}", args.vocabulary, args.seed);
    let supervisor = Supervisor::new(&name, &workload, 0, Duration::from_secs(300))?;
    let short = workload.cases.iter().take_while(|case| !case.name.starts_with(LONG)).count();
    let engines =
        [Engine::Maskwright, Engine::MaskwrightLark, Engine::Llguidance, Engine::Xgrammar];
    let cases = |engine: Engine| if engine.is_rival() { short } else { workload.cases.len() };
    let all = supervisor.run_all(&engines, args.reuse_rivals, cases)?;
    if all.iter().any(|results| results.saved) {
        println!("**Not one run:** the rivals' results come from an earlier one.");
    }
    let mut groups = Vec::from_iter(workload.cases.iter().map(|case| &*case.name));
    groups.dedup();
    let (long, groups): (Vec<_>, Vec<_>) =
        groups.into_iter().partition(|name| name.starts_with(LONG));

    let mean_mask =
        |outcomes: &[&Outcome]| Samples::from_iter(outcomes.iter().flat_map(|o| o.steps())).mean();
    let first_mask =
        |outcomes: &[&Outcome]| Samples::from_iter(outcomes.iter().map(|o| o.first_mask)).mean();
    print_ratios("Mean mask", TARGETS[0], &groups, &workload, &all, mean_mask);
    print_ratios("First mask", TARGETS[1], &groups, &workload, &all, first_mask);
    print_flatness(&long, &workload, &all[0]);
    for results in all.iter().filter(|results| Some(results.engine) == args.explain) {
        explain::print(&workload, results, 20);
    }
    Ok(())
}

/// The outcomes of a group's cases, if the engine passes them all.
fn outcomes<'r>(
    group: &str,
    workload: &Workload,
    results: &'r Results,
) -> Option<Vec<&'r Outcome>> {
    let cases = workload.cases.iter().enumerate().filter(|(_, case)| case.name == group);
    cases.map(|(index, _)| results.pass(index)).collect()
}

fn print_ratios(
    title: &str,
    target: f64,
    groups: &[&str],
    workload: &Workload,
    all: &[Results],
    figure: impl Fn(&[&Outcome]) -> f64,
) {
    let rows = groups.iter().map(|&group| {
        let figures = Vec::from_iter(
            all.iter().map(|results| Some(figure(&outcomes(group, workload, results)?))),
        );
        let rival = figures[2..].iter().flatten().copied().fold(f64::INFINITY, f64::min);
        let ratio = rival / figures[0].unwrap_or(f64::NAN);
        let cells = figures.into_iter().map(|figure| figure.map_or("fails".into(), micros));
        [
            row![group],
            cells.collect(),
            row![format!("{} {}", times(ratio), verdict(ratio >= target))],
        ]
        .concat()
    });
    let header = [
        "µs",
        "maskwright",
        "from Lark",
        "llguidance",
        "xgrammar",
        "the better rival's time over ours",
    ];
    table::print(&format!("{title}, with a target of {target}x"), &header, &Vec::from_iter(rows));
}

fn print_flatness(groups: &[&str], workload: &Workload, ours: &Results) {
    let rows = groups.iter().map(|&group| {
        let outcomes = outcomes(group, workload, ours).unwrap_or_default();
        let steps = || outcomes.iter().flat_map(|outcome| outcome.steps());
        let [early, late] =
            [500, 9500].map(|first| Samples::from_iter(steps().skip(first).take(1000)).mean());
        row![&group[LONG.len()..], micros(early), micros(late), times(late / early)]
    });
    let header = ["µs", "around token 1,000", "around token 10,000", "growth"];
    table::print("Mean mask in one long text", &header, &Vec::from_iter(rows));
}
