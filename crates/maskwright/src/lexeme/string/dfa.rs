//! A regular language as its minimal DFA.
//!
//! The form is canonical, so equal languages are equal values however they were spelled, and share
//! their token masks. States are numbered from 0, the start. Every state can reach acceptance,
//! save the only state of the empty language.
//!
//! A large, finite language with few edges, such as the substrings of a text, is *sparse*. It has a
//! list of edges for each state in place of a table, and is not minimised.

use std::hash::{BuildHasher, Hash, Hasher};

use rustc_hash::FxBuildHasher;

use super::alphabet::Alphabet;
use super::interner::Lists;
use crate::support::{Fuel, OutOfFuel, index};

/// The target of a transition after which nothing is accepted.
pub(super) const DEAD: u32 = u32::MAX;
/// A distance without bound.
pub(super) const ENDLESS: u32 = u32::MAX;

index!(DfaState, "q");

impl DfaState {
    pub const START: Self = Self(0);
}

#[derive(Clone, Debug)]
pub struct Dfa {
    alphabet: Alphabet,
    /// A row for each state, with a target for each class. It is empty if there are `lists`.
    table: Box<[u32]>,
    lists: Option<Box<Lists<Edge>>>,
    remaining: Box<[Remaining]>,
    hash: u64,
}

/// A transition, in a list that is sorted by class.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Edge {
    pub class: u32,
    pub target: DfaState,
}

impl Edge {
    pub fn find(edges: &[Self], class: usize) -> Option<DfaState> {
        let index = edges.binary_search_by_key(&class, |edge| edge.class as usize).ok()?;
        Some(edges[index].target)
    }
}

/// The lengths of the shortest and the longest text that a state accepts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Remaining {
    pub shortest: u32,
    pub longest: u32,
}

impl Dfa {
    /// Every string.
    pub fn any() -> Self {
        Self::new(Alphabet::whole(), vec![0], vec![Remaining { shortest: 0, longest: ENDLESS }])
    }

    /// No string.
    pub fn none() -> Self {
        Self::new(Alphabet::whole(), vec![DEAD], vec![Remaining { shortest: ENDLESS, longest: 0 }])
    }

    pub(super) fn new(alphabet: Alphabet, table: Vec<u32>, remaining: Vec<Remaining>) -> Self {
        debug_assert_eq!(table.len(), remaining.len() * alphabet.classes().len());
        let hash = FxBuildHasher.hash_one((&alphabet, &table, &remaining));
        Self { alphabet, table: table.into(), lists: None, remaining: remaining.into(), hash }
    }

    pub(super) fn sparse(
        alphabet: Alphabet,
        lists: Lists<Edge>,
        remaining: Vec<Remaining>,
    ) -> Self {
        let hash = FxBuildHasher.hash_one((&alphabet, &lists, &remaining));
        let (table, lists) = (Box::default(), Some(Box::new(lists)));
        Self { alphabet, table, lists, remaining: remaining.into(), hash }
    }

    #[inline]
    pub fn is_sparse(&self) -> bool {
        self.lists.is_some()
    }

    pub fn is_any(&self) -> bool {
        *self.table == [0]
    }

    pub fn is_empty(&self) -> bool {
        self.remaining[0].shortest == ENDLESS
    }

    pub fn states(&self) -> usize {
        self.remaining.len()
    }

    pub fn all_states(&self) -> impl Iterator<Item = DfaState> + use<> {
        (0..self.states()).map(DfaState::new)
    }

    /// Bytes held.
    pub fn memory(&self) -> usize {
        size_of::<Self>()
            + self.alphabet.heap_bytes()
            + size_of_val(&*self.table)
            + self.lists.as_ref().map_or(0, |lists| lists.heap_bytes())
            + size_of_val(&*self.remaining)
    }

    #[inline]
    pub fn step(&self, state: DfaState, c: char) -> Option<DfaState> {
        self.target(state, self.alphabet.class_of(c as u32))
    }

    #[inline]
    pub fn accepts(&self, state: DfaState) -> bool {
        self.remaining(state).shortest == 0
    }

    pub fn matches(&self, text: &str) -> bool {
        text.chars()
            .try_fold(DfaState::START, |state, c| self.step(state, c))
            .is_some_and(|state| self.accepts(state))
    }

    /// The states that the scalar values in `first..=last` lead to, perhaps with repeats.
    pub fn targets(
        &self,
        state: DfaState,
        first: u32,
        last: u32,
    ) -> impl Iterator<Item = DfaState> {
        self.alphabet
            .classes_between(first, last)
            .filter_map(move |class| self.target(state, class))
    }

    /// The classes of the scalar values in `first..=last`, perhaps with repeats. A class is a set
    /// of characters that no state tells apart.
    pub fn classes_between(&self, first: u32, last: u32) -> impl Iterator<Item = usize> {
        self.alphabet.classes_between(first, last)
    }

