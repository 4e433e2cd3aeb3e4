//! Masks for a grammar's states.
//!
//! A token either stays in the terminal that a thread is in, or crosses into later ones. The lexeme
//! mask of a terminal says which tokens stay, and gives the trie nodes at which the others leave.
//! The terminals that may come next have lexeme masks from those nodes in turn, all shared between
//! states.
//!
//! ```text
//! the terminals [a-z]+, "=" and [0-9]+ in a row, after `x`:
//!     `yz`    stays in the first
//!     `y=1`   leaves the first at the node `y`, and the second at `y=`
//! ```

mod walk;

pub(super) use self::walk::build_state_mask;
use super::memo::{KeyKind, MaskMemo};
use super::state_mask::LengthLimit;
use super::tables::{LONGEST_PATH, SyntaxMode, ValueExits};
use super::token_mask::{MaskWriter, TokenMask};
use super::{Exactness, MaskScratch, Masker};

use crate::grammar::parser::{ByteSet, Parse, Parser, PatternCursor, Scan, Thread};
use crate::json::automaton::{Automaton, State, distances, push_wide};
use crate::support::OutOfFuel;

impl Masker {
    pub(super) fn fill_grammar(
        &self,
        parser: &Parser,
        parse: &Parse,
        scratch: &mut MaskScratch,
        out: &mut MaskWriter,
    ) -> Result<Exactness, OutOfFuel> {
        let mut exactness = self.fill_values(&parse.threads, parser, scratch, out)?;
        let MaskScratch { memo, key, state_mask, tally, .. } = scratch;
        KeyKind::Parse.start(key);
        let has_key = parse.threads.iter().all(|thread| self.write_thread_key(thread, parser, key));
        let hash = MaskMemo::hash(key);
        let known = has_key.then(|| memo.get(hash, key)).flatten();
        let state_mask = if let Some(known) = tally.count(known, &self.memos.counts) {
            known
        } else {
            let outcome =
                build_state_mask(self, parser, parse, &self.tables.raw_start, state_mask)?;
            exactness = exactness.and(outcome.limit.into());
            if has_key && outcome.limit.is_none() && !outcome.read_earlier {
                self.memos.insert(memo, hash, key, state_mask);
            }
            state_mask
        };
        for (mask, limit) in &state_mask.lexeme_masks {
            if let LengthLimit::OfThread(index) = *limit
                && let Scan::Pattern(id, cursor) = &parse.threads[index as usize].scan
            {
                mask.write(parser.pattern(*id).0, cursor.written, &self.tables, out);
            } else {
                mask.write_whole(out);
            }
        }
        state_mask.write_edits(&self.tables, out);
        for token in self.tables.too_long.iter().copied().chain(parse.doubtful_tokens(parser)) {
            let outcome = parse.after_token(token, self.vocabulary.text(token), false, parser);
            out.set(token, outcome.is_ok());
        }
        Ok(exactness)
    }

    /// Adds the tokens that stay inside the JSON values that have begun.
    fn fill_values(
        &self,
        threads: &[Thread],
        parser: &Parser,
        scratch: &mut MaskScratch,
        out: &mut MaskWriter,
    ) -> Result<Exactness, OutOfFuel> {
        let (mut exactness, mut is_first) = (Exactness::Exact, true);
        for thread in threads {
            let Scan::Json(id, state) = &thread.scan else { continue };
            let mut filled = Ok(Exactness::Exact);
            let mut fill = |out: &mut MaskWriter| {
                filled = self.fill_json(parser.json(*id), id.0, state, scratch, out);
                let exits = self.value_exits(state, parser.json(*id));
                out.remove(exits.map_or(&[], |exits| &exits.before_whitespace));
            };
            match state.is_outside() {
                true => {}
                // A value's mask also takes tokens away, so each further one needs its own.
                false if std::mem::take(&mut is_first) => fill(out),
                false => out.add_mask(&TokenMask::build(self.tables.mask_words, fill)),
            }
            exactness = exactness.and(filled?);
        }
        Ok(exactness)
    }

    #[inline]
    fn value_exits(&self, state: &State, automaton: &Automaton) -> Option<&ValueExits> {
        let exits =
            self.tables.of_mode(SyntaxMode::of(state)).value_exits.get(state.depth() as usize);
        exits.filter(|_| state.may_close(&self.tables.token_bounds, automaton))
    }

    /// Appends as much of a thread as its state mask depends on. Returns `false` if it has no key.
    #[inline]
    fn write_thread_key(&self, thread: &Thread, parser: &Parser, key: &mut Vec<u32>) -> bool {
        push_wide(key, thread.set.number);
        match &thread.scan {
            Scan::NotStarted => key.push(0),
            Scan::Words(range) => key.extend([1, range.start, range.matched]),
            Scan::Pattern(id, PatternCursor { state, partial, written, is_spent, .. }) => {
                let (length, follow) = (parser.pattern(*id).0.length(), parser.follow(*id));
                let can_leave = follow.bytes != ByteSet::default() || follow.has_token;
                let horizon = if can_leave || *is_spent { LONGEST_PATH as u64 + 1 } else { 0 };
                let distances = distances(length, *written, horizon);
                key.extend([2 + u32::from(*is_spent), id.0, state.0, distances]);
                push_wide(key, partial.code());
            }
            Scan::Json(id, state) => {
                let (automaton, start) = (parser.json(*id), key.len());
                key.extend([4, id.0]);
                if state.is_outside() || self.value_exits(state, automaton).is_some() {
                    let layout = state.layout_position(automaton);
                    key.push(layout.map_or(state.whitespace_left(automaton), |gap| gap.whitespace));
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
