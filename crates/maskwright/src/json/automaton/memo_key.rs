//! Writes down as much of a state as one token can tell apart. It is the key of the mask memo.
//!
//! Three things are left out, because the mask code handles them after the memo: blanks and
//! layout, how a string's length limits the tokens that stay inside it, and the text of earlier
//! keys and items, whose use [`Context::read_history`] reports.

use super::enumerate::RECORDED_DEPTH;
use super::{
    Alternative, Automaton, Context, Expect, Frame, Lexeme, ListedStrings, State, StringCursor,
    StringReader,
};
use crate::error::OPEN_BYTES;
use crate::lexeme::EndChars;
use crate::lexeme::number::pack;
use crate::support::{Bits, Count};

/// More alternatives than this are told by their number, though equal lists may differ in it.
const SPELT_OUT: usize = 8;

/// What a token's brackets add is not known ahead, so this leaves nearly all the room for them.
const FAR_FROM_OPEN_BYTES: usize = OPEN_BYTES / 16;

/// In the place of a rule: the frame is told by its number, or by its outline.
const NUMBERED: u32 = u32::MAX;
const OUTLINED: u32 = u32::MAX - 1;

/// The most that any one token of a vocabulary can do.
#[derive(Clone, Copy, Debug, Default)]
pub struct TokenBounds {
    /// Containers that it closes.
    pub closes: u32,
    /// Containers that it opens.
    pub opens: u32,
    /// Items that it starts or ends.
    pub items: u32,
    /// Bytes that it adds to a number.
    pub digits: u32,
    /// Characters that it adds to a string before it closes the string.
    pub chars_before_quote: u32,
    /// The characters that it can add last before it closes a string.
    pub last_chars: EndChars,
    /// The characters that it can start a string with after a comma.
    pub first_chars: EndChars,
}

/// Where a state stands in a frame.
#[derive(Clone, Copy, PartialEq)]
enum Stage {
    BeforeKey,
    InNamedKey,
    InOtherKey,
    AtValue,
    AfterValue,
}

impl State {
    /// Appends the fingerprint to `key`. Returns `false` if the state has none.
    #[inline]
    pub fn write_memo_key(
        &self,
        bounds: &TokenBounds,
        automaton: &Automaton,
        key: &mut Vec<u32>,
    ) -> bool {
        let mut stage = Stage::AtValue;
        match &self.lexeme {
            Lexeme::Gap { expect, .. } => {
                key.push(1 | (*expect as u32) << 8);
                stage = match expect {
                    Expect::Key | Expect::KeyOrClose => Stage::BeforeKey,
                    Expect::CommaOrClose => Stage::AfterValue,
                    _ => stage,
                };
            }
            Lexeme::Keyword { rest, kind } => {
                key.push(2 | (rest.len() as u32) << 8 | u32::from(kind.bits()) << 16)
            }
            Lexeme::Number(number) => {
                if number.excluded.is_some() {
                    return false;
                }
                key.push(3);
                for &rule in &number.rules {
                    automaton.number(rule).write_key(&number.numeral, bounds.digits, key);
                }
            }
            Lexeme::String(reader, cursor) => {
                let mut listed = reader.listed_strings(cursor, bounds.last_chars, automaton);
                if listed.excluded || reader.has_history() {
                    return false;
                }
                // Such a word matters only through what follows it, which many words share.
                if listed.words && reader.is_at_only_word(cursor, bounds.last_chars, automaton) {
                    let is_told =
                        self.write_key_after_quote(reader, cursor, bounds, automaton, key);
                    if !is_told || !listed.has_rules {
                        return is_told;
                    }
                    listed.words = false;
                }
                cursor.write_memo_key(reader, listed, bounds, automaton, key);
                if reader.is_key {
                    stage = if listed.words { Stage::InNamedKey } else { Stage::InOtherKey };
                }
            }
        }

        let Some(top) = self.frame.as_deref() else { return true };
        let recorded_depth = top.recording.as_ref().map_or(0, |recording| recording.depth);
        if top.depth.saturating_add(bounds.opens) > automaton.output_depth
            || top.outer_bytes > FAR_FROM_OPEN_BYTES
            || recorded_depth + bounds.opens as usize > RECORDED_DEPTH
        {
            return false;
        }
        let frames = std::iter::successors(Some(top), |frame| frame.parent.as_deref());
        for frame in frames.take(bounds.closes as usize + 1) {
            frame.write_memo_key(stage, bounds, automaton, key);
            stage = Stage::AtValue;
        }
        true
    }

    /// `false` only if the innermost object lacks a key that no one token can supply.
    #[inline]
    pub fn may_close(&self, bounds: &TokenBounds, automaton: &Automaton) -> bool {
        let Some(frame) = self.frame.as_ref().filter(|frame| frame.is_object) else { return true };
        let [Alternative { rule, registers, .. }] = &*frame.alternatives else { return true };
        let rule = automaton.object(*rule);
        let is_in_key = matches!(&self.lexeme, Lexeme::String(reader, _) if reader.is_key);
        rule.required.count_without(&registers.used_up) <= u64::from(is_in_key)
            || automaton.words(rule.names).last_chars.meets(bounds.last_chars)
    }

