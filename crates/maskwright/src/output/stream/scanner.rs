//! Turns the bytes of valid JSON into events.
//!
//! The automaton has already taken these bytes, so a value's first byte tells its kind, and commas,
//! colons and whitespace can be skipped.

use std::mem::take;
use std::sync::Arc;

use super::{JsonChange, JsonEvent, JsonKind, JsonPointer, JsonSegment, Log};
use crate::constraint::Role;
use crate::grammar::style::Transcript;
use crate::lexeme::{Decoded, PartialChar};
use crate::machine::Machine;
use crate::output::finder::Reader;
use crate::support::{Rope, Text};

#[derive(Clone, Default)]
pub struct Scanner {
    log: Log,
    /// How many documents are finished.
    documents: usize,
    tool: Option<Arc<str>>,
    scanning: Scanning,
    /// The innermost unfinished value. It serves as the stack.
    pointer: JsonPointer,
    /// The key or index of the innermost container's next value. An object has none before a key.
    next: Option<JsonSegment>,
    /// The key, string or number so far.
    whole: Rope,
    /// The end of a value's text that no event has told yet.
    untold: String,
    /// The offset after the last whole character, digit or delimiter.
    end: usize,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Scanning {
    #[default]
    Outside,
    BeforeRoot,
    Gap,
    Key(PartialChar),
    String(PartialChar),
    /// A number begins with its first digit, since `-` alone is none.
    Minus,
    Number,
    /// With so many letters to come.
    Constant(JsonKind, usize),
}

impl Reader for Scanner {
    type Event = JsonEvent;

    fn new(_: &Machine) -> Self {
        Self::default()
    }

    fn role(_: Role) -> Role {
        Role::Content
    }

    fn reads_values(_: Role) -> bool {
        true
    }

    fn log(&self) -> &Log {
        &self.log
    }

    fn push_text(&mut self, _: u8, _: Role) {}

    fn open_value(&mut self, _: Role, tool: Option<&Text>) {
        (self.scanning, self.tool) = (Scanning::BeforeRoot, tool.cloned());
    }

    fn close_value(&mut self) {
        self.end_value();
    }

    fn flush(&mut self) {
        self.tell_growth();
    }

    fn stop(&mut self) {}
}

impl Transcript for Scanner {
    fn end_value(&mut self) {
        if self.scanning == Scanning::Number {
            self.finish(JsonKind::Number);
        }
    }

    fn push(&mut self, byte: u8, offset: usize) {
        match self.scanning {
            Scanning::Outside => {}
            Scanning::BeforeRoot | Scanning::Gap => self.push_in_gap(byte, offset),
            Scanning::Key(partial) => self.push_in_key(partial.push(byte)),
            Scanning::String(partial) => self.push_in_string(partial.push(byte), offset),
            Scanning::Minus => {
                self.begin(JsonKind::Number, offset - 1);
                self.grow('-');
                self.push(byte, offset);
            }
            Scanning::Number => self.push_in_number(byte, offset),
            Scanning::Constant(kind, 1) => self.finish_with(kind, offset),
            Scanning::Constant(kind, left) => self.scanning = Scanning::Constant(kind, left - 1),
        }
    }
}

impl Scanner {
    /// Tells how the value has grown. A number keeps back what follows its last digit.
    fn tell_growth(&mut self) {
        let (kind, text) = match self.scanning {
            Scanning::Number => {
                (JsonKind::Number, self.untold.trim_end_matches(['.', 'e', 'E', '+', '-']))
            }
            _ => (JsonKind::String, &*self.untold),
        };
        if !text.is_empty() {
            let text = Arc::<str>::from(text);
            self.untold.drain(..text.len());
            self.tell(JsonChange::Grow, kind, text, self.end);
        }
    }

