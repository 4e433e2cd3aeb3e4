//! The tokens after which no completion fits.
//!
//! It walks the trie of all tokens through the [`Classes`] of positions, and passes over a subtree
//! where a bound shows that all of it fits.

use std::ops::Range;

use super::classes::{ClassId, ClassKey, Classes, NONE, shared_key};
use super::finder::{CompletionFinder, Whole};
use crate::machine::Position;
use crate::mask::{Masker, Stride, TokenMask, TrieNode, TrieNodeId, Tries};
use crate::support::OutOfFuel;

pub struct Overruns {
    /// Has every allowed token that does not fit, and no allowed token that does.
    pub misfits: TokenMask,
    /// The limits for which the same tokens fit.
    limits: Range<u64>,
    /// The key of the positions that it holds for, and one of them, which keeps the key valid.
    valid_for: Option<(ClassKey, Position)>,
}

struct Walk<'a, 'f> {
    classes: Classes<'a, 'f>,
    masker: &'a Masker,
    tries: &'a Tries,
    /// The bounds count bytes, so they hold only if each byte has a token.
    has_every_byte: bool,
    limit: u64,
    /// The bytes that lead to the node being visited.
    path: Vec<u8>,
    overruns: Overruns,
}

/// Where the walk took a stand-in for the text of a string: the last class that had the real text,
/// and the length of the path there.
#[derive(Clone, Copy)]
struct RealText {
    class: ClassId,
    depth: usize,
}

impl Overruns {
    /// Finds the tokens after `position` that have no completion of at most `limit` tokens.
    pub fn new(
        finder: &mut CompletionFinder,
        position: &Position,
        limit: u64,
    ) -> Result<Self, OutOfFuel> {
        let masker = finder.masker;
        let (tries, root) = masker.raw_trie();
        let valid_for = shared_key(position).map(|key| (key, position.clone()));
        let misfits = TokenMask::new(masker.vocabulary.mask_words());
        let mut walk = Walk {
            has_every_byte: finder.has_every_byte(),
            classes: Classes::new(finder),
            masker,
            tries,
            limit,
            path: Vec::new(),
            overruns: Self { misfits, limits: 0..NONE, valid_for },
        };
        let start = walk.classes.of(position.in_text().clone());
        walk.visit(root, start, None);
        if let Some(space) = masker.node_after_dropped_space().filter(|_| position.is_first()) {
            let spaced = tries.tokens(tries.node(space).all());
            spaced.iter().for_each(|&id| walk.overruns.misfits.set(id, false));
            walk.visit(space, start, None);
        }
        walk.judge_whole_tokens(start, position.is_first());
        walk.judge_singly(position);
        if walk.classes.finder.is_spent() { Err(OutOfFuel) } else { Ok(walk.overruns) }
    }

    /// Whether a new search would find the same tokens.
    pub fn holds(&self, position: &Position, limit: u64) -> bool {
        let is_like = |(key, _): &(ClassKey, _)| shared_key(position).as_ref() == Some(key);
        self.limits.contains(&limit) && self.valid_for.as_ref().is_some_and(is_like)
    }
}

impl Walk<'_, '_> {
    fn visit(&mut self, id: TrieNodeId, class: ClassId, origin: Option<RealText>) {
        let node = self.tries.node(id);
        if self.masker.plain_chars_below(id).is_some_and(|it| self.classes[class].stays_on(it)) {
            return self.judge(self.tries.tokens(node.all()), self.classes[class].cost);
        }
        self.judge(self.tries.tokens(node.own()), self.classes[class].cost);
        let keeps_text = self.classes[class].apart.as_ref().is_some_and(|it| !it.texts.is_empty());
        let here = keeps_text.then_some(RealText { class, depth: self.path.len() });
        for (byte, child) in self.tries.edges(node) {
            self.path.push(byte);
            match self.classes[class].like_after(byte) {
                Some(like) if here.is_none_or(|here| self.stands_in(like, here)) => {
                    self.follow(like, byte, child, here)
                }
                _ => self.follow(class, byte, child, origin),
            }
            self.path.pop();
        }
    }

