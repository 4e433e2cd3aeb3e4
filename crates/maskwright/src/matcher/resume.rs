//! Rebuilds a matcher from its tokens.

use super::GrammarMatcher;
use crate::compiled::CompiledGrammar;
use crate::error::MatchError;

/// Why a list of tokens was refused, and where in it.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("at position {position} of the tokens: {cause}")]
pub struct TokensError {
    /// The index of the first token that was refused.
    pub position: usize,
    /// Why it was.
    pub cause: MatchError,
}

impl GrammarMatcher {
    /// The matcher of a sequence that has produced `tokens`, for instance in another process.
    ///
    /// For a sequence [after a prefix](Self::after_prefix), or with stop tokens or a budget of its
    /// own, set up a new matcher that way, and then call [`accept_tokens`](Self::accept_tokens).
    pub fn resume(grammar: &CompiledGrammar, tokens: &[u32]) -> Result<Self, TokensError> {
        let mut matcher = Self::new(grammar);
        matcher.accept_tokens(tokens).map(|()| matcher)
    }

    /// Advances by all of the tokens, or by none. Each is one step for [`rollback`](Self::rollback).
    pub fn accept_tokens(&mut self, tokens: &[u32]) -> Result<(), TokensError> {
        for (position, &token) in tokens.iter().enumerate() {
            if let Err(cause) = self.accept_token(token) {
                self.rollback(position).expect("these steps were just taken");
                return Err(TokensError { position, cause });
            }
        }
        Ok(())
    }
}
