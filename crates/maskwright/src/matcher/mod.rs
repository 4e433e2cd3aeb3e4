//! Follows one sequence through a grammar.
//!
//! A matcher is a [`History`] of the machine's positions, one for each accepted token. A mask is the
//! [mask engine](crate::mask)'s for the last position. A budget may then take tokens out of it, and
//! stop tokens, which no machine knows of, are set last.
//!
//! ```text
//! regex `ab+`     accept `a`, `b`      rollback(1)
//! history         start, a, ab         start, a
//! next mask       `b`, <eos>           `b`
//! ```
//!
//! This file has masks, steps and rollback. Each of the others adds one ability.

mod budget;
mod checkpoints;
mod completion;
mod dump;
mod explain;
mod forced;
mod history;
mod json_events;
mod message;
mod resume;
mod speculation;
mod stream;

use std::fmt;
use std::sync::Arc;

use self::budget::TokenBudget;
use self::history::{History, Input};
pub use self::resume::TokensError;
pub use self::speculation::DraftNode;
use self::stream::Stream;
use crate::compiled::CompiledGrammar;
use crate::error::{Limit, MatchError, Refusal};
use crate::machine::Position;
use crate::mask::{Exactness, MaskScratch, MaskWriter};
use crate::output::message::MessageReader;
use crate::output::stream::Scanner;
use crate::support::OutOfFuel;

/// Follows one sequence through a [`CompiledGrammar`], and says which tokens may come next.
///
/// A call that fails changes nothing. `clone` forks the sequence, at a cost that does not depend on
/// its length.
///
/// ```
/// use maskwright::{Constraint, GrammarCompiler, GrammarMatcher, Vocabulary};
///
/// let tokens = ["<eos>", "a", "b", "ab"].map(Vec::from).to_vec();
/// let compiler = GrammarCompiler::new(Vocabulary::builder(tokens).stop_tokens([0]).build()?);
/// let mut matcher = GrammarMatcher::new(&compiler.compile(&Constraint::regex("ab+"))?);
/// let mut mask = [0];
///
/// matcher.fill_next_token_bitmask(&mut mask)?;
/// assert_eq!(mask, [0b1010]); // "a" or "ab"
/// matcher.accept_token(3)?;
/// matcher.fill_next_token_bitmask(&mut mask)?;
/// assert_eq!(mask, [0b0101]); // "b" or the stop token
/// assert!(matcher.accept_token(1).is_err());
/// matcher.rollback(1)?;
/// assert!(!matcher.can_stop());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
pub struct GrammarMatcher {
    grammar: CompiledGrammar,
    history: History,
    /// Stop tokens accepted, each of them one step.
    stops: usize,
    /// The first of them, if there are any. As a marker, it is the end of the text.
    first_stop: u32,
    /// In place of the vocabulary's.
    own_stop_tokens: Option<Arc<[u32]>>,
    scratch: MaskScratch,
    /// Each from the first time that it is asked for.
    json_stream: Option<Box<Stream<Scanner>>>,
    message_stream: Option<Box<Stream<MessageReader>>>,
    budget: Option<Box<TokenBudget>>,
}

/// What a token does.
enum Effect {
    Text(Position),
    /// A stop token that the constraint spells out, with more to come after it.
    Marker(Position),
    Stop,
}

impl GrammarMatcher {
    /// A matcher at the start of an output that is decoded by itself.
    ///
    /// Where the vocabulary [drops a leading space](crate::Vocabulary::drops_leading_space), the
    /// first token is read without it: `▁yes` begins the text `yes`.
    pub fn new(grammar: &CompiledGrammar) -> Self {
        Self::starting(grammar, grammar.vocabulary().drops_leading_space())
    }

    /// A matcher at the start of a text that is decoded together with what came before it, such as
    /// a prompt. Its first token keeps a leading space, as any other does.
    pub fn after_prefix(grammar: &CompiledGrammar) -> Self {
        Self::starting(grammar, false)
    }

