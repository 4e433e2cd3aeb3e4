//! Sequences of matcher calls. The input is a constraint, a NUL, and a script that chooses its
//! kind, its options and the calls.

#![no_main]

mod lookahead;
mod session;
mod stream;

use libfuzzer_sys::fuzz_target;
use maskwright::{
    CompiledGrammar, Constraint, GrammarSyntax, JsonOptions, PropertyOrder, Reasoning,
    RequestOptions, ToolFormat, Whitespace,
};
use maskwright_fuzz::compilers::{COMPILER, OTHER_COMPILERS};
use maskwright_fuzz::script::Script;

use self::session::Session;

const CALLS: usize = 64;

fuzz_target!(|input: &[u8]| {
    let (source, mut script) = Script::split(input);
    let Ok(source) = str::from_utf8(source) else { return };
    let kind = script.pick(&[Kind::Schema, Kind::Regex, Kind::Grammar, Kind::Tag, Kind::Request]);
    let Some(grammar) = compile(source, kind, &mut script) else { return };
    let mut session = Session::new(source, kind, &grammar, script);
    for _ in 0..CALLS {
        if session.script.is_over() {
            break;
        }
        match session.script.below(24) {
            0 => session.offer_token(),
            1 => session.offer_bytes(),
            2 | 3 => session.roll_back(),
            4 => session.fork(),
            5 => session.set_budget(),
            6 => session.set_stop_tokens(),
            7 => session.complete(),
            8 => session.jump_forward(),
            9 => session.speculate(),
            10 | 11 => session.stream(),
            12 | 13 => session.read_back(),
            _ => session.step(),
        }
    }
});

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Schema,
    Regex,
    Grammar,
    Tag,
    Request,
}

fn compile(source: &str, kind: Kind, script: &mut Script) -> Option<CompiledGrammar> {
    let compiler = script.pick(&[&*COMPILER, &OTHER_COMPILERS[0], &OTHER_COMPILERS[1]]);
    let mut options = RequestOptions::default();
    options.json = json_options(script);
    options.tool_format = ToolFormat::named(script.pick(&Vec::from_iter(ToolFormat::names())));
    if script.seldom() {
        let mut reasoning = Reasoning::new("<think>", "</think>");
        reasoning.max_tokens = script.pick(&[None, Some(0), Some(3)]);
        options.reasoning = Some(reasoning);
    }
    let constraint = match kind {
        Kind::Schema => Constraint::json_schema(source, &options.json),
        Kind::Regex => Constraint::regex(source),
        Kind::Grammar => Constraint::grammar(source, GrammarSyntax::of(source)),
        Kind::Tag => Constraint::structural_tag(source, &options.json),
        Kind::Request => Constraint::from_request(source, &options).ok()?,
    };
    compiler.compile(&constraint).ok()
}

fn json_options(script: &mut Script) -> JsonOptions {
    use {PropertyOrder as Order, Whitespace::*};
    let mut options = script.pick(&[JsonOptions::default(), JsonOptions::spec()]);
    options.property_order = script.pick(&[Order::AfterRequired, Order::Declared, Order::Any]);
    options.whitespace = script.pick(&[Bounded, AtMost(1), Any, Compact, OneLine, Indent(2)]);
    options
}
