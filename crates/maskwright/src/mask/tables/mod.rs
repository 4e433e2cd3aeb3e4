//! The first level: the vocabulary, arranged once for all grammars.
//!
//! A grammar's masks walk the *raw* [`trie`], of the tokens' own bytes. JSON's masks walk a trie
//! for each [`SyntaxMode`], which has only the tokens that can be JSON there, without their
//! whitespace.
//!
//! ```text
//! token      raw trie    between JSON's values    in a JSON string
//! `hello`    hello       (absent)                 hello
//! ` ],`      ␣],         ],                       ␣],
//! `",\n`     ",\n        (absent)                 ",
//! ```
//!
//! In a string most tokens are not walked at all, since [`chars`] and [`by_char`] tell which
//! characters they hold.

mod by_char;
pub mod chars;
mod common;
mod first_tokens;
mod node_set;
mod reach;
mod syntax;
mod trie;
mod value_exits;

use self::by_char::TokensByChar;
use self::chars::{CharBits, below_each_node};
pub use self::common::CommonSpans;
use self::first_tokens::FirstTokens;
pub use self::node_set::TrieNodeSet;
pub use self::reach::{KeyReach, Reach};
pub use self::syntax::SyntaxMode;
use self::syntax::{TokenShape, strip_whitespace};
use self::trie::TrieEntry;
pub use self::trie::{StringEntryId, TokenSpan, TrieNode, TrieNodeId, Tries};
pub use self::value_exits::ValueExits;
use super::token_mask::TokenMask;

use crate::json::automaton::TokenBounds;
use crate::lexeme::{CharEncoding, Decoded, EndChars, PartialChar};
use crate::vocabulary::Vocabulary;

/// A token's *path* is the bytes that lead to it in a trie. Walks recurse on its bytes, so a token
/// with a longer path than this is left out, and tried by itself at each mask.
pub const LONGEST_PATH: usize = 200;

// A trie node's height and a closing token's length are kept in a byte.
const _: () = assert!(LONGEST_PATH < u8::MAX as usize);

/// A string that starts at a node with fewer tokens below it is walked, with no lexeme mask.
const WORTH_A_LEXEME_MASK: usize = 12;

pub struct TokenTables {
    pub tries: Tries,
    /// For each node, the characters below it.
    pub chars_below: Vec<CharBits>,
    modes: Vec<ModeTable>,
    pub string_entries: Vec<StringEntry>,
    /// For a token that closes a string: from its index in the pool below the [`StringEntry`]'s
    /// node, to its index below the entry's `after_quote`.
    pub exit_of: Vec<u32>,
    /// The most that one token can do, and so how much of a state a memo key must hold.
    pub token_bounds: TokenBounds,
    /// The same within a styled value, where any marker or character may end a string.
    pub styled_bounds: TokenBounds,
    /// The length of a mask, in 32-bit words.
    pub mask_words: usize,
    /// Every token that has text.
    pub text_tokens: TokenMask,
    pub by_char: TokensByChar,
    /// One list for the encodings with escapes, and one for raw text.
    at_most_chars: [Vec<TokenMask>; 2],
    /// The root of the raw trie, and the set of just that node.
    pub raw_root: TrieNodeId,
    pub raw_start: TrieNodeSet,
    /// The raw tokens that start with a zero, and with another digit.
    pub raw_digits: CommonSpans,
    pub first_tokens: FirstTokens,
    /// The tokens that the raw trie leaves out for their length.
    pub too_long: Vec<u32>,
    pub reach: Reach,
}

/// The tokens that can come in one [`SyntaxMode`].
#[derive(Default)]
pub struct ModeTable {
    pub root: TrieNodeId,
    /// Outside strings: the tokens that are only whitespace, and those that start with a digit.
    pub common: CommonSpans,
    /// The tokens that start with whitespace, as (length of the run, token), longest first.
    pub leading_whitespace: Vec<(u32, u32)>,
    /// The same for each token's longest later run.
    pub later_whitespace: Vec<(u32, u32)>,
    /// The tokens that the trie leaves out for their length.
    pub too_long: Vec<u32>,
    /// For a JSON value inside a grammar, indexed by how many of its containers are open.
    pub value_exits: Vec<ValueExits>,
}

/// A trie node at which many tokens are first inside a string: the root of a string mode, or a node
/// such as `":"`. JSON's lexeme masks start at these.
pub struct StringEntry {
    pub node: TrieNodeId,
    /// The trie of what follows the closing quote, in the tokens that have one.
    pub after_quote: TrieNodeId,
}

