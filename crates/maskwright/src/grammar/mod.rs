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
//! A schema inside a grammar goes through the [JSON pipeline](crate::json), and its automaton is
//! one terminal. A [`style`] lets it read arguments that are not written as JSON.

pub mod build;
mod dialects;
pub mod expand;
pub mod parser;
pub mod style;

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
    rules.vocabulary = vocabulary;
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::constraint::GrammarSyntax;

    #[test]
    fn a_parser_prints_its_terminals_and_productions() {
        let grammar = r#"start: "(" start* ")" | /[0-9]+;/ | <[1-2]> | %json {"type": "boolean"}"#;
        let constraint = Constraint::grammar(grammar, GrammarSyntax::Lark);
        let tokens = ["<stop>", "a", "b"].map(Vec::from).into();
        let vocabulary = Vocabulary::builder(tokens).stop_tokens([0]).build().unwrap();
        let (limits, mut warnings, at) = Default::default();
        let (languages, fuel) = (Languages::new(0), &mut Fuel::new(u64::MAX));
        let parser =
            compile(&constraint, Some(&vocabulary), &limits, &languages, fuel, &mut warnings, &at);
        let expected = r#"t0 word "("
t1 word ")"
t2 pattern: 3 states from [0-9]
t3 token 1..=2
t4 JSON value
    n0 (root)
      true
      false
t5 pattern: 3 states from [0-9]
start -> r0
r0 -> r1
r1 -> r2
r1 -> t2
r1 -> t3
r1 -> t4
r2 -> "(" r3 ")"
r3 -> (empty)
r3 -> r3 r4
r4 -> r2
r4 -> t3
r4 -> t4
r4 -> t5
"#;
        assert_eq!(parser.unwrap().to_string(), expected);
    }
}
