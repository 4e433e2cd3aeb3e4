//! Keeps the items of a `uniqueItems` array apart, without dead ends.
//!
//! An item must not equal the earlier ones, which are *excluded* for it. If the item is a
//! container, it passes that duty down: a value is excluded for its next child when every
//! completion after that child would be an excluded value.
//!
//! ```text
//! items: arrays of exactly two booleans
//!
//! [[true,true],[true,               `true` is excluded: the item could only be [true,true]
//! [[true,true],[true,false],[       `true` is excluded already: it leads only to earlier items
//! ```

use std::sync::Arc;

use super::alternatives::{Alternative, Alternatives};
use super::{Candidate, Frame};
use crate::json::automaton::enumerate::Enumerated;
use crate::json::automaton::value::{Child, Value, ValueSet};
use crate::json::automaton::{
    Automaton, Context, EnumerationError, NodeId, Repeats, ValueEnumerator,
};
use crate::support::{OutOfFuel, Text};

impl Frame {
    /// The candidate for a child from `node`, after which the container would stand at `after`.
    /// `None` if all of the node's values are excluded. `is_unique` says that this container has
    /// `uniqueItems` itself.
    pub(super) fn unique_candidate(
        &self,
        after: &Alternative,
        node: NodeId,
        is_unique: bool,
        cx: &mut Context,
    ) -> Option<Candidate> {
        let mut excluded = if is_unique { self.earlier.clone() } else { ValueSet::default() };
        // With many completions, no child can be a dead end. But where this container is unique
        // too, the child itself takes completions away, so their number proves nothing.
        let may_run_out = !after.excluded.is_empty()
            && (is_unique
                || match self.completions(after, cx) {
                    Err(EnumerationError::OutOfFuel) => return None,
                    completions => completions.is_ok(),
                });
        if may_run_out {
            for child in self.excluded_children(&after.excluded, cx) {
                let mut next = self.with_alternatives(Alternatives::default());
                next.record_value(child, is_unique, cx);
                if !next.can_differ(after, cx) {
                    excluded.insert(child.clone());
                }
            }
        }
        let has_fresh = excluded.is_empty() || {
            let values = enumerate(cx, |it| it.values(node, excluded.size_class()));
            some_passes(values, |value| !cx.is_excluded(&excluded, &value))
        };
        has_fresh.then_some(Candidate { node, excluded })
    }

