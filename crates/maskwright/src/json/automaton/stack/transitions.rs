//! How a frame changes: at its opening bracket, after a key, after a value, and at its end.
//!
//! Each transition has a part that depends on the alternatives alone, which the [transition
//! cache](crate::json::automaton::cache) may answer, and a part that reads or records earlier keys
//! and items.

use std::sync::{Arc, OnceLock};

use smallvec::SmallVec;

use super::alternatives::{Alternative, Alternatives, MANY_ALTERNATIVES};
use super::candidates::{Candidate, candidates_of};
use super::frame::{Frame, Recording, any_compares_items, cache_id_of};
use crate::error::{Limit, OPEN_BYTES};
use crate::json::automaton::cache::Query;
use crate::json::automaton::finished::FinishedValue;
use crate::json::automaton::value::{RECORDED_DEPTH, Value, ValueSet};
use crate::json::automaton::{Context, RuleId, SlotId};
use crate::json::kinds::Kinds;
use crate::support::{Bits, Weigh};

/// An object's alternatives after a key.
#[derive(Clone)]
struct AfterKey {
    alternatives: Alternatives,
    /// Whether some alternative does not name the key. No slot then stops it from repeating, so its
    /// text must be kept.
    is_unnamed: bool,
}

/// A container's alternatives after a value.
#[derive(Clone)]
enum AfterValue {
    Unchanged,
    Changed(Alternatives),
}

impl Frame {
    /// The frame after an opening bracket.
    pub fn open(parent: Option<&Arc<Self>>, kind: Kinds, cx: &mut Context) -> Option<Self> {
        let automaton = cx.automaton;
        let is_recorded = parent.is_some_and(|parent| parent.records_children(automaton));
        let outer = parent.map(Arc::as_ref);
        let alternatives = cx.cached(
            cache_id_of(outer),
            || Query::StartValue(kind),
            |cx| Self::first_alternatives(kind, &candidates_of(kind, outer, cx)?, is_recorded, cx),
        )?;
        let depth = parent.map_or(0, |parent| parent.depth) + 1;
        let outer_bytes = parent.map_or(0, |parent| {
            parent.outer_bytes + size_of::<Self>() + parent.alternatives.bytes()
        });
        let recording = parent.filter(|_| is_recorded).map(|parent| {
            let depth = parent.recording.as_ref().map_or(0, |recording| recording.depth) + 1;
            Arc::new(Recording { depth, ..Recording::default() })
        });
        if depth > automaton.output_depth
            || outer_bytes > OPEN_BYTES
            || recording.as_ref().is_some_and(|r| r.depth > RECORDED_DEPTH)
        {
            return cx.exceed(Limit::OutputDepth);
        }
        let (is_object, earlier) = (kind == Kinds::OBJECT, ValueSet::default());
        let mut frame = Self {
            parent: parent.cloned(),
            is_object,
            depth,
            outer_bytes,
            alternatives,
            earlier,
            recording,
            outlook: OnceLock::new(),
        };
        if is_recorded {
            frame.drop_exhausted(cx);
        }
        (!frame.alternatives.is_empty()).then_some(frame)
    }

    /// The frame after an object's key.
    pub fn after_key(&self, child: &FinishedValue, cx: &mut Context) -> Option<Self> {
        let query = || child.query(true);
        let AfterKey { alternatives, is_unnamed } =
            cx.cached(self.alternatives.cache_id(), query, |cx| self.read_key(child, cx))?;
        let mut frame = self.with_alternatives(alternatives);
        if is_unnamed || frame.recording.is_some() {
            let key = child.value.clone().or_else(|| child.word.cloned().map(Value::String))?;
            if is_unnamed {
                if cx.repeats_string(&frame.earlier, &key) {
                    return None;
                }
                frame.earlier.insert(key.clone());
            }
            frame.record_key(key);
        }
        if frame.recording.is_some() {
            let viable = frame.alternatives.iter().filter(|each| frame.has_candidate(each, cx));
            frame.alternatives = Alternatives::Plain(viable.cloned().collect());
        }
        (!frame.alternatives.is_empty()).then_some(frame)
    }

    /// The frame after an item or a key's value. Often nothing changes, and the frame is shared.
    pub fn after_value(
        self: &Arc<Self>,
        child: &FinishedValue,
        cx: &mut Context,
    ) -> Option<Arc<Self>> {
        let automaton = cx.automaton;
        let compares_items = self.compares_items(automaton);
        let is_repeat = match child.value.as_ref().filter(|_| compares_items) {
            Some(item) if child.kind == Kinds::STRING && child.word.is_none() => {
                cx.repeats_string(&self.earlier, item)
            }
            item => item.is_some_and(|item| cx.is_excluded(&self.earlier, item)),
        };
        let query = || child.query(false);
        let changed = cx.cached(self.alternatives.cache_id(), query, |cx| {
            self.read_value(child, is_repeat, cx)
        })?;
        let alternatives = match changed {
            AfterValue::Changed(alternatives) => alternatives,
            AfterValue::Unchanged if self.records_children(automaton) => self.alternatives.clone(),
            AfterValue::Unchanged => return Some(self.clone()),
        };
        let mut frame = self.with_alternatives(alternatives);
        if let Some(value) =
            child.value.as_ref().filter(|_| compares_items || self.recording.is_some())
        {
            frame.record_value(value, compares_items, cx);
            // A lone candidate already excluded the values that lead to a dead end. With several,
            // the value may be one for some alternatives.
            if self.alternatives.len() > 1
                || self.choices(&self.alternatives[0], automaton).len() > 1
            {
                frame.drop_exhausted(cx);
            }
        }
        (!frame.alternatives.is_empty()).then(|| Arc::new(frame))
    }

