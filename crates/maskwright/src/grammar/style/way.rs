//! One way to read styled text so far, and its steps.

use rpds::ListSync;

use super::program::{Op, OpId, Program, Text as TextOp, Unit};
use super::{Styled, Transcript};
use crate::json::automaton::{Context, Expect, Lexeme, LiveRule, State};
use crate::lexeme::{ByteSet, Decoded, LookaheadSet, PartialChar};
use crate::support::Text;

/// The [progress](Way::progress) in a padded text: nothing read, and a line feed read last.
pub const FRESH: u32 = 0;
pub const IN_TEXT: u32 = 1;
pub const AFTER_LINE_FEED: u32 = 2;

/// An instruction, with the automaton's state after the JSON that the text so far stands for.
#[derive(Clone, Debug)]
pub struct Way<T = ()> {
    pub op: OpId,
    /// The units of a marker or a name that were read, or the characters of a gap. In a JSON value
    /// that has begun, one more than the depth at which it did.
    pub progress: u32,
    pub state: State,
    /// The keys of the open members, the innermost first, in a style that closes them by name.
    pub names: Option<ListSync<Name>>,
    pub transcript: T,
}

#[derive(Clone, Debug)]
pub struct Name {
    pub text: Text,
    /// Whether the schema names it.
    pub is_declared: bool,
}

/// What the steps of all ways share.
pub struct Stepper<'a> {
    pub program: &'a Program,
    pub longest_gap: u32,
    pub cx: Context<'a>,
    /// Where in the output the next byte or token stands.
    pub offset: usize,
}

impl<'a> Stepper<'a> {
    /// With the work allowed for one mask, or for a text of so many bytes.
    #[inline]
    pub fn new(styled: &'a Styled, bytes: usize) -> Self {
        let cx = Context::bounded(&styled.automaton, bytes);
        Self { program: &styled.program, longest_gap: styled.longest_gap(), cx, offset: 0 }
    }

    /// Runs the instructions that read nothing, and gives `found` each way that then may read what
    /// is `wanted`, in order of priority. One that [is done](Op::Done) is wanted by `has_end`.
    pub fn expand<T: Transcript>(
        &mut self,
        mut way: Way<T>,
        wanted: LookaheadSet,
        found: &mut impl FnMut(Way<T>),
    ) {
        let program = self.program;
        let leads_on = |op: OpId| program.first(op).meets(wanted);
        let left = loop {
            way.op = match *program.op(way.op) {
                Op::Emit(json, next) if leads_on(next) && self.emit(&mut way, json) => next,
                Op::Expect(kinds, next)
                    if leads_on(next) && way.state.may_start(kinds, &mut self.cx) =>
                {
                    way.transcript.expect(kinds);
                    next
                }
                Op::Within { arguments, object, array } => match &way.state.frame {
                    Some(frame) if !frame.is_object => array,
                    Some(frame) if frame.depth > 1 => object,
                    _ => arguments,
                },
                Op::Fork(ref ops) => {
                    let (mut possible, mut last) = (None, None);
                    for &(op, kinds) in ops.iter().filter(|it| leads_on(it.0)) {
                        let mut possible =
                            || *possible.get_or_insert_with(|| way.state.value_kinds(&mut self.cx));
                        if kinds.is_none_or(|kinds| possible().has(kinds))
                            && let Some(earlier) = last.replace(op)
                        {
                            self.expand(way.at(earlier), wanted, found);
                        }
                    }
                    let Some(last) = last else { return };
                    last
                }
                Op::Gap(next) if !self.own_lookahead(&way).meets(wanted) => next,
                Op::Gap(next) if leads_on(next) => break Some(way.at(next)),
                Op::Text(text) if leads_on(text.after(way.progress)) => {
                    break self.leave_text(&way, text, None);
                }
                Op::Json(_, next) if leads_on(next) => break self.leave_json(&way, next),
                _ => break None,
            };
            way.progress = 0;
        };
        left.into_iter().for_each(|left| self.expand(left, wanted, found));
        if self.own_lookahead(&way).meets(wanted) {
            found(way);
        }
    }

    /// The way inside the value that comes next, if only one form can begin that.
    #[inline]
    pub fn in_only_form(&mut self, way: &Way) -> Option<Way> {
        let Op::Fork(forms) = self.program.op(way.op) else { return None };
        forms.first()?.1?;
        let possible = way.state.value_kinds(&mut self.cx);
        let mut forms = forms.iter().filter(|form| form.1.is_none_or(|kinds| possible.has(kinds)));
        let (&(only, _), None) = (forms.next()?, forms.next()) else { return None };
        let &Op::Emit(json, next) = self.program.op(only) else { return None };
        let mut begun = way.at(next);
        self.emit(&mut begun, json).then_some(begun)
    }

