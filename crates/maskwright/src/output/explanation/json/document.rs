//! A JSON text that may break off anywhere, as a flat tree.
//!
//! Unlike the automaton, this reads on past the refused byte, and keeps what is malformed.

use std::collections::HashSet;
use std::ops::Range;

use crate::json::automaton::Expect;
use crate::json::kinds::Kinds;
use crate::lexeme::number::{Decimal, Numeral};
use crate::lexeme::{Decoded, PartialChar};
use crate::support::json_tree::escaped_for_pointer;

const KEYWORDS: [(&[u8], Kinds); 3] =
    [(b"null", Kinds::NULL), (b"true", Kinds::TRUE), (b"false", Kinds::FALSE)];

/// Nodes are numbered in the order of the text, so a member's value comes right after its key.
pub type NodeId = usize;

pub struct Document<'t> {
    pub text: &'t [u8],
    /// Never empty. The first is the root.
    pub nodes: Vec<Node>,
    /// Where the text stops being one JSON value, if it does.
    pub flaw: Option<usize>,
    /// The first key that its object already has.
    pub repeated_key: Option<NodeId>,
}

/// A value or a key.
pub struct Node {
    pub content: Content,
    /// An unfinished node ends where the reading did.
    pub span: Range<usize>,
    pub is_finished: bool,
    pub is_key: bool,
    pub parent: Option<NodeId>,
    /// An array's items, or an object's keys. Each finished key has a value.
    pub children: Vec<NodeId>,
}

#[derive(PartialEq, Eq)]
pub enum Content {
    /// A value has to come, and has not begun.
    Awaited,
    /// What stands in a value's place is no JSON.
    Malformed,
    Keyword(Kinds),
    Number,
    String(String),
    Array,
    Object,
}

struct Reader<'t> {
    document: Document<'t>,
    at: usize,
    open: Option<NodeId>,
    keys: HashSet<(Option<NodeId>, String)>,
}

impl<'t> Document<'t> {
    pub fn read(text: &'t [u8]) -> Self {
        let document = Self { text, nodes: Vec::new(), flaw: None, repeated_key: None };
        let mut reader = Reader { document, at: 0, open: None, keys: HashSet::new() };
        let mut expect = Expect::Value;
        while let Some(next) = reader.lexeme(expect) {
            expect = next;
        }
        reader.finish()
    }

    pub fn string(&self, id: NodeId) -> Option<&str> {
        match &self.nodes[id].content {
            Content::String(text) => Some(text),
            _ => None,
        }
    }

    /// A node as it is written.
    pub fn source(&self, id: NodeId) -> &'t [u8] {
        &self.text[self.nodes[id].span.clone()]
    }

    /// An object's finished keys, each with its value.
    pub fn members(&self, id: NodeId) -> impl Iterator<Item = (&str, NodeId)> {
        let keys = self.nodes[id].children.iter().map(|&key| (key, &self.nodes[key]));
        let keys = keys.filter(|(_, node)| node.is_key && node.is_finished);
        keys.filter_map(|(key, _)| Some((self.string(key)?, key + 1)))
    }

    /// The key of a value that is an object's member.
    pub fn key_of(&self, id: NodeId) -> Option<NodeId> {
        id.checked_sub(1).filter(|&key| self.nodes[key].is_key && self.nodes[key].is_finished)
    }

    /// The position of an item in its array.
    pub fn index_of(&self, id: NodeId) -> Option<usize> {
        self.nodes[self.nodes[id].parent?].children.binary_search(&id).ok()
    }

    /// The JSON Pointer of a value, or of a key's object.
    pub fn pointer(&self, id: NodeId) -> String {
        let path = std::iter::successors(Some(id), |&id| self.nodes[id].parent);
        let step_to = |id: NodeId| match self.key_of(id) {
            _ if self.nodes[id].is_key => None,
            Some(key) => self.string(key).map(step),
            None => Some(format!("/{}", self.index_of(id)?)),
        };
        Vec::from_iter(path.filter_map(step_to)).into_iter().rev().collect()
    }

    /// The innermost array or object that is open before the byte at `offset`.
    pub fn container_at(&self, offset: usize) -> Option<NodeId> {
        let is_open = |node: &Node| offset < node.span.end || !node.is_finished;
        self.nodes.iter().rposition(|n| n.is_container() && n.span.start < offset && is_open(n))
    }

    /// The end of the first value, key or bracket that reaches past `offset`.
    pub fn lexeme_end(&self, offset: usize) -> usize {
        let ends = |node: &Node| {
            node.is_container().then_some(node.span.start + 1).into_iter().chain([node.span.end])
        };
        self.nodes.iter().flat_map(ends).filter(|&end| end > offset).min().unwrap_or(offset)
    }
}

/// The part of a JSON Pointer that leads to a key's value.
pub fn step(key: &str) -> String {
    format!("/{}", escaped_for_pointer(key))
}

