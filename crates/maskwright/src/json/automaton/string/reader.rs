//! A string or key being read for all of its goals at once.
//!
//! Fixed text (keys, `enum` strings, and the exceptions of other rules) is one sorted list of
//! words, and the words that start with the text so far are a range of it. Every other rule is a
//! strand that runs its own automaton.

use std::ops::Range;
use std::sync::Arc;

use smallvec::SmallVec;

use crate::constraint::Escapes;
use crate::json::automaton::finished::FinishedValue;
use crate::json::automaton::value::{Value, ValueSet};
use crate::json::automaton::{Automaton, Context, NO_WORDS, RuleId, WordsId};
use crate::json::kinds::Kinds;
use crate::lexeme::{Decoded, PartialChar, Words};
use crate::support::{Bits, Rope, Text, Weigh};

/// What is fixed at the opening quote.
#[derive(Clone, Debug, Default)]
pub struct StringReader {
    pub is_key: bool,
    pub(super) keeps_text: bool,
    /// Whether every strand [is endless](super::TextRule::is_endless).
    pub(super) is_endless: bool,
    /// Whether some strand takes any text.
    pub(super) is_free: bool,
    pub(super) list: WordsId,
    /// The words that may be written, or `None` for all. The others are there to be recognised.
    pub(super) allowed: Option<Bits>,
    pub(super) rare: Option<Arc<Rare>>,
}

/// What few quotes have, kept apart so that the others are quick to copy.
#[derive(Debug, Default)]
pub(super) struct Rare {
    /// The words, where several lists had to be joined.
    pub(super) words: Option<Words>,
    /// Earlier keys or items that matter here.
    pub(super) excluded: Vec<ValueSet>,
    /// Whether earlier keys or items decided which words are allowed.
    pub(super) read_history: bool,
}

/// How far the string has been read.
#[derive(Debug, Default)]
pub struct StringCursor {
    pub partial: PartialChar,
    /// Whole characters so far.
    pub written: u64,
    pub live_rules: SmallVec<[LiveRule; 1]>,
    /// The words that start with the text, which is `matched` bytes long while there are any.
    pub words: Range<u32>,
    pub matched: u32,
    /// Whether the text is spelt in a way that fixed text may not be.
    pub has_unusual_escape: bool,
    pub(super) text: Rope,
}

/// One string rule that is still alive, in a state of its automaton.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LiveRule {
    pub rule: RuleId,
    pub state: u32,
    /// An index into [`Rare::excluded`], or past its end.
    pub(super) excluded: u32,
}

impl StringReader {
    /// Reads a byte other than the closing quote. On `false` the cursor is spoilt.
    #[inline]
    pub fn push(&self, cursor: &mut StringCursor, decoded: Decoded, cx: &mut Context) -> bool {
        match decoded {
            Decoded::Char(c, is_usual) => {
                cursor.has_unusual_escape |= !is_usual && cx.automaton.escapes == Escapes::Usual;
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
    pub fn finish<'a: 'b, 'b>(
        &'b self,
        cursor: &StringCursor,
        cx: &mut Context<'a>,
    ) -> Option<FinishedValue<'b>> {
        let automaton = cx.automaton;
        let first = cursor.words.start as usize;
        let word = self.whole_word(cursor, automaton);
        let mut found = FinishedValue {
            kind: Kinds::STRING,
            word,
            is_fixed_spelling: !cursor.has_unusual_escape,
            ..FinishedValue::default()
        };
        // A named key needs no copy: the frame takes the word if it wants one.
        if self.keeps_text && !(self.is_key && word.is_some() && self.excluded().is_empty()) {
            found.value =
                Some(Value::String(word.cloned().unwrap_or_else(|| cursor.text.to_text().into())));
        }
        for live in &cursor.live_rules {
            let excluded = self.excluded().get(live.excluded as usize).zip(found.value.as_ref());
            if automaton.string(live.rule).language.accepts(live.state, cursor.written)
                && !excluded.is_some_and(|(excluded, value)| cx.repeats_string(excluded, value))
            {
                found.rules.push(live.rule);
            }
        }
        let is_word =
            word.is_some() && !cursor.has_unusual_escape && self.allows_any(first..first + 1);
        (is_word || !found.rules.is_empty()).then_some(found)
    }

    /// Like [`Self::finish`], for all the strings at once that go on from `cursor` to satisfy
    /// `live` and that are neither a word nor taken.
    pub fn finish_wildcard(
        &self,
        cursor: &StringCursor,
        live: &LiveRule,
    ) -> FinishedValue<'static> {
        let value = self.keeps_text.then(|| Value::Wildcard(cursor.text.to_text().into()));
        FinishedValue {
            kind: Kinds::STRING,
            rules: SmallVec::from_slice(&[live.rule]),
            value,
            ..FinishedValue::default()
        }
    }

