//! Builds a string's reader at its opening quote, from the candidates or an object's free slots.

use std::sync::Arc;

use smallvec::SmallVec;

use super::reader::{ExcludedId, LiveRule, Rare, StringCursor, StringReader};
use crate::json::automaton::stack::{Candidate, Frame};
use crate::json::automaton::value::{Value, ValueSet};
use crate::json::automaton::{Automaton, Context, NO_WORDS, RuleId, WordsId};
use crate::lexeme::Words;
use crate::lexeme::string::DfaState;
use crate::support::Bits;

#[derive(Default)]
struct ReaderBuilder {
    /// Each list of words, with those that are allowed, or `None` for all.
    lists: SmallVec<[(WordsId, Option<Bits>); 2]>,
    live_rules: SmallVec<[LiveRule; 1]>,
    rare: Rare,
}

impl StringReader {
    /// The start of a string value.
    pub fn for_value(
        candidates: &[Candidate],
        frame: Option<&Frame>,
        cx: &mut Context,
    ) -> Option<(Self, StringCursor)> {
        let automaton = cx.automaton;
        let mut builder = ReaderBuilder::default();
        for candidate in candidates {
            let node = automaton.node(candidate.node);
            if node.words != NO_WORDS {
                let allowed = builder.allowed_words(node.words, &candidate.excluded, cx);
                builder.add_words(node.words, allowed);
            }
            for &rule in &node.strings {
                builder.add_rule(rule, &candidate.excluded, automaton);
            }
        }
        if let Some(frame) =
            frame.filter(|frame| frame.compares_items(automaton) && !builder.live_rules.is_empty())
        {
            builder.add_excluded(&frame.earlier);
        }
        builder.finish(false, frame.is_some_and(|frame| frame.records_children(automaton)), cx)
    }

    /// The start of an object's key.
    pub fn for_key(frame: &Frame, cx: &mut Context) -> Option<(Self, StringCursor)> {
        let automaton = cx.automaton;
        let mut builder = ReaderBuilder::default();
        for alternative in frame.alternatives.iter() {
            let rule = automaton.object(alternative.rule);
            let slots = frame.key_slots(alternative, cx);
            for (slot, &class) in (rule.named()..).zip(&rule.classes) {
                if slots.contains(slot) {
                    let excluded = frame.excluded_keys(alternative, slot, cx);
                    builder.add_rule(class, &excluded, automaton);
                }
            }
            builder.add_words(rule.names, Some(slots));
            builder.rare.read_earlier |= !alternative.excluded.is_empty();
        }
        let keeps_text = !builder.live_rules.is_empty();
        builder.finish(true, keeps_text, cx)
    }
}

impl ReaderBuilder {
    /// The words of a list that are not excluded, or `None` for all.
    fn allowed_words(
        &mut self,
        list: WordsId,
        excluded: &ValueSet,
        cx: &mut Context,
    ) -> Option<Bits> {
        if excluded.is_empty() {
            return None;
        }
        cx.note_earlier();
        self.rare.read_earlier = true;
        let mut allowed = Bits::full(cx.automaton.words(list).len());
        for value in excluded.iter() {
            if let Value::String(text) = value
                && let Some(index) = cx.automaton.find_word(list, text)
            {
                allowed.remove(index);
            }
        }
        Some(allowed)
    }

    #[inline]
    fn add_words(&mut self, list: WordsId, allowed: Option<Bits>) {
        match self.lists.last_mut() {
            _ if list == NO_WORDS => {}
            Some((last, earlier)) if *last == list => match (earlier.as_mut(), allowed) {
                (Some(earlier), Some(allowed)) => earlier.union_with(&allowed),
                _ => *earlier = None,
            },
            _ => self.lists.push((list, allowed)),
        }
    }

    #[inline]
    fn add_rule(&mut self, id: RuleId, excluded: &ValueSet, automaton: &Automaton) {
        let rule = automaton.string(id);
        self.add_words(rule.except, Some(Bits::default()));
        let excluded = self.add_excluded(excluded);
        self.live_rules.push(LiveRule { rule: rule.canonical, state: DfaState::START, excluded });
    }

    #[inline]
    fn add_excluded(&mut self, excluded: &ValueSet) -> ExcludedId {
        if excluded.is_empty() {
            return ExcludedId::NONE;
        }
        let known = self.rare.excluded.iter().position(|other| other == excluded);
        ExcludedId::new(known.unwrap_or_else(|| {
            self.rare.excluded.push(excluded.clone());
            self.rare.excluded.len() - 1
        }))
    }

    #[inline]
    fn finish(
        mut self,
        is_key: bool,
        keeps_text: bool,
        cx: &mut Context,
    ) -> Option<(StringReader, StringCursor)> {
        let automaton = cx.automaton;
        if self.live_rules.len() > 1 {
            self.live_rules.sort_unstable_by_key(|live| (live.rule, live.excluded));
            self.live_rules.dedup();
        }
        let rules = || self.live_rules.iter().map(|live| automaton.string(live.rule));
        let mut reader = StringReader {
            is_key,
            is_endless: rules().all(|rule| rule.is_endless),
            is_free: rules().any(|rule| rule.is_free),
            keeps_text: keeps_text
                || rules().any(|rule| !rule.is_endless && rule.except != NO_WORDS),
            ..StringReader::default()
        };
        if self.lists.len() > 1 {
            let (words, allowed) = join(&self.lists, automaton);
            (self.rare.words, reader.allowed) = (Some(words), Some(allowed));
        } else if let Some(only) = self.lists.pop() {
            (reader.list, reader.allowed) = only;
        }
        if self.rare.words.is_some() || self.rare.read_earlier || !self.rare.excluded.is_empty() {
            reader.rare = Some(Arc::new(self.rare));
        }
        let words = 0..reader.words(automaton).len() as u32;
        let mut cursor =
            StringCursor { live_rules: self.live_rules, words, ..StringCursor::default() };
        reader.retain_viable(&mut cursor, cx).then_some((reader, cursor))
    }
}

/// One sorted list of all the lists' words, and those that any list allows.
fn join(lists: &[(WordsId, Option<Bits>)], automaton: &Automaton) -> (Words, Bits) {
    let mut entries = Vec::new();
    for (list, allowed) in lists {
        let is_barred =
            |index: usize| allowed.as_ref().is_some_and(|allowed| !allowed.contains(index));
        entries.extend(
            automaton.words(*list).iter().enumerate().map(|(index, word)| (word, is_barred(index))),
        );
    }
    entries.sort();
    entries.dedup_by_key(|(word, _)| *word);
    let allowed = (0..entries.len()).filter(|&index| !entries[index].1).collect();
    (Words::new(entries.into_iter().map(|(word, _)| word.clone()).collect()), allowed)
}
