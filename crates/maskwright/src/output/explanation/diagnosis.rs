//! What the explanations of JSON values and of grammars are given, and what they return.

use crate::error::{Limit, Limits, Location};
use crate::lexeme::string::Languages;
use crate::support::Fuel;
use crate::vocabulary::Vocabulary;

/// What stands in the way of a token, a text or a stop.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Cause {
    /// No text of the constraint goes on like this.
    Constraint,
    /// The text is fine so far, but not complete.
    EndsTooSoon,
    /// The schema allows the text, and the field of [`JsonOptions`](crate::JsonOptions) that has
    /// this name does not.
    JsonOption(&'static str),
    /// The text is past a limit.
    Limit(Limit),
    /// The text is fine, but could not be finished within the token budget.
    TokenBudget,
    /// A stop token has already ended the output.
    Stopped,
    /// The id is not below the vocabulary's logits width.
    TokenOutOfRange,
}

/// The fields of an `Explanation` that depend on the constraint.
pub struct Diagnosis {
    pub cause: Cause,
    pub pointer: Option<String>,
    pub location: Option<Location>,
    pub rule: Option<String>,
    pub message: String,
}

impl Diagnosis {
    pub fn new(cause: Cause, message: String) -> Self {
        Self { cause, pointer: None, location: None, rule: None, message }
    }

    /// The same, for a schema or grammar that stands at `outer` in a larger constraint.
    pub fn within(self, outer: &Location) -> Self {
        Self { location: Some(self.location.unwrap_or_default().within(outer)), ..self }
    }
}

/// What the work on one explanation shares.
pub struct Resources<'a> {
    pub vocabulary: &'a Vocabulary,
    pub limits: &'a Limits,
    pub languages: &'a Languages,
    pub fuel: Fuel,
}
