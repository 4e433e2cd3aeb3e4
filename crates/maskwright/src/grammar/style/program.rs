//! A style's [`Syntax`] as a small nondeterministic program, for one vocabulary.
//!
//! Its instructions either read the output, or hand JSON's punctuation to the automaton:
//!
//! ```text
//! <parameter name="k">v</parameter>
//!
//! Emit `"`, Marker `<parameter name="`, Text, Emit `:`, Marker `">`, Emit `"`, Text, Marker `</parameter>`
//! ```
//!
//! An `Emit` always comes before the markers that announce it. So what the schema forbids is refused
//! at a marker's first byte, and no marker leads to a dead end.

use std::collections::BTreeSet;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::syntax::{BARE_VALUE, Body, Form, GAP, Key, SPACE, SPLIT, Syntax};
use crate::json::kinds::Kinds;
use crate::lexeme::{ByteSet, CharEncoding, LookaheadSet};
use crate::support::index;
use crate::vocabulary::Vocabulary;

index!(OpId, "op");

pub struct Program {
    pub syntax: &'static Syntax,
    pub start: OpId,
    /// The special tokens that its markers spell.
    pub tokens: Vec<u32>,
    /// Whether no token reaches into a key from before its marker.
    pub has_sealed_keys: bool,
    ops: Vec<Op>,
    /// At least what can come first from each instruction on.
    firsts: Vec<LookaheadSet>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Op {
    /// Goes on with each. Where two read the same text, the earlier counts. One that is for some kinds
    /// of value is passed over where none of those may come.
    Fork(Box<[(OpId, Option<Kinds>)]>),
    /// Hands this JSON to the automaton.
    Emit(&'static str, OpId),
    /// Goes on only if a value of one of these kinds may come.
    Expect(Kinds, OpId),
    /// Goes on by what the innermost open container is.
    Within {
        arguments: OpId,
        object: OpId,
        array: OpId,
    },
    Marker(Marker),
    /// A short run of whitespace, or none.
    Gap(OpId),
    Text(Text),
    /// The key of the member that is being closed, again.
    Name(OpId),
    /// A JSON value that starts with one of these bytes.
    Json(ByteSet, OpId),
    Done,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Marker {
    pub text: &'static str,
    pub units: Box<[Unit]>,
    /// See [`Syntax::joins`].
    pub joins: bool,
    pub next: OpId,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Unit {
    Byte(u8),
    /// A special token, by the ids that have its spelling.
    Token(Arc<[u32]>),
}

/// The characters of a key or a string. Leaving it closes the automaton's string.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Text {
    pub encoding: CharEncoding,
    /// Whether a line feed at its start is not a part of it.
    pub is_padded: bool,
    /// Whether it is kept for an [`Op::Name`].
    pub is_name: bool,
    /// Whether no token reaches from within it past the marker that ends it.
    pub is_sealed: bool,
    pub next: OpId,
    /// In place of `next`, if its last character is a line feed.
    pub after_line_feed: OpId,
}

/// What a program reads.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Root {
    /// An object, as a call's arguments.
    Arguments,
    /// One value of any other kind.
    Value,
}

impl Program {
    /// Without a vocabulary, all markers are bytes.
    pub fn new(syntax: &'static Syntax, root: Root, vocabulary: Option<&Vocabulary>) -> Self {
        let mut builder = Builder {
            syntax,
            vocabulary,
            ops: Vec::new(),
            known: Default::default(),
            has_sealed_keys: true,
        };
        let start = builder.start(root);
        let firsts = vec![LookaheadSet::default(); builder.ops.len()];
        let Builder { ops, has_sealed_keys, .. } = builder;
        let mut program = Self { syntax, start, tokens: Vec::new(), has_sealed_keys, ops, firsts };
        let units = program.markers().flat_map(|marker| &marker.units);
        program.tokens =
            BTreeSet::from_iter(units.flat_map(Unit::ids)).into_iter().copied().collect();
        let mut has_grown = true;
        while std::mem::take(&mut has_grown) {
            for id in 0..program.ops.len() {
                let first = program.first_of(&program.ops[id]);
                has_grown |= std::mem::replace(&mut program.firsts[id], first) != first;
            }
        }
        program
    }

    #[inline]
    pub fn op(&self, id: OpId) -> &Op {
        &self.ops[id.index()]
    }

    #[inline]
    pub fn first(&self, id: OpId) -> LookaheadSet {
        self.firsts[id.index()]
    }

    /// Whether an [`Op::Name`] may read the next byte. One only ever comes straight after a marker.
    #[inline]
    pub fn reaches_name(&self, id: OpId) -> bool {
        match *self.op(id) {
            Op::Within { object, .. } => self.reaches_name(object),
            ref op => matches!(op, Op::Name(_)),
        }
    }

    pub fn op_ids(&self) -> impl Iterator<Item = OpId> {
        (0..self.ops.len()).map(OpId::new)
    }

    pub fn markers(&self) -> impl Iterator<Item = &Marker> {
        self.ops.iter().filter_map(|op| if let Op::Marker(it) = op { Some(it) } else { None })
    }

    fn first_of(&self, op: &Op) -> LookaheadSet {
        let or = |all: LookaheadSet, op: OpId| all.or(self.first(op));
        match *op {
            Op::Fork(ref ops) => ops.iter().map(|it| it.0).fold(LookaheadSet::default(), or),
            Op::Emit(_, next) | Op::Expect(_, next) => self.first(next),
            Op::Within { arguments, object, array } => or(or(self.first(arguments), object), array),
            Op::Marker(ref marker) => marker.units[0].lookahead(),
            Op::Gap(next) => LookaheadSet::of(ByteSet::WHITESPACE).or(self.first(next)),
            Op::Text(text) => LookaheadSet::of(ByteSet::ALL).or(self.first(text.next)),
            Op::Name(_) => LookaheadSet::of(ByteSet::ALL),
            Op::Json(starts, _) => LookaheadSet::of(starts),
            Op::Done => LookaheadSet::END,
        }
    }
}

impl Text {
    fn new(encoding: CharEncoding, next: OpId) -> Self {
        let (is_padded, is_name, is_sealed) = Default::default();
        Self { encoding, is_padded, is_name, is_sealed, next, after_line_feed: next }
    }
}

impl Unit {
    pub fn byte(&self) -> Option<u8> {
        if let Self::Byte(byte) = *self { Some(byte) } else { None }
    }

    #[inline]
    pub fn ids(&self) -> &[u32] {
        if let Self::Token(ids) = self { ids } else { &[] }
    }

    #[inline]
    pub fn lookahead(&self) -> LookaheadSet {
        match *self {
            Self::Byte(byte) => LookaheadSet::of_byte(byte),
            Self::Token(_) => LookaheadSet::TOKEN,
        }
    }
}

/// Builds backwards: each method is given what follows, and returns its own first instruction. Equal
/// instructions are one, so forms that end alike come together.
struct Builder<'v> {
    syntax: &'static Syntax,
    vocabulary: Option<&'v Vocabulary>,
    ops: Vec<Op>,
    known: FxHashMap<Op, OpId>,
    has_sealed_keys: bool,
}

/// Where a container goes on: before its first child, and after any.
#[derive(Clone, Copy)]
struct Container {
    first: OpId,
    later: OpId,
}

impl Builder<'_> {
    fn start(&mut self, root: Root) -> OpId {
        let syntax = self.syntax;
        let [arguments, object, array] =
            [(); 3].map(|()| Container { first: self.reserve(), later: self.reserve() });
        let done = self.add(Op::Done);
        let within =
            Op::Within { arguments: arguments.later, object: object.later, array: array.later };
        let after_value = self.add(within);
        if root == Root::Value && syntax.separator.is_empty() {
            return self.value(&BARE_VALUE, object, array, done);
        }
        let after_value = match syntax.after_name {
            Some([after_key, after_item]) => {
                let after_key = self.markers(after_key, after_value);
                let (name, array) =
                    (self.add(Op::Name(after_key)), self.markers(after_item, after_value));
                self.add(Op::Within { arguments: name, object: name, array })
            }
            None => after_value,
        };
        let value = self.value(syntax.forms, object, array, after_value);
        for form in syntax.forms {
            let end = self.markers(form.after, after_value);
            match form.body {
                Body::Members => {
                    let member = self.member(syntax.inner_keys, value);
                    self.define(object, member, "}", end);
                }
                Body::Items => {
                    let item = self.markers(syntax.item, value);
                    let item = self.add(Op::Expect(Kinds::ALL, item));
                    self.define(array, item, "]", end);
                }
                _ => {}
            }
        }
        if root == Root::Value {
            // What closes the root leaves no container open, and counts as the arguments' end.
            self.ops[arguments.later.index()] = Op::Done;
            return value;
        }
        let (member, end) = (self.member(syntax.keys, value), self.markers(syntax.around[1], done));
        self.define(arguments, member, "}", end);
        let first = self.markers(syntax.around[0], arguments.first);
        self.add(Op::Emit("{", first))
    }

