//! What may stand in a string, gathered from all its goals at the opening quote.

use std::sync::Arc;

use smallvec::SmallVec;

use super::{Cursor, Quote, Rare, Strand};
use crate::json::automaton::frame::{Frame, Goal};
use crate::json::automaton::value::{Value, ValueSet};
use crate::json::automaton::{Automaton, Context, NO_WORDS, RuleId, WordsId};
use crate::lexeme::Words;
use crate::support::Bits;

/// Gathers a [`Quote`]'s parts from its goals.
#[derive(Default)]
struct Gathered {
    lists: SmallVec<[(WordsId, Option<Bits>); 2]>,
    strands: SmallVec<[Strand; 1]>,
    rare: Rare,
}

impl Quote {
    /// The start of a string value.
    pub(in crate::json::automaton) fn for_value(
        goals: &[Goal],
        frame: Option<&Frame>,
        cx: &mut Context,
    ) -> Option<(Self, Cursor)> {
        let automaton = cx.automaton;
        let mut gathered = Gathered::default();
        for goal in goals {
            let node = automaton.node(goal.node);
            if node.words != NO_WORDS {
                let allowed = gathered.untaken_words(node.words, &goal.taken, cx);
                gathered.add_words(node.words, allowed);
            }
            for &rule in &node.strings {
                gathered.add_strand(rule, &goal.taken, automaton);
            }
        }
        if let Some(frame) =
            frame.filter(|frame| frame.compares_items(automaton) && !gathered.strands.is_empty())
        {
            gathered.watch(&frame.earlier);
        }
        gathered.finish(false, frame.is_some_and(|frame| frame.records_children(automaton)), cx)
    }

    /// The start of an object's key.
    pub(in crate::json::automaton) fn for_key(
        frame: &Frame,
        cx: &mut Context,
    ) -> Option<(Self, Cursor)> {
        let automaton = cx.automaton;
        let mut gathered = Gathered::default();
        for alternative in frame.alternatives.iter() {
            let rule = automaton.object(alternative.rule);
            let slots = frame.key_slots(alternative, cx);
            for (slot, &class) in (rule.named()..).zip(&rule.classes) {
                if slots.contains(slot) {
                    gathered.add_strand(class, &frame.taken_keys(alternative, slot, cx), automaton);
                }
            }
            gathered.add_words(rule.names, Some(slots));
            gathered.rare.read_history |= !alternative.rivals.is_empty();
        }
        let keeps_text = !gathered.strands.is_empty();
        gathered.finish(true, keeps_text, cx)
    }
}

impl Gathered {
    fn untaken_words(&mut self, list: WordsId, taken: &ValueSet, cx: &mut Context) -> Option<Bits> {
        if taken.is_empty() {
            return None;
        }
        cx.note_history();
        self.rare.read_history = true;
        let mut allowed = Bits::full(cx.automaton.words(list).len());
        for value in taken.iter() {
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
    fn add_strand(&mut self, id: RuleId, taken: &ValueSet, automaton: &Automaton) {
        let rule = automaton.string(id);
        self.add_words(rule.except, Some(Bits::default()));
        let taken = self.watch(taken);
        self.strands.push(Strand { rule: rule.reader, state: 0, taken });
    }

    #[inline]
    fn watch(&mut self, taken: &ValueSet) -> u32 {
        if taken.is_empty() {
            return u32::MAX;
        }
        let known = self.rare.taken.iter().position(|other| other == taken);
        known.unwrap_or_else(|| {
            self.rare.taken.push(taken.clone());
            self.rare.taken.len() - 1
        }) as u32
    }

    #[inline]
    fn finish(
        mut self,
        is_key: bool,
        keeps_text: bool,
        cx: &mut Context,
    ) -> Option<(Quote, Cursor)> {
        let automaton = cx.automaton;
        if self.strands.len() > 1 {
            self.strands.sort_unstable_by_key(|strand| (strand.rule, strand.taken));
            self.strands.dedup();
        }
        let rules = || self.strands.iter().map(|strand| automaton.string(strand.rule));
        let mut quote = Quote {
            is_key,
            is_endless: rules().all(|rule| rule.is_endless),
            is_free: rules().any(|rule| rule.is_free),
            keeps_text: keeps_text
                || rules().any(|rule| !rule.is_endless && rule.except != NO_WORDS),
            ..Quote::default()
        };
        if self.lists.len() > 1 {
            let (words, allowed) = join(&self.lists, automaton);
            (self.rare.words, quote.allowed) = (Some(words), Some(allowed));
        } else if let Some(only) = self.lists.pop() {
            (quote.list, quote.allowed) = only;
        }
        if self.rare.words.is_some() || self.rare.read_history || !self.rare.taken.is_empty() {
            quote.rare = Some(Arc::new(self.rare));
        }
        let words = 0..quote.words(automaton).len() as u32;
        let mut cursor = Cursor { strands: self.strands, words, ..Cursor::default() };
        quote.settle(&mut cursor, cx).then_some((quote, cursor))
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
    let allowed = entries
        .iter()
        .enumerate()
        .filter(|(_, (_, is_barred))| !is_barred)
        .map(|(index, _)| index)
        .collect();
    (Words::new(entries.into_iter().map(|(word, _)| word.clone()).collect()), allowed)
}
