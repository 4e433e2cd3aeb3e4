//! Which keys an object may still take, so that it can always be closed.
//!
//! A *slot* is one named key, or one *class* of other keys, such as those that match a pattern.
//! Most rules have no [clause](Clauses) and no upper bound on their size, and for them every
//! question is a few bit operations. The others need a small search:
//!
//! ```text
//! "dependentRequired": {"card": ["cvv"]}, "maxProperties": 2
//!     after another key, "card" is refused: there would be no room for "cvv"
//! ```

use std::cmp::Ordering;

use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use super::{ClauseId, Clauses, Registers, RuleId, Slot, SlotChoice, SlotId, WordsId};
use crate::constraint::PropertyOrder;
use crate::support::{Bits, Count, Fuel, OutOfFuel};

#[derive(Clone, Debug)]
pub struct ObjectRule {
    /// The names of the first slots, one each.
    pub names: WordsId,
    /// One slot for each name, then one for each class of other keys.
    pub slots: Vec<Slot>,
    /// The string rule of each class. They are disjoint, and leave out `names`.
    pub classes: Vec<RuleId>,
    /// How many keys each class has, if any class can run out.
    pub capacities: Vec<u64>,
    /// The slots that have a value at all.
    pub usable: Bits,
    pub required: Bits,
    pub size: Count,
    pub clauses: Clauses,
    /// The slots that satisfy a clause by being absent.
    pub wanted_absent: Bits,
    pub order: PropertyOrder,
    /// The named slots in the order of their declaration. Classes come after them all.
    pub declared: Vec<SlotId>,
    /// The slots that must come before those declared after them.
    pub barriers: Bits,
}

impl ObjectRule {
    pub fn start(&self) -> Registers {
        Registers { counters: vec![0; self.capacities.len()].into(), ..Registers::default() }
    }

    /// The number of named slots.
    pub fn named(&self) -> usize {
        self.slots.len() - self.classes.len()
    }

    /// Whether no search is needed: the object can be completed after any key that is
    /// [next](Self::next_slots).
    #[inline]
    pub fn is_plain(&self) -> bool {
        self.clauses.all().is_empty()
            && self.size.max == u64::MAX
            && (self.order != PropertyOrder::Declared || self.size.min == 0)
    }

    /// The slots that are unused and whose turn it is.
    #[inline]
    pub fn next_slots(&self, registers: &Registers) -> Bits {
        if self.barriers.count_without(&registers.used_up) == 0 {
            return self.usable.without(&registers.used_up);
        }
        let mut next = Bits::default();
        for slot in self.declared.iter().map(|&slot| slot.index()) {
            if self.usable.contains(slot) && !registers.used_up.contains(slot) {
                next.insert(slot);
                if self.barriers.contains(slot) {
                    break;
                }
            }
        }
        next
    }

    /// The registers after a key of one of the [next slots](Self::next_slots), before its value.
    #[inline]
    pub fn after_key(&self, registers: &Registers, slot: usize) -> Registers {
        let mut next = registers.clone();
        if self.order == PropertyOrder::Declared {
            for &skipped in self.declared.iter().take_while(|&&other| other.index() != slot) {
                if !next.used_up.contains(skipped.index()) {
                    self.leave_out(&mut next, skipped.index());
                }
            }
        }
        self.put_in(&mut next, slot);
        next
    }

    /// Counts a key of `slot` as present, whatever the order.
    #[inline]
    pub fn put_in(&self, registers: &mut Registers, slot: usize) {
        if self.size.max != u64::MAX || registers.count < self.size.min {
            registers.count += 1;
        }
        self.use_up(registers, slot);
    }

    /// Counts a key of `slot`, which is not required, as absent for good.
    pub fn leave_out(&self, registers: &mut Registers, slot: usize) {
        registers.satisfied.union_with(&self.slots[slot].absent);
        self.use_up(registers, slot);
    }

    #[inline]
    pub fn can_close(&self, registers: &Registers) -> bool {
        self.required.count_without(&registers.used_up) == 0
            && registers.count >= self.size.min
            && self.clauses.hold(registers)
    }

    /// Whether some further keys complete the object. Only choices that `is_live` passes count.
    pub fn is_feasible(
        &self,
        registers: &Registers,
        is_live: impl Fn(&SlotChoice) -> bool + Copy,
        fuel: &mut Fuel,
    ) -> Result<bool, OutOfFuel> {
        self.search(self.clauses.all(), registers, is_live, fuel)
    }

    /// Where clauses nest, the unsatisfied ones on the shortest ways to close, the nearest first.
    /// Most other clauses belong to branches that the object need not take.
    pub fn nearest_clauses(
        &self,
        registers: &Registers,
        fuel: &mut Fuel,
    ) -> Result<SmallVec<[ClauseId; 4]>, OutOfFuel> {
        if self.clauses.nested_size() == 0 {
            return Ok(SmallVec::new());
        }
        fuel.spend(self.clauses.nested_size())?;
        let is_open = |slot: &&SlotId| !registers.used_up.contains(slot.index());
        let satisfiers = |clause| self.clauses.satisfiers(clause).iter().filter(is_open).count();
        Ok(self.clauses.wanted(self.clauses.all(), registers, satisfiers).unwrap_or_default())
    }

