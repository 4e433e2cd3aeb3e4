//! Operations on DFAs, such as intersection and complement, and a few simple DFAs.

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

use super::alphabet::Alphabet;
use super::charset::CharSet;
use super::dfa::{DEAD, Dfa, DfaState};
use super::graph::StateGraph;
use super::minimise::RawDfa;
use crate::support::{Count, Fuel, OutOfFuel};

impl Dfa {
    /// Every string of such a length, with a state for each count.
    pub fn of_length(length: Count, fuel: &mut Fuel) -> Result<Self, OutOfFuel> {
        let is_endless = length.max == u64::MAX;
        let last = if is_endless { length.min } else { length.max };
        let last = u32::try_from(last).map_err(|_| OutOfFuel)?;
        fuel.spend(last as usize)?;
        let table = (1..=last).chain([if is_endless { last } else { DEAD }]).collect();
        let accepting = (0..=last).map(|count| length.contains(count.into())).collect();
        RawDfa { alphabet: Alphabet::whole(), table, accepting }.minimise(fuel)
    }

    pub fn intersect(&self, other: &Self, fuel: &mut Fuel) -> Result<Self, OutOfFuel> {
        if self.is_any() || other.is_any() || self == other {
            let narrower = if self.is_any() { other } else { self };
            fuel.spend(narrower.memory() / 8)?;
            return Ok(narrower.clone());
        }
        let alphabet = self.alphabet().joint(other.alphabet(), fuel)?;
        let columns: Vec<_> = (alphabet.classes().iter())
            .map(|class| {
                (self.alphabet().class_of(class.first), other.alphabet().class_of(class.first))
            })
            .collect();
        let mut pairs =
            IndexSet::<_, FxBuildHasher>::from_iter([(DfaState::START, DfaState::START)]);
        let (mut table, mut accepting) = (Vec::new(), Vec::new());
        while let Some(&(ours, theirs)) = pairs.get_index(accepting.len()) {
            fuel.spend(4 + 2 * columns.len())?;
            accepting.push(self.accepts(ours) && other.accepts(theirs));
            table.extend(columns.iter().map(|&(our_class, their_class)| {
                let pair = self.target(ours, our_class).zip(other.target(theirs, their_class));
                pair.map_or(DEAD, |pair| pairs.insert_full(pair).0 as u32)
            }));
        }
        RawDfa { alphabet, table, accepting }.minimise(fuel)
    }

    /// The texts that it accepts from `state` on.
    pub fn residual(&self, state: DfaState, fuel: &mut Fuel) -> Result<Self, OutOfFuel> {
        let (graph, states) =
            StateGraph::explore(self.alphabet().clone().into(), state, fuel, |&from, edges, _| {
                edges.extend(self.edges(from));
                Ok(())
            })?;
        graph.dfa(states.into_iter().map(|state| self.accepts(state)).collect(), fuel)
    }

    /// Its texts that have no other as a prefix.
    pub fn shortest_matches(&self, fuel: &mut Fuel) -> Result<Self, OutOfFuel> {
        let alphabet = self.alphabet().clone().into();
        let (graph, states) =
            StateGraph::explore(alphabet, DfaState::START, fuel, |&from, edges, _| {
                edges.extend(self.edges(from).filter(|_| !self.accepts(from)));
                Ok(())
            })?;
        graph.dfa(states.into_iter().map(|state| self.accepts(state)).collect(), fuel)
    }

    /// The texts that do not start with one of these characters.
    pub fn not_starting_with(barred: &CharSet, fuel: &mut Fuel) -> Result<Self, OutOfFuel> {
        let alphabet = Alphabet::separating([barred].into_iter(), fuel)?;
        let first =
            alphabet.classes().iter().map(|it| if barred.contains(it.first) { DEAD } else { 1 });
        let table = first.chain(alphabet.classes().iter().map(|_| 1)).collect();
        RawDfa { alphabet, table, accepting: vec![true; 2] }.minimise(fuel)
    }

    pub fn complement(&self, fuel: &mut Fuel) -> Result<Self, OutOfFuel> {
        let (sink, classes) = (self.states(), self.alphabet().classes().len());
        fuel.spend((self.memory() / 8).max(sink.saturating_mul(classes) / 2))?;
        let mut table = vec![sink as u32; (sink + 1) * classes];
        for (state, row) in self.all_states().zip(table.chunks_exact_mut(classes)) {
            self.edges(state).for_each(|(class, target)| row[class] = target.0);
        }
        let accepting = self.all_states().map(|state| !self.accepts(state)).chain([true]).collect();
        RawDfa { alphabet: self.alphabet().clone(), table, accepting }.minimise(fuel)
    }
}
