//! A parser that keeps the rules as they were written, and knows their names and locations.
//!
//! It has the language of the one that [`assemble`](super::assemble()) makes, and is slower.

use std::sync::Arc;

use super::Result;
use super::assemble::{Provenance, assemble_with};
use super::regular::RegularAnalysis;
use super::rules::{Expr, ExprId, Rules};
use super::trace::{SchemaSource, Trace};
use crate::error::Location;
use crate::grammar::parser::{Dot, NonterminalId, Parser, SetCache, TerminalId};
use crate::support::Text;
use crate::vocabulary::Vocabulary;

/// A rule's definition. A part that is only [marked](Rules::mark) has an empty name.
#[derive(Clone, PartialEq)]
pub struct Label {
    pub name: Text,
    pub at: Location,
}

pub struct Traced {
    pub parser: Parser,
    provenance: Provenance,
    labels: Vec<Label>,
    schemas: Vec<Option<SchemaSource>>,
    /// The first dot of each production, and its rule.
    productions: Vec<(Dot, NonterminalId)>,
}

impl Traced {
    /// The parser of `root`, whose sets may take so many bytes.
    pub fn new(
        mut rules: Rules,
        root: ExprId,
        vocabulary: &Vocabulary,
        cache_bytes: usize,
    ) -> Result<Self> {
        let mut regular = RegularAnalysis::default();
        for (id, expr) in (0..).map(ExprId).zip(&rules.exprs) {
            let is_word = matches!(expr, Expr::Text(text) | Expr::Marker(text) if text.len() > 1);
            if is_word || matches!(expr, Expr::Rule(_)) {
                regular.exclude(id);
            }
        }
        let labels = rules.named.iter().map(|r| Label { name: r.name.clone(), at: r.at.clone() });
        let labels = labels.collect();
        let schemas = rules.trace.replace(Trace::default()).unwrap_or_default().schemas;
        let (mut parser, provenance) = assemble_with(regular, rules, root, Some(vocabulary))?;
        // Productions that end alike must stay apart, since they may be of different rules.
        parser.canonical_dots = (0..parser.symbols.len()).map(Dot::new).collect();
        parser.sets = Some((Arc::new(SetCache::new(cache_bytes)), 0));
        let productions = (0..).map(NonterminalId).zip(&parser.productions);
        let productions = productions.flat_map(|(rule, all)| all.iter().map(move |&at| (at, rule)));
        Ok(Self { productions: productions.collect(), parser, provenance, labels, schemas })
    }

    /// The first dot of the production that holds `dot`, and its rule. The start has none.
    pub fn production(&self, dot: Dot) -> Option<(Dot, NonterminalId)> {
        let after = self.productions.partition_point(|&(first, _)| first <= dot);
        self.productions[..after].last().copied()
    }

    /// The named rule that one of the parser's rules is, or is written in.
    pub fn label(&self, rule: NonterminalId) -> Option<&Label> {
        Some(&self.labels[self.provenance.owners[rule.index()]?.index()])
    }

    /// The schema of a terminal that is a JSON value.
    pub fn schema(&self, terminal: TerminalId) -> Option<&SchemaSource> {
        let automaton =
            self.provenance.automata.get(&(terminal.index() - self.parser.words.len()))?;
        self.schemas[automaton.index()].as_ref()
    }
}
