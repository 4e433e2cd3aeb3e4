//! JSON text as a flat, ordered tree that borrows its strings and keeps numbers as they were written.
//!
//! `serde_json` judges the syntax and decodes escapes. The tree is then laid over the checked text,
//! one node for each value and key, in document order. `serde_json` is never asked for a number or a
//! map, so the features that a host turns on for it change nothing here. Nothing recurses, so depth
//! costs no stack.

mod field;
mod locator;
mod sift;

use std::borrow::Cow;
use std::iter;
use std::ops::Range;

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;
use serde::de::IgnoredAny;

pub use self::field::{Field, is_same_name};
pub use self::locator::Locator;
pub use self::sift::{Keep, Sieve};
use super::floor_char_boundary;
use crate::error::{CompileError, Limit, Limits, Location, Result};

pub struct Json<'a> {
    /// The name of a supplied document, for errors.
    uri: Option<&'a str>,
    text: &'a str,
    /// The decoded strings that had escapes, end to end.
    unescaped: String,
    nodes: Vec<Node>,
}

#[derive(Clone, Copy)]
struct Node {
    tag: Tag,
    /// Its span in the text, or among the decoded strings.
    start: u32,
    end: u32,
    /// The first node that is not inside this one.
    next: u32,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Tag {
    Null,
    True,
    False,
    Number,
    String,
    Unescaped,
    Array,
    Object,
}

/// One value in a [`Json`].
#[derive(Clone, Copy)]
pub struct Value<'j> {
    json: &'j Json<'j>,
    index: u32,
    /// Whether it is a string that is taken for the number or the flag that it spells.
    is_unquoted: bool,
}

