//! The syntax tree of a Lark grammar.

use rustc_hash::FxHashMap;

use super::common::Common;
use crate::constraint::TokenSet;
use crate::grammar::build::Result;
use crate::grammar::dialects::cursor::SourceCursor;
use crate::lexeme::string::{CharSet, Chunks};
use crate::support::{Count, Text};

pub struct LarkGrammar<'a> {
    /// A reference to `start`.
    pub start: Node<'a>,
    pub definitions: FxHashMap<&'a str, Definition<'a>>,
    pub ignored: Vec<Node<'a>>,
    /// Whether ignored text may come before the first terminal.
    pub ignores_at_start: bool,
    /// Whether at most one ignored text may stand between two terminals.
    pub ignores_once: bool,
    /// Whether some regex may have `\d` or `\D`.
    pub has_digit_class: bool,
}

pub struct Definition<'a> {
    pub at: SourceCursor<'a>,
    pub kind: DefKind,
    /// A template's parameters, each with its index.
    pub parameters: FxHashMap<&'a str, usize>,
    pub body: Node<'a>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum DefKind {
    /// Ignored text may stand between its parts.
    Rule,
    Terminal,
    /// A rule that is read as a terminal, since it ends at its first match or has a cap in tokens.
    Special {
        is_lazy: bool,
        max_tokens: Option<u32>,
    },
}

pub struct Node<'a> {
    pub at: SourceCursor<'a>,
    pub kind: NodeKind<'a>,
}

pub enum NodeKind<'a> {
    Literal(Text),
    /// A literal in any case.
    Caseless(Text),
    Range(CharSet),
    /// The node stands at the start of the pattern.
    Regex {
        pattern: &'a str,
        flags: &'a str,
    },
    /// An imported terminal.
    Common(Common),
    Name(&'a str),
    /// A template's name, and its arguments.
    Template(Box<Node<'a>>, Vec<Node<'a>>),
    Substring(Chunks),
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

impl<'a> LarkGrammar<'a> {
    pub fn define(&mut self, name: &'a str, definition: Definition<'a>) -> Result<()> {
        let at = definition.at;
        self.definitions.insert(name, definition).map_or(Ok(()), |_| Err(at.defined_twice(name)))
    }

    /// The kind of the definition that a node names.
    pub fn kind_of(&self, node: &Node) -> Option<DefKind> {
        self.definitions.get(node.name()?).map(|definition| definition.kind)
    }
}

impl<'a> Node<'a> {
    pub fn name(&self) -> Option<&'a str> {
        if let NodeKind::Name(name) = self.kind { Some(name) } else { None }
    }
}

pub fn is_terminal(name: &str) -> bool {
    name.trim_start_matches('_').starts_with(|c: char| c.is_ascii_uppercase())
}