    fn define(&mut self, container: Container, child: OpId, close: &'static str, end: OpId) {
        let close = self.add(Op::Emit(close, end));
        let separated = self.markers(self.syntax.separator, child);
        let more = self.add(Op::Emit(",", separated));
        for (id, child) in [(container.first, child), (container.later, more)] {
            let either = self.fork(&[close, child]);
            let padded = self.markers(self.syntax.padding, either);
            self.ops[id.index()] = self.ops[padded.index()].clone();
        }
    }

    fn member(&mut self, keys: &[Key], value: OpId) -> OpId {
        let is_name = self.syntax.after_name.is_some();
        let each = keys.iter().map(|&Key { before, encoding, after }| {
            let after = self.markers(after, value);
            let next = self.add(Op::Emit(":", after));
            let text = Text { is_name, ..Text::new(encoding, next) };
            let text = self.add(Op::Text(text));
            let first = self.markers(before, text);
            self.has_sealed_keys &= self.seals(first);
            first
        });
        let each = Vec::from_iter(each);
        let each = self.fork(&each);
        self.add(Op::Emit("\"", each))
    }

    fn value(&mut self, forms: &[Form], object: Container, array: Container, next: OpId) -> OpId {
        let each =
            forms.iter().map(|it| (self.form(it, object, array, next), Some(it.body.kinds())));
        let each = each.collect();
        self.add(Op::Fork(each))
    }

