//! Finds the terminals that the parser may expect together with each use of one.
//!
//! llguidance's lexer runs all the expected terminals at once, so they bear on where each other ends.
//! Grammars for tool calls rely on that. Here it is all that keeps a broken call out of the last `TEXT`:
//!
//! ```text
//! start: call* TEXT
//! call: head ARGUMENTS
//! head[lazy]: TEXT "<call>"     -->  the TEXT of `start` competes with `head`
//! ```
//!
//! The rules are laid out as one NFA over terminals, in which a rule returns to all of its callers.
//! Its subsets stand for the parser's sets. That may find a rival too many, which only narrows.

use std::collections::BTreeMap;
use std::rc::Rc;

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::lexeme::Lexemes;
use super::{Kind, Lexer, Terminal, TerminalId};
use crate::constraint::TokenName;
use crate::grammar::build::rules::{Expr, ExprId, Rules};
use crate::lexeme::string::Language;
use crate::lexeme::{ByteSet, LookaheadSet};
use crate::support::{Fuel, OutOfFuel};

/// Where a terminal is used.
#[derive(Clone)]
pub struct Position {
    /// The terminals that start there, in order. It is among them, if any text leads there.
    pub rivals: Rc<[TerminalId]>,
    /// What the next terminal can start with.
    pub follow: LookaheadSet,
}

impl Position {
    /// One that anything may follow, as for ignored text.
    pub fn among(rivals: &[TerminalId]) -> Self {
        Self { rivals: rivals.into(), follow: LookaheadSet::ANY }
    }

    /// Whether no terminal can follow. The lexer then stops, and reads no ignored text.
    pub fn is_last(&self) -> bool {
        self.follow == LookaheadSet::default()
    }
}

