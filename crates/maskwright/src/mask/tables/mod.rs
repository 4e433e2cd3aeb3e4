//! The vocabulary, arranged once for all grammars.
//!
//! A grammar's masks walk one [`trie`] of the tokens as they are. JSON's masks walk a trie for each
//! [`Place`] in its syntax, from which [`squeeze()`] has taken most tokens. In a string, most are not
//! walked at all: [`chars`] and [`holders`] tell which characters they hold.

pub mod chars;
mod frontier;
mod holders;
mod leaving;
mod squeeze;
mod trie;

use self::chars::{Chars, below_each_node};
pub use self::frontier::Frontier;
use self::holders::Holders;
pub use self::leaving::Leaving;
pub use self::squeeze::Place;
use self::squeeze::{Squeezed, squeeze};
use self::trie::Entry;
pub use self::trie::{Span, TrieNode, TrieNodeId, Tries};
use super::canvas::painted;
use crate::budget::Stride;
use crate::json::automaton::TokenBounds;
use crate::lexeme::{CharEncoding, Decoded, EndChars, PartialChar};
use crate::vocabulary::Vocabulary;

/// Walks recurse on a key's bytes, so tokens with longer keys are checked one by one instead.
pub const LONGEST_KEY: usize = 200;

/// A string's start with fewer tokens below it is quicker to walk than to look up.
const WORTH_A_PLAN: usize = 12;

pub struct Tables {
    pub tries: Tries,
    /// For each node, the characters below it.
    pub below: Vec<Chars>,
    starts: Vec<Start>,
    pub openings: Vec<Opening>,
    /// For a token that closes an opening's string: from its place in the pool below the opening
    /// to its place in the opening's exits.
    pub exit_of: Vec<u32>,
    pub token_bounds: TokenBounds,
    /// The length of a mask.
    pub mask_words: usize,
    /// Every token that has text.
    pub text_tokens: Box<[u32]>,
    pub holders: Holders,
    /// For each [`CharEncoding`], entry `n` has the tokens that start at most `n` characters.
    at_most_chars: [Vec<Box<[u32]>>; 2],
    /// The trie of the tokens as they are, for grammars, and the tokens too long for it.
    pub raw_root: TrieNodeId,
    pub raw_frontier: Frontier,
    /// Its node after one space, if an output's first token loses that.
    pub after_dropped_space: Option<TrieNodeId>,
    /// For each node of that trie, whether some token at or below it has only a part of a character.
    pub raw_splits_char: Vec<bool>,
    pub too_long: Vec<u32>,
    pub stride: Stride,
}

/// The tokens that can come at one [`Place`].
#[derive(Default)]
pub struct Start {
    pub root: TrieNodeId,
    /// Outside strings, the tokens that are only blanks and those that start with a digit. Many
    /// masks have these long spans whole.
    pub common: [Span; 2],
    /// The mask of each set of common spans but the empty one, by its bits.
    pub backgrounds: Vec<Box<[u32]>>,
    /// The tokens that start with blanks and how many, the most first.
    pub leading_blanks: Vec<(u32, u32)>,
    /// The tokens with a later run of blanks and the length of their longest, the most first.
    pub later_blanks: Vec<(u32, u32)>,
    /// The tokens that the trie leaves out for their length.
    pub too_long: Vec<u32>,
    /// By the depth of a value that is a part of a grammar.
    pub leaving: Vec<Leaving>,
}

/// A trie node inside a string, with many tokens below it.
pub struct Opening {
    pub node: TrieNodeId,
    /// The trie of what follows the closing quote, in the tokens that have one.
    pub exits: TrieNodeId,
}

