//! The plans, [`Prefixes`] and [`Fit`]s of one vocabulary, each made at first use and kept under one
//! bound.

use std::sync::Arc;

use super::fit::Fit;
use super::planner::make_plan;
use super::{Entrance, Plan, PlanKey, Prefixes, variant};
use crate::json::automaton::{Automaton, LayoutPosition, WordsId};
use crate::lexeme::PartialChar;
use crate::lexeme::string::{Dfa, StringRule};
use crate::mask::tables::{Place, Tables};
use crate::support::{Cache, CacheMetrics, Count, Counts, Weigh};
use crate::vocabulary::Vocabulary;

pub struct Plans {
    /// For each opening, the plan of a string with no constraint, and its half-read character.
    free: Vec<(PartialChar, Arc<Plan>)>,
    cache: Cache<PlanKey, Arc<Plan>>,
    /// By the number of an automaton, and one of its lists.
    prefixes: Cache<(u64, WordsId), Arc<Prefixes>>,
    counts: Counts,
    fits: Cache<(Place, LayoutPosition), Arc<Fit>>,
}

impl Plans {
    pub fn new(tables: &Tables, cache_bytes: usize) -> Self {
        let dfa = Arc::new(Dfa::any());
        let free = (0..).zip(&tables.openings).map(|(index, opening)| {
            let partial = if opening.node == tables.escape_root() {
                PartialChar::ESCAPE
            } else {
                PartialChar::None
            };
            let key = PlanKey {
                entrance: Entrance::Opening(index),
                dfa: dfa.clone(),
                state: 0,
                partial,
                layering: None,
            };
            (partial, Arc::new(Plan { is_pinned: true, ..make_plan(&key, None, |_| 0, tables) }))
        });
        Self {
            free: free.collect(),
            cache: Cache::new(cache_bytes - cache_bytes / 8),
            prefixes: Cache::new(cache_bytes / 16),
            counts: Counts::default(),
            fits: Cache::new(cache_bytes / 16),
        }
    }

    pub fn metrics(&self) -> CacheMetrics {
        self.counts.with_bytes(self.cache.bytes() + self.prefixes.bytes() + self.fits.bytes())
    }

    #[inline]
    pub fn get(
        &self,
        entrance: Entrance,
        rule: &StringRule,
        state: u32,
        partial: PartialChar,
        tables: &Tables,
    ) -> Arc<Plan> {
        if let Entrance::Opening(opening) = entrance
            && let (usual, free) = &self.free[usize::from(opening)]
            && partial == *usual
            && rule.dfa().is_any()
            && rule.length() == Count::ANY
        {
            return free.clone();
        }
        let key = PlanKey::new(entrance, rule, state, partial);
        self.counts.count(self.cache.get(&key)).unwrap_or_else(|| {
            let make = |only| make_plan(&key, only, |state| rule.profile(state), tables);
            let plan = Arc::new(match variant::differences(&key, tables) {
                Some(chars) => {
                    let base = self.get(key.entrance.clone(), rule, 0, partial, tables);
                    variant::patch(&base, &make(Some(chars)), chars, tables)
                }
                None => make(None),
            });
            self.cache.insert(key, plan.clone());
            plan
        })
    }

    pub fn prefixes(
        &self,
        automaton: &Automaton,
        list: WordsId,
        tables: &Tables,
    ) -> Option<Arc<Prefixes>> {
        let key = (automaton.cache.as_ref()?.1, list);
        self.prefixes.get(&key).or_else(|| {
            let root = tables.tries.node(tables.string_root());
            let prefixes = Arc::new(Prefixes::new(automaton.words(list), root, &tables.tries));
            self.prefixes.insert(key, prefixes.clone());
            Some(prefixes)
        })
    }

    pub fn fit(
        &self,
        place: Place,
        layout: LayoutPosition,
        tables: &Tables,
        vocabulary: &Vocabulary,
    ) -> Arc<Fit> {
        self.fits.get(&(place, layout)).unwrap_or_else(|| {
            let fit = Arc::new(Fit::new(place, layout, tables, vocabulary));
            self.fits.insert((place, layout), fit.clone());
            fit
        })
    }

    /// About how many plans the cache holds.
    pub fn room(&self, tables: &Tables) -> usize {
        self.cache.capacity() / (4 * tables.mask_words + 1024)
    }

    pub fn has(&self, key: &PlanKey) -> bool {
        self.cache.get(key).is_some()
    }
}

impl Weigh for (u64, WordsId) {
    fn bytes(&self) -> usize {
        0
    }
}