    fn push_in_gap(&mut self, byte: u8, offset: usize) {
        match byte {
            b'"' if self.scanning == Scanning::Gap && self.next.is_none() => {
                self.scanning = Scanning::Key(PartialChar::None);
            }
            b'"' => self.begin(JsonKind::String, offset),
            b'{' => self.begin(JsonKind::Object, offset),
            b'[' => self.begin(JsonKind::Array, offset),
            b't' => self.begin(JsonKind::True, offset),
            b'f' => self.begin(JsonKind::False, offset),
            b'n' => self.begin(JsonKind::Null, offset),
            b'-' => self.scanning = Scanning::Minus,
            b'0'..=b'9' => {
                self.begin(JsonKind::Number, offset);
                self.push_in_number(byte, offset);
            }
            b'}' => self.finish_with(JsonKind::Object, offset),
            b']' => self.finish_with(JsonKind::Array, offset),
            _ => {}
        }
    }

    fn push_in_key(&mut self, decoded: Decoded) {
        self.scanning = match decoded {
            Decoded::Char(c, _) => {
                self.whole.push(c);
                Scanning::Key(PartialChar::None)
            }
            Decoded::Pending(partial) => Scanning::Key(partial),
            Decoded::ClosingQuote | Decoded::Invalid => {
                self.next = Some(JsonSegment::Key(take(&mut self.whole).to_text().into()));
                Scanning::Gap
            }
        };
    }

    fn push_in_string(&mut self, decoded: Decoded, offset: usize) {
        match decoded {
            Decoded::Char(c, _) => {
                self.grow(c);
                (self.scanning, self.end) = (Scanning::String(PartialChar::None), offset + 1);
            }
            Decoded::Pending(partial) => self.scanning = Scanning::String(partial),
            Decoded::ClosingQuote | Decoded::Invalid => self.finish_with(JsonKind::String, offset),
        }
    }

    fn push_in_number(&mut self, byte: u8, offset: usize) {
        match byte {
            b'0'..=b'9' => {
                self.grow(byte.into());
                self.end = offset + 1;
            }
            b'.' | b'e' | b'E' | b'+' | b'-' => self.grow(byte.into()),
            _ => {
                self.finish(JsonKind::Number);
                self.push(byte, offset);
            }
        }
    }

    fn begin(&mut self, kind: JsonKind, offset: usize) {
        if let Some(segment) = self.next.take() {
            self.pointer = self.pointer.child(segment);
        }
        self.tell(JsonChange::Begin, kind, Arc::default(), offset);
        self.next = (kind == JsonKind::Array).then_some(JsonSegment::Index(0));
        self.scanning = match kind {
            JsonKind::Object | JsonKind::Array => Scanning::Gap,
            JsonKind::String => Scanning::String(PartialChar::None),
            JsonKind::Number => Scanning::Number,
            _ => Scanning::Constant(kind, kind.delimiters().0.len() - 1),
        };
    }

    fn grow(&mut self, c: char) {
        self.whole.push(c);
        self.untold.push(c);
    }

    /// Finishes a value whose last byte is at `offset`.
    fn finish_with(&mut self, kind: JsonKind, offset: usize) {
        self.tell_growth();
        self.end = offset + 1;
        self.finish(kind);
    }

    fn finish(&mut self, kind: JsonKind) {
        self.tell_growth();
        let text = take(&mut self.whole).to_text().into();
        self.tell(JsonChange::Finish, kind, text, self.end);
        self.next = match self.pointer.last() {
            Some(JsonSegment::Index(index)) => Some(JsonSegment::Index(index + 1)),
            _ => None,
        };
        match self.pointer.parent() {
            Some(parent) => (self.pointer, self.scanning) = (parent.clone(), Scanning::Gap),
            None => (self.documents, self.scanning) = (self.documents + 1, Scanning::Outside),
        }
    }

    fn tell(&mut self, change: JsonChange, kind: JsonKind, text: Arc<str>, offset: usize) {
        let (pointer, document, tool) = (self.pointer.clone(), self.documents, self.tool.clone());
        self.log.push_front_mut(JsonEvent { change, kind, pointer, text, document, tool, offset });
    }
}
