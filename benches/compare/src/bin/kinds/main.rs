//! Runs Maskwright and its rivals on the kinds of constraint other than JSON Schema, and reports.

mod flatness;
mod languages;
mod ratios;

use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use clap::Parser;
use compare::engine::Engine;
use compare::explain;
use compare::results::{self, Results};
use compare::supervisor::Supervisor;
use harness::{Case, Failure, Vocabulary, Workload};
use inputs::kinds::Kinds;
use inputs::{Tokenizer, VocabularyName};

/// Runs regexes, a choice, tools and grammars beside the rivals, and prints Markdown tables.
#[derive(Parser)]
#[command(bin_name = "benches/kinds")]
struct Args {
    /// The folder of grammars that README.md describes. Without it, no grammar is run
    folder: Option<PathBuf>,
    /// The engines to run
    #[arg(long, value_enum, value_delimiter = ',')]
    #[arg(default_value = "maskwright,maskwright-lark,llguidance,xgrammar")]
    engines: Vec<Engine>,
    /// How many warm texts of each language a rival other than xgrammar takes
    #[arg(long, default_value_t = 40)]
    rival_texts: usize,
    /// Seconds that one constraint and its texts may take
    #[arg(long, default_value_t = 300)]
    timeout: u64,
    /// Chooses the generated texts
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
    let kinds = Kinds::load(args.folder.as_deref(), &tokenizer, &vocabulary, args.seed)?;
    let bench = Bench { args, vocabulary };

    let seeded = bench.run("seeded", kinds.seeded, |_| true)?;
    let languages = kinds.languages.iter().map(|case| languages::run(&bench, case));
    let languages = languages.collect::<Result<Vec<_>>>()?;
    let long = (!kinds.long.is_empty())
        .then(|| bench.run("long", kinds.long, |engine| engine == Engine::Maskwright))
        .transpose()?;

    ratios::print(&seeded);
    languages::print(&languages);
    long.iter().for_each(flatness::print);
    for run in [&seeded].into_iter().chain(languages.iter().flatten()).chain(&long) {
        if let Some(results) = bench.args.explain.and_then(|engine| run.of(engine)) {
            explain::print(&run.workload, results, 20);
        }
    }
    Ok(())
}

struct Bench {
    args: Args,
    vocabulary: Vocabulary,
}

impl Bench {
    /// Runs `cases` on those of the chosen engines that `takes` them, each with a new compiler.
    fn run(&self, name: &str, cases: Vec<Case>, takes: fn(Engine) -> bool) -> Result<Run> {
        let Args { engines, vocabulary, seed, timeout, reuse_rivals, .. } = &self.args;
        let engines = Vec::from_iter(engines.iter().copied().filter(|&engine| takes(engine)));
        let workload = Workload { vocabulary: self.vocabulary.clone(), cases };
        let name = format!("kinds-{vocabulary:?}-seed{seed}/{name}");
        let supervisor = Supervisor::new(&name, &workload, 0, Duration::from_secs(*timeout))?;
        let all = supervisor.run_all(&engines, *reuse_rivals, |_| workload.cases.len())?;
        Ok(Run { workload, all })
    }
}

/// A workload, and each engine's results for it.
struct Run {
    workload: Workload,
    all: Vec<Results>,
}

impl Run {
    fn of(&self, engine: Engine) -> Option<&Results> {
        results::of(engine, &self.all)
    }
}

/// What a table shows in place of a figure. `--explain` gives a refusal's cause.
fn failure_cell(failure: &Failure) -> String {
    match failure {
        Failure::Refused(_) => "refuses".into(),
        Failure::Died(ending) => ending.clone(),
    }
}
