//! Makes a [`Plan`]: a walk of the trie with a string's automaton, which takes a subtree in one
//! stroke when the automaton survives every character in it.

use rustc_hash::FxHashMap;

use super::canvas::painted;
use super::chars::{Chars, PLAIN_ASCII, blocks};
use super::plan::{Closers, Layer, Plan, PlanKey, Tokens};
use super::tables::Tables;
use super::trie::{Span, TrieNode, TrieNodeId};
use crate::automaton::{Decoded, Partial};
use crate::text::Dfa;

/// Setting more bits than this one by one takes longer than a pass over a mask.
const LONGEST_LIST: usize = 500;

/// Smaller subtrees are quicker to walk than a state is to study.
const WORTH_STUDYING: usize = 24;

/// How far a run of states is followed.
const LONGEST_RUN: u8 = 24;

struct Planner<'a, P> {
    tables: &'a Tables,
    dfa: &'a Dfa,
    /// Gives each state's profile, where lengths matter.
    profile: Option<P>,
    /// Whether the tables know how many characters each token starts, so the walk need not count.
    has_counts: bool,
    runs: FxHashMap<u32, Run>,
    /// For each profile, the tokens that stay inside and how many characters they start.
    layers: Vec<(u32, Vec<(Span, u32)>)>,
    closers: Vec<(u32, u32)>,
}

/// From some state, the automaton survives any `length` of these characters.
#[derive(Clone, Copy)]
struct Run {
    chars: Chars,
    length: u8,
}

pub fn make_plan(key: &PlanKey, profile: impl Fn(u32) -> u32, tables: &Tables) -> Plan {
    let root = tables.openings[usize::from(key.opening)].node;
    let mut planner = Planner {
        tables,
        dfa: &key.dfa,
        profile: key.layering.map(|_| profile),
        has_counts: root == tables.string_root() && key.partial == Partial::None,
        runs: FxHashMap::default(),
        layers: Vec::new(),
        closers: Vec::new(),
    };
    planner.visit(tables.tries.node(root), key.state, key.partial, 0);
    let layers = planner
        .layers
        .iter()
        .map(|(profile, spans)| planner.layer(*profile, spans, root))
        .collect();
    Plan { layers, closers: planner.into_closers(), is_pinned: false }
}

