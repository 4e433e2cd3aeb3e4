//! Finds the rules that have a value, drops the rest, and closes objects.

use super::nodes::Builder;
use super::object::Closing;
use crate::json::algebra::{Algebra, Result, UnlocatedError};
use crate::json::automaton::{
    ArrayRule, Automaton, NodeId, ObjectRule, Repeats, RuleId, RuleRange, SlotChoice,
};
use crate::json::kinds::Kinds;
use crate::support::{Bits, Count, Fuel};

/// Which nodes and rules have a value.
pub struct Liveness {
    nodes: Vec<bool>,
    arrays: Vec<bool>,
    objects: Vec<bool>,
}

impl Builder<'_> {
    pub fn finish(mut self, algebra: &mut Algebra) -> Result<Automaton> {
        self.meet_demands(algebra)?;
        let live = Liveness::of(&self.automaton, algebra.fuel)?;
        if !live.nodes[0] {
            algebra.at = algebra.terms.location(self.terms[live.culprit(&self.automaton).index()]);
            return Err(UnlocatedError::Unsatisfiable);
        }
        let automaton = live.prune(self.automaton, &self.closings, algebra.fuel)?;
        for (node, &term) in automaton.nodes.iter().zip(&self.terms) {
            if node.arrays.iter().any(|rule| may_not_repeat_in_time(automaton.array(rule))) {
                algebra.at = algebra.terms.location(term);
                return Err(UnlocatedError::Unsupported {
                    reason: "negating `uniqueItems` asks for a repeated item, which cannot be promised in an array with an upper bound",
                    hint: "use `anyOf` instead of `oneOf`, or move `uniqueItems` out of the negated schema",
                });
            }
        }
        Ok(automaton)
    }
}

impl Liveness {
    /// The least fixpoint. Children mostly come after their parents, so it goes backwards.
    pub fn of(automaton: &Automaton, fuel: &mut Fuel) -> Result<Self> {
        let mut live = Self {
            nodes: automaton.nodes.iter().map(|node| node.kinds != Kinds::NONE).collect(),
            arrays: vec![false; automaton.arrays.len()],
            objects: vec![false; automaton.objects.len()],
        };
        let mut has_grown = true;
        while std::mem::take(&mut has_grown) {
            fuel.spend(automaton.nodes.len())?;
            for (id, node) in automaton.nodes.iter().enumerate().rev() {
                for rule in node.arrays.iter() {
                    if !live.arrays[rule.index()] && live.has_array(automaton.array(rule), fuel)? {
                        live.arrays[rule.index()] = true;
                        has_grown |= !std::mem::replace(&mut live.nodes[id], true);
                    }
                }
                for rule in node.objects.iter() {
                    if !live.objects[rule.index()]
                        && has_object(automaton.object(rule), |choice| live.has(choice), fuel)?
                    {
                        live.objects[rule.index()] = true;
                        has_grown |= !std::mem::replace(&mut live.nodes[id], true);
                    }
                }
            }
        }
        Ok(live)
    }

    /// The automaton without what is dead. Nodes keep their numbers.
    pub fn prune(
        &self,
        mut automaton: Automaton,
        closings: &[Option<Closing>],
        fuel: &mut Fuel,
    ) -> Result<Automaton> {
        for rule in &mut automaton.objects {
            rule.retain_choices(|_, choice| self.has(choice));
        }
        let is_live = |&(rule, _): &(usize, _)| self.objects[rule];
        let closings = closings.iter().enumerate().filter(is_live);
        let closings = closings.filter_map(|(rule, closing)| Some((rule, closing.as_ref()?)));
        close_objects(&mut automaton, closings, fuel)?;
        let (mut arrays, mut objects) = (RuleId(0), RuleId(0));
        for node in &mut automaton.nodes {
            node.arrays = renumber(node.arrays, &self.arrays, &mut arrays);
            node.objects = renumber(node.objects, &self.objects, &mut objects);
            for (kind, rules) in [(Kinds::ARRAY, &node.arrays), (Kinds::OBJECT, &node.objects)] {
                node.kinds = if rules.is_empty() { node.kinds } else { node.kinds.or(kind) };
            }
        }
        automaton.arrays.iter_mut().for_each(|rule| self.prune_array(rule));
        retain(&mut automaton.arrays, &self.arrays);
        retain(&mut automaton.objects, &self.objects);
        Ok(automaton)
    }

    pub fn prune_array(&self, rule: &mut ArrayRule) {
        rule.slots.iter_mut().for_each(|choices| choices.retain(|choice| self.has(choice)));
        if let Some(index) = rule.slots.iter().position(|choices| choices.is_empty()) {
            rule.length.max = rule.length.max.min(index as u64);
        }
    }

