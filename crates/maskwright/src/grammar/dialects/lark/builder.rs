//! Turns the tree into [`Rules`]. There is no lexer: each lexeme of a rule is followed by a gap
//! that holds the ignored text.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::rivals::{self, Rivals};
use super::{Definition, Grammar, Kind, Node, Role};
use crate::constraint::JsonOptions;
use crate::grammar::build::{Expr, ExprId, Rules};
use crate::grammar::dialects::{Cursor, Result, regex};
use crate::lexeme::string::{CharSet, Dfa, Digits, Language};
use crate::support::Count;

/// A group is up to three nodes deep: a repeat, a choice and a sequence.
const GROUP_NODES: usize = 3;

/// Builds only what `start` and `%ignore` lead to, as llguidance does.
pub fn build(
    grammar: &Grammar,
    options: &JsonOptions,
    depth: usize,
    rules: &mut Rules,
) -> Result<ExprId> {
    let mut builder = Builder {
        grammar,
        options,
        rivals: rivals::find(grammar, rules.fuel)?,
        gap: None,
        digits: Digits::Both,
        named: FxHashMap::default(),
        pending: Vec::new(),
        automata: FxHashMap::default(),
        unbarred: FxHashMap::default(),
        depth,
        rules,
    };
    builder.lay_gap()?;
    let start = builder.part(&grammar.start, Scope::Rule)?;
    while let Some((rule, definition)) = builder.pending.pop() {
        let body = builder.part(&definition.body, Scope::Rule)?;
        builder.rules.define(rule, body, definition.at.location());
    }
    match builder.gap {
        Some(gap) if grammar.ignores_at_start => rules.add(Expr::Sequence(vec![gap, start])),
        _ => Ok(start),
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Scope {
    Rule,
    Terminal,
}

struct Builder<'g, 'a, 'r, 'c> {
    grammar: &'g Grammar<'a>,
    options: &'g JsonOptions,
    rivals: Rivals<'g, 'a>,
    gap: Option<ExprId>,
    /// How regexes read `\d` here.
    digits: Digits,
    /// `None` for a terminal that is being built.
    named: FxHashMap<(&'a str, Digits), Option<ExprId>>,
    /// Rules that are declared and have no body yet.
    pending: Vec<(ExprId, &'g Definition<'a>)>,
    automata: FxHashMap<ExprId, Arc<Dfa>>,
    /// What [`Self::without_extensions`] leaves of all texts.
    unbarred: FxHashMap<(Vec<ExprId>, u64), Dfa>,
    /// In nodes. A terminal within a terminal counts as a group, since it is built by recursion.
    depth: usize,
    rules: &'r mut Rules<'c>,
}

impl<'g, 'a> Builder<'g, 'a, '_, '_> {
    fn lay_gap(&mut self) -> Result<()> {
        if !self.grammar.ignored.is_empty() {
            let ignored = self.parts(&self.grammar.ignored, Scope::Terminal)?;
            let ignored = self.rules.add(Expr::Choice(ignored))?;
            let max = if self.grammar.ignores_once { 1 } else { u64::MAX };
            self.gap = Some(self.rules.add(Expr::Repeat(ignored, Count { min: 0, max }))?);
        }
        Ok(())
    }

    fn parts(&mut self, nodes: &[Node<'a>], scope: Scope) -> Result<Vec<ExprId>> {
        nodes.iter().map(|node| self.part(node, scope)).collect()
    }

    fn part(&mut self, node: &Node<'a>, scope: Scope) -> Result<ExprId> {
        node.at.check_depth((self.depth / GROUP_NODES).saturating_sub(1))?;
        self.depth += 1;
        let part = match &node.kind {
            Kind::Sequence(parts) => self.parts(parts, scope).map(Expr::Sequence),
            Kind::Choice(choices) => self.parts(choices, scope).map(Expr::Choice),
            Kind::Repeat(body, count) => self.part(body, scope).map(|b| Expr::Repeat(b, *count)),
            _ if scope == Scope::Rule => self.item_of_rule(node).map(Expr::Sequence),
            _ => self.item_of_terminal(node).map(|item| Expr::Sequence(vec![item])),
        };
        self.depth -= 1;
        self.rules.add(part?)
    }

    /// The item and, if it is a lexeme, the gap after it.
    fn item_of_rule(&mut self, node: &Node<'a>) -> Result<Vec<ExprId>> {
        let lexeme = match &node.kind {
            Kind::Name(name) if self.grammar.role(node) == Some(Role::Rule) => {
                return Ok(vec![self.rule(name)?]);
            }
            Kind::Name(name) if self.grammar.role(node) == Some(Role::Lazy) => {
                let lazy = self.terminal(name, node.at)?;
                self.yield_to_rivals(node, lazy)?
            }
            Kind::Tokens(set) => self.rules.add(Expr::Tokens((**set).clone()))?,
            Kind::Json(schema) => {
                let place = node.at.location().within(&self.rules.place);
                let outer = std::mem::replace(&mut self.rules.place, place);
                let automaton = self.rules.automaton(schema, self.options);
                self.rules.place = outer;
                self.rules.json(automaton.map_err(|error| error.within(&node.at.location()))?)?
            }
            Kind::Nested(grammar) => {
                build(grammar, self.options, self.depth + GROUP_NODES, self.rules)?
            }
            _ => {
                let terminal = self.item_of_terminal(node)?;
                self.yield_to_rivals(node, terminal)?
            }
        };
        Ok([lexeme].into_iter().chain(self.gap).collect())
    }

    fn item_of_terminal(&mut self, node: &Node<'a>) -> Result<ExprId> {
        let expr = match &node.kind {
            Kind::Literal(text) => Expr::Marker(text.clone()),
            Kind::Caseless(text) => {
                let classes = text.chars().map(|c| CharSet::only(c).in_any_case());
                let classes = classes.map(|class| self.rules.add(Expr::Class(class)));
                Expr::Sequence(classes.collect::<Result<_>>()?)
            }
            Kind::Range(set) => Expr::Class(set.clone()),
            Kind::Regex { pattern, flags } => {
                return regex::read_terminal(pattern, flags, self.digits, node.at, self.rules);
            }
            Kind::Name(name) if matches!(self.grammar.role(node), None | Some(Role::Terminal)) => {
                return self.terminal(name, node.at);
            }
            Kind::And(parts) => {
                let mut common = Dfa::any();
                for part in self.parts(parts, Scope::Terminal)? {
                    let dfa = self.automaton(part, node.at)?;
                    common = common.intersect(&dfa, self.rules.fuel)?;
                }
                language(common)
            }
            Kind::Not(part) => {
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

    /// A terminal whose matches rule texts out. To narrow its `\d` would let more texts in.
    fn part_to_rule_out(&mut self, node: &Node<'a>) -> Result<ExprId> {
        let outer = std::mem::replace(&mut self.digits, Digits::Unicode);
        let part = self.part(node, Scope::Terminal);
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

    fn terminal(&mut self, name: &'a str, at: Cursor) -> Result<ExprId> {
        if let Some(known) = self.named.get(&(name, self.digits)) {
            let reason = || format!("the terminal `{name}` refers to itself, as only a rule may");
            return known.ok_or_else(|| at.invalid(reason()));
        }
        let Some(definition) = self.grammar.definitions.get(name) else {
            return Err(at.dangling(name, "no rule or terminal has this name"));
        };
        self.named.insert((name, self.digits), None);
        self.depth += GROUP_NODES;
        let body = match definition.role {
            Role::Lazy => self.part_to_rule_out(&definition.body),
            _ => self.part(&definition.body, Scope::Terminal),
        }?;
        self.depth -= GROUP_NODES;
        let terminal = if definition.role == Role::Lazy {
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

    /// The lexeme, without the texts in which a lazy rival would match first.
    fn yield_to_rivals(&mut self, node: &Node<'a>, lexeme: ExprId) -> Result<ExprId> {
        let Some(rivals) = self.rivals.remove(&node.key()) else { return Ok(lexeme) };
        let mut prefixes = Vec::new();
        for rival in rivals {
            if let Kind::Name(name) = rival.kind {
                prefixes.push(self.terminal(name, rival.at)?);
            }
        }
        prefixes.dedup();
        // Two lazy lexemes may end together, but a lazy one wins a tie with any other.
        let is_lazy = self.grammar.role(node) == Some(Role::Lazy);
        let left = self.without_extensions(lexeme, prefixes, is_lazy.into(), node.at)?;
        let is_untouched = left == *self.automaton(lexeme, node.at)?;
        if is_untouched { Ok(lexeme) } else { self.rules.add(language(left)) }
    }

    /// The texts of `whole` that are not one of the prefixes and then at least `min` characters.
    fn without_extensions(
        &mut self,
        whole: ExprId,
        prefixes: Vec<ExprId>,
        min: u64,
        at: Cursor,
    ) -> Result<Dfa> {
        let key = (prefixes, min);
        if !self.unbarred.contains_key(&key) {
            let any = self.rules.add(Expr::Class(CharSet::all()))?;
            let more = self.rules.add(Expr::Repeat(any, Count { min, max: u64::MAX }))?;
            // One at a time, since minimal automata are far cheaper to join than their union.
            let mut allowed = Dfa::any();
            for &prefix in &key.0 {
                let barred = self.rules.add(Expr::Sequence(vec![prefix, more]))?;
                let others = self.automaton(barred, at)?.complement(self.rules.fuel)?;
                allowed = allowed.intersect(&others, self.rules.fuel)?;
            }
            self.unbarred.insert(key.clone(), allowed);
        }
        let whole = self.automaton(whole, at)?;
        Ok(whole.intersect(&self.unbarred[&key], self.rules.fuel)?)
    }

    /// One automaton, with any counted length unrolled.
    fn automaton(&mut self, expr: ExprId, at: Cursor) -> Result<Arc<Dfa>> {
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
