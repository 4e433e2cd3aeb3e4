//! The JSON text that is validated, which may break off anywhere, as a flat tree.
//!
//! Unlike the automaton, this reads on past the refused byte, and keeps what is malformed.
//!
//! ```text
//! {"a": [1, "x
//!
//! e0 object    e1 key "a"    e2 array    e3 number    e4 string "x"    (e0, e2, e4 are unfinished)
//! ```

use std::collections::HashSet;
use std::ops::{Index, Range};

use crate::json::automaton::Expect;
use crate::json::kinds::Kinds;
use crate::lexeme::number::{Decimal, Numeral};
use crate::lexeme::{Decoded, PartialChar};
use crate::support::index;
use crate::support::json_tree::escaped_for_pointer;

const KEYWORDS: [(&[u8], Kinds); 3] =
    [(b"null", Kinds::NULL), (b"true", Kinds::TRUE), (b"false", Kinds::FALSE)];

index!(
    /// Elements are numbered in the order of the text, so a member's value comes right after its key.
    ElementId, "e"
);

impl ElementId {
    pub const ROOT: Self = Self(0);

    /// The value of a finished key.
    pub fn value(self) -> Self {
        Self(self.0 + 1)
    }

    /// The key of a member's value.
    pub fn key(self) -> Self {
        Self(self.0 - 1)
    }
}

pub struct Instance<'t> {
    pub text: &'t [u8],
    /// Never empty. The first is the root.
    pub elements: Vec<Element>,
    /// Where the text stops being one JSON value, if it does.
    pub syntax_error: Option<usize>,
    /// The first key that its object already has.
    pub repeated_key: Option<ElementId>,
}

/// A value or a key.
pub struct Element {
    pub content: Content,
    /// An unfinished element ends where parsing stopped.
    pub span: Range<usize>,
    pub is_finished: bool,
    pub is_key: bool,
    pub parent: Option<ElementId>,
    /// An array's items, or an object's keys. Each finished key has a value.
    pub children: Vec<ElementId>,
}

#[derive(PartialEq, Eq)]
pub enum Content {
    /// A value has to come, and has not begun.
    Awaited,
    /// What stands where a value should is not JSON.
    Malformed,
    Constant(Kinds),
    Number,
    String(String),
    Array,
    Object,
}

struct InstanceParser<'t> {
    instance: Instance<'t>,
    at: usize,
    open: Option<ElementId>,
    keys: HashSet<(Option<ElementId>, String)>,
}

impl Index<ElementId> for Instance<'_> {
    type Output = Element;

    fn index(&self, id: ElementId) -> &Element {
        &self.elements[id.index()]
    }
}

impl<'t> Instance<'t> {
    pub fn read(text: &'t [u8]) -> Self {
        let instance = Self { text, elements: Vec::new(), syntax_error: None, repeated_key: None };
        let mut parser = InstanceParser { instance, at: 0, open: None, keys: HashSet::new() };
        let mut expect = Expect::Value;
        while let Some(next) = parser.lexeme(expect) {
            expect = next;
        }
        parser.finish()
    }

    pub fn string(&self, id: ElementId) -> Option<&str> {
        match &self[id].content {
            Content::String(text) => Some(text),
            _ => None,
        }
    }