    /// What the container tells its parent, if it may close now.
    pub fn close(&self, cx: &mut Context) -> Option<FinishedValue<'static>> {
        cx.cached(self.alternatives.cache_id(), || Query::Close, |cx| self.finish(cx))
    }

    fn first_alternatives(
        kind: Kinds,
        candidates: &[Candidate],
        is_recorded: bool,
        cx: &mut Context,
    ) -> Option<Alternatives> {
        let automaton = cx.automaton;
        let is_object = kind == Kinds::OBJECT;
        let rules_of = |candidate: &Candidate| {
            let node = automaton.node(candidate.node);
            if is_object { node.objects } else { node.arrays }
        };
        let start = |_: &mut Context| {
            let mut list = SmallVec::new();
            for candidate in candidates {
                list.extend(rules_of(candidate).iter().map(|rule| {
                    let registers = match is_object {
                        true => automaton.object(rule).start(),
                        false => automaton.array(rule).start(),
                    };
                    let excluded = candidate.excluded.clone();
                    Alternative { rule, slot: SlotId(0), registers, excluded }
                }));
            }
            let depends_on_earlier =
                is_recorded || !is_object && any_compares_items(&list, automaton);
            Alternatives::new(list, !depends_on_earlier, automaton)
        };
        let count = candidates.iter().map(|each| rules_of(each).len()).sum::<usize>();
        let cache = automaton.cache.as_ref().filter(|_| count >= MANY_ALTERNATIVES && !is_recorded);
        let query = || Query::Open(kind, candidates.iter().map(|each| each.node).collect());
        cx.cached(cache.map(|(_, id)| *id), query, start)
    }

    #[inline]
    fn read_key(&self, child: &FinishedValue, cx: &mut Context) -> Option<AfterKey> {
        let automaton = cx.automaton;
        let (mut list, mut is_unnamed) = (SmallVec::new(), false);
        for alternative in self.alternatives.iter() {
            let rule = automaton.object(alternative.rule);
            let slot = match child.index_in(rule.names, automaton) {
                Some(slot) => Some(slot).filter(|_| child.is_fixed_spelling),
                None => {
                    let has_key =
                        |&id: &RuleId| child.rules.contains(&automaton.string(id).canonical);
                    rule.classes.iter().position(has_key).map(|class| rule.named() + class)
                }
            };
            let is_next = |&slot: &usize| rule.next_slots(&alternative.registers).contains(slot);
            let Some(slot) = slot.filter(is_next) else { continue };
            let next = alternative.after_key(slot, automaton);
            // With a recording, the candidates depend on the key, which the caller has yet to
            // record.
            if rule.is_plain() || self.recording.is_some() || self.has_candidate(&next, cx) {
                is_unnamed |= slot >= rule.named();
                list.push(next);
            }
        }
        Some(AfterKey { alternatives: self.alternatives.followed_by(list, automaton)?, is_unnamed })
    }

    #[inline]
    fn read_value(
        &self,
        child: &FinishedValue,
        is_repeat: bool,
        cx: &mut Context,
    ) -> Option<AfterValue> {
        let automaton = cx.automaton;
        let (mut list, mut is_changed) = (SmallVec::new(), false);
        for alternative in self.alternatives.iter() {
            let choices = self.choices(alternative, automaton).iter();
            let held = choices.filter(|choice| child.is_in(choice.node, automaton));
            let satisfied = held.fold(None, |satisfied: Option<Bits>, choice| {
                let mut satisfied = satisfied.unwrap_or_default();
                satisfied.union_with(&choice.satisfies);
                Some(satisfied)
            });
            let registers = satisfied
                .and_then(|satisfied| self.registers_after(alternative, &satisfied, is_repeat, cx));
            is_changed |= registers.as_ref() != Some(&alternative.registers);
            list.extend(registers.map(|registers| alternative.with_registers(registers)));
        }
        if !is_changed {
            return Some(AfterValue::Unchanged);
        }
        self.alternatives.followed_by(list, automaton).map(AfterValue::Changed)
    }

    fn finish(&self, cx: &mut Context) -> Option<FinishedValue<'static>> {
        let automaton = cx.automaton;
        let kind = if self.is_object { Kinds::OBJECT } else { Kinds::ARRAY };
        let mut finished = FinishedValue { kind, ..FinishedValue::default() };
        for alternative in self.alternatives.iter() {
            let can_close = match self.is_object {
                true => automaton.object(alternative.rule).can_close(&alternative.registers),
                false => automaton.array(alternative.rule).can_close(&alternative.registers),
            };
            if !can_close {
                continue;
            }
            if self.recording.is_some() {
                let value = finished.value.get_or_insert_with(|| self.value_with(&[]));
                if cx.is_excluded(&alternative.excluded, value) {
                    continue;
                }
            }
            finished.rules.push(alternative.rule);
        }
        finished.rules.sort_unstable();
        (!finished.rules.is_empty()).then_some(finished)
    }
}

impl Weigh for AfterKey {
    fn bytes(&self) -> usize {
        self.alternatives.bytes()
    }
}

impl Weigh for AfterValue {
    fn bytes(&self) -> usize {
        if let Self::Changed(alternatives) = self { alternatives.bytes() } else { 0 }
    }
}
