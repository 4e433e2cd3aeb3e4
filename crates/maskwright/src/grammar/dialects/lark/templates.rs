//! The rules that a grammar calls, each with its arguments if it is a template.
//!
//! ```text
//! start: list{NAME} list{list{INT}}    -->  the instances start, list{NAME}, list{INT} and list{list{INT}}
//! list{item}: item ("," item)*
//! ```

use std::hash::{Hash, Hasher};

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

use super::tree::{DefKind, LarkGrammar, Node, NodeKind};
use crate::grammar::build::Result;
use crate::support::{Fuel, index};

/// What an instance costs beyond its body.
const INSTANCE_WORK: usize = 20;

index!(Instance, "i");

impl Instance {
    /// For what stands in no rule.
    pub const NONE: Self = Self(u32::MAX);

    pub fn nth(index: usize) -> Self {
        Self::new(index)
    }
}

/// A value with no parameter left in it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Argument<'g, 'a> {
    Instance(Instance),
    /// A terminal, a token, a schema, or the name of a template.
    Leaf(Leaf<'g, 'a>),
}

/// Equal for one name, and otherwise only for one place in the source.
#[derive(Clone, Copy)]
pub struct Leaf<'g, 'a>(&'g Node<'a>);

#[derive(Default)]
pub struct Instances<'g, 'a>(IndexSet<(&'a str, Vec<Argument<'g, 'a>>), FxBuildHasher>);

impl<'g, 'a> Instances<'g, 'a> {
    pub fn name(&self, instance: Instance) -> &'a str {
        self.0[instance.index()].0
    }

    pub fn nth_name(&self, index: usize) -> Option<&'a str> {
        self.0.get_index(index).map(|instance| instance.0)
    }

    /// What a value stands for in the body of an instance.
    pub fn resolve(
        &mut self,
        node: &'g Node<'a>,
        within: Instance,
        grammar: &LarkGrammar<'a>,
        fuel: &mut Fuel,
    ) -> Result<Argument<'g, 'a>> {
        match self.argument(node, within, grammar, fuel)? {
            Argument::Leaf(Leaf(leaf)) if grammar.kind_of(leaf) == Some(DefKind::Rule) => {
                self.instance(leaf, Vec::new(), grammar, fuel)
            }
            argument => Ok(argument),
        }
    }

    fn argument(
        &mut self,
        node: &'g Node<'a>,
        within: Instance,
        grammar: &LarkGrammar<'a>,
        fuel: &mut Fuel,
    ) -> Result<Argument<'g, 'a>> {
        let NodeKind::Template(template, values) = &node.kind else {
            let bound = self.0.get_index(within.index()).zip(node.name());
            let bound = bound.and_then(|((rule, arguments), name)| {
                Some(arguments[*grammar.definitions[rule].parameters.get(name)?])
            });
            return Ok(bound.unwrap_or(Argument::Leaf(Leaf(node))));
        };
        let arguments = values.iter().map(|value| self.argument(value, within, grammar, fuel));
        let arguments = arguments.collect::<Result<_>>()?;
        match self.argument(template, within, grammar, fuel)? {
            Argument::Leaf(Leaf(template)) => self.instance(template, arguments, grammar, fuel),
            Argument::Instance(_) => Err(node.at.invalid("expected the name of a template")),
        }
    }

    fn instance(
        &mut self,
        rule: &Node<'a>,
        arguments: Vec<Argument<'g, 'a>>,
        grammar: &LarkGrammar<'a>,
        fuel: &mut Fuel,
    ) -> Result<Argument<'g, 'a>> {
        let name = rule.name().ok_or_else(|| rule.at.invalid("expected the name of a template"))?;
        let definition = grammar.definitions.get(name);
        let definition =
            definition.ok_or_else(|| rule.at.dangling(name, "no template has this name"))?;
        let (given, wanted) = (arguments.len(), definition.parameters.len());
        if given != wanted {
            let plural = if wanted == 1 { "" } else { "s" };
            return Err(rule
                .at
                .invalid(format!("`{name}` takes {wanted} argument{plural}, and has {given}")));
        }
        fuel.spend(INSTANCE_WORK + 4 * given)?;
        Ok(Argument::Instance(Instance::new(self.0.insert_full((name, arguments)).0)))
    }
}

impl<'g, 'a> Argument<'g, 'a> {
    pub fn instance(self) -> std::result::Result<Instance, &'g Node<'a>> {
        match self {
            Self::Instance(instance) => Ok(instance),
            Self::Leaf(Leaf(node)) => Err(node),
        }
    }
}

impl<'a> Leaf<'_, 'a> {
    fn identity(&self) -> std::result::Result<&'a str, *const Node<'a>> {
        self.0.name().ok_or(self.0)
    }
}

impl PartialEq for Leaf<'_, '_> {
    fn eq(&self, other: &Self) -> bool {
        self.identity() == other.identity()
    }
}

impl Eq for Leaf<'_, '_> {}

impl Hash for Leaf<'_, '_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.identity().hash(state);
    }
}
