//! A bound on the length of a completion that needs only the text's depth, and how many
//! keys or items it must differ from.

use super::Costs;
use super::container::{Container, ContainerCloser};
use super::costs::NEVER;
use crate::constraint::Whitespace;
use crate::json::automaton::{Automaton, ClauseId, Repeats, SlotChoice, State};
use crate::mask::Stride;
use crate::support::{Fuel, OutOfFuel};

/// Deeper levels are each bounded by the dearest one.
const EXACT_LEVELS: usize = 16;

/// The rest of an escaped surrogate pair.
pub const REST_OF_CHAR: u64 = 11;

#[derive(Default)]
pub struct Reserve {
    by_depth: Vec<u64>,
    for_each_deeper: u64,
    for_each_earlier: u64,
    /// For a layout with whitespace, its indent and how many levels a completion may open.
    layout: Option<(u64, u64)>,
}

impl Reserve {
    pub fn new(automaton: &Automaton, costs: &Costs, fuel: &mut Fuel) -> Result<Self, OutOfFuel> {
        let layout = match automaton.whitespace {
            Whitespace::OneLine => Some((0, 0)),
            Whitespace::Indent(indent) => Some((indent.into(), costs.tallest(automaton))),
            _ => None,
        };
        let for_each_earlier = costs.for_each_earlier(automaton);
        let ample = costs.ample(automaton, fuel)?;
        let costs = ample.as_ref().unwrap_or(costs);
        let nodes = || automaton.node_ids();
        // For each value inside a node, the most bytes of that node around it.
        let mut around = Vec::new();
        let mut most = Vec::from_iter(nodes().map(|n| costs.least(n).max(costs.longest_scalar(n))));
        for node in nodes() {
            for (_, container) in Container::of_node(node, automaton) {
                let closer = ContainerCloser { automaton, costs, container, below: NEVER };
                let whole = closer.longest_rest().saturating_add(2);
                most[node.index()] = most[node.index()].max(whole);
                for (slot, choice) in container.choices() {
                    fuel.spend(2 * EXACT_LEVELS)?;
                    let bytes = closer.around(whole, slot, choice);
                    around.push((node.index(), choice.node.index(), bytes));
                }
            }
        }
        let dearest = most.iter().copied().max().unwrap_or(0);
        let (mut by_depth, mut for_each_deeper) = (vec![most[automaton.root.index()]], 0);
        loop {
            let mut deeper = most.clone();
            for &(node, child, bytes) in &around {
                deeper[node] = deeper[node].max(bytes.saturating_add(most[child]));
            }
            if deeper == most {
                break;
            }
            if by_depth.len() > EXACT_LEVELS {
                for_each_deeper = around.iter().map(|&(.., bytes)| bytes).max().unwrap_or(0);
                let levels = for_each_deeper.saturating_mul(by_depth.len() as u64);
                by_depth.push(levels.saturating_add(dearest));
                break;
            }
            most = deeper;
            by_depth.push(most[automaton.root.index()]);
        }
        Ok(Self { by_depth, for_each_deeper, for_each_earlier, layout })
    }

    /// Raises this bound so that it also holds where `other` does.
    pub fn cover(&mut self, other: &Self) {
        let depths = 0..self.by_depth.len().max(other.by_depth.len());
        let layouts = self.layout.into_iter().chain(other.layout);
        *self = Self {
            by_depth: depths.map(|depth| self.at(depth).max(other.at(depth))).collect(),
            for_each_deeper: self.for_each_deeper.max(other.for_each_deeper),
            for_each_earlier: self.for_each_earlier.max(other.for_each_earlier),
            layout: layouts.reduce(|a, b| (a.0.max(b.0), a.1.max(b.1))),
        };
    }