/// What a [`Value`] is. Numbers are their source text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape<'j> {
    Null,
    Boolean(bool),
    Number(&'j str),
    String(&'j str),
    Array,
    Object,
}

/// An object's members, in order and by key.
pub type Members<'j> = IndexMap<&'j str, Value<'j>, FxBuildHasher>;

impl<'a> Json<'a> {
    pub fn parse(text: &'a str, uri: Option<&'a str>, limits: &Limits) -> Result<Self> {
        let mut json = Self::unread(text, uri);
        json.check_size(text.len(), limits)?;
        json.check_syntax()?;
        json.lay_out(0..json.text.len(), &mut Vec::with_capacity(16), limits.source_nesting)?;
        Ok(json)
    }

    pub fn root(&self) -> Value<'_> {
        self.value(0)
    }

    pub fn value(&self, index: u32) -> Value<'_> {
        Value { json: self, index, is_unquoted: false }
    }

    /// Whether any key or string passes `test`.
    pub fn has_string(&self, test: impl Fn(&[u8]) -> bool) -> bool {
        self.nodes.iter().any(|node| match node.tag {
            Tag::String => test(&self.text.as_bytes()[node.span()]),
            Tag::Unescaped => test(&self.unescaped.as_bytes()[node.span()]),
            _ => false,
        })
    }

    fn unread(text: &'a str, uri: Option<&'a str>) -> Self {
        let text = text.strip_prefix('\u{feff}').unwrap_or(text);
        Self { uri, text, unescaped: String::new(), nodes: Vec::new() }
    }

    /// Nodes keep their offsets in 32 bits, whatever the limits say.
    fn check_size(&self, bytes_read: usize, limits: &Limits) -> Result<()> {
        let fits = bytes_read <= limits.source_size && u32::try_from(self.text.len()).is_ok();
        if fits { Ok(()) } else { Err(self.past(Limit::SourceSize)) }
    }

    fn check_syntax(&self) -> Result<IgnoredAny> {
        serde_json::from_str(self.text).map_err(|error| self.syntax_error(&error, 0))
    }

    /// Builds the nodes of a stretch of the text, inside the containers that are `open`. The text is
    /// known to be JSON, so a token's first byte tells what it is.
    fn lay_out(&mut self, span: Range<usize>, open: &mut Vec<usize>, nesting: usize) -> Result<()> {
        self.nodes.reserve(span.len() / 12 + 1);
        let (bytes, mut at) = (&self.text.as_bytes()[..span.end], span.start);
        while let Some(&byte) = bytes.get(at) {
            let start = at;
            at += 1;
            match byte {
                b' ' | b',' | b':' => {}
                b'"' => at = self.push_string(start)?,
                b'{' | b'[' => {
                    if open.len() >= nesting {
                        return Err(self.past(Limit::SourceNesting));
                    }
                    open.push(self.nodes.len());
                    self.push(if byte == b'{' { Tag::Object } else { Tag::Array }, start, at);
                }
                b'}' | b']' => {
                    if let Some(container) = open.pop() {
                        self.nodes[container].next = self.nodes.len() as u32;
                        self.nodes[container].end = at as u32;
                    }
                }
                b'-' | b'0'..=b'9' => {
                    while let Some(b'0'..=b'9' | b'.' | b'e' | b'E' | b'+' | b'-') = bytes.get(at) {
                        at += 1;
                    }
                    self.push(Tag::Number, start, at);
                }
                // No other letter of these three words starts a token.
                b'n' => self.push(Tag::Null, start, at),
                b't' => self.push(Tag::True, start, at),
                b'f' => self.push(Tag::False, start, at),
                _ => {}
            }
        }
        Ok(())
    }

    /// Adds the string that opens at `quote`, and returns the offset after it.
    fn push_string(&mut self, quote: usize) -> Result<usize> {
        let bytes = self.text.as_bytes();
        let mut end = quote + 1;
        let mut has_escapes = false;
        while let Some(distance) = memchr::memchr2(b'"', b'\\', &bytes[end..]) {
            end += distance;
            if bytes[end] == b'"' {
                break;
            }
            has_escapes = true;
            end += 2;
        }
        if has_escapes {
            let decoded: String = serde_json::from_str(&self.text[quote..=end])
                .map_err(|error| self.syntax_error(&error, quote))?;
            let start = self.unescaped.len();
            self.unescaped.push_str(&decoded);
            self.push(Tag::Unescaped, start, self.unescaped.len());
        } else {
            self.push(Tag::String, quote + 1, end);
        }
        Ok(end + 1)
    }

    fn push(&mut self, tag: Tag, start: usize, end: usize) {
        let next = self.nodes.len() as u32 + 1;
        self.nodes.push(Node { tag, start: start as u32, end: end as u32, next });
    }

    /// Words an error that `serde_json` met in the text from `offset` on.
    fn syntax_error(&self, error: &serde_json::Error, offset: usize) -> CompileError {
        let (distance, reason) = locate_error(&self.text[offset..], error);
        let before = &self.text[..offset + distance];
        let line = before.rsplit('\n').next().unwrap_or_default();
        CompileError::Syntax {
            document: self.uri.map(str::to_owned),
            line: before.matches('\n').count() + 1,
            column: line.chars().count() + 1,
            reason,
        }
    }

    fn past(&self, limit: Limit) -> CompileError {
        let at = Location { document: self.uri.map(str::to_owned), ..Location::default() };
        CompileError::LimitExceeded { limit, at }
    }
}

impl Node {
    fn span(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }
}

impl<'j> Value<'j> {
    /// The number by which [`Json::value`] finds this value again.
    pub fn index(self) -> u32 {
        self.index
    }

    pub fn json(self) -> &'j Json<'j> {
        self.json
    }