    /// Whether the container is told the text.
    pub fn keeps_text(&self) -> bool {
        self.keeps_text
    }

    #[inline]
    fn push_char(&self, cursor: &mut StringCursor, c: char, cx: &mut Context) -> bool {
        let automaton = cx.automaton;
        cursor.partial = PartialChar::None;
        cursor.written += 1;
        if self.keeps_text {
            cursor.text.push(c);
        }
        if !cursor.words.is_empty() {
            let found = self.words_going_on(cursor, (c.into(), c.into()), automaton);
            cursor.words = found.start as u32..found.end as u32;
            cursor.matched += c.len_utf8() as u32;
        }
        if let [live] = cursor.live_rules[..]
            && automaton.string(live.rule).is_free
        {
            return true;
        }
        if !cursor.live_rules.is_empty() {
            cursor.live_rules.retain(|live| {
                let next = automaton.string(live.rule).language.dfa().step(live.state, c);
                next.map(|state| live.state = state).is_some()
            });
        }
        self.settle(cursor, cx)
    }

    /// Drops the strands that cannot be completed, and tells whether anything still can.
    #[inline]
    pub(super) fn settle(&self, cursor: &mut StringCursor, cx: &mut Context) -> bool {
        for index in (0..cursor.live_rules.len()).rev() {
            if !self.is_viable(cursor, &cursor.live_rules[index], cx) {
                cursor.live_rules.swap_remove(index);
            }
        }
        !cursor.live_rules.is_empty()
            || !cursor.has_unusual_escape
                && self.allows_any(cursor.words.start as usize..cursor.words.end as usize)
    }

    #[inline]
    fn is_viable(&self, cursor: &StringCursor, live: &LiveRule, cx: &mut Context) -> bool {
        let rule = cx.automaton.string(live.rule);
        rule.is_endless
            || rule.language.viable(live.state, cursor.written)
                && match self.most_excluded(cursor, live, cx.automaton) {
                    0 => true,
                    most => self.has_fresh_completion(cursor, live, most, cx),
                }
    }

    /// A bound on how many of the strand's completions are exceptions or taken.
    #[inline]
    fn most_excluded(
        &self,
        cursor: &StringCursor,
        live: &LiveRule,
        automaton: &Automaton,
    ) -> usize {
        let has_exceptions = automaton.string(live.rule).except != NO_WORDS;
        let excluded = self.excluded().get(live.excluded as usize).map_or(0, ValueSet::size_class);
        excluded + if has_exceptions { cursor.words.len() } else { 0 }
    }

    fn has_fresh_completion(
        &self,
        cursor: &StringCursor,
        live: &LiveRule,
        most: usize,
        cx: &mut Context,
    ) -> bool {
        let automaton = cx.automaton;
        let rule = automaton.string(live.rule);
        let few = cx.search(|fuel| {
            if rule.language.has_more_than(live.state, cursor.written, most as u64, fuel)? {
                return Ok(None);
            }
            rule.language.completions(live.state, cursor.written, most, fuel).map(Some)
        });
        let Some(Some(suffixes)) = few else { return few.is_some() };
        let text = cursor.text.to_text();
        let excluded = self.excluded().get(live.excluded as usize);
        suffixes.iter().map(|suffix| text.clone() + suffix).any(|whole| {
            automaton.find_word(rule.except, &whole).is_none()
                && !excluded
                    .is_some_and(|excluded| cx.is_excluded(excluded, &Value::String(whole.into())))
        })
    }

