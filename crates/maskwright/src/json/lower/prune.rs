//! Finds the rules that have a value, drops the rest, and closes objects.
//!
//! This is the search for a grammar's productive rules: one is *live* if it has a value whose children
//! are all live. Afterwards every choice that is left can be completed, so there are no dead ends.
//!
//! ```text
//! {"properties": {"a": {"type": "object", "required": ["a"], "$ref": "#"}}}
//!
//! the value of "a" needs another "a" without end, so the root does not take that key
//! ```

use super::nodes::Lowering;

use crate::json::algebra::{Algebra, Result, UnlocatedError};
use crate::json::automaton::{
    ArrayRule, Automaton, NodeId, ObjectRule, Repeats, RuleId, RuleRange, SlotChoice,
};
use crate::json::kinds::Kinds;
use crate::support::{Bits, Count, Fuel, saturate};

/// Which nodes and rules have a value.
struct Liveness {
    nodes: Vec<bool>,
    arrays: Vec<bool>,
    objects: Vec<bool>,
}

impl Lowering<'_> {
    pub fn finish(mut self, algebra: &mut Algebra) -> Result<Automaton> {
        self.bound_distinct_items(algebra)?;
        let live = Liveness::of(&self.automaton, algebra.fuel)?;
        if !live.nodes[0] {
            algebra.at =
                algebra.terms.location(self.terms[live.root_cause(&self.automaton).index()].0);
            return Err(UnlocatedError::Unsatisfiable);
        }
        let automaton = live.prune(self.automaton, &self.declared_slots, algebra.fuel)?;
        for (node, &(term, _)) in automaton.nodes.iter().zip(&self.terms) {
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

    /// Gives each rule of [`Self::distinct_items`] its counters, or makes it a rule with no value. How
    /// many values an item has may depend on other such arrays, so this too is a least fixpoint.
    fn bound_distinct_items(&mut self, algebra: &mut Algebra) -> Result<()> {
        let wanted: Vec<ArrayRule> = self
            .distinct_items
            .iter()
            .map(|distinct| self.automaton.array(distinct.rule).clone())
            .collect();
        // An object that needs a key is open while such an array counts as dead. If the array can hold
        // itself, closing the object later would leave it to live on its own values alone.
        for (index, rule) in wanted.iter().enumerate() {
            let (below, own) = (self.nodes_below([rule]), self.distinct_items[index].rule);
            algebra.fuel.spend(4 * below.len())?;
            if below.iter().any(|&id| self.automaton.node(id).arrays.iter().any(|it| it == own)) {
                self.reopen(&below, |it| {
                    !it.clauses.all().is_empty() || it.size.min > it.required.iter().count() as u64
                });
            }
        }
        let mut met: Vec<Option<ArrayRule>> = vec![None; wanted.len()];
        let mut is_settled = wanted.is_empty();
        while !is_settled {
            for ((distinct, met), wanted) in self.distinct_items.iter().zip(&met).zip(&wanted) {
                let dead = || ArrayRule { length: Count { min: 1, max: 0 }, ..wanted.clone() };
                self.automaton.arrays[distinct.rule.index()] = met.clone().unwrap_or_else(dead);
            }
            algebra.fuel.spend(self.automaton.memory() / 64)?;
            let live = Liveness::of(&self.automaton, algebra.fuel)?;
            let children =
                live.prune(self.automaton.clone(), &self.declared_slots, algebra.fuel)?;
            let mut next = Vec::new();
            for (distinct, mut rule) in self.distinct_items.iter().zip(wanted.iter().cloned()) {
                live.prune_array(&mut rule);
                next.push(distinct.with_counters(rule, &children, algebra)?);
            }
            // Closing an object must never be what leaves an array short of items.
            let unmet =
                wanted.iter().zip(&next).filter(|(_, met)| met.is_none()).map(|(rule, _)| rule);
            is_settled = next == met && !self.reopen(&self.nodes_below(unmet), |_| true);
            met = next;
        }
        Ok(())
    }

    /// Keeps open those of the nodes' objects that are `wanted`. Returns whether any was closed.
    fn reopen(&mut self, nodes: &[NodeId], is_wanted: impl Fn(&ObjectRule) -> bool) -> bool {
        let rules = nodes.iter().flat_map(|&id| self.automaton.node(id).objects.iter());
        let wanted = rules.filter(|&rule| is_wanted(self.automaton.object(rule)));
        wanted.filter_map(|rule| self.declared_slots[rule.index()].take()).count() > 0
    }

    /// All that these arrays' items can hold.
    fn nodes_below<'r>(&self, arrays: impl IntoIterator<Item = &'r ArrayRule>) -> Vec<NodeId> {
        let items = |rule: &ArrayRule| {
            rule.slots.iter().flatten().map(|choice| choice.node).collect::<Vec<_>>()
        };
        let mut stack: Vec<_> = arrays.into_iter().flat_map(items).collect();
        let mut seen = Bits::default();
        while let Some(id) = stack.pop() {
            if seen.contains(id.index()) {
                continue;
            }
            seen.insert(id.index());
            let node = self.automaton.node(id);
            stack.extend(node.arrays.iter().flat_map(|rule| items(self.automaton.array(rule))));
            let slots = node.objects.iter().flat_map(|rule| &self.automaton.object(rule).slots);
            stack.extend(slots.flat_map(|slot| &slot.choices).map(|choice| choice.node));
        }
        seen.iter().map(NodeId::new).collect()
    }
}

