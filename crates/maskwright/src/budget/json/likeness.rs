//! Which states end alike, whatever one token adds to them.
//!
//! In a string, the text matters only on the few paths that lead to a word, or to an earlier key or
//! item. So a state is [like](State::likeness) one that has left them, but for the
//! [bytes](State::watched_bytes) that stay on them.

use std::sync::Arc;

use super::Costs;
use super::reserve::REST_OF_CHAR;
use crate::json::automaton::{Automaton, Lexeme, LiveRule, State, StringCursor, Value};
use crate::lexeme::PartialChar;
use crate::support::Bits;

/// Stands for any text that no word, and no earlier key or item, starts with.
const UNHEARD_OF: &str = "\u{10FFFF}\u{10FFFE}";

impl State {
    /// Appends to `key` what it shares with the states that are like it, and returns one that stands
    /// for all. `None` if no other is like it. The key holds an address, so it lasts as long as that
    /// state.
    ///
    /// If it `is_alone` in reading the text, a bound that bears on no completion is left out. The state
    /// that is returned then allows more.
    pub fn likeness(
        &self,
        automaton: &Automaton,
        is_alone: bool,
        key: &mut Vec<u64>,
    ) -> Option<Self> {
        key.push(self.frame.as_ref().map_or(0, |frame| Arc::as_ptr(frame).addr() as u64));
        let lexeme = match &self.lexeme {
            &Lexeme::Gap { expect, whitespace } => {
                let whitespace =
                    if is_alone && !automaton.whitespace.is_fixed() { 0 } else { whitespace };
                key.push(u64::from(whitespace) << 8 | expect as u64);
                Lexeme::Gap { expect, whitespace }
            }
            Lexeme::String(reader, cursor) => {
                let mut cursor = cursor.clone();
                cursor.words = 0..0;
                cursor.replace_text(if reader.keeps_text() { UNHEARD_OF } else { "" });
                loosen(&mut cursor, is_alone, automaton);
                let live_rules = cursor.live_rules.iter();
                let count = (live_rules.len() as u64) << 9 | u64::from(reader.is_key) << 8;
                key.extend([count | 0xFF, cursor.partial.code(), cursor.written]);
                key.extend(
                    live_rules.map(|each| u64::from(each.rule.0) << 32 | u64::from(each.state.0)),
                );
                Lexeme::String(reader.clone(), cursor)
            }
            Lexeme::Constant { .. } | Lexeme::Number(_) => return None,
        };
        Some(Self { frame: self.frame.clone(), lexeme })
    }

    /// Whether it is in a string that may still become a word.
    pub fn is_in_word(&self) -> bool {
        matches!(&self.lexeme, Lexeme::String(_, cursor) if !cursor.words.is_empty())
    }

    /// Whether it is in a string that is compared with other keys or items.
    pub fn keeps_text(&self) -> bool {
        matches!(&self.lexeme, Lexeme::String(reader, _) if reader.keeps_text())
    }

    /// Whether it is in a string whose rules tell no characters apart.
    pub fn takes_any_char(&self, automaton: &Automaton) -> bool {
        matches!(&self.lexeme, Lexeme::String(_, cursor) if takes_any_char(cursor, automaton))
    }

    /// Its kept text so far, in its usual spelling.
    pub fn kept_text(&self) -> Option<Vec<u8>> {
        let Lexeme::String(reader, cursor) = &self.lexeme else { return None };
        let quoted = serde_json::to_vec(&reader.keeps_text().then(|| cursor.text())?).ok()?;
        Some(quoted[1..quoted.len() - 1].to_vec())
    }

