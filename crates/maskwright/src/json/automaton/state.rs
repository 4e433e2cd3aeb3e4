//! JSON's syntax: which lexeme a byte starts, continues or ends.
//!
//! A state is the stack and the lexeme that the text ends in. This file knows the punctuation, and
//! leaves what the schema allows to the frames and to the readers of strings and numbers.
//!
//! ```text
//! text        lexeme
//! ["a         String
//! ["a"        Gap, expecting CommaOrClose
//! ["a",tr     Constant, with `ue` to come
//! ["a",true]  Gap, expecting End
//! ```

use std::sync::Arc;

use super::cache::Query;
use super::finished::FinishedValue;
use super::layout::{After, LayoutPosition, MIN_WHITESPACE, WHITESPACE_PER_LEVEL};
use super::stack::{Candidate, Frame, cache_id_of, candidates_of};
use super::{Automaton, Context, LiveRule, NumberReader, StringCursor, StringReader, Value};
use crate::constraint::Whitespace;
use crate::json::kinds::Kinds;
use crate::lexeme::Decoded;
use crate::lexeme::number::Numeral;
use crate::support::Weigh;

/// Everything about the text so far that bears on how it may go on.
#[derive(Clone, Debug)]
pub struct State {
    pub frame: Option<Arc<Frame>>,
    pub lexeme: Lexeme,
}

#[derive(Clone, Debug)]
pub enum Lexeme {
    /// Between JSON's tokens, after this many whitespace characters.
    Gap {
        expect: Expect,
        whitespace: u32,
    },
    /// In `true`, `false` or `null`, with these letters to come.
    Constant {
        kind: Kinds,
        rest: &'static [u8],
    },
    Number(NumberReader),
    String(StringReader, StringCursor),
}

/// What JSON's syntax allows after a gap.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Expect {
    Value,
    ValueOrClose,
    Key,
    KeyOrClose,
    Colon,
    CommaOrClose,
    End,
}

impl State {
    pub fn start() -> Self {
        Self::gap(None, Expect::Value)
    }

    /// The state after `bytes`, or the offset of the first one that is not allowed.
    #[inline]
    pub fn after(&self, bytes: &[u8], cx: &mut Context) -> Result<Self, usize> {
        let mut state = self.clone();
        bytes.iter().position(|&byte| !state.push(byte, cx)).map_or(Ok(state), Err)
    }

    /// Reads a byte in place. After `false` the state must not be used again.
    #[inline]
    pub fn push(&mut self, byte: u8, cx: &mut Context) -> bool {
        // Most bytes are inside a string, where the state can change in place.
        if let Lexeme::String(reader, cursor) = &mut self.lexeme
            && byte != b'"'
        {
            return reader.push(cursor, cursor.partial.push(byte), cx);
        }
        self.step(byte, cx).map(|next| *self = next).is_some()
    }

    /// How many containers are open.
    #[inline]
    pub fn depth(&self) -> u32 {
        self.frame.as_ref().map_or(0, |frame| frame.depth)
    }

    /// The bytes of memory that the frames around the innermost keep alive.
    pub fn outer_bytes(&self) -> usize {
        self.frame.as_ref().map_or(0, |frame| frame.outer_bytes)
    }

    /// Whether it is in no container and no string.
    #[inline]
    pub fn is_outside(&self) -> bool {
        self.frame.is_none() && !matches!(self.lexeme, Lexeme::String(..))
    }

    /// The state after one more byte, or `None` if no valid text goes on that way.
    #[inline]
    pub fn step(&self, byte: u8, cx: &mut Context) -> Option<Self> {
        match &self.lexeme {
            Lexeme::Gap { expect, whitespace } => self.step_in_gap(*expect, *whitespace, byte, cx),
            Lexeme::Constant { kind, rest } => match rest.strip_prefix(&[byte])? {
                [] => self.after_value(&self.finish_constant(*kind, cx), cx),
                rest => Some(self.with(Lexeme::Constant { kind: *kind, rest })),
            },
            Lexeme::Number(number) => self.step_in_number(number, &number.numeral, byte, cx),
            Lexeme::String(reader, cursor) => match cursor.partial.push(byte) {
                Decoded::ClosingQuote => self.after_string(reader, cursor, cx),
                Decoded::Invalid => None,
                decoded => {
                    let mut cursor = cursor.clone();
                    reader
                        .push(&mut cursor, decoded, cx)
                        .then(|| self.with(Lexeme::String(reader.clone(), cursor)))
                }
            },
        }
    }

