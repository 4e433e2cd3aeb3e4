//! Conditions that span an object's keys, such as `dependentRequired` or a negated object. A slot
//! meets a clause by being absent, or through one of its choices.

use super::{Progress, Slot};

#[derive(Clone, Debug, Default)]
pub struct Clause {
    /// The slots with a choice that meets it.
    pub menders: Vec<u32>,
    /// The slots that meet it by being absent.
    pub absentees: Vec<u32>,
}

/// The clauses, in groups that share no slot. A key can upset only its own group.
#[derive(Clone, Debug, Default)]
pub struct Clauses {
    list: Vec<Clause>,
    /// The numbers of the clauses, group by group, and each slot's range of them.
    grouped: Vec<u32>,
    group_of: Vec<(u32, u32)>,
}

impl Clauses {
    pub fn new(count: usize, slots: &[Slot]) -> Self {
        if count == 0 {
            return Self::default();
        }
        let mentions = |slot: &Slot| {
            let marks = slot.choices.iter().flat_map(|choice| choice.marks.iter());
            Vec::from_iter(
                marks.map(|clause| (clause, true)).chain(slot.absent.iter().map(|c| (c, false))),
            )
        };
        let mentions = Vec::from_iter(slots.iter().map(mentions));
        let mut list = vec![Clause::default(); count];
        for (slot, mentions) in (0..).zip(&mentions) {
            for &(clause, mends) in mentions {
                let Clause { menders, absentees } = &mut list[clause];
                let slots = if mends { menders } else { absentees };
                slots.extend((slots.last() != Some(&slot)).then_some(slot));
            }
        }

        let (mut grouped, mut group_of) = (Vec::new(), vec![(0, 0); slots.len()]);
        let (mut is_grouped, mut is_placed) = (vec![false; count], vec![false; slots.len()]);
        for first in 0..count {
            let (start, mut members, mut stack) = (grouped.len() as u32, Vec::new(), vec![first]);
            while let Some(clause) = stack.pop() {
                if std::mem::replace(&mut is_grouped[clause], true) {
                    continue;
                }
                grouped.push(clause as u32);
                for &slot in list[clause].menders.iter().chain(&list[clause].absentees) {
                    if !std::mem::replace(&mut is_placed[slot as usize], true) {
                        members.push(slot as usize);
                        stack.extend(mentions[slot as usize].iter().map(|mention| mention.0));
                    }
                }
            }
            members.into_iter().for_each(|slot| group_of[slot] = (start, grouped.len() as u32));
        }
        Self { list, grouped, group_of }
    }

    #[inline]
    pub fn all(&self) -> &[u32] {
        &self.grouped
    }

    /// The group that `slot` bears on.
    pub fn near(&self, slot: usize) -> &[u32] {
        self.group_of
            .get(slot)
            .map_or(&[], |&(start, end)| &self.grouped[start as usize..end as usize])
    }

    pub fn menders(&self, clause: u32) -> &[u32] {
        &self.list[clause as usize].menders
    }

    /// Whether a clause holds if no optional key comes any more.
    #[inline]
    pub fn is_met(&self, clause: u32, progress: &Progress) -> bool {
        let may_stay_away = |&slot: &u32| !progress.gone.contains(slot as usize);
        progress.marks.contains(clause as usize)
            || self.list[clause as usize].absentees.iter().any(may_stay_away)
    }

    pub fn memory(&self) -> usize {
        let of_clause = |clause: &Clause| 4 * (1 + clause.menders.len() + clause.absentees.len());
        size_of_val(&*self.list)
            + size_of_val(&*self.group_of)
            + self.list.iter().map(of_clause).sum::<usize>()
    }
}
