//! A string or key being read for all of its goals at once.
//!
//! Fixed text (keys, `enum` strings, and the exceptions of other rules) is one sorted list of
//! words, and the words that start with the text so far are a range of it. Every other rule is a
//! strand that runs its own automaton.

mod gather;
mod watch;

use std::ops::Range;
use std::sync::Arc;

use smallvec::SmallVec;

pub use self::watch::Watch;
use super::found::Found;
use super::value::{Value, ValueSet};
use super::{Automaton, Context, NO_WORDS, RuleId, WordsId};
use crate::constraint::Escapes;
use crate::json::kinds::Kinds;
use crate::lexeme::{Decoded, Partial, Words};
use crate::support::{Bits, Rope, Text, Weigh};

/// What is fixed at the opening quote.
#[derive(Clone, Debug, Default)]
pub struct Quote {
    pub is_key: bool,
    keeps_text: bool,
    /// Whether every strand [is endless](super::TextRule::is_endless).
    is_endless: bool,
    /// Whether some strand takes any text.
    is_free: bool,
    list: WordsId,
    /// The words that may be written, or `None` for all. The others are there to be recognised.
    allowed: Option<Bits>,
    rare: Option<Arc<Rare>>,
}

/// What few quotes have, kept apart so that the others are quick to copy.
#[derive(Debug, Default)]
struct Rare {
    /// The words, where several lists had to be joined.
    words: Option<Words>,
    /// Earlier keys or items that matter here.
    taken: Vec<ValueSet>,
    /// Whether earlier keys or items decided which words are allowed.
    read_history: bool,
}

/// How far the string has been read.
#[derive(Debug, Default)]
pub struct Cursor {
    pub partial: Partial,
    /// Whole characters so far.
    pub written: u64,
    pub strands: SmallVec<[Strand; 1]>,
    /// The words that start with the text, which is `matched` bytes long while there are any.
    pub words: Range<u32>,
    pub matched: u32,
    /// Whether the text is spelt in a way that fixed text may not be.
    pub(super) is_respelt: bool,
    text: Rope,
}

/// One string rule that is still alive, in a state of its automaton.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Strand {
    pub rule: RuleId,
    pub state: u32,
    /// An index into [`Rare::taken`], or past its end.
    taken: u32,
}

impl Quote {
    /// Reads a byte other than the closing quote. On `false` the cursor is spoilt.
    #[inline]
    pub fn push(&self, cursor: &mut Cursor, decoded: Decoded, cx: &mut Context) -> bool {
        match decoded {
            Decoded::Char(c, is_usual) => {
                cursor.is_respelt |= !is_usual && cx.automaton.escapes == Escapes::Usual;
                self.push_char(cursor, c, cx)
            }
            Decoded::Pending(partial) => {
                cursor.partial = partial;
                self.can_finish_char(cursor, cx)
            }
            Decoded::ClosingQuote | Decoded::Invalid => false,
        }
    }

