//! Builds a [`LexemeMask`], without walking most of the trie.
//!
//! The tokens that stay within [`SafeChars`] after their first character are [`BulkTokens`], which
//! a few passes over the tables' masks give. A walk finds the others. It skips a subtree that is
//! all in the bulk, and takes a subtree at once if all its characters are safe.
//!
//! ```text
//! ^[a-z]+@   `hello` and all other lowercase tokens are the bulk; only those like `me@` are walked
//! ```

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::safe_chars::{CharEdges, SafeChars};
use super::{
    ClosingTokens, EntryPoint, LONGEST_LIST, Layer, LayerTokens, Layering, LexemeMask,
    LexemeMaskKey,
};
use crate::lexeme::ByteSet;
use crate::lexeme::string::{Dfa, DfaState};
use crate::lexeme::{CharEncoding, Decoded, PartialChar};
use crate::mask::tables::chars::{
    CharBits, IRREGULAR, PLAIN_ASCII, QUOTE, WIDE, of_ascii, of_step,
};
use crate::mask::tables::{StringEntry, TokenSpan, TokenTables, TrieNode, TrieNodeId, TrieNodeSet};
use crate::mask::token_mask::TokenMask;

/// Smaller subtrees are quicker to walk than a state's safe characters are to find.
const WORTH_SAFE_CHARS: usize = 24;

/// Passes over masks beat a walk once they cover one token in this many.
const WORTH_A_BULK: usize = 200;

struct LexemeMaskBuilder<'a, P> {
    tables: &'a TokenTables,
    dfa: &'a Dfa,
    edges: CharEdges<'a>,
    /// Gives each state's profile, where lengths matter.
    profile: Option<P>,
    /// Whether the lexeme starts where tokens do, so that the tables' masks by length apply and the
    /// walk need not count characters.
    has_counts: bool,
    /// Whether the first character began before the tokens. The tables cannot tell what finishes it.
    starts_in_char: bool,
    /// See [`LexemeMask::skipped`]. The walk counts those characters too.
    skipped: u32,
    safe_by_state: FxHashMap<DfaState, SafeChars>,
    /// The last of those that was asked for. A walk mostly stays in one state.
    last_safe: Option<(DfaState, SafeChars)>,
    bulks: SmallVec<[BulkTokens; 2]>,
    /// For each profile, the tokens that stay inside and their length in characters.
    layers: Vec<(u32, Vec<(TokenSpan, u32)>)>,
    /// The tokens that close a string, and for each that closes this string, the characters that it
    /// adds.
    after_quote: TokenSpan,
    closers: Vec<Option<u8>>,
    encoding: CharEncoding,
    /// In a grammar: the bytes with which a token can leave, and the nodes at which some do.
    follow: ByteSet,
    exits_found: Vec<(TrieNodeId, u32)>,
    work: usize,
}

/// The tokens that start with one of `first`, and then have only safe characters.
#[derive(Clone, Copy)]
struct BulkTokens {
    first: CharBits,
    safe: SafeChars,
    /// Whether it includes the tokens of one character. It does if they share its profile.
    has_singles: bool,
}

/// Where the walk stands.
#[derive(Clone, Copy)]
struct WalkPoint {
    state: DfaState,
    partial: PartialChar,
    /// Whole characters so far.
    chars: u32,
    /// The index of the bulk that the text so far lies in.
    bulk: Option<u8>,
}

