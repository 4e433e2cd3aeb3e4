//! The states and edges of a deterministic automaton, before it is known which states accept.
//!
//! A construction says what follows each of its states, and gets back what each state stood for.
//! From that it can pick several sets of accepting states, and make a [`Dfa`] of each.

use std::hash::Hash;
use std::rc::Rc;

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

use super::alphabet::Alphabet;
use super::dfa::{DEAD, Dfa, DfaState, ENDLESS, Edge, ReverseEdge};
use super::interner::Lists;
use super::minimise::{RawDfa, measure};
use crate::support::{Fuel, OutOfFuel};

/// A table of more cells than this is not laid out, if fewer than one in [`SPARSENESS`] has an edge.
const SMALL_TABLE: usize = 1024;
const SPARSENESS: usize = 4;

/// What a state and an edge cost in fuel.
const STATE_WORK: usize = 12;
const EDGE_WORK: usize = 3;

/// State 0 is the start, and no edge leads back to it.
pub struct StateGraph {
    pub alphabet: Rc<Alphabet>,
    edges: Lists<Edge>,
}

impl StateGraph {
    /// The graph of all that `start` leads to, and its states in the order of their numbers. `step`
    /// lists a state's edges as classes and targets, in the order of the classes.
    pub fn explore<S: Clone + Eq + Hash>(
        alphabet: Rc<Alphabet>,
        start: S,
        fuel: &mut Fuel,
        mut step: impl FnMut(&S, &mut Vec<(usize, S)>, &mut Fuel) -> Result<(), OutOfFuel>,
    ) -> Result<(Self, Vec<S>), OutOfFuel> {
        let (mut later, mut found) = (IndexSet::<S, FxBuildHasher>::default(), Vec::new());
        let mut edges = Lists::with_capacity(16);
        while let Some(state) =
            edges.len().checked_sub(1).map_or(Some(&start), |it| later.get_index(it))
        {
            step(state, &mut found, fuel)?;
            debug_assert!(found.is_sorted_by(|a, b| a.0 < b.0));
            fuel.spend(STATE_WORK + EDGE_WORK * found.len())?;
            edges.push(found.drain(..).map(|(class, target)| Edge {
                class: class as u32,
                target: DfaState::new(1 + later.insert_full(target).0),
            }));
        }
        Ok((Self { alphabet, edges }, std::iter::once(start).chain(later).collect()))
    }

    pub fn edges(&self, state: DfaState) -> impl Iterator<Item = (usize, DfaState)> {
        self.edges[state.0].iter().map(|edge| (edge.class as usize, edge.target))
    }

    pub fn target(&self, state: DfaState, class: usize) -> Option<DfaState> {
        Edge::find(&self.edges[state.0], class)
    }

    /// The automaton in which these states accept. It is minimal unless it is
    /// [sparse](Dfa::is_sparse).
    pub fn dfa(&self, accepting: Vec<bool>, fuel: &mut Fuel) -> Result<Dfa, OutOfFuel> {
        let (states, classes) = (self.edges.len(), self.alphabet.classes().len());
        let cells = states.saturating_mul(classes);
        if cells > SMALL_TABLE
            && cells / SPARSENESS > self.edges.items()
            && let Some(dfa) = self.sparse_dfa(&accepting, fuel)?
        {
            return Ok(dfa);
        }
        fuel.spend(cells / 2 + self.alphabet.heap_bytes() / 8)?;
        let mut table = vec![DEAD; cells];
        for (state, row) in (0..).map(DfaState).zip(table.chunks_exact_mut(classes)) {
            self.edges(state).for_each(|(class, target)| row[class] = target.0);
        }
        RawDfa { alphabet: Alphabet::clone(&self.alphabet), table, accepting }.minimise(fuel)
    }

    /// `None` for a language that is empty or has no longest text.
    fn sparse_dfa(&self, accepting: &[bool], fuel: &mut Fuel) -> Result<Option<Dfa>, OutOfFuel> {
        let states = || (0..self.edges.len() as u32).map(DfaState);
        fuel.spend(4 * self.edges.len() + EDGE_WORK * self.edges.items())?;
        let reverse_edges = Lists::grouped(self.edges.len(), |add| {
            for state in states() {
                for &Edge { class, target } in &self.edges[state.0] {
                    add(target.0, ReverseEdge { class, source: state.0 });
                }
            }
        });
        let (_, mut remaining) = measure(accepting, &reverse_edges);
        if remaining[0].longest == ENDLESS {
            return Ok(None);
        }
        let live = || states().filter(|state| remaining[state.index()].shortest != ENDLESS);
        let mut numbers = vec![None; self.edges.len()];
        live().zip(0..).for_each(|(state, number)| numbers[state.index()] = Some(DfaState(number)));
        let renumbered =
            |edge: &Edge| Some(Edge { target: numbers[edge.target.index()]?, ..*edge });
        let mut edges = Lists::with_capacity(0);
        live().for_each(|state| edges.push(self.edges[state.0].iter().filter_map(renumbered)));
        remaining.retain(|it| it.shortest != ENDLESS);
        Ok(Some(Dfa::sparse(Alphabet::clone(&self.alphabet), edges, remaining)))
    }
}
