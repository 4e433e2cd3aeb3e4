//! The first mask of an output whose first token loses its leading space in decoding.
//!
//! A token with no such space reads as it always does. The others are all below one node of the raw
//! trie, so they are found by starting the machine at that node, and not at the root.

use super::memo::MaskMemo;
use super::state_mask::StateMask;
use super::tables::{TokenTables, TrieNodeId, TrieNodeSet};
use super::token_mask::{MaskWriter, written_mask};
use super::{MaskScratch, Masker, grammar};
use crate::error::Limit;
use crate::json::automaton::{Automaton, Context, State};
use crate::machine::Position;
use crate::support::OutOfFuel;
use crate::vocabulary::Vocabulary;

/// Its key in a memo. Other keys start with a terminal's number or with `u32::MAX`.
const KEY: [u32; 1] = [u32::MAX - 1];

/// The tokens that read differently at the start of an output.
#[derive(Default)]
pub struct FirstTokens {
    /// The node after one space, and the mask of the tokens at or below it.
    space: Option<(TrieNodeSet, Box<[u32]>)>,
    /// Those that a walk from that node does not judge, or judges wrongly.
    singles: Vec<u32>,
}

impl FirstTokens {
    pub fn new(vocabulary: &Vocabulary, tables: &TokenTables) -> Self {
        if !vocabulary.drops_leading_space() {
            return Self::default();
        }
        let (tries, node) = (&tables.tries, tables.after_dropped_space);
        let lone_spaces = node.map_or(&[][..], |node| tries.tokens(tries.node(node).own()));
        let singles = lone_spaces.iter().chain(&tables.too_long).copied();
        let space = node.map(|node| {
            let tokens = tries.tokens(tries.node(node).all());
            (
                TrieNodeSet::new(vec![node], tries),
                written_mask(tables.mask_words, |it| it.add(tokens)),
            )
        });
        Self { space, singles: singles.chain(vocabulary.irregular_first_tokens()).collect() }
    }
}

impl Masker {
    /// The node of the raw trie at which a first token's text begins if it has a space to lose.
    pub fn node_after_dropped_space(&self) -> Option<TrieNodeId> {
        self.tables.after_dropped_space
    }

    #[cold]
    #[inline(never)]
    pub(super) fn fill_first(
        &self,
        start: &Position,
        scratch: &mut MaskScratch,
        out: &mut MaskWriter,
    ) -> Result<Option<Limit>, OutOfFuel> {
        let mut limit = self.fill(start, scratch, out.words())?;
        if let Position::Anywhere = start {
            return Ok(limit);
        }
        if let Some((space, spaced)) = &self.first_tokens.space {
            out.words().iter_mut().zip(spaced).for_each(|(word, spaced)| *word &= !spaced);
            limit = limit.or(self.add_tokens_below(space, start, scratch, out)?);
        }
        for &token in &self.first_tokens.singles {
            let text = self.vocabulary.text_in_output(token, true);
            out.put(token, start.after_token(token, text, false).is_ok());
        }
        Ok(limit)
    }

    fn add_tokens_below(
        &self,
        space: &TrieNodeSet,
        start: &Position,
        MaskScratch { memo, state_mask, .. }: &mut MaskScratch,
        out: &mut MaskWriter,
    ) -> Result<Option<Limit>, OutOfFuel> {
        let (hash, mut limit) = (MaskMemo::hash(&KEY), None);
        let state_mask = if let Some(known) = memo.get(hash, &KEY) {
            known
        } else {
            limit = match start {
                Position::Grammar(parser, parse) => {
                    grammar::build_state_mask(self, parser, parse, space, state_mask)?.limit
                }
                Position::Json(automaton, _) => self.walk_json(space, automaton, state_mask)?,
                Position::Anywhere | Position::First(_) => unreachable!("it is a start in text"),
            };
            if limit.is_none() {
                self.memos.insert(memo, hash, &KEY, state_mask);
            }
            state_mask
        };
        // At the start no thread is inside a pattern, so no plan depends on a length.
        state_mask.lexeme_masks.iter().for_each(|(mask, _)| mask.write_whole(out));
        state_mask.write_edits(&self.tables, out);
        Ok(limit)
    }

    /// Few tokens can begin a JSON value, so they are simply tried.
    fn walk_json(
        &self,
        space: &TrieNodeSet,
        automaton: &Automaton,
        state_mask: &mut StateMask,
    ) -> Result<Option<Limit>, OutOfFuel> {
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
        Ok(cx.limit)
    }
}
