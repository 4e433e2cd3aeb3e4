//! What the property tests and the corpus runs share.

pub mod generate;
pub mod layout;
#[cfg(doctest)]
mod manual;
pub mod stubborn;
pub mod vocabularies;
pub mod walk;

use std::ops::Range;

use maskwright::{CompiledGrammar, CompilerOptions, GrammarMatcher, Precompute};
use serde_json::Value;

/// The independent validator, with formats asserted.
pub struct Validator(jsonschema::Validator);

impl Validator {
    /// `None` if the validator cannot read the schema.
    pub fn new(schema: &Value) -> Option<Self> {
        jsonschema::options().should_validate_formats(true).build(schema).ok().map(Self)
    }

    pub fn accepts(&self, document: &Value) -> bool {
        self.0.is_valid(document)
    }

    /// Why the text is not a valid document, if it is not.
    pub fn check(&self, text: &[u8]) -> Result<(), String> {
        let document = serde_json::from_slice(text).map_err(|error| error.to_string())?;
        self.0.validate(&document).map_err(|error| format!("{error} at {}", error.instance_path()))
    }
}

/// Feeds a text in [`vocabularies::cl100k`]'s tokens for as long as it is taken, and compares the
/// mask with the oracle's at the steps that `is_checked` picks.
pub fn replay_with_oracle(
    grammar: &CompiledGrammar,
    text: &str,
    mut is_checked: impl FnMut() -> bool,
) -> Result<(), String> {
    let mut matcher = GrammarMatcher::new(grammar);
    let mut mask = vec![0; grammar.vocabulary().mask_words()];
    for token in tiktoken_rs::cl100k_base_singleton().encode_ordinary(text) {
        let fail = |fault: String| format!("{fault} at token {} of {text}", matcher.steps());
        let mut fork = matcher.clone();
        fork.fill_next_token_bitmask(&mut mask).map_err(|error| fail(error.to_string()))?;
        if is_checked() {
            walk::check_mask(&matcher, &mask).map_err(fail)?;
        }
        if matcher.accept_token(token).is_err() {
            break;
        }
    }
    Ok(())
}

/// The seeds of `count` generated cases. `MASKWRIGHT_SCALE=20` gives twenty times as many.
pub fn seeds(count: u64) -> Range<u64> {
    let scale = std::env::var("MASKWRIGHT_SCALE").map_or(Ok(1), |scale| scale.parse());
    0..count * scale.expect("MASKWRIGHT_SCALE is a whole number")
}

/// The least share of a test's cases that must run. Without one, a test that skips what the library
/// refuses would pass on a library that refuses everything. It is asserted when it is dropped.
pub struct Floor {
    percent: usize,
    ran: usize,
    total: usize,
}

impl Floor {
    pub fn percent(percent: usize) -> Self {
        Self { percent, ran: 0, total: 0 }
    }

    /// Counts a case and hands it back. `None` is one that is skipped.
    pub fn count<T>(&mut self, case: Option<T>) -> Option<T> {
        self.ran += usize::from(case.is_some());
        self.total += 1;
        case
    }
}

impl Drop for Floor {
    fn drop(&mut self) {
        let Self { percent, ran, total } = *self;
        let is_met = ran > 0 && ran * 100 >= total * percent;
        assert!(is_met || std::thread::panicking(), "{ran} of {total} cases ran: under {percent}%");
    }
}

/// Whether the fault is only that a text nests deeper than `serde_json` reads.
pub fn is_too_deep(fault: &str) -> bool {
    fault.starts_with("recursion limit")
}

/// Options in which every cache has this bound.
pub fn with_caches(bytes: usize, precompute: Precompute) -> CompilerOptions {
    let options = CompilerOptions::default().precompute(precompute).grammar_cache_bytes(bytes);
    options.pattern_cache_bytes(bytes).lexeme_cache_bytes(bytes).mask_cache_bytes(bytes)
}

/// Whether the grammar takes the whole text and may stop after it.
pub fn completes(grammar: &CompiledGrammar, text: &str) -> bool {
    let mut matcher = GrammarMatcher::new(grammar);
    matcher.accept_bytes(text.as_bytes()).is_ok() && matcher.can_stop()
}
