//! Which schema each JSON terminal came from. It is noted only for explanations.

use std::rc::Rc;

use crate::constraint::{Arguments, JsonOptions};
use crate::support::Text;

#[derive(Default)]
pub struct Trace {
    /// The schema that the next automata are made from.
    pub latest: Option<SchemaSource>,
    /// For each automaton.
    pub schemas: Vec<Option<SchemaSource>>,
}

#[derive(Clone)]
pub struct SchemaSource {
    pub schema: Text,
    pub options: Rc<JsonOptions>,
    /// The part that has the schema, if that is a call's arguments or has a style.
    pub arguments: Option<Rc<Arguments>>,
}