    #[inline]
    fn follow(&mut self, from: ClassId, byte: u8, child: TrieNodeId, origin: Option<RealText>) {
        let (node, class) = (self.tries.node(child), &self.classes[from]);
        let mut bound = class.ceiling(byte, node);
        // The reserve is worth working out only where it may save a real step.
        if bound > self.limit && class.known_target(byte).is_none() {
            bound = self.reserve(&class.position, node);
        }
        if bound <= self.limit && self.has_every_byte && self.fits(bound) {
            return;
        }
        let Some(to) = self.classes.after(from, byte) else { return };
        let Some(origin) = origin.filter(|&origin| to != from && !self.stands_in(to, origin))
        else {
            return self.visit(child, to, origin);
        };
        let mut bytes = self.path[origin.depth..].iter();
        if let Some(to) = bytes.try_fold(origin.class, |from, &byte| self.classes.after(from, byte))
        {
            self.visit(child, to, None);
        }
    }

    /// Whether `class`, which has a stand-in, ends as it would with the real text. It may not if it
    /// is in a later string that is compared, or if its completion writes that very text.
    fn stands_in(&self, class: ClassId, origin: RealText) -> bool {
        let (class, real) = (&self.classes[class], &self.classes[origin.class]);
        // An escape may not be the usual spelling, so only what comes before it is known.
        let ends = |byte: u8| real.apart.as_ref().is_some_and(|it| it.ends.contains(byte.into()));
        let added = self.path[origin.depth..].iter().take_while(|&&it| it != b'\\' && !ends(it));
        let mut texts = real.apart.iter().flat_map(|apart| &apart.texts);
        class.apart.is_none()
            && !texts.any(|text| class.compares(text.iter().chain(added.clone()).copied()))
    }

    /// A bound on the cost after the byte that leads to `node`, and after all the text below that.
    fn reserve(&self, position: &Position, node: &TrieNode) -> u64 {
        let (bytes, most) = (u32::from(node.height) + 1, self.masker.stride());
        let stride = Stride { bytes, opens: bytes.min(most.opens), ..most };
        self.classes.finder.bounds.reserve(position, stride)
    }

    /// The tokens that the trie lacks, or has under a text that does not decide here.
    fn judge_singly(&mut self, position: &Position) {
        let mut tokens = self.masker.long_tokens().to_vec();
        match position {
            Position::First(_) => tokens.extend(self.masker.vocabulary.irregular_first_tokens()),
            Position::Grammar(parser, parse) => tokens.extend(parse.doubtful_tokens(parser)),
            _ => {}
        }
        for token in tokens {
            let completion = self.classes.finder.completion_after(position, token);
            let fits = self.fits(completion.map_or(NONE, |completion| completion.len() as u64));
            self.overruns.misfits.set(token, !fits);
        }
    }

    /// A token that may come as a whole fits if it does so, or as text.
    fn judge_whole_tokens(&mut self, start: ClassId, is_first: bool) {
        let position = self.classes[start].position.clone();
        let mut wholes = self.classes.finder.after_whole_tokens(&position);
        // Those that fit come last, and overrule the others.
        wholes.sort_by_key(|whole| std::cmp::Reverse(whole.completion.len()));
        let vocabulary = &self.masker.vocabulary;
        let width = vocabulary.logits_width() as u32;
        for Whole { ranges, completion, .. } in wholes {
            let fits = self.fits(completion.len() as u64);
            for token in ranges.iter().flat_map(|&(first, last)| first..=last.min(width - 1)) {
                let is_text = |text: &[u8]| {
                    text.first().is_none_or(|&byte| self.classes.after(start, byte).is_some())
                        && position.after(text).is_ok()
                };
                let is_misfit = !fits
                    && (self.overruns.misfits.contains(token)
                        || !vocabulary.text_in_output(token, is_first).is_some_and(is_text));
                self.overruns.misfits.set(token, is_misfit);
            }
        }
    }

    #[inline]
    fn judge(&mut self, tokens: &[u32], cost: u64) {
        if !tokens.is_empty() && !self.fits(cost) {
            tokens.iter().for_each(|&token| self.overruns.misfits.set(token, true));
        }
    }

    /// Notes for which limits the answer is the same.
    #[inline]
    fn fits(&mut self, cost: u64) -> bool {
        let limits = &mut self.overruns.limits;
        match cost <= self.limit {
            true => limits.start = limits.start.max(cost),
            false => limits.end = limits.end.min(cost),
        }
        cost <= self.limit
    }
}
