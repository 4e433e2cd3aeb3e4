//! Request bodies, response formats and structural tags. The input is read as each of them.

#![no_main]

use fastrand::Rng;
use libfuzzer_sys::fuzz_target;
use maskwright::{
    CompiledGrammar, Constraint, GrammarMatcher, JsonOptions, MatchError, Message, Reasoning,
    ReasoningStart, RequestOptions, ToolFormat,
};
use maskwright_fuzz::compilers::COMPILER;
use maskwright_fuzz::walk::Walker;
use maskwright_fuzz::{laws, mutate_as_json};

const STEPS: usize = 64;

mutate_as_json!();

fuzz_target!(|source: &str| {
    let mut walker = Walker::new(source);
    let options = options(&mut walker.rng);
    let tag = |_| COMPILER.compile(&Constraint::structural_tag(source, &options.json));
    let format = COMPILER.compile_response_format(source, &options.json).or_else(tag);
    for compiled in [COMPILER.compile_request(source, &options), format] {
        match compiled {
            Ok(grammar) if grammar.is_unconstrained() => {}
            Ok(grammar) => {
                walker.walk(&grammar);
                read_back(&grammar, &mut walker);
            }
            Err(error) => drop(error.to_string()),
        }
    }
});

/// A walk that jumps over forced text and is completed, since some formats have long markers.
fn read_back(grammar: &CompiledGrammar, walker: &mut Walker) {
    let (mut matcher, mut message) = (GrammarMatcher::new(grammar), Message::default());
    for _ in 0..walker.rng.usize(..STEPS) {
        let mut tokens = matcher.forced_tokens(|text| text.bytes().map(u32::from).collect());
        if tokens.is_empty() {
            let Ok(allowed) = laws::allowed(&mut matcher) else { return };
            tokens.push(walker.choose(&allowed, false));
        }
        if let Err(error) = matcher.accept_tokens(&tokens) {
            return assert!(matches!(error.cause, MatchError::LimitExceeded(_)), "{error}");
        }
        laws::check_delta(&mut matcher, &mut message);
        if matcher.is_stopped() {
            break;
        }
    }
    let Ok(ending) = matcher.completion_tokens() else { return };
    if matcher.accept_tokens(&ending).is_ok() {
        laws::check_delta(&mut matcher, &mut message);
        assert!(message.tool_calls.iter().all(|call| call.is_complete), "{message:?}");
    }
}

fn options(rng: &mut Rng) -> RequestOptions {
    let mut options = RequestOptions::default();
    if rng.bool() {
        options.json = JsonOptions::spec();
    }
    // One past the last name is no format.
    let format = rng.usize(..=ToolFormat::names().count());
    options.tool_format = ToolFormat::names().nth(format).and_then(ToolFormat::named);
    if rng.u8(..8) == 0 {
        let starts = [ReasoningStart::InPrompt, ReasoningStart::Required, ReasoningStart::Optional];
        let mut reasoning = Reasoning::new("<think>", "</think>");
        reasoning.start = rng.choice(starts).unwrap();
        reasoning.max_tokens = rng.bool().then(|| rng.u32(..4));
        options.reasoning = Some(reasoning);
    }
    options
}
