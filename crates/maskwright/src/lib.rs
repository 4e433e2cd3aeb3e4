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

mod algebra;
mod automaton;
mod cache;
mod compiled;
mod compiler;
mod constraint;
mod dialects;
mod ending;
mod error;
mod expand;
mod explanation;
mod grammar;
mod json;
mod limits;
mod logits;
mod lower;
mod machine;
mod mask;
mod matcher;
mod number;
mod parser;
mod request;
mod schema;
mod stream;
mod tags;
mod text;
mod tools;
mod vocabulary;
mod warning;
mod work;

pub use cache::{CacheMetrics, Metrics};
pub use compiled::CompiledGrammar;
pub use compiler::{CompilerOptions, GrammarChecker, GrammarCompiler};
pub use constraint::{ArgumentStyle, Constraint, GrammarSyntax};
pub use error::{CompileError, Location, MatchError};
pub use explanation::{Cause, Explanation};
pub use json::{Escapes, JsonOptions, Numbers, PropertyOrder, Whitespace};
pub use limits::{Limit, Limits};
pub use logits::{apply_token_bitmask, apply_token_bitmask_bf16, apply_token_bitmask_f16};
pub use mask::Precompute;
pub use matcher::{DraftNode, GrammarMatcher, TokensError};
pub use request::RequestOptions;
pub use stream::{JsonChange, JsonEvent, JsonKind, JsonPointer, JsonSegment, JsonSnapshot};
pub use tools::{Reasoning, ReasoningStart, Tool, ToolCalls, ToolChoice, ToolFormat};
pub use vocabulary::{Vocabulary, VocabularyBuilder, VocabularyError};
pub use warning::{Warning, WarningKind};
pub use work::Cancellation;