/// With `only`, the mask is for just the tokens that start with one of those ASCII characters.
pub fn build_lexeme_mask(
    key: &LexemeMaskKey,
    only: Option<u128>,
    profile: impl Fn(DfaState) -> u32,
    tables: &TokenTables,
) -> LexemeMask {
    let (roots, encoding, after_quote, follow) = match &key.entry_point {
        EntryPoint::String(index) => {
            let StringEntry { node, after_quote } = &tables.string_entries[index.index()];
            let after_quote = tables.tries.node(*after_quote).all();
            (std::slice::from_ref(node), CharEncoding::Json, after_quote, ByteSet::default())
        }
        EntryPoint::Terminal { starts, follow, encoding } => {
            (&*starts.nodes, *encoding, TokenSpan::default(), *follow)
        }
    };
    let is_at_start = roots == [tables.string_root()] || roots == [tables.raw_root];
    let mut builder = LexemeMaskBuilder {
        tables,
        dfa: &key.dfa,
        edges: CharEdges::new(&key.dfa, encoding),
        profile: (key.layering != Layering::Single).then_some(profile),
        has_counts: is_at_start && key.partial == PartialChar::None,
        starts_in_char: key.partial != PartialChar::None,
        skipped: 0,
        safe_by_state: FxHashMap::default(),
        last_safe: None,
        bulks: SmallVec::new(),
        layers: Vec::new(),
        after_quote,
        closers: vec![None; after_quote.len()],
        encoding,
        follow,
        exits_found: Vec::new(),
        work: 0,
    };
    let mut start = WalkPoint { state: key.state, partial: key.partial, chars: 0, bulk: None };
    if builder.has_counts {
        let wanted = only.map_or(CharBits::MAX, |only| only & PLAIN_ASCII);
        builder.find_bulks(tables.tries.node(roots[0]), key.state, wanted);
    } else if tables
        .tries
        .child(tables.tries.node(tables.raw_root), b' ')
        .is_some_and(|node| roots == [node])
        && key.partial == PartialChar::None
        && builder.add_bulk_after_space(tables.tries.node(roots[0]), key.state)
    {
        (start.chars, start.bulk) = (builder.skipped, Some(0));
    }
    for &root in roots {
        match only {
            None => _ = builder.visit(root, start),
            Some(only) => {
                let edges = tables.tries.edges(tables.tries.node(root));
                let edges = edges.filter(|&(byte, _)| ByteSet::new(only, false).has(byte));
                edges.for_each(|(byte, child)| _ = builder.step(child, byte, start));
            }
        }
    }
    let layers = builder.layers.iter().map(|(profile, spans)| builder.layer(*profile, spans));
    let nodes = Vec::from_iter(builder.exits_found.iter().map(|&(node, _)| node));
    LexemeMask {
        layers: layers.collect(),
        closers: builder.closers(),
        exit_nodes: (!nodes.is_empty()).then(|| TrieNodeSet::new(nodes, &tables.tries)),
        // With no limit on the length, `exit_nodes` says it all.
        exits: if key.layering != Layering::Single { builder.exits_found } else { Vec::new() },
        encoding,
        skipped: builder.skipped,
        work: builder.work,
        is_pinned: false,
    }
}

