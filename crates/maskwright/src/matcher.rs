//! Follows one sequence through a grammar.

use std::fmt;
use std::sync::Arc;

use crate::automaton::{Context, State};
use crate::compiler::CompiledGrammar;
use crate::error::MatchError;
use crate::history::History;
use crate::mask::{Memo, Scratch};

/// Follows one sequence through a [`CompiledGrammar`], and says which tokens may come next.
///
/// A call that fails changes nothing. `clone` forks the sequence, at a cost that does not depend on
/// its length.
pub struct GrammarMatcher {
    grammar: CompiledGrammar,
    history: History,
    /// Stop tokens accepted, each of them one step.
    stops: usize,
    /// In place of the vocabulary's.
    own_stop_tokens: Option<Arc<[u32]>>,
    memo: Arc<Memo>,
    scratch: Scratch,
}

impl GrammarMatcher {
    /// A matcher at the start of the text.
    pub fn new(grammar: &CompiledGrammar) -> Self {
        Self {
            grammar: grammar.clone(),
            history: History::new(State::start(&grammar.0.automaton)),
            stops: 0,
            own_stop_tokens: None,
            memo: grammar.0.masker.memos.of(grammar.0.id),
            scratch: Scratch::default(),
        }
    }

    /// The grammar that this follows.
    pub fn grammar(&self) -> &CompiledGrammar {
        &self.grammar
    }

    /// Writes the tokens that may come next: token `t` is bit `t % 32` of word `t / 32`.
    ///
    /// `mask` needs [`Vocabulary::mask_words`](crate::Vocabulary::mask_words) words, and any further
    /// ones are cleared. A bit is set exactly when [`accept_token`](Self::accept_token) would take the
    /// token. After a stop token, only stop tokens are set.
    pub fn fill_next_token_bitmask(&mut self, mask: &mut [u32]) -> Result<(), MatchError> {
        let grammar = &*self.grammar.0;
        let (given, needed) = (mask.len(), grammar.masker.vocabulary.mask_words());
        let (mask, spare) =
            mask.split_at_mut_checked(needed).ok_or(MatchError::MaskTooShort { given, needed })?;
        spare.fill(0);
        let mut limit = None;
        if self.is_stopped() {
            mask.fill(0);
        } else {
            limit = grammar.masker.fill(
                &grammar.automaton,
                self.history.state(),
                &mut self.memo,
                &mut self.scratch,
                mask,
            );
        }
        let can_stop = self.can_stop();
        for &token in self.stop_tokens() {
            let word = &mut mask[token as usize / 32];
            *word = *word & !(1 << (token % 32)) | u32::from(can_stop) << (token % 32);
        }
        if can_stop
            || mask.chunks(16).any(|words| words.iter().fold(0, |any, word| any | word) != 0)
        {
            return Ok(());
        }
        Err(limit.map_or(MatchError::VocabularyLacksByte, MatchError::LimitExceeded))
    }

    /// Advances by one token. That is one step for [`rollback`](Self::rollback), for a stop token too.
    pub fn accept_token(&mut self, token: u32) -> Result<(), MatchError> {
        match self.after_token(token)? {
            Some(state) => self.history.push(state, Some(token)),
            None => self.stops += 1,
        }
        Ok(())
    }

    /// Whether [`accept_token`](Self::accept_token) would take the token. It is much quicker than a mask.
    pub fn allows_token(&self, token: u32) -> bool {
        self.after_token(token).is_ok()
    }

    /// Advances by some text, all of it or none. That is one step for [`rollback`](Self::rollback).
    pub fn accept_bytes(&mut self, bytes: &[u8]) -> Result<(), MatchError> {
        if self.is_stopped() {
            return Err(MatchError::BytesRejected { offset: 0 });
        }
        let state = self.after(bytes, |offset| MatchError::BytesRejected { offset })?;
        self.history.push(state, None);
        Ok(())
    }

