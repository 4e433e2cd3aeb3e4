//! Measures jump-forward on MaskBench with OpenAI's 100k tokenizer. A schema fails if, under any
//! layout, a forced span of one of its instances is not the tokenizer's own tokens.

use std::collections::BTreeMap;

use maskwright::{
    CompiledGrammar, GrammarCompiler, GrammarMatcher, JsonOptions, PropertyOrder, Whitespace,
};
use maskwright_conformance::{completes, layout, vocabularies};
use serde_json::Value;

use super::Fallible;
use super::corpus::Corpus;
use super::report::{Outcome, summarise};

/// Replays each valid instance as an engine would write it: the forced tokens, one token from the
/// model, and so on. An instance that the options rule out, as by its order of keys, is left out.
#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    corpus: Corpus,
    /// Print each span that is not the tokenizer's own.
    #[arg(long)]
    verbose: bool,
}

const SETTINGS: [(Whitespace, PropertyOrder); 5] = [
    (Whitespace::Bounded, PropertyOrder::AfterRequired),
    (Whitespace::Compact, PropertyOrder::AfterRequired),
    (Whitespace::OneLine, PropertyOrder::AfterRequired),
    (Whitespace::Indent(2), PropertyOrder::AfterRequired),
    (Whitespace::OneLine, PropertyOrder::Declared),
];

/// What became of one instance. The stop token is not counted.
#[derive(Default)]
struct Replay {
    tokens: usize,
    forced_tokens: usize,
    spans: usize,
    own_spans: usize,
}

pub fn run(&Arguments { ref corpus, verbose }: &Arguments) -> Fallible<bool> {
    let compiler = GrammarCompiler::new(vocabularies::cl100k());

    println!("| Whitespace | Order | Instances | Tokens | Forced | Spans | The tokenizer's own |");
    println!("|---|---|---|---|---|---|---|");
    // For each schema, how many of its spans are not the tokenizer's own.
    let mut misses = BTreeMap::<String, usize>::new();
    for (whitespace, order) in SETTINGS {
        let options = JsonOptions::default().whitespace(whitespace).property_order(order);
        let groups =
            corpus.map(|name, group| (name, replay_group(group, &compiler, &options, verbose)))?;
        let mut replays = Vec::new();
        for (name, group) in groups {
            *misses.entry(name).or_default() +=
                group.iter().map(|r| r.spans - r.own_spans).sum::<usize>();
            replays.extend(group);
        }
        let sum = |count: fn(&Replay) -> usize| replays.iter().map(count).sum::<usize>();
        let (tokens, spans, own) = (sum(|r| r.tokens), sum(|r| r.spans), sum(|r| r.own_spans));
        println!(
            "| {whitespace:?} | {order:?} | {} | {tokens} | {:.1}% | {spans} | {own} ({:.3}%) |",
            replays.len(),
            100.0 * sum(|r| r.forced_tokens) as f64 / tokens as f64,
            100.0 * own as f64 / spans as f64,
        );
        if spans == 0 {
            return Err("no token was forced".into());
        }
    }
    let reports = misses.into_iter().map(|(name, count)| {
        let outcome = if count == 0 { Outcome::Passed } else { Outcome::OtherTokens };
        (name, outcome, format!("{count} spans"))
    });
    Ok(summarise("jump-forward", &Vec::from_iter(reports)))
}

/// Replays the valid instances of `{schema, tests: [{valid, data}]}`.
fn replay_group(
    group: &Value,
    compiler: &GrammarCompiler,
    options: &JsonOptions,
    is_verbose: bool,
) -> Vec<Replay> {
    let Ok(grammar) = compiler.compile_json_schema(&group["schema"].to_string(), options) else {
        return Vec::new();
    };
    let tests = group["tests"].as_array().into_iter().flatten();
    let valid = tests.filter(|test| test["valid"] == true);
    let texts = valid.map(|test| layout::write(&test["data"], options.whitespace));
    let taken = texts.filter(|text| completes(&grammar, text));
    taken.map(|text| replay(&grammar, &text, is_verbose)).collect()
}

fn replay(grammar: &CompiledGrammar, text: &str, is_verbose: bool) -> Replay {
    let tokenize = |text: &str| tiktoken_rs::cl100k_base_singleton().encode_ordinary(text);
    let tokens = tokenize(text);
    let mut replay = Replay { tokens: tokens.len(), ..Replay::default() };
    let mut matcher = GrammarMatcher::new(grammar);
    while let rest @ [_, ..] = &tokens[matcher.steps()..] {
        let mut forced = matcher.forced_tokens(tokenize);
        forced.pop_if(|last| matcher.stop_tokens().contains(last));
        let is_own = rest.starts_with(&forced);
        let skipped = if is_own { forced.len() } else { 0 };
        replay.spans += usize::from(!forced.is_empty());
        replay.own_spans += usize::from(skipped > 0);
        replay.forced_tokens += skipped;
        if !is_own && is_verbose {
            let own = &rest[..rest.len().min(forced.len() + 2)];
            eprintln!("{} for {}", show(&forced, grammar), show(own, grammar));
        }
        matcher.accept_tokens(&rest[..rest.len().min(skipped + 1)]).expect("the text is valid");
    }
    replay
}

fn show(tokens: &[u32], grammar: &CompiledGrammar) -> String {
    let bytes = tokens.iter().filter_map(|&token| grammar.vocabulary().token_bytes(token));
    Vec::from_iter(bytes).join(&b'|').escape_ascii().to_string()
}
