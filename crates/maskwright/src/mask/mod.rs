//! From a state of either machine to the bitmask of the tokens that it allows.
//!
//! Nearly all the work depends on the vocabulary and a lexeme, not on the constraint, so it is done
//! once and shared:
//!
//! 1. The [`tables`] hold the vocabulary as tries, once for all grammars.
//! 2. A [`lexeme_mask`] says which tokens stay inside a pattern from one of its states, and where the others
//!    leave it. All grammars share them.
//! 3. For one state, [`json`] or [`grammar`] walks the tokens that the plans leave undecided. That walk
//!    is a *sketch*, and its result a [`state_mask`] for the mask.
//! 4. A grammar's [`memo`] keeps its recipes, so that a repeated state is one copy and a few bits.
//!
//! The [`first`] mask of an output has more to do where decoding drops a leading space.
//!
//! To *paint* a plan or a recipe is to set its bits in the caller's mask, the [`out`].

mod describe;
mod first;
mod grammar;
mod json;
mod lexeme_mask;
pub mod logits;
mod memo;
mod precompute;
mod state_mask;
mod tables;
mod token_boundary;
mod token_mask;
mod uncached;

use std::sync::Arc;
use std::sync::atomic::AtomicU32;

use self::lexeme_mask::LexemeMaskCache;
use self::memo::{MaskMemo, Memos};
pub use self::precompute::Precompute;
use self::state_mask::StateMask;
pub use self::tables::{Stride, TrieNode, TrieNodeId, Tries};
use self::tables::{TokenTables, chars};
pub use self::token_mask::{MaskWriter, TokenMask};

use crate::error::Limit;
use crate::machine::Position;
use crate::support::{CacheMetrics, OutOfFuel, Tally};
use crate::vocabulary::Vocabulary;

/// What all the grammars of one vocabulary share.
pub struct Masker {
    pub vocabulary: Vocabulary,
    pub memos: Memos,
    tables: Arc<TokenTables>,
    lexeme_masks: LexemeMaskCache,
    purpose: Purpose,
}

enum Purpose {
    /// A compiler's own masker. A debug build counts its masks, to [check](uncached) some of them.
    Serving { masks: AtomicU32 },
    /// One that is made for a single mask, and must add nothing to the compiler's caches.
    Inspecting,
}

/// What one matcher keeps from mask to mask: its grammar's memo, and buffers.
pub struct MaskScratch {
    memo: Arc<MaskMemo>,
    key: Vec<u32>,
    state_mask: StateMask,
    tally: Tally,
    /// What this mask's JSON values have taken so far.
    work: u64,
}

/// Whether a mask has every token that the constraint allows.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Exactness {
    Exact,
    /// Some tokens are left out because a step through them would exceed this limit.
    Limited(Limit),
}

impl Masker {
    pub fn new(vocabulary: Vocabulary, lexeme_cache_bytes: usize, mask_cache_bytes: usize) -> Self {
        let tables = Arc::new(TokenTables::new(&vocabulary));
        let lexeme_masks = LexemeMaskCache::new(tables.clone(), lexeme_cache_bytes);
        let purpose = Purpose::Serving { masks: AtomicU32::new(0) };
        Self { vocabulary, memos: Memos::new(mask_cache_bytes), tables, lexeme_masks, purpose }
    }

    /// Those of the plans, and of the memos.
    pub fn metrics(&self) -> (CacheMetrics, CacheMetrics) {
        (self.lexeme_masks.metrics(), self.memos.metrics())
    }

    /// The trie of the tokens as they are, but for the [long ones](Self::long_tokens).
    #[inline]
    pub fn raw_trie(&self) -> (&Tries, TrieNodeId) {
        (&self.tables.tries, self.tables.raw_root)
    }

    /// If the text below a node of that trie is whole characters that JSON does not escape: a bit for
    /// each ASCII one, and whether there are others.
    #[inline]
    pub fn plain_chars_below(&self, node: TrieNodeId) -> Option<(u128, bool)> {
        let below = self.tables.below[node.index()];
        (below & chars::IRREGULAR == 0 && !self.tables.raw_splits_char[node.index()])
            .then_some((below & chars::PLAIN_ASCII, below & chars::WIDE != 0))
    }

    /// The node of that trie at which a first token's text begins, if it has a space to lose.
    pub fn node_after_dropped_space(&self) -> Option<TrieNodeId> {
        self.tables.first_tokens.node_after_space()
    }

    #[inline]
    fn is_serving(&self) -> bool {
        matches!(self.purpose, Purpose::Serving { .. })
    }

    pub fn long_tokens(&self) -> &[u32] {
        &self.tables.too_long
    }

    #[inline]
    pub fn stride(&self) -> Stride {
        self.tables.stride
    }

    /// Writes the mask of the tokens that may come next.
    #[inline]
    pub fn fill(
        &self,
        position: &Position,
        scratch: &mut MaskScratch,
        out: &mut MaskWriter,
    ) -> Result<Exactness, OutOfFuel> {
        let filled = self.write(position, scratch, out);
        if cfg!(debug_assertions) && filled == Ok(Exactness::Exact) {
            self.check_now_and_then(position, out);
        }
        filled
    }

    #[inline]
    fn write(
        &self,
        position: &Position,
        scratch: &mut MaskScratch,
        out: &mut MaskWriter,
    ) -> Result<Exactness, OutOfFuel> {
        scratch.work = 0;
        match position {
            Position::Json(automaton, state) => self.fill_json(automaton, 0, state, scratch, out),
            Position::Grammar(parser, parse) => self.fill_grammar(parser, parse, scratch, out),
            Position::First(start) => self.fill_first(start, scratch, out),
            Position::Anywhere => {
                out.add_mask(&self.tables.text_tokens);
                Ok(Exactness::Exact)
            }
        }
    }
}

impl Exactness {
    /// That of a mask made of two parts.
    #[inline]
    fn and(self, other: Self) -> Self {
        if self == Self::Exact { other } else { self }
    }
}

impl From<Option<Limit>> for Exactness {
    #[inline]
    fn from(exceeded: Option<Limit>) -> Self {
        exceeded.map_or(Self::Exact, Self::Limited)
    }
}

impl MaskScratch {
    pub fn new(memo: Arc<MaskMemo>) -> Self {
        let (key, state_mask, tally, work) = Default::default();
        Self { memo, key, state_mask, tally, work }
    }
}

impl Clone for MaskScratch {
    /// Shares the memo. The buffers hold nothing between masks.
    fn clone(&self) -> Self {
        Self::new(self.memo.clone())
    }
}
