//! The cheapest members or items with which an object or an array can be closed.

use super::Costs;
use super::costs::NEVER;
use crate::json::automaton::{
    ArrayRule, Automaton, ClauseId, NodeId, ObjectRule, Registers, Repeats, RuleId, SlotChoice,
};
use crate::support::{Bits, Fuel, OutOfFuel};

#[derive(Clone, Copy)]
pub enum Container<'a> {
    Object(&'a ObjectRule),
    Array(&'a ArrayRule),
}

/// One more member or item.
pub struct Move {
    /// An object's slot.
    pub slot: usize,
    pub node: NodeId,
    pub after: Registers,
    /// With its key and its comma.
    pub bytes: u64,
}

/// Plans within one container.
#[derive(Clone, Copy)]
pub struct ContainerCloser<'a> {
    pub automaton: &'a Automaton,
    pub costs: &'a Costs,
    pub container: Container<'a>,
    /// Only values with fewer bytes are used. That keeps a recursive schema from going in circles.
    pub below: u64,
}

impl<'a> Container<'a> {
    pub fn new(is_object: bool, rule: RuleId, automaton: &'a Automaton) -> Self {
        match is_object {
            true => Self::Object(automaton.object(rule)),
            false => Self::Array(automaton.array(rule)),
        }
    }

    /// All the rules of a node for objects and arrays.
    pub fn of_node(node: NodeId, automaton: &'a Automaton) -> impl Iterator<Item = (RuleId, Self)> {
        let node = automaton.node(node);
        let rules = [(false, node.arrays), (true, node.objects)].into_iter();
        rules.flat_map(move |(is_object, rules)| {
            rules.iter().map(move |rule| (rule, Self::new(is_object, rule, automaton)))
        })
    }

    pub fn start(self) -> Registers {
        match self {
            Self::Object(rule) => rule.start(),
            Self::Array(rule) => rule.start(),
        }
    }

    pub fn can_close(self, registers: &Registers) -> bool {
        match self {
            Self::Object(rule) => rule.can_close(registers),
            Self::Array(rule) => rule.can_close(registers),
        }
    }

    /// Every choice, with its slot.
    pub fn choices(self) -> impl Iterator<Item = (usize, &'a SlotChoice)> {
        let (of_object, of_array) = match self {
            Self::Object(rule) => (&rule.slots[..], &[][..]),
            Self::Array(rule) => (&[][..], &rule.slots[..]),
        };
        let slots = of_object.iter().map(|slot| &slot.choices).chain(of_array).enumerate();
        slots.flat_map(|(slot, choices)| choices.iter().map(move |choice| (slot, choice)))
    }
}

