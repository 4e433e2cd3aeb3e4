//! Ends the text within a number of tokens.
//!
//! While a step's ceiling fits, every token leaves room to finish. Otherwise the step has a *plan*: a
//! completion that fits. A token is then allowed if it is the plan's next, or is known to have a
//! completion of its own that fits.

use std::sync::{Arc, OnceLock};

use rpds::ListSync;

use super::GrammarMatcher;
use super::history::Input;
use crate::budget::{Completion, Narrowing, Planner};
use crate::error::MatchError;
use crate::machine::Position;
use crate::mask::MaskWriter;

/// No sequence gets near the end of a larger budget.
const ENDLESS: u64 = u32::MAX as u64;

#[derive(Clone, Default)]
pub struct TokenBudget {
    /// The latest first. A step is marked if it moves the deadline, or needs a plan that is not its
    /// position's own completion.
    marks: ListSync<Mark>,
    /// Present if the current step's ceiling does not fit.
    narrowing: Option<OnceLock<Arc<Option<Narrowing>>>>,
    /// The first of the earlier steps whose mask lost a token.
    first_cut: Option<usize>,
}

pub struct Mark {
    step: usize,
    /// The step by which the sequence has stopped.
    deadline: usize,
    plan: Option<Plan>,
}

/// A completion, and how many of its tokens were taken.
#[derive(Clone)]
struct Plan(Completion, usize);

impl GrammarMatcher {
    /// Makes the sequence stop within this many more tokens, the stop token included, with a text
    /// that is complete and valid.
    ///
    /// A text that leaves 8 tokens or 5% of the budget, whichever is more, is not changed. Calling it
    /// again replaces the budget. A [`rollback`](Self::rollback) gives tokens back.
    ///
    /// A text that the budget ended is valid, but may be wrong. Use
    /// [`without_budget`](Self::without_budget) to learn whether it overrode the model.
    pub fn set_token_budget(&mut self, tokens: usize) -> Result<(), MatchError> {
        // Stop tokens are steps too, which a rollback gives back.
        let (step, tokens) = (self.history.steps(), tokens.saturating_add(self.stops));
        let mut mark = Mark { step, deadline: step.saturating_add(tokens), plan: None };
        let position = self.history.state().clone();
        let is_near = self.is_near(&position, tokens)?;
        if is_near {
            mark.plan = Some(Plan(fitting(self.shortest_completion()?, tokens)?, 0));
        }
        let budget = self.budget.get_or_insert_default();
        if budget.marks.first().is_some_and(|latest| latest.step == step) {
            budget.marks.drop_first_mut();
        }
        budget.marks.push_front_mut(mark);
        budget.narrowing = is_near.then(OnceLock::new);
        Ok(())
    }

    /// Sets what is left as a new budget, since its plans were spelt for other stop tokens.
    pub(super) fn renew_budget(&mut self) -> Result<(), MatchError> {
        let (Some(left), Some(budget)) = (self.remaining_tokens(), &mut self.budget) else {
            return Ok(());
        };
        **budget = TokenBudget { first_cut: budget.first_cut, ..TokenBudget::default() };
        self.set_token_budget(left)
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
        self.first_cut_step() != usize::MAX || self.cuts()
    }

    /// The first of the earlier steps at which a budget kept a token out, or `usize::MAX`.
    pub(super) fn first_cut_step(&self) -> usize {
        self.budget.as_ref().and_then(|budget| budget.first_cut).unwrap_or(usize::MAX)
    }

    /// Takes the tokens that do not fit out of the mask of the current position. It fails if that leaves
    /// none, which takes a limit.
    #[inline]
    pub(super) fn narrow(&self, mask: &mut MaskWriter) -> Result<(), MatchError> {
        let Some(narrowing) = self.narrowing() else { return Ok(()) };
        let planned = self.plan().and_then(|plan| plan.next()).filter(|&it| mask.contains(it));
        let lost_any = mask.remove_mask(&narrowing.misfits);
        mask.add(planned.as_slice());
        match &narrowing.completion {
            Err(error) if lost_any && mask.is_empty() => Err(error.clone()),
            _ => Ok(()),
        }
    }

    /// Whether the budget has room for a token that the constraint allows.
    #[inline]
    pub(super) fn has_room_for(&self, token: u32) -> bool {
        self.narrowing().is_none_or(|narrowing| {
            !narrowing.misfits.contains(token)
                || self.plan().and_then(|plan| plan.next()) == Some(token)
        })
    }

