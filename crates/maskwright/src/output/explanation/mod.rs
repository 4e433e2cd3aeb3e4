//! Says why a text was refused.
//!
//! The automaton and the parser know only the byte at which a text stops being possible: they keep no
//! names and no locations. So an explanation compiles the constraint again, this time with its
//! locations, and reads the text from its start. Compiling and masking pay nothing for that.
//!
//! ```text
//! {"properties": {"age": {"type": "integer", "maximum": 120}}}    and the text    {"age": 150}
//!
//! line 1, column 11, at /age: expected an integer of at most 120, found 150 (/properties/age/maximum)
//! ```
//!
//! The matcher describes the refusal as an [`Output`]. [`json`] or [`grammar`] turns that into a
//! [`Diagnosis`], and [`Explanation::new`] adds the line and the column.

mod diagnosis;
mod grammar;
mod json;
mod output;
mod prose;

use std::fmt;

pub use self::diagnosis::Cause;
use self::diagnosis::{Diagnosis, Resources};
pub(crate) use self::output::{Obstacle, Output};
use crate::compiled::Compiled;
use crate::constraint::Part;
use crate::error::Location;

use crate::machine::Position;
use crate::support::Fuel;

/// An explanation may do the work of this many compiles.
const COMPILES: u64 = 4;

/// The most characters in a message, and in a pointer where it is displayed.
const MESSAGE_LENGTH: usize = 1000;
const POINTER_LENGTH: usize = 200;

/// Why a matcher refuses a token, a text or a stop. It displays as one line, such as `line 1,
/// column 11, at /age: expected an integer of at most 120, found 150 (/properties/age/maximum)`.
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

impl Explanation {
    /// Explains why `output` goes no further. The matcher stands at `position`.
    pub(crate) fn new(grammar: &Compiled, position: &Position, output: &Output) -> Self {
        let Compiled { constraint, limits, languages, .. } = grammar;
        let resources = &mut Resources {
            vocabulary: &grammar.masker.vocabulary,
            limits,
            languages,
            fuel: Fuel::new(limits.compile_work.saturating_mul(COMPILES)),
        };
        let (whole, at) = constraint.unwrapped(|_, _| {});
        let diagnosis = match (position, &*whole.part) {
            (Position::Json(automaton, _), Part::JsonSchema(schema, options)) => {
                let value = json::RefusedValue {
                    automaton,
                    source: Some((schema, options)),
                    arguments: None,
                    start: 0,
                    is_embedded: false,
                };
                json::diagnose(&value, output, resources).within(&at)
            }
            (Position::Grammar(parser, parse), _) => {
                let diagnosis = grammar::diagnose(constraint, parser, parse, output, resources);
                Diagnosis { location: diagnosis.location.or(Some(at)), ..diagnosis }
            }
            _ => output.diagnosis("text", None, resources.vocabulary),
        };
        let Diagnosis { cause, pointer, location, rule, message } = diagnosis;
        let (line, column) = output.line_and_column();
        let message = prose::clip(&message, MESSAGE_LENGTH - 1);
        Self { cause, offset: output.offset, line, column, pointer, location, rule, message }
    }
}

impl fmt::Display for Explanation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "line {}, column {}", self.line, self.column)?;
        if let Some(pointer) = self.pointer.as_deref().filter(|pointer| !pointer.is_empty()) {
            write!(f, ", at {}", prose::clip(pointer, POINTER_LENGTH))?;
        }
        write!(f, ": {}", self.message)?;
        let Some(location) = self.location.as_ref().filter(|at| **at != Location::default()) else {
            return Ok(());
        };
        let at = prose::clip(&location.to_string(), POINTER_LENGTH);
        match (&self.rule, location.position) {
            (Some(rule), _) => write!(f, " (rule {} at {at})", prose::short(rule)),
            (None, Some(_)) => write!(f, " (pattern at {at})"),
            (None, None) => write!(f, " ({at})"),
        }
    }
}

impl std::error::Error for Explanation {}
