//! Turns Lark's syntax tree into [`Rules`].
//!
//! In a rule, each terminal is followed by a *gap*, which matches the ignored text. `&`, `~` and
//! `lazy` have no expression of their own, and are computed on DFAs.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::lazy::{Competitors, competitors};
use super::tree::{DefKind, Definition, LarkGrammar, Node, NodeKind};
use crate::constraint::JsonOptions;
use crate::grammar::build::{Expr, ExprId, Result, Rules};
use crate::grammar::dialects::cursor::SourceCursor;
use crate::grammar::dialects::regex;
use crate::lexeme::string::{CharSet, Dfa, DigitClass, Language};
use crate::support::Count;

/// A group is up to three nodes deep: a repeat, a choice and a sequence.
const GROUP_NODES: usize = 3;

/// Builds only what `start` and `%ignore` lead to, as llguidance does.
pub fn build(
    grammar: &LarkGrammar,
    options: &JsonOptions,
    depth: usize,
    rules: &mut Rules,
) -> Result<ExprId> {
    let mut builder = LarkBuilder {
        grammar,
        options,
        competitors: competitors(grammar, rules.fuel)?,
        gap: None,
        digits: DigitClass::Both,
        named: FxHashMap::default(),
        pending: Vec::new(),
        automata: FxHashMap::default(),
        not_extending: FxHashMap::default(),
        depth,
        rules,
    };
    builder.build_gap()?;
    let start = builder.part(&grammar.start, BodyOf::Rule)?;
    while let Some((rule, definition)) = builder.pending.pop() {
        let body = builder.part(&definition.body, BodyOf::Rule)?;
        builder.rules.define(rule, body, definition.at.location());
    }
    match builder.gap {
        Some(gap) if grammar.ignores_at_start => rules.add(Expr::Sequence(vec![gap, start])),
        _ => Ok(start),
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum BodyOf {
    Rule,
    Terminal,
}

struct LarkBuilder<'g, 'a, 'r, 'c> {
    grammar: &'g LarkGrammar<'a>,
    options: &'g JsonOptions,
    competitors: Competitors<'g, 'a>,
    /// The ignored text after a terminal. `None` without `%ignore`.
    gap: Option<ExprId>,
    /// How regexes read `\d` here.
    digits: DigitClass,
    /// `None` for a terminal that is being built.
    named: FxHashMap<(&'a str, DigitClass), Option<ExprId>>,
    /// Rules that are declared and have no body yet.
    pending: Vec<(ExprId, &'g Definition<'a>)>,
    automata: FxHashMap<ExprId, Arc<Dfa>>,
    /// Caches the filter that [`Self::without_extensions`] builds from its `prefixes` and `min`.
    not_extending: FxHashMap<(Vec<ExprId>, u64), Dfa>,
    /// How many nodes deep the recursion is. A terminal within a terminal counts as a group.
    depth: usize,
    rules: &'r mut Rules<'c>,
}

impl<'g, 'a> LarkBuilder<'g, 'a, '_, '_> {
    fn build_gap(&mut self) -> Result<()> {
        if !self.grammar.ignored.is_empty() {
            let ignored = self.parts(&self.grammar.ignored, BodyOf::Terminal)?;
            let ignored = self.rules.add(Expr::Choice(ignored))?;
            let max = if self.grammar.ignores_once { 1 } else { u64::MAX };
            self.gap = Some(self.rules.add(Expr::Repeat(ignored, Count { min: 0, max }))?);
        }
        Ok(())
    }

    fn parts(&mut self, nodes: &[Node<'a>], body_of: BodyOf) -> Result<Vec<ExprId>> {
        nodes.iter().map(|node| self.part(node, body_of)).collect()
    }

    fn part(&mut self, node: &Node<'a>, body_of: BodyOf) -> Result<ExprId> {
        node.at.check_depth((self.depth / GROUP_NODES).saturating_sub(1))?;
        self.depth += 1;
        let part = match &node.kind {
            NodeKind::Sequence(parts) => self.parts(parts, body_of).map(Expr::Sequence),
            NodeKind::Choice(choices) => self.parts(choices, body_of).map(Expr::Choice),
            NodeKind::Repeat(body, count) => {
                self.part(body, body_of).map(|b| Expr::Repeat(b, *count))
            }
            _ if body_of == BodyOf::Rule => self.item_of_rule(node).map(Expr::Sequence),
            _ => self.item_of_terminal(node).map(|item| Expr::Sequence(vec![item])),
        };
        self.depth -= 1;
        self.rules.add(part?)
    }

    /// The item and, unless it is a rule, the gap after it.
    fn item_of_rule(&mut self, node: &Node<'a>) -> Result<Vec<ExprId>> {
        let item = match &node.kind {
            NodeKind::Name(name) if self.grammar.kind_of(node) == Some(DefKind::Rule) => {
                return Ok(vec![self.rule(name)?]);
            }
            NodeKind::Name(name) if self.grammar.kind_of(node) == Some(DefKind::Lazy) => {
                let lazy = self.terminal(name, node.at)?;
                self.yield_to_lazy_rules(node, lazy)?
            }
            NodeKind::Tokens(set) => self.rules.add(Expr::Tokens((**set).clone()))?,
            NodeKind::Json(schema) => {
                let location = node.at.location().within(&self.rules.location);
                let outer = std::mem::replace(&mut self.rules.location, location);
                let automaton = self.rules.automaton(schema, self.options);
                self.rules.location = outer;
                self.rules.json(automaton.map_err(|error| error.within(&node.at.location()))?)?
            }
            NodeKind::Nested(grammar) => {
                build(grammar, self.options, self.depth + GROUP_NODES, self.rules)?
            }
            _ => {
                let terminal = self.item_of_terminal(node)?;
                self.yield_to_lazy_rules(node, terminal)?
            }
        };
        Ok([item].into_iter().chain(self.gap).collect())
    }

    fn item_of_terminal(&mut self, node: &Node<'a>) -> Result<ExprId> {
        let expr = match &node.kind {
            NodeKind::Literal(text) => Expr::Marker(text.clone()),
            NodeKind::Caseless(text) => {
                let classes = text.chars().map(|c| CharSet::only(c).in_any_case());
                let classes = classes.map(|class| self.rules.add(Expr::Class(class)));
                Expr::Sequence(classes.collect::<Result<_>>()?)
            }
            NodeKind::Range(set) => Expr::Class(set.clone()),
            NodeKind::Regex { pattern, flags } => {
                return regex::read_terminal(pattern, flags, self.digits, node.at, self.rules);
            }
            NodeKind::Name(name)
                if matches!(self.grammar.kind_of(node), None | Some(DefKind::Terminal)) =>
            {
                return self.terminal(name, node.at);
            }
            NodeKind::And(parts) => {
                let mut common = Dfa::any();
                for part in self.parts(parts, BodyOf::Terminal)? {
                    let dfa = self.automaton(part, node.at)?;
                    common = common.intersect(&dfa, self.rules.fuel)?;
                }
                language(common)
            }
            NodeKind::Not(part) => {
                let part = self.part_to_rule_out(part)?;
                language(self.automaton(part, node.at)?.complement(self.rules.fuel)?)
            }
            _ => {
                return Err(node.at.invalid(
                    "expected a literal, a regex or a terminal: a rule, a token, `%json` or `%lark` \
                     cannot stand in a terminal, in a lazy rule, or under `&` or `~`",
                ));
            }
        };
        self.rules.add(expr)
    }

    /// Builds a terminal whose matches are excluded, as under `~`. Its `\d` takes all of Unicode's
    /// digits: the usual narrowing to `[0-9]` would exclude too few texts.
    fn part_to_rule_out(&mut self, node: &Node<'a>) -> Result<ExprId> {
        let outer = std::mem::replace(&mut self.digits, DigitClass::Unicode);
        let part = self.part(node, BodyOf::Terminal);
        self.digits = outer;
        part
    }

    fn rule(&mut self, name: &'a str) -> Result<ExprId> {
        if let Some(&Some(rule)) = self.named.get(&(name, self.digits)) {
            return Ok(rule);
        }
        let definition = &self.grammar.definitions[name];
        let rule = self.rules.declare(name, definition.at.location())?;
        self.named.insert((name, self.digits), Some(rule));
        self.pending.push((rule, definition));
        Ok(rule)
    }

    fn terminal(&mut self, name: &'a str, at: SourceCursor) -> Result<ExprId> {
        if let Some(known) = self.named.get(&(name, self.digits)) {
            let reason = || format!("the terminal `{name}` refers to itself, as only a rule may");
            return known.ok_or_else(|| at.invalid(reason()));
        }
        let Some(definition) = self.grammar.definitions.get(name) else {
            return Err(at.dangling(name, "no rule or terminal has this name"));
        };
        self.named.insert((name, self.digits), None);
        self.depth += GROUP_NODES;
        let body = match definition.kind {
            DefKind::Lazy => self.part_to_rule_out(&definition.body),
            _ => self.part(&definition.body, BodyOf::Terminal),
        }?;
        self.depth -= GROUP_NODES;
        let terminal = if definition.kind == DefKind::Lazy {
            let shortest = self.without_extensions(body, vec![body], 1, at)?;
            self.rules.add(language(shortest))?
        } else {
            let rule = self.rules.declare(name, definition.at.location())?;
            self.rules.define(rule, body, definition.at.location());
            rule
        };
        self.named.insert((name, self.digits), Some(terminal));
        Ok(terminal)
    }

    /// The terminal, without the texts in which a competing lazy rule would match first.
    fn yield_to_lazy_rules(&mut self, node: &Node<'a>, terminal: ExprId) -> Result<ExprId> {
        let Some(competitors) = self.competitors.remove(&node.key()) else { return Ok(terminal) };
        let mut prefixes = Vec::new();
        for competitor in competitors {
            if let NodeKind::Name(name) = competitor.kind {
                prefixes.push(self.terminal(name, competitor.at)?);
            }
        }
        prefixes.dedup();
        // Two lazy rules may end together, but a lazy rule wins a tie with any other terminal.
        let is_lazy = self.grammar.kind_of(node) == Some(DefKind::Lazy);
        let left = self.without_extensions(terminal, prefixes, is_lazy.into(), node.at)?;
        let is_untouched = left == *self.automaton(terminal, node.at)?;
        if is_untouched { Ok(terminal) } else { self.rules.add(language(left)) }
    }

    /// The texts of `whole` that are not one of the prefixes and then at least `min` characters.
    fn without_extensions(
        &mut self,
        whole: ExprId,
        prefixes: Vec<ExprId>,
        min: u64,
        at: SourceCursor,
    ) -> Result<Dfa> {
        let key = (prefixes, min);
        if !self.not_extending.contains_key(&key) {
            let any = self.rules.add(Expr::Class(CharSet::all()))?;
            let more = self.rules.add(Expr::Repeat(any, Count { min, max: u64::MAX }))?;
            // One at a time, since minimal automata are far cheaper to join than their union.
            let mut allowed = Dfa::any();
            for &prefix in &key.0 {
                let barred = self.rules.add(Expr::Sequence(vec![prefix, more]))?;
                let others = self.automaton(barred, at)?.complement(self.rules.fuel)?;
                allowed = allowed.intersect(&others, self.rules.fuel)?;
            }
            self.not_extending.insert(key.clone(), allowed);
        }
        let whole = self.automaton(whole, at)?;
        Ok(whole.intersect(&self.not_extending[&key], self.rules.fuel)?)
    }

    /// One automaton, with any counted length unrolled.
    fn automaton(&mut self, expr: ExprId, at: SourceCursor) -> Result<Arc<Dfa>> {
        if let Some(dfa) = self.automata.get(&expr) {
            return Ok(dfa.clone());
        }
        let Language { dfa, length } = self.rules.language_of(expr)?.ok_or_else(|| {
            let reason = "`&`, `~` and `lazy` need one automaton, and this terminal is too large";
            at.unsupported(reason, "lower its counts, or simplify it")
        })?;
        let fuel = &mut *self.rules.fuel;
        let dfa = Arc::new(Dfa::of_length(length, fuel)?.intersect(&dfa, fuel)?);
        self.automata.insert(expr, dfa.clone());
        Ok(dfa)
    }
}

fn language(dfa: Dfa) -> Expr {
    Expr::Language(Language { dfa: Arc::new(dfa), length: Count::ANY })
}
