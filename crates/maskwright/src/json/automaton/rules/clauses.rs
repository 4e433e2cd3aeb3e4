//! Conditions that span an object's keys, such as `dependentRequired` or a negated object.
//!
//! A *clause* is a disjunction, as in a SAT formula. A slot satisfies it by being absent, or by
//! being present with a value from certain of its choices.
//!
//! ```text
//! "dependentRequired": {"card": ["cvv"]}    -->  "cvv" is present, or "card" is absent
//! ```
//!
//! A clause also holds where all the clauses of one of its *conjunctions* do. That keeps a chain of
//! `oneOf`s linear, though as flat clauses it would be exponential.

use std::cmp::Reverse;

use smallvec::{SmallVec, smallvec};

use super::{ClauseId, ConjunctionId, Registers, Slot, SlotId};
use crate::support::Bits;

/// The ways to satisfy one clause.
#[derive(Clone, Debug, Default)]
pub struct ClauseSlots {
    /// The slots with a choice that satisfies it.
    pub satisfiers: Vec<SlotId>,
    /// The slots that satisfy it by being absent.
    pub if_absent: Vec<SlotId>,
    pub conjunctions: Vec<ConjunctionId>,
}

/// The clauses, in groups that share no slot, so that a key can affect only its own group.
#[derive(Clone, Debug, Default)]
pub struct Clauses {
    pub(super) list: Vec<ClauseSlots>,
    /// The clauses of each conjunction. They mention only earlier conjunctions.
    pub(super) conjunctions: Vec<Vec<ClauseId>>,
    /// How many clauses and conjunctions the conjunctions mention, and so the work to judge them.
    nested_size: usize,
    /// The clauses that must hold, group by group.
    grouped: Vec<ClauseId>,
    /// For each slot, its group's range in `grouped`.
    group_of: Vec<(u32, u32)>,
}

/// What keeps some clauses from all holding.
#[derive(Clone, Copy)]
struct Need {
    /// The unsatisfied one with the fewest `ways`, which bounds how many slots can help to satisfy
    /// it.
    clause: ClauseId,
    ways: usize,
    /// About how many keys they all need.
    keys: usize,
}

impl Clauses {
    /// `nested` has the conjunctions of each clause. The first `required` clauses must hold.
    pub fn new(
        nested: Vec<Vec<ConjunctionId>>,
        required: usize,
        conjunctions: Vec<Vec<ClauseId>>,
        slots: &[Slot],
    ) -> Self {
        let count = nested.len();
        if count == 0 {
            return Self::default();
        }
        let mentions = |slot: &Slot| {
            let present = slot.choices.iter().flat_map(|choice| choice.satisfies.iter());
            Vec::from_iter(present.map(|c| (c, true)).chain(slot.absent.iter().map(|c| (c, false))))
        };
        let mentions = Vec::from_iter(slots.iter().map(mentions));
        let mut list = Vec::from_iter(
            nested
                .into_iter()
                .map(|conjunctions| ClauseSlots { conjunctions, ..ClauseSlots::default() }),
        );
        for (slot, mentions) in (0..).map(SlotId).zip(&mentions) {
            for &(clause, is_present) in mentions {
                let ClauseSlots { satisfiers, if_absent, .. } = &mut list[clause];
                let slots = if is_present { satisfiers } else { if_absent };
                slots.extend((slots.last() != Some(&slot)).then_some(slot));
            }
        }

        let (mut grouped, mut group_of) = (Vec::new(), vec![(0, 0); slots.len()]);
        let (mut is_grouped, mut is_placed) = (vec![false; count], vec![false; slots.len()]);
        // All that has to do with conjunctions is one group.
        let is_tied = |&clause: &usize| clause >= required || !list[clause].conjunctions.is_empty();
        let mut tied = Vec::from_iter((0..count).filter(is_tied));
        for first in 0..required {
            let (start, mut members, mut stack) = (grouped.len() as u32, Vec::new(), vec![first]);
            while let Some(clause) = stack.pop() {
                if std::mem::replace(&mut is_grouped[clause], true) {
                    continue;
                }
                grouped.extend((clause < required).then_some(ClauseId::new(clause)));
                if is_tied(&clause) {
                    stack.append(&mut tied);
                }
                for &slot in list[clause].satisfiers.iter().chain(&list[clause].if_absent) {
                    if !std::mem::replace(&mut is_placed[slot.index()], true) {
                        members.push(slot.index());
                        stack.extend(mentions[slot.index()].iter().map(|mention| mention.0));
                    }
                }
            }
            members.into_iter().for_each(|slot| group_of[slot] = (start, grouped.len() as u32));
        }
        let size = |&clause: &ClauseId| 1 + list[clause.index()].conjunctions.len();
        let nested_size = conjunctions.iter().flatten().map(size).sum();
        Self { list, conjunctions, nested_size, grouped, group_of }
    }