impl TokenTables {
    pub fn new(vocabulary: &Vocabulary) -> Self {
        let texts: Vec<_> = (0..vocabulary.logits_width() as u32)
            .filter_map(|id| Some((id, vocabulary.text(id)?)))
            .collect();
        let words = vocabulary.mask_words();
        let short_texts = texts.iter().copied().filter(|(_, text)| text.len() <= LONGEST_PATH);
        let mut tries = Tries::default();
        let entries = short_texts.clone().map(|(token, path)| TrieEntry { path, rank: 0, token });
        let raw_root = tries.add(&mut Vec::from_iter(entries));
        let too_long = texts.iter().filter(|(_, text)| text.len() > LONGEST_PATH);
        let too_long = Vec::from_iter(too_long.map(|&(token, _)| token));
        let digits =
            [b'0'..=b'0', b'1'..=b'9'].map(|it| tries.span_below(tries.node(raw_root), it));
        let mut tables = Self {
            raw_root,
            raw_start: TrieNodeSet::new(vec![raw_root], &tries),
            raw_digits: CommonSpans::new(digits, &tries, words),
            first_tokens: FirstTokens::new(vocabulary, &tries, raw_root, &too_long),
            too_long,
            reach: Reach::new(&texts, &tries, raw_root, words),
            tries,
            chars_below: Vec::new(),
            modes: Vec::new(),
            string_entries: Vec::new(),
            exit_of: Vec::new(),
            token_bounds: TokenBounds {
                last_chars: EndChars::EMPTY_STRING,
                first_chars: EndChars::EMPTY_STRING,
                ..TokenBounds::default()
            },
            styled_bounds: TokenBounds::default(),
            mask_words: words,
            text_tokens: TokenMask::build(words, |out| {
                texts.iter().for_each(|&(token, _)| out.set(token, true))
            }),
            by_char: TokensByChar::new(short_texts.clone(), words),
            at_most_chars: [CharEncoding::Json, CharEncoding::Raw]
                .map(|encoding| at_most_chars(short_texts.clone(), encoding, words)),
        };
        for mode in SyntaxMode::ALL {
            let table = tables.add_mode(&texts, mode);
            tables.modes.push(table);
        }
        tables.styled_bounds = styled_bounds(&texts, tables.token_bounds.digits);
        tables.chars_below = below_each_node(&tables.tries);
        // Only 256 entries fit, and the string modes' roots must have one, so they come first.
        for mode in SyntaxMode::ALL.into_iter().rev() {
            tables.add_string_entries(tables.modes[mode as usize].root, mode, true);
        }
        tables
    }

    #[inline]
    pub fn of_mode(&self, mode: SyntaxMode) -> &ModeTable {
        &self.modes[mode as usize]
    }

    /// Entry `n` has the tokens that hold at most `n` characters, counting an unfinished one.
    #[inline]
    pub fn at_most_chars(&self, encoding: CharEncoding) -> &[TokenMask] {
        &self.at_most_chars[usize::from(encoding == CharEncoding::Raw)]
    }

    pub fn string_root(&self) -> TrieNodeId {
        self.modes[SyntaxMode::String as usize].root
    }

    pub fn escape_root(&self) -> TrieNodeId {
        self.modes[SyntaxMode::Escape as usize].root
    }

    fn add_mode(&mut self, texts: &[(u32, &[u8])], mode: SyntaxMode) -> ModeTable {
        let mut table = ModeTable::default();
        let (mut paths, mut spans) = (Vec::new(), Vec::new());
        for &(token, text) in texts {
            let first = paths.len();
            let shape = strip_whitespace(text, mode, &mut paths);
            let is_short = paths.len() - first <= LONGEST_PATH;
            if is_short {
                self.widen_token_bounds(&shape, text, mode);
            }
            for &(depth, len) in shape.value_ends.iter().filter(|end| end.1 < text.len()) {
                let exits = &mut table.value_exits;
                exits.resize_with(exits.len().max(depth as usize + 1), ValueExits::default);
                exits[depth as usize].add(token, text, len, self.raw_root, &self.tries);
            }
            if !shape.is_whole || !is_short {
                paths.truncate(first);
                table.too_long.extend(shape.is_whole.then_some(token));
                continue;
            }
            spans.push((first..paths.len(), token));
            let listed = |run: u32| (run > 0).then_some((run, token));
            table.leading_whitespace.extend(listed(shape.leading_whitespace));
            table.later_whitespace.extend(listed(shape.later_whitespace));
        }
        table.leading_whitespace.sort_unstable_by(|a, b| b.cmp(a));
        table.later_whitespace.sort_unstable_by(|a, b| b.cmp(a));
        let mut entries: Vec<_> = spans
            .into_iter()
            .map(|(span, token)| TrieEntry { path: &paths[span], rank: 0, token })
            .collect();
        table.root = self.tries.add(&mut entries);
        if !mode.is_in_string() {
            table.common = self.common_spans(table.root, mode);
        }
        table
    }

    fn widen_token_bounds(&mut self, shape: &TokenShape, text: &[u8], mode: SyntaxMode) {
        let most = &mut self.token_bounds;
        most.closes = most.closes.max(shape.closes);
        most.opens = most.opens.max(shape.opens);
        most.items = most.items.max(shape.commas + 2);
        most.chars_before_quote = most.chars_before_quote.max(shape.last_bytes);
        most.first_chars = most.first_chars.or(shape.first_chars);
        // A state in the middle of a character assumes that any character may be the last.
        if mode != SyntaxMode::Escape {
            most.last_chars = most.last_chars.or(shape.last_chars);
        }
        if mode == SyntaxMode::Scalar {
            let is_numeric = |byte: &&u8| byte.is_ascii_digit() || b"+-.eE".contains(byte);
            most.digits = most.digits.max(text.iter().take_while(is_numeric).count() as u32);
        }
    }