    /// The bytes after which it may still differ from the state that it is like.
    pub fn watched_bytes(&self, automaton: &Automaton) -> Bits {
        let Lexeme::String(reader, cursor) = &self.lexeme else { return Bits::default() };
        if cursor.partial != PartialChar::None {
            return Bits::full(256);
        }
        let mut bytes = Bits::from_iter([b'"', b'\\'].map(usize::from));
        if self.is_in_word() {
            let branches = reader.words(automaton).branches(cursor.word_range(), None);
            branches.for_each(|(byte, _)| bytes.insert(byte.into()));
        }
        if reader.keeps_text() {
            self.watch_earlier(&cursor.text(), &mut bytes);
        }
        bytes
    }

    /// In a string or a number that one rule reads, the most bytes up to its end, whatever is
    /// added to it first but a new escape. What follows it is then always the same.
    pub fn longest_rest_of_lexeme(&self, automaton: &Automaton, costs: &Costs) -> Option<u64> {
        match &self.lexeme {
            Lexeme::String(_, cursor) if cursor.words.is_empty() => {
                let [live] = &cursor.live_rules[..] else { return None };
                let rest_of_char = match cursor.partial {
                    PartialChar::None | PartialChar::Utf8 { .. } => char::MAX.len_utf8() as u64 - 1,
                    _ => REST_OF_CHAR,
                };
                Some(costs.longest_completion(live.rule).saturating_add(rest_of_char + 1))
            }
            Lexeme::Number(number) if !self.frame.as_ref()?.records_children(automaton) => {
                let [rule] = number.rules[..] else { return None };
                Some(automaton.number(rule).longest_completion())
            }
            _ => None,
        }
    }

    /// Adds each byte that follows `text` in an earlier key or item that bears on this string.
    fn watch_earlier(&self, text: &str, bytes: &mut Bits) {
        let Some(top) = self.frame.as_deref() else { return };
        if top.recording.is_some() {
            let frames = std::iter::successors(Some(top), |frame| {
                frame.recording.as_ref().and(frame.parent.as_deref())
            });
            let values = frames.flat_map(|frame| frame.earlier.iter());
            return values.for_each(|value| watch_value(value, text, bytes));
        }
        // Each search skips the strings that go on with the same character.
        let mut least = Some('\0');
        while let Some(found) = least.and_then(|c| top.earlier.string_from(&format!("{text}{c}"))) {
            watch_string(found, text, bytes);
            let next = found.strip_prefix(text).and_then(|rest| rest.chars().next());
            least = next.and_then(|c| (c..=char::MAX).nth(1));
        }
    }
}

fn takes_any_char(cursor: &StringCursor, automaton: &Automaton) -> bool {
    cursor.live_rules.iter().all(|live| automaton.string(live.rule).language.dfa().is_any())
}

/// Forgets as much of the length and of a half-written character as bears on no completion.
fn loosen(cursor: &mut StringCursor, is_alone: bool, automaton: &Automaton) {
    let language = |live: &LiveRule| &automaton.string(live.rule).language;
    let languages = cursor.live_rules.iter().map(language);
    let takes_any_char = takes_any_char(cursor, automaton);
    if takes_any_char {
        cursor.partial = cursor.partial.of_any_char();
    }
    // Past the maximum of the only rule, the token is not allowed anyway.
    if takes_any_char && is_alone && cursor.live_rules.len() == 1
        || languages.clone().all(|language| language.length().max == u64::MAX)
    {
        let least = languages.map(|language| language.length().min).max();
        cursor.written = cursor.written.min(least.unwrap_or(0));
    }
}

fn watch_value(value: &Value, text: &str, bytes: &mut Bits) {
    match value {
        Value::String(string) => watch_string(string, text, bytes),
        Value::Array(items) => items.iter().for_each(|item| watch_value(item, text, bytes)),
        Value::Object(members) => members.iter().for_each(|(key, value)| {
            watch_string(key, text, bytes);
            watch_value(value, text, bytes);
        }),
        _ => {}
    }
}

fn watch_string(string: &str, text: &str, bytes: &mut Bits) {
    if let Some(byte) = string.strip_prefix(text).and_then(|rest| rest.bytes().next()) {
        bytes.insert(byte.into());
    }
}
