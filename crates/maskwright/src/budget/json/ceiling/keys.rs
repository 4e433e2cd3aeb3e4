//! The most that a token can add by choosing a key, since that commits the text to the key's value.

use std::ops::Range;

use super::level::Level;
use super::{Gauge, Stride, rest_of_char};
use crate::budget::json::container::Container;
use crate::budget::{NEVER, sum};
use crate::json::automaton::{Frame, LiveRule, ObjectRule, StringCursor, StringReader};
use crate::lexeme::string::DfaState;
use crate::lexeme::{EndChars, PartialChar, Words};

/// Where one token can end more names than this, there is no ceiling.
const FEW_NAMES: usize = 64;

/// How far one token can take the next key.
#[derive(Clone, Copy)]
struct KeyInView<'t> {
    /// Its text so far, while that may become a name.
    text: Option<&'t [u8]>,
    /// The rule of each class that it is in, if it has begun.
    cursor: Option<&'t StringCursor>,
    stride: Stride,
    picks_name: bool,
    ends_name: bool,
    begins_value: bool,
}

impl Gauge<'_> {
    /// Before a key, or in one.
    pub(super) fn at_key(
        self,
        frame: &Frame,
        open: Option<(&StringReader, &StringCursor)>,
        stride: Stride,
    ) -> u64 {
        let (rest, cursor) = (self.outlook(frame).rest, open.map(|open| open.1));
        let text = open.map_or(Some(&[][..]), |(reader, cursor)| {
            let word = reader.words(self.automaton).get(cursor.words.clone().next()? as usize)?;
            Some(&word.as_bytes()[..cursor.matched as usize])
        });
        let each = frame.alternatives.iter().map(|alternative| {
            let (container, rule) =
                (Container::Object(alternative.rule), self.automaton.object(alternative.rule));
            let level = self.level(container, &alternative.registers, frame.earlier.len() as u64);
            let (keys, names) = (level.marks.keys, self.automaton.words(rule.names));
            let picks_name = stride != Stride::None
                || cursor.is_some_and(|it| it.matched > 0 || it.partial != PartialChar::None);
            let begins_value = stride == Stride::Any;
            let is_split = cursor.is_some_and(|cursor| cursor.partial != PartialChar::None);
            let ends_name = begins_value && (is_split || names.last_chars.meets(keys.last_chars));
            let view = KeyInView { text, cursor, stride, picks_name, ends_name, begins_value };
            let outer =
                frame.parent.as_deref().filter(|_| begins_value && level.may_close(container, 1));
            let beyond =
                outer.map_or(0, |it| self.outlook(it).peak).max(level.past_value(rule, view, rest));
            level.with_key(rule, view, rest).max(beyond)
        });
        each.fold(0, u64::max)
    }
}

