//! Times a list of tools in each style of arguments, beside plain schemas and the rivals.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use clap::Parser;
use harness::stats::Samples;
use harness::table::{self, figure, micros, millis, times, verdict};
use harness::{Vocabulary, row, timed};
use inputs::calls::{self, Call, FAMILIES};
use inputs::{Tokenizer, VocabularyName, Words, benches_folder, cache_folder};
use maskwright::{GrammarMatcher, JsonOptions, PropertyOrder, Tool, ToolCalls};
use ours::{Maskwright, generate};
use serde::Deserialize;
use serde_json::{Value, json};

const CALLS_OF_EACH_TOOL: usize = 3;

/// A style's mean mask over a plain schema's, and over its own without reading back.
const MOST_RATIO: f64 = 1.5;

/// xgrammar's mean mask over ours.
const LEAST_LEAD: f64 = 5.0;

/// Times a list of tools in each style of arguments, and prints Markdown tables.
#[derive(Parser)]
#[command(bin_name = "benches/tools")]
struct Args {
    /// A JSON file with a request's `tools`
    tools: PathBuf,
    /// Chooses the arguments
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// The tokenizer
    #[arg(long, value_enum, default_value_t = VocabularyName::Llama3)]
    vocabulary: VocabularyName,
    /// Take the median of so many runs, each on a new compiler
    #[arg(long, default_value_t = 5)]
    runs: usize,
    /// Take only these formats
    #[arg(long, value_delimiter = ',')]
    only: Vec<String>,
    /// Also time the Python package, xgrammar's and llguidance's
    #[arg(long)]
    python: bool,
}

/// In nanoseconds.
#[derive(Clone, Copy, Deserialize)]
struct Times {
    first_mask: f64,
    mean_mask: f64,
}

/// Each text as its tokens.
type Texts = Vec<Vec<u32>>;

fn main() -> Result<()> {
    let args = Args::parse();
    let tools: Vec<Value> = serde_json::from_slice(&fs::read(&args.tools)?)?;
    let (tokenizer, vocabulary) = Tokenizer::load(args.vocabulary)?;
    let calls = calls::calls(&tools, CALLS_OF_EACH_TOOL, &Words::new(&vocabulary), args.seed)?;
    let texts = |spell: &dyn Fn(&Call) -> String| {
        Texts::from_iter(calls.iter().map(|call| tokenizer.encode_with_stop(&spell(call))))
    };
    let plain = texts(&|call| calls::json(&call.arguments.clone().into()));
    let is_taken = |name: &str| args.only.is_empty() || args.only.iter().any(|it| it == name);
    let families = FAMILIES.into_iter().filter(|family| is_taken(family.0));
    let families = Vec::from_iter(
        families.map(|(name, spell)| (name, texts(&|call| spell(&call.name, &call.arguments)))),
    );
    if args.python {
        let status = Command::new(benches_folder().join("python/install")).status()?;
        ensure!(status.success(), "cannot install the Python packages");
    }
    ours::pin_to_one_core()?;

    let one_round = &calls[..tools.len()];
    let mut rows = Vec::new();
    for (name, texts) in &families {
        let run = |_| {
            let styled = |reads| styled(&vocabulary, one_round, name, texts, reads).context(*name);
            let (base, masks, read) =
                (as_schemas(&vocabulary, one_round, &plain)?, styled(false)?, styled(true)?);
            let (mask, read) = (masks.mean_mask, read.mean_mask);
            Ok([masks.first_mask, base, mask, mask / base, read, read / mask])
        };
        let runs = (0..args.runs).map(run).collect::<Result<Vec<_>>>()?;
        let [first, base, mask, over_plain, read, over_mask] =
            std::array::from_fn(|at| Samples::from_iter(runs.iter().map(|run| run[at])).median());
        let judged = |ratio| format!("{} {}", times(ratio), verdict(ratio <= MOST_RATIO));
        let tokens = figure(count(texts) / texts.len() as f64);
        rows.push(
            [
                row![name, tokens, millis(first), micros(base), micros(mask)],
                row![judged(over_plain), micros(read), judged(over_mask)],
            ]
            .concat(),
        );
    }
    let header = ["format", "tokens a call", "first mask, ms", "plain schema, µs", "mean mask, µs"];
    let header = [&header[..], &["over plain", "with deltas, µs", "over without"]].concat();
    let tokens = figure(count(&plain) / plain.len() as f64);
    let title = format!("{} tools from Rust; plain arguments have {tokens} tokens", tools.len());
    table::print(&title, &header, &rows);

    if args.python {
        let path = cache_folder().join("tools.json");
        let workload = json!({"vocabulary": vocabulary, "tools": tools, "families": families});
        fs::write(&path, workload.to_string())?;
        print_python(&path)?;
    }
    Ok(())
}

