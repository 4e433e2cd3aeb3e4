//! Finds the terminals that compete with a lazy rule: those that may start where it does.
//!
//! In llguidance, a lazy rule that matches cuts off every terminal that started with it. Grammars
//! for tool calls rely on that. Here it is all that keeps a broken call out of the last `TEXT`:
//!
//! ```text
//! start: call* TEXT
//! call: head ARGUMENTS
//! head[lazy]: TEXT "<call>"     -->  the TEXT of `start` competes with `head`
//! ```
//!
//! The rules are laid out as one finite graph, in which a rule returns to all of its callers. That
//! may find a competitor too many, which only narrows the language.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::tree::{DefKind, LarkGrammar, Node, NodeKind};
use crate::support::{Fuel, OutOfFuel};

/// For each use of a terminal, by [`Node::key`], references to the lazy rules that it competes
/// with.
pub type Competitors<'g, 'a> = FxHashMap<*const (), Vec<&'g Node<'a>>>;

pub fn competitors<'g, 'a>(
    grammar: &'g LarkGrammar<'a>,
    fuel: &mut Fuel,
) -> Result<Competitors<'g, 'a>, OutOfFuel> {
    let mut competitors = Competitors::default();
    if grammar.definitions.values().all(|definition| definition.kind != DefKind::Lazy) {
        return Ok(competitors);
    }
    let graph = TerminalGraph::of(grammar);
    let mut lazy = BTreeMap::<_, Vec<_>>::new();
    for edge in &graph.edges {
        if let (NodeKind::Name(name), Some(DefKind::Lazy)) =
            (&edge.node.kind, grammar.kind_of(edge.node))
        {
            lazy.entry(name).or_default().push(edge);
        }
    }
    for uses in lazy.values() {
        fuel.spend(2 * (graph.next.len() + graph.edges.len()))?;
        let leads_here = reachable(&graph.previous, uses.iter().map(|edge| edge.from));
        let gaps = graph.edges.iter().map(|edge| edge.to).chain([START]);
        let is_beside = reachable(&graph.next, gaps.filter(|&gap| leads_here[gap]));
        for edge in graph.edges.iter().filter(|edge| is_beside[edge.from]) {
            competitors.entry(edge.node.key()).or_default().push(uses[0].node);
        }
    }
    Ok(competitors)
}

const START: usize = 0;

/// An NFA over terminals. `next` and `previous` are its empty edges.
struct TerminalGraph<'g, 'a> {
    grammar: &'g LarkGrammar<'a>,
    next: Vec<Vec<usize>>,
    previous: Vec<Vec<usize>>,
    edges: Vec<TerminalEdge<'g, 'a>>,
    /// The states before and after each rule.
    ends: FxHashMap<&'a str, (usize, usize)>,
    pending: Vec<(&'g Node<'a>, usize, usize)>,
}

struct TerminalEdge<'g, 'a> {
    node: &'g Node<'a>,
    from: usize,
    to: usize,
}

impl<'g, 'a> TerminalGraph<'g, 'a> {
    fn of(grammar: &'g LarkGrammar<'a>) -> Self {
        let (next, previous, edges, ends, pending) = Default::default();
        let mut graph = Self { grammar, next, previous, edges, ends, pending };
        let (start, end) = (graph.state(), graph.state());
        graph.pending.push((&grammar.start, start, end));
        while let Some((node, from, to)) = graph.pending.pop() {
            graph.lay_out(node, from, to);
        }
        graph
    }

    fn lay_out(&mut self, node: &'g Node<'a>, from: usize, to: usize) {
        match &node.kind {
            NodeKind::Sequence(parts) => {
                let last = parts.iter().fold(from, |before, part| {
                    let after = self.state();
                    self.pending.push((part, before, after));
                    after
                });
                self.step(last, to);
            }
            NodeKind::Choice(choices) => self.pending.extend(choices.iter().map(|c| (c, from, to))),
            NodeKind::Repeat(body, count) => {
                let (before, after) = self.enclose(body);
                self.step(from, before);
                self.step(after, to);
                if count.min == 0 {
                    self.step(from, to);
                }
                if count.max > 1 {
                    self.step(after, before);
                }
            }
            &NodeKind::Name(name) if self.grammar.kind_of(node) == Some(DefKind::Rule) => {
                let (before, after) = match self.ends.get(name) {
                    Some(&ends) => ends,
                    None => self.enclose(&self.grammar.definitions[name].body),
                };
                self.ends.insert(name, (before, after));
                self.step(from, before);
                self.step(after, to);
            }
            _ => self.edges.push(TerminalEdge { node, from, to }),
        }
    }

    fn enclose(&mut self, node: &'g Node<'a>) -> (usize, usize) {
        let (before, after) = (self.state(), self.state());
        self.pending.push((node, before, after));
        (before, after)
    }

    fn state(&mut self) -> usize {
        self.next.push(Vec::new());
        self.previous.push(Vec::new());
        self.next.len() - 1
    }

    fn step(&mut self, from: usize, to: usize) {
        self.next[from].push(to);
        self.previous[to].push(from);
    }
}

fn reachable(steps: &[Vec<usize>], starts: impl Iterator<Item = usize>) -> Vec<bool> {
    let (mut is_reached, mut pending) = (vec![false; steps.len()], Vec::from_iter(starts));
    while let Some(state) = pending.pop() {
        if !std::mem::replace(&mut is_reached[state], true) {
            pending.extend(&steps[state]);
        }
    }
    is_reached
}
