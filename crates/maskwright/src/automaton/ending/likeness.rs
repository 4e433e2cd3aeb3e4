//! Which states have the same endings, and keep them whatever comes short of a quote.

use std::sync::Arc;

use super::Costs;
use super::reserve::REST_OF_CHAR;
use crate::automaton::value::Value;
use crate::automaton::{Automaton, Cursor, Lexeme, Quote, State, Strand};

/// Stands for any text that no earlier key or item starts with.
const UNHEARD_OF: &str = "\u{10FFFF}\u{10FFFE}";

impl State {
    /// Appends to `key` what it shares with the states that are like it, and returns one of those
    /// that stands for all. `None` if no other is like it. The key holds an address, so it lasts as
    /// long as that state.
    pub fn likeness(&self, automaton: &Automaton, key: &mut Vec<u64>) -> Option<Self> {
        key.push(self.frame.as_ref().map_or(0, |frame| Arc::as_ptr(frame).addr() as u64));
        match &self.lexeme {
            Lexeme::Gap { expect, blanks } => {
                key.push(u64::from(*blanks) << 8 | *expect as u64);
                Some(self.clone())
            }
            Lexeme::String(quote, cursor) if cursor.words.is_empty() => {
                if self.kept_text().is_some_and(|text| self.may_repeat(&text)) {
                    return None;
                }
                let mut cursor = loosened(cursor, automaton);
                cursor.replace_text(if quote.keeps_text() { UNHEARD_OF } else { "" });
                let strands = cursor.strands.iter();
                let takes_any = |each: &Strand| automaton.string(each.rule).language.dfa().is_any();
                if strands.clone().all(takes_any) {
                    cursor.partial = cursor.partial.of_any_char();
                }
                let count = (strands.len() as u64) << 9 | u64::from(quote.is_key) << 8;
                key.extend([count | 0xFF, cursor.partial.code(), cursor.written]);
                key.extend(strands.map(|each| u64::from(each.rule) << 32 | u64::from(each.state)));
                Some(self.inside(quote, cursor))
            }
            _ => None,
        }
    }

    /// The same state without a maximum length that bears on no ending. It allows more.
    pub fn loosened(&self, automaton: &Automaton) -> Self {
        match &self.lexeme {
            Lexeme::String(quote, cursor) if cursor.words.is_empty() => {
                self.inside(quote, loosened(cursor, automaton))
            }
            _ => self.clone(),
        }
    }

    /// The text of the string that this is in, if later keys or items must differ from it.
    pub fn kept_text(&self) -> Option<String> {
        match &self.lexeme {
            Lexeme::String(quote, cursor) if quote.keeps_text() => Some(cursor.text()),
            _ => None,
        }
    }

    /// In a string of one rule, the most bytes up to the closing quote, whatever comes first.
    pub fn longest_rest_of_string(&self, costs: &Costs) -> Option<u64> {
        let Lexeme::String(_, cursor) = &self.lexeme else { return None };
        let ([strand], true) = (&cursor.strands[..], cursor.words.is_empty()) else { return None };
        Some(costs.longest_ending(strand.rule).saturating_add(REST_OF_CHAR + 1))
    }

    /// How many rules read the string that this is in. The work of a step grows with them.
    pub fn strands(&self) -> usize {
        // Inlined, it is also worked out from another lexeme's unused bytes, which Valgrind reports.
        #[inline(never)]
        fn count(cursor: &Cursor) -> usize {
            cursor.strands.len()
        }
        if let Lexeme::String(_, cursor) = &self.lexeme { count(cursor) } else { 0 }
    }

    fn inside(&self, quote: &Quote, cursor: Cursor) -> Self {
        Self { frame: self.frame.clone(), lexeme: Lexeme::String(quote.clone(), cursor) }
    }

    /// Whether a string that starts with `text` is in an earlier key or item that bears on this one.
    fn may_repeat(&self, text: &str) -> bool {
        let Some(top) = self.frame.as_deref() else { return false };
        if top.record.is_none() {
            return top.earlier.string_from(text).is_some_and(|found| found.starts_with(text));
        }
        let frames = std::iter::successors(Some(top), |frame| {
            frame.record.as_ref().and(frame.parent.as_deref())
        });
        frames.flat_map(|frame| frame.earlier.iter()).any(|value| mentions(value, text))
    }
}

fn loosened(cursor: &Cursor, automaton: &Automaton) -> Cursor {
    let mut cursor = cursor.clone();
    let is_alone = cursor.strands.len() == 1;
    let rules = cursor.strands.iter().map(|strand| &automaton.string(strand.rule).language);
    let mut settled = rules.map(|rule| {
        let is_loose = rule.length().max == u64::MAX || is_alone && rule.dfa().is_any();
        is_loose.then_some(rule.length().min)
    });
    if let Some(least) = settled.try_fold(0, |least, min| Some(min?.max(least))) {
        cursor.written = cursor.written.min(least);
    }
    cursor
}

fn mentions(value: &Value, text: &str) -> bool {
    match value {
        Value::String(string) => string.starts_with(text),
        Value::Array(items) => items.iter().any(|item| mentions(item, text)),
        Value::Object(members) => {
            members.iter().any(|(key, value)| key.starts_with(text) || mentions(value, text))
        }
        _ => false,
    }
}
