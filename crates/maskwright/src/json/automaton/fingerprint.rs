//! Writes down as much of a state as one token can tell apart. It is the key of the mask memo.
//!
//! Three things are left out, because the mask code handles them after the memo: blanks and
//! layout, how a string's length limits the tokens that stay inside it, and the text of earlier
//! keys and items, whose use [`Context::read_history`] reports.

use super::census::RECORDED_DEPTH;
use super::frame::{Alternative, Frame};
use super::state::Expect;
use super::{Automaton, Context, Cursor, Lexeme, Quote, State, Watch};
use crate::error::OPEN_BYTES;
use crate::lexeme::Ends;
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
pub struct Reach {
    /// Containers that it closes.
    pub closes: u32,
    /// Containers that it opens.
    pub opens: u32,
    /// Items that it starts or ends.
    pub items: u32,
    /// Bytes that it adds to a number.
    pub digits: u32,
    /// Characters that it adds to a string before it closes the string.
    pub last_chars: u32,
    /// The characters that it can add last before it closes a string.
    pub lasts: Ends,
    /// The characters that it can start a string with after a comma.
    pub firsts: Ends,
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
    pub fn fingerprint(&self, reach: &Reach, automaton: &Automaton, key: &mut Vec<u32>) -> bool {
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
            Lexeme::Number(digits) => {
                if digits.taken.is_some() {
                    return false;
                }
                key.push(3);
                for &rule in &digits.rules {
                    automaton.number(rule).write_key(&digits.numeral, reach.digits, key);
                }
            }
            Lexeme::String(quote, cursor) => {
                let mut watch = quote.watch(cursor, reach.lasts, automaton);
                if watch.taken || quote.has_history() {
                    return false;
                }
                // Such a word matters only through what follows it, which many words share.
                if watch.words && quote.is_at_only_word(cursor, reach.lasts, automaton) {
                    let is_told = self.fingerprint_closed(quote, cursor, reach, automaton, key);
                    if !is_told || !watch.has_strands {
                        return is_told;
                    }
                    watch.words = false;
                }
                cursor.fingerprint(quote, watch, reach, automaton, key);
                if quote.is_key {
                    stage = if watch.words { Stage::InNamedKey } else { Stage::InOtherKey };
                }
            }
        }

        let Some(top) = self.frame.as_deref() else { return true };
        let recorded_depth = top.record.as_ref().map_or(0, |record| record.depth);
        if top.depth.saturating_add(reach.opens) > automaton.output_depth
            || top.outer_bytes > FAR_FROM_OPEN_BYTES
            || recorded_depth + reach.opens as usize > RECORDED_DEPTH
        {
            return false;
        }
        let frames = std::iter::successors(Some(top), |frame| frame.parent.as_deref());
        for frame in frames.take(reach.closes as usize + 1) {
            frame.fingerprint(stage, reach, automaton, key);
            stage = Stage::AtValue;
        }
        true
    }

    /// `false` only if the innermost object lacks a key that no one token can supply.
    #[inline]
    pub fn may_close(&self, reach: &Reach, automaton: &Automaton) -> bool {
        let Some(frame) = self.frame.as_ref().filter(|frame| frame.is_object) else { return true };
        let [Alternative { rule, progress, .. }] = &*frame.alternatives else { return true };
        let rule = automaton.object(*rule);
        let is_in_key = matches!(&self.lexeme, Lexeme::String(quote, _) if quote.is_key);
        rule.required.count_without(&progress.gone) <= u64::from(is_in_key)
            || automaton.words(rule.names).lasts.meets(reach.lasts)
    }

    /// Appends the fingerprint of the state after the closing quote.
    fn fingerprint_closed(
        &self,
        quote: &Quote,
        cursor: &Cursor,
        reach: &Reach,
        automaton: &Automaton,
        key: &mut Vec<u32>,
    ) -> bool {
        let mut cx = Context::new(automaton);
        let closed = self.after_string(quote, cursor, &mut cx);
        let start = key.len();
        key.push(5);
        let is_told = closed.is_none_or(|closed| closed.fingerprint(reach, automaton, key));
        key[start] |= ((key.len() - start) as u32) << 8;
        is_told && cx.limit.is_none()
    }
}

