//! Lark, as llguidance reads it.
//!
//! `%ignore` and terminals may be written after their uses, so there are two passes: [`parser`]
//! makes a [`tree`], and [`builder`] turns that into expressions. There is no lexer to skip ignored
//! text, so it is written out after each terminal of a rule:
//!
//! ```text
//! start: "a" "b"     -->  start = ("a" " "*) ("b" " "*)
//! %ignore " "
//! ```

mod builder;
mod common;
mod directives;
mod lazy;
mod parser;
mod tree;
mod values;

use crate::constraint::JsonOptions;
use crate::grammar::build::{ExprId, Result, Rules};

pub fn read(text: &str, options: &JsonOptions, rules: &mut Rules) -> Result<ExprId> {
    let grammar = parser::parse(text, rules.limits, rules.fuel)?;
    builder::build(&grammar, options, 0, rules)
}
