//! Ends the text within a number of tokens.
//!
//! Far from the end, a bound shows that every token leaves room to finish. Nearer, each step holds a
//! *fallback*: a completion that fits. A token is then allowed if it is the fallback's next, or has a
//! completion of its own that fits, which becomes the fallback.

use std::sync::{Arc, OnceLock};

use rpds::ListSync;

use super::GrammarMatcher;
use super::history::Input;
use crate::budget::{Completion, Overruns};
use crate::error::{Limit, MatchError};
use crate::machine::Position;
use crate::mask::MaskWriter;
use crate::support::OutOfFuel;

#[derive(Clone)]
pub struct TokenBudget {
    /// The latest first. A step is marked if it has a fallback, or moves the deadline.
    marks: ListSync<BudgetStep>,
    /// Whether the reserve holds for the vocabulary.
    has_every_byte: bool,
    /// The latest one. It serves again for as long as a string goes on.
    overruns: Option<Arc<Overruns>>,
    settled: Settled,
}

/// The first steps, whose marks a later setting has replaced. That must not change their message.
#[derive(Clone, Copy, Default)]
struct Settled {
    steps: usize,
    first_cut: Option<usize>,
}

pub struct BudgetStep {
    step: usize,
    /// The step by which the sequence has stopped.
    deadline: usize,
    fallback: Option<Fallback>,
}

struct Fallback {
    completion: Completion,
    /// How many of its tokens were taken.
    taken: usize,
    /// Whether the mask here lost a token, once that is known.
    narrows: OnceLock<bool>,
}

impl GrammarMatcher {
    /// Makes the sequence stop within this many more tokens, the stop token included, with a text
    /// that is complete and valid.
    ///
    /// A mask loses only the tokens after which the text could not be finished in time. Calling it
    /// again replaces the budget. A [`rollback`](Self::rollback) gives tokens back.
    ///
    /// A text that the budget ended is valid, but may be wrong. Use
    /// [`without_budget`](Self::without_budget) to learn whether it overrode the model.
    pub fn set_token_budget(&mut self, tokens: usize) -> Result<(), MatchError> {
        // Stop tokens are steps too, which a rollback gives back.
        let tokens = tokens.saturating_add(self.stops);
        let has_every_byte = self.finder()?.has_every_byte();
        let (step, position) = (self.history.steps(), self.history.state());
        let mut mark = BudgetStep { step, deadline: step.saturating_add(tokens), fallback: None };
        if !(has_every_byte && self.is_far(position, tokens)?) {
            mark.fallback = Some(Fallback::new(fitting(self.shortest_completion()?, tokens)?));
        }
        // The mark of this step is also that of a stop token that was taken here.
        let settled = if self.is_stopped() { self.settle() } else { self.settled() };
        let mut marks = self.budget.take().map(|budget| budget.marks).unwrap_or_default();
        if marks.first().is_some_and(|latest| latest.step == step) {
            marks.drop_first_mut();
        }
        marks.push_front_mut(mark);
        self.budget =
            Some(Box::new(TokenBudget { marks, has_every_byte, overruns: None, settled }));
        Ok(())
    }

    /// Keeps the first step that was cut under the budget of `old`, which this one replaces.
    pub(super) fn inherit_first_cut(&mut self, old: &Self) {
        self.budget.iter_mut().for_each(|budget| budget.settled = old.settle());
    }

    /// How many more tokens the budget allows, if there is one.
    pub fn remaining_tokens(&self) -> Option<usize> {
        Some(self.latest_mark()?.deadline.saturating_sub(self.steps()))
    }

    /// A fork with no budget, whose masks are those of the constraint alone.
    ///
    /// If the model picks a token under the fork's mask that this matcher does not
    /// [allow](Self::allows_token), the budget overrides the model at this step. Once the sequence
    /// has stopped, [`json_values_since`](Self::json_values_since) that step are the values that
    /// were cut or made up.
    #[must_use]
    pub fn without_budget(&self) -> Self {
        Self { budget: None, ..self.clone() }
    }

    /// Whether the budget kept any token out, at a step so far or at this one, even one that the
    /// model did not want. If not, the answer is unchanged. It does not matter which masks were filled.
    pub fn was_cut_short(&self) -> bool {
        self.cut_steps().next().is_some()
    }

    /// The first step at which any budget kept a token out, or `usize::MAX`.
    pub(super) fn first_cut_step(&self) -> usize {
        let Settled { steps, first_cut } = self.settled();
        let later = || self.cut_steps().take_while(|&step| step >= steps).last();
        first_cut.or_else(later).unwrap_or(usize::MAX)
    }

    fn settled(&self) -> Settled {
        self.budget.as_ref().map_or_else(Settled::default, |budget| budget.settled)
    }

    fn settle(&self) -> Settled {
        Settled { steps: usize::MAX, first_cut: Some(self.first_cut_step()) }.up_to(self.steps())
    }

