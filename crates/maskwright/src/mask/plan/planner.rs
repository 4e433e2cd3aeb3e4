//! Makes a [`Plan`]. The tokens that stay within a [`Run`] after their first character are a
//! [`Cover`], which a few passes over the tables' masks give. A walk of the trie finds the others, and
//! takes a whole subtree at once where a run covers it.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::runs::{Edges, Run};
use super::{Closers, Entrance, LONGEST_LIST, Layer, Plan, PlanKey, Tokens};
use crate::grammar::parser::ByteSet;
use crate::lexeme::string::Dfa;
use crate::lexeme::{CharEncoding, Decoded, PartialChar};
use crate::mask::canvas::painted;
use crate::mask::tables::chars::{Chars, IRREGULAR, PLAIN_ASCII, QUOTE, WIDE, of_ascii, of_step};
use crate::mask::tables::{Frontier, Opening, Span, Tables, TrieNode, TrieNodeId};

/// Smaller subtrees are quicker to walk than a run is to find.
const WORTH_A_RUN: usize = 24;

/// The share of all tokens, as its inverse, from which a cover is quicker than a walk.
const WORTH_A_COVER: usize = 200;

struct Planner<'a, P> {
    tables: &'a Tables,
    dfa: &'a Dfa,
    edges: Edges<'a>,
    /// Gives each state's profile, where lengths matter.
    profile: Option<P>,
    /// Whether the tables know how many characters each token starts, so the walk need not count.
    has_counts: bool,
    /// See [`Plan::skipped`]. The walk counts those characters too.
    skipped: u32,
    runs: FxHashMap<u32, Run>,
    covers: SmallVec<[Cover; 2]>,
    /// For each profile, the tokens that stay inside and how many characters they start.
    layers: Vec<(u32, Vec<(Span, u32)>)>,
    /// The opening's exits, and for each that closes the string, the characters that it adds.
    exits: Span,
    closers: Vec<Option<u8>>,
    encoding: CharEncoding,
    /// In a grammar: the bytes with which a token can leave, and the nodes at which some do.
    follow: ByteSet,
    leaving: Vec<(TrieNodeId, u32)>,
    work: usize,
}

/// The tokens that start with one of `first`, and then stay within the run.
#[derive(Clone, Copy)]
struct Cover {
    first: Chars,
    run: Run,
    /// Whether it has those that end after the first character. It does if they share its profile.
    has_singles: bool,
}

/// Where the walk stands.
#[derive(Clone, Copy)]
struct At {
    state: u32,
    partial: PartialChar,
    /// Whole characters so far.
    chars: u32,
    /// The cover that the text so far lies in.
    cover: Option<u8>,
}

/// With `only`, the plan is for just the tokens that start with one of those ASCII characters.
pub fn make_plan(
    key: &PlanKey,
    only: Option<u128>,
    profile: impl Fn(u32) -> u32,
    tables: &Tables,
) -> Plan {
    let (roots, encoding, exits, follow) = match &key.entrance {
        Entrance::Opening(index) => {
            let Opening { node, exits } = &tables.openings[usize::from(*index)];
            let exits = tables.tries.node(*exits).all();
            (std::slice::from_ref(node), CharEncoding::Json, exits, ByteSet::default())
        }
        Entrance::Raw { frontier, follow } => {
            (&*frontier.nodes, CharEncoding::Raw, Span::default(), *follow)
        }
    };
    let is_at_start = roots == [tables.string_root()] || roots == [tables.raw_root];
    let mut planner = Planner {
        tables,
        dfa: &key.dfa,
        edges: Edges::new(&key.dfa),
        profile: key.layering.map(|_| profile),
        has_counts: is_at_start && key.partial == PartialChar::None,
        skipped: 0,
        runs: FxHashMap::default(),
        covers: SmallVec::new(),
        layers: Vec::new(),
        exits,
        closers: vec![None; exits.len()],
        encoding,
        follow,
        leaving: Vec::new(),
        work: 0,
    };
    let mut start = At { state: key.state, partial: key.partial, chars: 0, cover: None };
    if planner.has_counts {
        planner.find_covers(
            tables.tries.node(roots[0]),
            key.state,
            only.map_or(Chars::MAX, |only| only & PLAIN_ASCII),
        );
    } else if tables.after_dropped_space.is_some_and(|node| roots == [node])
        && planner.cover_after_space(tables.tries.node(roots[0]), key.state)
    {
        (start.chars, start.cover) = (planner.skipped, Some(0));
    }
    for &root in roots {
        match only {
            None => _ = planner.visit(root, start),
            Some(only) => {
                let edges = tables.tries.edges(tables.tries.node(root));
                let edges = edges.filter(|&(byte, _)| ByteSet::new(only, false).has(byte));
                edges.for_each(|(byte, child)| _ = planner.step(child, byte, start));
            }
        }
    }
    let layers = planner.layers.iter().map(|(profile, spans)| planner.layer(*profile, spans));
    let nodes = Vec::from_iter(planner.leaving.iter().map(|&(node, _)| node));
    Plan {
        layers: layers.collect(),
        closers: planner.closers(),
        frontier: (!nodes.is_empty()).then(|| Frontier::new(nodes, &tables.tries)),
        // Without a bound on the length, the frontier says it all.
        exits: if key.layering.is_some() { planner.leaving } else { Vec::new() },
        encoding,
        skipped: planner.skipped,
        work: planner.work,
        is_pinned: false,
    }
}

