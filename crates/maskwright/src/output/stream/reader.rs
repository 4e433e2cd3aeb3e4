//! Finds which bytes of an output are JSON.
//!
//! A grammar may leave that open for a while: `12` could be a JSON number, or the start of `12%`.
//! So the text is parsed again, with the parser's threads kept apart by where they saw JSON begin
//! and end. Each such group is a [`Reading`], and events are certain when only one is left.

use std::mem::{swap, take};

use super::Log;
use super::scanner::Scanner;
use crate::error::{Limit, Refusal};
use crate::grammar::parser::{Inside, Parse, Parser, Thread};
use crate::machine::Machine;
use crate::support::Weigh;
use crate::vocabulary::Vocabulary;

/// What a reading costs in fuel. It has threads and events of its own.
const READING_WORK: u64 = 5000;

/// Reads an output step by step.
#[derive(Clone)]
pub struct Reader {
    /// The events that no further text can take back.
    pub certain: Log,
    /// How many bytes were read.
    pub offset: usize,
    readings: Readings,
}

#[derive(Clone)]
enum Readings {
    /// The constraint is one JSON value.
    Lone(Scanner),
    /// Never empty. JSON that begins earlier comes first, and then JSON that is longer.
    Grammar(Vec<Reading>),
}

/// Threads that agree on all JSON so far. Either all of them are inside a document, or none is.
#[derive(Clone)]
struct Reading {
    parse: Parse,
    scanner: Scanner,
}

impl Reader {
    pub fn new(machine: &Machine) -> Self {
        let mut scanner = Scanner::default();
        let readings = match machine {
            Machine::Grammar(parser) => {
                Readings::Grammar(vec![Reading { parse: Parse::start(parser), scanner }])
            }
            _ => {
                scanner.open_document(None);
                Readings::Lone(scanner)
            }
        };
        Self { certain: Log::default(), offset: 0, readings }
    }

    pub fn read_bytes(&mut self, bytes: &[u8], machine: &Machine) -> Result<(), Limit> {
        match (&mut self.readings, machine) {
            (Readings::Grammar(readings), Machine::Grammar(parser)) => {
                *readings = after_bytes(take(readings), bytes, self.offset, parser)?;
            }
            (Readings::Lone(scanner), _) => {
                (self.offset..).zip(bytes).for_each(|(offset, &byte)| scanner.push(byte, offset));
            }
            _ => unreachable!("a reader is of its machine's kind"),
        }
        self.end_step(bytes.len());
        Ok(())
    }

    /// With `is_first`, the token has its [first bytes](Vocabulary::first_token_bytes).
    pub fn read_token(
        &mut self,
        token: u32,
        is_first: bool,
        is_stop: bool,
        machine: &Machine,
        vocabulary: &Vocabulary,
    ) -> Result<(), Limit> {
        let bytes = vocabulary.bytes_in_output(token, is_first);
        let (Readings::Grammar(readings), Machine::Grammar(parser)) = (&mut self.readings, machine)
        else {
            return self.read_bytes(bytes, machine);
        };
        for reading in take(readings) {
            let text = vocabulary.text_in_output(token, is_first);
            readings.extend(reading.after_token(token, text, is_stop, self.offset, parser)?);
            check_count(readings, parser)?;
        }
        self.end_step(bytes.len());
        Ok(())
    }

    /// Reads the token that stops the output. Of the readings that are complete, the first counts.
    pub fn read_stop(
        &mut self,
        token: u32,
        is_first: bool,
        machine: &Machine,
        vocabulary: &Vocabulary,
    ) -> Result<(), Limit> {
        if self.complete(machine).is_none() {
            self.read_token(token, is_first, true, machine, vocabulary)?;
        }
        let scanner = self.complete(machine).expect("the matcher took the stop token");
        scanner.close_document();
        self.certain = scanner.log.clone();
        Ok(())
    }

    /// The scanner of the first reading that may stop here.
    fn complete(&mut self, machine: &Machine) -> Option<&mut Scanner> {
        match (&mut self.readings, machine) {
            (Readings::Grammar(readings), Machine::Grammar(parser)) => readings
                .iter_mut()
                .find(|reading| reading.parse.can_stop(parser))
                .map(|reading| &mut reading.scanner),
            (Readings::Lone(scanner), _) => Some(scanner),
            _ => unreachable!("a reader is of its machine's kind"),
        }
    }

    /// Tells how values have grown, which is certain if one reading is left.
    fn end_step(&mut self, bytes: usize) {
        self.offset += bytes;
        let only = match &mut self.readings {
            Readings::Lone(scanner) => scanner,
            Readings::Grammar(readings) => match &mut readings[..] {
                [only] => &mut only.scanner,
                several => return several.iter_mut().for_each(|reading| reading.scanner.flush()),
            },
        };
        only.flush();
        self.certain = only.log.clone();
    }
}

