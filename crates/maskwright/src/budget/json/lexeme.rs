//! Writes a string, a number or a constant, or the rest of one.

use super::writer::Writer;
use crate::budget::NEVER;
use crate::json::automaton::{Expect, Lexeme, LiveRule, RuleId, StringCursor, Value, WordsId};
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
            Lexeme::Number(number) => {
                let (numeral, rules) = (&number.numeral, number.each(self.cx.automaton));
                let viable = rules.filter(|(rule, taken)| rule.viable(numeral, taken));
                let texts = viable.filter_map(|(rule, taken)| rule.completion(numeral, taken));
                self.put_number(&texts.min_by_key(String::len)?)
            }
            Lexeme::String(..) => self.end_string(),
        }
    }

    pub fn number(&mut self, rule: RuleId) -> Option<()> {
        let taken = Vec::from_iter(self.avoided.iter().filter_map(Value::as_number).cloned());
        self.put_number(&self.cx.automaton.number(rule).completion(&Numeral::new(true), &taken)?)
    }

    pub fn constant(&mut self, word: &str) -> Option<()> {
        let value = word.parse().map_or(Value::Null, Value::Boolean);
        if self.avoided.contains(&value) { None } else { self.put(word.as_bytes()) }
    }

    pub fn word(&mut self, word: &str) -> Option<()> {
        self.put(b"\"")?;
        self.close_with(word.chars(), None)
    }

    pub fn string(&mut self, rule: RuleId) -> Option<()> {
        self.put(b"\"")?;
        self.follow(rule, DfaState::START, 0)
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
        let (automaton, matched) = (self.cx.automaton, cursor.matched as usize);
        if reader.is_key && matched == 0 && !cursor.words.is_empty() {
            // The ceilings count on an empty key ending as one that has not begun.
            let length = self.text.len();
            self.state.lexeme = Lexeme::Gap { expect: Expect::Key, whitespace: 0 };
            self.write_next(Expect::Key)?;
            let quote = self.text[length..].iter().position(|&byte| byte == b'"')?;
            self.text.drain(length..=length + quote);
            return Some(());
        }
        let words = reader.words(automaton);
        let own = |index: usize| self.costs.rest_of_word(&reader, index, matched, automaton);
        let mut is_ranking_exact = true;
        let ranked = reader.allowed_indices(&cursor).map(|index| {
            let after = self.net_after_word(&words[index], reader.is_key);
            is_ranking_exact &= after.is_some();
            (
                i128::from(own(index)) + after.unwrap_or(0),
                own(index),
                Way::Word(&words[index][matched..]),
            )
        });
        let mut ways = Vec::from_iter(ranked);
        ways.sort_by_key(|way| way.0);
        self.fuel.spend(4 * ways.len()).ok()?;
        ways.truncate(if is_ranking_exact { 1 } else { COMPARED_WORDS });
        let lack = |live: &LiveRule| {
            let end = automaton.string(live.rule).language.earliest_end(live.state, cursor.written);
            end.map_or(NEVER, |end| end - cursor.written)
        };
        let mut rules = cursor.live_rules.clone();
        rules.sort_by_key(lack);
        ways.extend(rules.into_iter().map(|live| (0, NEVER, Way::Rule(live))));

        let (start, length) = (self.state.clone(), self.text.len());
        let is_only_way = ways.len() == 1;
        let mut best: Option<(u64, _, _)> = None;
        for (_, most, way) in ways {
            let is_written = match way {
                Way::Word(rest) => self.close_with(rest.chars(), None),
                Way::Rule(live) if best.as_ref().is_some_and(|it| it.0 <= lack(&live)) => break,
                Way::Rule(live) => self.follow(live.rule, live.state, cursor.written),
            };
            if is_only_way {
                return is_written;
            }
            let rest = is_written.map(|()| {
                let Some(frame) = self.state.frame.clone() else { return 0 };
                frame
                    .alternatives
                    .iter()
                    .map(|it| self.rest_under(&frame, it))
                    .fold(NEVER, u64::min)
            });
            let (state, text) =
                (std::mem::replace(&mut self.state, start.clone()), self.text.split_off(length));
            let way =
                rest.map(|it| (it.saturating_add(most.min(text.len() as u64 - 1)), state, text));
            best = best.into_iter().chain(way).min_by_key(|(cost, ..)| *cost);
        }
        let (_, state, text) = best?;
        self.state = state;
        self.text.extend(text);
        Some(())
    }

    /// What a word adds to the rest of its container, where that is plain without writing it.
    fn net_after_word(&self, word: &str, is_key: bool) -> Option<i128> {
        let (automaton, costs) = (self.cx.automaton, self.costs);
        let Some(frame) = &self.state.frame else { return Some(0) };
        let ([only], false) = (&*frame.alternatives, frame.recording.is_some()) else {
            return None;
        };
        if !frame.is_object {
            return automaton.array(only.rule).is_plain().then_some(0);
        }
        let rule = Some(automaton.object(only.rule)).filter(|rule| rule.is_plain())?;
        let Some(slot) = automaton.find_word(rule.names, word).filter(|_| is_key) else {
            return Some(0);
        };
        let member = i128::from(costs.least_member(rule, slot, NEVER));
        Some(
            member * i128::from(!rule.required.contains(slot))
                - i128::from(costs.key(rule, slot, 0)),
        )
    }

    /// Finishes the string as one of a rule, whose automaton is in `state`.
    fn follow(&mut self, rule: RuleId, mut state: DfaState, mut written: u64) -> Option<()> {
        let except = Some(self.cx.automaton.string(rule).except);
        let (language, costs) =
            (&self.cx.automaton.string(rule).language, &self.costs.strings[rule.index()]);
        self.has_room(language.length().min.saturating_sub(written))?;
        // The automaton refuses a character, or the quote, where all that can follow is taken.
        while self
            .attempt(|writer| writer.close_with(costs.completion(state, written), except))
            .is_none()
        {
            let ends_soon = |writer: &mut Self, c: char| {
                let rest = costs.completion(language.dfa().step(state, c)?, written + 1);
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
            let c =
                affordable.find(|&c| self.attempt(|writer| writer.keep_to(rule, c)).is_some())?;
            (state, written) = (language.dfa().step(state, c)?, written + 1);
        }
        Some(())
    }

    /// With a rule's exceptions, it is none of those and no key's name. Such a word may be allowed, but at
    /// another cost.
    fn close_with(
        &mut self,
        mut chars: impl Iterator<Item = char>,
        except: Option<WordsId>,
    ) -> Option<()> {
        chars.try_for_each(|c| self.put_char(c))?;
        let automaton = self.cx.automaton;
        let Lexeme::String(reader, cursor) = &self.state.lexeme else { return None };
        let word = except.zip(reader.whole_word(cursor, automaton));
        let text = || Value::String(cursor.text().into());
        let is_barred = word
            .is_some_and(|(list, it)| reader.is_key || automaton.find_word(list, it).is_some())
            || !self.avoided.is_empty() && self.avoided.binary_search(&text()).is_ok();
        if is_barred { None } else { self.put(b"\"") }
    }

    /// Writes a character, unless it is only for another rule's sake that the automaton takes it.
    fn keep_to(&mut self, rule: RuleId, c: char) -> Option<()> {
        let (state, length) = (self.state.clone(), self.text.len());
        let Lexeme::String(_, cursor) = &mut self.state.lexeme else { return None };
        let canonical = self.cx.automaton.string(rule).canonical;
        cursor.live_rules.retain(|live| live.rule == rule || live.rule == canonical);
        self.put_char(c)?;
        self.state = state;
        self.text.truncate(length);
        self.put_char(c)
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
