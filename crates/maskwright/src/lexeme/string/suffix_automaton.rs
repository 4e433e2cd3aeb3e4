//! The automaton that reads every contiguous run of a sequence, built a symbol at a time.
//!
//! This is the construction of Blumer and others. A state stands for the runs that end at the same
//! places in the sequence. They are suffixes of the longest one, so all end in one symbol.

use smallvec::SmallVec;

use crate::support::{Fuel, OutOfFuel, index};

/// What a state costs in fuel, and what it costs to visit one, which is often a cache miss.
const STATE_WORK: usize = 8;
const VISIT_WORK: usize = 3;

index!(StateId, "s");

impl StateId {
    pub const START: Self = Self(0);
}

pub struct SuffixAutomaton {
    states: Vec<State>,
    /// The state of the whole sequence.
    last: StateId,
}

#[derive(Clone, Default)]
struct State {
    /// Sorted by symbol.
    edges: SmallVec<[(u32, StateId); 2]>,
    /// The state of the longest suffix that also ends in other places.
    suffix_link: Option<StateId>,
    /// The length of its longest run.
    length: u32,
    last_symbol: u32,
}

impl SuffixAutomaton {
    pub fn new() -> Self {
        Self { states: vec![State::default()], last: StateId::START }
    }

    /// Appends a symbol to the sequence.
    pub fn push(&mut self, symbol: u32, fuel: &mut Fuel) -> Result<(), OutOfFuel> {
        let length = self.states[self.last.index()].length + 1;
        let new = self.add(State { length, last_symbol: symbol, ..State::default() }, fuel)?;
        let mut suffix = Some(std::mem::replace(&mut self.last, new));
        let mut link = StateId::START;
        while let Some(source) = suffix {
            let state = &mut self.states[source.index()];
            match state.find(symbol) {
                Ok(index) => {
                    let target = state.edges[index].1;
                    link = self.split(source, target, fuel)?;
                    break;
                }
                Err(index) => {
                    fuel.spend(VISIT_WORK + (state.edges.len() - index) / 32)?;
                    state.edges.insert(index, (symbol, new));
                    suffix = state.suffix_link;
                }
            }
        }
        self.states[new.index()].suffix_link = Some(link);
        Ok(())
    }

    pub fn edges(&self, state: StateId) -> impl ExactSizeIterator<Item = (u32, StateId)> {
        self.states[state.index()].edges.iter().copied()
    }

    /// The symbol of every edge into a state.
    pub fn last_symbol(&self, state: StateId) -> u32 {
        self.states[state.index()].last_symbol
    }

    /// The state for those runs of `target` that come through `source` or its suffixes. They now
    /// also end at the end of the sequence, and any longer ones do not.
    fn split(
        &mut self,
        source: StateId,
        target: StateId,
        fuel: &mut Fuel,
    ) -> Result<StateId, OutOfFuel> {
        let (length, whole) =
            (self.states[source.index()].length + 1, &self.states[target.index()]);
        if whole.length == length {
            return Ok(target);
        }
        let symbol = whole.last_symbol;
        let shorter = self.add(State { length, ..whole.clone() }, fuel)?;
        self.states[target.index()].suffix_link = Some(shorter);
        let mut suffix = Some(source);
        while let Some(source) = suffix {
            fuel.spend(VISIT_WORK)?;
            let state = &mut self.states[source.index()];
            match state.find(symbol) {
                Ok(index) if state.edges[index].1 == target => state.edges[index].1 = shorter,
                _ => break,
            }
            suffix = state.suffix_link;
        }
        Ok(shorter)
    }

    fn add(&mut self, state: State, fuel: &mut Fuel) -> Result<StateId, OutOfFuel> {
        fuel.spend(STATE_WORK + state.edges.len())?;
        self.states.push(state);
        Ok(StateId::new(self.states.len() - 1))
    }
}

impl State {
    fn find(&self, symbol: u32) -> Result<usize, usize> {
        self.edges.binary_search_by_key(&symbol, |edge| edge.0)
    }
}