    /// The marks that kept a token out, by their steps, the latest first.
    fn cut_steps(&self) -> impl Iterator<Item = usize> {
        let marks = self.budget.iter().flat_map(|budget| &budget.marks);
        let mut earlier = None;
        let cuts = marks.filter(move |mark| {
            let Some(fallback) = &mark.fallback else { return false };
            *fallback.narrows.get_or_init(|| {
                let grammar = &*self.grammar.0;
                let earlier = earlier.get_or_insert_with(|| self.history.clone());
                earlier.rewind(mark.step, grammar);
                let position = earlier.state();
                let mut words = vec![0; grammar.masker.vocabulary.mask_words()];
                let mask = &mut MaskWriter::new(&mut words);
                let scratch = &mut self.scratch.clone();
                let filled = grammar.masker.fill(position, scratch, mask);
                // Past a limit the answer is not known, and the client is better warned.
                match (filled, self.overruns(mark, position)) {
                    (Ok(_), Ok(overruns)) => self.cut(fallback, &overruns, mask),
                    _ => true,
                }
            })
        });
        cuts.map(|mark| mark.step)
    }

    /// Takes the tokens that do not fit out of the mask of the current position.
    #[inline]
    pub(super) fn narrow(&mut self, mask: &mut MaskWriter) -> Result<(), MatchError> {
        let Some((mark, fallback)) = self.current_fallback() else { return Ok(()) };
        let overruns = self.overruns(mark, self.history.state())?;
        let narrows = self.cut(fallback, &overruns, mask);
        fallback.narrows.get_or_init(|| narrows);
        self.budget.iter_mut().for_each(|budget| budget.overruns = Some(overruns.clone()));
        Ok(())
    }

    /// Whether the budget has room for a token that the constraint allows.
    #[inline]
    pub(super) fn has_room_for(&self, token: u32) -> bool {
        self.current_fallback()
            .is_none_or(|(mark, fallback)| self.completion_after(mark, fallback, token).is_some())
    }

    /// The mark of the step that `token` would take to `next`, if it needs one.
    #[inline]
    pub(super) fn mark_after_token(
        &self,
        token: u32,
        next: &Position,
    ) -> Result<Option<BudgetStep>, MatchError> {
        let Some(latest) = self.latest_mark() else { return Ok(None) };
        let (step, deadline) = (self.history.steps() + 1, latest.deadline);
        let left = deadline.saturating_sub(step);
        let planned = self.current_fallback().map(|(mark, fallback)| {
            self.completion_after(mark, fallback, token).ok_or(MatchError::TokenRejected { token })
        });
        let planned = planned.transpose()?;
        if self.needs_no_fallback(next, left)? {
            return Ok(None);
        }
        let (completion, taken) = match planned {
            Some(planned) => planned,
            None => (self.finder()?.completion(next)?, 0),
        };
        Ok(Some(BudgetStep {
            step,
            deadline,
            fallback: Some(Fallback { taken, ..Fallback::new(completion) }),
        }))
    }

    /// The mark of a step that takes bytes to `next`. They cost no token.
    pub(super) fn mark_after_bytes(
        &self,
        next: &Position,
    ) -> Result<Option<BudgetStep>, MatchError> {
        let (Some(latest), Some(left)) = (self.latest_mark(), self.remaining_tokens()) else {
            return Ok(None);
        };
        let (step, deadline) = (self.history.steps() + 1, latest.deadline.saturating_add(1));
        let mut mark = BudgetStep { step, deadline, fallback: None };
        if !self.needs_no_fallback(next, left)? {
            mark.fallback = Some(Fallback::new(fitting(self.finder()?.completion(next)?, left)?));
        }
        Ok(Some(mark))
    }

    #[inline]
    pub(super) fn push_mark(&mut self, mark: Option<BudgetStep>) {
        if let (Some(budget), Some(mark)) = (&mut self.budget, mark) {
            budget.marks.push_front_mut(mark);
        }
    }

    /// Drops the marks after `step`. If the budget was set later, returns the tokens that it has at
    /// `step`, and the way that was planned from there, if that is known.
    pub(super) fn rewind_budget(&mut self, step: usize) -> Option<(usize, Option<Completion>)> {
        let TokenBudget { marks, settled, .. } = &mut **self.budget.as_mut()?;
        *settled = settled.up_to(step + self.stops);
        while marks.len() > 1 && marks.first()?.step > step {
            marks.drop_first_mut();
        }
        let first = marks.first().filter(|first| first.step > step)?;
        let undone = self.history.inputs_after(step).into_iter().take(first.step - step);
        let mut tokens = Vec::from_iter(undone.filter_map(|input| match input {
            Input::Token(token) | Input::Marker(token) => Some(token),
            Input::Bytes(_) => None,
        }));
        let left = (first.deadline - first.step).saturating_add(tokens.len());
        let fallback = first.fallback.as_ref().filter(|_| tokens.len() == first.step - step);
        tokens.extend(fallback.iter().flat_map(|fallback| fallback.rest()));
        Some((left, fallback.map(|_| tokens.into())))
    }