    /// An element as it is written.
    pub fn source(&self, id: ElementId) -> &'t [u8] {
        &self.text[self[id].span.clone()]
    }

    /// An object's finished keys, each with its value.
    pub fn members(&self, id: ElementId) -> impl Iterator<Item = (&str, ElementId)> {
        let keys = self[id].children.iter().map(|&key| (key, &self[key]));
        let keys = keys.filter(|(_, element)| element.is_key && element.is_finished);
        keys.filter_map(|(key, _)| Some((self.string(key)?, key.value())))
    }

    /// The key of a value that is an object's member.
    pub fn key_of(&self, id: ElementId) -> Option<ElementId> {
        id.0.checked_sub(1).map(ElementId).filter(|&key| self[key].is_key && self[key].is_finished)
    }

    /// The position of an item in its array.
    pub fn index_of(&self, id: ElementId) -> Option<usize> {
        self[self[id].parent?].children.binary_search(&id).ok()
    }

    /// The JSON Pointer of a value, or of a key's object.
    pub fn pointer(&self, id: ElementId) -> String {
        let path = std::iter::successors(Some(id), |&id| self[id].parent);
        let step_to = |id: ElementId| match self.key_of(id) {
            _ if self[id].is_key => None,
            Some(key) => self.string(key).map(step),
            None => Some(format!("/{}", self.index_of(id)?)),
        };
        Vec::from_iter(path.filter_map(step_to)).into_iter().rev().collect()
    }

    /// The innermost array or object that is open before the byte at `offset`.
    pub fn container_at(&self, offset: usize) -> Option<ElementId> {
        let is_open = |element: &Element| offset < element.span.end || !element.is_finished;
        let is_around = |it: &Element| it.is_container() && it.span.start < offset && is_open(it);
        self.elements.iter().rposition(is_around).map(ElementId::new)
    }

    /// The end of the first value, key or bracket that reaches past `offset`.
    pub fn lexeme_end(&self, offset: usize) -> usize {
        let ends = |element: &Element| {
            element
                .is_container()
                .then_some(element.span.start + 1)
                .into_iter()
                .chain([element.span.end])
        };
        self.elements.iter().flat_map(ends).filter(|&end| end > offset).min().unwrap_or(offset)
    }
}

/// The part of a JSON Pointer that leads to a key's value.
fn step(key: &str) -> String {
    format!("/{}", escaped_for_pointer(key))
}

pub fn is_whitespace(byte: u8) -> bool {
    b" \t\n\r".contains(&byte)
}

/// The value of a complete number, unless it is too large for the automaton too.
pub fn number(text: &[u8]) -> Option<Decimal> {
    let push = |read: Numeral, &byte| read.push(byte).filter(|read| !read.is_oversized());
    let numeral = text.iter().try_fold(Numeral::new(true), push)?;
    numeral.is_complete().then(|| numeral.value())
}

/// The length of the longest number or keyword that the text starts with.
pub fn bare_len(text: &[u8]) -> Option<usize> {
    let numerals = text.iter().scan(Numeral::new(false), |read, &byte| {
        *read = read.push(byte)?;
        Some(read.is_complete())
    });
    let numbers = (1..).zip(numerals).filter_map(|(len, is_complete)| is_complete.then_some(len));
    let keywords = KEYWORDS.iter().filter(|(word, _)| text.starts_with(word));
    numbers.chain(keywords.map(|(word, _)| word.len())).last()
}

impl Element {
    pub fn is_container(&self) -> bool {
        matches!(self.content, Content::Array | Content::Object)
    }

    /// `None` until it has begun. What is malformed has no kind.
    pub fn kind(&self) -> Option<Kinds> {
        Some(match self.content {
            Content::Awaited => return None,
            Content::Malformed => Kinds::NONE,
            Content::Constant(kind) => kind,
            Content::Number => Kinds::NUMBER,
            Content::String(_) => Kinds::STRING,
            Content::Array => Kinds::ARRAY,
            Content::Object => Kinds::OBJECT,
        })
    }
}

impl<'t> InstanceParser<'t> {
    /// Reads one lexeme, and tells what comes after it, unless parsing stops there.
    fn lexeme(&mut self, expect: Expect) -> Option<Expect> {
        use Expect::*;
        self.at += self.run(is_whitespace).len();
        let Some(&byte) = self.instance.text.get(self.at) else { return self.break_off(expect) };
        let open = self.open.map(|open| &self.instance[open].content);
        let next = match (expect, byte, open) {
            (Colon, b':', _) | (CommaOrClose, b',', Some(Content::Array)) => Value,
            (CommaOrClose, b',', Some(_)) => Key,
            (CommaOrClose | ValueOrClose, b']', Some(Content::Array))
            | (CommaOrClose | KeyOrClose, b'}', Some(Content::Object)) => {
                let element = &mut self.instance.elements[self.open?.index()];
                (element.span.end, element.is_finished, self.open) =
                    (self.at + 1, true, element.parent);
                CommaOrClose
            }
            (Key | KeyOrClose, b'"', _) => return self.string(true).then_some(Colon),
            (Value | ValueOrClose, b'"', _) => return self.string(false).then_some(CommaOrClose),
            (Value | ValueOrClose, b'[', _) => self.open(Content::Array, ValueOrClose),
            (Value | ValueOrClose, b'{', _) => self.open(Content::Object, KeyOrClose),
            (Value | ValueOrClose, ..) => return self.bare_value().then_some(CommaOrClose),
            _ => {
                self.instance.syntax_error = Some(self.at);
                return self.break_off(expect);
            }
        };
        self.at += 1;
        Some(next)
    }

