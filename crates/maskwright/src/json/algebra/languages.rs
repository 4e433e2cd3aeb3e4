//! The DFAs that this constraint has already paid for.
//!
//! The compiler's cache charges as much fuel for a hit as for a miss, so that no result depends on
//! what it holds. Without this memo, a pattern would cost its full price at every use.

use std::collections::hash_map::Entry;
use std::hash::Hash;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::error::{Result, UnlocatedError};
use crate::lexeme::string::{Dfa, Language, Languages, StringRule};
use crate::support::{Count, Fuel, Text};

pub struct LanguageMemo<'a> {
    pub cache: &'a Languages,
    pub paid: &'a mut PaidLanguages,
}

/// It outlives one schema, since the tools of a list have the same formats.
#[derive(Default)]
pub struct PaidLanguages {
    patterns: FxHashMap<Text, Language>,
    intersections: FxHashMap<(Arc<Dfa>, Arc<Dfa>), Arc<Dfa>>,
    complements: FxHashMap<Arc<Dfa>, Arc<Dfa>>,
    rules: FxHashMap<(Arc<Dfa>, Count), Option<Arc<StringRule>>>,
}

impl LanguageMemo<'_> {
    pub fn pattern(&mut self, source: &Text, fuel: &mut Fuel) -> Result<Language> {
        let build = |fuel: &mut Fuel| self.cache.pattern(source, fuel);
        once(&mut self.paid.patterns, source.clone(), source.len(), fuel, build)
    }

    pub fn intersection(
        &mut self,
        a: &Arc<Dfa>,
        b: &Arc<Dfa>,
        fuel: &mut Fuel,
    ) -> Result<Arc<Dfa>> {
        let build = |fuel: &mut Fuel| self.cache.intersection(a, b, fuel);
        let bytes = a.memory() + b.memory();
        once(&mut self.paid.intersections, (a.clone(), b.clone()), bytes, fuel, build)
    }

    pub fn complement(&mut self, dfa: &Arc<Dfa>, fuel: &mut Fuel) -> Result<Arc<Dfa>> {
        let build = |fuel: &mut Fuel| self.cache.complement(dfa, fuel);
        once(&mut self.paid.complements, dfa.clone(), dfa.memory(), fuel, build)
    }

    pub fn rule(
        &mut self,
        dfa: Option<&Arc<Dfa>>,
        length: Count,
        fuel: &mut Fuel,
    ) -> Result<Option<Arc<StringRule>>> {
        let build = |fuel: &mut Fuel| self.cache.rule(dfa, length, fuel);
        match dfa {
            Some(dfa) => {
                once(&mut self.paid.rules, (dfa.clone(), length), dfa.memory(), fuel, build)
            }
            None => Ok(build(fuel)?),
        }
    }
}

/// Builds a value once. Finding it again costs only the comparison of a key of so many bytes.
fn once<K: Eq + Hash, V: Clone, E: Into<UnlocatedError>>(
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
