//! Follows tokens through the terminals of one core, to where they end or leave.

use std::sync::Arc;

use smallvec::{SmallVec, smallvec};

use super::styled::StyledWalker;
use crate::error::Limit;
use crate::grammar::parser::{Core, Parser, PatternCursor, Scan, TerminalId};
use crate::grammar::style::Ways;
use crate::json::automaton::{Context, State};
use crate::lexeme::{CharEncoding, WordRange};
use crate::mask::Masker;
use crate::mask::lexeme_mask::{EntryPoint, LexemeMask};
use crate::mask::state_mask::{LengthLimit, StateMask};
use crate::mask::tables::{TrieNode, TrieNodeId, TrieNodeSet};
use crate::support::{Count, Fuel, OutOfFuel, saturate};

/// Up to so many tokens are quicker to walk than to get a lexeme mask for.
const FEW_TOKENS: usize = 64;
const MANY_TOKENS: usize = 8000;

type Walked<T = ()> = Result<T, OutOfFuel>;

/// What keeps a state mask from holding for all states with the same key.
#[derive(Default)]
pub struct WalkOutcome {
    /// A limit that kept some tokens out.
    pub limit: Option<Limit>,
    pub read_earlier: bool,
}

#[derive(Default)]
pub struct Found {
    /// The tokens that end within a terminal, or with it.
    pub tokens: StateMask,
    /// The nodes at which a terminal ends, and some token goes on.
    pub ends: Vec<(TrieNodeSet, TerminalId)>,
    pub outcome: WalkOutcome,
    pub work: usize,
}

pub struct TerminalWalker<'a> {
    pub masker: &'a Masker,
    pub parser: &'a Parser,
    /// Where the terminals begin.
    pub core: &'a Core,
    pub found: &'a mut Found,
    pub fuel: &'a mut Fuel,
}

impl WalkOutcome {
    pub fn add(&mut self, other: &Self) {
        self.limit = self.limit.or(other.limit);
        self.read_earlier |= other.read_earlier;
    }
}

impl Found {
    pub fn spend(&mut self, work: usize, fuel: &mut Fuel) -> Walked {
        self.work = self.work.saturating_add(work);
        fuel.spend(work)
    }
}