impl Liveness {
    /// The least fixpoint. Children mostly come after their parents, so it goes backwards.
    fn of(automaton: &Automaton, fuel: &mut Fuel) -> Result<Self> {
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
    fn prune(
        &self,
        mut automaton: Automaton,
        declared_slots: &[Option<Bits>],
        fuel: &mut Fuel,
    ) -> Result<Automaton> {
        for rule in &mut automaton.objects {
            rule.retain_choices(|_, choice| self.has(choice));
        }
        let is_live = |&(rule, _): &(usize, _)| self.objects[rule];
        let declared_slots = declared_slots.iter().enumerate().filter(is_live);
        let declared_slots =
            declared_slots.filter_map(|(rule, declared)| Some((rule, declared.as_ref()?)));
        close_objects(&mut automaton, declared_slots, fuel)?;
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

    fn prune_array(&self, rule: &mut ArrayRule) {
        rule.slots.iter_mut().for_each(|choices| choices.retain(|choice| self.has(choice)));
        if let Some(index) = rule.slots.iter().position(|choices| choices.is_empty()) {
            rule.length.max = rule.length.max.min(index as u64);
        }
    }

    fn has(&self, choice: &SlotChoice) -> bool {
        self.nodes[choice.node.index()]
    }

    fn has_array(&self, rule: &ArrayRule, fuel: &mut Fuel) -> Result<bool> {
        let is_trivial = rule.length.min == 0 && rule.is_plain();
        Ok(is_trivial || rule.is_feasible(&rule.start(), |choice| self.has(choice), fuel)?)
    }

    /// Follows what the dead root needs, down to the node that is dead in itself.
    fn root_cause(&self, automaton: &Automaton) -> NodeId {
        let mut path = Bits::default();
        let mut id = automaton.root;
        loop {
            path.insert(id.index());
            let node = automaton.node(id);
            let objects = node.objects.iter().map(|rule| automaton.object(rule));
            let members =
                objects.flat_map(|rule| rule.required.iter().map(|slot| &rule.slots[slot].choices));
            let arrays = node.arrays.iter().map(|rule| automaton.array(rule));
            let items = arrays.flat_map(|rule| rule.slots.iter().take(saturate(rule.length.min)));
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
    declared_slots: impl Iterator<Item = (usize, &'c Bits)>,
    fuel: &mut Fuel,
) -> Result<()> {
    // The rules that may need a key which `required` does not name, as they were when open.
    let mut may_need_keys = Vec::new();
    for (id, declared) in declared_slots {
        let rule = &mut automaton.objects[id];
        if rule.clauses.all().is_empty() && rule.size.min == 0 {
            rule.retain_choices(|slot, _| declared.contains(slot));
        } else if let Some(closed) = narrowest(rule, declared, |_| true, fuel)? {
            may_need_keys.push((id, std::mem::replace(rule, closed), declared));
        }
    }
    // Under recursion, each key that is left may lead to another object that needs a key.
    while !may_need_keys.is_empty() {
        let live = Liveness::of(automaton, fuel)?;
        may_need_keys.retain(|&(id, ..)| !live.objects[id]);
        for (id, open, declared) in &may_need_keys {
            if let Some(wider) = narrowest(open, declared, |choice| live.has(choice), fuel)? {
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
    declared: &Bits,
    is_live: impl Fn(&SlotChoice) -> bool + Copy,
    fuel: &mut Fuel,
) -> Result<Option<ObjectRule>> {
    let mut named = Bits::full(open.named());
    named.union_with(declared);
    for kept in [declared, &named, &open.usable] {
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
