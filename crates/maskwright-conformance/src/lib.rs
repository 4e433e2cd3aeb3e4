//! What the property tests and the corpus runs share.

pub mod generate;
pub mod vocabularies;
pub mod walk;

use maskwright::{CompiledGrammar, GrammarMatcher};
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

/// Whether the grammar takes the whole text and may stop after it.
pub fn completes(grammar: &CompiledGrammar, text: &str) -> bool {
    let mut matcher = GrammarMatcher::new(grammar);
    matcher.accept_bytes(text.as_bytes()).is_ok() && matcher.can_stop()
}
