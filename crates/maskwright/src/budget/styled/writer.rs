//! A short text that completes a styled value: the completion of its JSON, spelt in the style.
//!
//! ```text
//! text so far    <parameter=name>Al
//! JSON           ","age":0}
//! spelt          </parameter><parameter=age>0</parameter>
//! ```

use crate::budget::json::{Costs, Tails};
use crate::budget::suffix::Suffix;
use crate::grammar::style::{FRESH, Op, Stepper, Styled, TextOp, Transcript, Unit, Way, Ways};
use crate::json::automaton::{Context, Lexeme};
use crate::json::kinds::Kinds;
use crate::lexeme::{CharEncoding, Decoded, LookaheadSet, PartialChar};

/// What a byte costs to spell.
const BYTE_WORK: u64 = 10;

/// How often a completion is begun again because it was read as another kind of value.
const MOST_TRIES: usize = 8;

/// The JSON that is still to be spelt, or `None` if the way has said something else.
#[derive(Clone, Copy)]
struct Script<'j>(Option<&'j [u8]>);

struct StyledWriter<'a, 'j> {
    stepper: Stepper<'a>,
    way: Way<Script<'j>>,
    suffix: Suffix,
    control_tokens: &'a [(u32, Box<[u8]>)],
}

/// What the completions of one styled terminal share.
pub struct StyledFinisher<'a> {
    pub styled: &'a Styled,
    pub costs: &'a Costs,
    pub control_tokens: &'a [(u32, Box<[u8]>)],
    /// No completion has more bytes.
    pub longest: usize,
}

impl StyledFinisher<'_> {
    pub fn completion(&self, ways: &Ways, tails: &mut Tails) -> Option<Suffix> {
        let (mut ways, mut whole) = (ways.clone(), Suffix::default());
        for _ in 0..MOST_TRIES {
            let each = Vec::from_iter(ways.0.iter().filter_map(|way| self.of_way(way, tails)));
            let mut suffix = each.into_iter().min_by_key(|it| it.text.len() + it.tokens.len())?;
            // The string `7` may be read as the number, after which other keys may be needed.
            let is_whole =
                self.styled.program.syntax.joins.is_empty() || self.replay(&mut ways, &mut suffix);
            whole.append(&suffix);
            if is_whole {
                return Some(whole);
            }
        }
        None
    }

    fn of_way(&self, way: &Way, tails: &mut Tails) -> Option<Suffix> {
        self.spell(way, &[], tails).or_else(|| {
            // A marker has announced an item or a kind of value, which the JSON's own ending lacks.
            let starts = Kinds::ALL.first_bytes().filter(|&byte| way.state.may_take(byte));
            let each = Vec::from_iter(starts.filter_map(|byte| self.spell(way, &[byte], tails)));
            each.into_iter().min_by_key(|it| it.text.len() + it.tokens.len())
        })
    }

    /// Spells the shortest JSON that completes the way and begins with `start`.
    fn spell(&self, way: &Way, start: &[u8], tails: &mut Tails) -> Option<Suffix> {
        let automaton = &self.styled.automaton;
        let mut cx = Context::bounded(automaton, start.len());
        cx.obeys_layout = false;
        let begun = way.state.after(start, &mut cx).ok()?;
        let rest = begun.completion(automaton, self.costs, self.longest, tails)?;
        let json = [start, &rest.text].concat();
        let Way { op, progress, state, names, .. } = way.clone();
        let mut writer = StyledWriter {
            stepper: Stepper::new(self.styled, self.longest),
            way: Way { op, progress, state, names, transcript: Script(Some(&json)) },
            suffix: Suffix::default(),
            control_tokens: self.control_tokens,
        };
        let is_written = writer.write(self.longest).is_some();
        tails.work += BYTE_WORK * writer.suffix.text.len() as u64 + writer.stepper.cx.work;
        is_written.then_some(Suffix { slop: rest.slop, ..writer.suffix })
    }

    /// Reads the suffix in all ways at once, and cuts it to what they take. Returns whether that
    /// completes the value.
    fn replay(&self, ways: &mut Ways, suffix: &mut Suffix) -> bool {
        let stepper = &mut Stepper::new(self.styled, suffix.text.len());
        let (before, mut tokens) = (ways.clone(), 0);
        let taken = (0..=suffix.text.len()).find(|&at| {
            while let Some(&(_, token)) = suffix.tokens.get(tokens).filter(|it| it.0 == at) {
                if matches!(token, Some(id) if !ways.push_token(id, stepper)) {
                    return true;
                }
                tokens += 1;
            }
            suffix.text.get(at).is_some_and(|&byte| !ways.push(byte, stepper))
        });
        let Some(taken) = taken else { return ways.can_end(self.styled) };
        suffix.text.truncate(taken);
        suffix.tokens.truncate(tokens);
        *ways = before;
        self.replay(ways, suffix)
    }
}

