//! Token masks that make a language model's output obey a JSON Schema, a regex, a grammar or a
//! tool-call format.
//!
//! A [`GrammarCompiler`] compiles a constraint for one [`Vocabulary`]. A [`GrammarMatcher`] then
//! follows one sequence, and gives the sampler a bitmask of the allowed tokens at each step.
//!
//! ```
//! use maskwright::{GrammarCompiler, GrammarMatcher, JsonOptions, Vocabulary};
//!
//! let tokens = ["<eos>", "[", "]", "true", "7"].map(Vec::from).to_vec();
//! let compiler = GrammarCompiler::new(Vocabulary::builder(tokens).stop_tokens([0]).build()?);
//! let schema = r#"{"type": "array", "items": {"type": "integer"}}"#;
//! let grammar = compiler.compile_json_schema(schema, &JsonOptions::default())?;
//!
//! let mut matcher = GrammarMatcher::new(&grammar);
//! let mut mask = vec![0; compiler.vocabulary().mask_words()];
//! matcher.accept_token(1)?;
//! matcher.fill_next_token_bitmask(&mut mask)?;
//! assert_eq!(mask, [0b10100]); // "]" or "7"
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#![deny(unsafe_code)]
#![warn(missing_docs)]

/// Gives an options struct a chainable setter for each field, since `non_exhaustive` bars literals.
macro_rules! setters {
    ($options:ty { $($field:ident: $value:ty),* $(,)? }) => {
        impl $options {$(
            #[doc = concat!("Sets [the field](#structfield.", stringify!($field), ") of this name.")]
            #[must_use]
            pub fn $field(mut self, $field: $value) -> Self {
                self.$field = $field.into();
                self
            }
        )*}
    };
}

mod budget;
mod compiled;
mod compiler;
mod constraint;
mod error;
mod grammar;
mod json;
mod lexeme;
mod machine;
mod mask;
mod matcher;
mod output;
mod support;
mod vocabulary;

pub use compiled::CompiledGrammar;
pub use compiler::{CompilerOptions, GrammarChecker, GrammarCompiler};
pub use constraint::request::RequestOptions;
pub use constraint::tools::{Reasoning, ReasoningStart, Tool, ToolCalls, ToolChoice, ToolFormat};
pub use constraint::{
    ArgumentStyle, Constraint, Escapes, GrammarSyntax, JsonOptions, PropertyOrder, Whitespace,
};
pub use error::{
    CompileError, Limit, Limits, Location, MatchError, UnknownName, Warning, WarningKind,
};
pub use lexeme::number::Numbers;
pub use mask::Precompute;
pub use mask::logits::{apply_token_bitmask, apply_token_bitmask_bf16, apply_token_bitmask_f16};
pub use matcher::{DraftNode, GrammarMatcher, TokensError};
pub use output::explanation::{Cause, Explanation};
pub use output::message::{FinishReason, Message, MessageDelta, ToolCall, ToolCallDelta};
pub use output::stream::{JsonChange, JsonEvent, JsonKind, JsonPointer, JsonSegment, JsonSnapshot};
/// The crate of [`CompilerOptions::thread_pool`], at the version that this one uses.
pub use rayon;
pub use support::{CacheMetrics, Cancellation, Metrics};
/// The crate of [`VocabularyBuilder::from_tokenizer`], at the version that this one uses.
#[cfg(feature = "tokenizers")]
pub use tokenizers;
pub use vocabulary::{Vocabulary, VocabularyBuilder, VocabularyError};
