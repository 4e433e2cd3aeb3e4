//! A valid instance must pass under any budget that leaves it the margin.

use maskwright::{CompiledGrammar, GrammarCompiler, GrammarMatcher, MatchError, Whitespace};
use maskwright_conformance::{completes, layout, vocabularies};
use serde_json::Value;

use super::Fallible;
use super::corpus::{Corpus, presets};
use super::report::{Outcome, Report, summarise};

const USUAL_BUDGETS: [usize; 3] = [256, 1024, 4096];

pub fn run(corpus: &Corpus) -> Fallible<bool> {
    let compiler = GrammarCompiler::new(vocabularies::cl100k());
    let reports = corpus.map(|name, group| {
        let tests = group["tests"].as_array().into_iter().flatten();
        let valid = Vec::from_iter(tests.filter(|it| it["valid"] == true).map(|it| &it["data"]));
        (!valid.is_empty()).then(|| check_schema(&compiler, name, &group["schema"], &valid))
    })?;
    Ok(summarise("margins", &Vec::from_iter(reports.into_iter().flatten())))
}

/// Each instance is written compactly, with spaces and indented, and is tried under both presets.
fn check_schema(
    compiler: &GrammarCompiler,
    name: String,
    schema: &Value,
    instances: &[&Value],
) -> Report {
    let mut outcome = Outcome::Inconclusive;
    for (preset, options) in presets() {
        let Ok(grammar) = compiler.compile_json_schema(&schema.to_string(), &options) else {
            continue;
        };
        let layouts = [Whitespace::Compact, Whitespace::OneLine, Whitespace::Indent(2)];
        let texts = instances.iter().flat_map(|data| layouts.map(|it| layout::write(data, it)));
        for text in texts.filter(|text| completes(&grammar, text)) {
            let mut tokens = tiktoken_rs::cl100k_base_singleton().encode_ordinary(&text);
            tokens.push(grammar.vocabulary().stop_tokens()[0]);
            let leaves_margin =
                |&budget: &usize| tokens.len() + budget.div_ceil(20).max(8) <= budget;
            let (least, usual) =
                ((0..).find(leaves_margin), USUAL_BUDGETS.into_iter().find(leaves_margin));
            for budget in least.into_iter().chain(usual) {
                if let Err((taken, error)) = follow(&grammar, &tokens, budget) {
                    let details =
                        format!("{preset}(), {budget} tokens: {error} after {taken} of {text}");
                    return (name, Outcome::RejectedValid, details);
                }
            }
            outcome = Outcome::Passed;
        }
    }
    (name, outcome, String::new())
}

fn follow(
    grammar: &CompiledGrammar,
    tokens: &[u32],
    budget: usize,
) -> Result<(), (usize, MatchError)> {
    let (mut matcher, mut mask) =
        (GrammarMatcher::new(grammar), vec![0; grammar.vocabulary().mask_words()]);
    let outcome = matcher.set_token_budget(budget).and_then(|()| {
        tokens.iter().try_for_each(|&token| {
            matcher.fill_next_token_bitmask(&mut mask).and_then(|()| matcher.accept_token(token))
        })
    });
    outcome.map_err(|error| (matcher.steps(), error))
}