    fn open(&mut self, content: Content, next: Expect) -> Expect {
        self.open = Some(self.push(content, self.at, false, false));
        next
    }

    /// Returns whether it is finished.
    fn string(&mut self, is_key: bool) -> bool {
        let (start, mut text, mut partial) = (self.at, String::new(), PartialChar::None);
        let is_finished = loop {
            self.at += 1;
            match self.instance.text.get(self.at).map(|&byte| partial.push(byte)) {
                Some(Decoded::Char(c, _)) => (_, partial) = (text.push(c), PartialChar::None),
                Some(Decoded::Pending(more)) if !more.ranges().is_empty() => partial = more,
                Some(Decoded::ClosingQuote) => break true,
                Some(_) => {
                    self.instance.syntax_error = Some(self.at);
                    break false;
                }
                None => {
                    text.extend(partial.utf8_range().map(|_| char::REPLACEMENT_CHARACTER));
                    break false;
                }
            }
        };
        self.at += usize::from(is_finished);
        if is_key && is_finished && !self.keys.insert((self.open, text.clone())) {
            self.instance.repeated_key.get_or_insert(ElementId::new(self.instance.elements.len()));
        }
        self.push(Content::String(text), start, is_key, is_finished);
        is_finished
    }

    /// A number, a keyword, or malformed text. Returns whether it is finished.
    fn bare_value(&mut self) -> bool {
        let start = self.at;
        let is_number = matches!(self.instance.text[start], b'-' | b'0'..=b'9');
        let run = match is_number {
            true => self.run(|byte| byte.is_ascii_digit() || b"+-.eE".contains(&byte)),
            false => self.run(|byte| byte.is_ascii_alphanumeric()),
        };
        self.at += run.len();
        let is_cut = self.at == self.instance.text.len();
        let read = if is_number {
            let numeral = run.iter().try_fold(Numeral::new(false), |read, &byte| read.push(byte));
            numeral.map(|numeral| (Content::Number, numeral.is_complete() && !is_cut))
        } else {
            let keyword = KEYWORDS.into_iter().find(|(word, _)| word.starts_with(run));
            keyword.map(|(word, kind)| (Content::Constant(kind), word.len() == run.len()))
        };
        let read = read.filter(|&(_, is_finished)| is_finished || is_cut);
        let (content, is_finished) = read.unwrap_or_else(|| {
            self.instance.syntax_error = Some(start);
            (Content::Malformed, false)
        });
        self.push(content, start, false, is_finished);
        is_finished
    }

    fn run(&self, is_in: impl Fn(u8) -> bool) -> &'t [u8] {
        let rest = &self.instance.text[self.at..];
        &rest[..rest.iter().take_while(|&&byte| is_in(byte)).count()]
    }

    fn push(
        &mut self,
        content: Content,
        start: usize,
        is_key: bool,
        is_finished: bool,
    ) -> ElementId {
        let (elements, parent) = (&mut self.instance.elements, self.open);
        let id = ElementId::new(elements.len());
        if let Some(parent) =
            parent.filter(|&at| is_key || elements[at.index()].content == Content::Array)
        {
            elements[parent.index()].children.push(id);
        }
        let span = start..self.at;
        elements.push(Element { content, span, is_finished, is_key, parent, children: Vec::new() });
        id
    }

    /// Stops parsing, with an empty element for the key or the value that had to come next.
    fn break_off(&mut self, expect: Expect) -> Option<Expect> {
        match expect {
            Expect::Key => _ = self.push(Content::String(String::new()), self.at, true, false),
            Expect::Colon | Expect::Value => _ = self.push(Content::Awaited, self.at, false, false),
            _ => {}
        }
        None
    }

    /// Ends what is open.
    fn finish(mut self) -> Instance<'t> {
        while let Some(element) = self.open.map(|open| &mut self.instance.elements[open.index()]) {
            (element.span.end, self.open) = (self.at, element.parent);
        }
        self.instance
    }
}