impl<P: Fn(u32) -> u32> Planner<'_, P> {
    fn find_covers(&mut self, root: &TrieNode, state: u32, wanted: Chars) {
        for (target, first) in self.edges.by_target(state) {
            if self.is_worth_a_cover(root, first & wanted) {
                self.add_cover(first & wanted, target);
            }
        }
    }

    /// Takes the space before `node` for a first character that leads to `state`, if that pays.
    fn cover_after_space(&mut self, node: &TrieNode, state: u32) -> bool {
        let chars = self.run(state).chars;
        let is_worth_it = self.is_worth_a_cover(node, chars);
        if is_worth_it {
            (self.has_counts, self.skipped) = (true, 1);
            self.add_cover(of_ascii(" "), state);
        }
        is_worth_it
    }

    /// Whether enough of the tokens below `node` go on with one of `chars`.
    fn is_worth_a_cover(&self, node: &TrieNode, chars: Chars) -> bool {
        let tries = &self.tables.tries;
        let is_wanted = |byte: u8| match byte {
            ..0x80 => chars >> byte & 1 == 1,
            _ => chars & WIDE != 0,
        };
        let children = tries.edges(node).filter(|&(byte, _)| is_wanted(byte));
        let tokens = children.map(|(_, child)| tries.node(child).all().len()).sum::<usize>();
        tokens * WORTH_A_COVER >= node.all().len()
    }

    /// For the tokens that start with one of `first`, which leads to `target`.
    fn add_cover(&mut self, first: Chars, target: u32) {
        let run = self.run(target);
        let has_singles = self.profile_of(target) == run.profile;
        match self.covers.iter_mut().find(|c| (c.run, c.has_singles) == (run, has_singles)) {
            Some(cover) => cover.first |= first,
            None => self.covers.push(Cover { first, run, has_singles }),
        }
        self.spans_of(run.profile);
    }

    /// Visits a node that the automaton reaches alive. Returns `true` only if all the tokens below
    /// stay inside at any length, so that none needs to leave above.
    fn visit(&mut self, id: TrieNodeId, at: At) -> bool {
        let At { state, partial, chars, .. } = at;
        let tries = &self.tables.tries;
        let node = tries.node(id);
        if partial == PartialChar::None || self.profile.is_none() {
            self.keep(node.own(), self.profile_of(state), chars);
        } else if !node.own().is_empty() {
            for target in self.targets(state, partial) {
                self.keep(node.own(), self.profile_of(target), chars + 1);
            }
        }
        self.work += node.children().len();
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
            self.leaving.push((id, written));
        }
        all_stay
    }

    #[inline]
    fn step(&mut self, child: TrieNodeId, byte: u8, at: At) -> bool {
        let decoded = self.encoding.decode(at.partial, byte);
        match decoded {
            Decoded::Char(c, _) => self.dfa.step(at.state, c).is_some_and(|state| {
                let cover = self.cover_after(at, decoded);
                self.enter(
                    child,
                    At { state, partial: PartialChar::None, chars: at.chars + 1, cover },
                )
            }),
            Decoded::Pending(next) if self.can_finish(at.state, next) => {
                // Whether a later character lies in the run is decided when it is whole.
                let is_settled = at.chars > 0 && matches!(next, PartialChar::Utf8 { .. });
                let cover = if is_settled { at.cover } else { self.cover_after(at, decoded) };
                self.enter(child, At { partial: next, cover, ..at })
            }
            Decoded::ClosingQuote if self.dfa.accepts(at.state) => {
                let Span { start, end } = self.tables.tries.node(child).all();
                let chars = if self.profile.is_some() { at.chars as u8 } else { 0 };
                for exit in &self.tables.exit_of[start as usize..end as usize] {
                    self.closers[(exit - self.exits.start) as usize] = Some(chars);
                }
                false
            }
            _ => false,
        }
    }

    #[inline]
    fn enter(&mut self, id: TrieNodeId, at: At) -> bool {
        let node = self.tables.tries.node(id);
        let below = self.tables.below[id as usize];
        let most_chars = u32::from(node.height) + u32::from(at.partial != PartialChar::None);
        if let Some(cover) = at.cover {
            let Cover { run, has_singles, .. } = &self.covers[usize::from(cover)];
            let is_short = at.chars + most_chars <= 1 + u32::from(run.length);
            let is_covered =
                *has_singles || at.chars + u32::from(at.partial != PartialChar::None) > 1;
            if is_covered && below & run.exits == 0 && (is_short || run.is_final) {
                return is_short && below & !run.chars == 0;
            }
        } else if node.all().len() >= WORTH_A_RUN
            && matches!(at.partial, PartialChar::None | PartialChar::Utf8 { .. })
            && (self.has_counts || self.profile.is_none())
            && let run = self.run(at.state)
            && below & (run.exits | !run.chars) == 0
            && most_chars <= run.length.into()
        {
            let own = if at.partial == PartialChar::None {
                self.profile_of(at.state)
            } else {
                run.profile
            };
            self.keep(node.own(), own, at.chars);
            self.keep(
                Span { start: node.own().end, ..node.all() },
                run.profile,
                at.chars + most_chars,
            );
            return true;
        }
        self.visit(id, at)
    }

    #[inline]
    fn cover_after(&self, at: At, decoded: Decoded) -> Option<u8> {
        if at.chars == 0 && !self.covers.is_empty() {
            let chars = of_step(at.partial, decoded);
            return self.covers.iter().position(|cover| chars & !cover.first == 0).map(|i| i as u8);
        }
        at.cover.filter(|&cover| {
            let run = &self.covers[usize::from(cover)].run;
            at.chars <= run.length.into() && of_step(at.partial, decoded) & !run.chars == 0
        })
    }

    fn run(&mut self, state: u32) -> Run {
        if let Some(&run) = self.runs.get(&state) {
            return run;
        }
        let mut run = self.edges.run(state, |state| self.profile_of(state));
        if self.encoding == CharEncoding::Raw {
            let follow =
                self.follow.ascii() & PLAIN_ASCII | if self.follow.has_wide { WIDE } else { 0 };
            let leaves = if run.exits & QUOTE == 0 { 0 } else { follow };
            run.exits |= IRREGULAR | leaves & !run.chars;
            // A token that can leave within the run matters if anything later keeps it from staying.
            if leaves & run.chars != 0 {
                run.exits |= if self.profile.is_some() { leaves } else { !run.chars };
                run.is_final = false;
            }
        }
        self.runs.insert(state, run);
        run
    }

    #[inline]
    fn keep(&mut self, span: Span, profile: u32, chars: u32) {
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
    fn spans_of(&mut self, profile: u32) -> &mut Vec<(Span, u32)> {
        let index = self.layers.iter().position(|layer| layer.0 == profile).unwrap_or_else(|| {
            self.layers.push((profile, Vec::new()));
            self.layers.len() - 1
        });
        &mut self.layers[index].1
    }

    fn layer(&self, profile: u32, spans: &[(Span, u32)]) -> Layer {
        let Tables { tries, mask_words, holders, .. } = self.tables;
        let at_most_chars = self.tables.at_most_chars(self.encoding);
        let count = spans.iter().map(|(span, _)| span.len()).sum::<usize>();
        let mut covers = self.covers.iter().filter(|cover| cover.run.profile == profile).peekable();
        let is_mask = covers.peek().is_some()
            || if self.profile.is_some() { self.has_counts } else { count > LONGEST_LIST };
        if !is_mask {
            return self.listed_layer(profile, spans.to_vec());
        }
        let mask = painted(*mask_words, |canvas| {
            for Cover { first, run, has_singles } in covers {
                let mut within = holders.within(*first, run.chars);
                if let Some(short) = at_most_chars.get(1 + usize::from(run.length)) {
                    within.iter_mut().zip(short).for_each(|(word, short)| *word &= short);
                }
                if let Some(singles) = at_most_chars.get(1).filter(|_| !has_singles) {
                    within.iter_mut().zip(singles).for_each(|(word, singles)| *word &= !singles);
                }
                canvas.add_mask(&within);
            }
            spans.iter().for_each(|&(span, _)| canvas.add(tries.tokens(span)));
        });
        let has_longer = |short: &[u32]| mask.iter().zip(short).any(|(a, b)| a & !b != 0);
        let most_chars = match self.profile {
            Some(_) => {
                at_most_chars[self.skipped as usize..].partition_point(|it| has_longer(it)) as u32
            }
            None => 0,
        };
        Layer { profile, most_chars, tokens: Tokens::Mask(mask) }
    }

    fn listed_layer(&self, profile: u32, mut spans: Vec<(Span, u32)>) -> Layer {
        if self.profile.is_some() {
            spans.sort_by_key(|&(_, chars)| chars);
        }
        let (mut tokens, mut groups) = (Vec::new(), Vec::new());
        for group in spans.chunk_by(|a, b| a.1 == b.1 || self.profile.is_none()) {
            tokens.extend(group.iter().flat_map(|&(span, _)| self.tables.tries.tokens(span)));
            groups.push((group[0].1, tokens.len()));
        }
        let most_chars = groups.last().map_or(0, |&(chars, _)| chars);
        Layer { profile, most_chars, tokens: Tokens::List { tokens, groups } }
    }

    fn closers(&self) -> Vec<Closers> {
        let mut end = self.exits.start;
        let runs = self.closers.chunk_by(|a, b| a == b).filter_map(|run| {
            let start = end;
            end += run.len() as u32;
            Some(Closers { span: Span { start, end }, chars: run[0]?.into() })
        });
        runs.collect()
    }

    #[inline]
    fn profile_of(&self, state: u32) -> u32 {
        self.profile.as_ref().map_or(0, |profile| profile(state))
    }

    /// The states that a half-read character can lead to.
    fn targets(&self, state: u32, partial: PartialChar) -> SmallVec<[u32; 8]> {
        if partial == PartialChar::ESCAPE {
            return self.dfa.edges(state).map(|(_, target)| target).collect();
        }
        let of_range = |(first, last)| self.dfa.targets(state, first, last);
        partial.ranges().into_iter().flat_map(of_range).collect()
    }

    #[inline]
    fn can_finish(&self, state: u32, partial: PartialChar) -> bool {
        match partial {
            PartialChar::ESCAPE => self.dfa.edges(state).next().is_some(),
            PartialChar::Utf8 { .. } => partial.utf8_range().is_some_and(|r| self.takes(state, r)),
            _ => partial.ranges().into_iter().any(|range| self.takes(state, range)),
        }
    }

    fn takes(&self, state: u32, (first, last): (u32, u32)) -> bool {
        self.dfa.targets(state, first, last).next().is_some()
    }
}
