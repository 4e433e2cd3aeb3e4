//! Prints an automaton: each node, with its rules below it. The test in `json/mod.rs` has an example.

use std::fmt::{self, Display, Formatter};

use super::{ArrayRule, Automaton, ClauseId, NO_WORDS, Node, ObjectRule, RuleId, SlotChoice};
use crate::json::kinds::Kinds;

impl Display for Automaton {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        for (id, node) in self.node_ids().zip(&self.nodes) {
            writeln!(f, "{id:?}{}", if id == self.root { " (root)" } else { "" })?;
            self.write_node(f, node)?;
        }
        Ok(())
    }
}

impl Automaton {
    fn write_node(&self, f: &mut Formatter<'_>, node: &Node) -> fmt::Result {
        let constants = [(Kinds::NULL, "null"), (Kinds::TRUE, "true"), (Kinds::FALSE, "false")];
        for (_, constant) in constants.iter().filter(|(kind, _)| node.kinds.has(*kind)) {
            writeln!(f, "  {constant}")?;
        }
        if node.words != NO_WORDS {
            writeln!(f, "  words {:?}", &**self.words(node.words))?;
        }
        for &id in &node.strings {
            writeln!(f, "  string {}", self.describe_string(id))?;
        }
        for id in node.numbers.iter() {
            writeln!(f, "  number {id:?}: {}", self.number(id))?;
        }
        node.arrays.iter().try_for_each(|id| write_array(f, id, self.array(id)))?;
        node.objects.iter().try_for_each(|id| self.write_object(f, id, self.object(id)))
    }

    fn describe_string(&self, id: RuleId) -> String {
        let rule = self.string(id);
        match &**self.words(rule.except) {
            [] => format!("{id:?}: {}", rule.language),
            except => format!("{id:?}: {}, except {except:?}", rule.language),
        }
    }

    fn write_object(&self, f: &mut Formatter<'_>, id: RuleId, rule: &ObjectRule) -> fmt::Result {
        let ObjectRule { size, order, declared, clauses, .. } = rule;
        writeln!(f, "  object {id:?}: size {size}, order {order:?} of {declared:?}")?;
        for (index, slot) in rule.slots.iter().enumerate() {
            let key = match index.checked_sub(rule.named()) {
                None => format!("{:?}", self.words(rule.names)[index]),
                Some(class) => format!("({})", self.describe_string(rule.classes[class])),
            };
            let required = if rule.required.contains(index) { " required" } else { "" };
            writeln!(f, "    s{index} {key}{required} -> {}", describe(&slot.choices, "c"))?;
        }
        for (id, clause) in (0..).map(ClauseId).zip(&clauses.list) {
            let members = clause.satisfiers.iter().map(|slot| format!("{slot:?} present"));
            let absent = clause.if_absent.iter().map(|slot| format!("{slot:?} absent"));
            let nested = clause.conjunctions.iter().map(|id| &clauses.conjunctions[id.index()]);
            let nested = nested.map(|all| format!("all of {all:?}"));
            let ways = Vec::from_iter(members.chain(absent).chain(nested)).join(" or ");
            let role = if clauses.all().contains(&id) { "must hold" } else { "nested" };
            writeln!(f, "    {id:?} {role}: {ways}")?;
        }
        Ok(())
    }
}

fn write_array(f: &mut Formatter<'_>, id: RuleId, rule: &ArrayRule) -> fmt::Result {
    writeln!(f, "  array {id:?}: length {}, repeats {:?}", rule.length, rule.repeats)?;
    for (index, choices) in rule.slots.iter().enumerate() {
        let onwards = if index + 1 == rule.slots.len() { ".." } else { "" };
        writeln!(f, "    item {index}{onwards} -> {}", describe(choices, "counter "))?;
    }
    let mut counters = rule.counters.iter().enumerate();
    counters.try_for_each(|(index, bounds)| writeln!(f, "    counter {index}: {bounds}"))
}

/// Each choice's node, and in brackets each clause or counter that it counts towards.
fn describe(choices: &[SlotChoice], prefix: &str) -> String {
    let describe_one = |SlotChoice { node, satisfies }: &SlotChoice| {
        let conditions = satisfies.iter().map(|index| format!(" [{prefix}{index}]"));
        format!("{node:?}{}", String::from_iter(conditions))
    };
    match choices {
        [] => "no value".into(),
        _ => Vec::from_iter(choices.iter().map(describe_one)).join(" or "),
    }
}
