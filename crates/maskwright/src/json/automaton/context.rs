//! What a step needs besides the state, and what it reports besides its verdict.
//!
//! A step returns `None` for a refused byte. The caller reads the rest here: whether a limit was
//! the cause, and whether the verdict holds for all states with the same memo key.

use std::sync::Arc;

use super::Automaton;
use super::cache::{CacheEntry, Query};
use super::value::{Value, ValueSet};
use crate::error::{Limit, SEARCHES_PER_STEP};
use crate::lexeme::EndChars;
use crate::support::{Fuel, OutOfFuel, Weigh};

pub struct Context<'a> {
    pub automaton: &'a Automaton,
    /// The latest limit that made a step fail, or `None` if no limit was met.
    pub limit: Option<Limit>,
    /// Whether a verdict depended on the text of earlier keys or items. A memo key leaves that out,
    /// so such a verdict must not be memoised.
    pub read_earlier: bool,
    /// The last characters of the strings that steps may complete. A set of earlier strings that
    /// all end otherwise cannot hold such a string, so it need not be read.
    pub last_chars: EndChars,
    /// Whether the state holds a [`Value::Wildcard`].
    pub has_wildcard: bool,
    /// Whether a verdict might differ between the strings that the wildcard stands for.
    pub is_unsure: bool,
    /// Whether steps enforce a fixed layout. The mask code turns it off for what it memoises, and
    /// applies the layout afterwards.
    pub obeys_layout: bool,
    /// Whether new results are added to the transition cache. A mask's check leaves no trace there.
    pub fills_cache: bool,
    /// The work of all searches so far, and how much they may take together.
    pub work: u64,
    most_work: u64,
}

impl<'a> Context<'a> {
    pub fn new(automaton: &'a Automaton) -> Self {
        Self {
            automaton,
            limit: None,
            last_chars: EndChars::ANY,
            read_earlier: false,
            has_wildcard: false,
            is_unsure: false,
            obeys_layout: automaton.whitespace.is_fixed(),
            fills_cache: true,
            work: 0,
            most_work: u64::MAX,
        }
    }

    /// A context with the work allowed for one mask, or for a text of so many bytes. Once it [is
    /// spent](Self::is_spent), its verdicts mean nothing.
    #[inline]
    pub fn bounded(automaton: &'a Automaton, bytes: usize) -> Self {
        let most_work = automaton.step_work.saturating_mul(SEARCHES_PER_STEP + bytes as u64);
        Self { most_work, ..Self::new(automaton) }
    }

    #[inline]
    pub fn is_spent(&self) -> bool {
        self.work > self.most_work
    }

    /// Counts work towards the bound on all of it, and fails the step past that.
    #[inline]
    pub fn spend(&mut self, units: u64) -> Option<()> {
        self.work = self.work.saturating_add(units);
        if self.is_spent() { self.exceed(Limit::StepWork) } else { Some(()) }
    }

    /// Runs a search within the step limit. Each search has fuel of its own, so that its
    /// verdict does not depend on what else was asked.
    pub(super) fn search<T>(
        &mut self,
        search: impl FnOnce(&mut Fuel) -> Result<T, OutOfFuel>,
    ) -> Option<T> {
        self.spend(0)?;
        let mut fuel = Fuel::new(self.automaton.step_work);
        let result = search(&mut fuel);
        self.spend(self.automaton.step_work - fuel.left())?;
        result.ok().or_else(|| self.exceed(Limit::StepWork))
    }

    /// The result of `compute`, from the [transition cache](super::cache) if there is an `id` to
    /// look it up under. A result is not stored once a limit has been met, since it may be
    /// incomplete.
    #[inline]
    pub(super) fn cached<T: Weigh + Clone + Send + Sync + 'static>(
        &mut self,
        id: Option<u64>,
        query: impl FnOnce() -> Query,
        compute: impl FnOnce(&mut Self) -> Option<T>,
    ) -> Option<T> {
        let Some((id, (cache, _))) = id.zip(self.automaton.cache.as_ref()) else {
            return compute(self);
        };
        let key = (id, query());
        if let Some(entry) = cache.entries.get(&key)
            && let Some(known) = entry.result.downcast_ref::<Option<T>>()
        {
            return self.spend(entry.work).and_then(|()| known.clone());
        }
        let before = self.work;
        let result = compute(self);
        if self.limit.is_none() && self.fills_cache {
            let bytes = size_of::<T>() + result.as_ref().map_or(0, T::bytes);
            let work = self.work - before;
            cache.entries.insert(key, CacheEntry { result: Arc::new(result.clone()), bytes, work });
        }
        result
    }

    /// Fails a step, for this reason.
    #[cold]
    pub(super) fn exceed<T>(&mut self, limit: Limit) -> Option<T> {
        self.limit = Some(limit);
        None
    }

    /// Records that a verdict depends on the text of earlier keys or items.
    pub fn note_earlier(&mut self) {
        self.read_earlier = true;
        self.is_unsure |= self.has_wildcard;
    }

    /// Like [`Self::is_excluded`], for a string that has just closed and whose reader knew
    /// `excluded`. That reader's wildcard stands only for strings outside the set, so it never
    /// repeats.
    #[inline]
    pub(super) fn repeats_string(&mut self, excluded: &ValueSet, string: &Value) -> bool {
        excluded.last_chars().meets(self.last_chars)
            && !matches!(string, Value::Wildcard(_))
            && self.is_excluded(excluded, string)
    }

    /// Whether the set holds the value. Reading a set that is not empty counts as reading history.
    pub(super) fn is_excluded(&mut self, excluded: &ValueSet, value: &Value) -> bool {
        if excluded.is_empty() {
            return false;
        }
        self.read_earlier = true;
        if self.has_wildcard {
            self.is_unsure |= excluded.may_hold(value);
        }
        excluded.contains(value)
    }
}
