//! Finds what each byte of an output is: a part of a JSON value, of reasoning, of a marker and so on.
//!
//! A grammar may leave that open for a while: `12` could be a JSON number or the start of `12%`, and
//! `<` could be text or the start of `<tool_call>`. So the text is parsed again, with the parser's
//! threads kept apart by what they took each byte for. Each such group is a [`Hypothesis`] with a
//! [`Reader`] of its own, and events are certain when only one is left.

mod hypothesis;

use std::sync::Arc;

use rpds::ListSync;
use rustc_hash::FxHashSet;

use self::hypothesis::{Hypothesis, Step, Unit};
use crate::constraint::Role;
use crate::error::Limit;
use crate::grammar::parser::Parser;
use crate::grammar::style::Transcript;
use crate::lexeme::string::in_ranges;
use crate::machine::Machine;
use crate::support::{Text, Weigh};
use crate::vocabulary::Vocabulary;

/// What a hypothesis costs in fuel. It has threads and events of its own.
const HYPOTHESIS_WORK: u64 = 5000;

/// Turns the bytes of an output into events. A value's bytes come as JSON, whatever its style.
pub trait Reader: Transcript {
    type Event: Clone;

    fn new(machine: &Machine) -> Self;

    /// The role that it takes a terminal's for. Roles that it need not tell apart make no hypotheses.
    fn role(role: Role) -> Role;

    /// Whether it reads a JSON or styled value in this role as a value, and not as plain text.
    fn reads_values(role: Role) -> bool;

    /// Its events, the latest first.
    fn log(&self) -> &ListSync<Self::Event>;

    /// A byte that is in no value.
    fn push_text(&mut self, byte: u8, role: Role);

    fn open_value(&mut self, role: Role, tool: Option<&Text>);

    /// Does nothing if no value is open.
    fn close_value(&mut self);

    /// Tells what the bytes so far have added.
    fn flush(&mut self);

    fn count_step(&mut self) {}

    fn stop(&mut self);
}

/// Reads an output step by step.
#[derive(Clone)]
pub struct Finder<R: Reader> {
    /// The events that no further text can take back.
    pub certain: ListSync<R::Event>,
    /// How many bytes were read.
    pub offset: usize,
    hypotheses: Hypotheses<R>,
}

#[derive(Clone)]
enum Hypotheses<R> {
    /// The constraint is one JSON value, or none. The flag says whether it is read as a value.
    Lone(R, bool),
    /// Never empty. Where several can read the whole output, the first counts.
    Grammar(Arc<Parser>, Vec<Hypothesis<R>>),
}

impl<R: Reader> Finder<R> {
    pub fn new(machine: &Machine) -> Self {
        let mut reader = R::new(machine);
        let hypotheses = match machine {
            Machine::Grammar(parser) => {
                Hypotheses::Grammar(parser.clone(), vec![Hypothesis::start(parser, reader)])
            }
            Machine::Json(_) if R::reads_values(Role::Content) => {
                reader.open_value(Role::Content, None);
                Hypotheses::Lone(reader, true)
            }
            _ => Hypotheses::Lone(reader, false),
        };
        Self { certain: ListSync::default(), offset: 0, hypotheses }
    }

    /// After an error it must be discarded, as after one of the other two.
    pub fn read_bytes(&mut self, bytes: &[u8]) -> Result<(), Limit> {
        match &mut self.hypotheses {
            Hypotheses::Grammar(parser, all) => {
                let before = all.clone();
                let sure = push_bytes(all, bytes, self.offset, parser)?;
                // A long text may end in what could be a marker. All before that is certain.
                if (1..bytes.len()).contains(&sure) {
                    *all = before;
                    push_bytes(all, &bytes[..sure], self.offset, parser)?;
                    self.flush(sure, false);
                    return self.read_bytes(&bytes[sure..]);
                }
            }
            Hypotheses::Lone(reader, true) => {
                (self.offset..).zip(bytes).for_each(|(offset, &byte)| reader.push(byte, offset));
            }
            Hypotheses::Lone(reader, false) => {
                bytes.iter().for_each(|&byte| reader.push_text(byte, Role::Content))
            }
        }
        self.flush(bytes.len(), true);
        Ok(())
    }

