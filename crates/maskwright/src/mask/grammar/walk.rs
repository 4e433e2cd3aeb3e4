//! Builds the [`StateMask`] of a grammar's state, by following tokens from terminal to terminal.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::styled::StyledWalker;
use crate::error::Limit;
use crate::grammar::parser::{
    EarleySet, Parse, Parser, PatternCursor, Predictions, Scan, Terminal, TerminalId, Thread,
};
use crate::grammar::style::Ways;
use crate::json::automaton::{Context, State};
use crate::lexeme::string::{DfaState, StringRule};
use crate::lexeme::{CharEncoding, PartialChar, WordRange};
use crate::mask::Masker;
use crate::mask::lexeme_mask::{EntryPoint, LONGEST_LIST, LexemeMask};
use crate::mask::state_mask::{LengthLimit, StateMask};
use crate::mask::tables::{TokenTables, TrieNode, TrieNodeId, TrieNodeSet};
use crate::mask::token_mask::TokenMask;
use crate::support::{Fuel, OutOfFuel, saturate};

/// A few short lists are about as quick to write as one, and merging takes a pass over a mask.
const MOST_UNMERGED: usize = 2;

type SetRef = Arc<EarleySet>;
type Walked<T = ()> = Result<T, OutOfFuel>;

/// What keeps a state mask from holding for all states with the same key.
#[derive(Default)]
pub struct WalkOutcome {
    /// A limit that kept some tokens out.
    pub limit: Option<Limit>,
    pub read_earlier: bool,
}

/// The tokens are those below `root` in the raw trie, read from there on.
pub fn build_state_mask(
    masker: &Masker,
    parser: &Parser,
    parse: &Parse,
    root: &TrieNodeSet,
    state_mask: &mut StateMask,
) -> Walked<WalkOutcome> {
    state_mask.clear();
    let (crossed, pending, seen, paid, predictions, outcome) = Default::default();
    let fuel = Fuel::new(parser.limits.mask_work());
    let tables = &masker.tables;
    GrammarWalker {
        masker,
        tables,
        parser,
        state_mask,
        crossed,
        pending,
        seen,
        paid,
        predictions,
        fuel,
        outcome,
    }
    .walk(parse, root)
}

struct GrammarWalker<'a> {
    masker: &'a Masker,
    tables: &'a TokenTables,
    parser: &'a Parser,
    state_mask: &'a mut StateMask,
    /// The lexeme masks of the terminals that begin inside tokens.
    crossed: Vec<(Arc<LexemeMask>, &'a StringRule)>,
    /// Where terminals begin, and in which sets.
    pending: Vec<(TrieNodeSet, SetRef)>,
    /// It keeps its sets alive, or an equal one could come again under another number.
    seen: FxHashMap<(TrieNodeSet, u64), SetRef>,
    /// The terminals whose lexeme masks are paid for, by where they begin and in which state.
    paid: FxHashSet<(TrieNodeSet, TerminalId, DfaState, PartialChar)>,
    predictions: Predictions,
    fuel: Fuel,
    outcome: WalkOutcome,
}

impl<'a> GrammarWalker<'a> {
    fn walk(mut self, parse: &Parse, root: &TrieNodeSet) -> Walked<WalkOutcome> {
        let sets = parse.sets_before(|_| true, self.parser);
        let sets = sets.inspect_err(|&limit| self.outcome.limit = Some(limit)).unwrap_or_default();
        self.pending.extend(sets.iter().map(|set| (root.clone(), set.clone())));
        for (index, thread) in (0..).zip(&parse.threads) {
            self.go_on(root, index, thread)?;
        }
        // A set with few terminals begins few more, and a large allocation is slow.
        let terminals = self.pending.iter().map(|(_, set)| set.core.others.len().min(4));
        let terminals = terminals.sum::<usize>();
        self.seen.reserve(4 * terminals);
        self.paid.reserve(2 * terminals);
        while let Some((starts, set)) = self.pending.pop() {
            self.fuel.spend(20 + 2 * starts.nodes.len())?;
            if set.core.first.bytes.meets(starts.next)
                && self.seen.insert((starts.clone(), set.number), set.clone()).is_none()
            {
                self.begin(&starts, &set)?;
            }
        }
        self.state_mask.whole_tokens.extend(parse.styled_tokens(self.parser));
        self.merge(&sets);
        // The first is copied to the buffer, which need not be cleared then.
        self.state_mask.lexeme_masks.sort_by_key(|(mask, _)| !mask.is_dense());
        Ok(self.outcome)
    }