pub fn is_blank(byte: u8) -> bool {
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

impl Node {
    pub fn is_container(&self) -> bool {
        matches!(self.content, Content::Array | Content::Object)
    }

    /// `None` until it has begun. What is malformed has no kind.
    pub fn kind(&self) -> Option<Kinds> {
        Some(match self.content {
            Content::Awaited => return None,
            Content::Malformed => Kinds::NONE,
            Content::Keyword(kind) => kind,
            Content::Number => Kinds::NUMBER,
            Content::String(_) => Kinds::STRING,
            Content::Array => Kinds::ARRAY,
            Content::Object => Kinds::OBJECT,
        })
    }
}

impl<'t> Reader<'t> {
    /// Reads one lexeme, and tells what comes after it, unless the reading ends there.
    fn lexeme(&mut self, expect: Expect) -> Option<Expect> {
        use Expect::*;
        self.at += self.run(is_blank).len();
        let Some(&byte) = self.document.text.get(self.at) else { return self.break_off(expect) };
        let open = self.open.map(|open| &self.document.nodes[open].content);
        let next = match (expect, byte, open) {
            (Colon, b':', _) | (CommaOrClose, b',', Some(Content::Array)) => Value,
            (CommaOrClose, b',', Some(_)) => Key,
            (CommaOrClose | ValueOrClose, b']', Some(Content::Array))
            | (CommaOrClose | KeyOrClose, b'}', Some(Content::Object)) => {
                let node = &mut self.document.nodes[self.open?];
                (node.span.end, node.is_finished, self.open) = (self.at + 1, true, node.parent);
                CommaOrClose
            }
            (Key | KeyOrClose, b'"', _) => return self.string(true).then_some(Colon),
            (Value | ValueOrClose, b'"', _) => return self.string(false).then_some(CommaOrClose),
            (Value | ValueOrClose, b'[', _) => self.open(Content::Array, ValueOrClose),
            (Value | ValueOrClose, b'{', _) => self.open(Content::Object, KeyOrClose),
            (Value | ValueOrClose, ..) => return self.bare_value().then_some(CommaOrClose),
            _ => {
                self.document.flaw = Some(self.at);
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
            match self.document.text.get(self.at).map(|&byte| partial.push(byte)) {
                Some(Decoded::Char(c, _)) => (_, partial) = (text.push(c), PartialChar::None),
                Some(Decoded::Pending(more)) if !more.ranges().is_empty() => partial = more,
                Some(Decoded::ClosingQuote) => break true,
                Some(_) => {
                    self.document.flaw = Some(self.at);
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
            self.document.repeated_key.get_or_insert(self.document.nodes.len());
        }
        self.push(Content::String(text), start, is_key, is_finished);
        is_finished
    }

    /// A number, a keyword, or what stands in their place. Returns whether it is finished.
    fn bare_value(&mut self) -> bool {
        let start = self.at;
        let is_number = matches!(self.document.text[start], b'-' | b'0'..=b'9');
        let run = match is_number {
            true => self.run(|byte| byte.is_ascii_digit() || b"+-.eE".contains(&byte)),
            false => self.run(|byte| byte.is_ascii_alphanumeric()),
        };
        self.at += run.len();
        let is_cut = self.at == self.document.text.len();
        let read = if is_number {
            let numeral = run.iter().try_fold(Numeral::new(false), |read, &byte| read.push(byte));
            numeral.map(|numeral| (Content::Number, numeral.is_complete() && !is_cut))
        } else {
            let keyword = KEYWORDS.into_iter().find(|(word, _)| word.starts_with(run));
            keyword.map(|(word, kind)| (Content::Keyword(kind), word.len() == run.len()))
        };
        let read = read.filter(|&(_, is_finished)| is_finished || is_cut);
        let (content, is_finished) = read.unwrap_or_else(|| {
            self.document.flaw = Some(start);
            (Content::Malformed, false)
        });
        self.push(content, start, false, is_finished);
        is_finished
    }

    fn run(&self, is_in: impl Fn(u8) -> bool) -> &'t [u8] {
        let rest = &self.document.text[self.at..];
        &rest[..rest.iter().take_while(|&&byte| is_in(byte)).count()]
    }

    fn push(&mut self, content: Content, start: usize, is_key: bool, is_finished: bool) -> NodeId {
        let (nodes, parent) = (&mut self.document.nodes, self.open);
        let id = nodes.len();
        if let Some(parent) = parent.filter(|&at| is_key || nodes[at].content == Content::Array) {
            nodes[parent].children.push(id);
        }
        let span = start..self.at;
        nodes.push(Node { content, span, is_finished, is_key, parent, children: Vec::new() });
        id
    }

    /// Adds the key or the value that the text has promised.
    fn break_off(&mut self, expect: Expect) -> Option<Expect> {
        match expect {
            Expect::Key => _ = self.push(Content::String(String::new()), self.at, true, false),
            Expect::Colon | Expect::Value => _ = self.push(Content::Awaited, self.at, false, false),
            _ => {}
        }
        None
    }

    /// Ends what is open.
    fn finish(mut self) -> Document<'t> {
        while let Some(node) = self.open.map(|open| &mut self.document.nodes[open]) {
            (node.span.end, self.open) = (self.at, node.parent);
        }
        self.document
    }
}
