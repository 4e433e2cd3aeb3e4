//! Runs Maskwright and its rivals on one sample of MaskBench, and reports.

mod plot;
mod report;

use std::fs;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result};
use clap::Parser;
use harness::Workload;
use inputs::Selection;

use compare::engine::Engine;
use compare::explain;
use compare::results::{self, Results};
use compare::supervisor::Supervisor;

/// Runs Maskwright and its rivals on one sample of MaskBench, and prints Markdown tables.
#[derive(Parser)]
#[command(bin_name = "benches/run")]
struct Args {
    #[command(flatten)]
    selection: Selection,
    /// The engines to run
    #[arg(long, value_enum, value_delimiter = ',', default_value = Engine::USUAL)]
    #[arg(default_value_if("python", "true", Engine::PYTHON))]
    engines: Vec<Engine>,
    /// Run the Python packages
    #[arg(long, conflicts_with = "engines")]
    python: bool,
    /// How many of the sample's first schemas xgrammar takes
    #[arg(long, default_value_t = 100)]
    xgrammar_sample: usize,
    /// Seconds that one schema and its instances may take
    #[arg(long, default_value_t = 60)]
    timeout: u64,
    /// The core to pin the engines to
    #[arg(long, default_value_t = 0)]
    core: usize,
    /// Take a rival's saved results for this sample, if there are any, instead of running it
    #[arg(long)]
    reuse_rivals: bool,
    /// List an engine's slowest steps, slowest first masks and failures
    #[arg(long, value_enum, value_name = "ENGINE", num_args = 0..=1, default_missing_value = "maskwright")]
    explain: Option<Engine>,
    /// How many of the slowest to list
    #[arg(long, default_value_t = 20)]
    top: usize,
    /// Draw first-mask time against mask time
    #[arg(long, value_name = "FILE.svg")]
    plot: Option<PathBuf>,
}

fn main() -> Result<()> {
    let args = Args::parse();
    let (workload, _) = args.selection.load()?;
    let results = run(&args, &workload)?;

    report::print(&args.selection, &workload, &results);
    if let Some(engine) = args.explain {
        let results = results::of(engine, &results).context("--explain needs one of --engines")?;
        explain::print(&workload, results, args.top);
    }
    if let Some(path) = &args.plot {
        fs::write(path, plot::draw(&results)?).context("cannot write the plot")?;
    }
    Ok(())
}

fn run(args: &Args, workload: &Workload) -> Result<Vec<Results>> {
    let timeout = Duration::from_secs(args.timeout);
    let Selection { vocabulary, seed, .. } = &args.selection;
    let name = format!("{vocabulary:?}-{}-seed{seed}", workload.cases.len());
    let supervisor = Supervisor::new(&name, workload, args.core, timeout)?;
    let schemas = |engine| match engine {
        Engine::Xgrammar | Engine::XgrammarPython => workload.cases.len().min(args.xgrammar_sample),
        _ => workload.cases.len(),
    };

    supervisor.run_all(&args.engines, args.reuse_rivals, schemas)
}
