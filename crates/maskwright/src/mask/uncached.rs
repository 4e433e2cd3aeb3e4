//! Computes a mask with none of the mask caches, and in a debug build checks them against that.
//!
//! If a memo's key lacks a field that the mask depends on, two different states share an entry, and
//! the second gets the first one's mask without any error. So now and then a debug build computes
//! the mask that it has just written again, and panics if the two differ.

use std::sync::atomic::Ordering::Relaxed;

use super::memo::Memos;
use super::state_mask::StateMask;
use super::token_mask::{MaskWriter, TokenMask};
use super::{Exactness, MaskScratch, Masker, Purpose};
use crate::machine::Position;

/// One of so many masks is checked. It is prime, so that it does not fall in step with a loop.
const CHECK_PERIOD: u32 = 61;

impl Masker {
    /// The position's mask and the last [`StateMask`] built for it, unless a limit was reached.
    /// The work is done by a second masker, so this one's caches and metrics stay as they are.
    pub(super) fn fill_uncached(&self, position: &Position) -> Option<(TokenMask, StateMask)> {
        let masker = Self {
            vocabulary: self.vocabulary.clone(),
            memos: Memos::new(0),
            tables: self.tables.clone(),
            lexeme_masks: self.lexeme_masks.emptied(),
            purpose: Purpose::Inspecting,
        };
        let mut scratch = MaskScratch::new(masker.memos.of(0));
        let mut mask = TokenMask::new(self.tables.mask_words);
        let filled = masker.write(position, &mut scratch, &mut MaskWriter::new(mask.words_mut()));
        (filled == Ok(Exactness::Exact)).then_some((mask, scratch.state_mask))
    }

    /// `written` is the position's mask, and no limit kept a token out of it.
    pub(super) fn check_now_and_then(&self, position: &Position, written: &MaskWriter) {
        let Purpose::Serving { masks } = &self.purpose else { return };
        // A walk would put back the Earley sets that were evicted, which shows in the metrics.
        let may_lack_sets = matches!(position.in_text(), Position::Grammar(parser, _)
            if parser.sets.as_ref().is_some_and(|(sets, _)| sets.may_have_evicted()));
        if masks.fetch_add(1, Relaxed) % CHECK_PERIOD == CHECK_PERIOD - 1
            && !may_lack_sets
            && let Some((fresh, _)) = self.fill_uncached(position)
            && let Some(token) = written.first_difference(&fresh)
        {
            let text = self.vocabulary.token_bytes(token).unwrap_or_default().escape_ascii();
            panic!("a cached mask is wrong about token {token}, `{text}`: its key lacks a field");
        }
    }
}
