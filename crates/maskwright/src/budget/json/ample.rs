//! What a completion may need beyond the shortest values: room for unique items, and for indents.

use super::container::{Container, ContainerCloser};
use super::costs::{Costs, NEVER, Pick, TO_DIFFER};
use crate::json::automaton::{Automaton, NodeId, Repeats, RuleId};
use crate::support::{Fuel, OutOfFuel};

/// How deep inside a unique item its difference from others is looked for.
const DIFFERING_LEVELS: usize = 4;

impl Costs {
    /// These costs with room for unique items, which cannot all be the shortest one. An item may
    /// need every key, or as many items of its own as it has earlier ones to differ from. `None` if
    /// no items are unique.
    pub(super) fn ample(
        &self,
        automaton: &Automaton,
        fuel: &mut Fuel,
    ) -> Result<Option<Self>, OutOfFuel> {
        let unique = automaton.arrays.iter().filter(|rule| rule.repeats == Repeats::Forbidden);
        let Some(earlier) = unique.map(|rule| rule.length.min.saturating_add(1)).max() else {
            return Ok(None);
        };
        let mut ample = self.clone();
        for _ in 0..DIFFERING_LEVELS {
            fuel.spend(automaton.memory() / 8)?;
            let nodes = (0..self.least.len()).map(NodeId::new);
            ample.to_differ = nodes.map(|node| ample.fullest(node, earlier, automaton)).collect();
        }
        for node in self.shortest_first() {
            if let Pick::Container { is_object, rule } = self.pick(node) {
                let container = Container::new(is_object, rule, automaton);
                let closer = ContainerCloser { automaton, costs: &ample, container, below: NEVER };
                ample.least[node.index()].0 = closer.longest_rest().saturating_add(2);
            }
        }
        Ok(Some(ample))
    }

    fn fullest(&self, node: NodeId, earlier: u64, automaton: &Automaton) -> u64 {
        let scalar = self.longest_scalar(node).saturating_add(TO_DIFFER);
        let is_endless = |&rule: &RuleId| automaton.string(rule).is_endless;
        if automaton.node(node).strings.iter().any(is_endless)
            && !matches!(self.pick(node), Pick::Container { .. })
        {
            return scalar;
        }
        let of_rule = |(_, container): (RuleId, Container)| {
            let parts = container.choices().map(|(slot, choice)| {
                let (times, key) = match container {
                    Container::Object(rule) if slot < rule.named() => {
                        (1, self.key(rule, slot, automaton))
                    }
                    Container::Object(rule) => {
                        (earlier.max(rule.size.min), self.longest_key(rule, slot, automaton))
                    }
                    Container::Array(rule) if (slot as u64) < rule.prefix_len() => (1, 0),
                    Container::Array(rule) => {
                        (rule.length.min.saturating_add(earlier).min(rule.length.max), 0)
                    }
                };
                let value = self.to_differ(choice.node).max(self.least(choice.node));
                times.saturating_mul(value.saturating_add(key).saturating_add(1))
            });
            parts.fold(2, u64::saturating_add)
        };
        Container::of_node(node, automaton).map(of_rule).fold(scalar, u64::max)
    }

    /// The nodes, so that the parts of a shortest value come before it.
    fn shortest_first(&self) -> Vec<NodeId> {
        let mut nodes = Vec::from_iter((0..self.least.len()).map(NodeId::new));
        nodes.sort_by_key(|&node| self.least(node));
        nodes
    }

    /// How many bytes one earlier key or item can add to a completion, by being what it would write.
    pub(super) fn for_each_earlier(&self, automaton: &Automaton) -> u64 {
        let of_string = |&rule: &RuleId| self.longest_completion(rule).saturating_add(1);
        let of_keys = automaton.objects.iter().flat_map(|rule| {
            rule.classes.iter().map(|class| of_string(class).saturating_mul(rule.size.min.max(1)))
        });
        let mut most = of_keys.max().unwrap_or(0);
        let unique = automaton.arrays.iter().filter(|rule| rule.repeats == Repeats::Forbidden);
        let items = unique.clone().map(|rule| rule.length.min.max(1)).max().unwrap_or(0);
        let choices = unique.flat_map(|rule| Container::Array(rule).choices());
        let mut stack = Vec::from_iter(choices.map(|(_, choice)| choice.node));
        let mut is_seen = vec![false; self.least.len()];
        while let Some(node) = stack.pop() {
            if std::mem::replace(&mut is_seen[node.index()], true) {
                continue;
            }
            let mut growth = automaton.node(node).strings.iter().map(of_string).max().unwrap_or(0);
            for (_, container) in Container::of_node(node, automaton) {
                let closer = ContainerCloser { automaton, costs: self, container, below: NEVER };
                let parts = container.choices().map(|(slot, choice)| closer.bytes(slot, choice));
                growth = growth.max(parts.min().unwrap_or(0));
                stack.extend(container.choices().map(|(_, choice)| choice.node));
            }
            most = most.max(growth.saturating_mul(items));
        }
        most
    }

    /// A bound on how deep any shortest value nests.
    pub(super) fn tallest(&self, automaton: &Automaton) -> u64 {
        let mut heights = vec![0; self.least.len()];
        for node in self.shortest_first() {
            if let Pick::Container { is_object, rule } = self.pick(node) {
                let choices = Container::new(is_object, rule, automaton).choices();
                let parts =
                    choices.filter(|(_, choice)| self.least(choice.node) < self.least(node));
                let tallest = parts.map(|(_, choice)| heights[choice.node.index()]).max();
                heights[node.index()] = 1 + tallest.unwrap_or(0);
            }
        }
        heights.into_iter().max().unwrap_or(0)
    }
}
