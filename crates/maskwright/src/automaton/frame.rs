//! The stack: one immutable frame for each open array or object.
//!
//! A step makes a new frame and shares the rest, so a fork or a rollback is a pointer move.

use std::ops::Range;
use std::sync::Arc;

use smallvec::{SmallVec, smallvec};

use super::census::RECORDED_DEPTH;
use super::value::{Part, Value, ValueSet};
use super::{Automaton, Bits, Choice, Context, NodeId, Progress, Repeats, RuleId};
use crate::limits::Limit;
use crate::schema::term::{Kinds, Text};

#[derive(Clone, Debug)]
pub struct Frame {
    pub parent: Option<Arc<Frame>>,
    pub is_object: bool,
    /// 1 for the outermost container.
    pub depth: u32,
    /// Never empty.
    pub alternatives: SmallVec<[Alternative; 1]>,
    /// An object's keys that some rule does not name, or an array's items if repeats matter.
    pub earlier: ValueSet,
    /// What the container holds so far, if it is part of an item that is compared with others.
    pub record: Option<Arc<Record>>,
}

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

/// What a finished value tells its container.
#[derive(Default)]
pub struct Found<'a> {
    pub kind: Kinds,
    /// The rules of that kind that it satisfied, sorted.
    pub rules: SmallVec<[RuleId; 4]>,
    /// A string's text, if it is one of the words that its goals name.
    pub word: Option<&'a Text>,
    /// Whether a string is spelt as fixed text may be.
    pub is_fixed_spelling: bool,
    /// The value itself, where the container asked for it.
    pub value: Option<Value>,
}

impl Found<'_> {
    pub fn is_in(&self, id: NodeId, automaton: &Automaton) -> bool {
        let node = automaton.node(id);
        let any_of = |rules: &Range<RuleId>| {
            let first = self.rules.partition_point(|&rule| rule < rules.start);
            self.rules.get(first).is_some_and(|rule| rules.contains(rule))
        };
        match self.kind {
            Kinds::NUMBER => any_of(&node.numbers),
            Kinds::ARRAY => any_of(&node.arrays),
            Kinds::OBJECT => any_of(&node.objects),
            Kinds::STRING => {
                node.strings.iter().any(|&rule| self.satisfies(rule, automaton))
                    || self.is_fixed_spelling && self.index_in(node.words, automaton).is_some()
            }
            keyword => node.kinds.has(keyword),
        }
    }

    fn satisfies(&self, string: RuleId, automaton: &Automaton) -> bool {
        let rule = automaton.string(string);
        self.rules.contains(&rule.reader) && self.index_in(rule.except, automaton).is_none()
    }

    fn index_in(&self, words: u32, automaton: &Automaton) -> Option<usize> {
        automaton.find_word(words, self.word?)
    }
}

impl Frame {
    /// The frame after an opening bracket.
    pub fn open(
        parent: Option<&Arc<Self>>,
        is_object: bool,
        goals: &[Goal],
        cx: &mut Context,
    ) -> Option<Self> {
        let automaton = cx.automaton;
        let mut alternatives = SmallVec::<[Alternative; 1]>::new();
        for goal in goals {
            let node = automaton.node(goal.node);
            for rule in if is_object { node.objects.clone() } else { node.arrays.clone() } {
                let progress = match is_object {
                    true => automaton.object(rule).start(),
                    false => automaton.array(rule).start(),
                };
                alternatives.push(Alternative {
                    rule,
                    slot: 0,
                    progress,
                    rivals: goal.taken.clone(),
                });
            }
        }
        if alternatives.is_empty() {
            return None;
        }
        let depth = parent.map_or(0, |parent| parent.depth) + 1;
        let record = parent.filter(|parent| parent.records_children(automaton)).map(|parent| {
            let depth = parent.record.as_ref().map_or(0, |record| record.depth) + 1;
            Arc::new(Record { depth, ..Record::default() })
        });
        if depth > automaton.output_depth
            || record.as_ref().is_some_and(|r| r.depth > RECORDED_DEPTH)
        {
            return cx.exceed(Limit::OutputDepth);
        }
        let earlier = ValueSet::default();
        let mut frame =
            Self { parent: parent.cloned(), is_object, depth, alternatives, earlier, record };
        if frame.record.is_some() {
            frame.drop_exhausted(cx);
        }
        (!frame.alternatives.is_empty()).then_some(frame)
    }

