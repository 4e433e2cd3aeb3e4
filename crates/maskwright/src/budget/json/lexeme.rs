//! Writes a string, a number or a constant, or the rest of one.

use super::container::{Container, ContainerCloser};
use super::costs::{NEVER, spelt_length};
use super::writer::Writer;
use crate::json::automaton::{
    Lexeme, LiveRule, NO_WORDS, NumberReader, RuleId, StringCursor, WordsId,
};
use crate::lexeme::PartialChar;
use crate::lexeme::number::Numeral;
use crate::lexeme::string::DfaState;
use crate::support::saturate;

/// The bytes that can go on with a half-written character, those of short escapes first.
const IN_ESCAPES: &[u8] = b"0n\"\\/c123456789abdefrtABCDEFu";

/// How many of the shortest words are compared by what must follow them.
const COMPARED_WORDS: usize = 256;

/// How many characters are tried as the last one of a string that must differ from others.
const TRIED_LAST: usize = 96;

/// A way to finish a string.
#[derive(Clone, Copy)]
enum Way<'a> {
    Word(&'a str),
    Rule(LiveRule),
}

impl Writer<'_> {
    /// Leaves the state in a gap.
    pub fn end_lexeme(&mut self) -> Option<()> {
        match &self.state.lexeme {
            Lexeme::Gap { .. } => Some(()),
            &Lexeme::Constant { rest, .. } => self.put(rest),
            Lexeme::Number(number) => self.end_number(&number.clone()),
            Lexeme::String(..) => self.end_string(),
        }
    }

    pub fn shortest_number(&mut self, rule: RuleId) -> Option<()> {
        let text = self.cx.automaton.number(rule).completion(&Numeral::new(true), &[])?;
        self.put_number(&text)
    }

    pub fn any_number(&mut self) -> Option<()> {
        self.put_whitespace_before(b'0')?;
        let number = self.state.number_start(&mut self.cx)?;
        self.end_number(&number)
    }

    pub fn word(&mut self, word: &str) -> Option<()> {
        self.put(b"\"")?;
        self.close_with(word.chars(), NO_WORDS)
    }

    pub fn shortest_string(&mut self, rule: RuleId) -> Option<()> {
        self.put(b"\"")?;
        self.follow(rule, self.cx.automaton.string(rule).except, DfaState::START, 0)
    }

    fn end_number(&mut self, number: &NumberReader) -> Option<()> {
        let completions = number.each(self.cx.automaton);
        let completions = completions.filter(|(rule, taken)| rule.viable(&number.numeral, taken));
        let completions =
            completions.filter_map(|(rule, taken)| rule.completion(&number.numeral, taken));
        let text = completions.min_by_key(String::len)?;
        self.put_number(&text)
    }

    fn put_number(&mut self, text: &str) -> Option<()> {
        self.put(text.as_bytes())?;
        let Lexeme::Number(number) = &self.state.lexeme else { return None };
        self.state = self.state.after_number(number, &number.numeral, &mut self.cx)?;
        Some(())
    }

    fn end_string(&mut self) -> Option<()> {
        while self.cursor()?.partial != PartialChar::None {
            let mut bytes = IN_ESCAPES.iter().copied().chain(0x80..0xC0);
            bytes.find(|&byte| self.attempt(|w| w.put(&[byte])).is_some())?;
        }
        let Lexeme::String(reader, cursor) = self.state.lexeme.clone() else { return None };
        let automaton = self.cx.automaton;
        let matched = cursor.matched as usize;
        let mut is_ranking_exact = true;
        let ranked = reader.allowed_among(&cursor, automaton).map(|word| {
            let after = self.bytes_after_word(word, reader.is_key);
            is_ranking_exact &= after.is_some();
            (
                i128::from(spelt_length(&word[matched..])) + after.unwrap_or(0),
                Way::Word(&word[matched..]),
            )
        });
        let mut ways = Vec::from_iter(ranked);
        ways.sort_by_key(|(bytes, _)| *bytes);
        self.fuel.spend(4 * ways.len()).ok()?;
        ways.truncate(if is_ranking_exact { 1 } else { COMPARED_WORDS });
        ways.extend(cursor.live_rules.iter().map(|&live| (0, Way::Rule(live))));

        let (start, length) = (self.state.clone(), self.text.len());
        let is_only_way = ways.len() == 1;
        let mut best = None;
        for (_, way) in ways {
            let is_written = match way {
                Way::Word(rest) => self.close_with(rest.chars(), NO_WORDS),
                Way::Rule(live) => self.follow(live.rule, NO_WORDS, live.state, cursor.written),
            };
            if is_only_way {
                return is_written;
            }
            let rest = is_written.map(|()| self.rest_of_container());
            let (state, text) =
                (std::mem::replace(&mut self.state, start.clone()), self.text.split_off(length));
            let way = rest.map(|rest| (rest.saturating_add(text.len() as u64), state, text));
            best = best.into_iter().chain(way).min_by_key(|(bytes, ..)| *bytes);
        }
        let (_, state, text) = best?;
        self.state = state;
        self.text.extend(text);
        Some(())
    }

    /// What a word adds to the rest of its container, where that is plain without writing it.
    fn bytes_after_word(&self, word: &str, is_key: bool) -> Option<i128> {
        let (automaton, costs) = (self.cx.automaton, self.costs);
        let Some(frame) = &self.state.frame else { return Some(0) };
        let [only] = &*frame.alternatives else { return None };
        if frame.records_children(automaton) {
            return None;
        }
        let container = Container::new(frame.is_object, only.rule, automaton);
        match container {
            Container::Array(rule) => rule.is_plain().then_some(0),
            Container::Object(rule) if !rule.is_plain() => None,
            Container::Object(_) if !is_key => Some(0),
            Container::Object(rule) => {
                let slot = automaton.find_word(rule.names, word)?;
                let [choice] = &rule.slots[slot].choices[..] else { return None };
                let member = ContainerCloser { automaton, costs, container, below: NEVER }
                    .bytes(slot, choice);
                let owed = if rule.required.contains(slot) { member } else { 0 };
                Some(i128::from(costs.least(choice.node)) - i128::from(owed))
            }
        }
    }

    /// Finishes the string as one of a rule, whose automaton is in `state`. It is no word of
    /// `except`, which may be allowed but at another cost, as a named key is.
    fn follow(
        &mut self,
        rule: RuleId,
        except: WordsId,
        mut state: DfaState,
        mut written: u64,
    ) -> Option<()> {
        let language = &self.cx.automaton.string(rule).language;
        self.has_room(language.length().min.saturating_sub(written))?;
        // The automaton refuses a character, or the quote, where all that can follow is taken.
        while self
            .attempt(|writer| writer.close_with(language.completion(state, written), except))
            .is_none()
        {
            let ends_soon = |writer: &mut Self, c: char| {
                let rest = language.completion(language.dfa().step(state, c)?, written + 1);
                writer.attempt(|writer| writer.close_with([c].into_iter().chain(rest), except))
            };
            let chars = || language.next_chars(state, written);
            if chars().take(TRIED_LAST).any(|c| ends_soon(self, c).is_some()) {
                break;
            }
            // In free text any character does, and taking turns keeps a run of unique strings short.
            let earlier = self.state.frame.as_ref().map_or(0, |frame| frame.earlier.len());
            let turn = if language.dfa().is_any() { earlier % TRIED_LAST } else { 0 };
            let mut affordable = chars().skip(turn).take(saturate(self.fuel.left()));
            let c = affordable.find(|&c| self.attempt(|writer| writer.put_char(c)).is_some())?;
            (state, written) = (language.dfa().step(state, c)?, written + 1);
        }
        Some(())
    }

    fn close_with(&mut self, mut chars: impl Iterator<Item = char>, except: WordsId) -> Option<()> {
        chars.try_for_each(|c| self.put_char(c))?;
        let automaton = self.cx.automaton;
        if let Lexeme::String(reader, cursor) = &self.state.lexeme
            && let Some(word) = reader.whole_word(cursor, automaton)
            && automaton.find_word(except, word).is_some()
        {
            return None;
        }
        self.put(b"\"")
    }

    fn put_char(&mut self, c: char) -> Option<()> {
        if !matches!(c, ..' ' | '"' | '\\') {
            return self.put(c.encode_utf8(&mut [0; 4]).as_bytes());
        }
        let quoted = serde_json::to_vec(&c).ok()?;
        self.put(&quoted[1..quoted.len() - 1])
    }

    fn cursor(&self) -> Option<&StringCursor> {
        if let Lexeme::String(_, cursor) = &self.state.lexeme { Some(cursor) } else { None }
    }
}
