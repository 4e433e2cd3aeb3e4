//! Rebuilds a document from events alone, as a user's code would, and checks each event.

use maskwright::{JsonChange, JsonEvent, JsonKind, JsonSegment};
use serde_json::{Value, json};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Client {
    pub document: Option<Value>,
    /// The unfinished values, the outermost first. Only the last may change.
    open: Vec<Open>,
    /// The finished values, the latest last.
    finished: Vec<Open>,
}

#[derive(Clone, Debug, PartialEq)]
struct Open {
    pointer: String,
    kind: JsonKind,
    text: String,
    start: usize,
}

impl Client {
    pub fn unfinished(&self) -> Option<&str> {
        self.open.last().map(|open| &*open.pointer)
    }

    /// `output` is all of the text so far.
    pub fn apply(&mut self, event: &JsonEvent, output: &[u8]) -> Result<(), String> {
        self.try_apply(event, output).ok_or_else(|| format!("{event:?} does not fit"))
    }

    fn try_apply(&mut self, event: &JsonEvent, output: &[u8]) -> Option<()> {
        let pointer = event.pointer.to_string();
        match event.change {
            JsonChange::Begin => {
                self.insert(event)?;
                let (pointer, text) = (pointer.clone(), String::new());
                self.open.push(Open { pointer, kind: event.kind, text, start: event.offset });
            }
            JsonChange::Reopen => self.open.push(self.finished.pop()?),
            _ => {}
        }
        let open = self.open.last_mut()?;
        holds(open.pointer == pointer && open.kind == event.kind)?;
        let value = self.document.as_mut()?.pointer_mut(&pointer)?;
        match event.change {
            JsonChange::Begin => {}
            JsonChange::Reopen => holds(open.text == *event.text)?,
            JsonChange::Grow => {
                open.text += &event.text;
                *value = open.value()?;
            }
            JsonChange::Shrink => {
                open.text = open.text.strip_suffix(&*event.text)?.into();
                *value = open.value()?;
            }
            JsonChange::Finish => {
                let written = output.get(open.start..event.offset)?;
                holds(open.text == *event.text && written.trim_ascii() == written)?;
                holds(*value == serde_json::from_slice::<Value>(written).ok()?)?;
                self.finished.push(self.open.pop()?);
            }
            JsonChange::Remove => {
                holds(*value == empty(event.kind))?;
                self.open.pop();
                self.remove(event)?;
            }
        }
        Some(())
    }

    fn insert(&mut self, event: &JsonEvent) -> Option<()> {
        let value = empty(event.kind);
        match event.pointer.last() {
            None => holds(self.document.replace(value).is_none()),
            Some(JsonSegment::Key(key)) => {
                holds(self.container()?.as_object_mut()?.insert(key.to_string(), value).is_none())
            }
            Some(JsonSegment::Index(index)) => {
                let items = self.container()?.as_array_mut()?;
                items.push(value);
                holds(items.len() == index + 1)
            }
        }
    }

    fn remove(&mut self, event: &JsonEvent) -> Option<Value> {
        match event.pointer.last() {
            None => self.document.take(),
            Some(JsonSegment::Key(key)) => self.container()?.as_object_mut()?.remove(&**key),
            Some(JsonSegment::Index(_)) => self.container()?.as_array_mut()?.pop(),
        }
    }

    fn container(&mut self) -> Option<&mut Value> {
        self.document.as_mut()?.pointer_mut(&self.open.last()?.pointer)
    }
}

impl Open {
    fn value(&self) -> Option<Value> {
        match self.kind {
            JsonKind::String => Some(self.text.as_str().into()),
            JsonKind::Number if self.text.is_empty() => Some(empty(self.kind)),
            JsonKind::Number => self.text.parse().ok().map(Value::Number),
            _ => None,
        }
    }
}

fn empty(kind: JsonKind) -> Value {
    match kind {
        JsonKind::Object => json!({}),
        JsonKind::Array => json!([]),
        JsonKind::String => json!(""),
        JsonKind::True => json!(true),
        JsonKind::False => json!(false),
        JsonKind::Number | JsonKind::Null => Value::Null,
    }
}

fn holds(condition: bool) -> Option<()> {
    condition.then_some(())
}
