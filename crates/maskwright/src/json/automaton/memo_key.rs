//! The key under which a state's mask is memoised: as much of the state as one token can tell apart.
//!
//! A token is short, so most of a state cannot affect it. The less the key holds, the more states
//! share a mask. [`TokenBounds`] says what can be left out:
//!
//! ```text
//! the vocabulary                            so these states share a key
//! no token closes more than 3 containers    those that differ only below their top 4 frames
//! no token starts or ends over 5 items      10 and 11 items into an array of `maxItems: 100`
//! ```
//!
//! Anything else that bears on a mask must be in the key, or two states silently get one mask. Three
//! things are left out because the mask code applies them after the memo: whitespace and layout,
//! the length limit on tokens that stay inside a string, and the text of earlier keys and items,
//! whose use [`Context::read_earlier`] reports.

use super::value::RECORDED_DEPTH;
use super::{
    Alternative, Automaton, Context, Expect, Frame, Lexeme, State, StringCursor, StringReader,
};
use crate::error::OPEN_BYTES;
use crate::json::kinds::Kinds;
use crate::lexeme::EndChars;
use crate::lexeme::number::pack;
use crate::support::{Bits, Count};

/// A frame with more alternatives than this is keyed by their cache id. That is quick to write,
/// though two equal lists may have different ids.
const MOST_WRITTEN_ALTERNATIVES: usize = 8;

/// Past this, a token's brackets might hit the limit on open bytes, which the key does not hold.
/// What they add is not known ahead, so the margin is wide.
const FAR_FROM_OPEN_BYTES: usize = OPEN_BYTES / 16;

/// Words that no rule or size can equal. Each announces a shorter form of a frame's key.
const BY_CACHE_ID: u32 = u32::MAX;
const WITHOUT_NAMES: u32 = u32::MAX - 1;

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
    /// The characters that it can have just before a closing quote.
    pub last_chars: EndChars,
    /// The characters that it can start a string with after a comma.
    pub first_chars: EndChars,
}

/// The first word of a lexeme's key. It fixes the meaning of the words that follow.
enum Header {
    Gap(Expect),
    Constant {
        kind: Kinds,
        letters_left: usize,
    },
    Number,
    String {
        rules: usize,
        is_key: bool,
        has_words: bool,
        has_unusual_escape: bool,
    },
    /// The key of the state after the closing quote follows. `len` counts it and this header.
    AfterQuote {
        len: usize,
    },
}

/// Where the text stands within a frame. In all but the top frame, that is at a value.
#[derive(Clone, Copy, PartialEq)]
enum InFrame {
    BeforeKey,
    InNamedKey,
    InOtherKey,
    AtValue,
    AfterValue,
}

struct KeyWriter<'a> {
    bounds: &'a TokenBounds,
    automaton: &'a Automaton,
    key: &'a mut Vec<u32>,
}

impl State {
    /// Appends the memo key to `key`. Returns `false` if the mask must not be memoised, because it
    /// depends on earlier keys or items, or on a limit that is near.
    #[inline]
    pub fn write_memo_key(
        &self,
        bounds: &TokenBounds,
        automaton: &Automaton,
        key: &mut Vec<u32>,
    ) -> bool {
        KeyWriter { bounds, automaton, key }.state(self).is_some()
    }

    /// Whether one token might close the innermost container. It is `false` only for an object that
    /// lacks a required key which no one token can supply.
    #[inline]
    pub fn may_close(&self, bounds: &TokenBounds, automaton: &Automaton) -> bool {
        let Some(frame) = self.frame.as_ref().filter(|frame| frame.is_object) else { return true };
        let [Alternative { rule, registers, .. }] = &*frame.alternatives else { return true };
        let rule = automaton.object(*rule);
        let is_in_key = matches!(&self.lexeme, Lexeme::String(reader, _) if reader.is_key);
        rule.required.count_without(&registers.used_up) <= u64::from(is_in_key)
            || automaton.words(rule.names).last_chars.meets(bounds.last_chars)
    }
}

