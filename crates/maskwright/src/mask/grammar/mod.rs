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
//!
//! [`terminals`] follows tokens within a terminal, [`summariser`] from one to the next, and [`walk`]
//! down the stack.

mod key;
mod styled;
mod summariser;
mod summary;
mod terminals;
mod walk;

use smallvec::SmallVec;

pub(super) use self::summary::Summaries;
pub use self::summary::Summary;
pub(super) use self::walk::build_state_mask;
use super::lexeme_mask::EntryPoint;
use super::memo::MaskMemo;
use super::tables::{SyntaxMode, TrieNodeSet, ValueExits};
use super::token_mask::{MaskWriter, TokenMask};
use super::{Exactness, MaskScratch, Masker};

use crate::grammar::parser::{Parse, Parser, Scan, TerminalId, Thread};
use crate::json::automaton::{Automaton, State};
use crate::lexeme::CharEncoding;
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
        let has_key = self.key_of_parse(parser, parse, scratch).is_some();
        let MaskScratch { memo, key, state_mask, tally, .. } = scratch;
        let hash = MaskMemo::hash(key);
        let known = has_key.then(|| memo.get(hash, key)).flatten();
        let takes = |token: u32| {
            parse.after_token(token, self.vocabulary.text(token), false, parser).is_ok()
        };
        // The walk takes a control token for its text, which a string may hold.
        let refused = |out: &MaskWriter| {
            let is_lone_json = matches!(parse.threads[..], [Thread { scan: Scan::Json(..), .. }]);
            let doubtful = parse.doubtful_tokens(parser).filter(|&token| out.contains(token));
            SmallVec::from_iter(doubtful.filter(|&token| is_lone_json || !takes(token)))
        };
        let is_keyed_whole = parse.threads.iter().all(|thread| key::is_whole(thread, parser));
        let state_mask = if let Some(known) = tally.count(known, &self.memos.counts) {
            known.write_parse(&parse.threads, parser, &self.tables, out);
            known
        } else {
            let outcome =
                build_state_mask(self, parser, parse, &self.tables.raw_start, memo, state_mask)?;
            exactness = exactness.and(outcome.limit.into());
            state_mask.write_parse(&parse.threads, parser, &self.tables, out);
            if is_keyed_whole {
                state_mask.control_tokens = refused(out);
            }
            if has_key && outcome.limit.is_none() && !outcome.read_earlier {
                self.memos.insert(memo, hash, key, state_mask);
            }
            state_mask
        };
        if is_keyed_whole {
            out.remove(&state_mask.control_tokens);
        } else {
            out.remove(&refused(out));
        }
        let singles = self.tables.too_long.iter().copied();
        singles
            .chain(state_mask.undecided_tokens(&self.tables))
            .for_each(|it| out.set(it, takes(it)));
        Ok(exactness)
    }

    /// Adds the tokens that after their `start` go on with a pattern and stay in it, if it has a lexeme mask.
    pub fn add_tokens_within(
        &self,
        thread: &Thread,
        start: &[u8],
        parser: &Parser,
        out: &mut MaskWriter,
    ) {
        let (Scan::Pattern(id, cursor), (tries, root)) = (&thread.scan, self.raw_trie()) else {
            return;
        };
        let ((rule, cap), follow) = (parser.pattern(*id), parser.follow(*id).bytes);
        let node = start.iter().try_fold(root, |node, &byte| tries.child(tries.node(node), byte));
        if let Some(node) = node.filter(|_| cap.is_none() && !rule.dfa().is_sparse()) {
            let (starts, encoding) = (TrieNodeSet::new(vec![node], tries), CharEncoding::Raw);
            let entry_point = EntryPoint::Terminal { starts, follow, encoding };
            let mask = self.lexeme_masks.get(entry_point, rule, cursor.state, cursor.partial);
            mask.write(rule, cursor.written, &self.tables, out);
        }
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
        // `outer` counts the containers around the value, which are a style's.
        let mut add = |id: TerminalId, state: &State, outer: u32, is_styled: bool| {
            let mut filled = Ok(Exactness::Exact);
            let mut fill = |out: &mut MaskWriter| {
                filled = self.fill_json(parser.json(id), id.0, state, scratch, out);
                if let Some(exits) = self.value_exits(state, outer, parser.json(id)) {
                    out.remove(if is_styled { &exits.leaving } else { &exits.before_whitespace });
                }
            };
            match std::mem::take(&mut is_first) {
                true => fill(out),
                // A value's mask also takes tokens away, so each further one needs its own.
                false => out.add_mask(&TokenMask::build(self.tables.mask_words, fill)),
            }
            filled.map(|filled| exactness = exactness.and(filled))
        };
        for thread in threads {
            match &thread.scan {
                Scan::Json(id, state) if !state.is_outside() => add(*id, state, 0, false)?,
                Scan::Styled(id, ways) => {
                    let program = &parser.styled(*id).program;
                    for way in ways.0.iter().filter(|way| way.is_inside_json(program)) {
                        add(*id, &way.state, way.progress - 1, true)?;
                    }
                }
                _ => {}
            }
        }
        Ok(exactness)
    }

    /// The tokens that would end a JSON value, which has so many `outer` containers around it.
    #[inline]
    fn value_exits(&self, state: &State, outer: u32, automaton: &Automaton) -> Option<&ValueExits> {
        let all = &self.tables.of_mode(SyntaxMode::of(state)).value_exits;
        let exits = all.get((state.depth() - outer) as usize);
        exits.filter(|_| state.may_close(&self.tables.token_bounds, automaton))
    }
}
