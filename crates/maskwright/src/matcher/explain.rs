//! Why a matcher refuses a token or a text.

use super::GrammarMatcher;
use super::history::Input;
use crate::error::{MatchError, Refusal};
use crate::machine::Position;
use crate::output::explanation::{Explanation, Obstacle, Output};

impl GrammarMatcher {
    /// Why [`accept_token`](Self::accept_token) would refuse the token, or `None` if it would take it.
    ///
    /// This reads the constraint and the whole output again, so it is for failures, not for every step.
    pub fn explain_token(&self, token: u32) -> Option<Explanation> {
        let error = self.clone().accept_token(token).err()?;
        let position = self.history.state();
        let offered = self.grammar.vocabulary().text_in_output(token, position.is_first());
        let offered = offered.unwrap_or_default();
        let refused_at = position.after(offered).err().map(|(offset, _)| offset);
        let (taken, obstacle) = match (error, refused_at) {
            (MatchError::TokenOutOfRange { .. }, _) => (0, Obstacle::TokenOutOfRange(token)),
            _ if self.is_stopped() => (0, Obstacle::Stopped),
            (MatchError::LimitExceeded(limit), at) => (at.unwrap_or(0), Obstacle::Limit(limit)),
            _ if self.after_token(token).is_ok() => (0, self.token_budget()),
            _ if self.stop_tokens().contains(&token) => (0, Obstacle::End),
            (_, Some(offset)) => (offset, Obstacle::Byte),
            (_, None) => (0, Obstacle::Token(token)),
        };
        Some(self.explanation(offered, taken, obstacle))
    }

    /// Why [`accept_bytes`](Self::accept_bytes) would refuse the text, or `None` if it would take it.
    ///
    /// Text past the refused byte makes the message better, so pass all that there is.
    pub fn explain_bytes(&self, bytes: &[u8]) -> Option<Explanation> {
        let error = self.clone().accept_bytes(bytes).err()?;
        let (taken, obstacle) = match self.history.state().after(bytes) {
            _ if self.is_stopped() => (0, Obstacle::Stopped),
            Ok(_) => match error {
                MatchError::LimitExceeded(limit) => (0, Obstacle::Limit(limit)),
                _ => (0, self.token_budget()),
            },
            Err((offset, Refusal::Rejected)) => (offset, Obstacle::Byte),
            Err((offset, Refusal::Limit(limit))) => (offset, Obstacle::Limit(limit)),
        };
        Some(self.explanation(bytes, taken, obstacle))
    }

    /// Why the text may not end here, or `None` if it [can stop](Self::can_stop).
    pub fn explain_stop(&self) -> Option<Explanation> {
        let obstacle = match self.history.state() {
            Position::PastLimit(limit) => Obstacle::Limit(*limit),
            _ => Obstacle::End,
        };
        (!self.can_stop()).then(|| self.explanation(&[], 0, obstacle))
    }

    fn token_budget(&self) -> Obstacle {
        Obstacle::TokenBudget { left: self.remaining_tokens().unwrap_or(0) }
    }

    fn explanation(&self, offered: &[u8], taken: usize, obstacle: Obstacle) -> Explanation {
        let (inputs, vocabulary) = (self.history.inputs_after(0), self.grammar.vocabulary());
        let steps = inputs.iter().enumerate().map(|(step, input)| match input {
            Input::Token(token) | Input::Marker(token) => {
                (vocabulary.bytes_in_output(*token, self.history.is_first(step)), Some(*token))
            }
            Input::Bytes(bytes) => (&*bytes.text, None),
        });
        let output = Output::new(steps, offered, taken, obstacle);
        Explanation::new(&self.grammar.0, self.history.state().in_text(), &output)
    }
}
