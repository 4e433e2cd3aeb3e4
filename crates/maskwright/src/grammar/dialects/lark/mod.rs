//! Lark, as its home reads it: the `lark` package or, if it has syntax of llguidance's own, llguidance.
//!
//! `%ignore` and terminals may be written after their uses, so there are two passes: [`parser`]
//! makes a [`tree`], and [`builder`] turns its rules into expressions. It hands the [`terminals`] to
//! the [`Lexer`], which writes out the ignored text, and where each terminal ends:
//!
//! ```text
//! start: "a" "b"     -->  start = " "* ("a" " "*) ("b" " "*)
//! %ignore " "
//! ```

mod builder;
mod common;
mod directives;
mod gap;
mod joined;
mod layout;
mod parser;
mod pieces;
mod templates;
mod terminals;
mod tree;
mod values;

use crate::constraint::{JsonOptions, Whitespace};
use crate::grammar::build::lexer::{Lexer, Lexing};
use crate::grammar::build::{ExprId, Result, Rules};

/// The most ignored whitespace in a row, unless the options allow any. Deeply indented code has room.
const LONGEST_RUN: u64 = 200;

pub fn read(text: &str, options: &JsonOptions, rules: &mut Rules) -> Result<ExprId> {
    let (grammar, has_extensions) = parser::parse(text, rules.limits, rules.fuel)?;
    let longest_run = if options.whitespace == Whitespace::Any { u64::MAX } else { LONGEST_RUN };
    let mut build = |lexing| {
        let mut lexer = Lexer::new(lexing, longest_run);
        builder::build(&grammar, options, 0, &mut lexer, rules).map(|root| (lexer, root))
    };
    let (mut lexer, mut root) =
        build(if has_extensions { Lexing::Together } else { Lexing::Apart })?;
    // The `lark` package refuses a terminal that can be empty, so such a file is llguidance's too.
    if lexer.lexing == Lexing::Apart && lexer.has_empty_terminal() {
        (lexer, root) = build(Lexing::Together)?;
    }
    lexer.finish(root, rules)
}
