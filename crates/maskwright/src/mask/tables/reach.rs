//! The most that one token can commit a text to, which bounds how far a step can take it from its end.
//!
//! It is read from the tokens' bytes alone, so it holds wherever JSON begins in one, and for any rest of one.

use std::cmp::Reverse;

use super::trie::{TrieNodeId, Tries};
use crate::lexeme::EndChars;
use crate::mask::token_mask::TokenMask;

pub struct Reach {
    pub bytes: u64,
    /// Brackets that it opens.
    pub opens: u64,
    pub keys: KeyReach,
    /// Whether it can end within an escaped surrogate pair that it began.
    pub begins_surrogate: bool,
    /// A bit for each ASCII character of the tokens that end within another character.
    pub before_split_char: u128,
    /// Every run of up to this many spaces is a token.
    pub spaces: u64,
    /// The tokens that are one character or have none of ASCII: the longest first, and then the most common.
    pub words: Vec<u32>,
    /// Whether no completion needs more tokens than it has bytes.
    pub has_every_byte: bool,
    /// The tokens of whole characters with no punctuation, which could end a string or a value in some style.
    pub plain_tokens: TokenMask,
    /// Those with neither kind of quote.
    pub unquoted_tokens: TokenMask,
}

/// How far a token gets into an object's next member.
#[derive(Clone, Copy, Default)]
pub struct KeyReach {
    /// The characters that it can start the key with, and end any key with.
    pub first_chars: EndChars,
    pub last_chars: EndChars,
    /// Whether it can hold the whole key and begin the value.
    pub begins_value: bool,
}

impl Reach {
    pub fn new(texts: &[(u32, &[u8])], tries: &Tries, root: TrieNodeId, mask_words: usize) -> Self {
        let token_after = |node: &TrieNodeId, byte: u8| {
            tries.child(tries.node(*node), byte).filter(|&it| !tries.node(it).own().is_empty())
        };
        let runs = std::iter::successors(token_after(&root, b' '), |run| token_after(run, b' '));
        let mut needed = (b' '..=b'~').chain([b'\n']).chain(0x80..0xC0).chain(0xC2..=0xF0);
        let mut reach = Self {
            bytes: 0,
            opens: 0,
            keys: KeyReach::default(),
            begins_surrogate: false,
            before_split_char: 0,
            words: Vec::new(),
            spaces: runs.count() as u64,
            has_every_byte: needed.all(|byte| token_after(&root, byte).is_some()),
            plain_tokens: TokenMask::new(mask_words),
            unquoted_tokens: TokenMask::new(mask_words),
        };
        let mut words = Vec::new();
        for &(token, text) in texts {
            let opens = text.iter().filter(|byte| matches!(byte, b'[' | b'{')).count();
            reach.bytes = reach.bytes.max(text.len() as u64);
            reach.unquoted_tokens.set(token, !text.contains(&b'"') && !text.contains(&b'\''));
            if text.utf8_chunks().last().is_some_and(|chunk| !chunk.invalid().is_empty()) {
                let ascii = text.iter().filter(|byte| byte.is_ascii());
                reach.before_split_char |= ascii.fold(0, |chars, byte| chars | 1 << byte);
            }
            if let Ok(word) = str::from_utf8(text)
                && (word.len() == 1 || !word.is_empty() && !text.iter().any(u8::is_ascii))
            {
                words.push((Reverse(word.chars().count()), token));
            }
            reach.opens = reach.opens.max(opens as u64);
            if !text.iter().all(|byte| {
                !byte.is_ascii() || byte.is_ascii_alphanumeric() || b" _-.".contains(byte)
            }) {
                reach.keys.widen(text);
                reach.begins_surrogate |= text.windows(4).any(|it| {
                    matches!(
                        it,
                        [b'\\', b'u', b'd' | b'D', b'8' | b'9' | b'a' | b'b' | b'A' | b'B']
                    )
                });
            } else {
                reach.plain_tokens.set(token, str::from_utf8(text).is_ok());
            }
        }
        words.sort_unstable();
        Self { words: words.into_iter().map(|(_, token)| token).collect(), ..reach }
    }
}

impl KeyReach {
    pub const ANY: Self =
        Self { first_chars: EndChars::ANY, last_chars: EndChars::ANY, begins_value: true };

    fn widen(&mut self, text: &[u8]) {
        let quotes = (0..text.len()).filter(|&at| text[at] == b'"');
        for (before, after) in quotes.map(|at| (&text[..at], &text[at + 1..])) {
            self.last_chars = self.last_chars.or(match before {
                _ if before.windows(2).any(|it| it == br"\u") => EndChars::ANY,
                [.., b'\\', last] => EndChars::ESCAPED.or(EndChars::of(Some(last))),
                [.., b'"'] => EndChars::EMPTY_STRING,
                [] => EndChars::default(),
                _ => EndChars::of(before.last()),
            });
            if let [.., b',' | b'{'] = before.trim_ascii_end() {
                self.first_chars = self.first_chars.or(match after {
                    [] => EndChars::default(),
                    [b'"', ..] => EndChars::EMPTY_STRING,
                    [b'\\', b'u', _, ..] => EndChars::ANY,
                    [b'\\', ..] => EndChars::ESCAPED,
                    _ => EndChars::of(after.first()),
                });
                let past_key = after.iter().skip_while(|&&byte| byte != b'"');
                let mut past_colon = past_key.skip_while(|&&byte| byte != b':').skip(1);
                self.begins_value |= past_colon.any(|byte| !byte.is_ascii_whitespace());
            }
        }
    }
}