impl Level<'_> {
    /// The most after a token that has the comma before the next key, where `rest` is enough without one.
    pub(super) fn with_next_key(self, rule: &ObjectRule, rest: u64) -> u64 {
        let (Gauge { automaton, costs }, keys) = (self.gauge, self.marks.keys);
        let (names, begins_value) = (automaton.words(rule.names), keys.begins_value);
        // The writer ends an escape as it first can, which chooses a name too.
        let begins_escape = costs.rest_of_char > 0 && keys.first_chars.meets(EndChars::ESCAPED);
        let picks_name = names.first_chars.meets(keys.first_chars) || begins_escape || begins_value;
        let ends_name = picks_name && names.last_chars.meets(keys.last_chars);
        let stride = if self.is_sealed() { Stride::None } else { Stride::Any };
        let (text, cursor) = (Some(&[][..]), None);
        self.with_key(
            rule,
            KeyInView { text, cursor, stride, picks_name, ends_name, begins_value },
            rest,
        )
    }

    /// The same for a token that ends a name, passes its value and goes on to another key.
    fn past_value(self, rule: &ObjectRule, view: KeyInView, rest: u64) -> u64 {
        let Some(text) = view.text.filter(|_| view.begins_value && !self.is_sealed()) else {
            return 0;
        };
        let names = self.gauge.automaton.words(rule.names);
        let is_ended = |&slot: &usize| view.ends_name || names[slot].len() == text.len();
        let ended =
            starting_with(names, text).filter(is_ended).filter(|&it| rule.usable.contains(it));
        if ended.clone().nth(FEW_NAMES).is_some() {
            return NEVER;
        }
        let each = ended.map(|slot| {
            let next = Level { registers: &rule.after_key(self.registers, slot), ..self };
            next.with_next_key(
                rule,
                sum([rest.saturating_sub(self.members(rule)), next.members(rule)]),
            )
        });
        each.fold(0, u64::max)
    }

    /// Whether no token gets into a key from before it.
    fn is_sealed(self) -> bool {
        self.marks.keys.first_chars == EndChars::default()
    }

    /// The most after a token that takes the key as far as it can, where `rest` is enough without the key.
    fn with_key(self, rule: &ObjectRule, view: KeyInView, rest: u64) -> u64 {
        let (Gauge { automaton, costs }, marks) = (self.gauge, self.marks);
        let names = automaton.words(rule.names);
        // A token that passes a key may get to those that must wait for it.
        let slots = match view.begins_value && marks.keys.begins_value {
            true => rule.usable.without(&self.registers.used_up),
            false => rule.next_slots(self.registers),
        };
        // With the key's tokens, unless the token has gone on into the value.
        let with = |slot: usize, key: Option<u64>| {
            let values = rule.slots[slot].choices.iter().map(|choice| choice.node);
            let value = values
                .map(|it| key.map_or(self.begun(it), |_| self.member_value(it)))
                .fold(0, u64::max);
            let after = key.map_or(0, |_| marks.after_key);
            let owed = if rule.required.contains(slot) { self.member(rule, slot) } else { 0 };
            sum([rest, key.unwrap_or(0).saturating_mul(marks.key_times), after, value])
                .saturating_sub(owed)
        };
        let lead = if view.cursor.is_none() {
            marks.before_key
        } else {
            rest_of_char(view.cursor, view.stride)
        };
        let (mut most, mut is_open) = (rest.saturating_sub(lead), false);
        let classes = (rule.named()..).zip(&rule.classes).filter(|it| slots.contains(it.0));
        let written = view.cursor.map_or(0, |cursor| cursor.written);
        let classes = classes.filter_map(|(slot, &id)| {
            let is_own = |live: &&LiveRule| live.rule == automaton.string(id).canonical;
            let state = |cursor: &StringCursor| Some(cursor.live_rules.iter().find(is_own)?.state);
            Some((slot, id, view.cursor.map_or(Some(DfaState::START), state)?))
        });
        // The writer takes no key that is longer than a whole member of a class which no token rules out.
        let longest = classes.clone().filter(|_| rule.is_plain()).filter_map(|(slot, id, _)| {
            let bytes = costs.strings[id.index()].bytes_after_any_text(written)?;
            Some(sum([
                bytes,
                costs.to_differ(id, self.earlier),
                costs.least_member(rule, slot, NEVER),
            ]))
        });
        let longest = longest.fold(NEVER, u64::min);
        for (slot, id, state) in classes {
            let class = &costs.strings[id.index()];
            let key =
                sum([class.most(state, written), costs.to_differ(id, self.earlier)]).min(longest);
            most =
                most.max(with(slot, Some(sum([key, view.stride.of_char(class.rest_of_char())]))));
            most =
                most.max(if view.begins_value { with(slot, None).saturating_sub(lead) } else { 0 });
            is_open |= automaton.string(id).is_free && rule.is_plain();
        }
        let Some(text) = view.text else { return sum([most, lead]) };
        let named = starting_with(names, text).filter(|&slot| slots.contains(slot));
        let is_ended = |slot: usize| view.ends_name || names[slot].len() == text.len();
        // Until a token has chosen a name, the writer takes the cheapest key.
        let net =
            |slot| (!rule.required.contains(slot)).then(|| costs.least_member(rule, slot, NEVER));
        let is_chosen = view.picks_name || !rule.is_plain();
        let cheapest = if is_chosen || is_open { None } else { named.clone().map(net).min() };
        for slot in named {
            if is_ended(slot) || !is_open && (is_chosen || Some(net(slot)) == cheapest) {
                let key = costs.words[rule.names.index()][slot];
                let key = if view.picks_name {
                    key.most + view.stride.of_char(costs.rest_of_char)
                } else {
                    key.whole
                };
                most = most.max(with(slot, Some(key)));
            }
            if is_ended(slot) && view.begins_value {
                most = most.max(with(slot, None).saturating_sub(lead));
            }
        }
        sum([most, lead])
    }
}

fn starting_with(words: &Words, text: &[u8]) -> Range<usize> {
    if text.is_empty() {
        return 0..words.len();
    }
    let start = words.partition_point(|word| word.as_bytes() < text);
    start..start + words[start..].partition_point(|word| word.as_bytes().starts_with(text))
}
