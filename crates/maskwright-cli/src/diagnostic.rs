//! A message that points into sources, for a person or for a script.

use std::ops::Range;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use serde_json::{Value, json};

use crate::source::Source;

pub struct Diagnostic {
    message: String,
    /// The location at fault, and then those that explain it.
    annotations: Vec<Annotation>,
    help: Vec<String>,
}

/// A span of a source, with the words beside its carets.
struct Annotation {
    source: Source,
    span: Range<usize>,
    label: String,
    pointer: Option<String>,
}

impl Diagnostic {
    pub fn new(message: impl ToString) -> Self {
        Self { message: message.to_string(), annotations: Vec::new(), help: Vec::new() }
    }

    /// Marks the first line of `span`, or one character if it is empty.
    pub fn at(mut self, source: &Source, span: Range<usize>, label: &str) -> Self {
        let text = &source.text;
        let start = source.char_start(span.start);
        let end = (span.end.max(start + 1)..text.len()).find(|&at| text.is_char_boundary(at));
        let end = end.unwrap_or(text.len());
        let end = text[start..end].find(['\r', '\n']).map_or(end, |length| start + length);
        let (source, label) = (source.clone(), label.into());
        self.annotations.push(Annotation { source, span: start..end, label, pointer: None });
        self
    }

    /// Gives the last annotation its JSON Pointer.
    pub fn pointer(mut self, pointer: Option<&str>) -> Self {
        if let Some(last) = self.annotations.last_mut() {
            last.pointer = pointer.map(String::from);
        }
        self
    }

    pub fn prefixed(mut self, prefix: &str) -> Self {
        self.message.insert_str(0, prefix);
        self
    }

    pub fn help(mut self, help: impl ToString) -> Self {
        self.help.push(help.to_string());
        self
    }

    /// The text, in colour, under a heading such as "error".
    pub fn render(&self, level: Level) -> String {
        let mut group = Group::with_title(level.primary_title(&self.message));
        for (index, Annotation { source, span, label, pointer }) in
            self.annotations.iter().enumerate()
        {
            let pointer = pointer.as_deref().filter(|pointer| !pointer.is_empty());
            let words = [Some(label.as_str()).filter(|label| !label.is_empty()), pointer];
            let label = Vec::from_iter(words.into_iter().flatten()).join(" ");
            let kind = if index == 0 { AnnotationKind::Primary } else { AnnotationKind::Context };
            let mark = kind.span(span.clone()).label((!label.is_empty()).then_some(label));
            group =
                group.element(Snippet::source(&source.text).path(&source.name).annotation(mark));
        }
        let group = group.elements(self.help.iter().map(|help| Level::HELP.message(help)));
        Renderer::styled().term_width(100).render(&[group]) + "\n"
    }

    pub fn to_json(&self) -> Value {
        let places = self.annotations.iter().map(|Annotation { source, span, pointer, .. }| {
            let (line, column) = source.position(span.start);
            json!({"file": source.name, "line": line, "column": column, "pointer": pointer})
        });
        json!({"message": self.message, "places": Value::from_iter(places), "help": self.help})
    }
}