fn count(texts: &Texts) -> f64 {
    texts.iter().map(Vec::len).sum::<usize>() as f64
}

/// The mean mask when each tool's schema is a constraint of its own.
fn as_schemas(vocabulary: &Vocabulary, tools: &[Call], texts: &Texts) -> Result<f64> {
    let mut engine =
        Maskwright::new(vocabulary, JsonOptions::default().property_order(PropertyOrder::Any))?;
    let grammars = tools.iter().map(|tool| engine.compile_schema(&tool.parameters));
    let grammars = grammars.collect::<Result<Vec<_>>>()?;
    let (result, time) = timed(|| {
        texts.iter().zip(grammars.iter().cycle()).try_for_each(|(tokens, grammar)| {
            generate(&mut GrammarMatcher::new(grammar), tokens, &mut engine.mask)
                .with_context(|| vocabulary.decode(tokens))
        })
    });
    result.map(|()| time as f64 / count(texts))
}

fn styled(
    vocabulary: &Vocabulary,
    tools: &[Call],
    format: &str,
    texts: &Texts,
    reads_back: bool,
) -> Result<Times> {
    let Maskwright { compiler, preset, mut mask, .. } =
        Maskwright::new(vocabulary, JsonOptions::default())?;
    let (grammar, first_mask) = timed(|| -> Result<_> {
        let tools = tools.iter().map(|tool| Tool::new(&tool.name, Some(&tool.parameters)));
        let grammar =
            compiler.compile(&ToolCalls::new(tools).constraint(&format.parse()?, &preset)?)?;
        GrammarMatcher::new(&grammar).fill_next_token_bitmask(&mut mask)?;
        Ok(grammar)
    });
    let grammar = grammar?;
    let mut replay = |tokens: &Vec<u32>| -> Result<()> {
        let mut matcher = GrammarMatcher::new(&grammar);
        for &token in tokens {
            generate(&mut matcher, &[token], &mut mask)?;
            if reads_back {
                std::hint::black_box(matcher.take_message_delta()?);
            }
        }
        Ok(())
    };
    let (result, time) =
        timed(|| texts.iter().try_for_each(|it| replay(it).with_context(|| vocabulary.decode(it))));
    result.map(|()| Times { first_mask: first_mask as f64, mean_mask: time as f64 / count(texts) })
}

/// The script gives the times by format and engine, where the engine has the format.
fn print_python(workload: &Path) -> Result<()> {
    let output = Command::new(cache_folder().join("python/bin/python"))
        .arg(benches_folder().join("python/tools.py"))
        .arg(workload)
        .stderr(Stdio::inherit())
        .output()?;
    ensure!(output.status.success(), "the Python runner failed");
    let all: Vec<(String, BTreeMap<String, Times>)> = serde_json::from_slice(&output.stdout)?;
    let llguidance = all.iter().find_map(|(_, engines)| engines.get("llguidance"));
    let [rival_first, rival_mask] =
        llguidance.map_or([f64::NAN; 2], |it| [it.first_mask, it.mean_mask]);
    let rows = all.iter().map(|(name, engines)| {
        let none = Times { first_mask: f64::NAN, mean_mask: f64::NAN };
        let [ours, read, xgrammar] = ["maskwright", "maskwright-deltas", "xgrammar"]
            .map(|engine| engines.get(engine).copied().unwrap_or(none));
        let judged = |ratio: f64, least: f64| match ratio.is_nan() {
            true => "-".into(),
            false => format!("{} {}", times(ratio), verdict(ratio >= least)),
        };
        let lead = judged(xgrammar.mean_mask / ours.mean_mask, LEAST_LEAD);
        [
            row![name, micros(ours.mean_mask), micros(read.mean_mask), micros(xgrammar.mean_mask)],
            row![lead, millis(ours.first_mask), millis(xgrammar.first_mask)],
            row![judged(rival_first / ours.first_mask, 1.0)],
        ]
        .concat()
    });
    let header = ["format", "mean mask, µs", "with deltas", "xgrammar's", "over ours"];
    let header =
        [&header[..], &["first mask, ms", "xgrammar's", "llguidance's over ours"]].concat();
    table::print("From Python", &header, &Vec::from_iter(rows));
    let (first, mask) = (millis(rival_first), micros(rival_mask));
    println!("\nllguidance, on the JSON form: first mask {first} ms, mean mask {mask} µs.");
    Ok(())
}
