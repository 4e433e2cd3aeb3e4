//! The automata of patterns and formats, built once for all the schemas of a compiler.
//!
//! A hit costs the budget what the miss did, so that no verdict depends on the cache's warmth.

use std::sync::{Arc, OnceLock};

use super::{Fault, Result};
use crate::cache::{Cache, Weigh};
use crate::limits::Budget;
use crate::metrics::{CacheMetrics, Counts};
use crate::schema::term::{Count, Text};
use crate::text::{Dfa, Format, Language, PatternError, StringRule};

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

    pub fn pattern(&self, source: &Text, budget: &mut Budget) -> Result<Language> {
        let build = |budget: &mut Budget| match Language::of_pattern(source, budget) {
            Ok(language) => Ok((language, None)),
            Err(PatternError::OverBudget) => Err(Fault::OverBudget),
            Err(error) => Err(Fault::Pattern(error)),
        };
        Ok(self.get(Recipe::Pattern(source.clone()), budget, build)?.language)
    }

    /// A subset of the format's strings or, if `generously`, a superset.
    pub fn format(&self, format: Format, generously: bool) -> Language {
        let superset = generously.then(|| self.superset(format)).flatten();
        superset.unwrap_or_else(|| self.entry(format).1.get_or_init(|| format.language())).clone()
    }

    pub fn is_exact(&self, format: Format) -> bool {
        self.superset(format).is_none()
    }

    pub fn intersection(
        &self,
        a: &Arc<Dfa>,
        b: &Arc<Dfa>,
        budget: &mut Budget,
    ) -> Result<Arc<Dfa>> {
        let build = |budget: &mut Budget| Ok((unbounded(a.intersect(b, budget)?), None));
        Ok(self.get(Recipe::Intersection(a.clone(), b.clone()), budget, build)?.language.dfa)
    }

    pub fn complement(&self, dfa: &Arc<Dfa>, budget: &mut Budget) -> Result<Arc<Dfa>> {
        let build = |budget: &mut Budget| Ok((unbounded(dfa.complement(budget)?), None));
        Ok(self.get(Recipe::Complement(dfa.clone()), budget, build)?.language.dfa)
    }

    /// The rule for the strings of `dfa`, or of any text, with such a length. `None` if there are none.
    pub fn rule(
        &self,
        dfa: Option<&Arc<Dfa>>,
        length: Count,
        budget: &mut Budget,
    ) -> Result<Option<Arc<StringRule>>> {
        let language = Language { dfa: dfa.unwrap_or(&self.any).clone(), length };
        let build = |budget: &mut Budget| {
            Ok((language.clone(), StringRule::new(&language, budget)?.map(Arc::new)))
        };
        Ok(self.get(Recipe::Rule(language.clone()), budget, build)?.rule)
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
        budget: &mut Budget,
        build: impl FnOnce(&mut Budget) -> Result<(Language, Option<Arc<StringRule>>)>,
    ) -> Result<Built> {
        if let Some(built) = self.counts.count(self.built.get(&recipe)) {
            budget.spend(built.cost)?;
            return Ok(built);
        }
        let before = budget.left();
        let (language, rule) = build(budget)?;
        let built = Built { language, rule, cost: (before - budget.left()) as usize };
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
