//! Arguments that are not written as JSON: a terminal that translates them for the JSON automaton.
//!
//! A style only changes how JSON's punctuation is spelt. So the schema is compiled as ever, and a
//! [`Program`] reads the style's markers and hands the automaton what they stand for. Every keyword
//! then holds in every style, and the translation is also what a call is read back as.
//!
//! ```text
//! the text               <parameter=city>Oslo</parameter>  <parameter=days>3</parameter>
//! the automaton reads    {"         city":"Oslo"           ,"         days":3           }
//! ```
//!
//! Text can often be read in several [`Way`]s: in a string, `<` may be a character or the start of
//! the closing marker, and where a number or a string may stand, `7` is either. Each way can be
//! completed. Of two that come to the same point of the program the earlier is kept, so there are
//! never more ways than points, and `7` is the number.
//!
//! What a style cannot spell, such as a string that holds the closing marker, is taken out of the
//! automaton when it is compiled. See [`Syntax::barred`].
//!
//! # Adding a style
//!
//! Name it in `constraint/style.rs`, and give it a [`Syntax`] in [`syntax`]. Add its spelling of the
//! sample to `tests/api/calls/styles.rs`, and its narrowings to `docs/tools.md`. The C ABI's
//! `tool_format.rs` gives it a number.

mod program;
mod syntax;
mod way;

use std::sync::Arc;

use smallvec::{SmallVec, smallvec};

pub use self::program::{Marker, Op, OpId, Program, Root, Text as TextOp, Unit};
pub use self::syntax::{BARRED_KEYS, Body, Form, GAP, Key, SPACE, SPLIT, Syntax};
pub use self::way::{AFTER_LINE_FEED, FRESH, IN_TEXT, Stepper, Way};
use crate::json::automaton::{Automaton, State};
use crate::json::kinds::Kinds;
use crate::lexeme::string::StringRule;
use crate::lexeme::{ByteSet, LookaheadSet};

/// A schema's values in one style.
#[derive(Clone)]
pub struct Styled {
    pub automaton: Automaton,
    pub program: Arc<Program>,
    /// The runs of whitespace that may stand between markers.
    pub gap: Arc<StringRule>,
}

/// Is told the JSON that a way's text stands for. Matching needs none, and uses `()`.
pub trait Transcript: Clone {
    /// A byte of JSON, which stands for the byte or the token at `offset` of the output.
    fn push(&mut self, byte: u8, offset: usize);

    /// A character of a key or a string.
    #[inline]
    fn push_char(&mut self, c: char, offset: usize) {
        let mut buffer = [0; 8];
        let spelling: &[u8] = match c {
            '"' | '\\' | ..' ' => {
                let mut rest = &mut buffer[..];
                serde_json::to_writer(&mut rest, &c).expect("an escape has at most six bytes");
                let quoted = 8 - rest.len();
                &buffer[1..quoted - 1]
            }
            _ => c.encode_utf8(&mut buffer).as_bytes(),
        };
        spelling.iter().for_each(|&byte| self.push(byte, offset));
    }

    /// A key or a string is over.
    #[inline]
    fn end_string(&mut self, offset: usize) {
        self.push(b'"', offset);
    }

    /// A value that was written as JSON is over. A number's own bytes do not show that.
    fn end_value(&mut self) {}

    /// A value of one of these kinds will come.
    fn expect(&mut self, _: Kinds) {}
}

impl Transcript for () {
    #[inline]
    fn push(&mut self, _: u8, _: usize) {}

    #[inline]
    fn push_char(&mut self, _: char, _: usize) {}
}

/// All the ways to read the text so far, in order of priority.
#[derive(Clone, Debug)]
pub struct Ways<T = ()>(pub SmallVec<[Way<T>; 1]>);

impl Styled {
    pub fn start<T>(&self, transcript: T) -> Ways<T> {
        let (op, state) = (self.program.start, State::start());
        Ways(smallvec![Way { op, progress: 0, state, names: None, transcript }])
    }

    /// At least what the text can start with, and whether it may be empty.
    pub fn first(&self) -> LookaheadSet {
        let has_end = self.start(()).can_end(self);
        LookaheadSet { has_end, ..self.program.first(self.program.start) }
    }

