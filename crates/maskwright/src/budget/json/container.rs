//! The cheapest members or items with which an object or an array can be closed.

use super::Costs;
use crate::budget::NEVER;
use crate::json::automaton::{
    Automaton, ClauseId, NodeId, ObjectRule, Registers, RuleId, SlotChoice,
};
use crate::support::{Bits, Fuel, OutOfFuel};

#[derive(Clone, Copy, PartialEq)]
pub enum Container {
    Object(RuleId),
    Array(RuleId),
}

/// One more member or item.
pub struct Move {
    /// An object's slot.
    pub slot: usize,
    pub node: NodeId,
    pub after: Registers,
    /// With its key and its comma.
    pub cost: u64,
}

/// Plans within one container.
#[derive(Clone, Copy)]
pub struct ContainerCloser<'a> {
    pub automaton: &'a Automaton,
    pub costs: &'a Costs,
    pub container: Container,
    /// Only cheaper values are used. That keeps a recursive schema from going in circles.
    pub below: u64,
}

impl Container {
    #[inline]
    pub fn new(is_object: bool, rule: RuleId) -> Self {
        if is_object { Self::Object(rule) } else { Self::Array(rule) }
    }

    /// All the rules of a node for arrays and objects.
    pub fn of_node(node: NodeId, automaton: &Automaton) -> impl Iterator<Item = Self> + use<> {
        let node = automaton.node(node);
        node.arrays.iter().map(Self::Array).chain(node.objects.iter().map(Self::Object))
    }

    pub fn start(self, automaton: &Automaton) -> Registers {
        match self {
            Self::Object(rule) => automaton.object(rule).start(),
            Self::Array(rule) => automaton.array(rule).start(),
        }
    }

    /// Every choice, with its slot.
    pub fn choices(self, automaton: &Automaton) -> impl Iterator<Item = (usize, &SlotChoice)> {
        let (of_object, of_array) = match self {
            Self::Object(rule) => (&automaton.object(rule).slots[..], &[][..]),
            Self::Array(rule) => (&[][..], &automaton.array(rule).slots[..]),
        };
        let slots = of_object.iter().map(|slot| &slot.choices).chain(of_array).enumerate();
        slots.flat_map(|(slot, choices)| choices.iter().map(move |choice| (slot, choice)))
    }
}

impl Costs {
    /// The cheapest member of a slot, of those whose value costs less than `below`.
    pub(super) fn least_member(&self, rule: &ObjectRule, slot: usize, below: u64) -> u64 {
        let values = rule.slots[slot].choices.iter().map(|choice| self.of(choice.node).least);
        let value = values.filter(|&least| least < below).min().unwrap_or(NEVER);
        value.saturating_add(self.key(rule, slot, 0)).saturating_add(2)
    }
}

