//! Builds the [`StateMask`] of a grammar's state, by following tokens down the parser's stack.
//!
//! All the tokens that have got equally far go on together, as a set of trie nodes. What they do in one
//! Earley set depends only on its core, and is a [`Summary`] that all stacks share. So a new stack costs
//! one look-up for each level that some token gets out of, and no set is made.
//!
//! ```text
//! f(g(x    the summary for `x` after `g(`       takes `+y` and `)`, and hands on those like `))` and `)+y`
//!          the one for g(...) after `f(`        takes `)+y` and `))`, and hands on those like `));`
//!          the one for f(...) in a statement    takes `));`, and hands on none
//! ```

use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::summariser::{STEP_WORK, Summariser};
use super::summary::{Summary, SummaryKey};
use super::terminals::{Found, WalkOutcome};
use crate::grammar::parser::{EarleySet, Origin, Parse, Parser, Symbol, Terminal};
use crate::mask::lexeme_mask::LexemeMask;
use crate::mask::memo::MaskMemo;
use crate::mask::state_mask::{LengthLimit, StateMask};
use crate::mask::tables::{TokenTables, TrieNodeSet};
use crate::mask::token_mask::TokenMask;
use crate::mask::{MaskScratch, Masker};
use crate::support::{OutOfFuel, saturate};

/// The tokens are those below `root` in the raw trie, read from there on.
pub fn build_state_mask(
    masker: &Masker,
    parser: &Parser,
    parse: &Parse,
    root: &TrieNodeSet,
    memo: &mut Arc<MaskMemo>,
    state_mask: &mut StateMask,
) -> Result<WalkOutcome, OutOfFuel> {
    state_mask.clear();
    let mut found = Found { tokens: std::mem::take(state_mask), ..Found::default() };
    let summaries = masker.memos.summaries(memo);
    let (summariser, mut used) =
        (&mut Summariser::new(masker, parser, &summaries), Vec::with_capacity(16));
    let walked = descend(parse, root, summariser, &mut found, |_, summary| used.push(summary));
    masker.memos.recharge(memo);
    let ((), Found { tokens, mut outcome, work, .. }) = (walked?, found);
    used.sort_unstable_by_key(Arc::as_ptr);
    used.dedup_by_key(|summary| Arc::as_ptr(summary));
    *state_mask = tokens;
    if !summaries.fit(&used, saturate(parser.limits.mask_work()) - work) {
        return Err(OutOfFuel);
    }
    for summary in &used {
        outcome.add(&summary.outcome);
        state_mask.add(&summary.tokens);
    }
    add_whole_tokens(parse, parser, &masker.tables, state_mask, &mut outcome);
    state_mask.simplify(&summaries.pool, &masker.tables);
    state_mask.extract_common_spans(&masker.tables.raw_digits);
    Ok(outcome)
}

impl Masker {
    /// Gives `visit` the summaries of the tokens that leave the parse's terminals, each with its set.
    /// If the next token `is_first`, it may also be read from after its space.
    pub fn for_each_summary(
        &self,
        parser: &Parser,
        parse: &Parse,
        is_first: bool,
        scratch: &mut MaskScratch,
        mut visit: impl FnMut(&Arc<EarleySet>, Arc<Summary>),
    ) -> Result<(), OutOfFuel> {
        let summaries = self.memos.summaries(&mut scratch.memo);
        let summariser = &mut Summariser::new(self, parser, &summaries);
        let spaced = self.tables.first_tokens.after_space.iter().filter(|_| is_first);
        let mut roots = [&self.tables.raw_start].into_iter().chain(spaced.map(|it| &it.0));
        let walked = roots
            .try_for_each(|it| descend(parse, it, summariser, &mut Found::default(), &mut visit));
        self.memos.recharge(&scratch.memo);
        walked
    }
}

/// Finds the tokens that stay in the threads' terminals, and visits the summaries that have the others.
fn descend(
    parse: &Parse,
    root: &TrieNodeSet,
    summariser: &mut Summariser,
    found: &mut Found,
    mut visit: impl FnMut(&Arc<EarleySet>, Arc<Summary>),
) -> Result<(), OutOfFuel> {
    let mut pending = Vec::<(TrieNodeSet, &Arc<EarleySet>, Option<Symbol>)>::with_capacity(16);
    for (index, thread) in (0..).zip(&parse.threads) {
        let (set, core) = (&thread.set, &thread.set.core);
        summariser.terminals(core, found).go_on(root, index, &thread.scan)?;
        found.ends.extend(thread.scan.ended(core, summariser.parser).map(|id| (root.clone(), id)));
        let ends = summariser.take_ends(core, found)?.into_iter();
        pending.extend(ends.map(|(nodes, id)| (nodes, set, Some(Symbol::Terminal(id)))));
        pending.extend(thread.is_between_terminals().then(|| (root.clone(), set, None)));
    }
    let mut seen = FxHashSet::default();
    while let Some((nodes, set, after)) = pending.pop() {
        let kernel = set.core.kernel.clone();
        let summary = summariser.summary(SummaryKey { nodes, kernel, after })?;
        let mut work = STEP_WORK;
        for (index, nodes) in &summary.exits {
            for (rule, set) in set.callers_of(Origin::Earlier(*index)).flatten() {
                work += 4;
                if seen.insert((nodes.clone(), set.number, rule)) {
                    pending.push((nodes.clone(), set, Some(Symbol::Nonterminal(rule))));
                }
            }
        }
        found.spend(work, &mut summariser.fuel)?;
        visit(set, summary);
    }
    Ok(())
}

/// Adds the tokens that a terminal reads as a whole.
fn add_whole_tokens(
    parse: &Parse,
    parser: &Parser,
    tables: &TokenTables,
    state_mask: &mut StateMask,
    outcome: &mut WalkOutcome,
) {
    if parser.whole_tokens.is_empty() {
        return;
    }
    state_mask.whole_tokens.extend(parse.styled_tokens(parser));
    let sets = parse.sets_before(|follow| follow.has_token, parser);
    let sets = sets.inspect_err(|&limit| outcome.limit = Some(limit)).unwrap_or_default();
    let mut ids = Vec::<(u32, u32)>::new();
    for &id in sets.iter().filter(|set| set.core.first.has_token).flat_map(|set| &set.core.others) {
        let Terminal::Tokens { ranges, .. } = parser.terminal(id) else { continue };
        match ranges[..] {
            [(first, last)] if first == last => state_mask.whole_tokens.push(first),
            _ => ids.extend(ranges),
        }
    }
    if !ids.is_empty() {
        let tokens = ids.iter().flat_map(|&(first, last)| first..=last);
        let mask =
            TokenMask::build(tables.mask_words, |out| tokens.for_each(|it| out.set(it, true)));
        state_mask.lexeme_masks.push((LexemeMask::of_mask(mask).into(), LengthLimit::None));
    }
}
