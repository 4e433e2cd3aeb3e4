//! Writes down as much of a state as one token can tell apart. It is the key of the mask memo.
//!
//! Three things are left out, because the mask code handles them after the memo: the run of
//! blanks, how a string's length limits the tokens that stay inside it, and the text of earlier
//! keys and items, whose use [`Context::read_history`](super::Context::read_history) reports.

use super::census::RECORDED_DEPTH;
use super::frame::{Alternative, Frame};
use super::state::Expect;
use super::{Automaton, Bits, Lexeme, State};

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
}

impl State {
    /// Appends the fingerprint to `key`. Returns `false` if the state has none.
    #[inline]
    pub fn fingerprint(&self, reach: &Reach, automaton: &Automaton, key: &mut Vec<u32>) -> bool {
        let mut awaits_value = true;
        match &self.lexeme {
            Lexeme::FreeText => key.push(0),
            Lexeme::Gap { expect, .. } => {
                key.push(1 | (*expect as u32) << 8);
                awaits_value = matches!(expect, Expect::Colon | Expect::Value);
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
                if quote.has_history() {
                    return false;
                }
                awaits_value = !quote.is_key;
                key.push(4 | u32::from(quote.is_key) << 8 | (cursor.strands.len() as u32) << 9);
                push_wide(key, cursor.partial.code());
                match cursor.words.is_empty() {
                    true => key.push(0),
                    false => key.extend([
                        1 + u32::from(cursor.is_respelt),
                        cursor.words.start,
                        cursor.matched,
                    ]),
                }
                for strand in &cursor.strands {
                    let length = automaton.string(strand.rule).language.length();
                    let distance = |bound: u64| {
                        bound.saturating_sub(cursor.written).min(u64::from(reach.last_chars) + 1)
                            as u32
                    };
                    key.extend([
                        strand.rule,
                        strand.state,
                        distance(length.min) << 16 | distance(length.max),
                    ]);
                }
            }
        }

        let Some(top) = self.frame.as_deref() else { return true };
        let recorded_depth = top.record.as_ref().map_or(0, |record| record.depth);
        if top.depth.saturating_add(reach.opens) > automaton.output_depth
            || recorded_depth + reach.opens as usize > RECORDED_DEPTH
        {
            return false;
        }
        let frames = std::iter::successors(Some(top), |frame| frame.parent.as_deref());
        for frame in frames.take(reach.closes as usize + 1) {
            frame.fingerprint(awaits_value, reach, automaton, key);
            awaits_value = true;
        }
        true
    }
}

impl Frame {
    #[inline]
    fn fingerprint(
        &self,
        awaits_value: bool,
        reach: &Reach,
        automaton: &Automaton,
        key: &mut Vec<u32>,
    ) {
        let size = self.earlier.size_within(reach.items as usize) as u32;
        key.push(u32::from(self.is_object) | u32::from(self.record.is_some()) << 1 | size << 2);
        key.push(self.alternatives.len() as u32);
        for Alternative { rule, slot, progress, rivals } in &self.alternatives {
            key.extend([*rule, rivals.size_class() as u32]);
            push_bits(key, &progress.marks);
            progress.tallies.iter().for_each(|&tally| push_wide(key, tally));
            if self.is_object {
                key.push(if awaits_value { *slot } else { 0 });
                push_bits(key, &progress.gone);
                push_wide(key, progress.count);
                continue;
            }
            let rule = automaton.array(*rule);
            if rule.counters.is_empty() && rivals.is_empty() {
                let distance = |bound: u64| {
                    bound.saturating_sub(progress.count).min(u64::from(reach.items) + 1) as u32
                };
                let position = progress.count.min(rule.prefix_len()) as u32;
                key.extend([position, distance(rule.length.min) << 16 | distance(rule.length.max)]);
            } else {
                push_wide(key, progress.count);
            }
        }
    }
}

#[inline]
fn push_wide(key: &mut Vec<u32>, word: u64) {
    key.extend([word as u32, (word >> 32) as u32]);
}

#[inline]
fn push_bits(key: &mut Vec<u32>, bits: &Bits) {
    key.push(bits.rest().len() as u32);
    push_wide(key, bits.word(0));
    bits.rest().iter().for_each(|&word| push_wide(key, word));
}