/// The bytes of its parses' open levels.
impl Weigh for Reader {
    fn bytes(&self) -> usize {
        let Readings::Grammar(readings) = &self.readings else { return 0 };
        readings.iter().map(|reading| reading.parse.bytes()).fold(0, usize::saturating_add)
    }
}

impl Reading {
    /// What becomes of this after a token, read as its `text` if it has one, and as a whole.
    fn after_token(
        self,
        token: u32,
        text: Option<&[u8]>,
        is_stop: bool,
        offset: usize,
        parser: &Parser,
    ) -> Result<Vec<Self>, Limit> {
        let whole = alive(self.parse.after_token(token, None, is_stop, parser))?.map(|parse| {
            let mut scanner = self.scanner.clone();
            scanner.close_document();
            Self { parse, scanner }
        });
        // If one of its threads is in a string, all are.
        let is_barred = self.parse.doubtful_tokens(parser).any(|id| id == token);
        let mut readings = match text.filter(|_| !is_barred) {
            Some(text) => after_bytes(vec![self], text, offset, parser)?,
            None => Vec::new(),
        };
        readings.retain_mut(|reading| {
            reading.parse.end_token(is_stop, parser);
            !reading.parse.threads.is_empty()
        });
        match (readings.last_mut(), whole) {
            // Where the text holds no JSON either, the two agree.
            (Some(last), Some(whole))
                if last.scanner.is_outside()
                    && last.scanner.log.len() == whole.scanner.log.len() =>
            {
                last.parse.threads.extend(whole.parse.threads);
            }
            (_, whole) => readings.extend(whole),
        }
        Ok(readings)
    }

    /// Adds what becomes of this after a byte to `readings`.
    fn push(
        mut self,
        byte: u8,
        offset: usize,
        parser: &Parser,
        readings: &mut Vec<Self>,
    ) -> Result<(), Limit> {
        if self.scanner.is_in_root_number() {
            let ended = self.after_number(byte, parser)?;
            self.parse.threads.retain(|it| it.inside.push(byte, &it.set, parser, &mut None));
            if !self.parse.threads.is_empty() {
                self.scanner.push(byte, offset);
                readings.push(self);
            }
            let Some(ended) = ended else { return Ok(()) };
            self = ended;
        }
        if alive(self.parse.push(byte, parser))?.is_none() {
            return Ok(());
        }
        if self.scanner.is_outside() && self.parse.threads.iter().any(Thread::is_json) {
            readings.push(self.split_off_document(byte, offset, parser));
        }
        if !self.parse.threads.is_empty() {
            self.scanner.push(byte, offset);
            readings.push(self);
        }
        Ok(())
    }

    /// The reading in which the number is finished, if `byte` may follow it.
    fn after_number(&self, byte: u8, parser: &Parser) -> Result<Option<Self>, Limit> {
        let sets = self.parse.sets_before(|follow| follow.bytes.has(byte), parser)?;
        Ok((!sets.is_empty()).then(|| {
            let threads = sets.into_iter().map(|set| Thread { set, inside: Inside::Nothing });
            let mut scanner = self.scanner.clone();
            scanner.close_document();
            Self { parse: Parse { threads: threads.collect() }, scanner }
        }))
    }

    /// Takes out the threads in which `byte` began a document.
    fn split_off_document(&mut self, byte: u8, offset: usize, parser: &Parser) -> Self {
        let threads;
        (threads, self.parse.threads) = self.parse.threads.drain(..).partition(Thread::is_json);
        let parse = Parse { threads };
        let mut tools = parse.threads.iter().map(|thread| match thread.inside {
            Inside::Json(id, _) => parser.json(id).tool.as_ref(),
            _ => None,
        });
        let tool = tools.next().flatten().filter(|&first| tools.all(|tool| tool == Some(first)));
        let mut scanner = self.scanner.clone();
        scanner.open_document(tool.cloned());
        scanner.push(byte, offset);
        Self { parse, scanner }
    }
}

fn after_bytes(
    mut readings: Vec<Reading>,
    bytes: &[u8],
    offset: usize,
    parser: &Parser,
) -> Result<Vec<Reading>, Limit> {
    let mut next = Vec::new();
    for (offset, &byte) in (offset..).zip(bytes) {
        for reading in readings.drain(..) {
            reading.push(byte, offset, parser, &mut next)?;
        }
        check_count(&next, parser)?;
        swap(&mut readings, &mut next);
    }
    Ok(readings)
}

fn check_count(readings: &[Reading], parser: &Parser) -> Result<(), Limit> {
    let rivals = readings.len().saturating_sub(1) as u64;
    if rivals * READING_WORK > parser.limits.step_work { Err(Limit::StepWork) } else { Ok(()) }
}

/// `None` if the constraint ends this reading.
fn alive<T>(step: Result<T, Refusal>) -> Result<Option<T>, Limit> {
    step.map(Some).or_else(|refusal| refusal.map_or(Ok(None), Err))
}