    /// The tokens that go on with a thread's terminal.
    fn go_on(&mut self, root: &TrieNodeSet, index: u32, Thread { set, scan }: &Thread) -> Walked {
        match scan {
            Scan::NotStarted => Ok(()),
            Scan::Words(range) => self.walk_words(root, *range, set),
            Scan::Pattern(id, cursor) if !cursor.is_spent => {
                let mask = self.follow_lexeme_mask(root, *id, cursor, set)?;
                self.state_mask.lexeme_masks.push((mask, LengthLimit::OfThread(index)));
                Ok(())
            }
            Scan::Json(id, state) if !state.is_outside() => self.leave_value(*id, state, set),
            Scan::Styled(id, ways) => self.walk_styled(root, *id, ways, set),
            Scan::Pattern(id, _) | Scan::Json(id, _) => self.walk_terminal(root, *id, scan, set),
        }
    }

    /// The tokens in which a terminal of `set` begins at one of `starts`.
    fn begin(&mut self, starts: &TrieNodeSet, set: &SetRef) -> Walked {
        let parser = self.parser;
        for &words in &set.core.word_lists {
            self.walk_words(starts, words, set)?;
        }
        for &id in &set.core.others {
            match parser.terminal(id) {
                _ if !parser.firsts[id.index()].bytes.meets(starts.next) => {}
                Terminal::Pattern { rule, .. } => {
                    let mask =
                        self.follow_lexeme_mask(starts, id, &PatternCursor::default(), set)?;
                    // One large mask is worth its own pass, since the rest may be a short list.
                    let unmerged = &mut self.state_mask.lexeme_masks;
                    if unmerged.is_empty() && mask.is_dense()
                        || unmerged.len() < MOST_UNMERGED && mask.is_short()
                    {
                        unmerged.push((mask, LengthLimit::Of(rule.clone(), 0)));
                    } else {
                        self.crossed.push((mask, rule));
                    }
                }
                Terminal::Styled(styled) => self.walk_styled(starts, id, &styled.start(()), set)?,
                _ => self.walk_terminal(starts, id, &Scan::start(id, parser), set)?,
            }
        }
        Ok(())
    }

    fn follow_lexeme_mask(
        &mut self,
        starts: &TrieNodeSet,
        id: TerminalId,
        cursor: &PatternCursor,
        set: &SetRef,
    ) -> Walked<Arc<LexemeMask>> {
        let (rule, follow) = (self.parser.pattern(id).0, self.parser.follow(id).bytes);
        let entry_point =
            EntryPoint::Terminal { starts: starts.clone(), follow, encoding: CharEncoding::Raw };
        let mask = self.masker.lexeme_masks.get(entry_point, rule, cursor.state, cursor.partial);
        let fits =
            |&&(_, chars): &&(_, u32)| rule.length().contains(cursor.written + u64::from(chars));
        let is_new = self.paid.insert((starts.clone(), id, cursor.state, cursor.partial));
        self.fuel.spend(20 + mask.exits.len() + if is_new { mask.work } else { 0 })?;
        match &mask.exit_nodes {
            Some(all) if mask.exits.iter().all(|exit| fits(&exit)) => {
                self.go_past(all.clone(), id, set)?
            }
            _ => {
                self.leave(mask.exits.iter().filter(fits).map(|exit| exit.0).collect(), id, set)?
            }
        }
        Ok(mask)
    }

