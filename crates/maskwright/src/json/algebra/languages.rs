//! The automata that one compile has paid for. The compiler's cache charges a hit as much as a
//! miss, so without this a pattern would cost its full price wherever it is used.

use std::collections::hash_map::Entry;
use std::hash::Hash;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::{Algebra, Fault, Result};
use crate::lexeme::string::{Dfa, Language, StringRule};
use crate::support::{Count, Fuel, Text};

#[derive(Default)]
pub struct Paid {
    patterns: FxHashMap<Text, Language>,
    intersections: FxHashMap<(Arc<Dfa>, Arc<Dfa>), Arc<Dfa>>,
    complements: FxHashMap<Arc<Dfa>, Arc<Dfa>>,
    rules: FxHashMap<(Arc<Dfa>, Count), Option<Arc<StringRule>>>,
}

impl Algebra<'_> {
    pub(super) fn pattern(&mut self, source: &Text) -> Result<Language> {
        let build = |fuel: &mut Fuel| self.languages.pattern(source, fuel);
        once(&mut self.paid.patterns, source.clone(), source.len(), self.fuel, build)
    }

    pub(super) fn intersection(&mut self, a: &Arc<Dfa>, b: &Arc<Dfa>) -> Result<Arc<Dfa>> {
        let build = |fuel: &mut Fuel| self.languages.intersection(a, b, fuel);
        let bytes = a.memory() + b.memory();
        once(&mut self.paid.intersections, (a.clone(), b.clone()), bytes, self.fuel, build)
    }

    pub(super) fn complement(&mut self, dfa: &Arc<Dfa>) -> Result<Arc<Dfa>> {
        let build = |fuel: &mut Fuel| self.languages.complement(dfa, fuel);
        once(&mut self.paid.complements, dfa.clone(), dfa.memory(), self.fuel, build)
    }

    pub(super) fn rule(
        &mut self,
        dfa: Option<&Arc<Dfa>>,
        length: Count,
    ) -> Result<Option<Arc<StringRule>>> {
        let build = |fuel: &mut Fuel| self.languages.rule(dfa, length, fuel);
        match dfa {
            Some(dfa) => {
                once(&mut self.paid.rules, (dfa.clone(), length), dfa.memory(), self.fuel, build)
            }
            None => Ok(build(self.fuel)?),
        }
    }
}

/// Builds a value once. Finding it again costs only the comparison of a key of so many bytes.
fn once<K: Eq + Hash, V: Clone, E: Into<Fault>>(
    known: &mut FxHashMap<K, V>,
    key: K,
    bytes: usize,
    fuel: &mut Fuel,
    build: impl FnOnce(&mut Fuel) -> std::result::Result<V, E>,
) -> Result<V> {
    fuel.spend(4 + bytes / 256)?;
    Ok(match known.entry(key) {
        Entry::Occupied(entry) => entry.get().clone(),
        Entry::Vacant(entry) => entry.insert(build(fuel).map_err(Into::into)?).clone(),
    })
}
