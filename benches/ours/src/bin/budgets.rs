//! Times masks under a token budget, against the same texts with none.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::Parser;
use harness::stats::Samples;
use harness::table::{self, micros, times, verdict};
use harness::{Nanos, Source, Vocabulary, Workload, row, timed};
use inputs::calls::{self, FAMILIES};
use inputs::{Selection, Tokenizer, Words};
use maskwright::{
    Constraint, GrammarMatcher, GrammarSyntax, JsonOptions, Reasoning, Tool, ToolCalls, Whitespace,
};
use ours::{Maskwright, generate};
use serde::Deserialize;
use serde_json::Value;

/// Each with the most that it may multiply the mean mask by.
const BUDGETS: [(Budget, f64); 4] = [
    (Budget::Of(256), 2.0),
    (Budget::Of(1024), 2.0),
    (Budget::Of(4096), 2.0),
    (Budget::Spare(16), 4.0),
];
const MOST_FOR_A_CASE: f64 = 30.0;

/// Times masks under a token budget, and prints Markdown tables.
#[derive(Parser)]
#[command(bin_name = "benches/budgets")]
struct Args {
    #[command(flatten)]
    selection: Selection,
    /// A JSON file with a request's `tools`
    #[arg(long)]
    tools: Option<PathBuf>,
    /// A folder of grammars and their texts, as for `benches/kinds`
    #[arg(long)]
    grammars: Option<PathBuf>,
    /// A file with an `id`, a `schema`, a `text` and its `budget` on each line
    #[arg(long)]
    cases: Option<PathBuf>,
    /// Take only the rows whose names hold one of these
    #[arg(long, value_delimiter = ',')]
    only: Vec<String>,
    /// Take the median of so many runs, each on a new compiler
    #[arg(long, default_value_t = 3)]
    runs: usize,
}

#[derive(Clone, Copy)]
enum Budget {
    Of(usize),
    /// So many tokens more than the text has.
    Spare(usize),
}

/// Constraints, each with its texts as tokens.
type Load = Vec<(Constraint, Vec<Vec<u32>>)>;

#[derive(Default)]
struct Pass {
    steps: Vec<Nanos>,
    /// Of setting each constraint's first budget.
    starts: Vec<Nanos>,
    /// The texts that it did not take.
    refused: usize,
}

/// Mean masks in nanoseconds.
struct Comparison {
    without: f64,
    ratio: f64,
    /// The last pass under the budget, with only the refusals that the budget caused.
    pass: Pass,
}

fn main() -> Result<()> {
    let args = Args::parse();
    let (workload, tokenizer) = args.selection.load()?;
    let vocabulary = &workload.vocabulary;
    let mut loads = schemas(&workload, &tokenizer)?;
    if let Some(path) = &args.tools {
        loads.extend(tools(path, vocabulary, &tokenizer, args.selection.seed)?);
    }
    for language in args.grammars.iter().map(|it| inputs::kinds::languages::read(it)) {
        for language in language? {
            let Source::Lark(lark) = &language.source else { continue };
            let texts = language.texts.iter().map(|it| tokenizer.encode_with_stop(it)).collect();
            let grammar = Constraint::grammar(lark, GrammarSyntax::Lark);
            loads.push((language.name.into(), vec![(grammar, texts)]));
        }
    }
    let is_taken =
        |name: &str| args.only.is_empty() || args.only.iter().any(|it| name.contains(it));
    ours::pin_to_one_core()?;

    let mut rows = Vec::new();
    for (name, load) in loads.iter().filter(|(name, _)| is_taken(name)) {
        let each = BUDGETS.iter().map(|it| compare(vocabulary, load, it.0, args.runs));
        let all = each.collect::<Result<Vec<_>>>()?;
        let ratios = all.iter().zip(BUDGETS).map(|(it, (_, most))| judged(it.ratio, most));
        let Comparison { without, pass, .. } = &all[all.len() - 1];
        let start = Samples::from_iter(pass.starts.iter().copied()).median();
        let refused = all.iter().map(|it| it.pass.refused).sum::<usize>();
        let last = row![micros(start), refused];
        rows.push([row![name, micros(*without)], ratios.collect(), last].concat());
    }
    let header = ["texts", "no budget, µs", "256", "1,024", "4,096", "16 to spare"];
    let header = [&header[..], &["first budget, µs", "refused"]].concat();
    table::print("The mean mask under a budget, over that with none", &header, &rows);

    #[derive(Deserialize)]
    struct Case {
        id: String,
        schema: Value,
        text: String,
        budget: usize,
    }
    let mut rows = Vec::new();
    for line in args.cases.map_or(Ok(String::new()), fs::read_to_string)?.lines() {
        let Case { id, schema, text, budget } = serde_json::from_str(line)?;
        let schema = Constraint::json_schema(&schema.to_string(), &JsonOptions::default());
        let load = vec![(schema, vec![tokenizer.encode_with_stop(&text)])];
        if is_taken(&id) {
            let it = compare(vocabulary, &load, Budget::Of(budget), args.runs)?;
            let ratio = judged(it.ratio, MOST_FOR_A_CASE);
            rows.push(row![id, budget, micros(it.without), ratio, it.pass.refused]);
        }
    }
    if !rows.is_empty() {
        let header = ["case", "budget", "no budget, µs", "with it", "refused"];
        table::print("Single cases", &header, &rows);
    }
    Ok(())
}