    /// The classes on which two states go different ways.
    pub fn differences(&self, a: DfaState, b: DfaState) -> impl Iterator<Item = usize> {
        (0..self.alphabet.classes().len())
            .filter(move |&class| self.target(a, class) != self.target(b, class))
    }

    /// For each class, a bit for each ASCII character in it.
    pub fn ascii_of_classes(&self) -> impl Iterator<Item = u128> {
        self.alphabet.classes().iter().map(|class| class.ascii)
    }

    pub fn alphabet(&self) -> &Alphabet {
        &self.alphabet
    }

    #[inline]
    pub fn remaining(&self, state: DfaState) -> Remaining {
        self.remaining[state.index()]
    }

    /// The classes that can follow in `state`, each with its target.
    pub fn edges(&self, state: DfaState) -> impl Iterator<Item = (usize, DfaState)> {
        let classes = self.alphabet.classes().len();
        let (row, list) = match &self.lists {
            None => (&self.table[state.index() * classes..][..classes], &[][..]),
            Some(lists) => (&[][..], &lists[state.0]),
        };
        let row = row.iter().enumerate().filter(|&(_, &target)| target != DEAD);
        (row.map(|(class, &target)| (class, DfaState(target))))
            .chain(list.iter().map(|edge| (edge.class as usize, edge.target)))
    }

    pub(super) fn reverse_edges(&self, fuel: &mut Fuel) -> Result<Lists<ReverseEdge>, OutOfFuel> {
        fuel.spend(self.table.len() + self.lists.as_ref().map_or(0, |lists| lists.items()))?;
        Ok(Lists::grouped(self.states(), |add| {
            for state in self.all_states() {
                self.edges(state).for_each(|(class, target)| {
                    add(target.0, ReverseEdge { class: class as u32, source: state.0 })
                });
            }
        }))
    }

    #[inline]
    pub fn target(&self, state: DfaState, class: usize) -> Option<DfaState> {
        if let Some(lists) = &self.lists {
            return Edge::find(&lists[state.0], class);
        }
        let target = self.table[state.index() * self.alphabet.classes().len() + class];
        (target != DEAD).then_some(DfaState(target))
    }
}

/// A transition, as its target sees it.
#[derive(Clone, Copy, Default)]
pub struct ReverseEdge {
    pub class: u32,
    pub source: u32,
}

/// The transitions into each state of a table.
pub fn reverse_edges(table: &[u32], classes: usize) -> Lists<ReverseEdge> {
    Lists::grouped(table.len() / classes, |add| {
        for (row, source) in table.chunks_exact(classes).zip(0..) {
            for (&target, class) in row.iter().zip(0..) {
                if target != DEAD {
                    add(target, ReverseEdge { class, source });
                }
            }
        }
    })
}

impl PartialEq for Dfa {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
            || (self.hash == other.hash
                && self.table == other.table
                && self.lists == other.lists
                && self.remaining == other.remaining
                && self.alphabet == other.alphabet)
    }
}

impl Eq for Dfa {}

impl Hash for Dfa {
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_u64(self.hash);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::lexeme::string::language::tests::{fuel, language};

    fn dfa(pattern: &str) -> Dfa {
        Dfa::clone(&language(pattern).dfa)
    }

    #[test]
    fn equal_languages_are_equal_values() {
        assert_eq!(dfa("^(a|b)*$"), dfa("^(a*[b])*(?!c)a*$"));
        assert_eq!(dfa(r"^[\0-\uD7FF\uE000-\u{10FFFF}]*$"), Dfa::any());
        assert_eq!(dfa("a^"), Dfa::none());
        assert_ne!(dfa("^a*$"), dfa("^b*$"));
        assert!(dfa("x*").is_any() && dfa("[]").is_empty());
        assert!(!dfa("^$").is_any() && !dfa("^$").is_empty());
    }

    #[test]
    fn set_operations_agree_with_lookahead() {
        let (one, other) = (dfa("é.*b"), dfa(r"^\p{Ll}*$"));
        assert_eq!(one.intersect(&other, &mut fuel()), Ok(dfa(r"^(?=.*é.*b)\p{Ll}*$")));
        assert_eq!(one.complement(&mut fuel()), Ok(dfa("^(?![^]*é.*b)")));
        assert_eq!(Dfa::any().complement(&mut fuel()), Ok(Dfa::none()));
        assert_eq!(Dfa::none().complement(&mut fuel()), Ok(Dfa::any()));
    }

    #[test]
    fn ranges_skip_surrogates() {
        let dfa = dfa(r"^([a-c\u0100-\uD7FF]|[\uE000-\uFFFF]x)$");
        let (done, owing) = (dfa.step(DfaState::START, 'a'), dfa.step(DfaState::START, '\u{E000}'));
        assert_eq!(dfa.targets(DfaState::START, 0xD800, 0xDFFF).count(), 0);
        let targets = dfa.targets(DfaState::START, 0xD000, 0xE000);
        assert_eq!(Vec::from_iter(targets.map(Some)), [done, owing]);
    }
}