impl Cursor {
    #[inline]
    fn fingerprint(
        &self,
        quote: &Quote,
        watch: Watch,
        reach: &Reach,
        automaton: &Automaton,
        key: &mut Vec<u32>,
    ) {
        let flags = [quote.is_key, watch.words, watch.words && self.is_respelt];
        key.push(4 | pack(self.strands.len() as u32, flags) << 8);
        push_wide(key, self.partial.code());
        if watch.words {
            key.extend([self.words.start, self.matched]);
        }
        for strand in &self.strands {
            let length = automaton.string(strand.rule).language.length();
            let distances = distances(length, self.written, u64::from(reach.last_chars) + 1);
            key.extend([strand.rule, strand.state, distances]);
        }
    }
}

impl Frame {
    #[inline]
    fn fingerprint(&self, at: Stage, reach: &Reach, automaton: &Automaton, key: &mut Vec<u32>) {
        let is_near = self.earlier.lasts().meets(reach.lasts);
        if !is_near && self.outline(at, reach, automaton, key) {
            return;
        }
        let size = self.earlier.size_within(reach.items as usize);
        key.push(pack(size as u32, [self.is_object, self.record.is_some(), is_near]));
        key.push(self.alternatives.len() as u32);
        let number = self.alternatives.number().filter(|_| self.alternatives.len() > SPELT_OUT);
        if let Some(number) = number {
            key.push(NUMBERED);
            return push_wide(key, number);
        }
        for Alternative { rule, slot, progress, rivals } in self.alternatives.iter() {
            key.extend([*rule, rivals.size_class() as u32]);
            push_bits(key, &progress.marks);
            progress.tallies.iter().for_each(|&tally| push_wide(key, tally));
            if self.is_object {
                key.push(if at == Stage::AtValue { *slot } else { 0 });
                push_bits(key, &progress.gone);
                push_wide(key, progress.count);
                continue;
            }
            let rule = automaton.array(*rule);
            if rule.counters.is_empty() && rivals.is_empty() {
                let position = progress.count.min(rule.prefix_len()) as u32;
                let horizon = u64::from(reach.items) + 1;
                key.extend([position, distances(rule.length, progress.count, horizon)]);
            } else {
                push_wide(key, progress.count);
            }
        }
    }

    /// Where no token can tell an object's names apart, appends only what kinds of things may come
    /// next. That is the same at many keys of many objects.
    #[inline]
    fn outline(&self, at: Stage, reach: &Reach, automaton: &Automaton, key: &mut Vec<u32>) -> bool {
        let [Alternative { rule, slot, progress, .. }] = &*self.alternatives else { return false };
        if !self.is_object || self.record.is_some() || at == Stage::InNamedKey {
            return false;
        }
        let rule = automaton.object(*rule);
        if !rule.is_plain() || progress.count < rule.size.min || !rule.capacities.is_empty() {
            return false;
        }
        let is_held_up = rule.barriers.count_without(&progress.gone) > 0;
        let classes = (rule.named()..).zip(&rule.classes);
        let classes = classes.filter(|&(slot, _)| !is_held_up && rule.usable.contains(slot));
        let classes = classes.map(|(slot, &class)| (slot, automaton.string(class)));
        let names = automaton.words(rule.names);
        let takes_any_key = classes.clone().any(|(_, class)| class.is_free);
        let are_names_hidden = takes_any_key && !names.lasts.meets(reach.lasts)
            || at != Stage::BeforeKey && !names.firsts.meets(reach.firsts);
        if !are_names_hidden || classes.clone().any(|(_, class)| !class.is_endless) {
            return false;
        }
        let count = classes.clone().count();
        let has_name = is_held_up || rule.usable.count_without(&progress.gone) > count as u64;
        let node = |slot: usize| rule.slots[slot].choices[0].node;
        key.extend([
            OUTLINED,
            pack(count as u32, [rule.can_close(progress), has_name && !takes_any_key]),
            if at == Stage::AtValue { node(*slot as usize) } else { 0 },
        ]);
        classes.for_each(|(slot, class)| key.extend([class.reader, node(slot)]));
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