    /// A quick test: `false` only for a byte that JSON's syntax rules out here.
    #[inline]
    pub fn may_take(&self, byte: u8) -> bool {
        let Lexeme::Gap { expect, .. } = self.lexeme else { return true };
        match byte {
            b':' => expect == Expect::Colon,
            b',' => expect == Expect::CommaOrClose,
            b'}' => matches!(expect, Expect::CommaOrClose | Expect::KeyOrClose),
            b']' => matches!(expect, Expect::CommaOrClose | Expect::ValueOrClose),
            b'"' => !matches!(expect, Expect::Colon | Expect::CommaOrClose | Expect::End),
            b'{' | b'[' | b'-' | b'0'..=b'9' | b't' | b'f' | b'n' => {
                matches!(expect, Expect::Value | Expect::ValueOrClose)
            }
            _ => byte.is_ascii_whitespace(),
        }
    }

    /// Whether the text is complete.
    #[inline]
    pub fn can_stop(&self, automaton: &Automaton) -> bool {
        match &self.lexeme {
            Lexeme::Gap { expect: Expect::End, .. } => true,
            Lexeme::Number(number) if self.frame.is_none() => {
                number.finish(&number.numeral, automaton).is_some()
            }
            _ => false,
        }
    }

    /// Whether only whitespace may come, and leads nowhere. Only a limit can cause that.
    pub fn is_stuck(&self, cx: &mut Context) -> bool {
        // A fixed layout's whitespace is finite, so the dead end shows by itself.
        !cx.obeys_layout
            && matches!(self.lexeme, Lexeme::Gap { expect, .. } if expect != Expect::End)
            && (b'!'..=b'~').all(|byte| self.step(byte, cx).is_none())
    }

    /// How many more whitespace characters may come in a row, outside a string. A fixed layout sets
    /// no bound here: see [`Self::layout_position`].
    #[inline]
    pub fn whitespace_left(&self, automaton: &Automaton) -> u32 {
        let longest = match automaton.whitespace {
            Whitespace::AtMost(longest) => longest,
            Whitespace::Bounded => self.longest_run(),
            _ => return u32::MAX,
        };
        match &self.lexeme {
            Lexeme::Gap { whitespace, .. } => longest - whitespace,
            _ => longest,
        }
    }

    /// Under a fixed layout, the position in the current gap, or in the gap after the current
    /// lexeme.
    #[inline]
    pub fn layout_position(&self, automaton: &Automaton) -> Option<LayoutPosition> {
        if !automaton.whitespace.is_fixed() {
            return None;
        }
        let (expect, whitespace) = match self.lexeme {
            Lexeme::Gap { expect, whitespace } => (expect, whitespace),
            _ => (Expect::CommaOrClose, 0),
        };
        let after = match (expect, &self.frame) {
            (Expect::Colon | Expect::End, _) | (Expect::Value, None) => After::Nothing,
            (Expect::Value, Some(frame)) if frame.is_object => After::Colon,
            (Expect::Value | Expect::Key, _) => After::Comma,
            (Expect::ValueOrClose | Expect::KeyOrClose, _) => After::Opener,
            (Expect::CommaOrClose, _) => After::Value,
        };
        Some(LayoutPosition::new(automaton.whitespace, after, self.depth(), whitespace))
    }

    /// At least the kinds of value that can begin in this gap.
    #[inline]
    pub fn value_kinds(&self, cx: &mut Context) -> Kinds {
        let all = candidates_of(Kinds::ALL, self.frame.as_deref(), cx).unwrap_or_default();
        all.iter().map(|it| cx.automaton.node(it.node).kinds).fold(Kinds::default(), Kinds::or)
    }

    /// Whether a value of one of these kinds can begin in this gap, a fixed layout aside.
    pub fn may_start(&self, kinds: Kinds, cx: &mut Context) -> bool {
        candidates_of(kinds, self.frame.as_deref(), cx).is_some_and(|candidates| {
            candidates.iter().any(|candidate| candidate.excluded.is_empty())
                || kinds.first_bytes().any(|byte| self.start_value(byte, cx).is_some())
        })
    }

    /// The reader of the number that a digit or a minus sign would start here.
    pub fn number_start(&self, cx: &mut Context) -> Option<NumberReader> {
        let Lexeme::Gap { expect: Expect::Value | Expect::ValueOrClose, .. } = self.lexeme else {
            return None;
        };
        self.begin(Kinds::NUMBER, cx, |all, cx| NumberReader::new(all, self.is_recorded(cx), cx))
    }

