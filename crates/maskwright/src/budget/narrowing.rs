//! The tokens of a mask after which no completion is known to fit.
//!
//! It only sifts the tokens that the mask has. Most fit by a ceiling, at once or after their first bytes,
//! and the others are judged by the completion of the [class](Classes) that they end in. Once that has taken
//! too much work, the tokens of the classes that are left count as misfits. Most are rare, since ids go up.
//!
//! A position is met with many limits, so one sift serves a range of them: all that leave 4 to 7 tokens to
//! spare, 8 to 15, and so on.

use std::cell::LazyCell;
use std::ops::Range;
use std::sync::Arc;

use smallvec::smallvec;

use super::cache::Key;
use super::classes::Classes;
use super::grammar::Router;
use super::json::Stride;
use super::likeness::write_key;
use super::{Completion, CompletionFinder, NEVER, Planner};
use crate::error::MatchError;
use crate::grammar::parser::{Parse, Scan, Thread};
use crate::grammar::style::{Way, Ways};
use crate::machine::Position;
use crate::mask::{MaskScratch, MaskWriter, Reach, TokenMask};
use crate::support::Weigh;

/// With fewer tokens to spare than this, each limit has a sift of its own.
const TIGHT: u64 = 4;

pub struct Narrowing {
    pub misfits: TokenMask,
    /// That of the position itself.
    pub completion: Result<Completion, MatchError>,
}

/// The tokens that do not fit the smallest limit of a range.
#[derive(Default)]
struct DearTokens {
    /// Each with the tokens of its completion.
    listed: Vec<(u32, u32)>,
    /// The cost after any plain token, if those are not listed.
    plain_cost: u64,
}

