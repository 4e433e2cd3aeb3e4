//! The first pipeline: from a JSON Schema to the automaton that reads its documents.
//!
//! ```text
//! {"type": "integer", "not": {"maximum": 4}}
//!     | schema      a formula, free of drafts and references: integer and not (maximum 4)
//!     | algebra     for each kind of value, a union of records: numbers {multiple of 1, above 4}
//!     | lower       nodes and rules, without those that have no value
//!     v
//! automaton         reads `12` byte by byte, and refuses `-`
//! ```

mod algebra;
pub mod automaton;
pub mod kinds;
mod lower;
pub mod schema;

use self::automaton::Automaton;
use crate::constraint::JsonOptions;
use crate::error::{CompileError, Limits, Location, Warnings};
use crate::lexeme::string::Languages;
use crate::support::Fuel;

/// Compiles a schema that stands `at` some location of a constraint. Its warnings are located in the
/// whole constraint, and its error in the schema.
pub fn compile(
    schema: &str,
    options: &JsonOptions,
    limits: &Limits,
    languages: &Languages,
    fuel: &mut Fuel,
    warnings: &mut Warnings,
    at: &Location,
) -> Result<Automaton, CompileError> {
    let schema = schema::read(schema, options, limits, fuel)?;
    warnings.extend(schema.warnings(), at);
    let (automaton, narrowings) = lower::lower(schema, options, limits, languages, fuel)?;
    warnings.extend(narrowings, at);
    Ok(automaton)
}
