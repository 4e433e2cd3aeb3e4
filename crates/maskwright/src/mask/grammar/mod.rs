//! Masks for a grammar's states.
//!
//! A token either stays in the terminal that a thread is in, or crosses into later ones. The plan
//! of a terminal says which tokens stay, and gives the frontier at which the others leave. The
//! terminals that may come next have plans for that frontier in turn, all shared between states.

mod sketch;

pub(super) use self::sketch::sketch;
use super::canvas::{Canvas, painted};
use super::memo::Memo;
use super::recipe::UsedPlan;
use super::tables::{LONGEST_KEY, Leaving, Place};
use super::{Masker, Workspace};
use crate::error::Limit;
use crate::grammar::parser::{ByteSet, Parse, Parser, PatternCursor, Scan, Thread};
use crate::json::automaton::{Automaton, State, distances, push_wide};
use crate::support::OutOfFuel;

/// What the memo keys of a grammar's states start with. Those of its JSON values start with their
/// terminal.
const TAG: u32 = u32::MAX;

impl Masker {
    /// Writes the mask of the tokens that may come next. Returns a limit that kept some out.
    pub(super) fn fill_grammar(
        &self,
        parser: &Parser,
        parse: &Parse,
        workspace: &mut Workspace,
        canvas: &mut Canvas,
    ) -> Result<Option<Limit>, OutOfFuel> {
        let mut limit = self.fill_values(&parse.threads, parser, workspace, canvas)?;
        let Workspace { memo, key, recipe, tally, .. } = workspace;
        key.clear();
        key.push(TAG);
        let has_key = parse.threads.iter().all(|thread| self.fingerprint(thread, parser, key));
        let hash = Memo::hash(key);
        let known = has_key.then(|| memo.get(hash, key)).flatten();
        let recipe = if let Some(known) = tally.count(known, &self.memos.counts) {
            known
        } else {
            let outcome = sketch(self, parser, parse, &self.tables.raw_frontier, recipe)?;
            limit = limit.or(outcome.limit);
            if has_key && outcome.limit.is_none() && !outcome.read_history {
                self.memos.insert(memo, hash, key, recipe);
            }
            recipe
        };
        for UsedPlan { plan, rule: index } in &recipe.plans {
            match parse.threads.get(*index as usize).map(|thread| &thread.scan) {
                Some(Scan::Pattern(id, cursor)) => {
                    plan.paint(parser.pattern(*id).0, cursor.written, &self.tables, canvas)
                }
                _ => plan.paint_whole(canvas),
            }
        }
        recipe.paint_strokes(&self.tables, canvas);
        for token in self.tables.too_long.iter().copied().chain(parse.doubtful_tokens(parser)) {
            let outcome = parse.after_token(token, self.vocabulary.text(token), false, parser);
            canvas.put(token, outcome.is_ok());
        }
        Ok(limit)
    }

    /// Paints the tokens that stay inside the JSON values that are well under way.
    fn fill_values(
        &self,
        threads: &[Thread],
        parser: &Parser,
        workspace: &mut Workspace,
        canvas: &mut Canvas,
    ) -> Result<Option<Limit>, OutOfFuel> {
        let (mut limit, mut is_first) = (None, true);
        for thread in threads {
            let Scan::Json(id, state) = &thread.scan else { continue };
            let mut filled = Ok(None);
            let mut fill = |canvas: &mut Canvas| {
                filled = self.fill_json(parser.json(*id), id.0, state, workspace, canvas);
                let leaving = self.leaving(state, parser.json(*id));
                canvas.remove(leaving.map_or(&[], |leaving| &leaving.with_blanks));
            };
            match state.is_outside() {
                true => {}
                // A value's mask also takes tokens away, so each further one needs its own.
                false if std::mem::take(&mut is_first) => fill(canvas),
                false => canvas.add_mask(&painted(self.tables.mask_words, fill)),
            }
            limit = limit.or(filled?);
        }
        Ok(limit)
    }

    #[inline]
    fn leaving(&self, state: &State, automaton: &Automaton) -> Option<&Leaving> {
        let leaving = self.tables.start(Place::of(state)).leaving.get(state.depth() as usize);
        leaving.filter(|_| state.may_close(&self.tables.token_bounds, automaton))
    }

    /// Appends as much of a thread as its recipe depends on. Returns `false` if that cannot be told.
    #[inline]
    fn fingerprint(&self, thread: &Thread, parser: &Parser, key: &mut Vec<u32>) -> bool {
        push_wide(key, thread.set.number);
        match &thread.scan {
            Scan::NotStarted => key.push(0),
            Scan::Words(range) => key.extend([1, range.start, range.matched]),
            Scan::Pattern(id, PatternCursor { state, partial, written, is_spent, .. }) => {
                let (length, follow) = (parser.pattern(*id).0.length(), parser.follow(*id));
                let can_leave = follow.bytes != ByteSet::default() || follow.has_token;
                let horizon = if can_leave || *is_spent { LONGEST_KEY as u64 + 1 } else { 0 };
                let distances = distances(length, *written, horizon);
                key.extend([2 + u32::from(*is_spent), id.0, *state, distances]);
                push_wide(key, partial.code());
            }
            Scan::Json(id, state) => {
                let (automaton, start) = (parser.json(*id), key.len());
                key.extend([4, id.0]);
                if state.is_outside() || self.leaving(state, automaton).is_some() {
                    let spacing = state.layout_position(automaton);
                    key.push(
                        spacing.map_or(state.whitespace_left(automaton), |gap| gap.whitespace),
                    );
                    if !state.write_memo_key(&self.tables.token_bounds, automaton, key) {
                        return false;
                    }
                }
                key[start] |= ((key.len() - start) as u32) << 8;
            }
        }
        true
    }
}
