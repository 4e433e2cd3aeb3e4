//! From a state of either machine to the bitmask of the tokens that it allows.
//!
//! Trying every token at every step would take milliseconds. But nearly all of that work depends
//! only on the vocabulary and on a *lexeme*, such as the body of a string, so it is done in three
//! levels, each of which is cached and shared as widely as it can be:
//!
//! | Level | Built once for | Says |
//! |---|---|---|
//! | token [`tables`] | a vocabulary | what the tokens spell, as tries and masks |
//! | [`lexeme_mask`] | a pattern's state | which tokens stay inside it, and which leave |
//! | [`state_mask`] | a grammar's state | which lexeme masks apply, and which tokens may leave |
//!
//! A state mask is then written to the caller's buffer, and [`logits`] applies that to the model's
//! scores.
//!
//! # One mask, from start to end
//!
//! The schema allows one key, `name`, whose value is a string of at most five characters. The text
//! so far is `{"name":"Al`, and the vocabulary has ten tokens:
//!
//! ```text
//! 0 <eos>   1 {"   2 name   3 ":"   4 Al   5 ice   6 exander   7 "}   8 ",   9 }
//! ```
//!
//! 1. The token tables have a trie of the tokens that can come inside any JSON string, here 1 to 9,
//!    and a second trie of what follows the closing quote in the four that have one.
//! 2. The lexeme mask is that of a string with no pattern and some limit on its length. Tokens 2,
//!    4, 5, 6 and 9 stay inside. Tokens 1, 3, 7 and 8 close the string. No schema is involved yet.
//! 3. [`json`] writes the state's key and looks it up in the [`memo`]. On a miss it closes
//!    the string once, and steps the real automaton through the second trie:
//!
//!    ```text
//!    token 1: nothing follows   allowed, since `Al{` is short enough
//!    token 3: :"                forbidden, since a value is not a key
//!    token 7: }                 allowed
//!    token 8: ,                 forbidden, since no key is left
//!    ```
//!
//!    The state mask is that lexeme mask, plus two *edits*: allow 1 and 7.
//! 4. Writing it cuts the lexeme mask to the three characters that are left, by an AND with the
//!    tables' mask of the tokens that short, which drops 2 and 6. It then applies the edits.
//!    The result is 1, 4, 5, 7, 9. A hit in the memo goes straight from the key to this step.
//! 5. Hit or miss, [`json`] then corrects the tokens that depend on whitespace or on earlier keys and
//!    items, some by stepping the automaton. Here there are none.
//!
//! [`dump_mask`](crate::GrammarMatcher::dump_mask) prints this very example. A parse goes through
//! [`grammar`] in place of [`json`], and an output's [`first`] mask has more to do where decoding
//! drops a leading space. Stop tokens and a token budget are the matcher's to apply.

mod describe;
mod first;
mod grammar;
mod json;
mod lexeme_mask;
pub mod logits;
mod memo;
mod pool;
mod precompute;
mod state_mask;
mod tables;
mod token_boundary;
mod token_mask;
mod uncached;

use std::sync::Arc;
use std::sync::atomic::AtomicU32;

pub use self::grammar::Summary;
use self::lexeme_mask::LexemeMaskCache;
use self::memo::{MaskMemo, Memos};
pub use self::precompute::Precompute;
use self::state_mask::StateMask;
use self::tables::TokenTables;
pub use self::tables::{KeyReach, Reach, TrieNodeId, Tries};
pub use self::token_mask::{MaskWriter, TokenMask};

use crate::error::Limit;
use crate::machine::Position;
use crate::support::{CacheMetrics, OutOfFuel, Tally};
use crate::vocabulary::Vocabulary;

/// The mask engine: the tables and caches that all the grammars of one vocabulary share.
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

/// What one matcher keeps from mask to mask: its grammar's memo, and buffers that spare a mask any
/// allocation.
pub struct MaskScratch {
    memo: Arc<MaskMemo>,
    key: Vec<u32>,
    state_mask: StateMask,
    tally: Tally,
    /// The work that this mask's JSON values have taken so far. They share one limit.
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

    /// The metrics of the lexeme masks, and of the state masks.
    pub fn metrics(&self) -> (CacheMetrics, CacheMetrics) {
        (self.lexeme_masks.metrics(), self.memos.metrics())
    }

    pub fn clear_caches(&self) {
        self.memos.clear();
        self.lexeme_masks.clear();
    }

    /// The trie of the tokens' own bytes, and its root. It lacks the very long ones.
    #[inline]
    pub fn raw_trie(&self) -> (&Tries, TrieNodeId) {
        (&self.tables.tries, self.tables.raw_root)
    }

    #[inline]
    pub fn reach(&self) -> &Reach {
        &self.tables.reach
    }

    #[inline]
    fn is_serving(&self) -> bool {
        matches!(self.purpose, Purpose::Serving { .. })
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
            Position::PastLimit(limit) => {
                out.clear();
                Ok(Exactness::Limited(*limit))
            }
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
