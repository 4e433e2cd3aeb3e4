//! The most tokens that one container's children take, under one of its rules.

use super::Gauge;
use crate::budget::json::container::Container;
use crate::budget::json::costs::{NodeCosts, Pick};
use crate::budget::json::marks::{FORMS, Marks};
use crate::budget::number::FREE_VALUES;
use crate::budget::text::to_differ_freely;
use crate::budget::{NEVER, sum};
use crate::json::automaton::{
    ArrayRule, ClauseId, NodeId, ObjectRule, Registers, Repeats, RuleId, SlotChoice,
};

/// One rule of a container, part of the way through.
#[derive(Clone, Copy)]
pub(super) struct Level<'a> {
    pub gauge: Gauge<'a>,
    pub marks: &'a Marks,
    pub registers: &'a Registers,
    /// The keys or items that new ones must differ from.
    pub earlier: u64,
    /// Only values whose least cost is lower are written.
    pub below: u64,
}

impl<'a> Gauge<'a> {
    /// The most tokens of a container's shortest value, whose children cost less than `below`.
    pub fn whole(self, container: Container, below: u64) -> u64 {
        let registers = &container.start(self.automaton);
        let level = Level { below, ..self.level(container, registers, 0) };
        match level.children(container, 0) {
            0 => level.marks.empty,
            children => sum([children, level.marks.close]),
        }
    }

    /// The most that ends a value of the node after a token which begins it, by what is known so far
    /// of its children.
    pub fn once_begun(self, node: NodeId) -> u64 {
        let each = Container::of_node(node, self.automaton).map(|container| {
            let registers = &container.start(self.automaton);
            let level = self.level(container, registers, 0);
            let open = sum([level.children(container, 1), level.marks.close]);
            level.after_comma(container, open).max(level.marks.empty)
        });
        each.fold(self.costs.of(node).most, u64::max)
    }

    pub fn dearest_child(self, container: Container) -> u64 {
        let registers = &container.start(self.automaton);
        let level = self.level(container, registers, 1);
        let each = container.choices(self.automaton).map(|(slot, choice)| {
            let lead = match container {
                Container::Object(rule) => level.key(self.automaton.object(rule), slot),
                Container::Array(_) => level.marks.before_item,
            };
            let kinds =
                Container::of_node(choice.node, self.automaton).map(|it| self.whole(it, NEVER));
            sum([
                lead,
                level.around(choice.node),
                kinds.fold(self.any_scalar(choice.node, 1), u64::max),
            ])
        });
        each.fold(0, u64::max)
    }

    pub fn has_free_spot(self, container: Container) -> bool {
        let is_free = |choices: &[SlotChoice]| matches!(choices, [only] if self.costs.of(only.node).has_free_spot);
        match container {
            Container::Object(rule) => {
                let rule = self.automaton.object(rule);
                rule.required.iter().any(|slot| is_free(&rule.slots[slot].choices))
            }
            Container::Array(rule) => {
                let rule = self.automaton.array(rule);
                rule.length.min > 0 && is_free(&rule.slots[0])
            }
        }
    }

    /// What it takes for the node's strings to differ from so many others.
    fn strings_to_differ(self, node: NodeId, others: u64) -> u64 {
        let rules = self.automaton.node(node).strings.iter();
        rules.map(|&rule| self.costs.to_differ(rule, others)).fold(0, u64::max)
    }

    fn any_scalar(self, node: NodeId, others: u64) -> u64 {
        sum([self.costs.of(node).any_scalar, self.strings_to_differ(node, others)])
    }

    /// The most tokens of a whole value that differs from so many others.
    pub fn unique(self, node: NodeId, others: u64) -> u64 {
        let NodeCosts { whole, has_free_spot, .. } = *self.costs.of(node);
        match Container::of_node(node, self.automaton).next() {
            _ if others == 0 => whole,
            _ if has_free_spot && others < FREE_VALUES => sum([whole, to_differ_freely(others)]),
            None => self.any_scalar(node, others),
            Some(_) => sum([self.any_scalar(node, others).max(whole), self.deviations(others)]),
        }
    }