    /// With `is_first`, the token has its [first bytes](Vocabulary::first_token_bytes).
    pub fn read_token(
        &mut self,
        token: u32,
        is_first: bool,
        is_stop: bool,
        vocabulary: &Vocabulary,
    ) -> Result<(), Limit> {
        let text = vocabulary.text_in_output(token, is_first);
        let bytes = text.unwrap_or_else(|| vocabulary.bytes_in_output(token, is_first));
        let Hypotheses::Grammar(parser, all) = &mut self.hypotheses else {
            return self.read_bytes(bytes);
        };
        let mut whole = Vec::new();
        if in_ranges(&parser.whole_tokens, token) {
            let unit = Unit::Token { token, bytes, is_stop };
            let mut step = Step { unit, offset: self.offset, parser, next: &mut whole };
            for hypothesis in all.iter() {
                step.take(hypothesis.clone())?;
            }
        }
        match text {
            Some(text) => {
                if parser.control_tokens.binary_search_by_key(&token, |it| it.0).is_ok() {
                    all.retain_mut(|hypothesis| hypothesis.leave_strings(text, parser));
                }
                push_bytes(all, text, self.offset, parser)?;
                all.retain_mut(|hypothesis| hypothesis.end_token(is_stop, parser));
            }
            None => all.clear(),
        }
        if !whole.is_empty() {
            all.append(&mut whole);
            all.sort_by_key(Hypothesis::rank);
        }
        self.flush(bytes.len(), true);
        Ok(())
    }

    /// Reads the token that stops the output. Of the hypotheses that are complete, the first counts.
    pub fn read_stop(
        &mut self,
        token: u32,
        is_first: bool,
        vocabulary: &Vocabulary,
    ) -> Result<(), Limit> {
        let mut reader = self.complete();
        if reader.is_none() {
            self.read_token(token, is_first, true, vocabulary)?;
            reader = self.complete();
        }
        let mut reader = reader.expect("the matcher took the stop token");
        reader.close_value();
        reader.stop();
        self.certain = reader.log().clone();
        Ok(())
    }

    /// The reader of the first hypothesis that may stop here.
    fn complete(&self) -> Option<R> {
        match &self.hypotheses {
            Hypotheses::Grammar(parser, all) => {
                all.iter().find_map(|hypothesis| hypothesis.at_stop(self.offset, parser))
            }
            Hypotheses::Lone(reader, _) => Some(reader.clone()),
        }
    }

    /// Tells what so many bytes added, which is certain if one reader is left.
    fn flush(&mut self, bytes: usize, ends_step: bool) {
        self.offset += bytes;
        let flush = |reader: &mut R| {
            reader.flush();
            if ends_step {
                reader.count_step();
            }
        };
        let only = match &mut self.hypotheses {
            Hypotheses::Lone(reader, _) => {
                flush(reader);
                Some(&*reader)
            }
            Hypotheses::Grammar(parser, all) => {
                let has_several = all.len() > 1;
                all.iter_mut().for_each(|hypothesis| hypothesis.flush(has_several, parser, flush));
                drop_repeats(all);
                if let [only] = &all[..] { only.only_reader() } else { None }
            }
        };
        if let Some(only) = only.filter(|only| only.log().len() != self.certain.len()) {
            self.certain = only.log().clone();
        }
    }
}

/// The bytes of its parses' open levels.
impl<R: Reader> Weigh for Finder<R> {
    fn bytes(&self) -> usize {
        let Hypotheses::Grammar(_, all) = &self.hypotheses else { return 0 };
        all.iter().map(Hypothesis::bytes).fold(0, usize::saturating_add)
    }
}

/// Returns after how many of the bytes there last was just one reader.
fn push_bytes<R: Reader>(
    all: &mut Vec<Hypothesis<R>>,
    bytes: &[u8],
    offset: usize,
    parser: &Parser,
) -> Result<usize, Limit> {
    let is_sure = |all: &[Hypothesis<R>]| matches!(all, [only] if only.only_reader().is_some());
    let mut sure = 0;
    for (index, &byte) in bytes.iter().enumerate() {
        sure = if is_sure(all) { index } else { sure };
        let offset = offset + index;
        if let [only] = &mut all[..]
            && let Some(is_taken) = only.push_in_place(byte, offset, parser)
        {
            all.truncate(is_taken.into());
            continue;
        }
        // The first mostly stands alone, and then no second list is allocated.
        let (others, first) = (all.split_off(all.len().min(1)), all.pop());
        let mut step = Step { unit: Unit::Byte(byte), offset, parser, next: all };
        first.into_iter().chain(others).try_for_each(|hypothesis| step.take(hypothesis))?;
        drop_repeats(all);
        if all.len().saturating_sub(1) as u64 * HYPOTHESIS_WORK > parser.limits.step_work {
            return Err(Limit::StepWork);
        }
    }
    Ok(if is_sure(all) { bytes.len() } else { sure })
}

/// A thread that an earlier hypothesis has too can never be the one that counts.
fn drop_repeats<R: Reader>(all: &mut Vec<Hypothesis<R>>) {
    if all.len() > 1 {
        let mut seen = FxHashSet::default();
        all.retain_mut(|hypothesis| hypothesis.keep_unseen(&mut seen));
    }
}