impl TerminalWalker<'_> {
    /// The tokens that go on with the terminal of the thread at `index`.
    pub fn go_on(&mut self, root: &TrieNodeSet, index: u32, scan: &Scan) -> Walked {
        match scan {
            Scan::Json(id, state) if !state.is_outside() => self.leave_value(*id, state),
            _ => self.walk(root, scan, Some(index)),
        }
    }

    /// The tokens in which a terminal begins at one of `starts`.
    #[inline(never)]
    pub fn begin(&mut self, starts: &TrieNodeSet) -> Walked {
        for &words in &self.core.word_lists {
            self.walk_words(starts, words)?;
        }
        for &id in &self.core.others {
            if self.parser.firsts[id.index()].bytes.meets(starts.next) {
                self.walk(starts, &Scan::start(id, self.parser), None)?;
            }
        }
        Ok(())
    }

    fn walk(&mut self, starts: &TrieNodeSet, scan: &Scan, thread: Option<u32>) -> Walked {
        match scan {
            Scan::NotStarted => Ok(()),
            Scan::Words(range) => self.walk_words(starts, *range),
            Scan::Pattern(id, cursor) => {
                let (rule, _) = self.parser.pattern(*id);
                // No other state would share a lexeme mask for these.
                let is_unshared = cursor.tokens_left.is_some() || rule.dfa().is_sparse();
                if is_unshared || thread.is_none() && self.begins_few_tokens(starts, *id) {
                    return self.walk_terminal(starts, *id, scan);
                }
                let limit = match thread {
                    _ if rule.length() == Count::ANY => LengthLimit::None,
                    Some(index) => LengthLimit::OfThread(index),
                    None => LengthLimit::Of(rule.clone(), 0),
                };
                for starts in self.large_apart(starts, *id) {
                    let mask = self.follow_lexeme_mask(&starts, *id, cursor)?;
                    let masks = &mut self.found.tokens.lexeme_masks;
                    masks.extend((!mask.layers.is_empty()).then(|| (mask, limit.clone())));
                }
                Ok(())
            }
            Scan::Styled(id, ways) => self.walk_styled(starts, *id, ways),
            Scan::Json(id, _) => self.walk_terminal(starts, *id, scan),
        }
    }

    /// How many tokens go on from a node with a first byte of the terminal.
    fn tokens_begun(&self, node: TrieNodeId, id: TerminalId) -> usize {
        let (tries, first) = (&self.masker.tables.tries, self.parser.firsts[id.index()].bytes);
        let edges = tries.edges(tries.node(node)).filter(|edge| first.has(edge.0));
        edges.map(|(_, child)| tries.node(child).all().len()).sum()
    }

    fn begins_few_tokens(&self, starts: &TrieNodeSet, id: TerminalId) -> bool {
        let mut each = starts.nodes.iter().map(|&node| self.tokens_begun(node, id));
        starts.nodes.len() <= FEW_TOKENS && each.try_fold(FEW_TOKENS, usize::checked_sub).is_some()
    }

    /// The same nodes, with those alone that begin very many tokens: the root, and that of a space.
    /// Their masks are slow to build, and so should not be built for each set that has them.
    fn large_apart(&self, starts: &TrieNodeSet, id: TerminalId) -> SmallVec<[TrieNodeSet; 3]> {
        let tries = &self.masker.tables.tries;
        let is_large = |&node: &TrieNodeId| {
            tries.node(node).all().len() >= MANY_TOKENS
                && self.tokens_begun(node, id) >= MANY_TOKENS
        };
        if starts.nodes.len() == 1 || !starts.nodes.iter().any(is_large) {
            return smallvec![starts.clone()];
        }
        let (large, rest): (Vec<_>, Vec<_>) = starts.nodes.iter().copied().partition(is_large);
        let groups =
            large.into_iter().map(|node| vec![node]).chain((!rest.is_empty()).then_some(rest));
        groups.map(|nodes| TrieNodeSet::new(nodes, tries)).collect()
    }

    fn follow_lexeme_mask(
        &mut self,
        starts: &TrieNodeSet,
        id: TerminalId,
        cursor: &PatternCursor,
    ) -> Walked<Arc<LexemeMask>> {
        let (rule, follow) = (self.parser.pattern(id).0, self.parser.follow(id).bytes);
        let entry_point =
            EntryPoint::Terminal { starts: starts.clone(), follow, encoding: CharEncoding::Raw };
        let mask = self.masker.lexeme_masks.get(entry_point, rule, cursor.state, cursor.partial);
        let fits =
            |&&(_, chars): &&(_, u32)| rule.length().contains(cursor.written + u64::from(chars));
        self.spend(20 + mask.exits.len() + mask.work)?;
        match &mask.exit_nodes {
            Some(all) if mask.exits.iter().all(|exit| fits(&exit)) => {
                self.found.ends.push((all.clone(), id))
            }
            _ => self.leave(mask.exits.iter().filter(fits).map(|exit| exit.0).collect(), id),
        }
        Ok(mask)
    }

    fn walk_words(&mut self, starts: &TrieNodeSet, range: WordRange) -> Walked {
        let mut ends = Vec::new();
        for &node in starts.nodes.iter() {
            let tried =
                self.walk_words_below(self.masker.tables.tries.node(node), range, &mut ends);
            self.spend(5 * tried)?;
        }
        ends.sort_unstable();
        for group in ends.chunk_by(|a, b| a.0 == b.0) {
            self.leave(group.iter().map(|end| end.1).collect(), group[0].0);
        }
        Ok(())
    }

    /// Returns how many bytes it tried.
    fn walk_words_below(
        &mut self,
        node: &TrieNode,
        range: WordRange,
        ends: &mut Vec<(TerminalId, TrieNodeId)>,
    ) -> usize {
        let (tries, parser, allowed) = (&self.masker.tables.tries, self.parser, &self.core.words);
        let mut tried = node.child_count().min(range.indices().len());
        let first = self.core.first.bytes;
        let mut enter = |id: TrieNodeId, range: WordRange| {
            let child = tries.node(id);
            self.found.tokens.edit(child.own(), true);
            if child.height > 0 {
                let word = parser.words.whole(range).map(TerminalId::new);
                let word = word.filter(|&word| self.can_follow(word, child));
                ends.extend(word.map(|word| (word, id)));
                tried += self.walk_words_below(child, range, ends);
            }
        };
        if node.child_count() < range.indices().len() {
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
    fn walk_terminal(&mut self, starts: &TrieNodeSet, id: TerminalId, scan: &Scan) -> Walked {
        let (tries, mut ends, mut limit) = (&self.masker.tables.tries, Vec::new(), None);
        let mut stack = Vec::from_iter(starts.nodes.iter().map(|&node| (node, scan.clone())));
        while let Some((node, scan)) = stack.pop() {
            self.spend(5 * tries.node(node).child_count())?;
            for (byte, child) in tries.edges(tries.node(node)).filter(|edge| scan.may_take(edge.0))
            {
                let mut next = scan.clone();
                if next.push(byte, self.core, self.parser, &mut limit) {
                    let node = tries.node(child);
                    self.found.tokens.edit(node.own(), true);
                    let can_leave =
                        self.can_follow(id, node) && next.ended(self.core, self.parser).is_some();
                    ends.extend(can_leave.then_some(child));
                    stack.extend((node.height > 0).then_some((child, next)));
                }
            }
        }
        self.found.outcome.limit = self.found.outcome.limit.or(limit);
        self.leave(ends, id);
        Ok(())
    }

    fn walk_styled(&mut self, starts: &TrieNodeSet, id: TerminalId, ways: &Ways) -> Walked {
        let (styled, follow) = (self.parser.styled(id), self.parser.follow(id).bytes);
        let mut walker = StyledWalker::new(self.masker, styled, follow, &mut self.found.tokens);
        let mut ends = Vec::new();
        for &node in starts.nodes.iter() {
            walker.walk_below(node, ways);
            // An end before any byte is one that the parser has passed already.
            ends.extend(walker.ends.drain(..).filter(|&end| end != node));
        }
        let StyledWalker { stepper, .. } = walker;
        let Context { work, limit, read_earlier, .. } = stepper.cx;
        self.spend(saturate(work))?;
        self.found.outcome.add(&WalkOutcome { limit, read_earlier });
        self.leave(ends, id);
        Ok(())
    }

    /// The tokens that end a JSON value and go on.
    fn leave_value(&mut self, id: TerminalId, state: &State) -> Walked {
        let Some(exits) = self.masker.value_exits(state, 0, self.parser.json(id)) else {
            return Ok(());
        };
        let (follow, mut cx) = (self.parser.follow(id).bytes, Context::new(self.parser.json(id)));
        cx.fills_cache = self.masker.is_serving();
        let ends = exits.ends.iter().filter(|end| end.next.meets(follow));
        let ends = ends.filter(|end| state.after(&end.text, &mut cx).is_ok());
        let ends = ends.map(|end| end.node).collect();
        self.found.outcome.add(&WalkOutcome { limit: cx.limit, read_earlier: cx.read_earlier });
        self.leave(ends, id);
        Ok(())
    }

    fn leave(&mut self, nodes: Vec<TrieNodeId>, id: TerminalId) {
        if !nodes.is_empty() {
            self.found.ends.push((TrieNodeSet::new(nodes, &self.masker.tables.tries), id));
        }
    }

    fn spend(&mut self, work: usize) -> Walked {
        self.found.spend(work, self.fuel)
    }

    #[inline]
    fn can_follow(&self, id: TerminalId, node: &TrieNode) -> bool {
        let follow = self.parser.follow(id).bytes;
        self.masker.tables.tries.child_bytes(node).iter().any(|&byte| follow.has(byte))
    }
}
