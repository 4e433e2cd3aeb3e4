//! Masks for the states of a JSON value: look up or [build](walk) the state mask, write it, and
//! then correct it.
//!
//! A state mask ignores whitespace, and the few tokens that depend on earlier keys or items, so
//! that many states share it. The corrections are for those two things.
//!
//! ```text
//! [1,   and   [1,␣␣␣   ->   one state mask, less the tokens with too much whitespace for each
//! ```

mod walk;

use self::walk::build_state_mask;
use super::memo::{KeyKind, MaskMemo};
use super::tables::SyntaxMode;
use super::token_mask::MaskWriter;
use super::{Exactness, MaskScratch, Masker};

use crate::json::automaton::{Automaton, Context, Lexeme, State};
use crate::lexeme::EndChars;
use crate::support::OutOfFuel;

impl Masker {
    /// `terminal` tells apart the automata that share a memo. `out` must be empty, since this also
    /// removes tokens.
    pub(super) fn fill_json(
        &self,
        automaton: &Automaton,
        terminal: u32,
        state: &State,
        scratch: &mut MaskScratch,
        out: &mut MaskWriter,
    ) -> Result<Exactness, OutOfFuel> {
        debug_assert!(out.is_empty());
        let (mode, layout) = (SyntaxMode::of(state), state.layout_position(automaton));
        let table = self.tables.of_mode(mode);
        let mut cx = Context::bounded(automaton, 0);
        let MaskScratch { memo, key, state_mask, tally, work } = scratch;
        cx.work = *work;
        KeyKind::JsonValue(terminal).start(key);
        let has_key = state.write_memo_key(&self.tables.token_bounds, automaton, key);
        let hash = MaskMemo::hash(key);
        let known = has_key.then(|| memo.get(hash, key)).flatten();
        let state_mask = if let Some(known) = tally.count(known, &self.memos.counts) {
            cx.spend(known.work);
            known
        } else {
            // A state has a key only if its text so far is not an excluded string. So only a token
            // that adds a last character can complete one.
            cx.last_chars =
                if has_key { self.tables.token_bounds.last_chars } else { EndChars::ANY };
            (cx.obeys_layout, cx.fills_cache) = (false, self.is_serving());
            build_state_mask(state, table, &self.tables, &self.lexeme_masks, &mut cx, state_mask);
            (cx.last_chars, cx.obeys_layout) = (EndChars::ANY, layout.is_some());
            if has_key && !cx.read_earlier && cx.limit.is_none() {
                self.memos.insert(memo, hash, key, state_mask);
            }
            state_mask
        };
        state_mask.write(state, automaton, table, &self.tables, out);

        let mut is_allowed = |token: u32| {
            state.after(self.vocabulary.text(token).unwrap_or_default(), &mut cx).is_ok()
        };
        if let Some(layout) = layout {
            let filter = self.lexeme_masks.layout_filter((mode, layout), &self.vocabulary);
            filter.apply(out, &mut is_allowed);
        }
        let whitespace_left = state.whitespace_left(automaton);
        let is_bounded = whitespace_left != u32::MAX;
        if is_bounded && !matches!(state.lexeme, Lexeme::String(..)) {
            let too_long =
                table.leading_whitespace.iter().take_while(|&&(run, _)| run > whitespace_left);
            too_long.for_each(|&(_, token)| out.set(token, false));
        }
        let undecided =
            state_mask.undecided.iter().flat_map(|span| self.tables.tries.tokens(*span));
        let safe_whitespace_run = automaton.safe_whitespace_run();
        let long_runs =
            table.later_whitespace.iter().take_while(|&&(run, _)| run > safe_whitespace_run);
        let with_long_runs = long_runs.map(|(_, token)| token);
        for &token in undecided.chain(with_long_runs).chain(&table.too_long) {
            out.set(token, is_allowed(token));
        }
        if cx.limit.is_some() && state.is_stuck(&mut cx) {
            out.clear();
        }
        *work = cx.work;
        if cx.is_spent() { Err(OutOfFuel) } else { Ok(cx.limit.into()) }
    }
}