    /// The state after `byte`, had the number that this state is in or before come as far as
    /// `numeral`.
    pub fn step_in_number(
        &self,
        number: &NumberReader,
        numeral: &Numeral,
        byte: u8,
        cx: &mut Context,
    ) -> Option<Self> {
        match byte {
            b',' | b']' | b'}' | b' ' | b'\t' | b'\n' | b'\r' => {
                self.after_number(number, numeral, cx)?.step(byte, cx)
            }
            _ => Some(self.with(Lexeme::Number(number.with(number.push(numeral, byte, cx)?)))),
        }
    }

    /// The state after that number, if it may end at `numeral`.
    pub fn after_number(
        &self,
        number: &NumberReader,
        numeral: &Numeral,
        cx: &mut Context,
    ) -> Option<Self> {
        self.after_value(&number.finish(numeral, cx.automaton)?, cx)
    }

    /// The state after the closing quote, had this state's string come as far as `cursor`.
    pub fn after_string(
        &self,
        reader: &StringReader,
        cursor: &StringCursor,
        cx: &mut Context,
    ) -> Option<Self> {
        self.after_quote(reader, &reader.finish(cursor, cx)?, cx)
    }

    /// The state after the closing quote of any string that satisfies `live` and is no [listed
    /// string](super::ListedStrings). One such step serves for all those strings.
    pub fn after_wildcard(
        &self,
        reader: &StringReader,
        cursor: &StringCursor,
        live: &LiveRule,
        cx: &mut Context,
    ) -> Option<Self> {
        self.after_quote(reader, &reader.finish_wildcard(cursor, live), cx)
    }

    #[inline]
    fn step_in_gap(
        &self,
        expect: Expect,
        whitespace: u32,
        byte: u8,
        cx: &mut Context,
    ) -> Option<Self> {
        use Expect::*;
        if cx.obeys_layout && !self.fits_layout(expect, byte, cx) {
            return None;
        }
        let frame = self.frame.as_ref();
        match (expect, byte) {
            (_, b' ' | b'\t' | b'\n' | b'\r') => {
                let whitespace = whitespace.saturating_add(1);
                (self.whitespace_left(cx.automaton) > 0)
                    .then(|| self.with(Lexeme::Gap { expect, whitespace }))
            }
            (Colon, b':') => Some(Self::gap(self.frame.clone(), Value)),
            (CommaOrClose, b',') => {
                let expect = if frame?.is_object { Key } else { Value };
                frame?.can_go_on(cx).then(|| Self::gap(self.frame.clone(), expect))
            }
            (CommaOrClose | KeyOrClose | ValueOrClose, b'}' | b']') => {
                Self::after_close(frame.filter(|frame| frame.is_object == (byte == b'}'))?, cx)
            }
            (Key | KeyOrClose, b'"') => {
                let frame = frame?;
                let id = frame.alternatives.cache_id().filter(|_| frame.earlier.is_empty());
                let (reader, cursor) =
                    cx.cached(id, || Query::StartKey, |cx| StringReader::for_key(frame, cx))?;
                Some(self.with(Lexeme::String(reader, cursor)))
            }
            (Value | ValueOrClose, _) => self.start_value(byte, cx),
            _ => None,
        }
    }

    /// Whether a fixed layout allows the byte. A line feed decides if the container closes next, so
    /// the schema must allow that outcome too.
    fn fits_layout(&self, expect: Expect, byte: u8, cx: &mut Context) -> bool {
        self.layout_position(cx.automaton)
            .is_none_or(|layout_position| layout_position.allows(byte))
            && match (byte, expect, &self.frame) {
                (b'\n', Expect::KeyOrClose | Expect::ValueOrClose, Some(frame)) => {
                    frame.can_go_on(cx)
                }
                (b'\n', Expect::CommaOrClose, Some(frame)) => {
                    Self::after_close(frame, cx).is_some()
                }
                _ => true,
            }
    }

    fn after_close(frame: &Frame, cx: &mut Context) -> Option<Self> {
        Self::deliver(frame.parent.as_ref(), &frame.close(cx)?, cx)
    }