impl Tables {
    pub fn new(vocabulary: &Vocabulary) -> Self {
        let texts: Vec<_> = (0..vocabulary.logits_width() as u32)
            .filter_map(|id| Some((id, vocabulary.text(id)?)))
            .collect();
        let words = vocabulary.mask_words();
        let short_texts = texts.iter().copied().filter(|(_, text)| text.len() <= LONGEST_KEY);
        let mut tries = Tries::default();
        let entries = short_texts.clone().map(|(token, key)| Entry { key, rank: 0, token });
        let raw_root = tries.add(&mut Vec::from_iter(entries));
        let too_long = texts.iter().filter(|(_, text)| text.len() > LONGEST_KEY);
        let mut tables = Self {
            raw_root,
            raw_frontier: Frontier::new(vec![raw_root], &tries),
            after_dropped_space: tries
                .child(tries.node(raw_root), b' ')
                .filter(|_| vocabulary.drops_leading_space()),
            raw_splits_char: splits_char(short_texts.clone(), raw_root, &tries),
            too_long: too_long.map(|&(token, _)| token).collect(),
            stride: Stride::default(),
            tries,
            below: Vec::new(),
            starts: Vec::new(),
            openings: Vec::new(),
            exit_of: Vec::new(),
            token_bounds: TokenBounds {
                last_chars: EndChars::EMPTY_STRING,
                first_chars: EndChars::EMPTY_STRING,
                ..TokenBounds::default()
            },
            mask_words: words,
            text_tokens: painted(words, |canvas| {
                texts.iter().for_each(|&(token, _)| canvas.put(token, true))
            }),
            holders: Holders::new(short_texts.clone(), words),
            at_most_chars: [CharEncoding::Json, CharEncoding::Raw]
                .map(|encoding| at_most_chars(short_texts.clone(), encoding, words)),
        };
        for place in Place::ALL {
            let start = tables.add_start(&texts, place);
            tables.starts.push(start);
        }
        let longer = |&run: &TrieNodeId| tables.tries.child(tables.tries.node(run), b' ');
        let runs = std::iter::successors(longer(&raw_root), longer);
        tables.stride = Stride {
            bytes: texts.iter().map(|(_, text)| text.len() as u32).max().unwrap_or(0),
            opens: tables.token_bounds.opens,
            spaces: runs.take_while(|&run| !tables.tries.node(run).own().is_empty()).count() as u32,
        };
        tables.below = below_each_node(&tables.tries);
        // The roots for strings come first, since they must have an opening.
        for place in Place::ALL.into_iter().rev() {
            tables.add_openings(tables.starts[place as usize].root, place, true);
        }
        tables
    }

    #[inline]
    pub fn start(&self, place: Place) -> &Start {
        &self.starts[place as usize]
    }

    /// Entry `n` has the tokens that start at most `n` characters.
    #[inline]
    pub fn at_most_chars(&self, encoding: CharEncoding) -> &[Box<[u32]>] {
        &self.at_most_chars[encoding as usize]
    }

    pub fn string_root(&self) -> TrieNodeId {
        self.starts[Place::String as usize].root
    }

    pub fn escape_root(&self) -> TrieNodeId {
        self.starts[Place::Escape as usize].root
    }

    fn add_start(&mut self, texts: &[(u32, &[u8])], place: Place) -> Start {
        let mut start = Start::default();
        let (mut keys, mut spans) = (Vec::new(), Vec::new());
        for &(token, text) in texts {
            let first = keys.len();
            let squeezed = squeeze(text, place, &mut keys);
            let is_short = keys.len() - first <= LONGEST_KEY;
            if is_short {
                self.extend_reach(&squeezed, text, place);
            }
            for &(depth, len) in squeezed.value_ends.iter().filter(|end| end.1 < text.len()) {
                start
                    .leaving
                    .resize_with(start.leaving.len().max(depth as usize + 1), Leaving::default);
                start.leaving[depth as usize].add(token, text, len, self.raw_root, &self.tries);
            }
            if !squeezed.is_whole || !is_short {
                keys.truncate(first);
                start.too_long.extend(squeezed.is_whole.then_some(token));
                continue;
            }
            spans.push((first..keys.len(), token));
            let Squeezed { leading_blanks, later_blanks, .. } = squeezed;
            start.leading_blanks.extend((leading_blanks > 0).then_some((leading_blanks, token)));
            start.later_blanks.extend((later_blanks > 0).then_some((later_blanks, token)));
        }
        start.leading_blanks.sort_unstable_by(|a, b| b.cmp(a));
        start.later_blanks.sort_unstable_by(|a, b| b.cmp(a));
        let mut entries: Vec<_> = spans
            .into_iter()
            .map(|(span, token)| Entry { key: &keys[span], rank: 0, token })
            .collect();
        start.root = self.tries.add(&mut entries);
        if !place.is_in_string() {
            self.add_backgrounds(&mut start, place);
        }
        start
    }

    fn extend_reach(&mut self, squeezed: &Squeezed, text: &[u8], place: Place) {
        let token_bounds = &mut self.token_bounds;
        token_bounds.closes = token_bounds.closes.max(squeezed.closes);
        token_bounds.opens = token_bounds.opens.max(squeezed.opens);
        token_bounds.items = token_bounds.items.max(squeezed.commas + 2);
        token_bounds.chars_before_quote = token_bounds.chars_before_quote.max(squeezed.last_bytes);
        token_bounds.first_chars = token_bounds.first_chars.or(squeezed.first_chars);
        // In the middle of a character, any last one is assumed.
        if place != Place::Escape {
            token_bounds.last_chars = token_bounds.last_chars.or(squeezed.last_chars);
        }
        if place == Place::Scalar {
            let is_numeric = |byte: &&u8| byte.is_ascii_digit() || b"+-.eE".contains(byte);
            token_bounds.digits =
                token_bounds.digits.max(text.iter().take_while(is_numeric).count() as u32);
        }
    }