impl ContainerCloser<'_> {
    /// The bytes from here to the closing bracket, without it.
    pub fn rest(self, registers: &Registers, fuel: &mut Fuel) -> Result<u64, OutOfFuel> {
        let (mut registers, mut bytes) = (registers.clone(), 0u64);
        if let Container::Object(rule) = self.container
            && rule.is_plain()
            && registers.count + rule.required.count_without(&registers.used_up) >= rule.size.min
        {
            fuel.spend(1 + rule.slots.len() / 4)?;
            let lacking = rule.required.without(&registers.used_up);
            let member = |slot: usize| {
                let choices = rule.slots[slot].choices.iter().filter(|c| self.is_live(c));
                choices.map(|choice| self.bytes(slot, choice)).min().unwrap_or(NEVER)
            };
            return Ok(lacking.iter().map(member).fold(0, u64::saturating_add));
        }
        let mut last_node = None;
        while !self.container.can_close(&registers) {
            let Some(next) = self.next(&registers, fuel)? else { return Ok(NEVER) };
            // Keys that nothing asks for cannot make up for a value that is not live.
            if let Container::Object(rule) = self.container
                && !rule.required.contains(next.slot)
                && registers.count >= rule.size.min
                && registers.satisfied == next.after.satisfied
            {
                return Ok(NEVER);
            }
            let run = self.run(&registers, &next);
            bytes = bytes.saturating_add(next.bytes.saturating_mul(run));
            registers = next.after;
            registers.count += run - 1;
            // The shortest item is the same each time.
            if let Container::Array(rule) = self.container
                && last_node.replace(next.node) == Some(next.node)
            {
                rule.note_repeat(&mut registers);
            }
        }
        Ok(bytes)
    }

    /// The move that does most towards closing, for the fewest bytes.
    pub fn next(self, registers: &Registers, fuel: &mut Fuel) -> Result<Option<Move>, OutOfFuel> {
        let mut ranked = Vec::new();
        match self.container {
            Container::Object(rule) => {
                let slots = rule.next_slots(registers);
                // The order of required keys costs nothing, so most steps need no ranking.
                let required = slots.iter().find(|&slot| rule.required.contains(slot));
                let slots = match required.filter(|_| rule.is_plain()) {
                    Some(slot) => Bits::from_iter([slot]),
                    None => slots,
                };
                let wanted = rule.nearest_clauses(registers, fuel)?;
                for slot in slots.iter() {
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
            Container::Array(rule) => ranked.extend(rule.choices(registers).iter().map(|choice| {
                let mends = |mark: usize| registers.counters[mark] < rule.counters[mark].min;
                ((false, 0, !choice.satisfies.iter().any(mends)), 0, choice)
            })),
        }
        fuel.spend(4 + 2 * ranked.len())?;
        ranked.sort_by_cached_key(|&(idleness, slot, choice)| (idleness, self.bytes(slot, choice)));
        for (_, slot, choice) in ranked {
            let keyed = match self.container {
                Container::Object(rule) => &rule.after_key(registers, slot),
                Container::Array(_) => registers,
            };
            if let found @ Some(_) = self.with_value(keyed, slot, choice, fuel)? {
                return Ok(found);
            }
        }
        Ok(None)
    }

    /// The value for an array's next item, or for the key of `slot` that an object has just taken,
    /// and the bytes from there to the closing bracket.
    pub fn value(
        self,
        registers: &Registers,
        slot: usize,
        fuel: &mut Fuel,
    ) -> Result<Option<(u64, NodeId)>, OutOfFuel> {
        let choices = match self.container {
            Container::Object(rule) => &rule.slots[slot].choices,
            Container::Array(rule) => rule.choices(registers),
        };
        let mut best = None;
        for choice in choices {
            if let Some(Move { node, after, .. }) =
                self.with_value(registers, slot, choice, fuel)?
            {
                let bytes = self.costs.least(node).saturating_add(self.rest(&after, fuel)?);
                best = best.into_iter().chain([(bytes, node)]).min();
            }
        }
        Ok(best)
    }

    /// The bytes of a member or an item, with its comma.
    pub fn bytes(self, slot: usize, choice: &SlotChoice) -> u64 {
        let value = self.costs.least(choice.node);
        let more = match self.container {
            Container::Object(rule) => self.costs.key(rule, slot, self.automaton),
            Container::Array(rule) if rule.repeats == Repeats::Forbidden && rule.length.min > 1 => {
                self.costs.to_differ(choice.node)
            }
            Container::Array(_) => 0,
        };
        value.saturating_add(more).saturating_add(1)
    }

    fn with_value(
        self,
        keyed: &Registers,
        slot: usize,
        choice: &SlotChoice,
        fuel: &mut Fuel,
    ) -> Result<Option<Move>, OutOfFuel> {
        if !self.is_live(choice) {
            return Ok(None);
        }
        let is_live = |choice: &SlotChoice| self.is_live(choice);
        let (after, is_feasible) = match self.container {
            Container::Object(rule) => {
                let mut after = keyed.clone();
                after.satisfied.union_with(&choice.satisfies);
                let is_feasible = rule.is_plain() || rule.is_feasible(&after, is_live, fuel)?;
                (after, is_feasible)
            }
            Container::Array(rule) => {
                let after = rule.after(keyed, &choice.satisfies, false);
                let is_feasible = rule.is_plain() || rule.is_feasible(&after, is_live, fuel)?;
                (after, is_feasible)
            }
        };
        let bytes = self.bytes(slot, choice);
        Ok(is_feasible.then_some(Move { slot, node: choice.node, after, bytes }))
    }

    /// How many times in a row a move serves only to reach the least size. A minimum of a billion is
    /// then one step.
    fn run(self, before: &Registers, next: &Move) -> u64 {
        let least = match self.container {
            Container::Object(rule) if next.slot >= rule.named() && rule.capacities.is_empty() => {
                rule.size.min
            }
            Container::Array(rule) if before.count >= rule.prefix_len() => rule.length.min,
            _ => 0,
        };
        let only_counts =
            before.satisfied == next.after.satisfied && before.counters == next.after.counters;
        if only_counts { least.saturating_sub(before.count).max(1) } else { 1 }
    }

    fn is_live(self, choice: &SlotChoice) -> bool {
        self.costs.least(choice.node) < self.below
    }
}