    fn start_value(&self, byte: u8, cx: &mut Context) -> Option<Self> {
        let (kind, rest): (_, &[u8]) = match byte {
            b'-' | b'0'..=b'9' => {
                let number = self.number_start(cx)?;
                return self.step_in_number(&number, &number.numeral, byte, cx);
            }
            b'"' => (Kinds::STRING, b""),
            b'{' => (Kinds::OBJECT, b""),
            b'[' => (Kinds::ARRAY, b""),
            b't' => (Kinds::TRUE, b"rue"),
            b'f' => (Kinds::FALSE, b"alse"),
            b'n' => (Kinds::NULL, b"ull"),
            _ => return None,
        };
        match kind {
            Kinds::STRING => {
                let frame = self.frame.as_deref();
                let (reader, cursor) = self.begin(kind, cx, |candidates, cx| {
                    StringReader::for_value(candidates, frame, cx)
                })?;
                Some(self.with(Lexeme::String(reader, cursor)))
            }
            Kinds::OBJECT | Kinds::ARRAY => {
                let frame = Frame::open(self.frame.as_ref(), kind, cx)?;
                let expect =
                    if frame.is_object { Expect::KeyOrClose } else { Expect::ValueOrClose };
                Some(Self::gap(Some(Arc::new(frame)), expect))
            }
            _ => {
                self.begin(kind, cx, |candidates, cx| {
                    let is_fresh = |candidate: &Candidate| {
                        !cx.is_excluded(&candidate.excluded, &keyword_value(kind))
                    };
                    candidates.iter().any(is_fresh).then_some(())
                })?;
                Some(self.with(Lexeme::Constant { kind, rest }))
            }
        }
    }

    /// What `read` makes of the candidates for a value of `kind`, if there are any.
    #[inline]
    fn begin<T: Weigh + Clone + Send + Sync + 'static>(
        &self,
        kind: Kinds,
        cx: &mut Context,
        read: impl FnOnce(&[Candidate], &mut Context) -> Option<T>,
    ) -> Option<T> {
        let frame = self.frame.as_deref();
        let compute = |cx: &mut Context| read(&candidates_of(kind, frame, cx)?, cx);
        cx.cached(cache_id_of(frame), || Query::StartValue(kind), compute)
    }

    fn after_quote(
        &self,
        reader: &StringReader,
        finished: &FinishedValue,
        cx: &mut Context,
    ) -> Option<Self> {
        if !reader.is_key {
            return self.after_value(finished, cx);
        }
        let frame = self.frame.as_ref()?.after_key(finished, cx)?;
        Some(Self::gap(Some(Arc::new(frame)), Expect::Colon))
    }

    fn after_value(&self, finished: &FinishedValue, cx: &mut Context) -> Option<Self> {
        debug_assert!(finished.kind == Kinds::STRING || finished.rules.is_sorted());
        Self::deliver(self.frame.as_ref(), finished, cx)
    }

    /// Hands a finished value to the container that holds it.
    fn deliver(
        frame: Option<&Arc<Frame>>,
        finished: &FinishedValue,
        cx: &mut Context,
    ) -> Option<Self> {
        match frame {
            Some(frame) => {
                Some(Self::gap(Some(frame.after_value(finished, cx)?), Expect::CommaOrClose))
            }
            None => finished
                .is_in(cx.automaton.root, cx.automaton)
                .then(|| Self::gap(None, Expect::End)),
        }
    }

    fn finish_constant(&self, kind: Kinds, cx: &Context) -> FinishedValue<'static> {
        FinishedValue {
            kind,
            value: self.is_recorded(cx).then(|| keyword_value(kind)),
            ..FinishedValue::default()
        }
    }

    fn is_recorded(&self, cx: &Context) -> bool {
        self.frame.as_ref().is_some_and(|frame| frame.records_children(cx.automaton))
    }

    fn longest_run(&self) -> u32 {
        MIN_WHITESPACE.saturating_add(WHITESPACE_PER_LEVEL.saturating_mul(self.depth()))
    }

    #[inline]
    fn gap(frame: Option<Arc<Frame>>, expect: Expect) -> Self {
        Self { frame, lexeme: Lexeme::Gap { expect, whitespace: 0 } }
    }

    #[inline]
    fn with(&self, lexeme: Lexeme) -> Self {
        Self { frame: self.frame.clone(), lexeme }
    }
}

fn keyword_value(kind: Kinds) -> Value {
    match kind {
        Kinds::NULL => Value::Null,
        _ => Value::Boolean(kind == Kinds::TRUE),
    }
}