    fn has(&self, choice: &SlotChoice) -> bool {
        self.nodes[choice.node.index()]
    }

    fn has_array(&self, rule: &ArrayRule, fuel: &mut Fuel) -> Result<bool> {
        let is_trivial = rule.length.min == 0 && rule.counters.is_empty();
        Ok(is_trivial || rule.is_feasible(&rule.start(), |choice| self.has(choice), fuel)?)
    }

    /// Follows what the dead root needs, down to the node that is dead in itself.
    fn culprit(&self, automaton: &Automaton) -> NodeId {
        let mut path = Bits::default();
        let mut id = automaton.root;
        loop {
            path.insert(id.index());
            let node = automaton.node(id);
            let members = node
                .objects
                .iter()
                .map(|rule| automaton.object(rule))
                .flat_map(|rule| rule.required.iter().map(|slot| &rule.slots[slot].choices));
            let items = node
                .arrays
                .iter()
                .map(|rule| automaton.array(rule))
                .flat_map(|rule| rule.slots.iter().take(rule.length.min as usize));
            let dead = members
                .chain(items)
                .filter(|choices| !choices.iter().any(|choice| self.has(choice)));
            match dead.flatten().find(|choice| !path.contains(choice.node.index())) {
                Some(choice) if node.objects.len() + node.arrays.len() == 1 => id = choice.node,
                _ => return id,
            }
        }
    }
}

/// Closes these rules, which all have a value, so that each still has one.
fn close_objects<'c>(
    automaton: &mut Automaton,
    closings: impl Iterator<Item = (usize, &'c Closing)>,
    fuel: &mut Fuel,
) -> Result<()> {
    // The rules that may need a key which `required` does not name, as they were when open.
    let mut needy = Vec::new();
    for (id, closing) in closings {
        let rule = &mut automaton.objects[id];
        if rule.clauses.all().is_empty() && rule.size.min == 0 {
            rule.retain_choices(|slot, _| closing.declared.contains(slot));
        } else if let Some(closed) = narrowest(rule, closing, |_| true, fuel)? {
            needy.push((id, std::mem::replace(rule, closed), closing));
        }
    }
    // Under recursion, each key that is left may lead to another object that needs a key.
    while !needy.is_empty() {
        let live = Liveness::of(automaton, fuel)?;
        needy.retain(|&(id, ..)| !live.objects[id]);
        for (id, open, closing) in &needy {
            if let Some(wider) = narrowest(open, closing, |choice| live.has(choice), fuel)? {
                automaton.objects[*id] = wider;
            }
        }
    }
    Ok(())
}

/// Leaves out as many undeclared keys as still leaves a value: all of them, else all but those
/// that a negation names, else none. Only choices that `is_live` passes count.
fn narrowest(
    open: &ObjectRule,
    closing: &Closing,
    is_live: impl Fn(&SlotChoice) -> bool + Copy,
    fuel: &mut Fuel,
) -> Result<Option<ObjectRule>> {
    let mut named = Bits::full(open.named());
    named.union_with(&closing.declared);
    for kept in [&closing.declared, &named, &open.usable] {
        fuel.spend(open.memory() / 64)?;
        let mut rule = open.clone();
        rule.retain_choices(|slot, _| kept.contains(slot));
        if has_object(&rule, is_live, fuel)? {
            return Ok(Some(rule));
        }
    }
    Ok(None)
}

fn has_object(
    rule: &ObjectRule,
    is_live: impl Fn(&SlotChoice) -> bool + Copy,
    fuel: &mut Fuel,
) -> Result<bool> {
    fuel.spend(rule.slots.len() / 4)?;
    Ok(rule.required.iter().all(|slot| rule.slots[slot].choices.iter().any(is_live))
        && rule.is_feasible(&rule.start(), is_live, fuel)?)
}

/// Whether the rule needs a repeat, and may run out of room for one.
fn may_not_repeat_in_time(rule: &ArrayRule) -> bool {
    let is_bounded = |count: &Count| count.max != u64::MAX;
    rule.repeats == Repeats::Required
        && (is_bounded(&rule.length) || rule.counters.iter().any(is_bounded))
}

/// The numbers of a range's live rules, once the dead ones are gone.
fn renumber(rules: RuleRange, is_live: &[bool], next: &mut RuleId) -> RuleRange {
    let start = *next;
    next.0 += rules.iter().filter(|&rule| is_live[rule.index()]).count() as u32;
    RuleRange { start, end: *next }
}

fn retain<T>(rules: &mut Vec<T>, is_live: &[bool]) {
    let mut is_live = is_live.iter();
    rules.retain(|_| is_live.next() == Some(&true));
}
