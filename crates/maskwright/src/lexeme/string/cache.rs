//! The automata of patterns and formats, built once for all the constraints of a compiler.
//!
//! A hit costs as much fuel as the miss did, so that no verdict depends on the cache's warmth.

use std::sync::{Arc, OnceLock};

use super::{Dfa, Format, Language, PatternError, StringRule};
use crate::support::{Cache, CacheMetrics, Count, Counts, Fuel, OutOfFuel, Text, Weigh};

pub struct Languages {
    any: Arc<Dfa>,
    /// Indexed by [`Format`].
    formats: Box<[BuiltFormat; Format::ALL.len()]>,
    built: Cache<Operation, Computed>,
    counts: Counts,
}

#[derive(Default)]
struct BuiltFormat {
    language: OnceLock<Language>,
    /// `None` if the language is exact.
    superset: OnceLock<Option<Language>>,
}

/// The key of the cache.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Operation {
    Pattern(Text),
    Intersection(Arc<Dfa>, Arc<Dfa>),
    Complement(Arc<Dfa>),
    Rule(Language),
}

#[derive(Clone)]
struct Computed {
    language: Language,
    /// Only for [`Operation::Rule`].
    rule: Option<Arc<StringRule>>,
    /// The fuel that it took, which each hit is charged again.
    cost: usize,
}

impl Languages {
    pub fn new(cache_bytes: usize) -> Self {
        let (built, counts) = (Cache::new(cache_bytes), Counts::default());
        Self { any: Arc::new(Dfa::any()), formats: Box::default(), built, counts }
    }

    pub fn clear(&self) {
        self.built.clear();
    }

    pub fn metrics(&self) -> CacheMetrics {
        self.counts.with_bytes(self.built.bytes())
    }

    pub fn pattern(&self, source: &Text, fuel: &mut Fuel) -> Result<Language, PatternError> {
        let build = |fuel: &mut Fuel| Language::of_pattern(source, fuel).map(|made| (made, None));
        Ok(self.get(Operation::Pattern(source.clone()), fuel, build)?.language)
    }

    /// Like [`Self::pattern`], for one that is written in this crate and so is valid.
    pub fn own_pattern(
        &self,
        source: &'static str,
        fuel: &mut Fuel,
    ) -> Result<Language, OutOfFuel> {
        self.pattern(&source.into(), fuel).map_err(|_| OutOfFuel)
    }

    /// The texts of `dfa`, or all texts, less those of `barred`.
    pub fn without(
        &self,
        dfa: Option<&Arc<Dfa>>,
        Language { dfa: mut barred, length }: Language,
        fuel: &mut Fuel,
    ) -> Result<Arc<Dfa>, OutOfFuel> {
        if length != Count::ANY {
            barred = self.intersection(&barred, &Dfa::of_length(length, fuel)?.into(), fuel)?;
        }
        let allowed = self.complement(&barred, fuel)?;
        dfa.map_or(Ok(allowed.clone()), |dfa| self.intersection(dfa, &allowed, fuel))
    }

    /// A subset of the format's strings or, if `wants_superset`, a superset.
    pub fn format(&self, format: Format, wants_superset: bool) -> Language {
        let superset = wants_superset.then(|| self.superset(format)).flatten();
        superset
            .unwrap_or_else(|| {
                self.formats[format as usize].language.get_or_init(|| format.language())
            })
            .clone()
    }

    pub fn is_exact(&self, format: Format) -> bool {
        self.superset(format).is_none()
    }

    pub fn intersection(
        &self,
        a: &Arc<Dfa>,
        b: &Arc<Dfa>,
        fuel: &mut Fuel,
    ) -> Result<Arc<Dfa>, OutOfFuel> {
        let build = |fuel: &mut Fuel| Ok((unbounded(a.intersect(b, fuel)?), None));
        self.get(Operation::Intersection(a.clone(), b.clone()), fuel, build)
            .map(|built| built.language.dfa)
    }

    pub fn complement(&self, dfa: &Arc<Dfa>, fuel: &mut Fuel) -> Result<Arc<Dfa>, OutOfFuel> {
        let build = |fuel: &mut Fuel| Ok((unbounded(dfa.complement(fuel)?), None));
        self.get(Operation::Complement(dfa.clone()), fuel, build).map(|built| built.language.dfa)
    }

    /// The rule for the strings of `dfa`, or of any text, with such a length. `None` if there are
    /// none.
    pub fn rule(
        &self,
        dfa: Option<&Arc<Dfa>>,
        length: Count,
        fuel: &mut Fuel,
    ) -> Result<Option<Arc<StringRule>>, OutOfFuel> {
        let language = Language { dfa: dfa.unwrap_or(&self.any).clone(), length };
        let build = |fuel: &mut Fuel| {
            Ok((language.clone(), StringRule::new(&language, fuel)?.map(Arc::new)))
        };
        self.get(Operation::Rule(language.clone()), fuel, build).map(|built| built.rule)
    }

    fn superset(&self, format: Format) -> Option<&Language> {
        self.formats[format as usize].superset.get_or_init(|| format.superset()).as_ref()
    }

    fn get<E: From<OutOfFuel>>(
        &self,
        operation: Operation,
        fuel: &mut Fuel,
        build: impl FnOnce(&mut Fuel) -> Result<(Language, Option<Arc<StringRule>>), E>,
    ) -> Result<Computed, E> {
        if let Some(built) = self.counts.count(self.built.get(&operation)) {
            fuel.spend(built.cost)?;
            return Ok(built);
        }
        let before = fuel.left();
        let (language, rule) = build(fuel)?;
        let built = Computed { language, rule, cost: (before - fuel.left()) as usize };
        self.built.insert(operation, built.clone());
        Ok(built)
    }
}

fn unbounded(dfa: Dfa) -> Language {
    Language { dfa: Arc::new(dfa), length: Count::ANY }
}

impl Weigh for Operation {
    fn bytes(&self) -> usize {
        match self {
            Self::Pattern(source) => source.len(),
            Self::Intersection(a, b) => a.memory() + b.memory(),
            Self::Complement(dfa) => dfa.memory(),
            Self::Rule(_) => 0,
        }
    }
}

impl Weigh for Computed {
    fn bytes(&self) -> usize {
        self.language.dfa.memory() + self.rule.as_ref().map_or(0, |rule| rule.memory())
    }
}
