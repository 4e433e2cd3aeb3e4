//! Fixed strings, or *words*: an object's keys, the strings of an `enum`, or a grammar's literals.
//!
//! In a sorted list, the words with a common prefix are a range, so the list serves as a trie:
//!
//! ```text
//! ["no", "none", "yes"]    after `n`: 0..2    after `non`: 1..2    after `y`: 2..3
//! ```

use std::ops::{Deref, Range};
use std::sync::Arc;

use super::EndChars;
use crate::support::{Bits, Text};

/// A sorted list without repeats, or in a grammar several such lists in a row.
#[derive(Clone, Debug, Default)]
pub struct Words {
    list: Arc<[Text]>,
    pub first_chars: EndChars,
    pub last_chars: EndChars,
    /// Whether some word has a character that may be written as a short escape, such as `\n` or
    /// `\/`. If not, a backslash in a word can only go on with `u`.
    pub has_escaped: bool,
}

/// Some words, at least one, that share their first `matched` bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct WordRange {
    pub start: u32,
    pub end: u32,
    pub matched: u32,
}

impl Words {
    pub fn new(list: Arc<[Text]>) -> Self {
        let ends = |end: fn(&[u8]) -> Option<&u8>| {
            list.iter()
                .map(|word| EndChars::of(end(word.as_bytes())))
                .fold(EndChars::default(), EndChars::or)
        };
        let is_escaped = |byte: u8| matches!(byte, ..0x20 | b'"' | b'/' | b'\\');
        let has_escaped = list.iter().any(|word| word.bytes().any(is_escaped));
        Self { has_escaped, first_chars: ends(<[u8]>::first), last_chars: ends(<[u8]>::last), list }
    }

    /// The index of the word that the range has matched to its end.
    #[inline]
    pub fn whole(&self, range: WordRange) -> Option<usize> {
        let first = range.start as usize;
        (self[first].len() == range.matched as usize).then_some(first)
    }

    /// The words that go on with `byte`, starting at the first that is allowed. `None` if none is.
    #[inline]
    pub fn after(&self, range: WordRange, byte: u8, allowed: &Bits) -> Option<WordRange> {
        let (live, at) = (&self[range.indices()], range.matched as usize);
        if let [only] = live {
            let goes_on =
                only.as_bytes().get(at) == Some(&byte) && allowed.contains(range.start as usize);
            return goes_on.then_some(WordRange { matched: range.matched + 1, ..range });
        }
        let below = live.partition_point(|word| word.as_bytes().get(at) < Some(&byte));
        let within = live[below..].partition_point(|word| word.as_bytes()[at] == byte);
        let end = range.start as usize + below + within;
        let start = allowed.first_in(end - within..end)?;
        Some(WordRange { start: start as u32, end: end as u32, matched: range.matched + 1 })
    }

    /// Each byte with which an allowed word goes on, and the words that do.
    #[inline]
    pub fn branches<'a>(
        &'a self,
        range: WordRange,
        allowed: Option<&'a Bits>,
    ) -> impl Iterator<Item = (u8, WordRange)> {
        let (words, at) = (&self[..range.end as usize], range.matched as usize);
        let mut next = range.start as usize + usize::from(self.whole(range).is_some());
        std::iter::from_fn(move || {
            let first = allowed.map_or(Some(next), |set| set.first_in(next..words.len()))?;
            let byte = words.get(first)?.as_bytes()[at];
            next = first + words[first..].partition_point(|word| word.as_bytes()[at] == byte);
            Some((
                byte,
                WordRange { start: first as u32, end: next as u32, matched: at as u32 + 1 },
            ))
        })
    }

    pub fn memory(&self) -> usize {
        self.iter().map(|word| word.len() + 2 * size_of::<Text>()).sum()
    }
}

impl WordRange {
    #[inline]
    pub fn indices(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }
}

impl Deref for Words {
    type Target = [Text];

    #[inline]
    fn deref(&self) -> &[Text] {
        &self.list
    }
}
