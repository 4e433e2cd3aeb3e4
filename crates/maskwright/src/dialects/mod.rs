//! Regexes and grammar notations.

use crate::constraint::GrammarSyntax;
use crate::error::CompileError;
use crate::grammar::{ExprId, Rules};
use crate::schema::options::JsonOptions;

pub fn read_regex(_pattern: &str, _rules: &mut Rules) -> Result<ExprId, CompileError> {
    todo!()
}

pub fn read_grammar(
    _text: &str,
    _syntax: GrammarSyntax,
    _options: &JsonOptions,
    _rules: &mut Rules,
) -> Result<ExprId, CompileError> {
    todo!()
}
