//! The rules, which never change.

mod array;
mod clauses;
mod display;
mod ids;
mod object;
mod slot;
mod tables;

pub use self::array::{ArrayRule, Repeats};
pub use self::clauses::Clauses;
pub use self::ids::{
    ClauseId, ConjunctionId, NO_WORDS, NodeId, RuleId, RuleRange, SlotId, WordsId,
};
pub use self::object::ObjectRule;
pub use self::slot::{Registers, Slot, SlotChoice, SlotChoices};
pub use self::tables::{Automaton, JsonStringRule, Node};