    /// Appends the fingerprint of the state after the closing quote.
    fn write_key_after_quote(
        &self,
        reader: &StringReader,
        cursor: &StringCursor,
        bounds: &TokenBounds,
        automaton: &Automaton,
        key: &mut Vec<u32>,
    ) -> bool {
        let mut cx = Context::new(automaton);
        let closed = self.after_string(reader, cursor, &mut cx);
        let start = key.len();
        key.push(5);
        let is_told = closed.is_none_or(|closed| closed.write_memo_key(bounds, automaton, key));
        key[start] |= ((key.len() - start) as u32) << 8;
        is_told && cx.limit.is_none()
    }
}

impl StringCursor {
    #[inline]
    fn write_memo_key(
        &self,
        reader: &StringReader,
        listed: ListedStrings,
        bounds: &TokenBounds,
        automaton: &Automaton,
        key: &mut Vec<u32>,
    ) {
        let flags = [reader.is_key, listed.words, listed.words && self.has_unusual_escape];
        key.push(4 | pack(self.live_rules.len() as u32, flags) << 8);
        push_wide(key, self.partial.code());
        if listed.words {
            key.extend([self.words.start, self.matched]);
        }
        for live in &self.live_rules {
            let length = automaton.string(live.rule).language.length();
            let distances =
                distances(length, self.written, u64::from(bounds.chars_before_quote) + 1);
            key.extend([live.rule.0, live.state, distances]);
        }
    }
}

impl Frame {
    #[inline]
    fn write_memo_key(
        &self,
        at: Stage,
        bounds: &TokenBounds,
        automaton: &Automaton,
        key: &mut Vec<u32>,
    ) {
        let is_near = self.earlier.last_chars().meets(bounds.last_chars);
        if !is_near && self.outline(at, bounds, automaton, key) {
            return;
        }
        let size = self.earlier.size_within(bounds.items as usize);
        key.push(pack(size as u32, [self.is_object, self.recording.is_some(), is_near]));
        key.push(self.alternatives.len() as u32);
        let id = self.alternatives.cache_id().filter(|_| self.alternatives.len() > SPELT_OUT);
        if let Some(id) = id {
            key.push(NUMBERED);
            return push_wide(key, id);
        }
        for Alternative { rule, slot, registers, excluded } in self.alternatives.iter() {
            key.extend([rule.0, excluded.size_class() as u32]);
            push_bits(key, &registers.satisfied);
            registers.counters.iter().for_each(|&counter| push_wide(key, counter));
            if self.is_object {
                key.push(if at == Stage::AtValue { slot.0 } else { 0 });
                push_bits(key, &registers.used_up);
                push_wide(key, registers.count);
                continue;
            }
            let rule = automaton.array(*rule);
            if rule.counters.is_empty() && excluded.is_empty() {
                let position = registers.count.min(rule.prefix_len()) as u32;
                let horizon = u64::from(bounds.items) + 1;
                key.extend([position, distances(rule.length, registers.count, horizon)]);
            } else {
                push_wide(key, registers.count);
            }
        }
    }

    /// Where no token can tell an object's names apart, appends only what kinds of things may come
    /// next. That is the same at many keys of many objects.
    #[inline]
    fn outline(
        &self,
        at: Stage,
        bounds: &TokenBounds,
        automaton: &Automaton,
        key: &mut Vec<u32>,
    ) -> bool {
        let [Alternative { rule, slot, registers, .. }] = &*self.alternatives else { return false };
        if !self.is_object || self.recording.is_some() || at == Stage::InNamedKey {
            return false;
        }
        let rule = automaton.object(*rule);
        if !rule.is_plain() || registers.count < rule.size.min || !rule.capacities.is_empty() {
            return false;
        }
        let is_held_up = rule.barriers.count_without(&registers.used_up) > 0;
        let classes = (rule.named()..).zip(&rule.classes);
        let classes = classes.filter(|&(slot, _)| !is_held_up && rule.usable.contains(slot));
        let classes = classes.map(|(slot, &class)| (slot, automaton.string(class)));
        let names = automaton.words(rule.names);
        let takes_any_key = classes.clone().any(|(_, class)| class.is_free);
        let are_names_hidden = takes_any_key && !names.last_chars.meets(bounds.last_chars)
            || at != Stage::BeforeKey && !names.first_chars.meets(bounds.first_chars);
        if !are_names_hidden || classes.clone().any(|(_, class)| !class.is_endless) {
            return false;
        }
        let count = classes.clone().count();
        let has_name = is_held_up || rule.usable.count_without(&registers.used_up) > count as u64;
        let node = |slot: usize| rule.slots[slot].choices[0].node.0;
        key.extend([
            OUTLINED,
            pack(count as u32, [rule.can_close(registers), has_name && !takes_any_key]),
            if at == Stage::AtValue { node(slot.index()) } else { 0 },
        ]);
        classes.for_each(|(slot, class)| key.extend([class.canonical.0, node(slot)]));
        true
    }
}

/// How far `count` is from each bound of `range`, as far as one token can see.
#[inline]
pub fn distances(range: Count, count: u64, horizon: u64) -> u32 {
    let distance = |bound: u64| bound.saturating_sub(count).min(horizon) as u32;
    distance(range.min) << 16 | distance(range.max)
}

#[inline]
pub fn push_wide(key: &mut Vec<u32>, word: u64) {
    key.extend([word as u32, (word >> 32) as u32]);
}

#[inline]
fn push_bits(key: &mut Vec<u32>, bits: &Bits) {
    key.push(bits.rest().len() as u32);
    push_wide(key, bits.word(0));
    bits.rest().iter().for_each(|&word| push_wide(key, word));
}
