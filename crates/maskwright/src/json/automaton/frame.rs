//! The stack: one immutable frame for each open array or object.
//!
//! A step makes a new frame and shares the rest, so a fork or a rollback is a pointer move.

use std::sync::Arc;

use smallvec::{SmallVec, smallvec};

use super::census::RECORDED_DEPTH;
use super::crowd::{Alternatives, CROWD, Question};
use super::found::Found;
use super::value::{Part, Value, ValueSet};
use super::{Automaton, Choice, Context, NodeId, Progress, Repeats, RuleId};
use crate::error::{Limit, OPEN_BYTES};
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
    pub record: Option<Arc<Record>>,
}

/// One array or object rule that the container may still satisfy.
#[derive(Clone, Debug)]
pub struct Alternative {
    pub rule: RuleId,
    /// The slot of an object's latest key.
    pub slot: u32,
    pub progress: Progress,
    /// Values that the whole container must not equal.
    pub rivals: ValueSet,
}

#[derive(Clone, Debug, Default)]
pub struct Record {
    /// The latest first.
    pub parts: rpds::ListSync<Part>,
    /// The latest key of an object.
    pub key: Text,
    pub has_guessed_key: bool,
    pub depth: usize,
}

/// Values that may come next: those of a node, less the taken ones.
#[derive(Clone, Debug, PartialEq)]
pub struct Goal {
    pub node: NodeId,
    pub taken: ValueSet,
}

