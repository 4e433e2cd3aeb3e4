//! What happens to a JSON value.

use std::sync::Arc;

use super::{JsonPointer, Log};

/// One change to one JSON value in the output.
///
/// ```
/// # use maskwright::{GrammarCompiler, GrammarMatcher, JsonChange, JsonOptions, Vocabulary};
/// # let bytes = (0..=255).map(|byte| vec![byte]).chain([b"<eos>".to_vec()]).collect();
/// # let compiler = GrammarCompiler::new(Vocabulary::builder(bytes).stop_tokens([256]).build()?);
/// let mut matcher = GrammarMatcher::new(&compiler.compile_json_schema("{}", &JsonOptions::spec())?);
/// matcher.accept_bytes(br#"{"name": "Al"#)?;
/// let event = matcher.take_json_events()?.pop().unwrap();
/// assert_eq!((event.change, &*event.text), (JsonChange::Grow, "Al"));
/// assert_eq!(event.pointer.to_string(), "/name");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct JsonEvent {
    /// What happened.
    pub change: JsonChange,
    /// The kind of the value.
    pub kind: JsonKind,
    /// The value's location in its document.
    pub pointer: JsonPointer,
    /// For a string or a number: the piece that it grew or shrank by, or all of it when it is
    /// finished or reopened. A string's text is unescaped. Otherwise it is empty.
    pub text: Arc<str>,
    /// Which of the output's documents holds the value, from 0.
    pub document: usize,
    /// The tool whose arguments that document is.
    pub tool: Option<Arc<str>>,
    /// In the bytes of the whole output: where the value begins, or else where the piece or the
    /// value ends. An event that takes another back has the same offset.
    pub offset: usize,
}

/// What happens to a value. The last three come only after a rollback or a reset, and each takes
/// back the latest event that still stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum JsonChange {
    /// The value begins, empty.
    Begin,
    /// A string grows by whole characters, or a number by text that leaves it a number.
    Grow,
    /// The value is finished.
    Finish,
    /// Takes back a `Begin`: the value is gone.
    Remove,
    /// Takes back a `Grow`: the piece is gone from the value's end.
    Shrink,
    /// Takes back a `Finish`: the value may change again.
    Reopen,
}

/// The kind of a value, which its first byte decides.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum JsonKind {
    /// `{…}`
    Object,
    /// `[…]`
    Array,
    /// `"…"`
    String,
    /// A number.
    Number,
    /// `true`
    True,
    /// `false`
    False,
    /// `null`
    Null,
}

impl JsonEvent {
    /// The event that takes this one back.
    pub(crate) fn inverse(&self) -> Self {
        let change = match self.change {
            JsonChange::Begin => JsonChange::Remove,
            JsonChange::Grow => JsonChange::Shrink,
            JsonChange::Finish => JsonChange::Reopen,
            JsonChange::Remove => JsonChange::Begin,
            JsonChange::Shrink => JsonChange::Grow,
            JsonChange::Reopen => JsonChange::Finish,
        };
        Self { change, ..self.clone() }
    }
}

/// The values that the bytes before `offset` did not settle, with a root only where it is alone.
pub(crate) fn finished_since(offset: usize, log: &Log) -> Vec<JsonEvent> {
    let finishes = log.iter().filter(|event| event.change == JsonChange::Finish);
    // A number that ends at the offset could still have grown.
    let mut values = Vec::from_iter(
        finishes
            .take_while(|event| event.offset + usize::from(event.kind == JsonKind::Number) > offset)
            .cloned(),
    );
    values.reverse();
    values.dedup_by(|value, earlier| {
        value.pointer.depth() == 0 && value.document == earlier.document
    });
    values
}

impl JsonKind {
    /// What a value of this kind begins with, and what finishes it.
    pub(super) fn delimiters(self) -> (&'static str, &'static str) {
        match self {
            Self::Object => ("{", "}"),
            Self::Array => ("[", "]"),
            Self::String => ("\"", "\""),
            Self::Number => ("", ""),
            Self::True => ("true", ""),
            Self::False => ("false", ""),
            Self::Null => ("null", ""),
        }
    }
}
