//! A string's steps: each character, and the closing quote.

use std::ops::Range;
use std::sync::Arc;

use smallvec::SmallVec;

use crate::constraint::Escapes;
use crate::json::automaton::finished::FinishedValue;
use crate::json::automaton::value::{Value, ValueSet};
use crate::json::automaton::{Automaton, Context, NO_WORDS, RuleId, WordsId};
use crate::json::kinds::Kinds;
use crate::lexeme::string::DfaState;
use crate::lexeme::{Decoded, PartialChar, Words};
use crate::support::{Bits, Rope, Text, Weigh, index};

/// What is fixed at the opening quote.
#[derive(Clone, Debug, Default)]
pub struct StringReader {
    pub is_key: bool,
    pub(super) keeps_text: bool,
    /// Whether every rule [is endless](crate::json::automaton::JsonStringRule::is_endless).
    pub(super) is_endless: bool,
    /// Whether some rule takes any text.
    pub(super) is_free: bool,
    /// The words, unless [`Rare::words`] has them.
    pub(super) list: WordsId,
    /// The words that may be written, or `None` for all. The others must still be recognised, or a
    /// rule would take a used key for a new one.
    pub(super) allowed: Option<Bits>,
    pub(super) rare: Option<Arc<Rare>>,
}

/// What few readers have, kept apart so that the others are quick to copy.
#[derive(Debug, Default)]
pub(super) struct Rare {
    /// The words, where several lists had to be joined.
    pub(super) words: Option<Words>,
    /// Sets of earlier keys or items that the string must not repeat, or whose repeat the container
    /// must learn of.
    pub(super) excluded: Vec<ValueSet>,
    /// Whether earlier keys or items decided which words are allowed.
    pub(super) read_earlier: bool,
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
    /// Whether the text has an escape that no word may have, such as `\u0061` for `a`.
    pub has_unusual_escape: bool,
    /// The text so far, if the reader keeps it.
    pub(super) text: Rope,
}

/// A string rule that the text may still satisfy, and the state of its DFA.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LiveRule {
    pub rule: RuleId,
    pub state: DfaState,
    /// The strings that it must not end as.
    pub(super) excluded: ExcludedId,
}

index!(
/// An index into [`Rare::excluded`].
ExcludedId, "x");

impl ExcludedId {
    /// Past the end of any list, so that a lookup finds no set. `Option` would make the cursor larger.
    pub const NONE: Self = Self(u32::MAX);
}

impl StringReader {
    /// Reads a byte other than the closing quote. After `false` the cursor must not be used again.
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
        let mut finished = FinishedValue {
            kind: Kinds::STRING,
            word,
            is_fixed_spelling: !cursor.has_unusual_escape,
            ..FinishedValue::default()
        };
        // A named key needs no copy: the frame takes the word if it wants one.
        if self.keeps_text && !(self.is_key && word.is_some() && self.excluded().is_empty()) {
            finished.value =
                Some(Value::String(word.cloned().unwrap_or_else(|| cursor.text.to_text().into())));
        }
        for live in &cursor.live_rules {
            let excluded = self.excluded_for(live).zip(finished.value.as_ref());
            if automaton.string(live.rule).language.accepts(live.state, cursor.written)
                && !excluded.is_some_and(|(excluded, value)| cx.repeats_string(excluded, value))
            {
                finished.rules.push(live.rule);
            }
        }
        let is_word =
            word.is_some() && !cursor.has_unusual_escape && self.allows_any(first..first + 1);
        (is_word || !finished.rules.is_empty()).then_some(finished)
    }

    /// Like [`Self::finish`], for all the strings at once that go on from `cursor` to satisfy
    /// `live` and that are neither a word nor excluded.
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
        self.retain_viable(cursor, cx)
    }

    /// Drops the rules that have no completion, and tells whether a rule or a word is left.
    #[inline]
    pub(super) fn retain_viable(&self, cursor: &mut StringCursor, cx: &mut Context) -> bool {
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
                && match self.most_excluded(cursor, live, cx) {
                    0 => true,
                    most => self.has_fresh_completion(cursor, live, most, cx),
                }
    }

    /// A bound on how many of the rule's completions are exceptions or excluded.
    #[inline]
    fn most_excluded(&self, cursor: &StringCursor, live: &LiveRule, cx: &Context) -> usize {
        let has_exceptions = cx.automaton.string(live.rule).except != NO_WORDS;
        let excluded = self.excluded_for(live).map_or(0, ValueSet::size_class);
        excluded + if has_exceptions { cursor.words.len() } else { 0 }
    }

    /// Whether the rule has a completion that is neither an exception nor excluded, given that at
    /// most `most` are.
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
        let excluded = self.excluded_for(live);
        suffixes.iter().map(|suffix| text.clone() + suffix).any(|whole| {
            automaton.find_word(rule.except, &whole).is_none()
                && !excluded.is_some_and(|set| cx.is_excluded(set, &Value::String(whole.into())))
        })
    }

    /// Whether the half-read character can become one that may come next.
    fn can_finish_char(&self, cursor: &StringCursor, cx: &mut Context) -> bool {
        let automaton = cx.automaton;
        let for_rules = |cx: &mut Context| {
            let ranges = cursor.partial.ranges();
            let takes = |live| ranges.iter().any(|&it| self.can_take_one_of(cursor, live, it, cx));
            cursor.live_rules.iter().any(takes)
        };
        let for_words = || {
            let ranges = match automaton.escapes {
                Escapes::Usual => cursor.partial.usual_ranges(),
                Escapes::Any => cursor.partial.ranges(),
            };
            ranges.iter().any(|&it| self.allows_any(self.words_going_on(cursor, it, automaton)))
        };
        !cursor.live_rules.is_empty() && for_rules(cx)
            || !cursor.words.is_empty() && !cursor.has_unusual_escape && for_words()
    }

    /// Whether the rule has a completion that starts with a code point in the range.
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
        if rule.is_endless || self.most_excluded(cursor, live, cx) == 0 {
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
        let words = &self.words(automaton)[start..cursor.words.end as usize];
        let at = cursor.matched as usize;
        let next = |word: &Text| match word.as_bytes().get(at) {
            Some(0x80..) => word[at..].chars().next().map(u32::from),
            byte => byte.copied().map(u32::from),
        };
        let below = words.partition_point(|word| next(word) < Some(first));
        let within = words[below..].partition_point(|word| next(word) <= Some(last));
        start + below..start + below + within
    }

    /// The word that the text equals, allowed or not.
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
    fn excluded_for(&self, live: &LiveRule) -> Option<&ValueSet> {
        self.excluded().get(live.excluded.index())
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