    fn common_spans(&self, root: TrieNodeId, mode: SyntaxMode) -> CommonSpans {
        let (tries, root) = (&self.tries, self.tries.node(root));
        let (whitespace, least_digit) = match mode {
            // A number cannot go on after a leading zero.
            SyntaxMode::Gap => (Some(root), b'1'),
            _ => (tries.child(root, b' ').map(|child| tries.node(child)), b'0'),
        };
        let whitespace = whitespace.map(|node| node.own()).unwrap_or_default();
        let spans = [whitespace, tries.span_below(root, least_digit..=b'9')];
        CommonSpans::new(spans, tries, self.mask_words)
    }

    /// Makes a [`StringEntry`] wherever many tokens at or below `id` are first inside a string.
    fn add_string_entries(&mut self, id: TrieNodeId, mode: SyntaxMode, is_root: bool) {
        let node = *self.tries.node(id);
        if !is_root && node.all().len() < WORTH_A_LEXEME_MASK {
            return;
        }
        if !mode.is_in_string() {
            for (byte, child) in self.tries.edges(&node).collect::<Vec<_>>() {
                self.add_string_entries(child, mode.after(byte).unwrap_or(mode), false);
            }
        } else if let Ok(index) = u8::try_from(self.string_entries.len()) {
            let after_quote = self.add_after_quote(id, mode);
            self.tries.mark_string_entry(id, StringEntryId(index));
            self.string_entries.push(StringEntry { node: id, after_quote });
        }
    }

    /// Adds the trie of what follows the closing quote in the tokens below an entry.
    fn add_after_quote(&mut self, string_entry: TrieNodeId, mode: SyntaxMode) -> TrieNodeId {
        // Each with the bytes before the closing quote, the bytes after it, and the tokens.
        let mut closers: Vec<(u32, Vec<u8>, TokenSpan)> = Vec::new();
        let mut stack = vec![(string_entry, Some(mode), 0, Vec::new())];
        while let Some((id, mode, inside, after)) = stack.pop() {
            let node = self.tries.node(id);
            for (byte, child) in self.tries.edges(node) {
                match mode.and_then(|mode: SyntaxMode| mode.after(byte)) {
                    Some(SyntaxMode::Gap) => stack.push((child, None, inside, Vec::new())),
                    Some(mode) if self.tries.node(child).has_quote => {
                        stack.push((child, Some(mode), inside + 1, Vec::new()))
                    }
                    Some(_) => {}
                    None => stack.push((child, None, inside, [&after[..], &[byte]].concat())),
                }
            }
            if mode.is_none() {
                closers.push((inside, after, node.own()));
            }
        }
        let positions = closers.iter().flat_map(|(inside, after, span)| {
            (span.start..span.end).map(move |at| (*inside, &after[..], at))
        });
        let token_at = |at: u32| self.tries.tokens(TokenSpan { start: at, end: at + 1 })[0];
        let mut sources: Vec<_> = positions
            .map(|(rank, path, at)| (TrieEntry { path, rank, token: token_at(at) }, at))
            .collect();
        sources.sort_unstable();
        let (mut entries, sources): (Vec<_>, Vec<_>) = sources.into_iter().unzip();
        let root = self.tries.add(&mut entries);
        let first = self.tries.node(root).all().start;
        self.exit_of.resize(first as usize, 0);
        for (exit, source) in (first..).zip(sources) {
            self.exit_of[source as usize] = exit;
        }
        root
    }
}

/// In a style, a container opens and closes at a bracket, at a long marker, or at an end of the text.
fn styled_bounds(texts: &[(u32, &[u8])], digits: u32) -> TokenBounds {
    const SHORTEST_MARKER: usize = 12;
    let most = |brackets: [u8; 2]| {
        let count = |text: &[u8]| text.iter().filter(|byte| brackets.contains(byte)).count();
        let each = texts.iter().map(|(_, text)| count(text) + text.len() / SHORTEST_MARKER + 2);
        each.max().unwrap_or(0) as u32
    };
    let longest = texts.iter().map(|(_, text)| text.len().min(LONGEST_PATH)).max().unwrap_or(0);
    TokenBounds {
        closes: most(*b"]}"),
        opens: most(*b"[{"),
        items: longest as u32 + 2,
        digits,
        chars_before_quote: longest as u32,
        last_chars: EndChars::ANY,
        first_chars: EndChars::ANY,
    }
}

fn at_most_chars<'t>(
    texts: impl Iterator<Item = (u32, &'t [u8])>,
    encoding: CharEncoding,
    words: usize,
) -> Vec<TokenMask> {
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
    let mut masks: Vec<TokenMask> = Vec::new();
    for tokens in with_count {
        masks.push(TokenMask::build(words, |out| {
            masks.last().into_iter().for_each(|fewer| out.add_mask(fewer));
            out.add(&tokens);
        }));
    }
    masks
}
