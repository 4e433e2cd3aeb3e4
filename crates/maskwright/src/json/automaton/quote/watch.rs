//! The few paths through a string on which its words or taken strings make a difference. Everywhere
//! else, its strands alone decide.

use super::{Cursor, Quote};
use crate::json::automaton::{Automaton, NO_WORDS, WordsId};
use crate::lexeme::{Ends, Partial, WordRange};
use crate::support::{Bits, Rope};

/// Which paths one token can tell from the others.
#[derive(Clone, Copy)]
pub struct Watch {
    pub words: bool,
    pub taken: bool,
    /// Whether any token may stay inside, so that only closing ones can tell.
    pub is_free: bool,
    /// Whether strands run beside the words, so that barred words matter too.
    pub has_strands: bool,
}

impl Cursor {
    #[inline]
    pub fn word_range(&self) -> WordRange {
        WordRange { start: self.words.start, end: self.words.end, matched: self.matched }
    }

    /// The text so far, if the quote [keeps it](Quote::keeps_text).
    pub fn text(&self) -> String {
        self.text.to_text()
    }

    pub fn replace_text(&mut self, text: &str) {
        self.text = Rope::default();
        text.chars().for_each(|c| self.text.push(c));
    }
}

impl Quote {
    /// What matters to tokens that have one of `lasts` before each closing quote.
    #[inline]
    pub fn watch(&self, cursor: &Cursor, lasts: Ends, automaton: &Automaton) -> Watch {
        let lasts = if cursor.partial == Partial::None { lasts } else { Ends::ANY };
        let words = !cursor.words.is_empty()
            && (!self.is_free
                || self.words(automaton).lasts.meets(lasts)
                || self.whole_word(cursor, automaton).is_some());
        let taken = !self.taken().is_empty() && {
            let is_near =
                !self.is_endless || self.taken().iter().any(|taken| taken.lasts().meets(lasts));
            let text = cursor.text.to_text();
            self.taken_from(&text).any(|found| found == text || is_near && found.starts_with(&text))
        };
        Watch { words, taken, is_free: self.is_free, has_strands: !cursor.strands.is_empty() }
    }

    /// Whether the text is a word, and no token can tell that there are longer ones.
    #[inline]
    pub(in crate::json::automaton) fn is_at_only_word(
        &self,
        cursor: &Cursor,
        lasts: Ends,
        automaton: &Automaton,
    ) -> bool {
        cursor.partial == Partial::None
            && (cursor.words.len() == 1
                || self.is_free && !self.words(automaton).lasts.meets(lasts))
            && self.whole_word(cursor, automaton).is_some()
    }

    /// Whether the text is still on a watched path.
    #[inline]
    pub fn is_watched(&self, cursor: &Cursor, watch: Watch) -> bool {
        watch.words && !cursor.words.is_empty()
            || watch.taken && {
                let text = cursor.text.to_text();
                self.taken_from(&text).any(|found| found.starts_with(&text))
            }
    }

    /// Whether the text may be at the end of a watched path.
    #[inline]
    pub fn may_end_watched(&self, cursor: &Cursor, watch: Watch, automaton: &Automaton) -> bool {
        watch.taken || self.whole_word(cursor, automaton).is_some()
    }

    /// The least byte from `least` on with which a watched path continues the text.
    #[inline]
    pub fn next_watched_byte(
        &self,
        cursor: &Cursor,
        watch: Watch,
        least: u8,
        automaton: &Automaton,
    ) -> Option<u8> {
        let at = cursor.matched as usize;
        let live = &self.words(automaton)[cursor.words.start as usize..cursor.words.end as usize];
        let next = live.partition_point(|word| word.as_bytes().get(at) < Some(&least));
        let of_words = live.get(next).map(|word| word.as_bytes()[at]);
        if !watch.taken {
            return of_words;
        }
        of_words.into_iter().chain(self.next_taken_byte(cursor, least)).min()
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
    pub fn allowed_among<'a>(
        &'a self,
        cursor: &Cursor,
        automaton: &'a Automaton,
    ) -> impl Iterator<Item = &'a str> {
        let indices = cursor.word_range().indices().filter(|_| !cursor.is_respelt);
        let indices = indices.filter(|&index| self.allows_any(index..index + 1));
        indices.map(|index| &*self.words(automaton)[index])
    }

    /// The automaton's list of its words and those that are allowed, if some are barred.
    #[inline]
    pub fn allowed_words(&self) -> Option<(WordsId, &Bits)> {
        self.allowed.as_ref().filter(|_| self.list != NO_WORDS).map(|allowed| (self.list, allowed))
    }

    /// The cursor of a string without strands, unless the range is in the middle of a character.
    #[inline]
    pub fn cursor_at(&self, range: WordRange, automaton: &Automaton) -> Option<Cursor> {
        let WordRange { start, end, matched } = range;
        let is_whole = self.words(automaton)[start as usize].is_char_boundary(matched as usize);
        is_whole.then(|| Cursor { words: start..end, matched, ..Cursor::default() })
    }

    /// Whether earlier keys or items decided which words are allowed.
    #[inline]
    pub(in crate::json::automaton) fn has_history(&self) -> bool {
        self.rare.as_ref().is_some_and(|rare| rare.read_history)
    }

    fn next_taken_byte(&self, cursor: &Cursor, least: u8) -> Option<u8> {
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
        let found = self.taken_from(&text).filter(|found| found.starts_with(&text[..at]));
        found.map(|found| found.as_bytes()[at]).min()
    }

    /// Each taken set's least string that is not below `text`.
    fn taken_from(&self, text: &str) -> impl Iterator<Item = &str> {
        self.taken().iter().filter_map(move |taken| taken.string_from(text))
    }
}
