//! Turns the rules of Lark's syntax tree into [`Rules`], with each terminal as a use in the [`Lexer`].

use rustc_hash::FxHashMap;

use super::layout::with_layout;
use super::pieces::Splitter;
use super::templates::{Instance, Instances};
use super::terminals::{GROUP_NODES, Terminals};
use super::tree::{DefKind, LarkGrammar, Node, NodeKind};
use crate::constraint::JsonOptions;
use crate::grammar::build::lexer::{GapId, Lexer, Lexing, Terminal};
use crate::grammar::build::{Expr, ExprId, Result, Rules};

/// Builds only what `start` and `%ignore` lead to.
pub fn build(
    grammar: &LarkGrammar,
    options: &JsonOptions,
    depth: usize,
    lexer: &mut Lexer,
    rules: &mut Rules,
) -> Result<ExprId> {
    let (instances, declared, word_lists, spelling_tokens, gap) = Default::default();
    let terminals = Terminals::new(grammar, lexer.lexing);
    let mut builder = LarkBuilder {
        grammar,
        options,
        terminals,
        instances,
        declared,
        word_lists,
        spelling_tokens,
        gap,
        depth,
        lexer,
        rules,
    };
    builder.build_gap()?;
    let start = builder.part(&grammar.start, Instance::NONE)?;
    let mut done = 0;
    while let Some(&rule) = builder.declared.get(done) {
        let instance = Instance::nth(done);
        let definition = &grammar.definitions[builder.instances.name(instance)];
        let body = builder.part(&definition.body, instance)?;
        builder.rules.define(rule, body, definition.at.location());
        done += 1;
    }
    let gap = builder.gap;
    match gap {
        Some(gap) if grammar.ignores_at_start || lexer.lexing == Lexing::Apart => {
            rules.add(Expr::Sequence(vec![lexer.lone_gap(gap), start]))
        }
        _ => Ok(start),
    }
}

struct LarkBuilder<'g, 'a, 'r, 'c> {
    grammar: &'g LarkGrammar<'a>,
    options: &'g JsonOptions,
    terminals: Terminals<'g, 'a>,
    instances: Instances<'g, 'a>,
    /// The rule of each instance.
    declared: Vec<ExprId>,
    /// The rules of the named terminals that are fixed texts, where all their uses are alike.
    word_lists: FxHashMap<&'a str, ExprId>,
    spelling_tokens: FxHashMap<&'a str, bool>,
    /// `None` without `%ignore`.
    gap: Option<GapId>,
    /// How many nodes deep the recursion is.
    depth: usize,
    lexer: &'r mut Lexer,
    rules: &'r mut Rules<'c>,
}

impl<'g, 'a> LarkBuilder<'g, 'a, '_, '_> {
    fn build_gap(&mut self) -> Result<()> {
        let each = self.grammar.ignored.iter();
        let ignored =
            each.map(|node| self.terminals.pattern(node, self.depth, self.lexer, self.rules));
        let ignored = ignored.collect::<Result<Vec<_>>>()?;
        if !ignored.is_empty() {
            self.gap = Some(self.lexer.gap(ignored, self.grammar.ignores_once, self.rules)?);
        }
        Ok(())
    }

    fn parts(&mut self, nodes: &'g [Node<'a>], within: Instance) -> Result<Vec<ExprId>> {
        nodes.iter().map(|node| self.part(node, within)).collect()
    }

    fn part(&mut self, node: &'g Node<'a>, within: Instance) -> Result<ExprId> {
        node.at.check_depth((self.depth / GROUP_NODES).saturating_sub(1))?;
        self.depth += 1;
        let part = match &node.kind {
            NodeKind::Sequence(parts) => self.parts(parts, within).map(Expr::Sequence),
            NodeKind::Choice(choices) => self.parts(choices, within).map(Expr::Choice),
            NodeKind::Repeat(body, count) => {
                self.part(body, within).map(|it| Expr::Repeat(it, *count))
            }
            _ => self.item(node, within).map(|item| Expr::Sequence(vec![item])),
        };
        self.depth -= 1;
        self.rules.add(part?)
    }

    /// Apart from [`Self::part`], so that its locals take no room on the stack of nested groups.
    #[inline(never)]
    fn item(&mut self, node: &'g Node<'a>, within: Instance) -> Result<ExprId> {
        let found = self.instances.resolve(node, within, self.grammar, self.rules.fuel)?;
        while let Some(name) = self.instances.nth_name(self.declared.len()) {
            self.declared
                .push(self.rules.declare(name, self.grammar.definitions[name].at.location())?);
        }
        let node = match found.instance() {
            Ok(instance) => return Ok(self.declared[instance.index()]),
            Err(node) => node,
        };
        let whole = match &node.kind {
            NodeKind::Tokens(set) => self.rules.add(Expr::Tokens((**set).clone()))?,
            NodeKind::Json(schema) => self.json(schema, node)?,
            NodeKind::Nested(grammar) => {
                let inner =
                    build(grammar, self.options, self.depth + GROUP_NODES, self.lexer, self.rules)?;
                return self.before_gap(inner);
            }
            _ => return self.terminal(node),
        };
        let terminal = self.lexer.terminal(Terminal::whole(whole, node.at.location()));
        self.lexer.use_of(terminal, self.gap, self.rules)
    }

    fn before_gap(&mut self, part: ExprId) -> Result<ExprId> {
        let gap = self.gap.map(|gap| self.lexer.lone_gap(gap));
        self.rules.add(Expr::Sequence([part].into_iter().chain(gap).collect()))
    }

    fn json(&mut self, schema: &str, node: &Node) -> Result<ExprId> {
        let options = with_layout(schema, self.options, node.at, self.rules)?;
        let location = node.at.location().within(&self.rules.location);
        let outer = std::mem::replace(&mut self.rules.location, location);
        let automaton = self.rules.automaton(schema, &options);
        self.rules.location = outer;
        self.rules.json(automaton.map_err(|error| error.within(&node.at.location()))?)
    }

    /// A terminal of fixed texts is a choice of words, so that thousands of them need no automaton.
    fn terminal(&mut self, node: &'g Node<'a>) -> Result<ExprId> {
        let name = node.name().filter(|_| self.grammar.kind_of(node) == Some(DefKind::Terminal));
        if let Some(&known) = name.and_then(|name| self.word_lists.get(name)) {
            return Ok(known);
        }
        let Self { grammar, terminals, spelling_tokens: known, depth, lexer, rules, .. } = self;
        let mut splitter = Splitter { grammar, terminals, known, depth: *depth, lexer, rules };
        if let Some(pieces) = splitter.split(node)? {
            return self.before_gap(pieces);
        }
        let Some(words) = self.terminals.words(node, self.lexer, self.rules)? else {
            let terminal = self.terminals.pattern(node, self.depth, self.lexer, self.rules)?;
            return self.lexer.use_of(terminal, self.gap, self.rules);
        };
        let uses = words.into_iter().map(|word| self.lexer.use_of(word, self.gap, self.rules));
        let choice =
            uses.collect::<Result<_>>().and_then(|uses| self.rules.add(Expr::Choice(uses)))?;
        let Some(name) = name else { return Ok(choice) };
        let at = self.grammar.definitions[name].at.location();
        let rule = self.rules.declare(name, at.clone())?;
        self.rules.define(rule, choice, at);
        self.word_lists.extend((self.lexer.lexing == Lexing::Apart).then_some((name, rule)));
        Ok(rule)
    }
}