    /// Counts a token that leads to `next`, before the history has it.
    #[inline]
    pub(super) fn spend_token(&mut self, token: u32, next: &Position) -> Result<(), MatchError> {
        let Some(&Mark { deadline, .. }) = self.latest_mark() else { return Ok(()) };
        if !self.has_room_for(token) {
            return Err(MatchError::TokenRejected { token });
        }
        if cfg!(debug_assertions) {
            self.check_ceiling(next);
        }
        let step = self.history.steps() + 1;
        let is_near = self.is_near(next, deadline.saturating_sub(step))?;
        let plan = if is_near {
            self.plan_after(token, next, deadline.saturating_sub(step))?
        } else {
            None
        };
        self.advance(is_near, plan.map(|plan| Mark { step, deadline, plan: Some(plan) }));
        Ok(())
    }

    /// The same for bytes, which cost no token.
    pub(super) fn spend_bytes(&mut self, bytes: &[u8], next: &Position) -> Result<(), MatchError> {
        let (Some(&Mark { deadline, .. }), Some(left)) =
            (self.latest_mark(), self.remaining_tokens())
        else {
            return Ok(());
        };
        let (step, deadline) = (self.history.steps() + 1, deadline.saturating_add(1));
        let is_near = self.is_near(next, left)?;
        let plan = self.plan().filter(|_| bytes.is_empty());
        if is_near && plan.is_none() {
            fitting(self.planner()?.completion(next)?, left)?;
        }
        self.advance(is_near, Some(Mark { step, deadline, plan }));
        Ok(())
    }

    /// Notes whether the mask of a step that is being left lost a token.
    #[inline]
    pub(super) fn note_cut(&mut self) {
        if self.first_cut_step() == usize::MAX && self.cuts() {
            let step = self.history.steps();
            self.budget.iter_mut().for_each(|budget| budget.first_cut = Some(step));
        }
    }

    /// Drops the marks after `step`, before the history does. If the budget was set later, it then has
    /// the tokens since, and those as its plan.
    pub(super) fn rewind_budget(&mut self, step: usize) {
        let stop_tokens = self.own_stop_tokens.as_deref().unwrap_or_default();
        let Some(TokenBudget { marks, first_cut, .. }) = self.budget.as_deref_mut() else { return };
        *first_cut = first_cut.filter(|&cut| cut < step + self.stops);
        while marks.len() > 1 && marks.first().is_some_and(|mark| mark.step > step) {
            marks.drop_first_mut();
        }
        let Some(first) = marks.first().filter(|first| first.step > step) else { return };
        let undone = self.history.inputs_after(step).into_iter().take(first.step - step);
        let mut tokens = Vec::from_iter(undone.filter_map(|input| match input {
            Input::Token(token) | Input::Marker(token) => Some(token),
            Input::Bytes(_) => None,
        }));
        let deadline = (first.deadline - first.step).saturating_add(step + tokens.len());
        // They cannot be taken again if some were bytes, or have since become stop tokens.
        let can_repeat =
            tokens.len() == first.step - step && !tokens.iter().any(|it| stop_tokens.contains(it));
        let plan = first.plan.as_ref().filter(|_| can_repeat).map(|plan| {
            tokens.extend(plan.rest());
            Plan(tokens.into(), 0)
        });
        *marks = ListSync::new_sync().push_front(Mark { step, deadline, plan });
    }

    /// Goes on with the budget after the history was rewound.
    pub(super) fn resume_budget(&mut self) {
        let Some(&Mark { step, deadline, ref plan }) = self.latest_mark() else { return };
        let (has_plan, position) = (plan.is_some(), self.history.state().clone());
        let left = deadline.saturating_sub(self.history.steps());
        let is_near = self.is_near(&position, left).unwrap_or(true);
        self.budget.iter_mut().for_each(|budget| budget.narrowing = is_near.then(OnceLock::new));
        // Bytes that were undone give no tokens back, and a rollback cannot be refused.
        if is_near
            && !has_plan
            && step == self.history.steps()
            && let Ok(completion) = self.shortest_completion()
            && completion.len() > left
        {
            _ = self.set_token_budget(completion.len() - self.stops);
        }
    }

    /// The tokens that the budget holds in reserve at this step, unless they are the position's own.
    pub(super) fn planned_completion(&self) -> Option<&[u32]> {
        self.marked_plan().map(Plan::rest)
    }

    #[inline]
    fn advance(&mut self, is_near: bool, mark: Option<Mark>) {
        self.note_cut();
        if let Some(budget) = &mut self.budget {
            budget.narrowing = is_near.then(OnceLock::new);
            mark.into_iter().for_each(|mark| budget.marks.push_front_mut(mark));
        }
    }

