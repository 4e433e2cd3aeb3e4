//! Masks for the states of a JSON value.
//!
//! A recipe ignores blanks, and whatever few tokens hang on earlier keys or items, so that many states
//! share it. Those are put right after it is painted.

mod sketch;

use self::sketch::sketch;
use super::canvas::Canvas;
use super::memo::Memo;
use super::tables::Place;
use super::{Masker, Workspace};
use crate::error::Limit;
use crate::json::automaton::{Automaton, Context, Lexeme, State};
use crate::lexeme::EndChars;
use crate::support::OutOfFuel;

impl Masker {
    /// `tag` tells apart the automata that share a memo. The canvas must be blank.
    pub(super) fn fill_json(
        &self,
        automaton: &Automaton,
        tag: u32,
        state: &State,
        workspace: &mut Workspace,
        canvas: &mut Canvas,
    ) -> Result<Option<Limit>, OutOfFuel> {
        let (place, layout) = (Place::of(state), state.layout_position(automaton));
        let start = self.tables.start(place);
        let mut cx = Context::bounded(automaton, 0);
        let Workspace { memo, key, recipe, tally, work } = workspace;
        cx.work = *work;
        key.clear();
        key.push(tag);
        let has_key = state.write_memo_key(&self.tables.token_bounds, automaton, key);
        let hash = Memo::hash(key);
        let known = has_key.then(|| memo.get(hash, key)).flatten();
        let recipe = if let Some(known) = tally.count(known, &self.memos.counts) {
            cx.spend(known.work);
            known
        } else {
            // A state has a fingerprint only if the text so far is not taken.
            cx.last_chars =
                if has_key { self.tables.token_bounds.last_chars } else { EndChars::ANY };
            cx.obeys_layout = false;
            sketch(state, start, &self.tables, &self.plans, &mut cx, recipe);
            (cx.last_chars, cx.obeys_layout) = (EndChars::ANY, layout.is_some());
            if has_key && !cx.read_history && cx.limit.is_none() {
                self.memos.insert(memo, hash, key, recipe);
            }
            recipe
        };
        recipe.paint(state, automaton, start, &self.tables, canvas);

        let mut is_allowed = |token: u32| {
            state.after(self.vocabulary.text(token).unwrap_or_default(), &mut cx).is_ok()
        };
        if let Some(layout) = layout {
            let fit = self.plans.fit(place, layout, &self.tables, &self.vocabulary);
            fit.apply(canvas, &mut is_allowed);
        }
        let whitespace_left = state.whitespace_left(automaton);
        let is_bounded = whitespace_left != u32::MAX;
        if is_bounded && !matches!(state.lexeme, Lexeme::String(..)) {
            let too_long =
                start.leading_blanks.iter().take_while(|&&(blanks, _)| blanks > whitespace_left);
            too_long.for_each(|&(_, token)| canvas.put(token, false));
        }
        let doubtful = recipe.doubtful.iter().flat_map(|span| self.tables.tries.tokens(*span));
        let safe_whitespace_run = automaton.safe_whitespace_run();
        let long_runs =
            start.later_blanks.iter().take_while(|&&(blanks, _)| blanks > safe_whitespace_run);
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