/// Equal for terminals that match at the same texts, and so lead to one set.
#[derive(PartialEq, Eq, Hash)]
enum Identity<'t> {
    Word(&'t str),
    Language(&'t Language),
    Tokens(&'t [TokenName]),
    Other(TerminalId),
}

/// Which terminals can match one text. The parser then goes on after both, and expects what follows either.
#[derive(Default)]
struct Overlaps(FxHashMap<(TerminalId, TerminalId), bool>);

/// An NFA whose edges are the uses of terminals.
#[derive(Default)]
struct UseGraph {
    /// For each state, its empty edges, and its uses.
    states: Vec<(Vec<usize>, Vec<usize>)>,
    /// The state after each use.
    targets: Vec<usize>,
}

/// The position of each of the lexer's uses.
pub fn positions(
    lexer: &Lexer,
    root: ExprId,
    lexemes: &Lexemes,
    rules: &mut Rules,
) -> Result<Vec<Position>, OutOfFuel> {
    let graph = UseGraph::of(lexer, root, lexemes, rules)?;
    let mut identities = IndexSet::<_, FxBuildHasher>::default();
    let each = (0..).map(TerminalId).zip(&lexer.terminals);
    let identities =
        Vec::from_iter(each.map(|(id, it)| identities.insert_full(identity(id, it, rules)).0));

    // Each subset is the uses that are expected together. `reached` gives the subset after some states.
    let mut subsets =
        IndexSet::<Vec<usize>, FxBuildHasher>::from_iter([graph.uses_from(vec![0], rules.fuel)?]);
    let (mut reached, mut firsts) = (FxHashMap::<Vec<usize>, usize>::default(), Vec::new());
    let mut seen = vec![(Vec::new(), Vec::new()); lexer.uses.len()];
    let mut overlaps = Overlaps::default();
    while let Some(uses) = subsets.get_index(firsts.len()).cloned() {
        rules.fuel.spend(20 + 12 * uses.len())?;
        let mut by_identity = BTreeMap::<_, Vec<_>>::new();
        uses.iter().for_each(|&it| {
            by_identity.entry(identities[lexer.uses[it].terminal.index()]).or_default().push(it)
        });
        let terminal_of = |alike: &[usize]| lexer.uses[alike[0]].terminal;
        let is_pattern = |alike: &&Vec<_>| {
            matches!(lexer.terminals[terminal_of(alike).index()].kind, Kind::Longest { .. })
        };
        let patterns = Vec::from_iter(by_identity.values().filter(is_pattern));
        for alike in by_identity.values() {
            let mut targets = Vec::from_iter(alike.iter().map(|&it| graph.targets[it]));
            for &other in patterns.iter().filter(|&&other| other != alike) {
                if overlaps.test(terminal_of(alike), terminal_of(other), lexemes, rules.fuel)? {
                    targets.extend(other.iter().map(|&it| graph.targets[it]));
                }
            }
            targets.sort_unstable();
            targets.dedup();
            if !reached.contains_key(&targets) {
                let next = subsets.insert_full(graph.uses_from(targets.clone(), rules.fuel)?).0;
                reached.insert(targets.clone(), next);
            }
            for &index in alike {
                seen[index].0.push(firsts.len());
                seen[index].1.push(reached[&targets]);
            }
        }
        let each = uses.iter().map(|&it| lexemes.of_terminal(lexer.uses[it].terminal).first.set);
        firsts.push(LookaheadSet {
            has_end: false,
            ..each.fold(LookaheadSet::default(), LookaheadSet::or)
        });
    }

    let ignored = lexer.gaps.iter().flat_map(|gap| &gap.ignored);
    let ignored = ignored
        .fold(ByteSet::default(), |all, &it| all.or(lexemes.of_terminal(it).first.set.bytes));
    let (mut known, mut positions) = (FxHashMap::<_, Rc<[TerminalId]>>::default(), Vec::new());
    for (used, (within, next)) in lexer.uses.iter().zip(seen) {
        let key = (within, used.gap);
        if !known.contains_key(&key) {
            let expected =
                key.0.iter().flat_map(|&it| &subsets[it]).map(|&it| lexer.uses[it].terminal);
            let ignored = used.gap.iter().flat_map(|gap| &lexer.gaps[gap.index()].ignored).copied();
            let mut rivals = Vec::from_iter(expected.chain(ignored));
            rules.fuel.spend(3 * rivals.len())?;
            rivals.sort_unstable();
            rivals.dedup();
            known.insert(key.clone(), rivals.into());
        }
        let follow = next.into_iter().fold(LookaheadSet::default(), |all, it| all.or(firsts[it]));
        let mut position = Position { rivals: known[&key].clone(), follow };
        if !position.is_last() {
            position.follow.bytes = follow.bytes.or(ignored);
        }
        positions.push(position);
    }
    Ok(positions)
}

fn identity<'t>(id: TerminalId, terminal: &'t Terminal, rules: &'t Rules) -> Identity<'t> {
    match (&terminal.kind, rules.get(terminal.plain)) {
        (Kind::Word { text, .. }, _) => Identity::Word(text),
        (Kind::Longest { language, .. }, _) => Identity::Language(language),
        (Kind::Whole, Expr::Tokens(set)) => Identity::Tokens(&set.tokens),
        _ => Identity::Other(id),
    }
}

impl Overlaps {
    /// Lengths are left aside, which may only find a rival too many.
    fn test(
        &mut self,
        own: TerminalId,
        pattern: TerminalId,
        lexemes: &Lexemes,
        fuel: &mut Fuel,
    ) -> Result<bool, OutOfFuel> {
        fuel.spend(2)?;
        let [a, b] = [own, pattern].map(|id| lexemes.of_terminal(id).first.set.bytes);
        if !a.meets(b) {
            return Ok(false);
        }
        let key = (own.min(pattern), own.max(pattern));
        if let Some(&known) = self.0.get(&key) {
            return Ok(known);
        }
        // A lazy match cuts off those that are not.
        let overlaps = match [own, pattern].map(|id| &lexemes.terminals[id.index()].kind) {
            [Kind::Word { text, .. }, Kind::Longest { language, is_lazy: false }] => {
                fuel.spend(10 + text.len())?;
                language.dfa.matches(text)
            }
            [
                Kind::Longest { language: a, is_lazy },
                Kind::Longest { language: b, is_lazy: also },
            ] => is_lazy == also && !a.dfa.intersect(&b.dfa, fuel)?.is_empty(),
            _ => false,
        };
        Ok(*self.0.entry(key).or_insert(overlaps))
    }
}

impl UseGraph {
    /// It starts at state 0.
    fn of(
        lexer: &Lexer,
        root: ExprId,
        lexemes: &Lexemes,
        rules: &mut Rules,
    ) -> Result<Self, OutOfFuel> {
        let uses =
            FxHashMap::from_iter(lexer.uses.iter().enumerate().map(|(index, it)| (it.rule, index)));
        let gaps = FxHashSet::from_iter(lexer.gaps.iter().map(|gap| gap.rule));
        let mut graph = Self { targets: vec![0; uses.len()], ..Self::default() };
        let mut pending = vec![(root, graph.state(), graph.state())];
        // The states before and after each rule.
        let mut ends = FxHashMap::default();
        while let Some((expr, from, to)) = pending.pop() {
            rules.fuel.spend(20)?;
            if let Some(&index) = uses.get(&expr) {
                graph.states[from].1.push(index);
                graph.targets[index] = to;
                let is_nullable =
                    lexemes.of_terminal(lexer.uses[index].terminal).first.is_nullable();
                graph.states[from].0.extend(is_nullable.then_some(to));
                continue;
            }
            let mut enclose = |inner| {
                let (before, after) = (graph.state(), graph.state());
                pending.push((inner, before, after));
                (before, after)
            };
            let steps = match *rules.get(expr) {
                _ if gaps.contains(&expr) => vec![(from, to)],
                Expr::Rule(_) => {
                    let (before, after) =
                        *ends.entry(expr).or_insert_with(|| enclose(rules.body_of(expr)));
                    vec![(from, before), (after, to)]
                }
                Expr::Repeat(part, count) => {
                    let (before, after) = enclose(part);
                    let (skip, again) = (
                        (count.min == 0).then_some((from, to)),
                        (count.max > 1).then_some((after, before)),
                    );
                    [(from, before), (after, to)].into_iter().chain(skip).chain(again).collect()
                }
                Expr::Sequence(ref parts) => {
                    let last = parts.iter().fold(from, |before, &part| {
                        let after = graph.state();
                        pending.push((part, before, after));
                        after
                    });
                    vec![(last, to)]
                }
                Expr::Choice(ref parts) => {
                    pending.extend(parts.iter().map(|&part| (part, from, to)));
                    Vec::new()
                }
                _ => unreachable!("every terminal is in a use"),
            };
            steps.into_iter().for_each(|(from, to)| graph.states[from].0.push(to));
        }
        Ok(graph)
    }

    fn state(&mut self) -> usize {
        self.states.push(Default::default());
        self.states.len() - 1
    }

    /// The uses that can come first from these states, in order.
    fn uses_from(&self, mut pending: Vec<usize>, fuel: &mut Fuel) -> Result<Vec<usize>, OutOfFuel> {
        let (mut seen, mut uses) = (FxHashSet::default(), Vec::new());
        while let Some(state) = pending.pop() {
            if seen.insert(state) {
                let (steps, own) = &self.states[state];
                fuel.spend(2 + steps.len() + 2 * own.len())?;
                pending.extend(steps);
                uses.extend(own);
            }
        }
        uses.sort_unstable();
        Ok(uses)
    }
}
