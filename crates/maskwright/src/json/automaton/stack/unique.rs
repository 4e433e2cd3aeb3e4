//! Keeps the items of a `uniqueItems` array apart, without dead ends.
//!
//! An item's alternatives carry their rivals: the earlier items. A container passes the duty down.
//! A value is taken for its next child when every way to end the container after it is a rival.

use std::sync::Arc;

use super::alternatives::{Alternative, Alternatives};
use super::frame::{Candidate, Frame};
use crate::json::automaton::enumerate::Enumerated;
use crate::json::automaton::value::{Child, Value, ValueSet};
use crate::json::automaton::{Context, EnumerationError, NodeId, ValueEnumerator};
use crate::support::{OutOfFuel, Text};

impl Frame {
    /// The goal for a child from `node`, after which the container would stand at `after`. `None`
    /// if all of the node's values are taken.
    pub(super) fn unique_candidate(
        &self,
        after: &Alternative,
        node: NodeId,
        is_unique: bool,
        cx: &mut Context,
    ) -> Option<Candidate> {
        let mut excluded = if is_unique { self.earlier.clone() } else { ValueSet::default() };
        // Under `uniqueItems` the child itself takes completions away, so their number proves nothing.
        if !after.excluded.is_empty() && (is_unique || self.completions(after, cx)?.is_some()) {
            for child in self.excluded_children(&after.excluded, cx) {
                let mut next = self.with_alternatives(Alternatives::default());
                next.record_value(child, is_unique, cx);
                if !next.can_differ(after, cx) {
                    excluded.insert(child.clone());
                }
            }
        }
        let has_fresh = excluded.is_empty()
            || enumerate(cx, |enumerator| enumerator.values(node, excluded.size_class()))?
                .is_none_or(|values| values.iter().any(|value| !cx.is_excluded(&excluded, value)));
        has_fresh.then_some(Candidate { node, excluded })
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
        let excluded = self.excluded_keys(alternative, slot, cx);
        let has_fresh = enumerate(cx, |enumerator| {
            enumerator.strings(rule.classes[class], excluded.size_class())
        })
        .is_some_and(|keys| {
            keys.is_none_or(|keys| {
                keys.into_iter().any(|key| !cx.is_excluded(&excluded, &Value::String(key)))
            })
        });
        let unrestricted =
            Alternative { excluded: ValueSet::default(), ..alternative.after_key(slot, automaton) };
        has_fresh && self.has_candidate(&unrestricted, cx)
    }

    /// The keys that the class in `slot` cannot take: earlier ones, and those that lead only to rivals.
    pub fn excluded_keys(
        &self,
        alternative: &Alternative,
        slot: usize,
        cx: &mut Context,
    ) -> ValueSet {
        let mut excluded = self.earlier.clone();
        let rule = cx.automaton.object(alternative.rule);
        let is_endless = rule.is_plain() && rule.capacities.is_empty();
        if alternative.excluded.is_empty() || is_endless {
            return excluded;
        }
        cx.note_history();
        for other in alternative.excluded.iter() {
            let Value::Object(members) = other else { continue };
            for (key, _) in members.iter() {
                let value = Value::String(key.clone());
                let is_candidate =
                    !excluded.contains(&value) && cx.automaton.find_word(rule.names, key).is_none();
                let language = &cx.automaton.string(rule.classes[slot - rule.named()]).language;
                if is_candidate
                    && language.dfa().matches(key)
                    && language.length().contains(key.chars().count() as u64)
                    && !self.can_differ_with(alternative, slot, key, cx)
                {
                    excluded.insert(value);
                }
            }
        }
        excluded
    }

    /// Drops the alternatives that can only end as one of their rivals.
    pub(super) fn drop_exhausted(&mut self, cx: &mut Context) {
        let viable = self.alternatives.iter().filter(|each| self.can_differ(each, cx));
        self.alternatives = Alternatives::Plain(viable.cloned().collect());
    }