    /// Whether the half-read character can become one that may come next.
    fn can_finish_char(&self, cursor: &StringCursor, cx: &mut Context) -> bool {
        let automaton = cx.automaton;
        let for_rules = |cx: &mut Context| {
            let ranges = cursor.partial.ranges();
            let mut pairs = cursor
                .live_rules
                .iter()
                .flat_map(|live| ranges.iter().map(move |&range| (live, range)));
            pairs.any(|(live, range)| self.can_take_one_of(cursor, live, range, cx))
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
        !cursor.live_rules.is_empty() && for_rules(cx)
            || !cursor.words.is_empty() && !cursor.has_unusual_escape && for_words()
    }

    fn can_take_one_of(
        &self,
        cursor: &StringCursor,
        live: &LiveRule,
        (first, last): (u32, u32),
        cx: &mut Context,
    ) -> bool {
        let rule = cx.automaton.string(live.rule);
        if rule.is_free {
            return true;
        }
        let mut targets = rule.language.dfa().targets(live.state, first, last);
        if !targets.any(|state| rule.language.viable(state, cursor.written + 1)) {
            return false;
        }
        if rule.is_endless || self.most_excluded(cursor, live, cx.automaton) == 0 {
            return true;
        }
        // Each excluded string spoils at most one character, so halving soon finds a good one.
        if first < last {
            let middle = first.midpoint(last);
            return [(first, middle), (middle + 1, last)]
                .into_iter()
                .any(|half| self.can_take_one_of(cursor, live, half, cx));
        }
        let mut next = StringCursor {
            live_rules: SmallVec::from_slice(&[*live]),
            has_unusual_escape: true,
            ..cursor.clone()
        };
        char::from_u32(first).is_some_and(|c| self.push_char(&mut next, c, cx))
    }

    /// The words that go on from the text with a code point in the range.
    #[inline]
    fn words_going_on(
        &self,
        cursor: &StringCursor,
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
    pub fn whole_word<'a>(
        &'a self,
        cursor: &StringCursor,
        automaton: &'a Automaton,
    ) -> Option<&'a Text> {
        let first = self.words(automaton).get(cursor.words.clone().next()? as usize)?;
        (first.len() == cursor.matched as usize).then_some(first)
    }

    #[inline]
    pub fn words<'a>(&'a self, automaton: &'a Automaton) -> &'a Words {
        let joined = self.rare.as_ref().and_then(|rare| rare.words.as_ref());
        joined.unwrap_or_else(|| automaton.words(self.list))
    }

    #[inline]
    pub(super) fn allows_any(&self, words: Range<usize>) -> bool {
        match &self.allowed {
            Some(allowed) => allowed.first_in(words).is_some(),
            None => !words.is_empty(),
        }
    }

    #[inline]
    pub(super) fn excluded(&self) -> &[ValueSet] {
        self.rare.as_ref().map_or(&[], |rare| &rare.excluded)
    }
}

impl Clone for StringCursor {
    /// `SmallVec`'s own `clone` goes item by item.
    #[inline]
    fn clone(&self) -> Self {
        let live_rules = match self.live_rules[..] {
            [] => SmallVec::new(),
            [only] => SmallVec::from_buf([only]),
            _ => SmallVec::from_slice(&self.live_rules),
        };
        Self { live_rules, words: self.words.clone(), text: self.text.clone(), ..*self }
    }
}

impl Weigh for (StringReader, StringCursor) {
    fn bytes(&self) -> usize {
        let joined = self.0.rare.as_ref().and_then(|rare| rare.words.as_deref());
        joined.map_or(0, size_of_val) + size_of_val(&*self.1.live_rules)
    }
}
