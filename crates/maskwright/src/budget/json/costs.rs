//! The shortest value of each node.

use super::container::{Container, ContainerCloser};
use crate::budget::settle;
use crate::json::automaton::{Automaton, NO_WORDS, NodeId, ObjectRule, RuleId};
use crate::json::kinds::Kinds;
use crate::lexeme::number::Numeral;
use crate::support::{Fuel, OutOfFuel};

/// The cost of what cannot be written.
pub const NEVER: u64 = u64::MAX;

/// Bytes with which a free string or a number differs from very many others.
pub const TO_DIFFER: u64 = 3;

pub const CONSTANTS: [(Kinds, &str); 3] =
    [(Kinds::TRUE, "true"), (Kinds::NULL, "null"), (Kinds::FALSE, "false")];

/// Lengths are in bytes, without whitespace.
#[derive(Clone, Default)]
pub struct Costs {
    pub(super) least: Vec<(u64, Pick)>,
    /// For each node, the most that it can take to write or to finish one of its scalars.
    longest_scalar: Vec<u64>,
    /// For each string rule, its shortest text and its longest completion, without quotes.
    strings: Vec<(u64, u64)>,
    /// For each node, in [ample](Self::ample) costs.
    pub(super) to_differ: Vec<u64>,
}

/// How a node's shortest value is made.
#[derive(Clone, Copy)]
pub enum Pick {
    Constant(&'static str),
    /// An index into the node's words.
    Word(u32),
    String(RuleId),
    Number(RuleId),
    Container {
        is_object: bool,
        rule: RuleId,
    },
}

impl Costs {
    pub fn new(automaton: &Automaton, fuel: &mut Fuel) -> Result<Self, OutOfFuel> {
        let mut costs = Self::default();
        for rule in &automaton.strings {
            fuel.spend(4 + rule.language.memory() / 8)?;
            let spare = u64::from(rule.except != NO_WORDS);
            let shortest = rule.language.shortest_bytes(width).saturating_add(spare);
            costs.strings.push((shortest, rule.language.longest_completion(width).max(shortest)));
        }
        let mut users = vec![Vec::new(); automaton.nodes.len()];
        for node in automaton.node_ids() {
            costs.add_scalars(node, automaton, fuel)?;
            let choices = Container::of_node(node, automaton).flat_map(|(_, each)| each.choices());
            choices.for_each(|(_, choice)| users[choice.node.index()].push(node.0));
        }
        settle(&users, |node| costs.lower(NodeId::new(node), automaton, fuel))?;
        Ok(costs)
    }

    pub fn least(&self, node: NodeId) -> u64 {
        self.least[node.index()].0
    }

    pub(super) fn pick(&self, node: NodeId) -> Pick {
        self.least[node.index()].1
    }

    pub(super) fn longest_scalar(&self, node: NodeId) -> u64 {
        self.longest_scalar[node.index()]
    }

    /// The shortest key of a slot, with its quotes and its colon.
    pub(super) fn key(&self, rule: &ObjectRule, slot: usize, automaton: &Automaton) -> u64 {
        let text = match slot.checked_sub(rule.named()) {
            None => spelt_length(&automaton.words(rule.names)[slot]),
            Some(class) => {
                let spare = if rule.size.min > 1 { TO_DIFFER } else { 0 };
                self.strings[rule.classes[class].index()].0.saturating_add(spare)
            }
        };
        text.saturating_add(3)
    }

    /// The most that it can take to write or to finish a key of a slot, up to its colon.
    pub(super) fn longest_key(&self, rule: &ObjectRule, slot: usize, automaton: &Automaton) -> u64 {
        match slot.checked_sub(rule.named()) {
            None => self.key(rule, slot, automaton),
            Some(class) => {
                self.longest_completion(rule.classes[class]).saturating_add(3 + TO_DIFFER)
            }
        }
    }

    pub(super) fn longest_completion(&self, rule: RuleId) -> u64 {
        self.strings[rule.index()].1
    }

    /// How much longer than the shortest a value may be that must differ from earlier ones.
    pub(super) fn to_differ(&self, node: NodeId) -> u64 {
        let scalar = || self.longest_scalar(node).saturating_add(TO_DIFFER);
        self.to_differ.get(node.index()).copied().unwrap_or_else(scalar)
    }

    fn add_scalars(
        &mut self,
        node: NodeId,
        automaton: &Automaton,
        fuel: &mut Fuel,
    ) -> Result<(), OutOfFuel> {
        let node = automaton.node(node);
        let words = automaton.words(node.words);
        fuel.spend(10 + words.len() + 50 * node.numbers.len())?;
        let fixed = |bytes: u64, pick| (bytes, bytes, pick);
        let constants = CONSTANTS.iter().filter(|(kind, _)| node.kinds.has(*kind));
        let constants = constants.map(|(_, word)| fixed(word.len() as u64, Pick::Constant(word)));
        let words = (0..).zip(words.iter());
        let words = words.map(|(index, word)| fixed(spelt_length(word) + 2, Pick::Word(index)));
        let strings = node.strings.iter().map(|&rule| {
            let (shortest, longest) = self.strings[rule.index()];
            (shortest.saturating_add(2), longest.saturating_add(2), Pick::String(rule))
        });
        let numbers = node.numbers.iter().map(|id| {
            let rule = automaton.number(id);
            let shortest =
                rule.completion(&Numeral::new(true), &[]).map_or(0, |text| text.len() as u64);
            (shortest, rule.longest_completion().max(shortest), Pick::Number(id))
        });
        let (mut least, mut longest) = ((NEVER, Pick::Constant("")), 0);
        for (shortest, most, pick) in constants.chain(words).chain(strings).chain(numbers) {
            least = if shortest < least.0 { (shortest, pick) } else { least };
            longest = longest.max(most);
        }
        self.least.push(least);
        self.longest_scalar.push(longest);
        Ok(())
    }

    fn lower(
        &mut self,
        node: NodeId,
        automaton: &Automaton,
        fuel: &mut Fuel,
    ) -> Result<bool, OutOfFuel> {
        let before = self.least(node);
        for (rule, container) in Container::of_node(node, automaton) {
            let closer =
                ContainerCloser { automaton, costs: self, container, below: self.least(node) };
            // The comma of the first part stands for the opening bracket.
            let bytes = closer.rest(&container.start(), fuel)?.max(1).saturating_add(1);
            if bytes < self.least(node) {
                let is_object = matches!(container, Container::Object(_));
                self.least[node.index()] = (bytes, Pick::Container { is_object, rule });
            }
        }
        Ok(self.least(node) < before)
    }
}

pub fn spelt_length(text: &str) -> u64 {
    text.chars().map(width).sum::<usize>() as u64
}

/// Its bytes in a JSON string.
fn width(c: char) -> usize {
    match c {
        '"' | '\\' | '\u{8}' | '\u{C}' | '\n' | '\r' | '\t' => 2,
        ..' ' => 6,
        _ => c.len_utf8(),
    }
}