    pub(super) fn deviations(self, rivals: u64) -> u64 {
        // A child that is a unique item itself must differ in turn, and so may its children.
        let times =
            rivals.saturating_add(1).saturating_pow(2 * u32::from(self.costs.nests_unique_items));
        let each = sum([self.costs.deviation, to_differ_freely(rivals)]);
        rivals.saturating_mul(times).saturating_mul(each)
    }

    pub(super) fn level(
        self,
        container: Container,
        registers: &'a Registers,
        earlier: u64,
    ) -> Level<'a> {
        let is_root = |rule: RuleId| {
            self.automaton.node(self.automaton.root).objects.iter().any(|it| it == rule)
        };
        let marks = match (&self.costs.root_marks, container) {
            (Some(marks), Container::Object(rule)) if is_root(rule) => marks,
            _ => &self.costs.marks,
        };
        Level { gauge: self, marks, registers, earlier, below: NEVER }
    }
}

impl Level<'_> {
    /// The most tokens of the children that must still come, after `open` items that have begun.
    pub(super) fn children(self, container: Container, open: u64) -> u64 {
        match container {
            Container::Object(rule) => self.members(self.gauge.automaton.object(rule)),
            Container::Array(rule) => self.items(self.gauge.automaton.array(rule), open),
        }
    }

    pub(super) fn members(mut self, rule: &ObjectRule) -> u64 {
        let Registers { count, used_up, satisfied, .. } = self.registers;
        let mut needed = rule.required.without(used_up);
        let mut extra = rule.size.min.saturating_sub(count + needed.iter().count() as u64);
        for clause in (0..rule.clauses.count()).filter(|&clause| !satisfied.contains(clause)) {
            let slots = rule.clauses.satisfiers(ClauseId::new(clause)).iter().map(|it| it.index());
            extra += u64::from(slots.clone().any(|slot| slot >= rule.named()));
            slots
                .filter(|&it| it < rule.named() && !used_up.contains(it))
                .for_each(|it| needed.insert(it));
        }
        // A token may add a key first.
        self.earlier = self.earlier.saturating_add(extra);
        let others = || rule.usable.without(used_up).without(&rule.required);
        // Where the choice is free, the writer takes the cheapest. A class has enough for any number.
        let is_enough = |&slot: &usize| {
            rule.is_plain() && (extra == 1 || slot >= rule.named() && rule.capacities.is_empty())
        };
        let each = match extra {
            0 => 0,
            _ => {
                let least = |slot| self.gauge.costs.least_member(rule, slot, self.below);
                let enough = others().iter().filter(is_enough).map(least).min().unwrap_or(NEVER);
                let slots = others();
                let cheap = slots.iter().filter(|&slot| least(slot) <= enough);
                cheap.map(|slot| self.member(rule, slot)).fold(0, u64::max)
            }
        };
        needed
            .iter()
            .map(|it| self.member(rule, it))
            .fold(each.saturating_mul(extra), u64::saturating_add)
    }

    fn items(self, rule: &ArrayRule, open: u64) -> u64 {
        let (count, Registers { counters, .. }) = (self.registers.count + open, self.registers);
        let short = rule.counters.iter().zip(counters).map(|(it, &n)| it.min.saturating_sub(n));
        let counted =
            short.fold(2 * u64::from(rule.repeats == Repeats::Required), u64::saturating_add);
        let least =
            if counted > 0 { rule.length.min.max(rule.prefix_len()) } else { rule.length.min };
        let end = least.max(count).saturating_add(counted);
        let others = self.others(rule, (end - self.registers.count).saturating_sub(1));
        let item = |at: u64| {
            self.live(&rule.slots[at as usize]).map(|it| self.item(it, others)).fold(0, u64::max)
        };
        let leading = count..end.min(rule.prefix_len());
        let later = end.saturating_sub(count.max(rule.prefix_len()));
        let later = if later > 0 { later.saturating_mul(item(rule.prefix_len())) } else { 0 };
        let choices = rule.choices(self.registers).iter().filter(|_| open > 0 && others > 0);
        let in_open =
            choices.map(|it| self.gauge.strings_to_differ(it.node, others)).fold(0, u64::max);
        leading.map(item).fold(sum([later, in_open]), u64::saturating_add)
    }

    /// The most after a token that goes on to another child, where `rest` is enough without one.
    pub(super) fn after_comma(self, container: Container, rest: u64) -> u64 {
        let Gauge { automaton, costs } = self.gauge;
        let keys = self.marks.keys;
        let rule = match container {
            Container::Array(rule) => automaton.array(rule),
            Container::Object(rule) => return self.with_next_key(automaton.object(rule), rest),
        };
        let (first, others) = (self.registers.count.min(rule.prefix_len()), self.others(rule, 1));
        let slots = &rule.slots[first as usize..];
        let choices = slots.iter().flatten().filter(|_| self.registers.count < rule.length.max);
        let each = choices.map(|&SlotChoice { node, .. }| {
            let NodeCosts { whole, pick, .. } = *costs.of(node);
            let is_lone = Container::of_node(node, automaton).nth(1).is_none();
            // A token that cannot reach a value leaves an object its free spot.
            let spare = match (pick, Container::of_node(node, automaton).next()) {
                (_, None) => 0,
                (Pick::Container(Container::Object(_)), _) if is_lone && !keys.begins_value => {
                    self.gauge.unique(node, others) - whole
                }
                _ => self.gauge.deviations(others),
            };
            let begun =
                sum([self.begun(node), spare.max(self.gauge.strings_to_differ(node, others))]);
            self.item(node, others).max(begun)
        });
        sum([rest, each.fold(0, u64::max)])
    }

    /// Whether one token may close the container, if it can end so many keys that have begun.
    pub(super) fn may_close(self, container: Container, begun: u64) -> bool {
        let Container::Object(rule) = container else { return true };
        let (rule, keys) = (self.gauge.automaton.object(rule), self.marks.keys);
        rule.required.count_without(&self.registers.used_up) <= begun || keys.begins_value
    }

    pub(super) fn member(self, rule: &ObjectRule, slot: usize) -> u64 {
        let values = self.live(&rule.slots[slot].choices).map(|it| self.member_value(it));
        values.max().map_or(0, |value| sum([self.key(rule, slot), value]))
    }

    pub(super) fn member_value(self, node: NodeId) -> u64 {
        let is_string = matches!(self.gauge.costs.of(node).pick, Pick::Word(_) | Pick::String(_));
        self.value(node).saturating_sub(self.marks.shared_quote * u64::from(is_string))
    }

    /// The most tokens of a child's shortest value.
    fn value(self, node: NodeId) -> u64 {
        let NodeCosts { whole, pick, .. } = *self.gauge.costs.of(node);
        match (self.marks.forms, pick) {
            (None, _) => whole,
            (Some([text, ..]), Pick::Word(_) | Pick::String(_)) => {
                sum([whole.saturating_sub(2), text])
            }
            (Some([_, container, _]), Pick::Container(_)) => sum([whole, container]),
            (Some([.., scalar]), _) => sum([whole, scalar]),
        }
    }

    /// The most that ends a child after a token which begins it.
    pub(super) fn begun(self, node: NodeId) -> u64 {
        sum([self.gauge.costs.of(node).most, self.around(node)])
    }

    /// The most that a style writes around any value of the node.
    fn around(self, node: NodeId) -> u64 {
        let forms = self.marks.forms.into_iter().flatten().zip(FORMS);
        forms
            .filter(|it| self.gauge.automaton.node(node).kinds.has(it.1))
            .map(|it| it.0)
            .fold(0, u64::max)
    }

    /// The most tokens of an item that differs from so many others.
    fn item(self, node: NodeId, others: u64) -> u64 {
        let value = if others == 0 {
            self.value(node)
        } else {
            sum([self.gauge.unique(node, others), self.around(node)])
        };
        sum([self.marks.before_item, value])
    }

    /// With the marks around it.
    fn key(self, rule: &ObjectRule, slot: usize) -> u64 {
        let key = self.gauge.costs.key(rule, slot, self.earlier);
        sum([self.marks.before_key, key.saturating_mul(self.marks.key_times), self.marks.after_key])
    }

    fn live(self, choices: &[SlotChoice]) -> impl Iterator<Item = NodeId> {
        choices
            .iter()
            .map(|it| it.node)
            .filter(move |&it| self.gauge.costs.of(it).least < self.below)
    }

    /// How many items one must differ from that comes after so many `more`.
    fn others(self, rule: &ArrayRule, more: u64) -> u64 {
        if rule.repeats == Repeats::Forbidden { self.earlier.saturating_add(more) } else { 0 }
    }
}
