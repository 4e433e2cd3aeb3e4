//! Lists the values of a node, or the completions of a container, if there are only a few.
//!
//! `uniqueItems` can lead to a dead end only when everything that can still be written was written
//! before. Almost always there are far more possibilities than earlier items, and the enumerator
//! stops at the first string or object that proves it.
//!
//! ```text
//! {"enum": [1, 2, null]}, at most 8    -->  null, 1, 2
//! {"type": "string"}, at most 8        -->  TooMany
//! ```

use std::collections::{BTreeMap, BTreeSet};

use super::value::{Child, RECORDED_DEPTH, Value, ValueSet};
use super::{ArrayRule, Automaton, NodeId, ObjectRule, Registers, Repeats, RuleId, SlotChoice};
use crate::json::kinds::Kinds;
use crate::lexeme::string::DfaState;
use crate::support::{Bits, Fuel, OutOfFuel, Text, saturate};

/// Why an enumeration gave no list.
pub enum EnumerationError {
    /// There are more than were asked for.
    TooMany,
    OutOfFuel,
}

impl From<OutOfFuel> for EnumerationError {
    fn from(_: OutOfFuel) -> Self {
        Self::OutOfFuel
    }
}

pub type Enumerated<T> = Result<Vec<T>, EnumerationError>;

pub struct ValueEnumerator<'a> {
    automaton: &'a Automaton,
    fuel: &'a mut Fuel,
    /// The nodes being listed, outermost first. One that can hold itself has infinitely many
    /// values.
    open: Vec<NodeId>,
}

impl<'a> ValueEnumerator<'a> {
    pub fn new(automaton: &'a Automaton, fuel: &'a mut Fuel) -> Self {
        Self { automaton, fuel, open: Vec::new() }
    }

    /// The values of a node, if there are at most `most`.
    pub fn values(&mut self, id: NodeId, most: usize) -> Enumerated<Value> {
        if self.open.contains(&id) || self.open.len() > RECORDED_DEPTH {
            return Err(EnumerationError::TooMany);
        }
        self.open.push(id);
        let values = self.values_of_rules(id, most);
        self.open.pop();
        values
    }

    /// The lists of further items that complete an array which has `earlier`.
    pub(super) fn array_completions(
        &mut self,
        rule: &ArrayRule,
        registers: &Registers,
        earlier: &ValueSet,
        most: usize,
    ) -> Enumerated<Vec<Child>> {
        if rule.repeats == Repeats::Required {
            return Err(EnumerationError::TooMany);
        }
        let is_unique = rule.repeats == Repeats::Forbidden;
        let mut completions = Vec::new();
        let mut partials = vec![(registers.clone(), Vec::<Child>::new())];
        while let Some((registers, items)) = partials.pop() {
            for choice in rule.choices(&registers) {
                let next = rule.after(&registers, &choice.satisfies, false);
                if !rule.is_feasible(&next, |_| true, self.fuel)? {
                    continue;
                }
                let used = if is_unique { earlier.size_class() + items.len() } else { 0 };
                for value in self.values(choice.node, most + used)? {
                    self.fuel.spend(4 + 4 * items.len())?;
                    let child = (Text::default(), value);
                    if !is_unique || !(earlier.contains(&child.1) || items.contains(&child)) {
                        partials.push((next.clone(), [&items[..], &[child]].concat()));
                    }
                }
            }
            if rule.can_close(&registers) {
                completions.push(items);
            }
            // Each partial completion leads to at least one completion of its own.
            at_most(completions.len() + partials.len(), most)?;
        }
        Ok(completions)
    }

    /// The sets of further members that complete an object. `earlier` has the keys so far that the
    /// rule does not name.
    pub(super) fn object_completions(
        &mut self,
        rule: &ObjectRule,
        registers: &Registers,
        earlier: &ValueSet,
        most: usize,
    ) -> Enumerated<Vec<Child>> {
        let mut open_slots = Vec::new();
        for slot in rule.usable.without(&registers.used_up).iter() {
            let mut next = registers.clone();
            rule.put_in(&mut next, slot);
            // Choices may overlap, and a value satisfies the clauses of all that hold it.
            let mut values = BTreeMap::<Value, Bits>::new();
            for choice in &rule.slots[slot].choices {
                if self.is_feasible_with(rule, &next, choice)? {
                    for value in self.values(choice.node, most)? {
                        values.entry(value).or_default().union_with(&choice.satisfies);
                    }
                }
            }
            if !values.is_empty() {
                open_slots.push((slot, self.unused_keys(rule, slot, earlier, most)?, values));
            }
        }

        let mut partials = vec![(registers.clone(), Vec::<Child>::new())];
        for (slot, keys, values) in &open_slots {
            for key in keys {
                let mut grown = Vec::new();
                for (mut registers, members) in partials {
                    for (value, satisfies) in values {
                        self.fuel.spend(4 + 4 * members.len())?;
                        let mut next = registers.clone();
                        rule.put_in(&mut next, *slot);
                        next.satisfied.union_with(satisfies);
                        if rule.is_feasible(&next, |_| true, self.fuel)? {
                            let member = (key.clone(), value.clone());
                            grown.push((next, [&members[..], &[member]].concat()));
                        }
                    }
                    rule.leave_out(&mut registers, *slot);
                    if !rule.required.contains(*slot)
                        && rule.is_feasible(&registers, |_| true, self.fuel)?
                    {
                        grown.push((registers, members));
                    }
                    at_most(grown.len(), most)?;
                }
                partials = grown;
            }
        }
        Ok(partials.into_iter().map(|(_, members)| members).collect())
    }

