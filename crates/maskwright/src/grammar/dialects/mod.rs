//! Regexes and grammar notations. Each reader turns its text into [`Rules`].

mod cursor;
mod ebnf;
mod lark;
mod regex;

use crate::constraint::{GrammarSyntax, JsonOptions};
use crate::grammar::build::{ExprId, Result, Rules};

/// Line ends stay as they are, since in a regex they match themselves.
pub fn read_regex(pattern: &str, rules: &mut Rules) -> Result<ExprId> {
    regex::read(without_bom(pattern), rules)
}

pub fn read_grammar(
    text: &str,
    syntax: GrammarSyntax,
    options: &JsonOptions,
    rules: &mut Rules,
) -> Result<ExprId> {
    let text = without_bom(text).replace("\r\n", "\n");
    match syntax {
        GrammarSyntax::Gbnf | GrammarSyntax::Ebnf => ebnf::read(&text, syntax, rules),
        GrammarSyntax::Lark => lark::read(&text, options, rules),
    }
}

fn without_bom(text: &str) -> &str {
    text.strip_prefix('\u{feff}').unwrap_or(text)
}