    #[inline]
    pub fn shape(self) -> Shape<'j> {
        let node = self.node();
        match node.tag {
            Tag::String if self.is_unquoted => spelled(&self.json.text[node.span()]),
            Tag::Null => Shape::Null,
            Tag::True => Shape::Boolean(true),
            Tag::False => Shape::Boolean(false),
            Tag::Number => Shape::Number(&self.json.text[node.span()]),
            Tag::String => Shape::String(&self.json.text[node.span()]),
            Tag::Unescaped => Shape::String(&self.json.unescaped[node.span()]),
            Tag::Array => Shape::Array,
            Tag::Object => Shape::Object,
        }
    }

    #[inline]
    pub fn as_str(self) -> Option<&'j str> {
        match self.shape() {
            Shape::String(text) => Some(text),
            _ => None,
        }
    }

    /// The number or the flag that a string spells, as in `"9"` and `"True"`. Any other value is itself.
    pub fn unquoted(self) -> Self {
        Self { is_unquoted: true, ..self }
    }

    /// Its JSON text.
    pub fn source(self) -> Cow<'j, str> {
        match self.shape() {
            Shape::Null => "null".into(),
            Shape::Boolean(truth) => truth.to_string().into(),
            Shape::String(text) => serde_json::Value::from(text).to_string().into(),
            _ => self.json.text[self.node().span()].into(),
        }
    }

    /// Roughly its length in bytes, as a measure of the work to go through it.
    pub fn size(self) -> usize {
        self.node().span().len()
    }

    pub fn is_true(self) -> bool {
        self.shape() == Shape::Boolean(true)
    }

    pub fn is_array(self) -> bool {
        self.node().tag == Tag::Array
    }

    pub fn is_object(self) -> bool {
        self.node().tag == Tag::Object
    }

    /// An array's items. Other values have none.
    pub fn items(self) -> impl Iterator<Item = Self> {
        self.children(Tag::Array)
    }

    /// An object's members as written, repeated keys included. Other values have none.
    pub fn entries(self) -> impl Iterator<Item = (&'j str, Self)> {
        let mut children = self.children(Tag::Object);
        iter::from_fn(move || Some((children.next()?.as_str()?, children.next()?)))
    }

    /// An object's members. A key may repeat only with the same value.
    pub fn members(self) -> Result<Members<'j>> {
        if !self.is_object() {
            return Err(self.expected("an object"));
        }
        let size = self.children(Tag::Object).count() / 2;
        let mut members = Members::with_capacity_and_hasher(size, FxBuildHasher);
        for (key, value) in self.entries() {
            if let Some(earlier) = members.insert(key, value) {
                value.check_repeat_of(earlier)?;
            }
        }
        Ok(members)
    }

    /// Refuses the value of a repeated key unless it says the same as the `earlier` one.
    pub fn check_repeat_of(self, earlier: Self) -> Result<()> {
        if self.is_written_like(earlier) {
            return Ok(());
        }
        let key = self.json.value(self.index.saturating_sub(1)).as_str().unwrap_or_default();
        Err(self.invalid(format!("the key \"{key}\" appears twice, with different values")))
    }

    /// Whether two values are the same but for whitespace and escapes.
    pub fn is_written_like(self, other: Self) -> bool {
        let outline = |top: Self| {
            let nodes = (top.index..top.node().next).map(move |index| top.json.value(index));
            nodes.map(|value| (value.shape(), value.node().next - value.index))
        };
        outline(self).eq(outline(other))
    }

    pub fn location(self) -> Location {
        Locator::new(self.json).locate(self)
    }

    pub fn invalid(self, reason: impl Into<String>) -> CompileError {
        CompileError::Invalid { at: self.location(), reason: reason.into() }
    }

    /// The error for a value that is not what was `wanted`.
    pub fn expected(self, wanted: &str) -> CompileError {
        let found = match self.shape() {
            Shape::Null => "null".to_owned(),
            Shape::Boolean(truth) => truth.to_string(),
            Shape::Number(text) => format!("{text:.60}"),
            Shape::String(text) => format!("\"{text:.60}\""),
            Shape::Array if self.items().next().is_none() => "an empty array".to_owned(),
            Shape::Array => "an array".to_owned(),
            Shape::Object => "an object".to_owned(),
        };
        self.invalid(format!("expected {wanted}, found {found}"))
    }

    pub fn past(self, limit: Limit) -> CompileError {
        CompileError::LimitExceeded { limit, at: self.location() }
    }

    fn children(self, container: Tag) -> impl Iterator<Item = Self> {
        let node = self.node();
        let end = if node.tag == container { node.next } else { 0 };
        let mut index = self.index + 1;
        iter::from_fn(move || {
            let child = (index < end).then(|| self.json.value(index))?;
            index = child.node().next;
            Some(child)
        })
    }

    fn node(self) -> Node {
        self.json.nodes[self.index as usize]
    }
}

