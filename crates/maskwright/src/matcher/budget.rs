//! Ends the text within a number of tokens.
//!
//! Far from the end, the grammar's reserve shows that every token leaves room to finish. Nearer, each
//! step holds a plan: an ending that fits. A token is then allowed if it is the plan's next, or has
//! an ending of its own that fits, which becomes the plan.

use std::sync::{Arc, OnceLock};

use rpds::ListSync;

use super::GrammarMatcher;
use super::history::Input;
use crate::budget::{Ending, Survey};
use crate::error::{Limit, MatchError};
use crate::machine::Position;
use crate::support::OutOfFuel;

#[derive(Clone)]
pub struct TokenBudget {
    /// The latest first. A step has a mark if it has a plan, or moves the deadline.
    marks: ListSync<Mark>,
    /// Whether the reserve holds for the vocabulary.
    has_every_byte: bool,
    /// The latest one. It serves again for as long as a string goes on.
    survey: Option<Arc<Survey>>,
}

pub struct Mark {
    step: usize,
    /// The step by which the sequence has stopped.
    deadline: usize,
    plan: Option<Plan>,
}

struct Plan {
    ending: Ending,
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
        let mut mark = Mark { step, deadline: step.saturating_add(tokens), plan: None };
        if !(has_every_byte && self.is_far(position, tokens)?) {
            mark.plan = Some(Plan::new(fitting(self.shortest_ending()?, tokens)?));
        }
        let mut marks = self.budget.take().map(|budget| budget.marks).unwrap_or_default();
        if marks.first().is_some_and(|latest| latest.step == step) {
            marks.drop_first_mut();
        }
        marks.push_front_mut(mark);
        self.budget = Some(Box::new(TokenBudget { marks, has_every_byte, survey: None }));
        Ok(())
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
        let mut marks = self.budget.iter().flat_map(|budget| &budget.marks);
        let mut earlier = None;
        marks.any(|mark| {
            let Some(plan) = &mark.plan else { return false };
            *plan.narrows.get_or_init(|| {
                let grammar = &*self.grammar.0;
                let earlier = earlier.get_or_insert_with(|| self.history.clone());
                earlier.rewind(mark.step, grammar);
                let position = earlier.state();
                let mut mask = vec![0; grammar.masker.vocabulary.mask_words()];
                let workspace = &mut self.workspace.clone();
                let filled = grammar.masker.fill(position, workspace, &mut mask);
                // Past a limit the answer is not known, and the client is better warned.
                match (filled, self.survey(mark, position)) {
                    (Ok(_), Ok(survey)) => self.cut(plan, &survey, &mut mask),
                    _ => true,
                }
            })
        })
    }

    /// Takes the tokens that do not fit out of the mask of the current position.
    #[inline]
    pub(super) fn narrow(&mut self, mask: &mut [u32]) -> Result<(), MatchError> {
        let Some((mark, plan)) = self.current_plan() else { return Ok(()) };
        let survey = self.survey(mark, self.history.state())?;
        let narrows = self.cut(plan, &survey, mask);
        plan.narrows.get_or_init(|| narrows);
        self.budget.iter_mut().for_each(|budget| budget.survey = Some(survey.clone()));
        Ok(())
    }

    /// Whether the budget has room for a token that the constraint allows.
    #[inline]
    pub(super) fn has_room_for(&self, token: u32) -> bool {
        self.current_plan()
            .is_none_or(|(mark, plan)| self.ending_after(mark, plan, token).is_some())
    }

    /// The mark of the step that `token` would take to `next`, if it needs one.
    #[inline]
    pub(super) fn mark_after_token(
        &self,
        token: u32,
        next: &Position,
    ) -> Result<Option<Mark>, MatchError> {
        let Some(latest) = self.latest_mark() else { return Ok(None) };
        let (step, deadline) = (self.history.steps() + 1, latest.deadline);
        let left = deadline.saturating_sub(step);
        let planned = self.current_plan().map(|(mark, plan)| {
            self.ending_after(mark, plan, token).ok_or(MatchError::TokenRejected { token })
        });
        let planned = planned.transpose()?;
        if self.needs_no_plan(next, left)? {
            return Ok(None);
        }
        let (ending, taken) = match planned {
            Some(planned) => planned,
            None => (self.finder()?.ending(next)?, 0),
        };
        Ok(Some(Mark { step, deadline, plan: Some(Plan { taken, ..Plan::new(ending) }) }))
    }

    /// The mark of a step that takes bytes to `next`. They cost no token.
    pub(super) fn mark_after_bytes(&self, next: &Position) -> Result<Option<Mark>, MatchError> {
        let (Some(latest), Some(left)) = (self.latest_mark(), self.remaining_tokens()) else {
            return Ok(None);
        };
        let (step, deadline) = (self.history.steps() + 1, latest.deadline.saturating_add(1));
        let mut mark = Mark { step, deadline, plan: None };
        if !self.needs_no_plan(next, left)? {
            mark.plan = Some(Plan::new(fitting(self.finder()?.ending(next)?, left)?));
        }
        Ok(Some(mark))
    }

    #[inline]
    pub(super) fn push_mark(&mut self, mark: Option<Mark>) {
        if let (Some(budget), Some(mark)) = (&mut self.budget, mark) {
            budget.marks.push_front_mut(mark);
        }
    }

    /// Drops the marks after `step`. If the budget was set later, returns the tokens that it has at
    /// `step`, and the way that was planned from there, if that is known.
    pub(super) fn rewind_budget(&mut self, step: usize) -> Option<(usize, Option<Ending>)> {
        let marks = &mut self.budget.as_mut()?.marks;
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
        let plan = first.plan.as_ref().filter(|_| tokens.len() == first.step - step);
        tokens.extend(plan.iter().flat_map(|plan| plan.rest()));
        Some((left, plan.map(|_| tokens.into())))
    }

    /// Starts the budget again at the current step, with what [`Self::rewind_budget`] gave.
    pub(super) fn restart_budget(&mut self, (left, way): (usize, Option<Ending>)) {
        let (step, position) = (self.history.steps(), self.history.state());
        let own = || self.finder().and_then(|mut finder| finder.ending(position)).ok();
        let ending = match self.needs_no_plan(position, left) {
            Ok(true) => None,
            _ => own().into_iter().chain(way).min_by_key(|ending| ending.len()),
        };
        // Bytes that were undone give no tokens back, and a rollback cannot be refused.
        let left = ending.as_ref().map_or(left, |ending| left.max(ending.len()));
        let plan = ending.map(Plan::new);
        let marks = ListSync::new_sync().push_front(Mark {
            step,
            deadline: step.saturating_add(left),
            plan,
        });
        self.budget.iter_mut().for_each(|budget| budget.marks = marks.clone());
    }

    /// The tokens that the budget holds in reserve at this step.
    pub(super) fn planned_ending(&self) -> Option<&[u32]> {
        self.current_plan().map(|(_, plan)| plan.rest())
    }

    #[inline]
    fn latest_mark(&self) -> Option<&Mark> {
        self.budget.as_ref()?.marks.first()
    }

    #[inline]
    fn current_plan(&self) -> Option<(&Mark, &Plan)> {
        let mark = self.latest_mark().filter(|mark| mark.step == self.history.steps())?;
        Some((mark, mark.plan.as_ref()?))
    }

    #[inline]
    fn needs_no_plan(&self, position: &Position, left: usize) -> Result<bool, MatchError> {
        let has_every_byte = self.budget.as_ref().is_some_and(|budget| budget.has_every_byte);
        Ok(has_every_byte && self.is_far(position, left)?)
    }

    /// Whether the reserve fits after any token.
    #[inline]
    fn is_far(&self, position: &Position, left: usize) -> Result<bool, MatchError> {
        let grammar = &*self.grammar.0;
        Ok(grammar.guide()?.reserve(position, grammar.masker.stride()) < left as u64)
    }

    /// An ending that fits after the token, and how many of its tokens are taken.
    fn ending_after(&self, mark: &Mark, plan: &Plan, token: u32) -> Option<(Ending, usize)> {
        if plan.rest().first() == Some(&token) {
            return Some((plan.ending.clone(), plan.taken + 1));
        }
        let ending = self.finder().ok()?.ending_after(self.history.state(), token)?;
        // In a string the ending stays the same, and need not be kept again at each step.
        let shared = if ending == plan.ending { plan.ending.clone() } else { ending };
        (shared.len() <= mark.limit()).then_some((shared, 0))
    }

    fn survey(&self, mark: &Mark, position: &Position) -> Result<Arc<Survey>, MatchError> {
        let limit = mark.limit();
        match self.budget.as_ref().and_then(|budget| budget.survey.as_ref()) {
            Some(known) if known.holds(position, limit as u64) => Ok(known.clone()),
            _ => Survey::new(&mut self.finder()?, position, limit as u64)
                .map(Arc::new)
                .map_err(|OutOfFuel| MatchError::LimitExceeded(Limit::StepWork)),
        }
    }

    /// Keeps what fits, the plan's next token and stop tokens. Tells whether the mask lost any.
    fn cut(&self, plan: &Plan, survey: &Survey, mask: &mut [u32]) -> bool {
        let spared = self.stop_tokens().iter().chain(plan.rest().first());
        let spared = Vec::from_iter(spared.filter_map(|&token| {
            let (word, bit) = (token as usize / 32, 1 << (token % 32));
            let was_set = mask[word] & bit != 0;
            mask[word] &= !bit;
            was_set.then_some((word, bit))
        }));
        let mut lost = 0;
        for (word, misfits) in mask.iter_mut().zip(&survey.misfits) {
            lost |= *word & misfits;
            *word &= !misfits;
        }
        spared.into_iter().for_each(|(word, bit)| mask[word] |= bit);
        lost != 0
    }
}

impl Mark {
    /// The tokens that are left after the next one.
    fn limit(&self) -> usize {
        self.deadline.saturating_sub(self.step + 1)
    }
}

impl Plan {
    fn new(ending: Ending) -> Self {
        Self { ending, taken: 0, narrows: OnceLock::new() }
    }

    fn rest(&self) -> &[u32] {
        &self.ending[self.taken..]
    }
}

fn fitting(ending: Ending, given: usize) -> Result<Ending, MatchError> {
    match ending.len() {
        needed if needed > given => Err(MatchError::BudgetTooSmall { given, needed }),
        _ => Ok(ending),
    }
}
