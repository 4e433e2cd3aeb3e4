//! Request bodies, response formats and structural tags. The input is read as each of them.

#![no_main]

use fastrand::Rng;
use libfuzzer_sys::fuzz_target;
use maskwright::{Constraint, JsonOptions, Reasoning, ReasoningStart, RequestOptions, ToolFormat};
use maskwright_fuzz::compilers::COMPILER;
use maskwright_fuzz::mutate_as_json;
use maskwright_fuzz::walk::Walker;

mutate_as_json!();

fuzz_target!(|source: &str| {
    let mut walker = Walker::new(source);
    let options = options(&mut walker.rng);
    let tag = |_| COMPILER.compile(&Constraint::structural_tag(source, &options.json));
    let format = COMPILER.compile_response_format(source, &options.json).or_else(tag);
    for compiled in [COMPILER.compile_request(source, &options), format] {
        match compiled {
            Ok(grammar) if grammar.is_unconstrained() => {}
            Ok(grammar) => drop(walker.walk(&grammar)),
            Err(error) => drop(error.to_string()),
        }
    }
});

fn options(rng: &mut Rng) -> RequestOptions {
    let mut options = RequestOptions::default();
    if rng.bool() {
        options.json = JsonOptions::spec();
    }
    options.tool_format = ToolFormat::names().nth(rng.usize(..8)).and_then(ToolFormat::named);
    if rng.u8(..8) == 0 {
        let starts = [ReasoningStart::InPrompt, ReasoningStart::Required, ReasoningStart::Optional];
        let mut reasoning = Reasoning::new("<think>", "</think>");
        reasoning.start = rng.choice(starts).unwrap();
        reasoning.max_tokens = rng.bool().then(|| rng.u32(..4));
        options.reasoning = Some(reasoning);
    }
    options
}