#[cold]
fn spelled(text: &str) -> Shape<'_> {
    let bare = text.trim_ascii();
    match bare.as_bytes() {
        [b'-' | b'0'..=b'9', ..] if serde_json::from_str::<IgnoredAny>(bare).is_ok() => {
            Shape::Number(bare)
        }
        word if word.eq_ignore_ascii_case(b"true") => Shape::Boolean(true),
        word if word.eq_ignore_ascii_case(b"false") => Shape::Boolean(false),
        _ => Shape::String(text),
    }
}

/// The offset of the character at which `serde_json` met an error in `text`, and its reason.
pub fn locate_error(text: &str, error: &serde_json::Error) -> (usize, String) {
    let lines = text.split_inclusive('\n').take(error.line().saturating_sub(1));
    // Its column counts bytes.
    let offset = lines.map(str::len).sum::<usize>() + error.column().saturating_sub(1);
    let message = error.to_string();
    let reason = message.rsplit_once(" at line ").map_or(&*message, |(reason, _)| reason);
    (floor_char_boundary(text, offset), reason.to_owned())
}

/// A key as a JSON Pointer spells it.
pub fn escaped_for_pointer(key: &str) -> String {
    key.replace('~', "~0").replace('/', "~1")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(text: &str) -> Result<Json<'_>> {
        Json::parse(
            text,
            None,
            &Limits { source_size: 200, source_nesting: 3, ..Limits::default() },
        )
    }

    #[test]
    fn numbers_keep_their_text() {
        let json =
            parse("\u{feff}[1.0,-0,1E+400,0.10000000000000000000001,true,false,null]").unwrap();
        let numbers = ["1.0", "-0", "1E+400", "0.10000000000000000000001"].map(Shape::Number);
        let words = [Shape::Boolean(true), Shape::Boolean(false), Shape::Null];
        let shapes: Vec<_> = json.root().items().map(Value::shape).collect();
        assert_eq!(shapes, [&numbers[..], &words].concat());
    }

    #[test]
    fn keys_keep_their_order_and_lose_their_escapes() {
        let json =
            parse(r#"{"$serde_json::private::Number":"1","z\\":[{}],"\u00e9\"":2,"":3}"#).unwrap();
        let keys: Vec<_> = json.root().entries().map(|(key, _)| key).collect();
        assert_eq!(keys, ["$serde_json::private::Number", "z\\", "é\"", ""]);
    }

    #[test]
    fn pointers_are_escaped() {
        let json = parse(r#"{"x":[[]],"a/~b":[0,{"":7}]}"#).unwrap();
        let last = json.value(json.nodes.len() as u32 - 1);
        assert_eq!(last.location().pointer, "/a~1~0b/1/");
    }

    #[test]
    fn one_locator_finds_each_value_in_turn() {
        let json = parse(r#"{"a":[[],1,{"b":2}],"c":{},"d":3}"#).unwrap();
        let mut locator = Locator::new(&json);
        let values = (0..json.nodes.len() as u32).map(|index| json.value(index));
        let values = values.filter(|value| value.as_str().is_none());
        let pointers = Vec::from_iter(values.map(|value| locator.locate(value).pointer));
        assert_eq!(pointers, ["", "/a", "/a/0", "/a/1", "/a/2", "/a/2/b", "/c", "/d"]);
    }

    #[test]
    fn syntax_errors_have_a_line_and_a_column() {
        for (text, place) in [
            ("", (1, 1)),
            ("{\n \"a\" 1}", (2, 6)),
            ("{} x", (1, 4)),
            ("[\"é😀\" é]", (1, 7)),
            ("[\n \"\\udc00\"]", (2, 8)),
        ] {
            let Err(CompileError::Syntax { line, column, .. }) = parse(text) else {
                panic!("{text:?} is malformed");
            };
            assert_eq!((line, column), place, "{text:?}");
        }
    }

    #[test]
    fn limits_are_inclusive() {
        let past = |limit| Some(CompileError::LimitExceeded { limit, at: Location::default() });
        assert_eq!(parse("[[[]]]").err(), None);
        assert_eq!(parse("[[[[]]]]").err(), past(Limit::SourceNesting));
        assert_eq!(parse(&"1".repeat(200)).err(), None);
        assert_eq!(parse(&"1".repeat(201)).err(), past(Limit::SourceSize));
    }
}