    /// At least what the way's own instruction reads next.
    #[inline]
    pub fn own_lookahead<T>(&self, way: &Way<T>) -> LookaheadSet {
        match self.program.op(way.op) {
            Op::Marker(marker) => marker.units[way.progress as usize].lookahead(),
            Op::Name(_) => LookaheadSet::of_byte(way.name().text.as_bytes()[way.progress as usize]),
            Op::Gap(_) if way.progress < self.longest_gap => LookaheadSet::of(ByteSet::WHITESPACE),
            Op::Json(starts, _) if way.progress == 0 => LookaheadSet::of(*starts),
            Op::Json(..) if way.is_after_json() => LookaheadSet::default(),
            Op::Text(_) | Op::Json(..) => LookaheadSet::of(ByteSet::ALL),
            Op::Done => LookaheadSet::END,
            _ => LookaheadSet::default(),
        }
    }

    /// Whether the way cannot leave its instruction before `byte`, so that nothing is to expand.
    #[inline]
    pub fn must_stay<T>(&self, way: &Way<T>, byte: u8) -> bool {
        match *self.program.op(way.op) {
            Op::Marker(_) | Op::Name(_) => true,
            Op::Gap(next) | Op::Json(_, next) | Op::Text(TextOp { next, .. }) => {
                !self.program.first(next).bytes.has(byte) || way.is_inside_json(self.program)
            }
            _ => false,
        }
    }

    /// Reads a byte within the way's own instruction. After `false` the way must be discarded.
    #[inline]
    pub fn read<T: Transcript>(&mut self, way: &mut Way<T>, byte: u8) -> bool {
        match *self.program.op(way.op) {
            Op::Marker(ref marker) => {
                let is_next = marker.units[way.progress as usize] == Unit::Byte(byte);
                way.advance(marker.units.len(), marker.next);
                is_next
            }
            Op::Name(next) => {
                let name = way.name().text.as_bytes();
                let is_next = name[way.progress as usize] == byte;
                if way.advance(name.len(), next) {
                    way.names = way.names.take().and_then(|names| names.drop_first());
                }
                is_next
            }
            Op::Gap(_) => {
                let has_room = way.progress < self.longest_gap;
                way.progress += u32::from(self.longest_gap != u32::MAX);
                has_room && ByteSet::WHITESPACE.has(byte)
            }
            Op::Text(text) => self.read_text(way, text, byte),
            Op::Json(starts, _) => self.read_json(way, starts, byte),
            _ => false,
        }
    }

    /// Reads a special token within the way's own instruction.
    pub fn read_token<T>(&self, way: &mut Way<T>, token: u32) -> bool {
        let Op::Marker(marker) = self.program.op(way.op) else { return false };
        let is_next = self.tokens(way).contains(&token);
        way.advance(marker.units.len(), marker.next);
        is_next
    }

    /// The special tokens that the way's own instruction reads next.
    pub fn tokens<T>(&self, way: &Way<T>) -> &'a [u32] {
        match self.program.op(way.op) {
            Op::Marker(marker) => marker.units[way.progress as usize].ids(),
            _ => &[],
        }
    }

    /// The way after its text, if that may end here. With a `wildcard`, it is instead any longer
    /// text that satisfies that rule and is not listed.
    pub fn leave_text<T: Transcript>(
        &mut self,
        way: &Way<T>,
        text: TextOp,
        wildcard: Option<&LiveRule>,
    ) -> Option<Way<T>> {
        let Lexeme::String(reader, cursor) = &way.state.lexeme else { return None };
        let state = match wildcard {
            Some(live) => way.state.after_wildcard(reader, cursor, live, &mut self.cx)?,
            None if cursor.partial != PartialChar::None => return None,
            None => way.state.after_string(reader, cursor, &mut self.cx)?,
        };
        let mut left = way.with(text.after(way.progress), state);
        left.transcript.end_string(self.offset);
        if text.is_name {
            let word = reader.whole_word(cursor, self.cx.automaton);
            let text = word.cloned().unwrap_or_else(|| cursor.text().into());
            let name = Name { text, is_declared: word.is_some() };
            left.names = Some(left.names.unwrap_or_default().push_front(name));
        }
        Some(left)
    }

    fn emit<T: Transcript>(&mut self, way: &mut Way<T>, json: &str) -> bool {
        json.bytes().all(|byte| self.push_punctuation(way, byte))
    }

    /// A fixed layout is for the inside of JSON values, so it does not hold for this byte.
    #[inline]
    fn push_punctuation<T: Transcript>(&mut self, way: &mut Way<T>, byte: u8) -> bool {
        let obeys_layout = std::mem::take(&mut self.cx.obeys_layout);
        let is_taken = way.state.push(byte, &mut self.cx);
        self.cx.obeys_layout = obeys_layout;
        way.transcript.push(byte, self.offset);
        is_taken
    }

    #[inline]
    fn read_text<T: Transcript>(&mut self, way: &mut Way<T>, text: TextOp, byte: u8) -> bool {
        if text.is_padded {
            let is_padding = byte == b'\n' && way.progress == FRESH;
            way.progress = if byte == b'\n' && !is_padding { AFTER_LINE_FEED } else { IN_TEXT };
            if is_padding {
                return true;
            }
        }
        let Lexeme::String(reader, cursor) = &mut way.state.lexeme else { return false };
        let decoded = text.encoding.decode(cursor.partial, byte);
        if let Decoded::Char(c, _) = decoded {
            way.transcript.push_char(c, self.offset);
        }
        reader.push(cursor, decoded, &mut self.cx)
    }

    #[inline]
    fn read_json<T: Transcript>(&mut self, way: &mut Way<T>, starts: ByteSet, byte: u8) -> bool {
        if way.progress == 0 {
            way.progress = way.state.depth() + 1;
            return starts.has(byte) && self.push_punctuation(way, byte);
        }
        way.transcript.push(byte, self.offset);
        way.may_go_on_with(byte, self.program) && way.state.push(byte, &mut self.cx)
    }

    fn leave_json<T: Transcript>(&mut self, way: &Way<T>, next: OpId) -> Option<Way<T>> {
        let mut left = match &way.state.lexeme {
            _ if way.is_after_json() => way.at(next),
            Lexeme::Number(number) if way.progress == way.state.depth() + 1 => {
                way.with(next, way.state.after_number(number, &number.numeral, &mut self.cx)?)
            }
            _ => return None,
        };
        left.transcript.end_value();
        Some(left)
    }
}

