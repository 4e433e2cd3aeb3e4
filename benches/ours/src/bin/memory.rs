//! Memory, by a counting allocator. Counting is slow, so nothing timed shares this binary.

use anyhow::Result;
use clap::Parser;
use harness::stats::Samples;
use harness::table::{self, figure, verdict};
use harness::{Engine, Workload, row};
use inputs::Selection;
use maskwright::{GrammarMatcher, JsonOptions};
use ours::{Maskwright, generate};
use peak_alloc::PeakAlloc;

#[global_allocator]
static HEAP: PeakAlloc = PeakAlloc;

#[derive(Parser)]
struct Args {
    #[command(flatten)]
    selection: Selection,
}

/// Bytes that one preset takes over a workload.
#[derive(Default)]
struct Usage {
    /// What each schema leaves on the heap, its additions to the compiler's caches included.
    grammars: Vec<f64>,
    new_matchers: Vec<f64>,
    history: f64,
    tokens: usize,
    compiler_at_start: f64,
    compiler_at_end: f64,
}

fn main() -> Result<()> {
    let (workload, _) = Args::parse().selection.load()?;
    ours::pin_to_one_core()?;
    let spec = measure(&workload, JsonOptions::spec())?.figures();
    let default = measure(&workload, JsonOptions::default())?.figures();

    let rows = spec.into_iter().zip(default).map(|((name, spec, limit), (_, default, _))| {
        let target =
            limit.map(|limit| format!("{limit} {}", verdict(spec <= limit && default <= limit)));
        row![name, figure(spec), figure(default), target.unwrap_or_default()]
    });
    let title = format!("Memory, over {} MaskBench schemas", workload.cases.len());
    table::print(&title, &["", "`spec()`", "`default()`", "at most"], &Vec::from_iter(rows));
    Ok(())
}

fn measure(workload: &Workload, preset: JsonOptions) -> Result<Usage> {
    let mut usage = Usage::default();
    // Growing these later would be charged to a grammar.
    usage.grammars.reserve(workload.cases.len());
    usage.new_matchers.reserve(workload.cases.len());

    let before_compiler = heap();
    let mut engine = Maskwright::new(&workload.vocabulary, preset)?;
    usage.compiler_at_start = heap() - before_compiler;

    for case in &workload.cases {
        let before_grammar = heap();
        let Ok(grammar) = engine.compile(&case.source) else {
            continue;
        };
        let new_matcher = owned_by(GrammarMatcher::new(&grammar));
        usage.new_matchers.push(new_matcher);
        for tokens in &case.valid {
            let mut matcher = GrammarMatcher::new(&grammar);
            if generate(&mut matcher, tokens, &mut engine.mask).is_ok() {
                usage.history += owned_by(matcher) - new_matcher;
                usage.tokens += tokens.len();
            }
        }
        usage.grammars.push(heap() - before_grammar);
    }
    usage.compiler_at_end = heap() - before_compiler;
    Ok(usage)
}

impl Usage {
    /// Each figure's name, value and target.
    fn figures(self) -> [(&'static str, f64, Option<f64>); 6] {
        let grammars = Samples::from_iter(self.grammars);
        let new_matchers = Samples::from_iter(self.new_matchers);
        [
            ("grammar after use, median, KB", grammars.median() / 1e3, Some(256.0)),
            ("grammar after use, p99, KB", grammars.percentile(99.0) / 1e3, None),
            ("new matcher, largest, bytes", new_matchers.percentile(100.0), Some(1000.0)),
            ("history for each token, mean, bytes", self.history / self.tokens as f64, Some(100.0)),
            ("compiler before the first schema, MB", self.compiler_at_start / 1e6, None),
            ("compiler after the last schema, MB", self.compiler_at_end / 1e6, None),
        ]
    }
}

fn heap() -> f64 {
    HEAP.current_usage() as f64
}

/// The value's own size, and the heap that dropping it frees.
fn owned_by<T>(value: T) -> f64 {
    let before = heap();
    drop(value);
    size_of::<T>() as f64 + before - heap()
}