    /// How many clauses there are, nested ones included.
    pub fn count(&self) -> usize {
        self.list.len()
    }

    pub fn nested_size(&self) -> usize {
        self.nested_size
    }

    /// The clauses that must hold.
    #[inline]
    pub fn all(&self) -> &[ClauseId] {
        &self.grouped
    }

    /// The group that `slot` bears on.
    pub fn near(&self, slot: usize) -> &[ClauseId] {
        self.group_of
            .get(slot)
            .map_or(&[], |&(start, end)| &self.grouped[start as usize..end as usize])
    }

    pub fn satisfiers(&self, clause: ClauseId) -> &[SlotId] {
        &self.list[clause.index()].satisfiers
    }

    /// Whether every clause that must hold does, if no further optional key comes.
    #[inline]
    pub fn hold(&self, registers: &Registers) -> bool {
        self.list.is_empty() || self.wanted(self.all(), registers, |_| 0).is_none()
    }

    /// `None` if `clauses` all hold. Otherwise some further key must satisfy one of the clauses
    /// returned, the most promising first. `satisfiers` counts the slots that can still satisfy a
    /// clause.
    pub fn wanted(
        &self,
        clauses: &[ClauseId],
        registers: &Registers,
        satisfiers: impl Fn(ClauseId) -> usize + Copy,
    ) -> Option<SmallVec<[ClauseId; 4]>> {
        let mut needs = Vec::with_capacity(self.conjunctions.len());
        for clauses in &self.conjunctions {
            needs.push(self.need(clauses, registers, &needs, satisfiers));
        }
        let mut stack: SmallVec<[Need; 4]> =
            smallvec![self.need(clauses, registers, &needs, satisfiers)?];
        let (mut wanted, mut seen) = (SmallVec::new(), Bits::default());
        while let Some(Need { clause, ways, .. }) = stack.pop() {
            if ways == 0 || seen.contains(clause.index()) {
                continue;
            }
            seen.insert(clause.index());
            wanted.push(clause);
            let (start, nested) = (stack.len(), &self.list[clause.index()].conjunctions);
            stack.extend(nested.iter().filter_map(|&conjunction| needs[conjunction.index()]));
            stack[start..].sort_unstable_by_key(|need| Reverse(need.keys));
        }
        Some(wanted)
    }

    /// Whether a slot satisfies the clause, if no further optional key comes.
    #[inline]
    pub fn is_met(&self, clause: ClauseId, registers: &Registers) -> bool {
        let may_stay_away = |&slot: &SlotId| !registers.used_up.contains(slot.index());
        registers.satisfied.contains(clause.index())
            || self.list[clause.index()].if_absent.iter().any(may_stay_away)
    }

    pub fn memory(&self) -> usize {
        let of_clause = |clause: &ClauseSlots| {
            4 * (1 + clause.satisfiers.len() + clause.if_absent.len() + clause.conjunctions.len())
        };
        size_of_val(&*self.list)
            + size_of_val(&*self.group_of)
            + size_of_val(&*self.conjunctions)
            + 4 * self.nested_size
            + self.list.iter().map(of_clause).sum::<usize>()
    }

    /// `None` if the clauses all hold. `needs` has the answer for each conjunction that they mention.
    #[inline]
    fn need(
        &self,
        clauses: &[ClauseId],
        registers: &Registers,
        needs: &[Option<Need>],
        satisfiers: impl Fn(ClauseId) -> usize,
    ) -> Option<Need> {
        let of_clause = |&clause: &ClauseId| {
            let ways = satisfiers(clause);
            let own = Need { clause, ways, keys: if ways > 0 { 1 } else { usize::MAX } };
            self.list[clause.index()].conjunctions.iter().try_fold(own, |own, &conjunction| {
                let Need { ways, keys, .. } = needs[conjunction.index()]?;
                Some(Need { clause, ways: own.ways.saturating_add(ways), keys: own.keys.min(keys) })
            })
        };
        let unmet = clauses.iter().filter(|&&clause| !self.is_met(clause, registers));
        unmet.filter_map(of_clause).reduce(|a, b| Need {
            keys: a.keys.saturating_add(b.keys),
            ..if b.ways < a.ways { b } else { a }
        })
    }
}