    /// What the container tells its parent, if it may close now.
    pub fn close(&self, cx: &mut Context) -> Option<Found<'static>> {
        let automaton = cx.automaton;
        let kind = if self.is_object { Kinds::OBJECT } else { Kinds::ARRAY };
        let mut found = Found { kind, ..Found::default() };
        for alternative in &self.alternatives {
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

    /// The values that may come next: an array's next item, or the value of an object's latest key.
    #[inline]
    pub fn goals(&self, cx: &mut Context) -> Goals {
        let mut goals = Goals::new();
        for alternative in &self.alternatives {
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
        self.alternatives.iter().any(|alternative| {
            if !self.is_object {
                return self.has_goal(alternative, cx);
            }
            let rule = cx.automaton.object(alternative.rule);
            let is_plain = rule.is_plain() && alternative.rivals.is_empty();
            let next = rule.next_slots(&alternative.progress);
            next.iter().any(|slot| is_plain || self.can_use(alternative, slot, cx))
        })
    }

    /// The frame after an object's key.
    pub fn after_key(&self, found: &Found, cx: &mut Context) -> Option<Self> {
        let automaton = cx.automaton;
        let mut alternatives = SmallVec::new();
        let mut is_free = false;
        for alternative in &self.alternatives {
            let rule = automaton.object(alternative.rule);
            let slot = match found.index_in(rule.names, automaton) {
                Some(slot) => Some(slot).filter(|_| found.is_fixed_spelling),
                None => {
                    let is_read =
                        |&class: &RuleId| found.rules.contains(&automaton.string(class).reader);
                    rule.classes.iter().position(is_read).map(|class| rule.named() + class)
                }
            };
            if let Some(slot) =
                slot.filter(|&slot| rule.next_slots(&alternative.progress).contains(slot))
            {
                is_free |= slot >= rule.named();
                alternatives.push(alternative.after_key(slot, automaton));
            }
        }
        if alternatives.is_empty() {
            return None;
        }
        let mut frame = self.with_alternatives(alternatives);
        if is_free || frame.record.is_some() {
            let key = found.value.clone().or_else(|| found.word.cloned().map(Value::String))?;
            if is_free {
                if !matches!(key, Value::Guess(_)) && cx.is_taken(&frame.earlier, &key) {
                    return None;
                }
                frame.earlier.insert(key.clone());
            }
            frame.record_key(key);
        }
        let is_plain = |alternative: &Alternative| automaton.object(alternative.rule).is_plain();
        if frame.record.is_some() || !frame.alternatives.iter().all(is_plain) {
            let viable =
                frame.alternatives.iter().filter(|alternative| frame.has_goal(alternative, cx));
            frame.alternatives = viable.cloned().collect();
        }
        (!frame.alternatives.is_empty()).then_some(frame)
    }

    /// The frame after an item or a key's value. Often nothing changes, and the frame is shared.
    pub fn after_value(self: &Arc<Self>, found: &Found, cx: &mut Context) -> Option<Arc<Self>> {
        let automaton = cx.automaton;
        let compares_items = self.compares_items(automaton);
        let item = found.value.as_ref().filter(|_| compares_items);
        // A guess stands only for strings that differ from those that its reader was told of.
        let is_repeat = item.is_some_and(|item| {
            !matches!(item, Value::Guess(_)) && cx.is_taken(&self.earlier, item)
        });

        let mut alternatives = SmallVec::<[Alternative; 1]>::new();
        let mut is_changed = compares_items || self.record.is_some();
        for alternative in &self.alternatives {
            let held = self
                .choices(alternative, automaton)
                .iter()
                .filter(|c| found.is_in(c.node, automaton));
            let marks = held.fold(None, |marks: Option<Bits>, choice| {
                let mut marks = marks.unwrap_or_default();
                marks.union_with(&choice.marks);
                Some(marks)
            });
            let progress =
                marks.and_then(|marks| self.after_marks(alternative, &marks, is_repeat, cx));
            is_changed |= progress.as_ref() != Some(&alternative.progress);
            alternatives.extend(progress.map(|progress| alternative.with_progress(progress)));
        }
        if !is_changed {
            return Some(self.clone());
        }
        let mut frame = self.with_alternatives(alternatives);
        if let Some(value) = &found.value {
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
            && self.alternatives.iter().any(|a| automaton.array(a.rule).repeats != Repeats::Allowed)
    }

    pub(super) fn with_alternatives(&self, alternatives: SmallVec<[Alternative; 1]>) -> Self {
        Self {
            parent: self.parent.clone(),
            is_object: self.is_object,
            depth: self.depth,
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
            (rule.is_plain() || cx.search(|budget| rule.is_feasible(&next, |_| true, budget))?)
                .then_some(next)
        } else {
            let rule = cx.automaton.array(alternative.rule);
            if is_repeat && rule.repeats == Repeats::Forbidden {
                return None;
            }
            let next = rule.after(&alternative.progress, marks, is_repeat);
            (rule.counters.is_empty()
                || cx.search(|budget| rule.is_feasible(&next, |_| true, budget))?)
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

/// The goals of the value that comes next in `frame`, or of the whole document.
#[inline]
pub fn goals_in(frame: Option<&Arc<Frame>>, cx: &mut Context) -> Goals {
    match (frame, cx.automaton.root) {
        (Some(frame), _) => frame.goals(cx),
        (None, Some(node)) => smallvec![Goal { node, taken: ValueSet::default() }],
        (None, None) => Goals::new(),
    }
}
