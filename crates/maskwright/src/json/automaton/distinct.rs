//! Keeps the items of a `uniqueItems` array apart, without dead ends.
//!
//! An item's alternatives carry their rivals: the earlier items. A container passes the duty down.
//! A value is taken for its next child when every way to end the container after it is a rival.

use std::sync::Arc;

use super::census::{Census, Few, Uncounted};
use super::crowd::Alternatives;
use super::frame::{Alternative, Frame, Goal};
use super::value::{Part, Value, ValueSet};
use super::{Context, NodeId};
use crate::support::{OutOfFuel, Text};

impl Frame {
    /// The goal for a child from `node`, after which the container would stand at `after`. `None`
    /// if all of the node's values are taken.
    pub(super) fn distinct_goal(
        &self,
        after: &Alternative,
        node: NodeId,
        is_unique: bool,
        cx: &mut Context,
    ) -> Option<Goal> {
        let mut taken = if is_unique { self.earlier.clone() } else { ValueSet::default() };
        // Under `uniqueItems` the child itself takes completions away, so their number proves nothing.
        if !after.rivals.is_empty() && (is_unique || self.completions(after, cx)?.is_some()) {
            for child in self.rival_children(&after.rivals, cx) {
                let mut next = self.with_alternatives(Alternatives::default());
                next.record_value(child, is_unique, cx);
                if !next.can_differ(after, cx) {
                    taken.insert(child.clone());
                }
            }
        }
        let has_fresh = taken.is_empty()
            || census(cx, |census| census.values(node, taken.size_class()))?
                .is_none_or(|values| values.iter().any(|value| !cx.is_taken(&taken, value)));
        has_fresh.then_some(Goal { node, taken })
    }

    /// Whether an object can differ from its rivals if the next key uses `slot`.
    pub(super) fn can_differ_through(
        &self,
        alternative: &Alternative,
        slot: usize,
        cx: &mut Context,
    ) -> bool {
        let automaton = cx.automaton;
        let rule = automaton.object(alternative.rule);
        let Some(class) = slot.checked_sub(rule.named()) else {
            return self.can_differ_with(alternative, slot, &automaton.words(rule.names)[slot], cx);
        };
        // Of many keys, some key is in no rival, and then only the rule matters.
        let taken = self.taken_keys(alternative, slot, cx);
        let has_fresh =
            census(cx, |census| census.strings(rule.classes[class], taken.size_class()))
                .is_some_and(|keys| {
                    keys.is_none_or(|keys| {
                        keys.into_iter().any(|key| !cx.is_taken(&taken, &Value::String(key)))
                    })
                });
        let unrivalled =
            Alternative { rivals: ValueSet::default(), ..alternative.after_key(slot, automaton) };
        has_fresh && self.has_goal(&unrivalled, cx)
    }

    /// The keys that the class in `slot` cannot take: earlier ones, and those that lead only to rivals.
    pub(super) fn taken_keys(
        &self,
        alternative: &Alternative,
        slot: usize,
        cx: &mut Context,
    ) -> ValueSet {
        let mut taken = self.earlier.clone();
        let rule = cx.automaton.object(alternative.rule);
        let is_endless = rule.is_plain() && rule.capacities.is_empty();
        if alternative.rivals.is_empty() || is_endless {
            return taken;
        }
        cx.note_history();
        for rival in alternative.rivals.iter() {
            let Value::Object(members) = rival else { continue };
            for (key, _) in members.iter() {
                let value = Value::String(key.clone());
                let is_candidate =
                    !taken.contains(&value) && cx.automaton.find_word(rule.names, key).is_none();
                let language = &cx.automaton.string(rule.classes[slot - rule.named()]).language;
                if is_candidate
                    && language.dfa().matches(key)
                    && language.length().contains(key.chars().count() as u64)
                    && !self.can_differ_with(alternative, slot, key, cx)
                {
                    taken.insert(value);
                }
            }
        }
        taken
    }

    /// Drops the alternatives that can only end as one of their rivals.
    pub(super) fn drop_exhausted(&mut self, cx: &mut Context) {
        let viable = self.alternatives.iter().filter(|each| self.can_differ(each, cx));
        self.alternatives = Alternatives::Plain(viable.cloned().collect());
    }

