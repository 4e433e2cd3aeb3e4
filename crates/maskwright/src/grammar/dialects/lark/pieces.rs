//! Splits a terminal at the special tokens that its literals spell.
//!
//! Such a token has no characters for a lexer to read, so each piece is matched by itself:
//!
//! ```text
//! THOUGHT: "<think>" /.*/ "\n</think>"     -->     <think>    /.*\n/    </think>
//! ```

use std::collections::hash_map::Entry;

use rustc_hash::FxHashMap;

use super::terminals::{GROUP_NODES, Terminals};
use super::tree::{DefKind, LarkGrammar, Node, NodeKind};
use crate::error::GROUP_DEPTH;
use crate::grammar::build::lexer::Lexer;
use crate::grammar::build::{Expr, ExprId, Result, Rules};

/// A terminal any deeper is refused.
const MOST_NODES: usize = GROUP_NODES * (GROUP_DEPTH + 2);

pub struct Splitter<'s, 'g, 'a, 'c> {
    pub grammar: &'g LarkGrammar<'a>,
    pub terminals: &'s mut Terminals<'g, 'a>,
    /// For each named terminal, whether it spells a token.
    pub known: &'s mut FxHashMap<&'a str, bool>,
    /// How many nodes deep the terminal's use is.
    pub depth: usize,
    pub lexer: &'s mut Lexer,
    pub rules: &'s mut Rules<'c>,
}

/// A sequence so far: its finished pieces, and the texts since the last of those.
#[derive(Default)]
struct Pieces {
    done: Vec<ExprId>,
    texts: Vec<ExprId>,
}

impl<'a> Splitter<'_, '_, 'a, '_> {
    /// The uses of its pieces, with no ignored text. `None` if it spells no token, outside `&` and `~`.
    pub fn split(&mut self, node: &Node<'a>) -> Result<Option<ExprId>> {
        if !self.spells_token(node, self.depth)? {
            return Ok(None);
        }
        // This finds the faults that any terminal may have, and bounds the depth.
        self.terminals.texts(node, self.depth, self.rules)?;
        self.sequence(node).map(Some)
    }

    fn spells_token(&mut self, node: &Node<'a>, depth: usize) -> Result<bool> {
        self.rules.fuel.spend(4)?;
        let inner = match &node.kind {
            _ if depth > MOST_NODES => &[],
            NodeKind::Literal(text) => return Ok(self.rules.find_token(text).is_some()),
            NodeKind::Sequence(parts) | NodeKind::Choice(parts) => &parts[..],
            NodeKind::Repeat(body, _) => std::slice::from_ref(&**body),
            NodeKind::Name(name) if self.grammar.kind_of(node) == Some(DefKind::Terminal) => {
                if let Entry::Vacant(entry) = self.known.entry(name) {
                    entry.insert(false);
                    let body = &self.grammar.definitions[name].body;
                    let spells = self.spells_token(body, depth + GROUP_NODES)?;
                    self.known.insert(name, spells);
                }
                return Ok(self.known[name]);
            }
            _ => &[],
        };
        inner.iter().try_fold(false, |any, node| Ok(any || self.spells_token(node, depth + 1)?))
    }

    fn sequence(&mut self, node: &Node<'a>) -> Result<ExprId> {
        let mut pieces = Pieces::default();
        self.add(node, &mut pieces)?;
        self.end_text(node, &mut pieces)?;
        self.rules.add(Expr::Sequence(pieces.done))
    }

    fn add(&mut self, node: &Node<'a>, pieces: &mut Pieces) -> Result<()> {
        if !self.spells_token(node, self.depth)? {
            pieces.texts.push(self.terminals.texts(node, self.depth, self.rules)?);
            return Ok(());
        }
        let group = match &node.kind {
            NodeKind::Literal(text) => return self.add_literal(text, node, pieces),
            NodeKind::Name(name) => return self.add(&self.grammar.definitions[name].body, pieces),
            NodeKind::Sequence(parts) => {
                return parts.iter().try_for_each(|it| self.add(it, pieces));
            }
            NodeKind::Choice(parts) => {
                Expr::Choice(parts.iter().map(|it| self.sequence(it)).collect::<Result<_>>()?)
            }
            NodeKind::Repeat(body, count) => Expr::Repeat(self.sequence(body)?, *count),
            _ => unreachable!("no other node spells a token"),
        };
        self.end_text(node, pieces)?;
        pieces.done.push(self.rules.add(group)?);
        Ok(())
    }

    #[inline(never)]
    fn add_literal(&mut self, mut text: &str, node: &Node<'a>, pieces: &mut Pieces) -> Result<()> {
        loop {
            let span = self.rules.find_token(text).unwrap_or(text.len()..text.len());
            if span.start > 0 {
                pieces.texts.push(self.rules.add(Expr::Text(text[..span.start].into()))?);
            }
            if span.is_empty() {
                return Ok(());
            }
            self.end_text(node, pieces)?;
            let token = self.rules.add(Expr::Marker(text[span.clone()].into()))?;
            pieces.done.push(self.use_of(token, false, node)?);
            text = &text[span.end..];
        }
    }

    fn end_text(&mut self, node: &Node<'a>, pieces: &mut Pieces) -> Result<()> {
        if !pieces.texts.is_empty() {
            let text = self.rules.add(Expr::Sequence(std::mem::take(&mut pieces.texts)))?;
            pieces.done.push(self.use_of(text, true, node)?);
        }
        Ok(())
    }

    #[inline(never)]
    fn use_of(&mut self, plain: ExprId, is_text: bool, node: &Node<'a>) -> Result<ExprId> {
        let piece = self.terminals.piece(plain, is_text, node.at, self.lexer, self.rules)?;
        self.lexer.use_of(piece, None, self.rules)
    }
}
