//! Parses the text of a regex or a grammar into the expressions of [`Rules`].
//!
//! All dialects end in the same [`Expr`](super::build::Expr), so no later stage knows of them:
//!
//! ```text
//! GBNF    root ::= "a" [0-9]+    -->  root  = Sequence(Marker("a"), Repeat(Class([0-9]), 1..))
//! Lark    start: "a" /[0-9]+/    -->  start = Sequence(Marker("a"), Repeat(Class([0-9]), 1..))
//! regex   a[0-9]+                -->  Sequence(Text("a"), Repeat(Class([0-9]), 1..))
//! ```
//!
//! # Adding a dialect
//!
//! 1. Write a module here with a function `read(text, rules) -> Result<ExprId>`, which returns the
//!    start rule. [`ebnf`] is the one to copy: it writes expressions as it parses.
//!    - Read the text with a [`SourceCursor`](cursor::SourceCursor). It makes errors with their
//!      line and column. Refuse what you cannot enforce with its `unsupported`: never skip it.
//!    - Make each expression with [`Rules::add`]. A literal is a `Marker`, so that it can match a
//!      special token. For a regex inside the grammar, call [`regex::read_terminal`].
//!    - Call [`Rules::declare`] where a rule is first named and [`Rules::define`] at its body. Any
//!      recursion is allowed, and [`build`](super::build) reports undefined and endless rules.
//!      A second `define` replaces the first, so report repeats and a missing start rule yourself.
//!    - Call the cursor's `check_depth` wherever your parser recurses. `Rules` charges fuel for
//!      what it holds; charge `rules.fuel` for what you keep besides, such as a syntax tree.
//! 2. Add a variant to [`GrammarSyntax`] in `constraint/part.rs`, and its arm to [`read_grammar`].
//!    A request's `grammar` field names no dialect, so [`GrammarSyntax::of`] tells them apart. To be
//!    found there too, extend it and `gbnf_or_lark` in `constraint/request/answer.rs`.
//!    `constraint/tags` lists the dialects that a structural tag may name.
//! 3. Name it in the other crates, each of which has its own list: `src/constraint.rs` of
//!    `maskwright-capi` (then run `.ci/cbindgen --output include/maskwright.h`),
//!    `src/options/words.rs` and `_native.pyi` of `maskwright-python`, and `Kind` in `maskwright-cli`.
//! 4. Test it in `tests/api/dialects` and `fuzz/targets/grammar.rs`, and give it a section in
//!    `docs/grammars.md`.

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

/// Returns the start rule. The options are for the schemas inside the grammar.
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