    /// Whether an object that could be completed still can, after a member of `slot`. Unless a size
    /// or an order ties all keys together, only that slot's group of clauses is searched.
    pub fn stays_feasible(
        &self,
        registers: &Registers,
        slot: usize,
        fuel: &mut Fuel,
    ) -> Result<bool, OutOfFuel> {
        let ties_all_keys = self.size != Count::ANY || self.order == PropertyOrder::Declared;
        let clauses = if ties_all_keys { self.clauses.all() } else { self.clauses.near(slot) };
        self.search(clauses, registers, |_| true, fuel)
    }

    /// A depth-first search for a completion. It takes every undecided key as absent, and adds one
    /// only to satisfy one of `clauses` or to reach the least size.
    fn search(
        &self,
        clauses: &[ClauseId],
        registers: &Registers,
        is_live: impl Fn(&SlotChoice) -> bool + Copy,
        fuel: &mut Fuel,
    ) -> Result<bool, OutOfFuel> {
        let mut trials = Vec::new();
        let mut tried = FxHashSet::default();
        let mut trial = registers.clone();
        loop {
            fuel.spend(10 + clauses.len() + self.clauses.nested_size() + self.slots.len() / 16)?;
            let before = trials.len();
            if self.is_solved_or_branch(clauses, &trial, is_live, &mut trials) {
                return Ok(true);
            }
            fuel.spend(10 * (trials.len() - before))?;
            if trials.len() == before {
                tried.insert(trial);
            }
            match std::iter::from_fn(|| trials.pop()).find(|trial| !tried.contains(trial)) {
                Some(next) => trial = next,
                None => return Ok(false),
            }
            // Many orders of keys lead to the same registers. Remembering those pays once a trial
            // has failed.
            if !tried.is_empty() {
                tried.insert(trial.clone());
            }
        }
    }

    /// Keeps only the choices that `keep` passes, which is given each with its slot.
    pub fn retain_choices(&mut self, keep: impl Fn(usize, &SlotChoice) -> bool) {
        for (index, slot) in self.slots.iter_mut().enumerate() {
            slot.choices.retain(|choice| keep(index, choice));
            if slot.choices.is_empty() && self.usable.contains(index) {
                self.usable.remove(index);
            }
        }
    }

    pub fn memory(&self) -> usize {
        let choices = self.slots.iter().map(|slot| slot.choices.len()).sum::<usize>();
        size_of::<Self>()
            + size_of_val(&*self.slots)
            + choices * (size_of::<SlotChoice>() + self.clauses.count() / 8)
            + self.clauses.memory()
    }

    /// Whether `trial` is a solution as it stands. If it needs another decision, pushes the ways to
    /// make that.
    fn is_solved_or_branch(
        &self,
        clauses: &[ClauseId],
        trial: &Registers,
        is_live: impl Fn(&SlotChoice) -> bool + Copy,
        trials: &mut Vec<Registers>,
    ) -> bool {
        let least = trial.count + self.required.count_without(&trial.used_up);
        if least > self.size.max {
            return false;
        }
        let live = |slot: usize| self.slots[slot].choices.iter().filter(move |c| is_live(c));
        let is_open = |slot: &usize| !trial.used_up.contains(*slot) && live(*slot).next().is_some();
        let with = |slot: usize, choice: &SlotChoice| {
            let mut next = trial.clone();
            self.put_in(&mut next, slot);
            next.satisfied.union_with(&choice.satisfies);
            next
        };
        let satisfiers = |clause: ClauseId| {
            self.clauses.satisfiers(clause).iter().map(|&s| s.index()).filter(is_open)
        };

        if let Some(wanted) = self.clauses.wanted(clauses, trial, |it| satisfiers(it).count()) {
            // The last trial is the first to be tried.
            for &clause in wanted.iter().rev() {
                for slot in satisfiers(clause) {
                    let helpful = live(slot).filter(|it| it.satisfies.contains(clause.index()));
                    trials.extend(helpful.map(|choice| with(slot, choice)));
                }
            }
            return false;
        }
        if least >= self.size.min {
            return true;
        }

        // More keys are needed. Those that no clause wants absent are free to add.
        let (mut free, mut risky) = (trial.count, Vec::new());
        for slot in self.usable.iter().filter(is_open) {
            if self.wanted_absent.contains(slot) && !self.required.contains(slot) {
                risky.push(slot);
            } else {
                free = free.saturating_add(self.keys_left(trial, slot));
            }
        }
        if free < self.size.min && self.size.min - free <= risky.len() as u64 {
            let mut without = trial.clone();
            self.leave_out(&mut without, risky[0]);
            trials.push(without);
            trials.extend(live(risky[0]).map(|choice| with(risky[0], choice)));
        }
        free >= self.size.min
    }

    /// How many more keys an available slot can take. `u64::MAX` is no bound.
    fn keys_left(&self, registers: &Registers, slot: usize) -> u64 {
        match slot.checked_sub(self.named()) {
            None => 1,
            Some(class) => {
                self.capacities.get(class).map_or(u64::MAX, |all| all - registers.counters[class])
            }
        }
    }

    #[inline]
    fn use_up(&self, registers: &mut Registers, slot: usize) {
        match (slot.cmp(&self.named()), self.keys_left(registers, slot)) {
            (_, u64::MAX) => {}
            (Ordering::Less, _) => registers.used_up.insert(slot),
            (_, left) => {
                registers.counters[slot - self.named()] += 1;
                if left == 1 {
                    registers.used_up.insert(slot);
                }
            }
        }
    }
}