    /// Whether an object can differ from its excluded values if the next key uses `slot`.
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
        // If the class has a key left that is not excluded, only the rule itself matters.
        let excluded = self.excluded_keys(alternative, slot, cx);
        let keys = enumerate(cx, |it| it.strings(rule.classes[class], excluded.size_class()));
        let has_fresh = some_passes(keys, |key| !cx.is_excluded(&excluded, &Value::String(key)));
        let unrestricted =
            Alternative { excluded: ValueSet::default(), ..alternative.after_key(slot, automaton) };
        has_fresh && self.has_candidate(&unrestricted, cx)
    }

    /// The keys that the class in `slot` cannot take: earlier ones, and those that lead only to
    /// excluded values.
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
        cx.note_earlier();
        for other in alternative.excluded.iter() {
            let Value::Object(members) = other else { continue };
            for (key, _) in members.iter() {
                let value = Value::String(key.clone());
                let is_new =
                    !excluded.contains(&value) && cx.automaton.find_word(rule.names, key).is_none();
                let language = &cx.automaton.string(rule.classes[slot - rule.named()]).language;
                if is_new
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

    /// Drops the alternatives that can only end as one of their excluded values.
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
            // A recording cannot compare a key of which only a prefix is known.
            cx.is_unsure |= recording.has_wildcard_key;
            recording.children.push_front_mut((recording.key.clone(), value.clone()));
        }
    }

    /// The container's value if it ends with `completion`.
    pub(super) fn value_with(&self, completion: &[Child]) -> Value {
        let recorded = self.recording.iter().flat_map(|recording| &recording.children);
        let mut children = Vec::from_iter(recorded.cloned());
        children.reverse();
        children.extend_from_slice(completion);
        Value::container(self.is_object, children)
    }

    fn can_differ(&self, alternative: &Alternative, cx: &mut Context) -> bool {
        alternative.excluded.is_empty()
            || some_passes(self.completions(alternative, cx), |completion| {
                !cx.is_excluded(&alternative.excluded, &self.value_with(&completion))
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

    /// The container's completions, unless they outnumber its excluded values.
    fn completions(&self, alternative: &Alternative, cx: &mut Context) -> Enumerated<Vec<Child>> {
        let Alternative { rule, registers, excluded, .. } = alternative;
        let (automaton, most) = (cx.automaton, excluded.size_class());
        let completions = enumerate(cx, |it| match self.is_object {
            true => it.object_completions(automaton.object(*rule), registers, &self.earlier, most),
            false => it.array_completions(automaton.array(*rule), registers, &self.earlier, most),
        });
        let has_endless_keys = self.is_object && automaton.object(*rule).capacities.is_empty();
        if !self.earlier.is_empty() && !has_endless_keys {
            cx.note_earlier();
        }
        completions
    }

    /// The next child of each excluded value that agrees with the container so far.
    fn excluded_children<'a>(&self, excluded: &'a ValueSet, cx: &mut Context) -> Vec<&'a Value> {
        cx.note_earlier();
        let mut children = self.next_children(excluded.iter().filter(|it| self.agrees_with(it)));
        children.sort();
        children.dedup();
        children
    }

    /// The parts of earlier unique items that stand where this container does, and agree with it so far.
    #[inline]
    pub fn twins(&self, automaton: &Automaton) -> Vec<&Value> {
        let (Some(_), Some(parent)) = (&self.recording, &self.parent) else { return Vec::new() };
        parent.rivals(automaton).into_iter().filter(|it| self.agrees_with(it)).collect()
    }

    /// The values with which its next child would keep some unique item equal to an earlier one.
    pub fn rivals(&self, automaton: &Automaton) -> Vec<&Value> {
        let is_unique = |it: &Alternative| automaton.array(it.rule).repeats == Repeats::Forbidden;
        let mut rivals = self.next_children(self.twins(automaton).into_iter());
        if !self.is_object && self.alternatives.iter().any(is_unique) {
            rivals.extend(self.earlier.iter());
        }
        rivals
    }

    fn agrees_with(&self, other: &Value) -> bool {
        let Some(recording) = &self.recording else { return false };
        let mut children = recording.children.iter().zip((0..recording.children.len()).rev());
        children.all(|((key, value), index)| other.child(key, index) == Some(value))
    }

    fn next_children<'a>(&self, values: impl Iterator<Item = &'a Value>) -> Vec<&'a Value> {
        let Some(recording) = &self.recording else { return Vec::new() };
        values.filter_map(|it| it.child(&recording.key, recording.children.len())).collect()
    }
}

/// Runs an enumeration as one search within the step limit.
fn enumerate<T>(
    cx: &mut Context,
    list: impl FnOnce(&mut ValueEnumerator) -> Enumerated<T>,
) -> Enumerated<T> {
    let automaton = cx.automaton;
    let result = cx.search(|fuel| match list(&mut ValueEnumerator::new(automaton, fuel)) {
        Err(EnumerationError::OutOfFuel) => Err(OutOfFuel),
        result => Ok(result),
    });
    result.unwrap_or(Err(EnumerationError::OutOfFuel))
}

/// Whether some enumerated value is not excluded. The enumeration's bound is at least the number of
/// excluded values, so with too many to list, one must pass.
fn some_passes<T>(values: Enumerated<T>, passes: impl FnMut(T) -> bool) -> bool {
    match values {
        Ok(values) => values.into_iter().any(passes),
        Err(EnumerationError::TooMany) => true,
        Err(EnumerationError::OutOfFuel) => false,
    }
}