impl TextOp {
    /// What follows a text that has come as far as `progress`.
    #[inline]
    pub fn after(self, progress: u32) -> OpId {
        if progress == AFTER_LINE_FEED { self.after_line_feed } else { self.next }
    }
}

impl<T> Way<T> {
    /// At least what can come once it has left its own instruction, or has run those that read nothing.
    #[inline]
    pub fn later_lookahead(&self, program: &Program) -> LookaheadSet {
        match *program.op(self.op) {
            Op::Marker(_) | Op::Name(_) => LookaheadSet::default(),
            Op::Json(_, next) => program.first(next),
            _ => program.first(self.op),
        }
    }

    /// The key that an [`Op::Name`] reads.
    #[inline]
    pub fn name(&self) -> &Name {
        self.names.as_ref().and_then(ListSync::first).expect("a member's key was kept")
    }

    /// Whether it is within an array or an object that is written as JSON.
    #[inline]
    pub fn is_inside_json(&self, program: &Program) -> bool {
        matches!(program.op(self.op), Op::Json(..))
            && (1..=self.state.depth()).contains(&self.progress)
    }

    /// In a JSON value that has begun, whether the byte is the value's. What follows a scalar is not.
    #[inline]
    pub fn may_go_on_with(&self, byte: u8, program: &Program) -> bool {
        self.is_inside_json(program)
            || !self.is_after_json() && (byte.is_ascii_alphanumeric() || b"+-.".contains(&byte))
    }

    /// A quick test: `false` only for a byte that its own instruction cannot read.
    #[inline]
    pub fn may_read(&self, byte: u8, program: &Program) -> bool {
        match (program.op(self.op), &self.state.lexeme) {
            (Op::Json(..), Lexeme::Constant { rest, .. }) => rest.first() == Some(&byte),
            (Op::Json(..), _) => self.state.may_take(byte),
            _ => true,
        }
    }

    /// Whether it is within a key or a string, in the style or in JSON.
    #[inline]
    pub fn is_in_string(&self, program: &Program) -> bool {
        matches!(program.op(self.op), Op::Text(_) | Op::Json(..))
            && matches!(self.state.lexeme, Lexeme::String(..))
    }

    /// In an [`Op::Json`], whether the value is over.
    #[inline]
    fn is_after_json(&self) -> bool {
        self.progress == self.state.depth() + 1
            && matches!(
                self.state.lexeme,
                Lexeme::Gap { expect: Expect::CommaOrClose | Expect::End, .. }
            )
    }

    /// Moves past one of so many units. Returns whether that was the last.
    #[inline]
    fn advance(&mut self, units: usize, next: OpId) -> bool {
        self.progress += 1;
        let is_last = self.progress as usize == units;
        if is_last {
            (self.op, self.progress) = (next, 0);
        }
        is_last
    }
}

impl<T: Clone> Way<T> {
    /// The same, at the start of another instruction.
    #[inline]
    pub fn at(&self, op: OpId) -> Self {
        self.with(op, self.state.clone())
    }

    #[inline]
    pub fn with(&self, op: OpId, state: State) -> Self {
        Self {
            op,
            progress: 0,
            state,
            names: self.names.clone(),
            transcript: self.transcript.clone(),
        }
    }
}
