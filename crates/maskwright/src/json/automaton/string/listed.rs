//! Tells the mask code where a string's *listed* strings lie: its words, and the earlier keys or
//! items that it must not repeat.
//!
//! The live rules' masks are right for every token that leaves the prefixes of the listed strings.
//! So only the few tokens that stay on such a prefix need to be tried.
//!
//! ```text
//! keys that match ^[a-z]+$, with "name" used, after `"na`
//!     the tokens `m` and `me"` are tried, while `x` and `x"` follow the pattern's mask
//! ```

use super::{StringCursor, StringReader};
use crate::json::automaton::{Automaton, NO_WORDS, WordsId};
use crate::lexeme::{EndChars, PartialChar, WordRange};
use crate::support::{Bits, Rope};

/// Which listed strings can affect the next token.
#[derive(Clone, Copy)]
pub struct ListedStrings {
    /// Whether some word can.
    pub words: bool,
    /// Whether some earlier key or item can.
    pub excluded: bool,
    /// Whether a rule takes any text, so that listed strings affect only tokens with a closing
    /// quote.
    pub is_free: bool,
    /// Whether rules are live beside the words, so that words which are not allowed matter too.
    pub has_rules: bool,
}

impl StringCursor {
    #[inline]
    pub fn word_range(&self) -> WordRange {
        WordRange { start: self.words.start, end: self.words.end, matched: self.matched }
    }

    /// The text so far, if the reader [keeps it](StringReader::keeps_text).
    pub fn text(&self) -> String {
        self.text.to_text()
    }

    pub fn replace_text(&mut self, text: &str) {
        self.text = Rope::default();
        text.chars().for_each(|c| self.text.push(c));
    }
}

impl StringReader {
    /// Which listed strings can affect tokens that have one of `last_chars` before each closing
    /// quote.
    #[inline]
    pub fn listed_strings(
        &self,
        cursor: &StringCursor,
        last_chars: EndChars,
        automaton: &Automaton,
    ) -> ListedStrings {
        let last_chars =
            if cursor.partial == PartialChar::None { last_chars } else { EndChars::ANY };
        let words = !cursor.words.is_empty()
            && (!self.is_free
                || self.words(automaton).last_chars.meets(last_chars)
                || self.whole_word(cursor, automaton).is_some());
        let excluded = !self.excluded().is_empty() && {
            let is_near = !self.is_endless
                || self.excluded().iter().any(|excluded| excluded.last_chars().meets(last_chars));
            let text = cursor.text.to_text();
            self.excluded_from(&text)
                .any(|found| found == text || is_near && found.starts_with(&text))
        };
        let has_rules = !cursor.live_rules.is_empty();
        ListedStrings { words, excluded, is_free: self.is_free, has_rules }
    }

    /// Whether the text is a word, and no token can tell that there are longer ones.
    #[inline]
    pub fn is_at_only_word(
        &self,
        cursor: &StringCursor,
        last_chars: EndChars,
        automaton: &Automaton,
    ) -> bool {
        cursor.partial == PartialChar::None
            && (cursor.words.len() == 1
                || self.is_free && !self.words(automaton).last_chars.meets(last_chars))
            && self.whole_word(cursor, automaton).is_some()
    }

    /// Whether some listed string starts with the text.
    #[inline]
    pub fn is_listed_prefix(&self, cursor: &StringCursor, listed: ListedStrings) -> bool {
        listed.words && !cursor.words.is_empty()
            || listed.excluded && {
                let text = cursor.text.to_text();
                self.excluded_from(&text).any(|found| found.starts_with(&text))
            }
    }

    /// Whether the text may equal a listed string.
    #[inline]
    pub fn may_be_listed(
        &self,
        cursor: &StringCursor,
        listed: ListedStrings,
        automaton: &Automaton,
    ) -> bool {
        listed.excluded || self.whole_word(cursor, automaton).is_some()
    }

    /// The least byte from `least` on with which a listed string continues the text.
    #[inline]
    pub fn next_listed_byte(
        &self,
        cursor: &StringCursor,
        listed: ListedStrings,
        least: u8,
        automaton: &Automaton,
    ) -> Option<u8> {
        let at = cursor.matched as usize;
        let words = &self.words(automaton)[cursor.words.start as usize..cursor.words.end as usize];
        let next = words.partition_point(|word| word.as_bytes().get(at) < Some(&least));
        let of_words = words.get(next).map(|word| word.as_bytes()[at]);
        if !listed.excluded {
            return of_words;
        }
        of_words.into_iter().chain(self.next_excluded_byte(cursor, least)).min()
    }

    /// Each byte with which an allowed word goes on, and the words that do.
    #[inline]
    pub fn branches<'a>(
        &'a self,
        range: WordRange,
        automaton: &'a Automaton,
    ) -> impl Iterator<Item = (u8, WordRange)> {
        self.words(automaton).branches(range, self.allowed.as_ref())
    }

    /// The words that the text may still become.
    #[inline]
    pub fn allowed_indices(&self, cursor: &StringCursor) -> impl Iterator<Item = usize> {
        let indices = cursor.word_range().indices().filter(|_| !cursor.has_unusual_escape);
        indices.filter(|&index| self.allows_any(index..index + 1))
    }

    /// The automaton's list of the words, unless several were joined.
    #[inline]
    pub fn list(&self) -> Option<WordsId> {
        (self.list != NO_WORDS).then_some(self.list)
    }

    /// The automaton's list of the words, and those that are allowed. `None` if all are, or if
    /// several lists were joined.
    #[inline]
    pub fn allowed_words(&self) -> Option<(WordsId, &Bits)> {
        self.allowed.as_ref().filter(|_| self.list != NO_WORDS).map(|allowed| (self.list, allowed))
    }

    /// The cursor of a string with no live rules, unless the range is in the middle of a character.
    #[inline]
    pub fn cursor_at(&self, range: WordRange, automaton: &Automaton) -> Option<StringCursor> {
        let WordRange { start, end, matched } = range;
        let is_whole = self.words(automaton)[start as usize].is_char_boundary(matched as usize);
        is_whole.then(|| StringCursor { words: start..end, matched, ..StringCursor::default() })
    }

    /// Whether earlier keys or items decided which words are allowed.
    #[inline]
    pub fn depends_on_earlier(&self) -> bool {
        self.rare.as_ref().is_some_and(|rare| rare.read_earlier)
    }

    fn next_excluded_byte(&self, cursor: &StringCursor, least: u8) -> Option<u8> {
        let mut text = cursor.text.to_text();
        let at = text.len();
        // The least character whose encoding starts with `least` or a later byte.
        text.push(char::from_u32(match u32::from(least) {
            byte @ ..0x80 => byte,
            ..0xC3 => 0x80,
            byte @ ..0xE0 => (byte & 0x1F) << 6,
            byte @ ..0xF0 => ((byte & 0xF) << 12).max(0x800),
            byte => ((byte - 0xF0) << 18).max(0x10000),
        })?);
        let found = self.excluded_from(&text).filter(|found| found.starts_with(&text[..at]));
        found.map(|found| found.as_bytes()[at]).min()
    }

    /// Each excluded set's least string that is not below `text`.
    fn excluded_from(&self, text: &str) -> impl Iterator<Item = &str> {
        self.excluded().iter().filter_map(move |excluded| excluded.string_from(text))
    }
}
