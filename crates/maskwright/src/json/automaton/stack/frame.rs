//! The stack: one immutable frame for each open array or object.
//!
//! A step makes a new frame and shares the rest, so a fork or a rollback is a pointer move.

use std::sync::Arc;

use smallvec::{SmallVec, smallvec};

use super::alternatives::{Alternative, Alternatives, MANY_ALTERNATIVES};
use crate::error::{Limit, OPEN_BYTES};
use crate::json::automaton::cache::Query;
use crate::json::automaton::enumerate::RECORDED_DEPTH;
use crate::json::automaton::finished::FinishedValue;
use crate::json::automaton::value::{Child, Value, ValueSet};
use crate::json::automaton::{
    Automaton, Context, NodeId, Registers, Repeats, RuleId, SlotChoice, SlotId,
};
use crate::json::kinds::Kinds;
use crate::support::{Bits, Text, Weigh};

#[derive(Clone, Debug)]
pub struct Frame {
    pub parent: Option<Arc<Frame>>,
    pub is_object: bool,
    /// 1 for the outermost container.
    pub depth: u32,
    /// What the frames around it keep alive.
    pub outer_bytes: usize,
    /// Never empty.
    pub alternatives: Alternatives,
    /// An object's keys that some rule does not name, or an array's items if repeats matter.
    pub earlier: ValueSet,
    /// What the container holds so far, if it is part of an item that is compared with others.
    pub recording: Option<Arc<Recording>>,
}

#[derive(Clone, Debug, Default)]
pub struct Recording {
    /// The latest first.
    pub children: rpds::ListSync<Child>,
    /// The latest key of an object.
    pub key: Text,
    pub has_wildcard_key: bool,
    pub depth: usize,
}

/// Values that may come next: those of a node, less the taken ones.
#[derive(Clone, Debug, PartialEq)]
pub struct Candidate {
    pub node: NodeId,
    pub excluded: ValueSet,
}

pub type Candidates = SmallVec<[Candidate; 2]>;

/// An object's alternatives after a key, and whether one of them does not name it.
#[derive(Clone)]
struct Keyed {
    alternatives: Alternatives,
    is_free: bool,
}

/// A container's alternatives after a value.
#[derive(Clone)]
enum Valued {
    Unchanged,
    Changed(Alternatives),
}

impl Frame {
    /// The frame after an opening bracket.
    pub fn open(parent: Option<&Arc<Self>>, kind: Kinds, cx: &mut Context) -> Option<Self> {
        let automaton = cx.automaton;
        let is_recorded = parent.is_some_and(|parent| parent.records_children(automaton));
        let alternatives = cx.cached(
            cache_id_of(parent),
            || Query::StartValue(kind),
            |cx| Self::first_alternatives(kind, &candidates_of(kind, parent, cx)?, is_recorded, cx),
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
        };
        if is_recorded {
            frame.drop_exhausted(cx);
        }
        (!frame.alternatives.is_empty()).then_some(frame)
    }