    fn walk_words(&mut self, starts: &TrieNodeSet, range: WordRange, set: &SetRef) -> Walked {
        let mut ends = Vec::new();
        for &node in starts.nodes.iter() {
            let tried = self.walk_words_below(self.tables.tries.node(node), range, set, &mut ends);
            self.fuel.spend(5 * tried)?;
        }
        ends.sort_unstable();
        // Words that lead to the same set go on together, or a long list of them would multiply.
        let mut ways = Vec::new();
        for group in ends.chunk_by(|a, b| a.0 == b.0) {
            ways.extend(self.set_after(group[0].0, set)?.map(|next| (next, group)));
        }
        ways.sort_by_key(|(next, _)| next.number);
        for way in ways.chunk_by(|a, b| a.0.number == b.0.number) {
            let nodes = way.iter().flat_map(|(_, group)| group.iter().map(|end| end.1));
            let starts = TrieNodeSet::new(nodes.collect(), &self.tables.tries);
            self.pending.push((starts, way[0].0.clone()));
        }
        Ok(())
    }

    /// Returns how many bytes it tried.
    fn walk_words_below(
        &mut self,
        node: &TrieNode,
        range: WordRange,
        set: &EarleySet,
        ends: &mut Vec<(TerminalId, TrieNodeId)>,
    ) -> usize {
        let (tries, parser, allowed) = (&self.tables.tries, self.parser, &set.core.words);
        let mut tried = node.child_count().min(range.indices().len());
        let mut enter = |id: TrieNodeId, range: WordRange| {
            let child = tries.node(id);
            self.state_mask.edit(child.own(), true);
            if child.height > 0 {
                let word = parser.words.whole(range).map(TerminalId::new);
                let word = word.filter(|&word| self.can_follow(word, child));
                ends.extend(word.map(|word| (word, id)));
                tried += self.walk_words_below(child, range, set, ends);
            }
        };
        if node.child_count() < range.indices().len() {
            let first = set.core.first.bytes;
            for (byte, child) in
                tries.edges(node).filter(|edge| range.matched > 0 || first.has(edge.0))
            {
                if let Some(range) = parser.words.after(range, byte, allowed) {
                    enter(child, range);
                }
            }
        } else {
            for (byte, range) in parser.words.branches(range, Some(allowed)) {
                tries.child(node, byte).into_iter().for_each(|child| enter(child, range));
            }
        }
        tried
    }

    /// Steps a terminal through the trie, where it takes few tokens.
    fn walk_terminal(
        &mut self,
        starts: &TrieNodeSet,
        id: TerminalId,
        scan: &Scan,
        set: &SetRef,
    ) -> Walked {
        let (tries, mut ends, mut limit) = (&self.tables.tries, Vec::new(), None);
        let mut stack = Vec::from_iter(starts.nodes.iter().map(|&node| (node, scan.clone())));
        while let Some((node, scan)) = stack.pop() {
            self.fuel.spend(5 * tries.node(node).child_count())?;
            for (byte, child) in tries.edges(tries.node(node)).filter(|edge| scan.may_take(edge.0))
            {
                let mut next = scan.clone();
                if next.push(byte, set, self.parser, &mut limit) {
                    let node = tries.node(child);
                    self.state_mask.edit(node.own(), true);
                    let can_leave =
                        self.can_follow(id, node) && next.ended(set, self.parser).is_some();
                    ends.extend(can_leave.then_some(child));
                    stack.extend((node.height > 0).then_some((child, next)));
                }
            }
        }
        self.outcome.limit = self.outcome.limit.or(limit);
        self.leave(ends, id, set)
    }

    fn walk_styled(
        &mut self,
        starts: &TrieNodeSet,
        id: TerminalId,
        ways: &Ways,
        set: &SetRef,
    ) -> Walked {
        let (styled, follow) = (self.parser.styled(id), self.parser.follow(id).bytes);
        let mut walker = StyledWalker::new(self.masker, styled, follow, self.state_mask);
        starts.nodes.iter().for_each(|&node| walker.walk_below(node, ways));
        let StyledWalker { stepper, mut ends, .. } = walker;
        self.fuel.spend(saturate(stepper.cx.work))?;
        self.outcome.read_earlier |= stepper.cx.read_earlier;
        self.outcome.limit = self.outcome.limit.or(stepper.cx.limit);
        // An end before any byte is already in the sets that the walk began with.
        ends.retain(|node| starts.nodes.binary_search(node).is_err() || starts.nodes.len() > 1);
        self.leave(ends, id, set)
    }

