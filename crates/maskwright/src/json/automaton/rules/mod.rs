//! What a schema compiles to: nodes and rules, which never change.
//!
//! A *node* is a set of values. It has a union of *rules* for each kind of value, and the rules for
//! containers lead to the nodes of their children. An [`Automaton`] prints like this:
//!
//! ```text
//! {"type": "array", "maxItems": 3, "items": {"enum": ["on", "off", null]}}
//!
//! n0 (root)
//!   array r0: length 0..=3, repeats Allowed
//!     item 0.. -> n1
//! n1
//!   null
//!   words ["off", "on"]
//! ```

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