impl<'j> StyledWriter<'_, 'j> {
    fn write(&mut self, longest: usize) -> Option<()> {
        while self.suffix.text.len() <= longest {
            self.way = self.next_way()?;
            match *self.stepper.program.op(self.way.op) {
                Op::Done => return Some(()),
                Op::Marker(ref marker) => {
                    for unit in &marker.units[self.way.progress as usize..] {
                        match unit {
                            Unit::Byte(byte) => self.suffix.text.push(*byte),
                            Unit::Token(ids) => self.suffix.push(Some(ids[0])),
                        }
                    }
                    (self.way.op, self.way.progress) = (marker.next, 0);
                }
                Op::Name(_) => {
                    let name = self.way.name().clone();
                    for &byte in &name.text.as_bytes()[self.way.progress as usize..] {
                        // So that its cost depends only on its length.
                        if !name.is_declared {
                            self.suffix.push(None);
                        }
                        self.put(&[byte])?;
                    }
                    self.suffix.push(None);
                }
                Op::Text(text) => self.write_text(text)?,
                _ => self.write_json()?,
            }
        }
        None
    }

    /// The first way on that keeps to the script, and has something to write for it.
    fn next_way(&mut self) -> Option<Way<Script<'j>>> {
        let (program, mut found) = (self.stepper.program, None);
        self.stepper.expand(self.way.clone(), LookaheadSet::ANY, &mut |way| {
            let is_next = way.transcript.0.is_some_and(|rest| match program.op(way.op) {
                Op::Gap(_) => false,
                Op::Json(starts, _) if way.progress == 0 => {
                    rest.trim_ascii_start().first().is_some_and(|&byte| starts.has(byte))
                }
                _ => true,
            });
            if is_next && found.is_none() {
                found = Some(way);
            }
        });
        found
    }

    /// Writes up to the string's closing quote, which is not next.
    fn write_text(&mut self, text: TextOp) -> Option<()> {
        let Lexeme::String(_, cursor) = &self.way.state.lexeme else { return None };
        let (mut rest, mut partial) = (self.way.transcript.0?, cursor.partial);
        let start = self.suffix.text.len();
        while let Some((&byte, more)) = rest.split_first() {
            let was_begun = partial != PartialChar::None && self.is_mid_char();
            let decoded = partial.push(byte);
            match decoded {
                Decoded::ClosingQuote | Decoded::Invalid => break,
                _ if was_begun && (partial, byte) == (PartialChar::ESCAPE, b'/') => {
                    self.put(b"u002f")?
                }
                _ if was_begun => self.put(&[byte])?,
                Decoded::Char(c, _) => self.put_char(c, text)?,
                Decoded::Pending(_) => {}
            }
            partial = if let Decoded::Pending(next) = decoded { next } else { PartialChar::None };
            rest = more;
        }
        self.way.transcript = Script(Some(rest));
        self.suffix.split_control_tokens(start, self.control_tokens);
        (self.suffix.text.len() > start).then_some(())
    }

    fn is_mid_char(&self) -> bool {
        matches!(&self.way.state.lexeme, Lexeme::String(_, it) if it.partial != PartialChar::None)
    }

    fn put_char(&mut self, c: char, text: TextOp) -> Option<()> {
        if c == '\n' && text.is_padded && self.way.progress == FRESH {
            self.put(b"\n")?;
        }
        match text.encoding {
            CharEncoding::Python(b'\'') if c == '\'' => self.put(b"\\'"),
            encoding if c.is_ascii() && encoding.escapes(c as u8) => {
                let quoted = serde_json::to_vec(&c).ok()?;
                self.put(&quoted[1..quoted.len() - 1])
            }
            _ => self.put(c.encode_utf8(&mut [0; 4]).as_bytes()),
        }
    }

    /// Copies a value that the style writes as JSON, for as long as that goes on.
    fn write_json(&mut self) -> Option<()> {
        let mut rest = self.way.transcript.0?;
        if self.way.progress == 0 {
            rest = rest.trim_ascii_start();
        }
        let start = self.suffix.text.len();
        while let Some((&byte, more)) = rest.split_first()
            && (self.way.progress == 0 || self.way.may_go_on_with(byte, self.stepper.program))
        {
            self.put(&[byte])?;
            rest = more;
        }
        self.way.transcript = Script(Some(rest));
        self.suffix.split_control_tokens(start, self.control_tokens);
        (self.suffix.text.len() > start).then_some(())
    }

    /// Writes bytes within the way's instruction. The script stays where it is.
    fn put(&mut self, bytes: &[u8]) -> Option<()> {
        let script = self.way.transcript;
        let is_taken = bytes.iter().all(|&byte| self.stepper.read(&mut self.way, byte));
        self.way.transcript = script;
        is_taken.then(|| self.suffix.text.extend(bytes))
    }
}

impl Transcript for Script<'_> {
    /// A fixed layout has put whitespace around the punctuation, though not before a closing quote.
    fn push(&mut self, byte: u8, _: usize) {
        self.0 = self.0.and_then(|rest| rest.trim_ascii_start().strip_prefix(&[byte]));
    }

    fn end_string(&mut self, _: usize) {
        self.0 = self.0.and_then(|rest| rest.strip_prefix(b"\""));
    }

    /// The script's number may have more digits.
    fn end_value(&mut self) {
        self.0 =
            self.0.filter(|rest| !rest.first().is_some_and(|it| b"+-.0123456789eE".contains(it)));
    }

    fn expect(&mut self, kinds: Kinds) {
        let starts =
            |rest: &&[u8]| kinds.first_bytes().any(|it| rest.trim_ascii_start().starts_with(&[it]));
        self.0 = self.0.filter(starts);
    }
}
