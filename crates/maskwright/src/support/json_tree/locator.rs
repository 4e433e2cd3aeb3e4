//! Finds the JSON Pointers of values. Only errors and warnings pay for them.

use std::fmt::Write;

use super::{Json, Value, escaped_for_pointer};
use crate::error::Location;

/// Locates any number of values in one pass over the tree, if they come in the order of the text.
pub struct Locator<'j> {
    json: &'j Json<'j>,
    /// From the root to the last value located.
    path: Vec<Ancestor<'j>>,
    pointer: String,
}

struct Ancestor<'j> {
    value: Value<'j>,
    /// How much of the pointer leads to the value.
    length: usize,
    /// The first item or key that is not behind us, and how many are.
    child: u32,
    passed: usize,
}

impl<'j> Locator<'j> {
    pub fn new(json: &'j Json<'j>) -> Self {
        Self { json, path: vec![Ancestor::at(json.root(), 0)], pointer: String::new() }
    }

    pub fn locate(&mut self, target: Value) -> Location {
        while self.path.len() > 1
            && self.path[self.path.len() - 1].value.node().next <= target.index
        {
            self.path.pop();
        }
        while let Some(step) = self.path.last_mut() {
            self.pointer.truncate(step.length);
            if step.value.index >= target.index {
                break;
            }
            let has_keys = step.value.is_object();
            let value_of = |child: u32| self.json.value(child + u32::from(has_keys));
            while value_of(step.child).node().next <= target.index {
                (step.child, step.passed) = (value_of(step.child).node().next, step.passed + 1);
            }
            _ = match self.json.value(step.child).as_str().filter(|_| has_keys) {
                Some(key) => write!(self.pointer, "/{}", escaped_for_pointer(key)),
                None => write!(self.pointer, "/{}", step.passed),
            };
            let inner = Ancestor::at(value_of(step.child), self.pointer.len());
            self.path.push(inner);
        }
        let document = self.json.uri.map(str::to_owned);
        Location { document, pointer: self.pointer.clone(), position: None }
    }
}

impl<'j> Ancestor<'j> {
    fn at(value: Value<'j>, length: usize) -> Self {
        Self { value, length, child: value.index + 1, passed: 0 }
    }
}
