//! The tokens of a mask after which no completion is known to fit.
//!
//! It only sifts the tokens that the mask has. Most fit by a ceiling, at once or after their first bytes,
//! and the others are judged by the completion of the [class](Classes) that they end in. Once that has taken
//! too much work, the tokens that are left count as misfits. They are the rarest, since ids go up.

use std::sync::Arc;

use super::cache::Key;
use super::classes::Classes;
use super::grammar::Router;
use super::json::Stride;
use super::likeness::write_key;
use super::{Completion, CompletionFinder, Planner};
use crate::error::MatchError;
use crate::grammar::parser::{Parse, Scan};
use crate::machine::Position;
use crate::mask::{MaskScratch, MaskWriter, Reach, TokenMask};
use crate::support::Weigh;

/// With fewer tokens to spare than this, an answer is not promised to pass, so less work will do.
const TIGHT: u64 = 4;

pub struct Narrowing {
    pub misfits: TokenMask,
    /// That of the position itself.
    pub completion: Result<Completion, MatchError>,
}

impl Planner<'_> {
    /// All sequences at an equal position share it.
    pub fn completion(self, position: &Position) -> Result<Completion, MatchError> {
        let mut key = Key::of((self.grammar, self.stop_tokens));
        let key = write_key(position, true, &mut key).map(|()| key);
        (*self.cache.get_or_make(key, || {
            CompletionFinder::new(self, self.limits.mask_work()).completion(position)
        }))
        .clone()
    }

    /// For completions of at most `limit` tokens. All sequences at an equal position share it.
    pub fn narrowing(
        self,
        position: &Position,
        limit: u64,
        scratch: &MaskScratch,
    ) -> Arc<Narrowing> {
        let mut key = Key::of((self.grammar, limit, self.stop_tokens));
        let key = write_key(position, true, &mut key).map(|()| key);
        self.cache.get_or_make(key, || self.sift(position, limit, &mut scratch.clone()))
    }

    fn sift(self, position: &Position, limit: u64, scratch: &mut MaskScratch) -> Narrowing {
        let (masker, completion) = (self.masker, self.completion(position));
        let mut misfits = TokenMask::new(masker.vocabulary.mask_words());
        let words = &mut misfits.words_mut()[..masker.vocabulary.mask_words()];
        if masker.fill(position, scratch, &mut MaskWriter::new(words)).is_err() {
            return Narrowing { misfits, completion };
        }
        let is_tight = completion.as_ref().is_ok_and(|it| limit < it.len() as u64 + TIGHT);
        let work = if is_tight { self.limits.step_work } else { self.limits.mask_work() / 5 };
        let mut classes =
            Classes::new(CompletionFinder::new(self, work), position.in_text(), limit, work);
        classes.trusts_ceilings = self.beyond(position, scratch) <= limit;

        let Reach { plain_tokens, unquoted_tokens, .. } = masker.reach();
        let fits =
            |stride| classes.trusts_ceilings && self.within(position, stride, |_| true) <= limit;
        let mut ruled_out = None;
        if fits(Stride::Unquoted) {
            misfits.difference_with(unquoted_tokens);
        } else if let Some(fit) =
            fits(Stride::Plain).then_some(true).or_else(|| classes.verdict_on_plain_text())
        {
            match fit {
                true => misfits.difference_with(plain_tokens),
                false => ruled_out = Some(plain_tokens),
            }
        }
        // The tokens that a grammar does not read by their text alone.
        let mut wholes = Vec::new();
        if let Position::Grammar(parser, parse) = position.in_text() {
            wholes.extend(parser.whole_tokens.iter().map(|&(first, last)| first..=last));
            wholes.extend(parse.doubtful_tokens(parser).map(|token| token..=token));
            if !position.is_first() && !classes.trusts_ceilings {
                misfits.difference_with(&self.within_patterns(parse, limit));
            }
        }
        let mut suspects = misfits.clone();
        ruled_out.into_iter().for_each(|tokens| suspects.difference_with(tokens));
        for token in suspects.iter() {
            let (is_stop, is_plain) =
                (self.stop_tokens.contains(&token), plain_tokens.contains(token));
            let text = masker.vocabulary.text_in_output(token, position.is_first());
            let is_text = !is_stop && !wholes.iter().any(|it| it.contains(&token));
            let by_class = text.filter(|_| is_text).and_then(|it| classes.verdict(it, is_plain));
            let fits = by_class.unwrap_or_else(|| {
                let next = || position.after_token(token, text, is_stop);
                // Only as a marker with more to come does a stop token need room after it.
                is_stop
                    && (text.is_some()
                        || position.can_stop()
                        || next().is_ok_and(|it| it.can_stop()))
                    || classes.is_affordable() && next().is_ok_and(|next| classes.fits(next))
            });
            misfits.set(token, !fits);
        }
        Narrowing { misfits, completion }
    }

    /// The tokens that stay in a pattern whose ceiling fits: one that is open, or may begin here.
    fn within_patterns(self, parse: &Parse, limit: u64) -> TokenMask {
        TokenMask::build(self.masker.vocabulary.mask_words(), |out| {
            let Some(router @ Router { parser, .. }) = self.router() else { return };
            let sets = parse.sets_before(|_| true, parser).unwrap_or_default();
            let new = sets.iter().flat_map(|set| {
                set.core.others.iter().map(|&id| Scan::start(id, parser).began_in(set))
            });
            for thread in parse.threads.iter().cloned().chain(new) {
                if self.with_stop(router.within(&thread, Stride::Any, self.masker)) <= limit {
                    self.masker.add_tokens_within(&thread, parser, out);
                }
            }
        })
    }
}

impl Weigh for Narrowing {
    fn bytes(&self) -> usize {
        self.misfits.bytes() + self.completion.bytes()
    }
}

impl Weigh for Result<Completion, MatchError> {
    fn bytes(&self) -> usize {
        self.as_deref().map_or(0, size_of_val)
    }
}
