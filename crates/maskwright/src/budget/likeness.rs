//! Which positions end alike, whatever one token adds to them.
//!
//! In a string, the text matters only on the few paths that lead to a word, or to an earlier key or
//! item. Off those it is replaced by a stand-in.

use std::mem::discriminant;
use std::sync::Arc;

use super::cache::Key;
use crate::grammar::parser::{Scan, Thread};
use crate::grammar::style::{Op, TextOp};
use crate::json::automaton::{Automaton, Frame, Lexeme, LiveRule, State, Value};
use crate::lexeme::PartialChar;
use crate::machine::Position;
use crate::support::Count;

/// No word, and no earlier key or item, starts with it.
const STAND_IN: &str = "\u{10FFFF}\u{10FFFE}";

/// No completion adds so many characters to make free text differ, where the stack has a key.
const FAR: u64 = 16;

/// A larger stack is not worth a key that lasts.
const KEYED_ALTERNATIVES: usize = 64;

/// The position that stands for all that are like this one.
pub fn like(mut position: Position) -> Position {
    match &mut position {
        Position::Json(automaton, state) => state.loosen(automaton, true, false),
        Position::Grammar(parser, parse) => {
            let is_alone = parse.threads.len() == 1;
            for thread in &mut parse.threads {
                match &mut thread.scan {
                    Scan::Json(id, state) => {
                        Arc::make_mut(state).loosen(parser.json(*id), is_alone, false)
                    }
                    Scan::Styled(id, ways) => {
                        let (styled, is_alone) =
                            (parser.styled(*id), is_alone && ways.0.len() == 1);
                        for way in &mut Arc::make_mut(ways).0 {
                            if is_alone && matches!(styled.program.op(way.op), Op::Gap(_)) {
                                way.progress = 0;
                            }
                            if let op @ (Op::Text(_) | Op::Json(..)) = styled.program.op(way.op) {
                                let is_name = matches!(op, Op::Text(TextOp { is_name: true, .. }));
                                way.state.loosen(&styled.automaton, is_alone, is_name);
                            }
                        }
                    }
                    _ => {}
                }
            }
        }
        _ => {}
    }
    position
}

/// Appends all that a position is to tokens of at most `horizon` bytes. With no horizon the key is for one
/// sift, and frames count by their addresses. Otherwise there is no key for one with earlier keys or items.
pub fn write_key(position: &Position, horizon: Option<u64>, key: &mut Key) -> Option<()> {
    let (must_last, far) = (horizon.is_some(), horizon.map_or(u64::MAX, |it| it + FAR));
    key.push(discriminant(position));
    if let Position::Grammar(_, parse) = position.in_text() {
        for thread in &parse.threads {
            key.push(thread.identity());
            let Scan::Styled(_, ways) = &thread.scan else { continue };
            key.push(ways.0.len());
            for way in &ways.0 {
                key.push((way.op, way.progress, way.names.as_ref().map(|names| names.len())));
                way.names
                    .iter()
                    .flatten()
                    .for_each(|name| key.push((&name.text, name.is_declared)));
            }
        }
    }
    for (automaton, State { frame, lexeme }) in json_states(position.in_text()) {
        key.push(discriminant(lexeme));
        match lexeme {
            Lexeme::Gap { expect, whitespace } => key.push((*expect as u8, whitespace)),
            Lexeme::Constant { rest, kind } => key.push((rest, kind.bits())),
            Lexeme::Number(number) => key.push(&number.numeral),
            Lexeme::String(reader, it) => {
                // Unless the greatest length is near, characters count only up to the least.
                let counted = it.live_rules.iter().map(|live| {
                    let rule = &automaton.string(live.rule).language;
                    let Count { min, max } = rule.length();
                    let is_far = max == u64::MAX || rule.dfa().is_any() && max - it.written > far;
                    if is_far { min } else { max }
                });
                let written = it.written.min(counted.fold(0, u64::max));
                let words = (!it.words.is_empty()).then_some((
                    &it.words,
                    it.matched,
                    it.has_unusual_escape,
                ));
                key.push((
                    reader.is_key,
                    it.partial,
                    written,
                    it.text(),
                    words,
                    it.live_rules.len(),
                ));
                it.live_rules.iter().for_each(|live| key.push((live.rule, live.state)));
            }
        }
        key.push((!must_last).then(|| frame.as_ref().map(Arc::as_ptr)));
        let frames = frame.iter().flat_map(|frame| frame.outwards());
        let mut room = KEYED_ALTERNATIVES;
        for frame in frames.take_while(|_| must_last) {
            room = room.checked_sub(frame.alternatives.len())?;
            (frame.earlier.is_empty() && frame.recording.is_none()).then_some(())?;
            key.push((frame.depth, frame.is_object, frame.alternatives.len()));
            frame.alternatives.iter().for_each(|it| key.push((it.rule, it.slot, &it.registers)));
        }
    }
    Some(())
}