    /// The tokens that end a JSON value and go on.
    fn leave_value(&mut self, id: TerminalId, state: &State, set: &SetRef) -> Walked {
        let Some(exits) = self.masker.value_exits(state, 0, self.parser.json(id)) else {
            return Ok(());
        };
        let (follow, mut cx) = (self.parser.follow(id).bytes, Context::new(self.parser.json(id)));
        cx.fills_cache = self.masker.is_serving();
        let ends = exits.ends.iter().filter(|end| end.next.meets(follow));
        let ends = ends.filter(|end| state.after(&end.text, &mut cx).is_ok());
        let ends = ends.map(|end| end.node).collect();
        self.outcome.read_earlier |= cx.read_earlier;
        self.outcome.limit = self.outcome.limit.or(cx.limit);
        self.leave(ends, id, set)
    }

    /// Goes on from the nodes at which a terminal of `set` ends.
    fn leave(&mut self, nodes: Vec<TrieNodeId>, id: TerminalId, set: &SetRef) -> Walked {
        if nodes.is_empty() {
            return Ok(());
        }
        self.go_past(TrieNodeSet::new(nodes, &self.tables.tries), id, set)
    }

    fn go_past(&mut self, starts: TrieNodeSet, id: TerminalId, set: &SetRef) -> Walked {
        let next = self.set_after(id, set)?;
        self.pending.extend(next.map(|next| (starts, next)));
        Ok(())
    }

    /// The set after a terminal of `set`, unless that is past a limit.
    fn set_after(&mut self, id: TerminalId, set: &SetRef) -> Walked<Option<SetRef>> {
        let reached = self.parser.set_after(&[(set, id)]);
        self.fuel.spend(self.predictions.work_of(&reached, self.parser))?;
        Ok(reached.inspect_err(|&limit| self.outcome.limit = Some(limit)).ok().map(|next| next.set))
    }

    #[inline]
    fn can_follow(&self, id: TerminalId, node: &TrieNode) -> bool {
        let follow = self.parser.follow(id).bytes;
        self.tables.tries.child_bytes(node).iter().any(|&byte| follow.has(byte))
    }

    /// Joins the many small parts into one, which is quick to write again.
    fn merge(&mut self, sets: &[SetRef]) {
        self.state_mask.extract_common_spans(&self.tables.raw_digits);
        let listed = self.state_mask.edits.iter().map(|edit| edit.span.len()).sum::<usize>();
        let mut many_tokens = Vec::new();
        for set in sets.iter().filter(|set| set.core.first.has_token) {
            for &id in &set.core.others {
                let Terminal::Tokens { ranges, .. } = self.parser.terminal(id) else { continue };
                match ranges[..] {
                    [(first, last)] if first == last => self.state_mask.whole_tokens.push(first),
                    _ => many_tokens.extend(ranges),
                }
            }
        }
        if self.crossed.is_empty() && listed <= LONGEST_LIST && many_tokens.is_empty() {
            return;
        }
        self.crossed.sort_unstable_by_key(|&(ref mask, rule)| {
            (Arc::as_ptr(mask), std::ptr::from_ref(rule))
        });
        self.crossed.dedup_by(|a, b| Arc::ptr_eq(&a.0, &b.0) && std::ptr::eq(a.1, b.1));
        let mask = TokenMask::build(self.tables.mask_words, |out| {
            self.crossed.iter().for_each(|(mask, rule)| mask.write(rule, 0, self.tables, out));
            self.state_mask.write_edits(self.tables, out);
            let tokens = many_tokens.into_iter().flat_map(|(first, last)| first..=last);
            tokens.for_each(|token| out.set(token, true));
        });
        self.state_mask.edits.clear();
        let mask = Arc::new(LexemeMask::of_mask(mask));
        self.state_mask.lexeme_masks.push((mask, LengthLimit::None));
    }
}