    fn form(&mut self, form: &Form, object: Container, array: Container, next: OpId) -> OpId {
        let end = self.markers(form.after, next);
        let (json, body) = match form.body {
            Body::Text(encoding) => {
                let text = Text { is_sealed: self.seals(end), ..Text::new(encoding, end) };
                ("\"", self.add(Op::Text(text)))
            }
            Body::Lines => {
                let padded = self.markers("\n", end);
                let either = self.fork(&[end, padded]);
                let (text, is_sealed) = (Text::new(CharEncoding::Raw, either), self.seals(end));
                let text = Text { is_padded: true, is_sealed, after_line_feed: padded, ..text };
                ("\"", self.add(Op::Text(text)))
            }
            Body::Constant(json) => (json, end),
            Body::Members => ("{", object.first),
            Body::Items => ("[", array.first),
            Body::EmptyItem => {
                let (never, array) = (self.fork(&[]), self.add(Op::Emit("null", end)));
                return self.add(Op::Within { arguments: never, object: never, array });
            }
            Body::Json(kinds) => {
                let value = self.add(Op::Json(kinds.first_bytes().collect(), end));
                let first = self.markers(form.before, value);
                // With no marker before it, the value's own first byte is the test.
                return if first == value { value } else { self.add(Op::Expect(kinds, first)) };
            }
        };
        let first = self.markers(form.before, body);
        self.add(Op::Emit(json, first))
    }

    fn markers(&mut self, mut notation: &'static str, mut next: OpId) -> OpId {
        while !notation.is_empty() {
            let rest = notation.trim_end_matches(|c| ![GAP, SPACE, SPLIT].contains(&c));
            let text = &notation[rest.len()..];
            if !text.is_empty() {
                let (units, joins) = (self.units(text), self.syntax.joins.contains(&text));
                next = self.add(Op::Marker(Marker { text, units, joins, next }));
            }
            if rest.ends_with(GAP) {
                next = self.add(Op::Gap(next));
            } else if rest.ends_with(SPACE) {
                let space = self.markers(" ", next);
                next = self.fork(&[next, space]);
            }
            notation = rest.strip_suffix([GAP, SPACE, SPLIT]).unwrap_or(rest);
        }
        next
    }

    /// Whether it is a marker that no token holds whole and then goes on.
    fn seals(&self, op: OpId) -> bool {
        matches!((&self.ops[op.index()], self.vocabulary), (Op::Marker(marker), Some(vocabulary))
            if !vocabulary.has_token_past(marker.text.as_bytes()))
    }

    fn units(&self, mut text: &str) -> Box<[Unit]> {
        let mut units = Vec::new();
        while let Some((span, ids)) = self.vocabulary.and_then(|it| it.find_marker(text)) {
            units.extend(text[..span.start].bytes().map(Unit::Byte));
            units.push(Unit::Token(ids.into()));
            text = &text[span.end..];
        }
        units.into_iter().chain(text.bytes().map(Unit::Byte)).collect()
    }

    fn fork(&mut self, ops: &[OpId]) -> OpId {
        self.add(Op::Fork(ops.iter().map(|&op| (op, None)).collect()))
    }

    fn add(&mut self, op: Op) -> OpId {
        let ops = &mut self.ops;
        *self.known.entry(op).or_insert_with_key(|op| {
            ops.push(op.clone());
            OpId::new(ops.len() - 1)
        })
    }

    /// An instruction that reads nothing until it is defined.
    fn reserve(&mut self) -> OpId {
        self.ops.push(Op::Fork([].into()));
        OpId::new(self.ops.len() - 1)
    }
}