    fn add_backgrounds(&self, start: &mut Start, place: Place) {
        let (tries, root) = (&self.tries, self.tries.node(start.root));
        let (blanks, least_digit) = match place {
            // A number cannot go on after a leading zero.
            Place::Gap => (Some(root), b'1'),
            _ => (tries.child(root, b' ').map(|child| tries.node(child)), b'0'),
        };
        let digits = tries.edges(root).filter(|(byte, _)| (least_digit..=b'9').contains(byte));
        let digits = digits.map(|(_, child)| tries.node(child).all());
        start.common = [
            blanks.map(|node| node.own()).unwrap_or_default(),
            digits.reduce(|first, last| Span { end: last.end, ..first }).unwrap_or_default(),
        ];
        let [blanks, digits] = start.common.map(|span| tries.tokens(span));
        let sets = [blanks, digits, &[blanks, digits].concat()];
        start.backgrounds =
            sets.map(|set| painted(self.mask_words, |canvas| canvas.add(set))).into();
    }

    /// Makes an opening wherever many tokens first stand in a string.
    fn add_openings(&mut self, id: TrieNodeId, place: Place, is_root: bool) {
        let node = *self.tries.node(id);
        if !is_root && node.all().len() < WORTH_A_PLAN {
            return;
        }
        if !place.is_in_string() {
            for (byte, child) in self.tries.edges(&node).collect::<Vec<_>>() {
                self.add_openings(child, place.after(byte).unwrap_or(place), false);
            }
        } else if let Ok(index) = u8::try_from(self.openings.len()) {
            let exits = self.add_exits(id, place);
            self.tries.mark_opening(id, index);
            self.openings.push(Opening { node: id, exits });
        }
    }

    fn add_exits(&mut self, opening: TrieNodeId, place: Place) -> TrieNodeId {
        // Each with the bytes before the closing quote, the bytes after it, and the tokens.
        let mut closers: Vec<(u32, Vec<u8>, Span)> = Vec::new();
        let mut stack = vec![(opening, Some(place), 0, Vec::new())];
        while let Some((id, place, inside, after)) = stack.pop() {
            let node = self.tries.node(id);
            for (byte, child) in self.tries.edges(node) {
                match place.and_then(|place: Place| place.after(byte)) {
                    Some(Place::Gap) => stack.push((child, None, inside, Vec::new())),
                    Some(place) if self.tries.node(child).has_quote => {
                        stack.push((child, Some(place), inside + 1, Vec::new()))
                    }
                    Some(_) => {}
                    None => stack.push((child, None, inside, [&after[..], &[byte]].concat())),
                }
            }
            if place.is_none() {
                closers.push((inside, after, node.own()));
            }
        }
        let places = closers.iter().flat_map(|(inside, after, span)| {
            (span.start..span.end).map(move |at| (*inside, &after[..], at))
        });
        let token_at = |at: u32| self.tries.tokens(Span { start: at, end: at + 1 })[0];
        let mut sources: Vec<_> =
            places.map(|(rank, key, at)| (Entry { key, rank, token: token_at(at) }, at)).collect();
        sources.sort_unstable();
        let (mut entries, sources): (Vec<_>, Vec<_>) = sources.into_iter().unzip();
        let exits = self.tries.add(&mut entries);
        let first = self.tries.node(exits).all().start;
        self.exit_of.resize(first as usize, 0);
        for (exit, source) in (first..).zip(sources) {
            self.exit_of[source as usize] = exit;
        }
        exits
    }
}

fn splits_char<'t>(
    texts: impl Iterator<Item = (u32, &'t [u8])>,
    root: TrieNodeId,
    tries: &Tries,
) -> Vec<bool> {
    let mut splits = vec![false; tries.node_count()];
    for (_, text) in texts.filter(|(_, text)| str::from_utf8(text).is_err()) {
        let mut bytes = text.iter();
        let next = |&id: &TrieNodeId| tries.child(tries.node(id), *bytes.next()?);
        std::iter::successors(Some(root), next).for_each(|id| splits[id as usize] = true);
    }
    splits
}

fn at_most_chars<'t>(
    texts: impl Iterator<Item = (u32, &'t [u8])>,
    encoding: CharEncoding,
    words: usize,
) -> Vec<Box<[u32]>> {
    let mut with_count: Vec<Vec<u32>> = vec![Vec::new()];
    for (token, text) in texts {
        let (mut partial, mut count) = (PartialChar::None, 0);
        for &byte in text {
            count += usize::from(partial == PartialChar::None);
            partial = if let Decoded::Pending(partial) = encoding.decode(partial, byte) {
                partial
            } else {
                PartialChar::None
            };
        }
        with_count.resize(with_count.len().max(count + 1), Vec::new());
        with_count[count].push(token);
    }
    let mut masks: Vec<Box<[u32]>> = Vec::new();
    for tokens in with_count {
        masks.push(painted(words, |canvas| {
            masks.last().into_iter().for_each(|fewer| canvas.add_mask(fewer));
            canvas.add(&tokens);
        }));
    }
    masks
}
