//! From a state of either machine to the bitmask of the tokens that it allows.
//!
//! Nearly all the work depends on the vocabulary and a lexeme, not on the constraint, so it is done
//! once and shared:
//!
//! 1. The [`tables`] hold the vocabulary as tries, once for all grammars.
//! 2. A [`plan`] says which tokens stay inside a pattern from one of its states, and where the others
//!    leave it. All grammars share them.
//! 3. For one state, [`json`] or [`grammar`] walks the tokens that the plans leave undecided. That walk
//!    is a *sketch*, and its result a [`recipe`] for the mask.
//! 4. A grammar's [`memo`] keeps its recipes, so that a repeated state is one copy and a few bits.
//!
//! The [`first`] mask of an output has more to do where decoding drops a leading space.
//!
//! To *paint* a plan or a recipe is to set its bits in the caller's mask, the [`canvas`].

mod canvas;
mod first;
mod grammar;
mod json;
pub mod logits;
mod memo;
mod plan;
mod precompute;
mod recipe;
mod spanning;
mod tables;

use std::sync::Arc;

use self::canvas::Canvas;
use self::first::FirstTokens;
use self::memo::{Memo, Memos};
use self::plan::Plans;
pub use self::precompute::Precompute;
use self::recipe::Recipe;
use self::tables::{Tables, chars};
pub use self::tables::{TrieNode, TrieNodeId, Tries};
use crate::budget::Stride;
use crate::error::Limit;
use crate::machine::Position;
use crate::support::{CacheMetrics, OutOfFuel, Tally};
use crate::vocabulary::Vocabulary;

/// What all the grammars of one vocabulary share.
pub struct Masker {
    pub vocabulary: Vocabulary,
    pub memos: Memos,
    tables: Tables,
    plans: Plans,
    first_tokens: FirstTokens,
}

/// What one matcher keeps from mask to mask: its grammar's memo, and buffers.
pub struct Workspace {
    memo: Arc<Memo>,
    key: Vec<u32>,
    recipe: Recipe,
    tally: Tally,
    /// What this mask's JSON values have taken so far.
    work: u64,
}

impl Masker {
    pub fn new(vocabulary: Vocabulary, lexeme_cache_bytes: usize, mask_cache_bytes: usize) -> Self {
        let tables = Tables::new(&vocabulary);
        let plans = Plans::new(&tables, lexeme_cache_bytes);
        let first_tokens = FirstTokens::new(&vocabulary, &tables);
        Self { vocabulary, memos: Memos::new(mask_cache_bytes), tables, plans, first_tokens }
    }

    /// Those of the plans, and of the memos.
    pub fn metrics(&self) -> (CacheMetrics, CacheMetrics) {
        (self.plans.metrics(), self.memos.metrics())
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
        let below = self.tables.below[node as usize];
        (below & chars::IRREGULAR == 0 && !self.tables.raw_splits_char[node as usize])
            .then_some((below & chars::PLAIN_ASCII, below & chars::WIDE != 0))
    }

    pub fn long_tokens(&self) -> &[u32] {
        &self.tables.too_long
    }

    #[inline]
    pub fn stride(&self) -> Stride {
        self.tables.stride
    }

    /// Writes the mask of the tokens that may come next. Returns a limit that kept some out.
    #[inline]
    pub fn fill(
        &self,
        position: &Position,
        workspace: &mut Workspace,
        mask: &mut [u32],
    ) -> Result<Option<Limit>, OutOfFuel> {
        let canvas = &mut Canvas::new(mask);
        workspace.work = 0;
        match position {
            Position::Json(automaton, state) => {
                self.fill_json(automaton, 0, state, workspace, canvas)
            }
            Position::Grammar(parser, parse) => self.fill_grammar(parser, parse, workspace, canvas),
            Position::First(start) => self.fill_first(start, workspace, canvas),
            Position::Anywhere => {
                canvas.add_mask(&self.tables.text_tokens);
                Ok(None)
            }
        }
    }
}

impl Workspace {
    pub fn new(memo: Arc<Memo>) -> Self {
        let (key, recipe, tally, work) = Default::default();
        Self { memo, key, recipe, tally, work }
    }
}

impl Clone for Workspace {
    /// Shares the memo. The buffers hold nothing between masks.
    fn clone(&self) -> Self {
        Self::new(self.memo.clone())
    }
}