pub fn json_states(position: &Position) -> impl Iterator<Item = (&Automaton, &State)> {
    let (lone, parse) = match position {
        Position::Json(automaton, state) => (Some((&***automaton, state)), None),
        Position::Grammar(parser, parse) => (None, Some((parser, parse))),
        _ => (None, None),
    };
    let of_threads = parse.into_iter().flat_map(|(parser, parse)| {
        parse.threads.iter().flat_map(move |Thread { scan, .. }| {
            let id =
                if let Scan::Json(id, _) | Scan::Styled(id, _) = scan { Some(*id) } else { None };
            scan.states().filter_map(move |state| Some((parser.json(id?), state)))
        })
    });
    lone.into_iter().chain(of_threads)
}

/// The JSON state that is the only way to read the text.
pub fn lone_state(position: &Position) -> Option<(&Automaton, &State)> {
    let is_alone = !matches!(position, Position::Grammar(_, parse) if parse.threads.len() > 1);
    json_states(position).next().filter(|_| is_alone && json_states(position).count() == 1)
}

impl State {
    /// Whether it is in a number that may end, and is none the worse for a few more digits.
    pub fn takes_digits(&self, automaton: &Automaton) -> bool {
        let is_compared = self.frame.as_ref().is_some_and(|it| it.records_children(automaton));
        matches!(&self.lexeme, Lexeme::Number(number) if !is_compared
            && number.each(automaton).all(|(rule, _)| rule.stays_accepted(&number.numeral)))
    }

    /// Whether it is in a string that is compared with other keys or items.
    pub fn keeps_text(&self) -> bool {
        matches!(&self.lexeme, Lexeme::String(reader, _) if reader.keeps_text())
    }

    /// Whether it is in a string whose rules tell no characters apart.
    pub fn takes_any_char(&self, automaton: &Automaton) -> bool {
        let is_any = |live: &LiveRule| automaton.string(live.rule).language.dfa().is_any();
        matches!(&self.lexeme, Lexeme::String(_, cursor) if cursor.live_rules.iter().all(is_any))
    }

    /// Forgets what bears on no completion. If it `is_alone` in reading the text, so does a bound that the
    /// mask has already applied. A name is written again, so its stand-in is as long.
    fn loosen(&mut self, automaton: &Automaton, is_alone: bool, is_name: bool) {
        let takes_any_char = self.takes_any_char(automaton);
        let (reader, cursor) = match &mut self.lexeme {
            Lexeme::Gap { whitespace, .. } if is_alone && !automaton.whitespace.is_fixed() => {
                return *whitespace = 0;
            }
            Lexeme::String(reader, cursor) => (reader, cursor),
            _ => return,
        };
        // Only a string that goes on beyond ASCII can have the character that has begun.
        let is_wide = matches!(cursor.partial, PartialChar::Utf8 { .. });
        let last_word =
            cursor.words.clone().next_back().map(|it| &reader.words(automaton)[it as usize]);
        if last_word
            .is_some_and(|it| !is_wide || it.as_bytes().get(cursor.matched as usize) > Some(&0x7F))
        {
            return;
        }
        cursor.words = 0..0;
        if reader.keeps_text() {
            let text = cursor.text();
            if self.frame.as_ref().is_some_and(|it| begins_earlier(&text, is_wide, it, automaton)) {
                return;
            }
            cursor.replace_text(&if is_name { "~".repeat(text.len()) } else { STAND_IN.into() });
        }
        if takes_any_char {
            cursor.partial = cursor.partial.of_any_char();
        }
        if let ([only], true) = (&cursor.live_rules[..], takes_any_char && is_alone) {
            cursor.written = cursor.written.min(automaton.string(only.rule).language.length().min);
        }
    }
}

/// Whether an earlier key or item that bears on the open string starts with `text`, and may then go on
/// beyond ASCII if the next character `is_wide`.
fn begins_earlier(text: &str, is_wide: bool, frame: &Frame, automaton: &Automaton) -> bool {
    let begins = |value: &Value| matches!(value, Value::String(it) if it.starts_with(text));
    let in_twin = |twin: &&Value| match twin {
        Value::Object(members) => {
            members.iter().any(|(key, it)| key.starts_with(text) || begins(it))
        }
        Value::Array(items) => items.iter().any(begins),
        _ => false,
    };
    let least = if is_wide { &format!("{text}\u{80}") } else { text };
    frame.earlier.string_from(least).is_some_and(|found| found.starts_with(text))
        || frame.twins(automaton).iter().any(in_twin)
}