impl ContainerCloser<'_> {
    /// The cost from here to the closing bracket, without it.
    pub fn rest(self, registers: &Registers, fuel: &mut Fuel) -> Result<u64, OutOfFuel> {
        let (mut registers, mut cost) = (registers.clone(), 0u64);
        let object = match self.container {
            Container::Object(rule) => Some(self.automaton.object(rule)),
            Container::Array(_) => None,
        };
        if let Some(rule) = object.filter(|rule| rule.is_plain()) {
            fuel.spend(1 + rule.slots.len() / 4)?;
            for slot in rule.required.without(&registers.used_up).iter() {
                cost = cost.saturating_add(self.costs.least_member(rule, slot, self.below));
                rule.put_in(&mut registers, slot);
            }
        }
        let mut last_node = None;
        while cost < NEVER && !self.can_close(&registers) {
            let Some(next) = self.next(&registers, |_| true, fuel)? else { return Ok(NEVER) };
            // Keys that nothing asks for cannot make up for a value that is not live.
            if let Some(rule) = object
                && !rule.required.contains(next.slot)
                && registers.count >= rule.size.min
                && registers.satisfied == next.after.satisfied
            {
                return Ok(NEVER);
            }
            let run = self.run(&registers, &next);
            cost = cost.saturating_add(next.cost.saturating_mul(run).min(NEVER / 4));
            registers = next.after;
            registers.count += run - 1;
            // The shortest item is the same each time.
            if let Container::Array(rule) = self.container
                && last_node.replace(next.node) == Some(next.node)
            {
                self.automaton.array(rule).note_repeat(&mut registers);
            }
        }
        Ok(cost)
    }

    pub fn can_close(self, registers: &Registers) -> bool {
        match self.container {
            Container::Object(rule) => self.automaton.object(rule).can_close(registers),
            Container::Array(rule) => self.automaton.array(rule).can_close(registers),
        }
    }

    /// The move that does most towards closing, for the least cost, among the slots that are open.
    pub fn next(
        self,
        registers: &Registers,
        is_open: impl Fn(usize) -> bool,
        fuel: &mut Fuel,
    ) -> Result<Option<Move>, OutOfFuel> {
        let mut ranked = Vec::new();
        match self.container {
            Container::Object(rule) => {
                let rule = self.automaton.object(rule);
                let slots = rule.next_slots(registers);
                // The order of required keys costs nothing, so most steps need no ranking.
                let required = slots.iter().find(|&it| rule.required.contains(it) && is_open(it));
                let slots = match required.filter(|_| rule.is_plain()) {
                    Some(slot) => Bits::from_iter([slot]),
                    None => slots,
                };
                let wanted = rule.nearest_clauses(registers, fuel)?;
                for slot in slots.iter().filter(|&slot| is_open(slot)) {
                    ranked.extend(rule.slots[slot].choices.iter().map(|choice| {
                        let mends = |clause| !rule.clauses.is_met(ClauseId::new(clause), registers);
                        let is_wanted =
                            |&clause: &ClauseId| choice.satisfies.contains(clause.index());
                        let idleness = (
                            !rule.required.contains(slot),
                            wanted.iter().position(is_wanted).unwrap_or(usize::MAX),
                            !choice.satisfies.iter().any(mends),
                        );
                        (idleness, slot, choice)
                    }));
                }
            }
            Container::Array(rule) => {
                let rule = self.automaton.array(rule);
                let mends = |mark: usize| registers.counters[mark] < rule.counters[mark].min;
                let each = rule.choices(registers).iter();
                ranked.extend(each.map(|it| ((false, 0, !it.satisfies.iter().any(mends)), 0, it)))
            }
        }
        fuel.spend(4 + 2 * ranked.len())?;
        ranked.sort_by_cached_key(|&(idleness, slot, choice)| (idleness, self.cost(slot, choice)));
        for (_, slot, choice) in ranked {
            let keyed = match self.container {
                Container::Object(rule) => &self.automaton.object(rule).after_key(registers, slot),
                Container::Array(_) => registers,
            };
            if let found @ Some(_) = self.with_value(keyed, slot, choice, fuel)? {
                return Ok(found);
            }
        }
        Ok(None)
    }

    /// The cost up to the closing bracket, with this value for an array's next item or for the key of
    /// `slot` that an object has just taken.
    pub fn through(
        self,
        registers: &Registers,
        slot: usize,
        choice: &SlotChoice,
        fuel: &mut Fuel,
    ) -> Result<u64, OutOfFuel> {
        let Some(next) = self.with_value(registers, slot, choice, fuel)? else { return Ok(NEVER) };
        Ok(self.costs.of(choice.node).least.saturating_add(self.rest(&next.after, fuel)?))
    }

    /// That of a member or an item, with its comma.
    fn cost(self, slot: usize, choice: &SlotChoice) -> u64 {
        self.costs.of(choice.node).least.saturating_add(match self.container {
            Container::Object(rule) => {
                self.costs.key(self.automaton.object(rule), slot, 0).saturating_add(2)
            }
            Container::Array(_) => 1,
        })
    }

    fn with_value(
        self,
        keyed: &Registers,
        slot: usize,
        choice: &SlotChoice,
        fuel: &mut Fuel,
    ) -> Result<Option<Move>, OutOfFuel> {
        let is_live = |choice: &SlotChoice| self.costs.of(choice.node).least < self.below;
        if !is_live(choice) {
            return Ok(None);
        }
        let (after, is_feasible) = match self.container {
            Container::Object(rule) => {
                let (rule, mut after) = (self.automaton.object(rule), keyed.clone());
                after.satisfied.union_with(&choice.satisfies);
                let is_feasible = rule.is_plain() || rule.is_feasible(&after, is_live, fuel)?;
                (after, is_feasible)
            }
            Container::Array(rule) => {
                let rule = self.automaton.array(rule);
                let after = rule.after(keyed, &choice.satisfies, false);
                let is_feasible = rule.is_plain() || rule.is_feasible(&after, is_live, fuel)?;
                (after, is_feasible)
            }
        };
        let cost = self.cost(slot, choice);
        Ok(is_feasible.then_some(Move { slot, node: choice.node, after, cost }))
    }

    /// How many times in a row a move serves only to reach the least size. A minimum of a billion is
    /// then one step.
    fn run(self, before: &Registers, next: &Move) -> u64 {
        let least = match self.container {
            Container::Object(rule) => Some(self.automaton.object(rule))
                .filter(|rule| next.slot >= rule.named() && rule.capacities.is_empty())
                .map_or(0, |rule| rule.size.min),
            Container::Array(rule) => Some(self.automaton.array(rule))
                .filter(|rule| before.count >= rule.prefix_len())
                .map_or(0, |rule| rule.length.min),
        };
        let only_counts =
            before.satisfied == next.after.satisfied && before.counters == next.after.counters;
        if only_counts { least.saturating_sub(before.count).max(1) } else { 1 }
    }
}