    fn values_of_rules(&mut self, id: NodeId, most: usize) -> Enumerated<Value> {
        let automaton = self.automaton;
        let node = automaton.node(id);
        let mut values = BTreeSet::new();
        self.fuel.spend(10)?;
        for &rule in &node.strings {
            values.extend(self.strings(rule, most)?.into_iter().map(Value::String));
        }
        for rule in node.numbers.iter() {
            let numbers = automaton.number(rule).members(most).ok_or(EnumerationError::TooMany)?;
            values.extend(numbers.into_iter().map(Value::Number));
        }
        let words = automaton.words(node.words);
        at_most(words.len(), most)?;
        values.extend(words.iter().cloned().map(Value::String));
        let constants = [
            (Kinds::NULL, Value::Null),
            (Kinds::TRUE, Value::Boolean(true)),
            (Kinds::FALSE, Value::Boolean(false)),
        ];
        values.extend(constants.into_iter().filter(|(kind, _)| node.kinds.has(*kind)).map(|k| k.1));
        for rule in node.objects.iter().map(|rule| automaton.object(rule)) {
            let completions =
                self.object_completions(rule, &rule.start(), &ValueSet::default(), most)?;
            values.extend(completions.into_iter().map(|members| Value::container(true, members)));
        }
        for rule in node.arrays.iter().map(|rule| automaton.array(rule)) {
            let completions =
                self.array_completions(rule, &rule.start(), &ValueSet::default(), most)?;
            values.extend(completions.into_iter().map(|items| Value::container(false, items)));
        }
        self.fuel.spend(4 * values.len())?;
        at_most(values.len(), most)?;
        Ok(values.into_iter().collect())
    }

    /// The strings of a rule, unless there are more than `most`.
    pub(super) fn strings(&mut self, id: RuleId, most: usize) -> Enumerated<Text> {
        let rule = self.automaton.string(id);
        let with_exceptions = most + self.automaton.words(rule.except).len();
        if rule.language.has_more_than(DfaState::START, 0, with_exceptions as u64, self.fuel)? {
            return Err(EnumerationError::TooMany);
        }
        let strings =
            rule.language.completions(DfaState::START, 0, with_exceptions, self.fuel)?.into_iter();
        let kept = strings.filter(|text| self.automaton.find_word(rule.except, text).is_none());
        Ok(kept.map(Text::from).collect())
    }

    fn unused_keys(
        &mut self,
        rule: &ObjectRule,
        slot: usize,
        earlier: &ValueSet,
        most: usize,
    ) -> Enumerated<Text> {
        let Some(class) = slot.checked_sub(rule.named()) else {
            return Ok(vec![self.automaton.words(rule.names)[slot].clone()]);
        };
        // A completion may need many keys of the class at once, so ask for enough beyond those.
        let needed = saturate(rule.size.min);
        let enough = (most + earlier.size_class() + rule.clauses.count()).saturating_add(needed);
        let mut keys = self.strings(rule.classes[class], enough.min(usize::MAX / 2))?;
        keys.retain(|key| !earlier.contains(&Value::String(key.clone())));
        Ok(keys)
    }

    fn is_feasible_with(
        &mut self,
        rule: &ObjectRule,
        registers: &Registers,
        choice: &SlotChoice,
    ) -> Result<bool, OutOfFuel> {
        if rule.is_plain() {
            return Ok(true);
        }
        let mut next = registers.clone();
        next.satisfied.union_with(&choice.satisfies);
        rule.is_feasible(&next, |_| true, self.fuel)
    }
}

fn at_most(count: usize, most: usize) -> Result<(), EnumerationError> {
    if count > most { Err(EnumerationError::TooMany) } else { Ok(()) }
}