impl Planner<'_> {
    /// All sequences at an equal position share it.
    pub fn completion(self, position: &Position) -> Result<Completion, MatchError> {
        (*self.cache.get_or_make(self.key(position), || {
            CompletionFinder::new(self, self.limits.mask_work()).completion(position)
        }))
        .clone()
    }

    /// For completions of at most `limit` tokens. `None` if every token fits. All sequences at an equal
    /// position share it.
    pub fn narrowing(
        self,
        position: &Position,
        limit: u64,
        scratch: &MaskScratch,
    ) -> Arc<Option<Narrowing>> {
        let key = self.key(position);
        self.cache.get_or_make(key.as_ref().map(|key| key.with(limit)), || {
            let completion = LazyCell::new(|| self.completion(position));
            let own = Some(self.bound(position)).filter(|&it| limit.saturating_sub(it) >= TIGHT);
            let own = own.or_else(|| Some(completion.as_ref().ok()?.len() as u64));
            let spare = limit.saturating_sub(own.unwrap_or(NEVER));
            // The less there is to spare, the fewer answers are promised to pass.
            let work = self.limits.step_work.saturating_mul(1 + 3 * spare.min(3));
            let key = key.filter(|_| spare >= TIGHT);
            let width = if key.is_some() { 1 << spare.ilog2() } else { 1 };
            let least = limit - spare % width;
            let dear = self.cache.get_or_make(key.map(|key| key.with(least)), || {
                self.sift(position, least..least + width, work, &mut scratch.clone())
            });
            let mut listed = dear.listed.iter().filter(|it| u64::from(it.1) > limit).peekable();
            (dear.plain_cost > limit || listed.peek().is_some()).then(|| {
                let mut misfits = TokenMask::new(self.masker.vocabulary.mask_words());
                if dear.plain_cost > limit {
                    misfits = self.mask(position, &mut scratch.clone());
                    misfits.intersect_with(&self.masker.reach().plain_tokens);
                }
                listed.for_each(|it| misfits.set(it.0, true));
                Narrowing { misfits, completion: completion.clone() }
            })
        })
    }

    fn key(self, position: &Position) -> Option<Key> {
        let mut key = Key::of((self.grammar, self.stop_tokens));
        write_key(position, Some(self.masker.reach().bytes), &mut key).map(|()| key)
    }

    fn sift(
        self,
        position: &Position,
        limits: Range<u64>,
        work: u64,
        scratch: &mut MaskScratch,
    ) -> DearTokens {
        let (masker, limit, mut dear) = (self.masker, limits.start, DearTokens::default());
        let trusts_ceilings = self.beyond(position, scratch) <= limit;
        let mut classes = Classes::new(self, position.in_text(), limits, trusts_ceilings, work);
        let mut suspects = self.mask(position, scratch);
        let part = self.dear_part(position, limit).filter(|_| trusts_ceilings);
        part.iter().for_each(|part| suspects.intersect_with(&self.mask(part, scratch)));

        let Reach { plain_tokens, unquoted_tokens, .. } = masker.reach();
        let part = part.as_ref().unwrap_or(position);
        let fits = |stride| trusts_ceilings && self.within(part, stride, |_| true) <= limit;
        if fits(Stride::Unquoted) {
            suspects.difference_with(unquoted_tokens);
        } else if let Some(cost) =
            fits(Stride::Plain).then_some(0).or_else(|| classes.cost_after_plain_text())
        {
            dear.plain_cost = cost;
            suspects.difference_with(plain_tokens);
        }
        // The tokens that a grammar does not read by their text alone.
        let mut wholes = Vec::new();
        if let Position::Grammar(parser, parse) = position.in_text() {
            wholes.extend(parser.whole_tokens.iter().map(|&(first, last)| first..=last));
            wholes.extend(parse.doubtful_tokens(parser).map(|token| token..=token));
            if !position.is_first() && !trusts_ceilings {
                // Most tokens are words, with a space before them or none.
                for start in [&b""[..], b" "] {
                    suspects.difference_with(&self.within_patterns(parse, start, limit));
                }
            }
        }
        for token in suspects.iter() {
            let (is_stop, is_plain) =
                (self.stop_tokens.contains(&token), plain_tokens.contains(token));
            let text = masker.vocabulary.text_in_output(token, position.is_first());
            let is_text = !is_stop && !wholes.iter().any(|it| it.contains(&token));
            let by_class = text.filter(|_| is_text).and_then(|it| classes.cost_after(it, is_plain));
            let cost = by_class.unwrap_or_else(|| {
                let next = || position.after_token(token, text, is_stop);
                // Only as a marker with more to come does a stop token need room after it.
                let stops = || position.can_stop() || next().is_ok_and(|it| it.can_stop());
                match classes.is_affordable() {
                    _ if is_stop && (text.is_some() || stops()) => 0,
                    true => next().map_or(NEVER, |next| classes.cost_of(next)),
                    false => NEVER,
                }
            });
            dear.listed
                .extend((cost > limit).then(|| (token, cost.try_into().unwrap_or(u32::MAX))));
        }
        dear
    }

    /// The mask of the constraint alone. Past a limit it has only some tokens, and no other is judged.
    fn mask(self, position: &Position, scratch: &mut MaskScratch) -> TokenMask {
        let length = self.masker.vocabulary.mask_words();
        let mut mask = TokenMask::new(length);
        _ = self.masker.fill(
            position,
            scratch,
            &mut MaskWriter::new(&mut mask.words_mut()[..length]),
        );
        mask
    }

    /// Of several ways to read a styled value, those whose ceilings do not fit. Where its closing marker may
    /// also be text, they leave a few tokens to judge and not the whole vocabulary.
    fn dear_part(self, position: &Position, limit: u64) -> Option<Position> {
        let (Position::Grammar(parser, parse), Some(router)) = (position, self.router()) else {
            return None;
        };
        let [Thread { set, scan: Scan::Styled(id, ways) }] = &parse.threads[..] else {
            return None;
        };
        let thread = |ways| Scan::Styled(*id, Ways(ways).into()).began_in(set);
        let is_dear = |&way: &&Way| {
            let ceiling = router.within(&thread(smallvec![way.clone()]), Stride::Any, self.masker);
            self.with_stop(ceiling) > limit
        };
        (ways.0.len() > 1).then(|| {
            let threads = smallvec![thread(ways.0.iter().filter(is_dear).cloned().collect())];
            Position::Grammar(parser.clone(), Parse { threads })
        })
    }

    /// The tokens that after their `start` stay in a pattern whose ceiling fits: one that is open, or may
    /// begin there.
    fn within_patterns(self, parse: &Parse, start: &[u8], limit: u64) -> TokenMask {
        TokenMask::build(self.masker.vocabulary.mask_words(), |out| {
            let Some(router @ Router { parser, .. }) = self.router() else { return };
            let Ok(parse) = parse.after(start, parser) else { return };
            let sets = parse.sets_before(|_| true, parser).unwrap_or_default();
            let new = sets.iter().flat_map(|set| {
                set.core.others.iter().map(|&id| Scan::start(id, parser).began_in(set))
            });
            for thread in parse.threads.iter().cloned().chain(new) {
                if self.with_stop(router.within(&thread, Stride::Any, self.masker)) <= limit {
                    self.masker.add_tokens_within(&thread, start, parser, out);
                }
            }
        })
    }
}

impl Weigh for Option<Narrowing> {
    fn bytes(&self) -> usize {
        self.as_ref().map_or(0, |it| it.misfits.bytes() + it.completion.bytes())
    }
}

impl Weigh for DearTokens {
    fn bytes(&self) -> usize {
        self.listed.capacity() * size_of::<(u32, u32)>()
    }
}

impl Weigh for Result<Completion, MatchError> {
    fn bytes(&self) -> usize {
        self.as_deref().map_or(0, size_of_val)
    }
}