    /// Whether the ceiling does not fit after the next token.
    #[inline]
    fn is_near(&mut self, position: &Position, left: usize) -> Result<bool, MatchError> {
        let planner = self.grammar.0.planner(self.own_stop_tokens.as_deref())?;
        Ok(left as u64 <= ENDLESS && planner.ceiling(position, &mut self.scratch) >= left as u64)
    }

    /// A ceiling that is too low would show only where a budget ends just there, so a debug build checks
    /// each against the completion after the token that came.
    fn check_ceiling(&mut self, next: &Position) {
        let Ok(planner) = self.grammar.0.planner(self.own_stop_tokens.as_deref()) else { return };
        let ceiling =
            planner.ceiling(self.history.state(), &mut self.scratch).min(planner.bound(next));
        let completion = planner.completion(next);
        assert!(
            ceiling == u64::MAX || completion != Err(MatchError::VocabularyLacksByte),
            "a ceiling has no completion"
        );
        let tokens = completion.unwrap_or_default();
        let text =
            || tokens.iter().flat_map(|&it| self.grammar.vocabulary().bytes_in_output(it, false));
        assert!(
            tokens.len() as u64 <= ceiling,
            "a ceiling of {ceiling} is below the {} tokens of {}",
            tokens.len(),
            Vec::from_iter(text().copied()).escape_ascii()
        );
    }

    /// The plan after a token that has room, unless that is the completion of `next`.
    #[cold]
    fn plan_after(
        &self,
        token: u32,
        next: &Position,
        left: usize,
    ) -> Result<Option<Plan>, MatchError> {
        let (planner, position) = (self.planner()?, self.history.state());
        if planner.bound(next) <= left as u64 {
            return Ok(None);
        }
        let own = planner.completion(next).ok().filter(|own| own.len() <= left);
        let followed = self.plan().filter(|plan| plan.next() == Some(token));
        let plan = match (followed.map(|Plan(tokens, taken)| Plan(tokens, taken + 1)), own) {
            (Some(plan), own) => {
                Some(plan).filter(|plan| own.is_none_or(|own| *own != *plan.rest()))
            }
            (None, Some(_)) => None,
            // A token is judged by its text, which may end a terminal otherwise than the whole token does.
            (None, None) => {
                let text = self.grammar.vocabulary().text_in_output(token, position.is_first());
                let next = text.and_then(|text| position.in_text().after(text).ok());
                next.and_then(|next| planner.completion(&next).ok()).map(|tokens| Plan(tokens, 0))
            }
        };
        debug_assert!(
            plan.as_ref().is_none_or(|plan| plan.rest().len() <= left),
            "a ceiling was too low"
        );
        Ok(plan)
    }

    #[inline]
    fn narrowing(&self) -> Option<&Narrowing> {
        let known = self.budget.as_ref()?.narrowing.as_ref().filter(|_| !self.is_stopped())?;
        let planner = self.planner().ok()?;
        let limit = self.remaining_tokens()?.saturating_sub(1) as u64;
        let narrowing = || planner.narrowing(self.history.state(), limit, &self.scratch);
        Option::as_ref(known.get_or_init(narrowing))
    }

    fn plan(&self) -> Option<Plan> {
        let own = || Some(Plan(self.narrowing()?.completion.clone().ok()?, 0));
        self.marked_plan().cloned().or_else(own)
    }

    fn marked_plan(&self) -> Option<&Plan> {
        self.latest_mark().filter(|mark| mark.step == self.history.steps())?.plan.as_ref()
    }

    /// Whether the current mask loses a token.
    #[inline]
    fn cuts(&self) -> bool {
        self.narrowing().is_some_and(|it| it.misfits.iter().any(|token| !self.has_room_for(token)))
    }

    #[inline]
    fn latest_mark(&self) -> Option<&Mark> {
        self.budget.as_ref()?.marks.first()
    }

    #[inline]
    pub(super) fn planner(&self) -> Result<Planner<'_>, MatchError> {
        self.grammar.0.planner(self.own_stop_tokens.as_deref())
    }
}

impl Plan {
    fn rest(&self) -> &[u32] {
        &self.0[self.1..]
    }

    fn next(&self) -> Option<u32> {
        self.rest().first().copied()
    }
}

fn fitting(completion: Completion, given: usize) -> Result<Completion, MatchError> {
    match completion.len() {
        needed if needed > given => Err(MatchError::BudgetTooSmall { given, needed }),
        _ => Ok(completion),
    }
}