impl<P: Fn(DfaState) -> u32> LexemeMaskBuilder<'_, P> {
    fn find_bulks(&mut self, root: &TrieNode, state: DfaState, wanted: CharBits) {
        for (target, first) in self.edges.by_target(state) {
            if self.is_worth_a_bulk(root, first & wanted) && self.safe_chars(target).is_broad() {
                self.add_bulk(first & wanted, target);
            }
        }
    }

    /// The tables' masks describe whole tokens, and these begin with a space that is not the lexeme's.
    /// If it pays, treats that as a first character that leads to `state`, so that they still apply.
    fn add_bulk_after_space(&mut self, node: &TrieNode, state: DfaState) -> bool {
        let chars = self.safe_chars(state).chars;
        let is_worth_it = self.is_worth_a_bulk(node, chars);
        if is_worth_it {
            (self.has_counts, self.skipped) = (true, 1);
            self.add_bulk(of_ascii(" "), state);
        }
        is_worth_it
    }

    /// Whether enough of the tokens below `node` go on with one of `chars`.
    fn is_worth_a_bulk(&self, node: &TrieNode, chars: CharBits) -> bool {
        let tries = &self.tables.tries;
        let is_wanted = |byte: u8| match byte {
            ..0x80 => chars >> byte & 1 == 1,
            _ => chars & WIDE != 0,
        };
        let children = tries.edges(node).filter(|&(byte, _)| is_wanted(byte));
        let tokens = children.map(|(_, child)| tries.node(child).all().len()).sum::<usize>();
        tokens * WORTH_A_BULK >= node.all().len()
    }

    /// Adds the bulk of the tokens that start with one of `first`, which leads to `target`.
    fn add_bulk(&mut self, first: CharBits, target: DfaState) {
        let safe = self.safe_chars(target);
        let has_singles = self.profile_of(target) == safe.profile;
        match self.bulks.iter_mut().find(|c| (c.safe, c.has_singles) == (safe, has_singles)) {
            Some(bulk) => bulk.first |= first,
            None => self.bulks.push(BulkTokens { first, safe, has_singles }),
        }
        self.spans_of(safe.profile);
    }

    /// Visits a node whose text the DFA takes. Returns `true` only if all the tokens below stay
    /// inside at any length, so that none needs an exit above.
    fn visit(&mut self, id: TrieNodeId, at: WalkPoint) -> bool {
        let WalkPoint { state, partial, chars, .. } = at;
        let tries = &self.tables.tries;
        let node = tries.node(id);
        if partial == PartialChar::None || self.profile.is_none() {
            self.keep(node.own(), self.profile_of(state), chars);
        } else if !node.own().is_empty() {
            for target in self.targets(state, partial) {
                self.keep(node.own(), self.profile_of(target), chars + 1);
            }
        }
        self.work += node.child_count();
        let (mut takes_unicode, mut all_stay, mut may_leave) = (None, true, false);
        for (byte, child) in tries.edges(node) {
            if partial == PartialChar::None
                && !byte.is_ascii()
                && !*takes_unicode.get_or_insert_with(|| self.takes(state, (0x80, 0x10_FFFF)))
            {
                (all_stay, may_leave) = (false, may_leave || self.follow.has_wide);
                break;
            }
            let stays = self.step(child, byte, at) && self.profile.is_none();
            all_stay &= stays;
            may_leave |= !stays && self.follow.has(byte);
        }
        let written = chars - self.skipped;
        if may_leave && written > 0 && partial == PartialChar::None && self.dfa.accepts(state) {
            self.exits_found.push((id, written));
        }
        all_stay
    }

    #[inline]
    fn step(&mut self, child: TrieNodeId, byte: u8, at: WalkPoint) -> bool {
        let decoded = self.encoding.decode(at.partial, byte);
        match decoded {
            Decoded::Char(c, _) => self.dfa.step(at.state, c).is_some_and(|state| {
                let bulk = self.bulk_after(at, decoded);
                let (partial, chars) = (PartialChar::None, at.chars + 1);
                self.enter(child, WalkPoint { state, partial, chars, bulk })
            }),
            Decoded::Pending(next) if self.can_finish(at.state, next) => {
                // Whether a later character is safe is decided when it is whole.
                let is_settled = at.chars > 0 && matches!(next, PartialChar::Utf8 { .. });
                let bulk = if is_settled { at.bulk } else { self.bulk_after(at, decoded) };
                self.enter(child, WalkPoint { partial: next, bulk, ..at })
            }
            Decoded::ClosingQuote if self.dfa.accepts(at.state) => {
                let TokenSpan { start, end } = self.tables.tries.node(child).all();
                let chars = if self.profile.is_some() { at.chars as u8 } else { 0 };
                for exit in &self.tables.exit_of[start as usize..end as usize] {
                    self.closers[(exit - self.after_quote.start) as usize] = Some(chars);
                }
                false
            }
            _ => false,
        }
    }

    #[inline]
    fn enter(&mut self, id: TrieNodeId, at: WalkPoint) -> bool {
        let node = self.tables.tries.node(id);
        let below = self.tables.chars_below[id.index()];
        let is_in_char = at.partial != PartialChar::None;
        let most_chars = u32::from(node.height) + u32::from(is_in_char);
        if let Some(bulk) = at.bulk {
            let BulkTokens { safe, has_singles, .. } = &self.bulks[usize::from(bulk)];
            let is_short = at.chars + most_chars <= 1 + u32::from(safe.length);
            let is_in_bulk = *has_singles || at.chars + u32::from(is_in_char) > 1;
            if is_in_bulk && below & safe.exit_chars == 0 && (is_short || safe.is_final) {
                return is_short && below & !safe.chars == 0;
            }
        } else if (node.all().len() >= WORTH_SAFE_CHARS
            || self.last_safe.is_some_and(|last| last.0 == at.state))
            && matches!(at.partial, PartialChar::None | PartialChar::Utf8 { .. })
            && (at.chars > 0 || !self.starts_in_char)
            && (self.has_counts || self.profile.is_none())
            && let safe = self.safe_chars(at.state)
            && below & (safe.exit_chars | !safe.chars) == 0
            && most_chars <= safe.length.into()
        {
            let own = if is_in_char { safe.profile } else { self.profile_of(at.state) };
            self.keep(node.own(), own, at.chars);
            let longer = TokenSpan { start: node.own().end, ..node.all() };
            self.keep(longer, safe.profile, at.chars + most_chars);
            return true;
        }
        self.visit(id, at)
    }

    #[inline]
    fn bulk_after(&self, at: WalkPoint, decoded: Decoded) -> Option<u8> {
        if at.chars == 0 && !self.bulks.is_empty() {
            let chars = of_step(at.partial, decoded);
            return self.bulks.iter().position(|bulk| chars & !bulk.first == 0).map(|i| i as u8);
        }
        at.bulk.filter(|&bulk| {
            let safe = &self.bulks[usize::from(bulk)].safe;
            at.chars <= safe.length.into() && of_step(at.partial, decoded) & !safe.chars == 0
        })
    }

    #[inline]
    fn safe_chars(&mut self, state: DfaState) -> SafeChars {
        let safe = match self.last_safe {
            Some((last, safe)) if last == state => return safe,
            _ => self
                .safe_by_state
                .get(&state)
                .copied()
                .unwrap_or_else(|| self.find_safe_chars(state)),
        };
        self.last_safe = Some((state, safe));
        safe
    }

    fn find_safe_chars(&mut self, state: DfaState) -> SafeChars {
        let mut safe = self.edges.safe_chars(state, |state| self.profile_of(state));
        if self.encoding != CharEncoding::Json {
            let follow =
                self.follow.ascii() & PLAIN_ASCII | if self.follow.has_wide { WIDE } else { 0 };
            let leaves = if safe.exit_chars & QUOTE == 0 { 0 } else { follow };
            safe.exit_chars |= IRREGULAR | leaves & !safe.chars;
            // A token may also leave at a safe character. That matters if something later keeps it
            // from staying inside.
            if leaves & safe.chars != 0 {
                safe.exit_chars |= if self.profile.is_some() { leaves } else { !safe.chars };
                safe.is_final = false;
            }
        }
        self.safe_by_state.insert(state, safe);
        safe
    }

    /// Records tokens that stay inside.
    #[inline]
    fn keep(&mut self, span: TokenSpan, profile: u32, chars: u32) {
        if span.is_empty() {
            return;
        }
        let counts_matter = self.profile.is_some() && !self.has_counts;
        let spans = self.spans_of(profile);
        match spans.last_mut() {
            Some(last) if *last == (span, chars) => {}
            Some((last, same)) if last.end == span.start && (!counts_matter || *same == chars) => {
                last.end = span.end;
            }
            _ => spans.push((span, chars)),
        }
    }

    #[inline]
    fn spans_of(&mut self, profile: u32) -> &mut Vec<(TokenSpan, u32)> {
        let index = self.layers.iter().position(|layer| layer.0 == profile).unwrap_or_else(|| {
            self.layers.push((profile, Vec::new()));
            self.layers.len() - 1
        });
        &mut self.layers[index].1
    }

    fn layer(&self, profile: u32, spans: &[(TokenSpan, u32)]) -> Layer {
        let TokenTables { tries, mask_words, by_char, .. } = self.tables;
        let at_most_chars = self.tables.at_most_chars(self.encoding);
        let count = spans.iter().map(|(span, _)| span.len()).sum::<usize>();
        let mut bulks = self.bulks.iter().filter(|bulk| bulk.safe.profile == profile).peekable();
        let is_mask = bulks.peek().is_some()
            || if self.profile.is_some() { self.has_counts } else { count > LONGEST_LIST };
        if !is_mask {
            return self.listed_layer(profile, spans.to_vec());
        }
        let mask = TokenMask::build(*mask_words, |out| {
            for BulkTokens { first, safe, has_singles } in bulks {
                let mut within = by_char.within(*first, safe.chars);
                if let Some(short) = at_most_chars.get(1 + usize::from(safe.length)) {
                    within.intersect_with(short);
                }
                if let Some(singles) = at_most_chars.get(1).filter(|_| !has_singles) {
                    within.difference_with(singles);
                }
                out.add_mask(&within);
            }
            spans.iter().for_each(|&(span, _)| out.add(tries.tokens(span)));
        });
        let most_chars = self.profile.as_ref().map_or(0, |_| {
            at_most_chars[self.skipped as usize..].partition_point(|it| !mask.is_subset(it)) as u32
        });
        Layer { profile, most_chars, tokens: LayerTokens::Mask(mask) }
    }

    fn listed_layer(&self, profile: u32, mut spans: Vec<(TokenSpan, u32)>) -> Layer {
        if self.profile.is_some() {
            spans.sort_by_key(|&(_, chars)| chars);
        }
        let (mut tokens, mut groups) = (Vec::new(), Vec::new());
        for group in spans.chunk_by(|a, b| a.1 == b.1 || self.profile.is_none()) {
            tokens.extend(group.iter().flat_map(|&(span, _)| self.tables.tries.tokens(span)));
            groups.push((group[0].1, tokens.len()));
        }
        let most_chars = groups.last().map_or(0, |&(chars, _)| chars);
        Layer { profile, most_chars, tokens: LayerTokens::List { tokens, groups } }
    }

    fn closers(&self) -> Vec<ClosingTokens> {
        let mut end = self.after_quote.start;
        let groups = self.closers.chunk_by(|a, b| a == b).filter_map(|group| {
            let start = end;
            end += group.len() as u32;
            Some(ClosingTokens { span: TokenSpan { start, end }, chars: group[0]?.into() })
        });
        groups.collect()
    }

    #[inline]
    fn profile_of(&self, state: DfaState) -> u32 {
        self.profile.as_ref().map_or(0, |profile| profile(state))
    }

    /// The states that a half-read character can lead to.
    fn targets(&self, state: DfaState, partial: PartialChar) -> SmallVec<[DfaState; 8]> {
        if partial == PartialChar::ESCAPE {
            return self.dfa.edges(state).map(|(_, target)| target).collect();
        }
        let of_range = |(first, last)| self.dfa.targets(state, first, last);
        partial.ranges().into_iter().flat_map(of_range).collect()
    }

    #[inline]
    fn can_finish(&self, state: DfaState, partial: PartialChar) -> bool {
        match partial {
            PartialChar::ESCAPE => self.dfa.edges(state).next().is_some(),
            PartialChar::Utf8 { .. } => partial.utf8_range().is_some_and(|r| self.takes(state, r)),
            _ => partial.ranges().into_iter().any(|range| self.takes(state, range)),
        }
    }

    fn takes(&self, state: DfaState, (first, last): (u32, u32)) -> bool {
        self.dfa.targets(state, first, last).next().is_some()
    }
}
