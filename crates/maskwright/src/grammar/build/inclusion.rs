//! Whether all texts of a grammar are among those of a DFA.
//!
//! For an expression and a state, it finds the states to which the expression's texts lead from there.
//! Those sets only grow, so a worklist settles them however the rules recurse. Counts are ignored,
//! which can only add texts.

use std::collections::BTreeSet;

use rustc_hash::FxHashSet;

use super::Result;
use super::rules::{Expr, ExprId, Rules};
use crate::lexeme::string::{CharSet, Dfa, DfaState};
use crate::support::Fixpoint;

/// What it costs to look at an expression from a state.
const VISIT_WORK: usize = 20;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Inclusion {
    /// The grammar has no text.
    Empty,
    Included,
    /// Some text may be outside.
    NotIncluded,
}

/// `None` is a text that the DFA has refused.
type State = Option<DfaState>;
type States = BTreeSet<State>;

struct Search<'s, 'a> {
    rules: &'s mut Rules<'a>,
    dfa: &'s Dfa,
    /// The characters of each of its classes.
    classes: Vec<CharSet>,
    ends: Fixpoint<(ExprId, State), States>,
}

impl Rules<'_> {
    /// `root` is written [by characters](Self::as_characters).
    pub fn inclusion(&mut self, root: ExprId, dfa: &Dfa) -> Result<Inclusion> {
        let classes = dfa.alphabet().sets().collect();
        let mut search = Search { rules: self, dfa, classes, ends: Fixpoint::default() };
        let whole = (root, Some(DfaState::START));
        search.ends.get(whole);
        while let Some((id, from)) = search.ends.next_stale() {
            let ends = search.work_out(id, from)?;
            search.ends.set(ends);
        }
        let ends = search.ends.get(whole);
        Ok(match ends.iter().all(|end| end.is_some_and(|end| dfa.accepts(end))) {
            true if ends.is_empty() => Inclusion::Empty,
            true => Inclusion::Included,
            false => Inclusion::NotIncluded,
        })
    }
}

impl Search<'_, '_> {
    fn work_out(&mut self, id: ExprId, from: State) -> Result<States> {
        let (start, mut ends) = (States::from([from]), States::new());
        match self.rules.get(id).clone() {
            Expr::Text(text) => {
                self.rules.fuel.spend(text.len())?;
                ends.insert(text.chars().fold(from, |state, c| self.dfa.step(state?, c)));
            }
            Expr::Class(set) => {
                let classes = self.classes_in(&set)?;
                ends = self.step(from, &classes)?;
            }
            Expr::Language(language) => ends = self.through(&language.dfa, from)?,
            Expr::Sequence(parts) => {
                ends = parts.iter().try_fold(start, |states, &part| self.after(part, &states))?;
            }
            Expr::Choice(parts) => {
                for part in parts {
                    ends.extend(self.after(part, &start)?);
                }
            }
            Expr::Repeat(part, count) if !count.is_empty() => {
                let (mut latest, mut turns) = (start, 0);
                while turns < count.max && !latest.is_empty() {
                    latest = &self.after(part, &latest)? - &ends;
                    ends.extend(&latest);
                    turns += 1;
                }
                ends.extend((count.min == 0).then_some(from));
            }
            Expr::Rule(number) => {
                if let Some(body) = self.rules.named[number.index()].body {
                    ends = self.after(body, &start)?;
                }
            }
            _ => {}
        }
        Ok(ends)
    }

    /// What is known so far. The current ends are worked out again when that grows.
    fn after(&mut self, id: ExprId, states: &States) -> Result<States> {
        let mut ends = States::new();
        for &state in states {
            let known = self.ends.get((id, state));
            ends.extend(known);
            self.rules.fuel.spend(VISIT_WORK + known.len())?;
        }
        Ok(ends)
    }

    /// Runs both automata side by side.
    fn through(&mut self, texts: &Dfa, from: State) -> Result<States> {
        let classes = texts.alphabet().sets().map(|set| self.classes_in(&set));
        let classes = classes.collect::<Result<Vec<_>>>()?;
        let mut pending = vec![(DfaState::START, from)];
        let (mut seen, mut ends) = (FxHashSet::from_iter(pending.clone()), States::new());
        while let Some((inner, state)) = pending.pop() {
            ends.extend(texts.accepts(inner).then_some(state));
            for (class, target) in texts.edges(inner) {
                let pairs = self.step(state, &classes[class])?.into_iter().map(|it| (target, it));
                pending.extend(pairs.filter(|&pair| seen.insert(pair)));
            }
        }
        Ok(ends)
    }

    /// A character for each of the DFA's classes that the set meets.
    fn classes_in(&mut self, set: &CharSet) -> Result<Vec<char>> {
        self.rules.fuel.spend(self.classes.len().saturating_mul(1 + set.wide.len()))?;
        let met = (0..self.classes.len())
            .filter(|&class| self.classes[class].intersection(set) != CharSet::default());
        Ok(met.filter_map(|class| self.dfa.alphabet().chars(class).next()).collect())
    }

    fn step(&mut self, from: State, chars: &[char]) -> Result<States> {
        self.rules.fuel.spend(2 + chars.len())?;
        Ok(chars.iter().map(|&c| self.dfa.step(from?, c)).collect())
    }
}