    pub(super) fn record_key(&mut self, key: Value) {
        if let (Some(record), Value::String(text) | Value::Guess(text)) = (&mut self.record, &key) {
            Arc::make_mut(record).key = text.clone();
            Arc::make_mut(record).has_guessed_key = matches!(key, Value::Guess(_));
        }
    }

    pub(super) fn record_value(&mut self, value: &Value, is_compared: bool, cx: &mut Context) {
        if is_compared {
            self.earlier.insert(value.clone());
        }
        if let Some(record) = self.record.as_mut().map(Arc::make_mut) {
            // A record has no way to compare a key of which only a prefix is known.
            cx.is_unsure |= record.has_guessed_key;
            record.parts.push_front_mut((record.key.clone(), value.clone()));
        }
    }

    /// The container's value if it ends with `completion`.
    pub(super) fn value_with(&self, completion: &[Part]) -> Value {
        let mut parts: Vec<Part> =
            self.record.iter().flat_map(|record| record.parts.iter().cloned()).collect();
        parts.reverse();
        parts.extend_from_slice(completion);
        Value::container(self.is_object, parts)
    }

    fn can_differ(&self, alternative: &Alternative, cx: &mut Context) -> bool {
        alternative.rivals.is_empty()
            || self.completions(alternative, cx).is_some_and(|completions| {
                completions.is_none_or(|completions| {
                    completions.iter().any(|completion| {
                        !cx.is_taken(&alternative.rivals, &self.value_with(completion))
                    })
                })
            })
    }

    fn can_differ_with(
        &self,
        alternative: &Alternative,
        slot: usize,
        key: &Text,
        cx: &mut Context,
    ) -> bool {
        let mut next = self.with_alternatives(Alternatives::default());
        if slot >= cx.automaton.object(alternative.rule).named() {
            next.earlier.insert(Value::String(key.clone()));
        }
        next.record_key(Value::String(key.clone()));
        next.has_goal(&alternative.after_key(slot, cx.automaton), cx)
    }

    /// The ways to end the container, as [`census`] reports them.
    fn completions(
        &self,
        alternative: &Alternative,
        cx: &mut Context,
    ) -> Option<Option<Vec<Vec<Part>>>> {
        let Alternative { rule, progress, rivals, .. } = alternative;
        let automaton = cx.automaton;
        let completions = census(cx, |census| match self.is_object {
            true => census.object_completions(
                automaton.object(*rule),
                progress,
                &self.earlier,
                rivals.size_class(),
            ),
            false => census.array_completions(
                automaton.array(*rule),
                progress,
                &self.earlier,
                rivals.size_class(),
            ),
        });
        let has_endless_keys = self.is_object && automaton.object(*rule).capacities.is_empty();
        if !self.earlier.is_empty() && !has_endless_keys {
            cx.note_history();
        }
        completions
    }

    /// What the rivals that agree with the container so far have in the place of its next child.
    fn rival_children<'a>(&self, rivals: &'a ValueSet, cx: &mut Context) -> Vec<&'a Value> {
        cx.note_history();
        let Some(record) = &self.record else { return Vec::new() };
        let len = record.parts.len();
        let agrees = |rival: &&Value| {
            let mut parts = record.parts.iter().zip((0..len).rev());
            parts.all(|((key, value), index)| rival.part(key, index) == Some(value))
        };
        let mut children: Vec<_> =
            rivals.iter().filter(agrees).filter_map(|rival| rival.part(&record.key, len)).collect();
        children.sort();
        children.dedup();
        children
    }
}

/// Runs a census: `None` past the step limit, `Some(None)` for many, and else the list.
fn census<T>(
    cx: &mut Context,
    count: impl FnOnce(&mut Census) -> Few<T>,
) -> Option<Option<Vec<T>>> {
    let automaton = cx.automaton;
    cx.search(|fuel| match count(&mut Census::new(automaton, fuel)) {
        Ok(few) => Ok(Some(few)),
        Err(Uncounted::Many) => Ok(None),
        Err(Uncounted::OutOfFuel) => Err(OutOfFuel),
    })
}
