//! The first mask of an output whose first token loses its leading space in decoding.
//!
//! ```text
//! the grammar wants `yes`   ->   the tokens `yes` and `▁yes` may both come first
//! ```
//!
//! A token with no such space reads as it always does. The others are all below one node of the raw
//! trie, so they are found by starting the machine at that node, and not at the root.

use super::memo::{KeyKind, MaskMemo};
use super::state_mask::StateMask;
use super::tables::TrieNodeSet;
use super::token_mask::MaskWriter;
use super::{Exactness, MaskScratch, Masker, grammar};
use crate::json::automaton::{Automaton, Context, State};
use crate::machine::Position;
use crate::support::OutOfFuel;

impl Masker {
    #[cold]
    #[inline(never)]
    pub(super) fn fill_first(
        &self,
        start: &Position,
        scratch: &mut MaskScratch,
        out: &mut MaskWriter,
    ) -> Result<Exactness, OutOfFuel> {
        let mut exactness = self.write(start, scratch, out)?;
        if let Position::Anywhere = start {
            return Ok(exactness);
        }
        if let Some((space, spaced)) = &self.tables.first_tokens.after_space {
            out.remove_mask(spaced);
            exactness = exactness.and(self.add_tokens_below(space, start, scratch, out)?);
        }
        for &token in &self.tables.first_tokens.singles {
            let text = self.vocabulary.text_in_output(token, true);
            out.set(token, start.after_token(token, text, false).is_ok());
        }
        Ok(exactness)
    }

    fn add_tokens_below(
        &self,
        space: &TrieNodeSet,
        start: &Position,
        MaskScratch { memo, key, state_mask, .. }: &mut MaskScratch,
        out: &mut MaskWriter,
    ) -> Result<Exactness, OutOfFuel> {
        KeyKind::AfterDroppedSpace.start(key);
        let (hash, mut exactness) = (MaskMemo::hash(key), Exactness::Exact);
        let state_mask = if let Some(known) = memo.get(hash, key) {
            known
        } else {
            exactness = match start {
                Position::Grammar(parser, parse) => {
                    grammar::build_state_mask(self, parser, parse, space, memo, state_mask)?
                        .limit
                        .into()
                }
                Position::Json(automaton, _) => self.walk_json(space, automaton, state_mask)?,
                _ => unreachable!("it is a start in text"),
            };
            if exactness == Exactness::Exact {
                self.memos.insert(memo, hash, key, state_mask);
            }
            state_mask
        };
        match start {
            Position::Grammar(parser, parse) => {
                state_mask.write_parse(&parse.threads, parser, &self.tables, out)
            }
            _ => state_mask.write_edits(&self.tables, out),
        }
        for token in state_mask.undecided_tokens(&self.tables) {
            let text = self.vocabulary.text_in_output(token, true);
            out.set(token, start.after_token(token, text, false).is_ok());
        }
        Ok(exactness)
    }

    /// Few tokens can begin a JSON value, so they are simply tried.
    fn walk_json(
        &self,
        space: &TrieNodeSet,
        automaton: &Automaton,
        state_mask: &mut StateMask,
    ) -> Result<Exactness, OutOfFuel> {
        let (tries, mut cx) = (&self.tables.tries, Context::bounded(automaton, 0));
        let mut pending = Vec::from_iter(space.nodes.iter().map(|&node| (node, State::start())));
        state_mask.clear();
        while let Some((node, state)) = pending.pop() {
            for (byte, child) in tries.edges(tries.node(node)).filter(|it| state.may_take(it.0)) {
                if let Some(next) = state.step(byte, &mut cx) {
                    state_mask.edit(tries.node(child).own(), true);
                    pending.push((child, next));
                }
            }
            if cx.is_spent() {
                return Err(OutOfFuel);
            }
        }
        Ok(cx.limit.into())
    }
}
