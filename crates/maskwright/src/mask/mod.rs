//! From a state of the automaton to the bitmask of the tokens that it allows.
//!
//! Nearly all the work depends on the vocabulary and a lexeme, not on the schema, so it is done
//! once and shared:
//!
//! - [`tables`] holds the vocabulary as tries from which JSON's syntax has removed most tokens.
//! - A [`plan`] says which tokens stay inside a string and which close it. All grammars share them.
//! - A [`sketch`] walks what is left with the real stack, and gives a [`recipe`] for the mask.
//! - [`grammar`] does the same for a parser's states, in which tokens cross terminals.
//! - Under a fixed layout, a [`fit`] then takes away the tokens with the wrong blanks.
//! - Each grammar's [`memo`] keeps recipes, so that a repeated state is one copy and a few bits.

mod canvas;
mod chars;
mod fit;
mod frontier;
mod grammar;
mod holders;
mod leaving;
mod memo;
mod plan;
mod planner;
mod precompute;
mod prefixes;
mod recipe;
mod runs;
mod sketch;
mod spanning;
mod squeeze;
mod tables;
mod trie;
mod variant;

use std::sync::Arc;

use self::canvas::Canvas;
pub use self::memo::{Memo, Memos};
use self::plan::Plans;
pub use self::precompute::Precompute;
use self::recipe::Recipe;
use self::sketch::sketch;
use self::squeeze::Place;
use self::tables::Tables;
pub use self::trie::{TrieNode, TrieNodeId, Tries};
use crate::automaton::{Automaton, Context, Ends, Lexeme, State, Stride};
use crate::cache::{CacheMetrics, Tally};
use crate::limits::Limit;
use crate::machine::{Machine, Position};
use crate::vocabulary::Vocabulary;
use crate::work::OutOfFuel;

/// What all the grammars of one vocabulary share.
pub struct Masker {
    pub vocabulary: Vocabulary,
    pub memos: Memos,
    tables: Tables,
    plans: Plans,
}

/// Buffers that one matcher reuses from step to step.
#[derive(Default)]
pub struct Scratch {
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
        Self { vocabulary, memos: Memos::new(mask_cache_bytes), tables, plans }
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

    /// A bit for each byte below a trie node, if all are ASCII that JSON does not escape.
    #[inline]
    pub fn plain_bytes_below(&self, node: TrieNodeId) -> Option<u128> {
        Some(self.tables.below[node as usize]).filter(|below| below & !chars::PLAIN_ASCII == 0)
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
        machine: &Machine,
        position: &Position,
        memo: &mut Arc<Memo>,
        scratch: &mut Scratch,
        mask: &mut [u32],
    ) -> Result<Option<Limit>, OutOfFuel> {
        let canvas = &mut Canvas::new(mask);
        scratch.work = 0;
        match (machine, position) {
            (Machine::Json(automaton), Position::Json(state)) => {
                self.fill_json(automaton, 0, state, memo, scratch, canvas)
            }
            (Machine::Grammar(parser), Position::Grammar(parse)) => {
                self.fill_grammar(parser, parse, memo, scratch, canvas)
            }
            _ => {
                canvas.add_mask(&self.tables.text_tokens);
                Ok(None)
            }
        }
    }

    /// `tag` tells apart the automata that share a memo. The canvas must be blank.
    fn fill_json(
        &self,
        automaton: &Automaton,
        tag: u32,
        state: &State,
        memo: &mut Arc<Memo>,
        scratch: &mut Scratch,
        canvas: &mut Canvas,
    ) -> Result<Option<Limit>, OutOfFuel> {
        let (place, spacing) = (Place::of(state), state.spacing(automaton));
        let start = self.tables.start(place);
        let mut cx = Context::bounded(automaton, 0);
        let Scratch { key, recipe, tally, work } = scratch;
        cx.work = *work;
        key.clear();
        key.push(tag);
        let has_key = state.fingerprint(&self.tables.reach, automaton, key);
        let hash = Memo::hash(key);
        let known = has_key.then(|| memo.get(hash, key)).flatten();
        let recipe = if let Some(known) = tally.count(known, &self.memos.counts) {
            cx.spend(known.work);
            known
        } else {
            // A state has a fingerprint only if the text so far is not taken.
            cx.lasts = if has_key { self.tables.reach.lasts } else { Ends::ANY };
            cx.obeys_layout = false;
            sketch(state, start, &self.tables, &self.plans, &mut cx, recipe);
            (cx.lasts, cx.obeys_layout) = (Ends::ANY, spacing.is_some());
            if has_key && !cx.read_history && cx.limit.is_none() {
                self.memos.insert(memo, hash, key, recipe);
            }
            recipe
        };
        recipe.paint(state, automaton, start, &self.tables, canvas);

        let mut is_allowed = |token: u32| {
            state.after(self.vocabulary.text(token).unwrap_or_default(), &mut cx).is_ok()
        };
        if let Some(spacing) = spacing {
            let fit = self.plans.fit(place, spacing, &self.tables, &self.vocabulary);
            fit.apply(canvas, &mut is_allowed);
        }
        let blanks_left = state.blanks_left(automaton);
        let is_bounded = blanks_left != u32::MAX;
        if is_bounded && !matches!(state.lexeme, Lexeme::String(..)) {
            let too_long =
                start.leading_blanks.iter().take_while(|&&(blanks, _)| blanks > blanks_left);
            too_long.for_each(|&(_, token)| canvas.put(token, false));
        }
        let doubtful = recipe.doubtful.iter().flat_map(|span| self.tables.tries.tokens(*span));
        let safe_run = automaton.safe_run();
        let long_runs = start.later_blanks.iter().take_while(|&&(blanks, _)| blanks > safe_run);
        let with_long_runs = long_runs.map(|(_, token)| token);
        for &token in doubtful.chain(with_long_runs).chain(&start.too_long) {
            canvas.put(token, is_allowed(token));
        }
        if cx.limit.is_some() && state.is_stuck(&mut cx) {
            canvas.words().fill(0);
        }
        *work = cx.work;
        if cx.is_spent() { Err(OutOfFuel) } else { Ok(cx.limit) }
    }
}
