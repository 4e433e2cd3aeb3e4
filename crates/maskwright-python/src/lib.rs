//! The compiled part of the Python package. Options, results and exceptions are plain classes in
//! `python/maskwright`. Doc comments on exported items are Python's docstrings.
//!
//! Each class wraps the library's type of the same name. Arguments come in through `inputs`,
//! `options` and `array`, and answers go out through `results`, `errors` and `warnings`. A slow
//! call runs in `interpreter::release`, so that other threads go on.

#![deny(unsafe_code)]

#[allow(unsafe_code)]
mod array;
mod bitmask;
mod cancellation;
mod checker;
mod compiler;
mod constraint;
mod engine;
mod errors;
mod grammar;
mod inputs;
mod interpreter;
mod matcher;
mod message;
mod options;
mod results;
mod stream;
mod vocabulary;
mod warnings;

/// The compiled part of `maskwright`. Import from that package instead.
// `interpreter` and `array` count on the interpreter lock.
#[pyo3::pymodule(gil_used = true)]
mod _native {
    use pyo3::prelude::*;

    #[pymodule_export]
    use crate::{
        bitmask::{allocate_token_bitmask, apply_to_bf16_bits, apply_to_floats, refuse_overlap},
        cancellation::Cancellation,
        checker::GrammarChecker,
        compiler::{GrammarCompiler, compile_quietly},
        constraint::{Constraint, after_reasoning, is_lark, tool_calls},
        engine::{EngineContext, EngineMatcher},
        grammar::{CompiledGrammar, grammar_after_prompt},
        matcher::GrammarMatcher,
        message::{Message, MessageDelta, ToolCall, ToolCallDelta},
        options::presets::{
            default_limits, reasoning_start, spec_options, template_format, tool_format,
            tool_format_names,
        },
        stream::JsonEvent,
        vocabulary::Vocabulary,
    };

    #[pymodule_init]
    fn init(module: &Bound<'_, PyModule>) -> PyResult<()> {
        module.add("__version__", env!("CARGO_PKG_VERSION"))?;
        crate::interpreter::watch_forks(module)
    }
}
