//! Finds how much of each limit MaskBench needs, under both presets: each limit starts at 1 and is
//! raised whenever a schema or a valid instance runs into it. Masks are for a real vocabulary.
//! It fails if a default is too low.

use maskwright::{
    CompileError, CompilerOptions, GrammarCompiler, GrammarMatcher, JsonOptions, Limit, Limits,
    MatchError, Precompute, Vocabulary,
};
use maskwright_conformance::vocabularies;
use serde_json::Value;

use super::Fallible;
use super::corpus::{Corpus, read};

const SETTABLE: [Limit; 6] = [
    Limit::SourceSize,
    Limit::SourceNesting,
    Limit::CompileWork,
    Limit::AutomatonMemory,
    Limit::StepWork,
    Limit::OutputDepth,
];

/// A value for each of [`SETTABLE`].
type Values = [u64; 6];

pub fn run(corpus: &Corpus) -> Fallible<bool> {
    let vocabulary = vocabularies::cl100k();
    let (mut needed, defaults) = ([1; 6], values_of(Limits::default()));
    let (mut compiler, mut refused) = (compiler_with(needed, &vocabulary), 0);
    for path in corpus.paths()? {
        let case = read(&path)?;
        for options in [JsonOptions::default(), JsonOptions::spec()] {
            while let Some(limit) = limit_met(&compiler, &case, &options) {
                let index = SETTABLE.iter().position(|&settable| settable == limit);
                let Some(index) = index.filter(|&index| needed[index] < defaults[index]) else {
                    println!("{} is past the {limit} limit", path.display());
                    refused += 1;
                    break;
                };
                needed[index] = defaults[index].min(needed[index] + needed[index].div_ceil(4));
                compiler = compiler_with(needed, &vocabulary);
            }
        }
    }
    println!("{:20}{:>12}{:>12}", "within 25%", "needed", "default");
    for ((limit, needed), default) in SETTABLE.iter().zip(needed).zip(defaults) {
        println!("{:20}{needed:12}{default:12}", limit.to_string());
    }
    Ok(refused == 0)
}

fn limit_met(compiler: &GrammarCompiler, case: &Value, options: &JsonOptions) -> Option<Limit> {
    let grammar = match compiler.compile_json_schema(&case["schema"].to_string(), options) {
        Err(CompileError::LimitExceeded { limit, .. }) => return Some(limit),
        outcome => outcome.ok()?,
    };
    let mut mask = vec![0; compiler.vocabulary().mask_words()];
    case["tests"].as_array()?.iter().filter(|test| test["valid"] == true).find_map(|test| {
        let (mut matcher, text) = (GrammarMatcher::new(&grammar), test["data"].to_string());
        let step = |token| {
            matcher.fill_next_token_bitmask(&mut mask).and_then(|()| matcher.accept_token(token))
        };
        let tokens = tiktoken_rs::cl100k_base_singleton().encode_ordinary(&text);
        match tokens.into_iter().try_for_each(step) {
            Err(MatchError::LimitExceeded(limit)) => Some(limit),
            _ => None,
        }
    })
}

fn values_of(limits: Limits) -> Values {
    let Limits { source_size, source_nesting, automaton_memory, output_depth, .. } = limits;
    let [size, nesting, memory] = [source_size, source_nesting, automaton_memory].map(|n| n as u64);
    [size, nesting, limits.compile_work, memory, limits.step_work, output_depth.into()]
}

fn compiler_with(values: Values, vocabulary: &Vocabulary) -> GrammarCompiler {
    let [size, nesting, compile_work, memory, step_work, depth] = values;
    let limits = Limits::default().source_size(size as usize).source_nesting(nesting as usize);
    let limits = limits.compile_work(compile_work).automaton_memory(memory as usize);
    let limits = limits.step_work(step_work).output_depth(depth as u32);
    let options = CompilerOptions::default().precompute(Precompute::None).limits(limits);
    GrammarCompiler::with_options(vocabulary.clone(), options)
}