    /// A bound in tokens after any text within `stride` from `state`, or from before a value, when
    /// `outside` more bytes follow that may hold further values. Each byte must have a token.
    #[inline]
    pub fn tokens(&self, state: Option<&State>, outside: u64, stride: Stride) -> u64 {
        let (depth, spaces) = (state.map_or(0, State::depth) + stride.opens, stride.spaces);
        let mut bytes = self.at(depth as usize).saturating_add(outside);
        if self.for_each_earlier > 0 {
            let top = state.and_then(|state| state.frame.as_deref());
            let frames = std::iter::successors(top, |frame| frame.parent.as_deref());
            let earlier = frames.map(|frame| frame.earlier.len() as u64).sum::<u64>() + 1;
            bytes = bytes.saturating_add(self.for_each_earlier.saturating_mul(earlier));
        }
        // Under a layout, any byte may start a line.
        let for_each_byte = self.layout.map_or(1, |(indent, tallest)| {
            2 + (indent * (tallest + u64::from(depth))).div_ceil(spaces.max(1).into())
        });
        bytes.saturating_mul(for_each_byte).saturating_add(REST_OF_CHAR)
    }

    #[inline]
    fn at(&self, depth: usize) -> u64 {
        let Some(&deepest) = self.by_depth.last() else { return 0 };
        self.by_depth.get(depth).copied().unwrap_or_else(|| {
            let deeper = (depth + 1 - self.by_depth.len()) as u64;
            deepest.saturating_add(deeper.saturating_mul(self.for_each_deeper))
        })
    }
}

impl ContainerCloser<'_> {
    /// A bound on [`ContainerCloser::rest`], whatever the container holds so far.
    pub(super) fn longest_rest(self) -> u64 {
        let mut dearest = Vec::new();
        for (slot, choice) in self.container.choices() {
            dearest.resize(slot + 1, 0);
            dearest[slot] = self.bytes(slot, choice).max(dearest[slot]);
        }
        let (needed, repeated): (Vec<usize>, u64) = match self.container {
            Container::Object(rule) => {
                let satisfiers = (0..rule.clauses.count() as u32)
                    .flat_map(|c| rule.clauses.satisfiers(ClauseId(c)));
                let mut slots = rule.required.clone();
                satisfiers.for_each(|&slot| slots.insert(slot.index()));
                let extra = rule.size.min.saturating_sub(rule.required.iter().count() as u64);
                let of_classes = slots.iter().any(|slot| slot >= rule.named());
                let mending = if of_classes { rule.clauses.count() as u64 } else { 0 };
                (slots.iter().collect(), extra.saturating_add(mending))
            }
            Container::Array(rule) => {
                let counted =
                    rule.counters.iter().map(|count| count.min).fold(0, u64::saturating_add);
                let counted =
                    counted.saturating_add(2 * u64::from(rule.repeats == Repeats::Required));
                let leading = if counted > 0 { u64::MAX } else { rule.length.min };
                let tail =
                    rule.length.min.saturating_sub(rule.prefix_len()).saturating_add(counted);
                (Vec::from_iter(0..leading.min(rule.prefix_len()) as usize), tail)
            }
        };
        let any = dearest.iter().copied().max().unwrap_or(0);
        let needed = needed.into_iter().filter_map(|slot| dearest.get(slot).copied());
        needed.fold(repeated.saturating_mul(any), u64::saturating_add)
    }

    /// The most bytes of a container, at most `whole` long, beside an unfinished value of `choice`.
    fn around(self, whole: u64, slot: usize, choice: &SlotChoice) -> u64 {
        let Self { automaton, costs, .. } = self;
        match self.container {
            Container::Object(rule) if rule.required.contains(slot) && whole < NEVER => {
                whole.saturating_sub(costs.least(choice.node))
            }
            Container::Object(rule) => {
                whole.saturating_add(costs.longest_key(rule, slot, automaton))
            }
            Container::Array(rule) if rule.repeats == Repeats::Forbidden => {
                whole.saturating_add(costs.to_differ(choice.node))
            }
            Container::Array(_) => whole,
        }
    }
}
