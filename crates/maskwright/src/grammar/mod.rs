//! The second pipeline: from any constraint but a lone schema to the parser that reads its texts.
//!
//! ```text
//! root ::= "(" root ")" | [0-9]+
//!     | expand, dialects    expressions: Choice(Sequence("(", root, ")"), Repeat([0-9], 1..))
//!     | build               terminals: two words and a DFA for [0-9]+; productions over them
//!     v
//! parser                    reads `((7` byte by byte, and then wants a digit or `)`
//! ```
//!
//! A schema inside a grammar goes through the [JSON pipeline](crate::json), and its automaton is one
//! terminal.

pub mod build;
mod dialects;
pub mod expand;
pub mod parser;

use self::build::{Rules, assemble};
use self::parser::Parser;
use crate::constraint::Constraint;
use crate::error::{CompileError, Limits, Location, Warnings};
use crate::lexeme::string::Languages;
use crate::support::Fuel;
use crate::vocabulary::Vocabulary;

/// Compiles a constraint that stands `at` some location of a request. The vocabulary serves only to
/// look up the tokens that it names.
pub fn compile(
    constraint: &Constraint,
    vocabulary: Option<&Vocabulary>,
    limits: &Limits,
    languages: &Languages,
    fuel: &mut Fuel,
    warnings: &mut Warnings,
    at: &Location,
) -> Result<Parser, CompileError> {
    let mut rules = Rules::new(limits, languages, fuel);
    (rules.location, rules.warnings) = (at.clone(), std::mem::take(warnings));
    let root = expand::expand(constraint, &mut rules).map_err(|error| error.within(at))?;
    *warnings = std::mem::take(&mut rules.warnings);
    rules.location = Location::default();
    let left_out = rules.first_left_out.take();
    assemble(rules, root, vocabulary).map_err(|error| match (error, left_out) {
        (CompileError::Unsatisfiable { .. }, Some(cause)) => cause,
        (error, _) if error.location() == Some(&Location::default()) => error.within(at),
        (error, _) => error,
    })
}