    fn starting(grammar: &CompiledGrammar, drops_space: bool) -> Self {
        Self {
            grammar: grammar.clone(),
            history: History::new(&grammar.0.machine, drops_space),
            stops: 0,
            first_stop: 0,
            own_stop_tokens: None,
            scratch: MaskScratch::new(grammar.0.masker.memos.of(grammar.0.id)),
            json_stream: None,
            message_stream: None,
            budget: None,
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
        let (mask, mut exactness) = (&mut MaskWriter::new(mask), Exactness::Exact);
        if self.is_stopped() {
            mask.clear();
        } else {
            let (position, scratch) = (self.history.state(), &mut self.scratch);
            let filled = grammar.masker.fill(position, scratch, mask);
            exactness = filled.map_err(|OutOfFuel| {
                mask.clear();
                MatchError::LimitExceeded(Limit::StepWork)
            })?;
            self.narrow(mask).inspect_err(|_| mask.clear())?;
        }
        let can_stop = self.can_stop();
        for &token in self.stop_tokens() {
            mask.set(token, can_stop || mask.contains(token) && self.allows_token(token));
        }
        match exactness {
            _ if can_stop || !mask.is_empty() => Ok(()),
            Exactness::Exact => Err(MatchError::VocabularyLacksByte),
            Exactness::Limited(limit) => Err(MatchError::LimitExceeded(limit)),
        }
    }

    /// Advances by one token. That is one step for [`rollback`](Self::rollback), for a stop token too.
    ///
    /// A stop token that the constraint spells as a marker stops the sequence if the text is
    /// complete with it.
    pub fn accept_token(&mut self, token: u32) -> Result<(), MatchError> {
        let (position, input) = match self.after_token(token)? {
            Effect::Text(position) => (position, Input::Token(token)),
            Effect::Marker(position) => (position, Input::Marker(token)),
            Effect::Stop => {
                self.note_cut();
                self.first_stop = if self.is_stopped() { self.first_stop } else { token };
                self.stops += 1;
                return Ok(());
            }
        };
        self.spend_token(token, &position)?;
        self.history.push(position, input);
        Ok(())
    }

    /// Whether [`accept_token`](Self::accept_token) would take the token. Short of a limit or the end of
    /// a budget, it is much quicker than a mask.
    pub fn allows_token(&self, token: u32) -> bool {
        self.after_token(token)
            .is_ok_and(|it| matches!(it, Effect::Stop) || self.has_room_for(token))
    }

    /// Advances by some text, all of it or none. That is one step for [`rollback`](Self::rollback).
    ///
    /// Bytes never match a special token, and do not count towards a cap or a budget in tokens. To
    /// replay a model's output, accept its tokens. The bytes are text as it is decoded, so they
    /// lose no space.
    pub fn accept_bytes(&mut self, bytes: &[u8]) -> Result<(), MatchError> {
        if self.is_stopped() {
            return Err(MatchError::BytesRejected { offset: 0 });
        }
        let position = self.history.state().after(bytes);
        let position = position.map_err(|(offset, refusal)| {
            error_for(refusal, MatchError::BytesRejected { offset })
        })?;
        self.spend_bytes(bytes, &position)?;
        let input = Input::bytes(bytes, &position);
        self.history.push(position, input);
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
        let step = self.history.steps() - (steps - stops);
        self.rewind_budget(step);
        self.history.rewind(step, &self.grammar.0);
        self.rewind_streams();
        self.resume_budget();
        Ok(())
    }

    /// Goes back to the start of the text. The stop tokens stay as they were set, and a budget gets
    /// its tokens back.
    pub fn reset(&mut self) {
        self.stops = 0;
        self.rewind_budget(0);
        self.history = History::new(&self.grammar.0.machine, self.history.is_first(0));
        self.rewind_streams();
        self.resume_budget();
    }

    /// How many steps [`rollback`](Self::rollback) can undo.
    pub fn steps(&self) -> usize {
        self.history.steps() + self.stops
    }

    /// Whether the text is complete, so that a stop token may come.
    pub fn can_stop(&self) -> bool {
        self.is_stopped() || self.history.state().can_stop()
    }

    /// Whether a stop token was accepted.
    pub fn is_stopped(&self) -> bool {
        self.stops > 0
    }

    /// The tokens that end this sequence.
    pub fn stop_tokens(&self) -> &[u32] {
        self.own_stop_tokens.as_deref().unwrap_or_else(|| self.grammar.vocabulary().stop_tokens())
    }

    /// Uses these stop tokens in place of the vocabulary's. A stop token is read as text only where
    /// it is the marker that closes a tag or a tool call, and the whole text with it.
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
        if self.budget.is_none() {
            self.own_stop_tokens = Some(tokens);
            return Ok(());
        }
        let mut changed = Self { own_stop_tokens: Some(tokens), ..self.clone() };
        changed.renew_budget()?;
        *self = changed;
        Ok(())
    }

    #[inline]
    fn first_stop(&self) -> Option<u32> {
        self.is_stopped().then_some(self.first_stop)
    }

    /// Notes that steps were undone.
    #[inline]
    fn rewind_streams(&mut self) {
        let steps = self.steps();
        self.json_stream.iter_mut().for_each(|stream| stream.rewind(steps));
        self.message_stream.iter_mut().for_each(|stream| stream.rewind(steps));
    }

    #[inline]
    fn after_token(&self, token: u32) -> Result<Effect, MatchError> {
        let position = self.history.state();
        let refused = |refusal| error_for(refusal, MatchError::TokenRejected { token });
        let text = self.grammar.vocabulary().text_in_output(token, position.is_first());
        if !self.stop_tokens().contains(&self.in_range(token)?) {
            if self.is_stopped() {
                return Err(refused(Refusal::Rejected));
            }
            return match position.after_token(token, text, false) {
                Err(Refusal::Limit(limit)) if self.is_in_grammars_mask(token) => {
                    Ok(Effect::Text(Position::PastLimit(limit)))
                }
                next => next.map(Effect::Text).map_err(refused),
            };
        }
        if self.can_stop() {
            return Ok(Effect::Stop);
        }
        let next = position.after_token(token, text, true).map_err(refused)?;
        match next.can_stop() {
            true => Ok(Effect::Stop),
            // Other tokens can spell the same text, and go on.
            false if text.is_some() => Err(refused(Refusal::Rejected)),
            false => Ok(Effect::Marker(next)),
        }
    }

    /// A grammar's mask shares its work among stacks, so it cannot tell that a step will be too much. A
    /// token that it allows is taken all the same, and the limit fails the next mask.
    #[cold]
    fn is_in_grammars_mask(&self, token: u32) -> bool {
        let mut words = vec![0; self.grammar.vocabulary().mask_words()];
        matches!(self.history.state().in_text(), Position::Grammar(..))
            && self.clone().fill_next_token_bitmask(&mut words).is_ok()
            && words[token as usize / 32] >> (token % 32) & 1 == 1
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

fn error_for(refusal: Refusal, rejection: MatchError) -> MatchError {
    match refusal {
        Refusal::Rejected => rejection,
        Refusal::Limit(limit) => MatchError::LimitExceeded(limit),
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