    /// Starts the budget again at the current step, with what [`Self::rewind_budget`] gave.
    pub(super) fn restart_budget(&mut self, (left, way): (usize, Option<Completion>)) {
        let (step, position) = (self.history.steps(), self.history.state());
        let own = || self.finder().and_then(|mut finder| finder.completion(position)).ok();
        let completion = match self.needs_no_fallback(position, left) {
            Ok(true) => None,
            _ => own().into_iter().chain(way).min_by_key(|completion| completion.len()),
        };
        // Bytes that were undone give no tokens back, and a rollback cannot be refused.
        let left = completion.as_ref().map_or(left, |completion| left.max(completion.len()));
        let fallback = completion.map(Fallback::new);
        let marks = ListSync::new_sync().push_front(BudgetStep {
            step,
            deadline: step.saturating_add(left),
            fallback,
        });
        self.budget.iter_mut().for_each(|budget| budget.marks = marks.clone());
    }

    /// The tokens that the budget holds in reserve at this step.
    pub(super) fn fallback_completion(&self) -> Option<&[u32]> {
        self.current_fallback().map(|(_, fallback)| fallback.rest())
    }

    #[inline]
    fn latest_mark(&self) -> Option<&BudgetStep> {
        self.budget.as_ref()?.marks.first()
    }

    #[inline]
    fn current_fallback(&self) -> Option<(&BudgetStep, &Fallback)> {
        let mark = self.latest_mark().filter(|mark| mark.step == self.history.steps())?;
        Some((mark, mark.fallback.as_ref()?))
    }

    #[inline]
    fn needs_no_fallback(&self, position: &Position, left: usize) -> Result<bool, MatchError> {
        let has_every_byte = self.budget.as_ref().is_some_and(|budget| budget.has_every_byte);
        Ok(has_every_byte && self.is_far(position, left)?)
    }

    /// Whether the reserve fits after any token.
    #[inline]
    fn is_far(&self, position: &Position, left: usize) -> Result<bool, MatchError> {
        let grammar = &*self.grammar.0;
        Ok(grammar.bounds()?.reserve(position, grammar.masker.stride()) < left as u64)
    }

    /// A completion that fits after the token, and how many of its tokens are taken.
    fn completion_after(
        &self,
        mark: &BudgetStep,
        fallback: &Fallback,
        token: u32,
    ) -> Option<(Completion, usize)> {
        if fallback.rest().first() == Some(&token) {
            return Some((fallback.completion.clone(), fallback.taken + 1));
        }
        let completion = self.finder().ok()?.completion_after(self.history.state(), token)?;
        // In a string the completion stays the same, and need not be kept again at each step.
        let shared = if completion == fallback.completion {
            fallback.completion.clone()
        } else {
            completion
        };
        (shared.len() <= mark.limit()).then_some((shared, 0))
    }

    fn overruns(
        &self,
        mark: &BudgetStep,
        position: &Position,
    ) -> Result<Arc<Overruns>, MatchError> {
        let limit = mark.limit();
        match self.budget.as_ref().and_then(|budget| budget.overruns.as_ref()) {
            Some(known) if known.holds(position, limit as u64) => Ok(known.clone()),
            _ => Overruns::new(&mut self.finder()?, position, limit as u64)
                .map(Arc::new)
                .map_err(|OutOfFuel| MatchError::LimitExceeded(Limit::StepWork)),
        }
    }

    /// Keeps what fits, the fallback's next token and stop tokens. Tells whether the mask lost any.
    fn cut(&self, fallback: &Fallback, overruns: &Overruns, mask: &mut MaskWriter) -> bool {
        let spared = self.stop_tokens().iter().chain(fallback.rest().first());
        let spared = Vec::from_iter(spared.copied().filter(|&token| mask.contains(token)));
        mask.remove(&spared);
        let lost_any = mask.remove_mask(&overruns.misfits);
        mask.add(&spared);
        lost_any
    }
}

impl Settled {
    fn up_to(self, steps: usize) -> Self {
        Self { steps: self.steps.min(steps), first_cut: self.first_cut.filter(|&cut| cut < steps) }
    }
}

impl BudgetStep {
    /// The tokens that are left after the next one.
    fn limit(&self) -> usize {
        self.deadline.saturating_sub(self.step + 1)
    }
}

impl Fallback {
    fn new(completion: Completion) -> Self {
        Self { completion, taken: 0, narrows: OnceLock::new() }
    }

    fn rest(&self) -> &[u32] {
        &self.completion[self.taken..]
    }
}

fn fitting(completion: Completion, given: usize) -> Result<Completion, MatchError> {
    match completion.len() {
        needed if needed > given => Err(MatchError::BudgetTooSmall { given, needed }),
        _ => Ok(completion),
    }
}