pub type Goals = SmallVec<[Goal; 2]>;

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
        let alternatives = cx.ask(
            number_of(parent),
            || Question::StartValue(kind),
            |cx| Self::first_alternatives(kind, &goals_of(kind, parent, cx)?, is_recorded, cx),
        )?;
        let depth = parent.map_or(0, |parent| parent.depth) + 1;
        let outer_bytes = parent.map_or(0, |parent| {
            parent.outer_bytes + size_of::<Self>() + parent.alternatives.bytes()
        });
        let record = parent.filter(|_| is_recorded).map(|parent| {
            let depth = parent.record.as_ref().map_or(0, |record| record.depth) + 1;
            Arc::new(Record { depth, ..Record::default() })
        });
        if depth > automaton.output_depth
            || outer_bytes > OPEN_BYTES
            || record.as_ref().is_some_and(|r| r.depth > RECORDED_DEPTH)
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
            record,
        };
        if is_recorded {
            frame.drop_exhausted(cx);
        }
        (!frame.alternatives.is_empty()).then_some(frame)
    }

    /// What the container tells its parent, if it may close now.
    pub fn close(&self, cx: &mut Context) -> Option<Found<'static>> {
        cx.ask(self.alternatives.number(), || Question::Close, |cx| self.closed(cx))
    }

    /// The values that may come next: an array's next item, or the value of an object's latest key.
    #[inline]
    pub fn goals(&self, cx: &mut Context) -> Goals {
        let mut goals = Goals::new();
        for alternative in self.alternatives.iter() {
            self.push_goals(alternative, &mut goals, cx);
        }
        if goals.len() > 1 {
            goals.sort_by_key(|goal| goal.node);
            goals.dedup();
        }
        goals
    }

    /// The slots of an object's rule that the next key may use.
    #[inline]
    pub fn key_slots(&self, alternative: &Alternative, cx: &mut Context) -> Bits {
        let rule = cx.automaton.object(alternative.rule);
        let next = rule.next_slots(&alternative.progress);
        if rule.is_plain() && alternative.rivals.is_empty() {
            return next;
        }
        next.iter().filter(|&slot| self.can_use(alternative, slot, cx)).collect()
    }

    /// Whether a comma may come.
    pub fn can_go_on(&self, cx: &mut Context) -> bool {
        let goes_on = |alternative: &Alternative, cx: &mut Context| {
            if !self.is_object {
                return self.has_goal(alternative, cx);
            }
            let rule = cx.automaton.object(alternative.rule);
            let is_plain = rule.is_plain() && alternative.rivals.is_empty();
            let next = rule.next_slots(&alternative.progress);
            next.iter().any(|slot| is_plain || self.can_use(alternative, slot, cx))
        };
        let any = |cx: &mut Context| self.alternatives.iter().any(|a| goes_on(a, cx)).then_some(());
        cx.ask(self.alternatives.number(), || Question::GoOn, any).is_some()
    }

    /// The frame after an object's key.
    pub fn after_key(&self, found: &Found, cx: &mut Context) -> Option<Self> {
        let question = || Question::after(true, found);
        let Keyed { alternatives, is_free } =
            cx.ask(self.alternatives.number(), question, |cx| self.keyed(found, cx))?;
        let mut frame = self.with_alternatives(alternatives);
        if is_free || frame.record.is_some() {
            let key = found.value.clone().or_else(|| found.word.cloned().map(Value::String))?;
            if is_free {
                if cx.repeats_string(&frame.earlier, &key) {
                    return None;
                }
                frame.earlier.insert(key.clone());
            }
            frame.record_key(key);
        }
        if frame.record.is_some() {
            let viable = frame.alternatives.iter().filter(|each| frame.has_goal(each, cx));
            frame.alternatives = Alternatives::Plain(viable.cloned().collect());
        }
        (!frame.alternatives.is_empty()).then_some(frame)
    }

    /// The frame after an item or a key's value. Often nothing changes, and the frame is shared.
    pub fn after_value(self: &Arc<Self>, found: &Found, cx: &mut Context) -> Option<Arc<Self>> {
        let automaton = cx.automaton;
        let compares_items = self.compares_items(automaton);
        let is_repeat = match found.value.as_ref().filter(|_| compares_items) {
            Some(item) if found.kind == Kinds::STRING && found.word.is_none() => {
                cx.repeats_string(&self.earlier, item)
            }
            item => item.is_some_and(|item| cx.is_taken(&self.earlier, item)),
        };
        let question = || Question::after(false, found);
        let changed =
            cx.ask(self.alternatives.number(), question, |cx| self.valued(found, is_repeat, cx))?;
        let alternatives = match changed {
            Valued::Changed(alternatives) => alternatives,
            Valued::Unchanged if self.records_children(automaton) => self.alternatives.clone(),
            Valued::Unchanged => return Some(self.clone()),
        };
        let mut frame = self.with_alternatives(alternatives);
        if let Some(value) =
            found.value.as_ref().filter(|_| compares_items || self.record.is_some())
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
        self.record.is_some() || self.compares_items(automaton)
    }

    /// Whether this is an array for which it matters if an item repeats.
    #[inline]
    pub fn compares_items(&self, automaton: &Automaton) -> bool {
        !self.is_object
            && self.alternatives.number().is_none()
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
            record: self.record.clone(),
        }
    }

    pub(super) fn has_goal(&self, alternative: &Alternative, cx: &mut Context) -> bool {
        let mut goals = Goals::new();
        self.push_goals(alternative, &mut goals, cx);
        !goals.is_empty()
    }

    fn first_alternatives(
        kind: Kinds,
        goals: &[Goal],
        is_recorded: bool,
        cx: &mut Context,
    ) -> Option<Alternatives> {
        let automaton = cx.automaton;
        let is_object = kind == Kinds::OBJECT;
        let rules_of = |goal: &Goal| {
            let node = automaton.node(goal.node);
            if is_object { node.objects.clone() } else { node.arrays.clone() }
        };
        let start = |cx: &mut Context| {
            let mut list = SmallVec::new();
            for goal in goals {
                list.extend(rules_of(goal).map(|rule| {
                    let progress = match is_object {
                        true => automaton.object(rule).start(),
                        false => automaton.array(rule).start(),
                    };
                    Alternative { rule, slot: 0, progress, rivals: goal.taken.clone() }
                }));
            }
            let has_history = is_recorded || !is_object && any_compares_items(&list, automaton);
            cx.gather(list, !has_history)
        };
        let is_crowd = goals.iter().map(|goal| rules_of(goal).len()).sum::<usize>() >= CROWD;
        let grammar = automaton.answers.as_ref().filter(|_| is_crowd && !is_recorded);
        let question = || Question::Open(kind, goals.iter().map(|goal| goal.node).collect());
        cx.ask(grammar.map(|(_, number)| *number), question, start)
    }

    fn closed(&self, cx: &mut Context) -> Option<Found<'static>> {
        let automaton = cx.automaton;
        let kind = if self.is_object { Kinds::OBJECT } else { Kinds::ARRAY };
        let mut found = Found { kind, ..Found::default() };
        for alternative in self.alternatives.iter() {
            let can_close = match self.is_object {
                true => automaton.object(alternative.rule).can_close(&alternative.progress),
                false => automaton.array(alternative.rule).can_close(&alternative.progress),
            };
            if !can_close {
                continue;
            }
            if self.record.is_some() {
                let value = found.value.get_or_insert_with(|| self.value_with(&[]));
                if cx.is_taken(&alternative.rivals, value) {
                    continue;
                }
            }
            found.rules.push(alternative.rule);
        }
        found.rules.sort_unstable();
        (!found.rules.is_empty()).then_some(found)
    }

    #[inline]
    fn keyed(&self, found: &Found, cx: &mut Context) -> Option<Keyed> {
        let automaton = cx.automaton;
        let (mut list, mut is_free) = (SmallVec::new(), false);
        for alternative in self.alternatives.iter() {
            let rule = automaton.object(alternative.rule);
            let slot = match found.index_in(rule.names, automaton) {
                Some(slot) => Some(slot).filter(|_| found.is_fixed_spelling),
                None => {
                    let is_read =
                        |&class: &RuleId| found.rules.contains(&automaton.string(class).reader);
                    rule.classes.iter().position(is_read).map(|class| rule.named() + class)
                }
            };
            let is_next = |&slot: &usize| rule.next_slots(&alternative.progress).contains(slot);
            let Some(slot) = slot.filter(is_next) else { continue };
            let next = alternative.after_key(slot, automaton);
            // With a record, goals depend on the key, which the caller has yet to add.
            if rule.is_plain() || self.record.is_some() || self.has_goal(&next, cx) {
                is_free |= slot >= rule.named();
                list.push(next);
            }
        }
        Some(Keyed {
            alternatives: cx.gather(list, self.alternatives.number().is_some())?,
            is_free,
        })
    }

    #[inline]
    fn valued(&self, found: &Found, is_repeat: bool, cx: &mut Context) -> Option<Valued> {
        let automaton = cx.automaton;
        let (mut list, mut is_changed) = (SmallVec::new(), false);
        for alternative in self.alternatives.iter() {
            let choices = self.choices(alternative, automaton).iter();
            let held = choices.filter(|choice| found.is_in(choice.node, automaton));
            let marks = held.fold(None, |marks: Option<Bits>, choice| {
                let mut marks = marks.unwrap_or_default();
                marks.union_with(&choice.marks);
                Some(marks)
            });
            let progress =
                marks.and_then(|marks| self.after_marks(alternative, &marks, is_repeat, cx));
            is_changed |= progress.as_ref() != Some(&alternative.progress);
            list.extend(progress.map(|progress| alternative.with_progress(progress)));
        }
        if !is_changed {
            return Some(Valued::Unchanged);
        }
        cx.gather(list, self.alternatives.number().is_some()).map(Valued::Changed)
    }

    #[inline]
    fn choices<'a>(&self, alternative: &Alternative, automaton: &'a Automaton) -> &'a [Choice] {
        match self.is_object {
            true => &automaton.object(alternative.rule).slots[alternative.slot as usize].choices,
            false => automaton.array(alternative.rule).choices(&alternative.progress),
        }
    }

    #[inline]
    fn push_goals(&self, alternative: &Alternative, goals: &mut Goals, cx: &mut Context) {
        let automaton = cx.automaton;
        let (is_plain, is_unique) = match self.is_object {
            true => (automaton.object(alternative.rule).is_plain(), false),
            false => {
                let rule = automaton.array(alternative.rule);
                (rule.counters.is_empty(), rule.repeats == Repeats::Forbidden)
            }
        };
        for choice in self.choices(alternative, automaton) {
            if is_plain && !is_unique && alternative.rivals.is_empty() {
                goals.push(Goal { node: choice.node, taken: ValueSet::default() });
            } else if let Some(progress) = self.after_marks(alternative, &choice.marks, false, cx) {
                goals.extend(self.distinct_goal(
                    &alternative.with_progress(progress),
                    choice.node,
                    is_unique,
                    cx,
                ));
            }
        }
    }

    /// The progress after a value that carries `marks`, if the container can then be completed.
    #[inline]
    fn after_marks(
        &self,
        alternative: &Alternative,
        marks: &Bits,
        is_repeat: bool,
        cx: &mut Context,
    ) -> Option<Progress> {
        if self.is_object {
            let rule = cx.automaton.object(alternative.rule);
            let mut next = alternative.progress.clone();
            next.marks.union_with(marks);
            (rule.is_plain()
                || cx.search(|fuel| rule.stays_feasible(&next, alternative.slot as usize, fuel))?)
            .then_some(next)
        } else {
            let rule = cx.automaton.array(alternative.rule);
            if is_repeat && rule.repeats == Repeats::Forbidden {
                return None;
            }
            let next = rule.after(&alternative.progress, marks, is_repeat);
            (rule.counters.is_empty()
                || cx.search(|fuel| rule.is_feasible(&next, |_| true, fuel))?)
            .then_some(next)
        }
    }

    fn can_use(&self, alternative: &Alternative, slot: usize, cx: &mut Context) -> bool {
        if alternative.rivals.is_empty() {
            return self.has_goal(&alternative.after_key(slot, cx.automaton), cx);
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

impl Alternative {
    pub(super) fn after_key(&self, slot: usize, automaton: &Automaton) -> Self {
        let progress = automaton.object(self.rule).after_key(&self.progress, slot);
        Self { slot: slot as u32, ..self.with_progress(progress) }
    }

    #[inline]
    fn with_progress(&self, progress: Progress) -> Self {
        Self { rule: self.rule, slot: self.slot, progress, rivals: self.rivals.clone() }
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
pub fn goals_of(kind: Kinds, frame: Option<&Arc<Frame>>, cx: &mut Context) -> Option<Goals> {
    let mut goals = match frame {
        Some(frame) => frame.goals(cx),
        None => smallvec![Goal { node: cx.automaton.root, taken: ValueSet::default() }],
    };
    goals.retain(|goal| cx.automaton.node(goal.node).kinds.has(kind));
    (!goals.is_empty()).then_some(goals)
}

/// The number under which the frame keeps its answers, if it is a [crowd](super::crowd).
#[inline]
pub fn number_of(frame: Option<&Arc<Frame>>) -> Option<u64> {
    frame?.alternatives.number()
}

fn any_compares_items(alternatives: &[Alternative], automaton: &Automaton) -> bool {
    alternatives.iter().any(|each| automaton.array(each.rule).repeats != Repeats::Allowed)
}