    /// What the string tells its container at the closing quote.
    pub(super) fn finish<'a: 'b, 'b>(
        &'b self,
        cursor: &Cursor,
        cx: &mut Context<'a>,
    ) -> Option<Found<'b>> {
        let automaton = cx.automaton;
        let first = cursor.words.start as usize;
        let word = self.whole_word(cursor, automaton);
        let mut found = Found {
            kind: Kinds::STRING,
            word,
            is_fixed_spelling: !cursor.is_respelt,
            ..Found::default()
        };
        // A named key needs no copy: the frame takes the word if it wants one.
        if self.keeps_text && !(self.is_key && word.is_some() && self.taken().is_empty()) {
            found.value =
                Some(Value::String(word.cloned().unwrap_or_else(|| cursor.text.to_text().into())));
        }
        for strand in &cursor.strands {
            let taken = self.taken().get(strand.taken as usize).zip(found.value.as_ref());
            if automaton.string(strand.rule).language.accepts(strand.state, cursor.written)
                && !taken.is_some_and(|(taken, value)| cx.repeats_string(taken, value))
            {
                found.rules.push(strand.rule);
            }
        }
        let is_word = word.is_some() && !cursor.is_respelt && self.allows_any(first..first + 1);
        (is_word || !found.rules.is_empty()).then_some(found)
    }

    /// Like [`Self::finish`], for all the strings at once that go on from `cursor` to satisfy
    /// `strand` and that are neither a word nor taken.
    pub(super) fn guess(&self, cursor: &Cursor, strand: &Strand) -> Found<'static> {
        let value = self.keeps_text.then(|| Value::Guess(cursor.text.to_text().into()));
        Found {
            kind: Kinds::STRING,
            rules: SmallVec::from_slice(&[strand.rule]),
            value,
            ..Found::default()
        }
    }

    /// Whether the container is told the text.
    pub fn keeps_text(&self) -> bool {
        self.keeps_text
    }

    #[inline]
    fn push_char(&self, cursor: &mut Cursor, c: char, cx: &mut Context) -> bool {
        let automaton = cx.automaton;
        cursor.partial = Partial::None;
        cursor.written += 1;
        if self.keeps_text {
            cursor.text.push(c);
        }
        if !cursor.words.is_empty() {
            let found = self.words_going_on(cursor, (c.into(), c.into()), automaton);
            cursor.words = found.start as u32..found.end as u32;
            cursor.matched += c.len_utf8() as u32;
        }
        if let [strand] = cursor.strands[..]
            && automaton.string(strand.rule).is_free
        {
            return true;
        }
        if !cursor.strands.is_empty() {
            cursor.strands.retain(|strand| {
                let next = automaton.string(strand.rule).language.dfa().step(strand.state, c);
                next.map(|state| strand.state = state).is_some()
            });
        }
        self.settle(cursor, cx)
    }

    /// Drops the strands that cannot be completed, and tells whether anything still can.
    #[inline]
    fn settle(&self, cursor: &mut Cursor, cx: &mut Context) -> bool {
        for index in (0..cursor.strands.len()).rev() {
            if !self.is_viable(cursor, &cursor.strands[index], cx) {
                cursor.strands.swap_remove(index);
            }
        }
        !cursor.strands.is_empty()
            || !cursor.is_respelt
                && self.allows_any(cursor.words.start as usize..cursor.words.end as usize)
    }

    #[inline]
    fn is_viable(&self, cursor: &Cursor, strand: &Strand, cx: &mut Context) -> bool {
        let rule = cx.automaton.string(strand.rule);
        rule.is_endless
            || rule.language.viable(strand.state, cursor.written)
                && match self.most_excluded(cursor, strand, cx.automaton) {
                    0 => true,
                    excluded => self.has_fresh_completion(cursor, strand, excluded, cx),
                }
    }

    /// A bound on how many of the strand's completions are exceptions or taken.
    #[inline]
    fn most_excluded(&self, cursor: &Cursor, strand: &Strand, automaton: &Automaton) -> usize {
        let has_exceptions = automaton.string(strand.rule).except != NO_WORDS;
        let taken = self.taken().get(strand.taken as usize).map_or(0, ValueSet::size_class);
        taken + if has_exceptions { cursor.words.len() } else { 0 }
    }

    fn has_fresh_completion(
        &self,
        cursor: &Cursor,
        strand: &Strand,
        excluded: usize,
        cx: &mut Context,
    ) -> bool {
        let automaton = cx.automaton;
        let rule = automaton.string(strand.rule);
        let few = cx.search(|fuel| {
            if rule.language.has_more_than(strand.state, cursor.written, excluded as u64, fuel)? {
                return Ok(None);
            }
            rule.language.completions(strand.state, cursor.written, excluded, fuel).map(Some)
        });
        let Some(Some(suffixes)) = few else { return few.is_some() };
        let text = cursor.text.to_text();
        let taken = self.taken().get(strand.taken as usize);
        suffixes.iter().map(|suffix| text.clone() + suffix).any(|whole| {
            automaton.find_word(rule.except, &whole).is_none()
                && !taken.is_some_and(|taken| cx.is_taken(taken, &Value::String(whole.into())))
        })
    }

    /// Whether the half-read character can become one that may come next.
    fn can_finish_char(&self, cursor: &Cursor, cx: &mut Context) -> bool {
        let automaton = cx.automaton;
        let for_strands = |cx: &mut Context| {
            let ranges = cursor.partial.ranges();
            let mut pairs = cursor
                .strands
                .iter()
                .flat_map(|strand| ranges.iter().map(move |&range| (strand, range)));
            pairs.any(|(strand, range)| self.can_take_one_of(cursor, strand, range, cx))
        };
        let for_words = || {
            let ranges = match automaton.escapes {
                Escapes::Usual => cursor.partial.usual_ranges(),
                Escapes::Any => cursor.partial.ranges(),
            };
            ranges
                .into_iter()
                .any(|range| self.allows_any(self.words_going_on(cursor, range, automaton)))
        };
        !cursor.strands.is_empty() && for_strands(cx)
            || !cursor.words.is_empty() && !cursor.is_respelt && for_words()
    }

    fn can_take_one_of(
        &self,
        cursor: &Cursor,
        strand: &Strand,
        (first, last): (u32, u32),
        cx: &mut Context,
    ) -> bool {
        let rule = cx.automaton.string(strand.rule);
        if rule.is_free {
            return true;
        }
        let mut targets = rule.language.dfa().targets(strand.state, first, last);
        if !targets.any(|state| rule.language.viable(state, cursor.written + 1)) {
            return false;
        }
        if rule.is_endless || self.most_excluded(cursor, strand, cx.automaton) == 0 {
            return true;
        }
        // Each excluded string spoils at most one character, so halving soon finds a good one.
        if first < last {
            let middle = first.midpoint(last);
            return [(first, middle), (middle + 1, last)]
                .into_iter()
                .any(|half| self.can_take_one_of(cursor, strand, half, cx));
        }
        let mut next = Cursor {
            strands: SmallVec::from_slice(&[*strand]),
            is_respelt: true,
            ..cursor.clone()
        };
        char::from_u32(first).is_some_and(|c| self.push_char(&mut next, c, cx))
    }

    /// The words that go on from the text with a code point in the range.
    #[inline]
    fn words_going_on(
        &self,
        cursor: &Cursor,
        (first, last): (u32, u32),
        automaton: &Automaton,
    ) -> Range<usize> {
        let start = cursor.words.start as usize;
        let live = &self.words(automaton)[start..cursor.words.end as usize];
        let at = cursor.matched as usize;
        let next = |word: &Text| match word.as_bytes().get(at) {
            Some(0x80..) => word[at..].chars().next().map(u32::from),
            byte => byte.copied().map(u32::from),
        };
        let below = live.partition_point(|word| next(word) < Some(first));
        let within = live[below..].partition_point(|word| next(word) <= Some(last));
        start + below..start + below + within
    }

    #[inline]
    pub fn whole_word<'a>(&'a self, cursor: &Cursor, automaton: &'a Automaton) -> Option<&'a Text> {
        let first = self.words(automaton).get(cursor.words.clone().next()? as usize)?;
        (first.len() == cursor.matched as usize).then_some(first)
    }

    #[inline]
    pub fn words<'a>(&'a self, automaton: &'a Automaton) -> &'a Words {
        let joined = self.rare.as_ref().and_then(|rare| rare.words.as_ref());
        joined.unwrap_or_else(|| automaton.words(self.list))
    }

    #[inline]
    fn allows_any(&self, words: Range<usize>) -> bool {
        match &self.allowed {
            Some(allowed) => allowed.first_in(words).is_some(),
            None => !words.is_empty(),
        }
    }

    #[inline]
    fn taken(&self) -> &[ValueSet] {
        self.rare.as_ref().map_or(&[], |rare| &rare.taken)
    }
}

impl Clone for Cursor {
    /// `SmallVec`'s own `clone` goes item by item.
    #[inline]
    fn clone(&self) -> Self {
        let strands = match self.strands[..] {
            [] => SmallVec::new(),
            [only] => SmallVec::from_buf([only]),
            _ => SmallVec::from_slice(&self.strands),
        };
        Self { strands, words: self.words.clone(), text: self.text.clone(), ..*self }
    }
}

impl Weigh for (Quote, Cursor) {
    fn bytes(&self) -> usize {
        let joined = self.0.rare.as_ref().and_then(|rare| rare.words.as_deref());
        joined.map_or(0, size_of_val) + size_of_val(&*self.1.strands)
    }
}