    #[inline]
    fn longest_gap(&self) -> u32 {
        self.gap.length().max.try_into().unwrap_or(u32::MAX)
    }
}

impl Ways {
    /// The special tokens that may come next.
    pub fn next_tokens(&self, styled: &Styled) -> SmallVec<[u32; 2]> {
        let (mut next, mut stepper) = (Vec::new(), Stepper::new(styled, 0));
        let may_read_token = |way: &&Way| {
            way.later_lookahead(&styled.program).has_token
                || matches!(styled.program.op(way.op), Op::Marker(_))
        };
        for way in self.0.iter().filter(may_read_token) {
            stepper.expand(way.clone(), LookaheadSet::TOKEN, &mut |way| next.push(way));
        }
        next.iter().flat_map(|way| stepper.tokens(way)).copied().collect()
    }

    /// At least the bytes that may come next.
    pub fn next_bytes(&self, styled: &Styled) -> ByteSet {
        let stepper = Stepper::new(styled, 0);
        let of_way = |way| stepper.own_lookahead(way).or(way.later_lookahead(&styled.program));
        self.0.iter().map(|way| of_way(way).bytes).fold(ByteSet::default(), ByteSet::or)
    }
}

impl<T: Transcript> Ways<T> {
    /// Reads a byte. After `false` they must be discarded.
    #[inline]
    pub fn push(&mut self, byte: u8, stepper: &mut Stepper) -> bool {
        if let [only] = &mut self.0[..]
            && stepper.must_stay(only, byte)
        {
            return stepper.read(only, byte);
        }
        if !self.0.iter().all(|way| stepper.must_stay(way, byte)) {
            self.expand(LookaheadSet::of_byte(byte), stepper);
        }
        self.0.retain(|way| stepper.read(way, byte));
        self.join()
    }

    /// Reads a special token.
    pub fn push_token(&mut self, token: u32, stepper: &mut Stepper) -> bool {
        self.expand(LookaheadSet::TOKEN, stepper);
        self.0.retain(|way| stepper.read_token(way, token));
        self.join()
    }

    /// Drops the ways in which a token that starts with `byte` would be a part of a string.
    pub fn leave_strings(&mut self, byte: u8, stepper: &mut Stepper) {
        self.expand(LookaheadSet { has_end: true, ..LookaheadSet::of_byte(byte) }, stepper);
        self.0.retain(|way| !way.is_in_string(stepper.program));
    }

    /// Whether the next byte may be a part of a string.
    #[inline]
    pub fn may_be_in_string(&self, program: &Program) -> bool {
        // No marker starts with this byte.
        let reaches_text = |way: &Way<T>| way.later_lookahead(program).bytes.has(0);
        self.0.iter().any(|way| reaches_text(way) || way.is_in_string(program))
    }

    /// A quick test: `false` only if the text cannot end here.
    #[inline]
    pub fn may_end(&self, styled: &Styled) -> bool {
        self.0.iter().any(|way| way.later_lookahead(&styled.program).has_end)
    }

    #[inline]
    pub fn can_end(&self, styled: &Styled) -> bool {
        self.may_end(styled) && self.finish(&mut Stepper::new(styled, 0)).is_some()
    }

    /// The first way in which the text may end here, at that end.
    #[inline]
    pub fn finish(&self, stepper: &mut Stepper) -> Option<Way<T>> {
        self.0.iter().find_map(|way| {
            let mut done = None;
            stepper.expand(way.clone(), LookaheadSet::END, &mut |way| _ = done.get_or_insert(way));
            done
        })
    }

    /// Replaces each way by those that may read what is `wanted`.
    pub fn expand(&mut self, wanted: LookaheadSet, stepper: &mut Stepper) {
        for way in std::mem::take(&mut self.0) {
            stepper.expand(way, wanted, &mut |way| self.0.push(way));
        }
    }

    /// Keeps the first of the ways that are at one point. Returns whether any is left.
    #[inline]
    fn join(&mut self) -> bool {
        for later in (1..self.0.len()).rev() {
            let point = |way: &Way<T>| (way.op, way.progress);
            if self.0[..later].iter().any(|way| point(way) == point(&self.0[later])) {
                self.0.remove(later);
            }
        }
        !self.0.is_empty()
    }
}
