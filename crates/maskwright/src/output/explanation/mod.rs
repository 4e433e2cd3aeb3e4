//! Says why a text was refused.
//!
//! The machines know only where a text stops being possible: they keep no names and no places. So an
//! explanation reads the constraint again, this time with its places, and looks at the text from its
//! start. Compiling and masking pay nothing for that.

mod grammar;
mod json;
mod output;
mod words;

use std::fmt;

pub(crate) use self::output::{Obstacle, Output};
use crate::compiled::Compiled;
use crate::constraint::Part;
use crate::error::{Limit, Limits, Location};
use crate::lexeme::string::Languages;
use crate::machine::Position;
use crate::support::Fuel;
use crate::vocabulary::Vocabulary;

/// An explanation may do the work of this many compiles.
const COMPILES: u64 = 4;

/// The most characters in a message, and in a pointer where it is displayed.
const MESSAGE_LENGTH: usize = 1000;
const POINTER_LENGTH: usize = 200;

/// Why a matcher refuses a token, a text or a stop. It displays as one line, such as
/// `line 1, column 11, at /age: expected an integer of at most 120, found 150 (/properties/age/maximum)`.
///
/// ```
/// # use maskwright::{GrammarCompiler, GrammarMatcher, JsonOptions, Vocabulary};
/// # let bytes = (0..=255).map(|byte| vec![byte]).chain([b"<eos>".to_vec()]).collect();
/// # let compiler = GrammarCompiler::new(Vocabulary::builder(bytes).stop_tokens([256]).build()?);
/// let schema = r#"{"type": "integer", "maximum": 20}"#;
/// let matcher = GrammarMatcher::new(&compiler.compile_json_schema(schema, &JsonOptions::default())?);
/// let explanation = matcher.explain_bytes(b"25").unwrap();
/// assert_eq!(explanation.message, "expected an integer of at most 20, found 25");
/// assert_eq!(explanation.location.unwrap().pointer, "/maximum");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Explanation {
    /// What stands in the way.
    pub cause: Cause,
    /// The first byte of the whole output that is refused, from 0. A refused stop or special token
    /// stands at the end of the output.
    pub offset: usize,
    /// The line of that byte, from 1.
    pub line: usize,
    /// Its column in characters, from 1.
    pub column: usize,
    /// Inside a JSON value, the JSON Pointer of the part at fault. For a key that is missing or not
    /// allowed, that is its object.
    pub pointer: Option<String>,
    /// The schema's keyword or the grammar's rule that is at fault or, failing that, in force.
    pub location: Option<Location>,
    /// In a grammar, the name of that rule.
    pub rule: Option<String>,
    /// What was expected and what was found, in at most 1,000 characters.
    pub message: String,
}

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

/// The part of an explanation that depends on the constraint.
struct Finding {
    cause: Cause,
    pointer: Option<String>,
    location: Option<Location>,
    rule: Option<String>,
    message: String,
}

/// What the work on one explanation shares.
struct Inquiry<'a> {
    vocabulary: &'a Vocabulary,
    limits: &'a Limits,
    languages: &'a Languages,
    fuel: Fuel,
}

impl Explanation {
    /// Explains why `output` goes no further. The matcher stands at `position`.
    pub(crate) fn new(grammar: &Compiled, position: &Position, output: &Output) -> Self {
        let Compiled { constraint, limits, languages, .. } = grammar;
        let inquiry = &mut Inquiry {
            vocabulary: &grammar.masker.vocabulary,
            limits,
            languages,
            fuel: Fuel::new(limits.compile_work.saturating_mul(COMPILES)),
        };
        let (whole, place) = constraint.unwrapped(|_, _| {});
        let finding = match (position, &*whole.part) {
            (Position::Json(automaton, _), Part::JsonSchema(schema, options)) => {
                let subject = json::Subject {
                    automaton,
                    source: Some((schema, options)),
                    key: None,
                    start: 0,
                    is_embedded: false,
                };
                json::examine(&subject, output, inquiry).within(&place)
            }
            (Position::Grammar(parser, parse), _) => {
                let finding = grammar::examine(constraint, parser, parse, output, inquiry);
                Finding { location: finding.location.or(Some(place)), ..finding }
            }
            _ => output.finding("text", None, inquiry.vocabulary),
        };
        let Finding { cause, pointer, location, rule, message } = finding;
        let (line, column) = output.line_and_column();
        let message = words::clip(&message, MESSAGE_LENGTH - 1);
        Self { cause, offset: output.offset, line, column, pointer, location, rule, message }
    }
}

impl Finding {
    fn new(cause: Cause, message: String) -> Self {
        Self { cause, pointer: None, location: None, rule: None, message }
    }

    /// The same, seen from a larger source in which its own stands at `outer`.
    fn within(self, outer: &Location) -> Self {
        Self { location: Some(self.location.unwrap_or_default().within(outer)), ..self }
    }
}

impl fmt::Display for Explanation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "line {}, column {}", self.line, self.column)?;
        if let Some(pointer) = self.pointer.as_deref().filter(|pointer| !pointer.is_empty()) {
            write!(f, ", at {}", words::clip(pointer, POINTER_LENGTH))?;
        }
        write!(f, ": {}", self.message)?;
        let Some(location) = self.location.as_ref().filter(|at| **at != Location::default()) else {
            return Ok(());
        };
        let place = words::clip(&location.to_string(), POINTER_LENGTH);
        match (&self.rule, location.position) {
            (Some(rule), _) => write!(f, " (rule {} at {place})", words::short(rule)),
            (None, Some(_)) => write!(f, " (pattern at {place})"),
            (None, None) => write!(f, " ({place})"),
        }
    }
}

impl std::error::Error for Explanation {}
