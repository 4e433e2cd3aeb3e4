//! What a step needs besides the state, and what it tells its caller besides the verdict.

use super::value::{Value, ValueSet};
use super::{Automaton, Ends};
use crate::limits::{Budget, Limit, OverBudget};

pub struct Context<'a> {
    pub automaton: &'a Automaton,
    /// A limit that made a step fail.
    pub limit: Option<Limit>,
    /// Whether a verdict rested on earlier keys or items, which a state's fingerprint leaves out.
    pub read_history: bool,
    /// The strings that may be completed. Others are known not to be taken.
    pub lasts: Ends,
    /// Whether the state holds a [`Value::Guess`].
    pub is_guessing: bool,
    /// Whether a verdict might differ between the strings that the guess stands for.
    pub is_unsure: bool,
    /// Whether there is a fixed layout to check. A recipe is found without it.
    pub obeys_layout: bool,
}

impl<'a> Context<'a> {
    pub fn new(automaton: &'a Automaton) -> Self {
        Self {
            automaton,
            limit: None,
            lasts: Ends::ANY,
            read_history: false,
            is_guessing: false,
            is_unsure: false,
            obeys_layout: automaton.whitespace.is_fixed(),
        }
    }

    /// Runs a search within the step limit. Each search has a budget of its own, so that its
    /// verdict does not depend on what else was asked.
    pub(super) fn search<T>(
        &mut self,
        search: impl FnOnce(&mut Budget) -> Result<T, OverBudget>,
    ) -> Option<T> {
        let result = search(&mut Budget::new(self.automaton.step_work));
        result.ok().or_else(|| self.exceed(Limit::StepWork))
    }

    /// Fails a step, for this reason.
    #[cold]
    pub(super) fn exceed<T>(&mut self, limit: Limit) -> Option<T> {
        self.limit = Some(limit);
        None
    }

    pub fn note_history(&mut self) {
        self.read_history = true;
        self.is_unsure |= self.is_guessing;
    }

    /// Like [`Self::is_taken`], for a string that has just closed and whose reader watched `taken`.
    /// A guess stands only for strings that are not watched.
    #[inline]
    pub(super) fn repeats_string(&mut self, taken: &ValueSet, string: &Value) -> bool {
        taken.lasts().meets(self.lasts)
            && !matches!(string, Value::Guess(_))
            && self.is_taken(taken, string)
    }

    pub(super) fn is_taken(&mut self, taken: &ValueSet, value: &Value) -> bool {
        if taken.is_empty() {
            return false;
        }
        self.read_history = true;
        if self.is_guessing {
            self.is_unsure |= taken.may_hold(value);
        }
        taken.contains(value)
    }
}
