//! What a step needs besides the state, and what it tells its caller besides the verdict.

use std::sync::Arc;

use super::Automaton;
use super::cache::{CacheEntry, Query};
use super::value::{Value, ValueSet};
use crate::error::{Limit, SEARCHES_PER_STEP};
use crate::lexeme::EndChars;
use crate::support::{Fuel, OutOfFuel, Weigh};

pub struct Context<'a> {
    pub automaton: &'a Automaton,
    /// A limit that made a step fail.
    pub limit: Option<Limit>,
    /// Whether a verdict rested on earlier keys or items, which a state's fingerprint leaves out.
    pub read_history: bool,
    /// The strings that may be completed. Others are known not to be taken.
    pub last_chars: EndChars,
    /// Whether the state holds a [`Value::Wildcard`].
    pub has_wildcard: bool,
    /// Whether a verdict might differ between the strings that the guess stands for.
    pub is_unsure: bool,
    /// Whether there is a fixed layout to check. A state mask is built without it.
    pub obeys_layout: bool,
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
            read_history: false,
            has_wildcard: false,
            is_unsure: false,
            obeys_layout: automaton.whitespace.is_fixed(),
            work: 0,
            most_work: u64::MAX,
        }
    }

    /// For one mask, or for a text of so many bytes. Once it [is spent](Self::is_spent), its
    /// verdicts mean nothing.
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

    /// What `answer` says, remembered if the question is put to something with a number.
    #[inline]
    pub(super) fn cached<T: Weigh + Clone + Send + Sync + 'static>(
        &mut self,
        id: Option<u64>,
        query: impl FnOnce() -> Query,
        answer: impl FnOnce(&mut Self) -> Option<T>,
    ) -> Option<T> {
        let Some((id, (cache, _))) = id.zip(self.automaton.cache.as_ref()) else {
            return answer(self);
        };
        let key = (id, query());
        if let Some(entry) = cache.entries.get(&key)
            && let Some(known) = entry.answer.downcast_ref::<Option<T>>()
        {
            return self.spend(entry.work).and_then(|()| known.clone());
        }
        let before = self.work;
        let answer = answer(self);
        if self.limit.is_none() {
            let bytes = size_of::<T>() + answer.as_ref().map_or(0, T::bytes);
            let work = self.work - before;
            cache.entries.insert(key, CacheEntry { answer: Arc::new(answer.clone()), bytes, work });
        }
        answer
    }

    /// Fails a step, for this reason.
    #[cold]
    pub(super) fn exceed<T>(&mut self, limit: Limit) -> Option<T> {
        self.limit = Some(limit);
        None
    }

    pub fn note_history(&mut self) {
        self.read_history = true;
        self.is_unsure |= self.has_wildcard;
    }

    /// Like [`Self::is_excluded`], for a string that has just closed and whose reader watched `excluded`.
    /// A guess stands only for strings that are not watched.
    #[inline]
    pub(super) fn repeats_string(&mut self, excluded: &ValueSet, string: &Value) -> bool {
        excluded.last_chars().meets(self.last_chars)
            && !matches!(string, Value::Wildcard(_))
            && self.is_excluded(excluded, string)
    }

    pub(super) fn is_excluded(&mut self, excluded: &ValueSet, value: &Value) -> bool {
        if excluded.is_empty() {
            return false;
        }
        self.read_history = true;
        if self.has_wildcard {
            self.is_unsure |= excluded.may_hold(value);
        }
        excluded.contains(value)
    }
}
