//! Lark, as llguidance reads it.
//!
//! `%ignore` and terminals may be written after their uses, so the text is first read into a tree.

mod builder;
mod common;
mod directives;
mod lazy;
mod parser;
mod values;

use rustc_hash::FxHashMap;

use super::{Result, SourceCursor};
use crate::constraint::{JsonOptions, TokenSet};
use crate::grammar::build::{ExprId, Rules};
use crate::lexeme::string::CharSet;
use crate::support::{Count, Text};

pub fn read(text: &str, options: &JsonOptions, rules: &mut Rules) -> Result<ExprId> {
    let grammar = parser::parse(text, rules.limits, rules.fuel)?;
    builder::build(&grammar, options, 0, rules)
}

struct LarkGrammar<'a> {
    /// A reference to `start`.
    start: Node<'a>,
    definitions: FxHashMap<&'a str, Definition<'a>>,
    ignored: Vec<Node<'a>>,
    /// Whether ignored text may come before the first lexeme.
    ignores_at_start: bool,
    /// Whether a gap holds at most one ignored text.
    ignores_once: bool,
}

struct Definition<'a> {
    at: SourceCursor<'a>,
    kind: DefinitionKind,
    body: Node<'a>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum DefinitionKind {
    /// Ignored text may stand between its parts.
    Rule,
    Terminal,
    /// A terminal that ends at its first match.
    Lazy,
}

struct Node<'a> {
    at: SourceCursor<'a>,
    kind: NodeKind<'a>,
}

enum NodeKind<'a> {
    Literal(Text),
    /// A literal in any case.
    Caseless(Text),
    Range(CharSet),
    /// The node stands at the start of the pattern.
    Regex {
        pattern: &'a str,
        flags: &'a str,
    },
    Name(&'a str),
    Tokens(Box<TokenSet>),
    Json(&'a str),
    Nested(Box<LarkGrammar<'a>>),
    Sequence(Vec<Node<'a>>),
    Choice(Vec<Node<'a>>),
    Repeat(Box<Node<'a>>, Count),
    /// The texts that all of the parts match.
    And(Vec<Node<'a>>),
    Not(Box<Node<'a>>),
}

impl LarkGrammar<'_> {
    /// The role of what a node names.
    fn kind_of(&self, node: &Node) -> Option<DefinitionKind> {
        let NodeKind::Name(name) = node.kind else { return None };
        self.definitions.get(name).map(|definition| definition.kind)
    }
}

impl Node<'_> {
    /// What tells this lexeme of a rule from all others.
    fn key(&self) -> *const () {
        std::ptr::from_ref(self).cast()
    }
}

fn is_terminal(name: &str) -> bool {
    name.trim_start_matches('_').starts_with(|c: char| c.is_ascii_uppercase())
}