    /// Undoes the last `steps` accepted tokens or texts.
    pub fn rollback(&mut self, steps: usize) -> Result<(), MatchError> {
        let available = self.steps();
        if steps > available {
            return Err(MatchError::RollbackTooFar { requested: steps, available });
        }
        let stops = steps.min(self.stops);
        self.stops -= stops;
        let grammar = &*self.grammar.0;
        self.history.pop(steps - stops, |state, token| {
            let text = grammar.masker.vocabulary.text(token).unwrap_or_default();
            state
                .after(text, &mut Context::new(&grammar.automaton))
                .expect("the token was accepted in this state")
        });
        Ok(())
    }

    /// Goes back to the start of the text. The stop tokens stay as they were set.
    pub fn reset(&mut self) {
        self.history = History::new(State::start(&self.grammar.0.automaton));
        self.stops = 0;
    }

    /// How many steps [`rollback`](Self::rollback) can undo.
    pub fn steps(&self) -> usize {
        self.history.steps() + self.stops
    }

    /// Whether the text is complete, so that a stop token may come.
    pub fn can_stop(&self) -> bool {
        self.history.state().can_stop(&self.grammar.0.automaton)
    }

    /// Whether a stop token was accepted.
    pub fn is_stopped(&self) -> bool {
        self.stops > 0
    }

    /// The tokens that end this sequence.
    pub fn stop_tokens(&self) -> &[u32] {
        self.own_stop_tokens.as_deref().unwrap_or_else(|| self.grammar.vocabulary().stop_tokens())
    }

    /// Uses these stop tokens in place of the vocabulary's. A stop token is never read as text.
    pub fn set_stop_tokens(
        &mut self,
        tokens: impl IntoIterator<Item = u32>,
    ) -> Result<(), MatchError> {
        let tokens = tokens
            .into_iter()
            .map(|token| self.in_range(token))
            .collect::<Result<Arc<[u32]>, _>>()?;
        if tokens.is_empty() {
            return Err(MatchError::NoStopToken);
        }
        self.own_stop_tokens = Some(tokens);
        Ok(())
    }

    /// The state after a token, or `None` after a stop token.
    #[inline]
    fn after_token(&self, token: u32) -> Result<Option<State>, MatchError> {
        let rejected = MatchError::TokenRejected { token };
        if self.stop_tokens().contains(&self.in_range(token)?) {
            return if self.can_stop() { Ok(None) } else { Err(rejected) };
        }
        match self.grammar.vocabulary().text(token) {
            Some(text) if !self.is_stopped() => self.after(text, |_| rejected).map(Some),
            _ => Err(rejected),
        }
    }

    #[inline]
    fn after(
        &self,
        bytes: &[u8],
        rejected: impl FnOnce(usize) -> MatchError,
    ) -> Result<State, MatchError> {
        let mut cx = Context::new(&self.grammar.0.automaton);
        let state = self.history.state().after(bytes, &mut cx);
        state.map_err(|offset| cx.limit.map_or_else(|| rejected(offset), MatchError::LimitExceeded))
    }

    fn in_range(&self, token: u32) -> Result<u32, MatchError> {
        let width = self.grammar.vocabulary().logits_width();
        if (token as usize) < width {
            Ok(token)
        } else {
            Err(MatchError::TokenOutOfRange { token, width })
        }
    }
}

impl Clone for GrammarMatcher {
    fn clone(&self) -> Self {
        Self {
            grammar: self.grammar.clone(),
            history: self.history.clone(),
            stops: self.stops,
            own_stop_tokens: self.own_stop_tokens.clone(),
            memo: self.memo.clone(),
            scratch: Scratch::default(),
        }
    }
}

impl fmt::Debug for GrammarMatcher {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("GrammarMatcher")
            .field("steps", &self.steps())
            .field("is_stopped", &self.is_stopped())
            .finish_non_exhaustive()
    }
}