fn judged(ratio: f64, most: f64) -> String {
    format!("{} {}", times(ratio), verdict(ratio <= most))
}

/// The corpus under each preset, indented, and after some reasoning.
fn schemas(workload: &Workload, tokenizer: &Tokenizer) -> Result<Vec<(String, Load)>> {
    let thought = format!("<think>\n{}\n</think>\n\n", Words::new(&workload.vocabulary).prose(300));
    let mut loads = <[Load; 4]>::default();
    for case in &workload.cases {
        let Source::JsonSchema(source) = &case.source else { continue };
        let schema = |options: JsonOptions| Constraint::json_schema(source, &options);
        let (mut indented, mut reasoned) = (Vec::new(), Vec::new());
        for tokens in &case.valid {
            let text = workload.vocabulary.decode(&tokens[..tokens.len() - 1]);
            let pretty = serde_json::to_string_pretty(&serde_json::from_str::<Value>(&text)?)?;
            indented.push(tokenizer.encode_with_stop(&pretty));
            reasoned.push(tokenizer.encode_with_stop(&(thought.clone() + &text)));
        }
        let reasoning = Reasoning::new("<think>", "</think>").then(schema(JsonOptions::default()));
        loads[0].push((schema(JsonOptions::default()), case.valid.clone()));
        loads[1].push((schema(JsonOptions::spec()), case.valid.clone()));
        loads[2].push((schema(JsonOptions::spec().whitespace(Whitespace::Indent(2))), indented));
        loads[3].push((reasoning, reasoned));
    }
    let names = ["default schemas", "spec schemas", "indented", "reasoning"];
    Ok(names.map(String::from).into_iter().zip(loads).collect())
}

/// Three calls of each tool, in each format.
fn tools(
    path: &Path,
    vocabulary: &Vocabulary,
    tokenizer: &Tokenizer,
    seed: u64,
) -> Result<Vec<(String, Load)>> {
    let tools: Vec<Value> = serde_json::from_slice(&fs::read(path)?)?;
    let calls = calls::calls(&tools, 3, &Words::new(vocabulary), seed)?;
    let each = FAMILIES.into_iter().map(|(format, spell)| {
        let offered =
            calls[..tools.len()].iter().map(|it| Tool::new(&it.name, Some(&it.parameters)));
        let offer =
            ToolCalls::new(offered).constraint(&format.parse()?, &JsonOptions::default())?;
        let texts =
            calls.iter().map(|it| tokenizer.encode_with_stop(&spell(&it.name, &it.arguments)));
        Ok((format!("tools, {format}"), vec![(offer, texts.collect())]))
    });
    each.collect()
}

fn compare(
    vocabulary: &Vocabulary,
    load: &Load,
    budget: Budget,
    runs: usize,
) -> Result<Comparison> {
    let (mut means, mut ratios, mut pass) = (Vec::new(), Vec::new(), Pass::default());
    for _ in 0..runs {
        let plain = replay(vocabulary, load, budget, false)?;
        pass = replay(vocabulary, load, budget, true)?;
        pass.refused -= plain.refused;
        let [without, with] = [&plain, &pass].map(|it| Samples::from_iter(it.steps.clone()).mean());
        means.push(without);
        ratios.push(with / without);
    }
    let [without, ratio] = [means, ratios].map(|all| Samples::from_iter(all).median());
    Ok(Comparison { without, ratio, pass })
}

/// Follows the texts that leave the budget's margin, on a cold compiler.
fn replay(vocabulary: &Vocabulary, load: &Load, budget: Budget, sets_it: bool) -> Result<Pass> {
    let Maskwright { compiler, mut mask, .. } =
        Maskwright::new(vocabulary, JsonOptions::default())?;
    let mut pass = Pass::default();
    for (constraint, texts) in load {
        let Ok(grammar) = compiler.compile(constraint) else { continue };
        let budgeted = texts.iter().filter_map(|text| match budget {
            Budget::Of(all) => (text.len() + (all / 20).max(8) <= all).then_some((text, all)),
            Budget::Spare(spare) => Some((text, text.len() + spare)),
        });
        for (index, (text, tokens)) in budgeted.enumerate() {
            let (mut matcher, mut is_taken) = (GrammarMatcher::new(&grammar), true);
            if sets_it {
                let (outcome, time) = timed(|| matcher.set_token_budget(tokens));
                pass.starts.extend((index == 0).then_some(time));
                is_taken = outcome.is_ok();
            }
            for &token in text {
                let (outcome, time) = timed(|| generate(&mut matcher, &[token], &mut mask));
                pass.steps.push(time);
                if outcome.is_err() {
                    is_taken = false;
                    break;
                }
            }
            pass.refused += usize::from(!is_taken);
        }
    }
    Ok(pass)
}
