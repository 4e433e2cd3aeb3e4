//! A short suffix that makes the text valid.

use super::GrammarMatcher;
use crate::budget::Completion;
use crate::error::{Limit, MatchError};

impl GrammarMatcher {
    /// A short text that makes the text so far valid, for output that was cut off. It is empty if
    /// the text is valid already.
    ///
    /// It may start in the middle of a character. A marker that is a special token is spelt out.
    pub fn completion(&self) -> Result<Vec<u8>, MatchError> {
        let mut tokens = self.completion_tokens()?;
        let Some(stop) = tokens.pop() else { return Ok(Vec::new()) };
        let mut fork = self.without_budget();
        tokens.iter().try_for_each(|&token| fork.accept_token(token))?;
        if !fork.can_stop() {
            // The stop token also closes a tag, unless a limit hides that the text is complete.
            fork.accept_token(stop).map_err(|_| MatchError::LimitExceeded(Limit::StepWork))?;
            tokens.push(stop);
        }
        let texts = (self.history.steps()..).zip(tokens).flat_map(|(step, token)| {
            self.grammar.vocabulary().bytes_in_output(token, self.history.is_first(step))
        });
        Ok(texts.copied().collect())
    }

    /// The tokens of the [`completion`](Self::completion), and then a stop token. They fit a token
    /// budget. There are none once the sequence has stopped.
    pub fn completion_tokens(&self) -> Result<Vec<u32>, MatchError> {
        if self.is_stopped() {
            return Ok(Vec::new());
        }
        self.planned_completion()
            .map_or_else(|| Ok(self.shortest_completion()?.to_vec()), |it| Ok(it.to_vec()))
    }

    /// The shorter of this position's own completion and the one that a budget holds in reserve.
    pub(super) fn shortest_completion(&self) -> Result<Completion, MatchError> {
        let own = self.planner()?.completion(self.history.state());
        match self.planned_completion() {
            Some(planned) if own.as_ref().map_or(true, |own| planned.len() < own.len()) => {
                Ok(planned.into())
            }
            _ => own,
        }
    }
}