impl<P: Fn(u32) -> u32> Planner<'_, P> {
    /// Visits a node that the automaton reaches alive, after `chars` whole characters.
    fn visit(&mut self, node: &TrieNode, state: u32, partial: Partial, chars: u32) {
        let tries = &self.tables.tries;
        if partial == Partial::None {
            self.keep(node.own(), state, chars);
        } else if !node.own().is_empty() {
            for (first, last) in partial.ranges() {
                for target in self.dfa.targets(state, first, last) {
                    self.keep(node.own(), target, chars + 1);
                }
            }
        }
        let mut takes_unicode = None;
        for (byte, child) in tries.edges(node) {
            if partial == Partial::None
                && !byte.is_ascii()
                && !*takes_unicode.get_or_insert_with(|| self.takes(state, (0x80, 0x10_FFFF)))
            {
                break;
            }
            match partial.push(byte) {
                Decoded::Char(c, _) => {
                    if let Some(next) = self.dfa.step(state, c) {
                        self.enter(child, next, chars + 1);
                    }
                }
                Decoded::Pending(next)
                    if next.ranges().into_iter().any(|range| self.takes(state, range)) =>
                {
                    self.visit(tries.node(child), state, next, chars);
                }
                Decoded::ClosingQuote if self.dfa.accepts(state) => {
                    let Span { start, end } = tries.node(child).all();
                    let chars = if self.profile.is_some() { chars } else { 0 };
                    self.closers.extend(
                        self.tables.exit_of[start as usize..end as usize]
                            .iter()
                            .map(|&exit| (exit, chars)),
                    );
                }
                _ => {}
            }
        }
    }

    #[inline]
    fn enter(&mut self, id: TrieNodeId, state: u32, chars: u32) {
        let node = self.tables.tries.node(id);
        if node.height == 0 {
            return self.keep(node.own(), state, chars);
        }
        let run = match self.runs.get(&state) {
            None if node.all().len() >= WORTH_STUDYING
                && (self.has_counts || self.profile.is_none()) =>
            {
                Some(self.study(state))
            }
            run => run.copied(),
        };
        match run {
            Some(run)
                if self.tables.below[id as usize] & !run.chars == 0
                    && node.height <= run.length =>
            {
                self.keep(node.all(), state, chars + u32::from(node.height));
            }
            _ => self.visit(node, state, Partial::None, chars),
        }
    }

    /// Follows the widest edge, or the state's own loop, for as long as the profile stays the same.
    fn study(&mut self, start: u32) -> Run {
        let edges = |state: u32| {
            self.dfa.ascii_edges(state).map(|(target, chars)| (target, chars & PLAIN_ASCII))
        };
        let widest = edges(start).max_by_key(|&(target, chars)| {
            chars.count_ones() + if target == start { 16 } else { 0 }
        });
        let ascii = widest.map_or(0, |(_, chars)| chars);
        let mut run =
            Run { chars: blocks().fold(ascii, |chars, (bit, ..)| chars | bit), length: 0 };
        let mut state = start;
        while run.length < LONGEST_RUN {
            let covering = edges(state).find(|&(_, chars)| ascii != 0 && ascii & !chars == 0);
            let Some((next, _)) =
                covering.filter(|&(next, _)| self.profile_of(next) == self.profile_of(start))
            else {
                break;
            };
            for (bit, first, last) in blocks() {
                if run.chars & bit != 0 && self.dfa.sole_target(state, first, last) != Some(next) {
                    run.chars &= !bit;
                }
            }
            run.length = if next == state { u8::MAX } else { run.length + 1 };
            state = next;
        }
        self.runs.insert(start, run);
        run
    }

    #[inline]
    fn keep(&mut self, span: Span, state: u32, chars: u32) {
        if span.is_empty() {
            return;
        }
        let profile = self.profile_of(state);
        let index = self.layers.iter().position(|layer| layer.0 == profile).unwrap_or_else(|| {
            self.layers.push((profile, Vec::new()));
            self.layers.len() - 1
        });
        let counts_matter = self.profile.is_some() && !self.has_counts;
        let spans = &mut self.layers[index].1;
        match spans.last_mut() {
            Some((last, _)) if last.end == span.end => {}
            Some((last, most)) if last.end == span.start && (!counts_matter || *most == chars) => {
                (last.end, *most) = (span.end, chars.max(*most));
            }
            _ => spans.push((span, chars)),
        }
    }

    fn layer(&self, profile: u32, spans: &[(Span, u32)], root: TrieNodeId) -> Layer {
        let Tables { tries, words, string_tokens, .. } = self.tables;
        let count = spans.iter().map(|(span, _)| span.len()).sum::<usize>();
        let all = tries.node(root).all();
        let is_mask = if self.profile.is_some() { self.has_counts } else { count > LONGEST_LIST };
        let tokens = if !is_mask {
            let mut spans = spans.to_vec();
            spans.sort_by_key(|&(_, chars)| if self.profile.is_some() { chars } else { 0 });
            let (mut tokens, mut groups) = (Vec::with_capacity(count), Vec::new());
            for group in spans.chunk_by(|a, b| a.1 == b.1 || self.profile.is_none()) {
                group.iter().for_each(|&(span, _)| tokens.extend_from_slice(tries.tokens(span)));
                groups.push((group[0].1, tokens.len()));
            }
            Tokens::List { tokens, groups }
        } else if root == self.tables.string_root() && count > all.len() / 2 {
            Tokens::Mask(painted(*words, |canvas| {
                canvas.add_mask(string_tokens);
                let ends = [all.start].into_iter().chain(spans.iter().map(|(span, _)| span.end));
                let starts = spans.iter().map(|(span, _)| span.start).chain([all.end]);
                ends.zip(starts)
                    .for_each(|(start, end)| canvas.remove(tries.tokens(Span { start, end })));
            }))
        } else {
            Tokens::Mask(painted(*words, |canvas| {
                spans.iter().for_each(|&(span, _)| canvas.add(tries.tokens(span)))
            }))
        };
        Layer {
            profile,
            most_chars: spans.iter().map(|&(_, chars)| chars).max().unwrap_or(0),
            tokens,
        }
    }

    fn into_closers(mut self) -> Vec<Closers> {
        self.closers.sort_unstable();
        let runs = self.closers.chunk_by(|a, b| a.0 + 1 == b.0 && a.1 == b.1);
        runs.map(|run| Closers {
            span: Span { start: run[0].0, end: run[0].0 + run.len() as u32 },
            chars: run[0].1,
        })
        .collect()
    }

    #[inline]
    fn profile_of(&self, state: u32) -> u32 {
        self.profile.as_ref().map_or(0, |profile| profile(state))
    }

    fn takes(&self, state: u32, (first, last): (u32, u32)) -> bool {
        self.dfa.targets(state, first, last).next().is_some()
    }
}
