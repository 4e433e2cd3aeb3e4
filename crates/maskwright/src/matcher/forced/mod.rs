//! What the constraint forces next.
//!
//! A [`run`] of bytes is forced where each is the only one that can come. Its [`spelling`] in tokens
//! is kept as far as no text after it could change that.

mod run;
mod spelling;

use std::borrow::Cow;

use self::run::{Run, next_bytes};
use self::spelling::Lead;
use super::GrammarMatcher;
use super::history::{Input, LONGEST_REPLAYED};
use crate::lexeme::string::bits;

/// A tokenizer splits text by what came before it, so it is shown this much of that.
const CONTEXT_STEPS: usize = 4;
const CONTEXT_BYTES: usize = 256;

impl GrammarMatcher {
    /// The bytes that every valid text goes on with, up to 1,024 of them. They may end inside a
    /// character, and they end before a special token. The matcher does not advance, and
    /// [`accept_bytes`](Self::accept_bytes) takes them. So there are none where they would split a token
    /// that a budget cannot do without.
    pub fn forced_bytes(&self) -> Vec<u8> {
        let Run { bytes, .. } = self.forced_run(LONGEST_REPLAYED);
        let has_room =
            self.budget.is_none() || bytes.is_empty() || self.clone().accept_bytes(&bytes).is_ok();
        if has_room { bytes } else { Vec::new() }
    }

    /// The tokens that an engine may append without asking the model. The matcher does not advance,
    /// and [`accept_tokens`](Self::accept_tokens) takes them all.
    ///
    /// `tokenize` is the model's own tokenizer, adding no special tokens. The result spells the
    /// [forced bytes](Self::forced_bytes) as it does, up to the last point that no longer token
    /// could span. A special or stop token is included where nothing else can come. Ids that do not
    /// spell the text are dropped, so a tokenizer that fails may return none.
    pub fn forced_tokens(&self, mut tokenize: impl FnMut(&str) -> Vec<u32>) -> Vec<u32> {
        let (mut fork, mut forced, mut room) = (Cow::Borrowed(self), Vec::new(), LONGEST_REPLAYED);
        while room > 0 && !fork.is_stopped() {
            let (grammar, run) = (&*self.grammar.0, fork.forced_run(room));
            let tokens = if !run.bytes.is_empty() {
                spelling::safe_tokens(&run, &fork.lead(), grammar, &mut tokenize)
            } else if next_bytes(&run.end).next().is_none() {
                Vec::from_iter(fork.to_mut().only_token())
            } else {
                break;
            };
            let mut spelt = 0;
            for &token in &tokens {
                let text = grammar.masker.vocabulary.text_in_output(token, fork.is_first());
                if fork.is_stopped() || fork.to_mut().accept_token(token).is_err() {
                    return forced;
                }
                forced.push(token);
                spelt += text.map_or(0, <[u8]>::len);
            }
            if tokens.is_empty() || spelt < run.bytes.len() {
                break;
            }
            room = room.saturating_sub(spelt.max(1));
        }
        forced
    }

    fn forced_run(&self, longest: usize) -> Run {
        let longest = if self.is_stopped() { 0 } else { longest };
        Run::new(self.history.state().in_text(), longest)
    }

    fn is_first(&self) -> bool {
        self.history.state().is_first()
    }

    /// The token in the next mask, if there is only one. A first token that decodes to nothing would
    /// only put it off.
    fn only_token(&mut self) -> Option<u32> {
        let mut mask = vec![0_u32; self.grammar.vocabulary().mask_words()];
        self.fill_next_token_bitmask(&mut mask).ok()?;
        let words = (0..).step_by(32).zip(mask);
        let tokens = words.flat_map(|(first, word)| bits(word.into()).map(move |bit| first + bit));
        let (vocabulary, is_first) = (self.grammar.vocabulary(), self.is_first());
        let mut tokens = tokens.filter(|&id| vocabulary.text_in_output(id, is_first) != Some(b""));
        tokens.next().filter(|_| tokens.next().is_none())
    }

    fn lead(&self) -> Lead {
        if self.is_first() { Lead::DroppedSpace } else { Lead::Text(self.context()) }
    }

    /// The end of the text so far, from the start of a character, and after any special token.
    fn context(&self) -> Vec<u8> {
        let mut context = Vec::new();
        let skipped = self.history.steps().saturating_sub(CONTEXT_STEPS);
        for (step, input) in (skipped..).zip(self.history.inputs_after(skipped)) {
            let text = match &input {
                Input::Token(token) | Input::Marker(token) => {
                    self.grammar.vocabulary().text_in_output(*token, self.history.is_first(step))
                }
                Input::Bytes(bytes) => {
                    Some(&bytes.text[bytes.text.len().saturating_sub(CONTEXT_BYTES)..])
                }
            };
            if text.is_none_or(|text| text.len() >= CONTEXT_BYTES) {
                context.clear();
            }
            context.extend(text.unwrap_or_default());
        }
        context.into_iter().skip_while(|byte| (0x80..0xC0).contains(byte)).collect()
    }
}
