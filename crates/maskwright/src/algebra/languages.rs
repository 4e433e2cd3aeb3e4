//! The automata of patterns and formats, built once for all the schemas of a compiler.
//!
//! A hit costs as much fuel as the miss did, so that no verdict depends on the cache's warmth.

use std::sync::{Arc, OnceLock};

use super::{Fault, Result};
use crate::cache::{Cache, CacheMetrics, Counts, Weigh};
use crate::number::Count;
use crate::text::{Dfa, Format, Language, PatternError, StringRule, Text};
use crate::work::Fuel;

pub struct Languages {
    any: Arc<Dfa>,
    /// Each format's language, and its superset if the language is not exact.
    formats: Vec<(Format, OnceLock<Language>, OnceLock<Option<Language>>)>,
    built: Cache<Recipe, Built>,
    counts: Counts,
}

#[derive(Clone, PartialEq, Eq, Hash)]
enum Recipe {
    Pattern(Text),
    Intersection(Arc<Dfa>, Arc<Dfa>),
    Complement(Arc<Dfa>),
    Rule(Language),
}

#[derive(Clone)]
struct Built {
    language: Language,
    /// Only for [`Recipe::Rule`].
    rule: Option<Arc<StringRule>>,
    cost: usize,
}

impl Languages {
    pub fn new(cache_bytes: usize) -> Self {
        let formats =
            Format::ALL.iter().map(|&format| (format, OnceLock::new(), OnceLock::new())).collect();
        let (built, counts) = (Cache::new(cache_bytes), Counts::default());
        Self { any: Arc::new(Dfa::any()), formats, built, counts }
    }

    pub fn metrics(&self) -> CacheMetrics {
        self.counts.with_bytes(self.built.bytes())
    }

    pub fn pattern(&self, source: &Text, fuel: &mut Fuel) -> Result<Language> {
        let build = |fuel: &mut Fuel| match Language::of_pattern(source, fuel) {
            Ok(language) => Ok((language, None)),
            Err(PatternError::OutOfFuel) => Err(Fault::OutOfFuel),
            Err(error) => Err(Fault::Pattern(error)),
        };
        Ok(self.get(Recipe::Pattern(source.clone()), fuel, build)?.language)
    }

    /// A subset of the format's strings or, if `generously`, a superset.
    pub fn format(&self, format: Format, generously: bool) -> Language {
        let superset = generously.then(|| self.superset(format)).flatten();
        superset.unwrap_or_else(|| self.entry(format).1.get_or_init(|| format.language())).clone()
    }

    pub fn is_exact(&self, format: Format) -> bool {
        self.superset(format).is_none()
    }

    pub fn intersection(&self, a: &Arc<Dfa>, b: &Arc<Dfa>, fuel: &mut Fuel) -> Result<Arc<Dfa>> {
        let build = |fuel: &mut Fuel| Ok((unbounded(a.intersect(b, fuel)?), None));
        Ok(self.get(Recipe::Intersection(a.clone(), b.clone()), fuel, build)?.language.dfa)
    }

    pub fn complement(&self, dfa: &Arc<Dfa>, fuel: &mut Fuel) -> Result<Arc<Dfa>> {
        let build = |fuel: &mut Fuel| Ok((unbounded(dfa.complement(fuel)?), None));
        Ok(self.get(Recipe::Complement(dfa.clone()), fuel, build)?.language.dfa)
    }

    /// The rule for the strings of `dfa`, or of any text, with such a length. `None` if there are none.
    pub fn rule(
        &self,
        dfa: Option<&Arc<Dfa>>,
        length: Count,
        fuel: &mut Fuel,
    ) -> Result<Option<Arc<StringRule>>> {
        let language = Language { dfa: dfa.unwrap_or(&self.any).clone(), length };
        let build = |fuel: &mut Fuel| {
            Ok((language.clone(), StringRule::new(&language, fuel)?.map(Arc::new)))
        };
        Ok(self.get(Recipe::Rule(language.clone()), fuel, build)?.rule)
    }

    fn superset(&self, format: Format) -> Option<&Language> {
        self.entry(format).2.get_or_init(|| format.superset()).as_ref()
    }

    fn entry(&self, format: Format) -> &(Format, OnceLock<Language>, OnceLock<Option<Language>>) {
        self.formats.iter().find(|entry| entry.0 == format).expect("all formats have an entry")
    }

    fn get(
        &self,
        recipe: Recipe,
        fuel: &mut Fuel,
        build: impl FnOnce(&mut Fuel) -> Result<(Language, Option<Arc<StringRule>>)>,
    ) -> Result<Built> {
        if let Some(built) = self.counts.count(self.built.get(&recipe)) {
            fuel.spend(built.cost)?;
            return Ok(built);
        }
        let before = fuel.left();
        let (language, rule) = build(fuel)?;
        let built = Built { language, rule, cost: (before - fuel.left()) as usize };
        self.built.insert(recipe, built.clone());
        Ok(built)
    }
}

fn unbounded(dfa: Dfa) -> Language {
    Language { dfa: Arc::new(dfa), length: Count::ANY }
}

impl Weigh for Recipe {
    fn bytes(&self) -> usize {
        match self {
            Self::Pattern(source) => source.len(),
            Self::Intersection(a, b) => a.memory() + b.memory(),
            Self::Complement(dfa) => dfa.memory(),
            Self::Rule(_) => 0,
        }
    }
}

impl Weigh for Built {
    fn bytes(&self) -> usize {
        self.language.dfa.memory() + self.rule.as_ref().map_or(0, |rule| rule.memory())
    }
}
