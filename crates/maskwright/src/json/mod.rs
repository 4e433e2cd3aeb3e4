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

pub use self::algebra::{LanguageMemo, PaidLanguages};
use self::automaton::Automaton;
pub use self::lower::Spellable;
use self::schema::term::Sharing;
use crate::constraint::JsonOptions;
use crate::error::{CompileError, Limits, Location, Warnings};
use crate::support::Fuel;

/// A schema, and how its documents may be written.
pub struct Source<'a> {
    pub schema: &'a str,
    pub options: &'a JsonOptions,
    pub spellable: &'a Spellable,
}

/// Compiles a schema that stands `at` some location of a constraint. Its warnings are located in the
/// whole constraint, and its error in the schema.
pub fn compile(
    Source { schema, options, spellable }: Source,
    limits: &Limits,
    languages: LanguageMemo,
    fuel: &mut Fuel,
    warnings: &mut Warnings,
    at: &Location,
) -> Result<Automaton, CompileError> {
    let schema = schema::read(Sharing::All, schema, options, limits, fuel)?;
    warnings.extend(schema.warnings(), at);
    let (automaton, narrowings) =
        lower::lower(schema, options, spellable, limits, languages, fuel)?;
    warnings.extend(narrowings, at);
    Ok(automaton)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::lexeme::string::Languages;

    #[test]
    fn an_automaton_prints_as_a_table() {
        let schema = r#"{
            "type": "object",
            "properties": {
                "id": {"type": "integer", "minimum": 1, "maximum": 20},
                "tags": {
                    "type": "array",
                    "items": {"enum": ["new", "old", null]},
                    "contains": {"const": "new"},
                    "uniqueItems": true
                },
                "code": {"type": "string", "pattern": "^[A-Z]+$", "maxLength": 8}
            },
            "additionalProperties": {"type": "boolean"},
            "required": ["id"],
            "dependentRequired": {"tags": ["code"]}
        }"#;
        let (options, limits, at) = Default::default();
        let languages = LanguageMemo { cache: &Languages::new(0), paid: &mut Default::default() };
        let fuel = &mut Fuel::new(u64::MAX);
        let source = Source { schema, options: &options, spellable: &Spellable::ALL };
        let automaton = compile(source, &limits, languages, fuel, &mut Warnings::default(), &at);
        let expected = r#"n0 (root)
  object r0: size 0.., order AfterRequired of [s1, s2, s0]
    s0 "code" -> n1 [c0]
    s1 "id" required -> n2
    s2 "tags" -> n3
    s3 (r0: any text, except ["code", "id", "tags"]) -> n4
    c0 must hold: s0 present or s2 absent
n1
  string r1: 2 states from [A-Z], length 0..=8
n2
  number r0: [1, 20] in steps of 1
n3
  array r0: length 1.., repeats Forbidden
    item 0.. -> n5 [counter 0] or n6
    counter 0: 1..
n4
  true
  false
n5
  words ["new"]
n6
  null
  words ["old"]
"#;
        assert_eq!(automaton.unwrap().to_string(), expected);
    }
}