    /// What the container tells its parent, if it may close now.
    pub fn close(&self, cx: &mut Context) -> Option<FinishedValue<'static>> {
        cx.cached(self.alternatives.cache_id(), || Query::Close, |cx| self.closed(cx))
    }

    /// The values that may come next: an array's next item, or the value of an object's latest key.
    #[inline]
    pub fn candidates(&self, cx: &mut Context) -> Candidates {
        let mut candidates = Candidates::new();
        for alternative in self.alternatives.iter() {
            self.push_candidates(alternative, &mut candidates, cx);
        }
        if candidates.len() > 1 {
            candidates.sort_by_key(|candidate| candidate.node);
            candidates.dedup();
        }
        candidates
    }

    /// The slots of an object's rule that the next key may use.
    #[inline]
    pub fn key_slots(&self, alternative: &Alternative, cx: &mut Context) -> Bits {
        let rule = cx.automaton.object(alternative.rule);
        let next = rule.next_slots(&alternative.registers);
        if rule.is_plain() && alternative.excluded.is_empty() {
            return next;
        }
        next.iter().filter(|&slot| self.can_use(alternative, slot, cx)).collect()
    }

    /// Whether a comma may come.
    pub fn can_go_on(&self, cx: &mut Context) -> bool {
        let goes_on = |alternative: &Alternative, cx: &mut Context| {
            if !self.is_object {
                return self.has_candidate(alternative, cx);
            }
            let rule = cx.automaton.object(alternative.rule);
            let is_plain = rule.is_plain() && alternative.excluded.is_empty();
            let next = rule.next_slots(&alternative.registers);
            next.iter().any(|slot| is_plain || self.can_use(alternative, slot, cx))
        };
        let any = |cx: &mut Context| self.alternatives.iter().any(|a| goes_on(a, cx)).then_some(());
        cx.cached(self.alternatives.cache_id(), || Query::GoOn, any).is_some()
    }

    /// The frame after an object's key.
    pub fn after_key(&self, finished: &FinishedValue, cx: &mut Context) -> Option<Self> {
        let query = || finished.query(true);
        let Keyed { alternatives, is_free } =
            cx.cached(self.alternatives.cache_id(), query, |cx| self.keyed(finished, cx))?;
        let mut frame = self.with_alternatives(alternatives);
        if is_free || frame.recording.is_some() {
            let key =
                finished.value.clone().or_else(|| finished.word.cloned().map(Value::String))?;
            if is_free {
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
        finished: &FinishedValue,
        cx: &mut Context,
    ) -> Option<Arc<Self>> {
        let automaton = cx.automaton;
        let compares_items = self.compares_items(automaton);
        let is_repeat = match finished.value.as_ref().filter(|_| compares_items) {
            Some(item) if finished.kind == Kinds::STRING && finished.word.is_none() => {
                cx.repeats_string(&self.earlier, item)
            }
            item => item.is_some_and(|item| cx.is_excluded(&self.earlier, item)),
        };
        let query = || finished.query(false);
        let changed = cx.cached(self.alternatives.cache_id(), query, |cx| {
            self.valued(finished, is_repeat, cx)
        })?;
        let alternatives = match changed {
            Valued::Changed(alternatives) => alternatives,
            Valued::Unchanged if self.records_children(automaton) => self.alternatives.clone(),
            Valued::Unchanged => return Some(self.clone()),
        };
        let mut frame = self.with_alternatives(alternatives);
        if let Some(value) =
            finished.value.as_ref().filter(|_| compares_items || self.recording.is_some())
        {
            frame.record_value(value, compares_items, cx);
            // The value was read so as to leave its one goal viable. With several, look again.
            if self.alternatives.len() > 1
                || self.choices(&self.alternatives[0], automaton).len() > 1
            {
                frame.drop_exhausted(cx);
            }
        }
        (!frame.alternatives.is_empty()).then(|| Arc::new(frame))
    }

    /// Whether each child must report its value.
    #[inline]
    pub fn records_children(&self, automaton: &Automaton) -> bool {
        self.recording.is_some() || self.compares_items(automaton)
    }

    /// Whether this is an array for which it matters if an item repeats.
    #[inline]
    pub fn compares_items(&self, automaton: &Automaton) -> bool {
        !self.is_object
            && self.alternatives.cache_id().is_none()
            && any_compares_items(&self.alternatives, automaton)
    }

    pub(super) fn with_alternatives(&self, alternatives: Alternatives) -> Self {
        Self {
            parent: self.parent.clone(),
            is_object: self.is_object,
            depth: self.depth,
            outer_bytes: self.outer_bytes,
            alternatives,
            earlier: self.earlier.clone(),
            recording: self.recording.clone(),
        }
    }

    pub(super) fn has_candidate(&self, alternative: &Alternative, cx: &mut Context) -> bool {
        let mut candidates = Candidates::new();
        self.push_candidates(alternative, &mut candidates, cx);
        !candidates.is_empty()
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
                    Alternative {
                        rule,
                        slot: SlotId(0),
                        registers,
                        excluded: candidate.excluded.clone(),
                    }
                }));
            }
            let has_history = is_recorded || !is_object && any_compares_items(&list, automaton);
            Alternatives::new(list, !has_history, automaton)
        };
        let is_crowd = candidates.iter().map(|candidate| rules_of(candidate).len()).sum::<usize>()
            >= MANY_ALTERNATIVES;
        let grammar = automaton.cache.as_ref().filter(|_| is_crowd && !is_recorded);
        let query =
            || Query::Open(kind, candidates.iter().map(|candidate| candidate.node).collect());
        cx.cached(grammar.map(|(_, number)| *number), query, start)
    }

    fn closed(&self, cx: &mut Context) -> Option<FinishedValue<'static>> {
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

    #[inline]
    fn keyed(&self, finished: &FinishedValue, cx: &mut Context) -> Option<Keyed> {
        let automaton = cx.automaton;
        let (mut list, mut is_free) = (SmallVec::new(), false);
        for alternative in self.alternatives.iter() {
            let rule = automaton.object(alternative.rule);
            let slot = match finished.index_in(rule.names, automaton) {
                Some(slot) => Some(slot).filter(|_| finished.is_fixed_spelling),
                None => {
                    let is_read = |&class: &RuleId| {
                        finished.rules.contains(&automaton.string(class).canonical)
                    };
                    rule.classes.iter().position(is_read).map(|class| rule.named() + class)
                }
            };
            let is_next = |&slot: &usize| rule.next_slots(&alternative.registers).contains(slot);
            let Some(slot) = slot.filter(is_next) else { continue };
            let next = alternative.after_key(slot, automaton);
            // With a record, goals depend on the key, which the caller has yet to add.
            if rule.is_plain() || self.recording.is_some() || self.has_candidate(&next, cx) {
                is_free |= slot >= rule.named();
                list.push(next);
            }
        }
        Some(Keyed {
            alternatives: Alternatives::new(
                list,
                self.alternatives.cache_id().is_some(),
                automaton,
            )?,
            is_free,
        })
    }

    #[inline]
    fn valued(
        &self,
        finished: &FinishedValue,
        is_repeat: bool,
        cx: &mut Context,
    ) -> Option<Valued> {
        let automaton = cx.automaton;
        let (mut list, mut is_changed) = (SmallVec::new(), false);
        for alternative in self.alternatives.iter() {
            let choices = self.choices(alternative, automaton).iter();
            let held = choices.filter(|choice| finished.is_in(choice.node, automaton));
            let satisfied = held.fold(None, |satisfied: Option<Bits>, choice| {
                let mut satisfied = satisfied.unwrap_or_default();
                satisfied.union_with(&choice.satisfies);
                Some(satisfied)
            });
            let registers = satisfied.and_then(|satisfied| {
                self.after_satisfying(alternative, &satisfied, is_repeat, cx)
            });
            is_changed |= registers.as_ref() != Some(&alternative.registers);
            list.extend(registers.map(|registers| alternative.with_registers(registers)));
        }
        if !is_changed {
            return Some(Valued::Unchanged);
        }
        Alternatives::new(list, self.alternatives.cache_id().is_some(), automaton)
            .map(Valued::Changed)
    }

    #[inline]
    fn choices<'a>(&self, alternative: &Alternative, automaton: &'a Automaton) -> &'a [SlotChoice] {
        match self.is_object {
            true => &automaton.object(alternative.rule).slots[alternative.slot.index()].choices,
            false => automaton.array(alternative.rule).choices(&alternative.registers),
        }
    }

    #[inline]
    fn push_candidates(
        &self,
        alternative: &Alternative,
        candidates: &mut Candidates,
        cx: &mut Context,
    ) {
        let automaton = cx.automaton;
        let (is_plain, is_unique) = match self.is_object {
            true => (automaton.object(alternative.rule).is_plain(), false),
            false => {
                let rule = automaton.array(alternative.rule);
                (rule.counters.is_empty(), rule.repeats == Repeats::Forbidden)
            }
        };
        for choice in self.choices(alternative, automaton) {
            if is_plain && !is_unique && alternative.excluded.is_empty() {
                candidates.push(Candidate { node: choice.node, excluded: ValueSet::default() });
            } else if let Some(registers) =
                self.after_satisfying(alternative, &choice.satisfies, false, cx)
            {
                candidates.extend(self.unique_candidate(
                    &alternative.with_registers(registers),
                    choice.node,
                    is_unique,
                    cx,
                ));
            }
        }
    }

    /// The progress after a value that carries `satisfied`, if the container can then be completed.
    #[inline]
    fn after_satisfying(
        &self,
        alternative: &Alternative,
        satisfied: &Bits,
        is_repeat: bool,
        cx: &mut Context,
    ) -> Option<Registers> {
        if self.is_object {
            let rule = cx.automaton.object(alternative.rule);
            let mut next = alternative.registers.clone();
            next.satisfied.union_with(satisfied);
            (rule.is_plain()
                || cx.search(|fuel| rule.stays_feasible(&next, alternative.slot.index(), fuel))?)
            .then_some(next)
        } else {
            let rule = cx.automaton.array(alternative.rule);
            if is_repeat && rule.repeats == Repeats::Forbidden {
                return None;
            }
            let next = rule.after(&alternative.registers, satisfied, is_repeat);
            (rule.counters.is_empty()
                || cx.search(|fuel| rule.is_feasible(&next, |_| true, fuel))?)
            .then_some(next)
        }
    }

    fn can_use(&self, alternative: &Alternative, slot: usize, cx: &mut Context) -> bool {
        if alternative.excluded.is_empty() {
            return self.has_candidate(&alternative.after_key(slot, cx.automaton), cx);
        }
        self.can_differ_through(alternative, slot, cx)
    }
}