impl Header {
    #[inline]
    fn word(self) -> u32 {
        let (tag, payload) = match self {
            Self::Gap(expect) => (1, expect as u32),
            Self::Constant { kind, letters_left } => {
                (2, u32::from(kind.bits()) << 8 | letters_left as u32)
            }
            Self::Number => (3, 0),
            Self::String { rules, is_key, has_words, has_unusual_escape } => {
                (4, pack(rules as u32, [is_key, has_words, has_unusual_escape]))
            }
            Self::AfterQuote { len } => (5, len as u32),
        };
        payload << 8 | tag
    }
}

impl KeyWriter<'_> {
    /// `None` if the state has no key.
    #[inline]
    fn state(&mut self, state: &State) -> Option<()> {
        let Self { bounds, automaton, .. } = *self;
        let mut at = InFrame::AtValue;
        match &state.lexeme {
            Lexeme::Gap { expect, .. } => {
                self.key.push(Header::Gap(*expect).word());
                at = match expect {
                    Expect::Key | Expect::KeyOrClose => InFrame::BeforeKey,
                    Expect::CommaOrClose => InFrame::AfterValue,
                    _ => at,
                };
            }
            &Lexeme::Constant { rest, kind } => {
                self.key.push(Header::Constant { kind, letters_left: rest.len() }.word())
            }
            Lexeme::Number(number) if number.excluded.is_some() => return None,
            Lexeme::Number(number) => {
                self.key.push(Header::Number.word());
                for &rule in &number.rules {
                    automaton.number(rule).write_key(&number.numeral, bounds.digits, self.key);
                }
            }
            Lexeme::String(reader, cursor) => {
                let listed = reader.listed_strings(cursor, bounds.last_chars, automaton);
                if listed.excluded || reader.depends_on_earlier() {
                    return None;
                }
                // The text is a whole word, as in `"name`. The word affects the mask only through the
                // state after the closing quote, which many words share, so key on that.
                let mut has_words = listed.words;
                if has_words && reader.is_at_only_word(cursor, bounds.last_chars, automaton) {
                    self.after_quote(state, reader, cursor)?;
                    if !listed.has_rules {
                        return Some(());
                    }
                    has_words = false;
                }
                self.string(cursor, reader.is_key, has_words);
                if reader.is_key {
                    at = if has_words { InFrame::InNamedKey } else { InFrame::InOtherKey };
                }
            }
        }

        let Some(top) = state.frame.as_deref() else { return Some(()) };
        let recorded_depth = top.recording.as_ref().map_or(0, |recording| recording.depth);
        if top.depth.saturating_add(bounds.opens) > automaton.output_depth
            || top.outer_bytes > FAR_FROM_OPEN_BYTES
            || recorded_depth + bounds.opens as usize > RECORDED_DEPTH
        {
            return None;
        }
        let frames = top.outwards();
        for frame in frames.take(bounds.closes as usize + 1) {
            self.frame(frame, at);
            at = InFrame::AtValue;
        }
        Some(())
    }

    fn after_quote(
        &mut self,
        state: &State,
        reader: &StringReader,
        cursor: &StringCursor,
    ) -> Option<()> {
        let (mut cx, start) = (Context::new(self.automaton), self.key.len());
        self.key.push(0);
        if let Some(closed) = state.after_string(reader, cursor, &mut cx) {
            self.state(&closed)?;
        }
        self.key[start] = Header::AfterQuote { len: self.key.len() - start }.word();
        cx.limit.is_none().then_some(())
    }

    #[inline]
    fn string(&mut self, cursor: &StringCursor, is_key: bool, has_words: bool) {
        let rules = cursor.live_rules.len();
        let has_unusual_escape = has_words && cursor.has_unusual_escape;
        self.key.push(Header::String { rules, is_key, has_words, has_unusual_escape }.word());
        push_wide(self.key, cursor.partial.code());
        if has_words {
            self.key.extend([cursor.words.start, cursor.matched]);
        }
        let horizon = u64::from(self.bounds.chars_before_quote) + 1;
        for live in &cursor.live_rules {
            let length = self.automaton.string(live.rule).language.length();
            self.key.extend([
                live.rule.0,
                live.state.0,
                distances(length, cursor.written, horizon),
            ]);
        }
    }

    #[inline]
    fn frame(&mut self, frame: &Frame, at: InFrame) {
        let Frame { alternatives, earlier, is_object, .. } = frame;
        debug_assert!(!alternatives.is_empty());
        let may_repeat = earlier.last_chars().meets(self.bounds.last_chars);
        if !may_repeat && self.object_without_names(frame, at) {
            return;
        }
        let (key, items) = (&mut *self.key, self.bounds.items);
        // Verdicts depend on the size class. The exact size matters if a token can change the class.
        let is_exact = earlier.len() + items as usize > earlier.size_class();
        let size = if is_exact { earlier.len() } else { earlier.size_class() };
        key.push(pack(size as u32, [is_exact, *is_object, frame.recording.is_some(), may_repeat]));
        key.push(alternatives.len() as u32);
        if let Some(id) = alternatives.cache_id()
            && alternatives.len() > MOST_WRITTEN_ALTERNATIVES
        {
            key.push(BY_CACHE_ID);
            return push_wide(key, id);
        }
        for Alternative { rule, slot, registers, excluded } in alternatives.iter() {
            key.extend([rule.0, excluded.size_class() as u32]);
            push_bits(key, &registers.satisfied);
            registers.counters.iter().for_each(|&counter| push_wide(key, counter));
            if *is_object {
                key.push(if at == InFrame::AtValue { slot.0 } else { 0 });
                push_bits(key, &registers.used_up);
                push_wide(key, registers.count);
                continue;
            }
            let rule = self.automaton.array(*rule);
            if rule.is_plain() && excluded.is_empty() {
                let position = registers.count.min(rule.prefix_len()) as u32;
                let horizon = u64::from(items) + 1;
                key.extend([position, distances(rule.length, registers.count, horizon)]);
            } else {
                push_wide(key, registers.count);
            }
        }
    }

    /// Where no token can tell an object's names apart, writes only what kinds of thing may come next,
    /// which is the same at many keys of many objects. Elsewhere it writes nothing, and returns `false`.
    #[inline]
    fn object_without_names(&mut self, frame: &Frame, at: InFrame) -> bool {
        let Self { bounds, automaton, .. } = *self;
        let [Alternative { rule, slot, registers, .. }] = &*frame.alternatives else {
            return false;
        };
        if !frame.is_object || frame.recording.is_some() || at == InFrame::InNamedKey {
            return false;
        }
        let rule = automaton.object(*rule);
        if !rule.is_plain() || registers.count < rule.size.min || !rule.capacities.is_empty() {
            return false;
        }
        let has_barrier = rule.barriers.count_without(&registers.used_up) > 0;
        let classes = (rule.named()..).zip(&rule.classes);
        let classes = classes.filter(|&(slot, _)| !has_barrier && rule.usable.contains(slot));
        let classes = classes.map(|(slot, &class)| (slot, automaton.string(class)));
        let names = automaton.words(rule.names);
        let takes_any_key = classes.clone().any(|(_, class)| class.is_free);
        let are_names_hidden = takes_any_key && !names.last_chars.meets(bounds.last_chars)
            || at != InFrame::BeforeKey && !names.first_chars.meets(bounds.first_chars);
        if !are_names_hidden || classes.clone().any(|(_, class)| !class.is_endless) {
            return false;
        }
        let count = classes.clone().count();
        let has_name = has_barrier || rule.usable.count_without(&registers.used_up) > count as u64;
        let node = |slot: usize| rule.slots[slot].choices[0].node.0;
        self.key.extend([
            WITHOUT_NAMES,
            pack(count as u32, [rule.can_close(registers), has_name && !takes_any_key]),
            if at == InFrame::AtValue { node(slot.index()) } else { 0 },
        ]);
        classes.for_each(|(slot, class)| self.key.extend([class.canonical.0, node(slot)]));
        true
    }
}

/// One word of a key: how far `count` is below each bound of `range`. A token adds less than `horizon`
/// to the count, so greater distances are cut to that.
#[inline]
pub fn distances(range: Count, count: u64, horizon: u64) -> u32 {
    debug_assert!(horizon <= u64::from(u16::MAX));
    let distance = |bound: u64| bound.saturating_sub(count).min(horizon) as u32;
    distance(range.min) << 16 | distance(range.max)
}

/// Appends 64 bits to a key.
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