    pub(super) fn record_key(&mut self, key: Value) {
        if let (Some(recording), Value::String(text) | Value::Wildcard(text)) =
            (&mut self.recording, &key)
        {
            Arc::make_mut(recording).key = text.clone();
            Arc::make_mut(recording).has_wildcard_key = matches!(key, Value::Wildcard(_));
        }
    }

    pub(super) fn record_value(&mut self, value: &Value, is_compared: bool, cx: &mut Context) {
        if is_compared {
            self.earlier.insert(value.clone());
        }
        if let Some(recording) = self.recording.as_mut().map(Arc::make_mut) {
            // A record has no way to compare a key of which only a prefix is known.
            cx.is_unsure |= recording.has_wildcard_key;
            recording.children.push_front_mut((recording.key.clone(), value.clone()));
        }
    }

    /// The container's value if it ends with `completion`.
    pub(super) fn value_with(&self, completion: &[Child]) -> Value {
        let mut children: Vec<Child> = self
            .recording
            .iter()
            .flat_map(|recording| recording.children.iter().cloned())
            .collect();
        children.reverse();
        children.extend_from_slice(completion);
        Value::container(self.is_object, children)
    }

    fn can_differ(&self, alternative: &Alternative, cx: &mut Context) -> bool {
        alternative.excluded.is_empty()
            || self.completions(alternative, cx).is_some_and(|completions| {
                completions.is_none_or(|completions| {
                    completions.iter().any(|completion| {
                        !cx.is_excluded(&alternative.excluded, &self.value_with(completion))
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
        next.has_candidate(&alternative.after_key(slot, cx.automaton), cx)
    }

    /// The ways to end the container, as [`enumerate`] reports them.
    fn completions(
        &self,
        alternative: &Alternative,
        cx: &mut Context,
    ) -> Option<Option<Vec<Vec<Child>>>> {
        let Alternative { rule, registers, excluded, .. } = alternative;
        let automaton = cx.automaton;
        let completions = enumerate(cx, |enumerator| match self.is_object {
            true => enumerator.object_completions(
                automaton.object(*rule),
                registers,
                &self.earlier,
                excluded.size_class(),
            ),
            false => enumerator.array_completions(
                automaton.array(*rule),
                registers,
                &self.earlier,
                excluded.size_class(),
            ),
        });
        let has_endless_keys = self.is_object && automaton.object(*rule).capacities.is_empty();
        if !self.earlier.is_empty() && !has_endless_keys {
            cx.note_history();
        }
        completions
    }

    /// What the rivals that agree with the container so far have in the place of its next child.
    fn excluded_children<'a>(&self, excluded: &'a ValueSet, cx: &mut Context) -> Vec<&'a Value> {
        cx.note_history();
        let Some(recording) = &self.recording else { return Vec::new() };
        let len = recording.children.len();
        let agrees = |other: &&Value| {
            let mut children = recording.children.iter().zip((0..len).rev());
            children.all(|((key, value), index)| other.child(key, index) == Some(value))
        };
        let mut children: Vec<_> = excluded
            .iter()
            .filter(agrees)
            .filter_map(|other| other.child(&recording.key, len))
            .collect();
        children.sort();
        children.dedup();
        children
    }
}

/// Runs a census: `None` past the step limit, `Some(None)` for many, and else the list.
fn enumerate<T>(
    cx: &mut Context,
    count: impl FnOnce(&mut ValueEnumerator) -> Enumerated<T>,
) -> Option<Option<Vec<T>>> {
    let automaton = cx.automaton;
    cx.search(|fuel| match count(&mut ValueEnumerator::new(automaton, fuel)) {
        Ok(few) => Ok(Some(few)),
        Err(EnumerationError::TooMany) => Ok(None),
        Err(EnumerationError::OutOfFuel) => Err(OutOfFuel),
    })
}