impl Drop for Frame {
    /// Unlinks in a loop: deep output must not overflow the stack.
    fn drop(&mut self) {
        let mut parent = self.parent.take();
        while let Some(mut frame) = parent.and_then(Arc::into_inner) {
            parent = frame.parent.take();
        }
    }
}

impl Weigh for Keyed {
    fn bytes(&self) -> usize {
        self.alternatives.bytes()
    }
}

impl Weigh for Valued {
    fn bytes(&self) -> usize {
        if let Self::Changed(alternatives) = self { alternatives.bytes() } else { 0 }
    }
}

/// The goals of a value of `kind` that comes next in `frame`, or as the whole document.
#[inline]
pub fn candidates_of(
    kind: Kinds,
    frame: Option<&Arc<Frame>>,
    cx: &mut Context,
) -> Option<Candidates> {
    let mut candidates = match frame {
        Some(frame) => frame.candidates(cx),
        None => smallvec![Candidate { node: cx.automaton.root, excluded: ValueSet::default() }],
    };
    candidates.retain(|candidate| cx.automaton.node(candidate.node).kinds.has(kind));
    (!candidates.is_empty()).then_some(candidates)
}

/// The number under which the frame keeps its answers, if it is a [crowd](super::crowd).
#[inline]
pub fn cache_id_of(frame: Option<&Arc<Frame>>) -> Option<u64> {
    frame?.alternatives.cache_id()
}

fn any_compares_items(alternatives: &[Alternative], automaton: &Automaton) -> bool {
    alternatives.iter().any(|each| automaton.array(each.rule).repeats != Repeats::Allowed)
}
