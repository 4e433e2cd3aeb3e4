//! Finds which bytes of an output are JSON.
//!
//! A grammar may leave that open for a while: `12` could be a JSON number, or the start of `12%`.
//! So the text is parsed again, with the parser's threads kept apart by where they saw JSON begin
//! and end. Each such group is a [`Hypothesis`], and events are certain when only one is left.

use std::mem::{swap, take};
use std::sync::Arc;

use super::Log;
use super::scanner::Scanner;
use crate::error::{Limit, Refusal};
use crate::grammar::parser::{Parse, Parser, Scan, Thread};
use crate::machine::Machine;
use crate::support::Weigh;
use crate::vocabulary::Vocabulary;

/// What a hypothesis costs in fuel. It has threads and events of its own.
const HYPOTHESIS_WORK: u64 = 5000;

/// Reads an output step by step.
#[derive(Clone)]
pub struct JsonFinder {
    /// The events that no further text can take back.
    pub certain: Log,
    /// How many bytes were read.
    pub offset: usize,
    hypotheses: Hypotheses,
}

#[derive(Clone)]
enum Hypotheses {
    /// The constraint is one JSON value.
    Lone(Scanner),
    /// Never empty. JSON that begins earlier comes first, and then JSON that is longer.
    Grammar(Arc<Parser>, Vec<Hypothesis>),
}

/// Threads that agree on all JSON so far. Either all of them are inside a document, or none is.
#[derive(Clone)]
struct Hypothesis {
    parse: Parse,
    scanner: Scanner,
}

impl JsonFinder {
    pub fn new(machine: &Machine) -> Self {
        let mut scanner = Scanner::default();
        let hypotheses = match machine {
            Machine::Grammar(parser) => Hypotheses::Grammar(
                parser.clone(),
                vec![Hypothesis { parse: Parse::start(parser), scanner }],
            ),
            _ => {
                scanner.open_document(None);
                Hypotheses::Lone(scanner)
            }
        };
        Self { certain: Log::default(), offset: 0, hypotheses }
    }

    pub fn read_bytes(&mut self, bytes: &[u8]) -> Result<(), Limit> {
        match &mut self.hypotheses {
            Hypotheses::Grammar(parser, hypotheses) => {
                *hypotheses = after_bytes(take(hypotheses), bytes, self.offset, parser)?;
            }
            Hypotheses::Lone(scanner) => {
                (self.offset..).zip(bytes).for_each(|(offset, &byte)| scanner.push(byte, offset));
            }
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
        vocabulary: &Vocabulary,
    ) -> Result<(), Limit> {
        let bytes = vocabulary.bytes_in_output(token, is_first);
        let Hypotheses::Grammar(parser, hypotheses) = &mut self.hypotheses else {
            return self.read_bytes(bytes);
        };
        for hypothesis in take(hypotheses) {
            let text = vocabulary.text_in_output(token, is_first);
            hypotheses.extend(hypothesis.after_token(token, text, is_stop, self.offset, parser)?);
            check_count(hypotheses, parser)?;
        }
        self.end_step(bytes.len());
        Ok(())
    }

    /// Reads the token that stops the output. Of the hypotheses that are complete, the first counts.
    pub fn read_stop(
        &mut self,
        token: u32,
        is_first: bool,
        vocabulary: &Vocabulary,
    ) -> Result<(), Limit> {
        if self.complete().is_none() {
            self.read_token(token, is_first, true, vocabulary)?;
        }
        let scanner = self.complete().expect("the matcher took the stop token");
        scanner.close_document();
        self.certain = scanner.log.clone();
        Ok(())
    }

    /// The scanner of the first hypothesis that may stop here.
    fn complete(&mut self) -> Option<&mut Scanner> {
        match &mut self.hypotheses {
            Hypotheses::Grammar(parser, hypotheses) => hypotheses
                .iter_mut()
                .find(|hypothesis| hypothesis.parse.can_stop(parser))
                .map(|hypothesis| &mut hypothesis.scanner),
            Hypotheses::Lone(scanner) => Some(scanner),
        }
    }

    /// Tells how values have grown, which is certain if one hypothesis is left.
    fn end_step(&mut self, bytes: usize) {
        self.offset += bytes;
        let only = match &mut self.hypotheses {
            Hypotheses::Lone(scanner) => scanner,
            Hypotheses::Grammar(_, hypotheses) => match &mut hypotheses[..] {
                [only] => &mut only.scanner,
                several => {
                    return several.iter_mut().for_each(|hypothesis| hypothesis.scanner.flush());
                }
            },
        };
        only.flush();
        self.certain = only.log.clone();
    }
}

/// The bytes of its parses' open levels.
impl Weigh for JsonFinder {
    fn bytes(&self) -> usize {
        let Hypotheses::Grammar(_, hypotheses) = &self.hypotheses else { return 0 };
        hypotheses.iter().map(|hypothesis| hypothesis.parse.bytes()).fold(0, usize::saturating_add)
    }
}

impl Hypothesis {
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
        let mut hypotheses = match text.filter(|_| !is_barred) {
            Some(text) => after_bytes(vec![self], text, offset, parser)?,
            None => Vec::new(),
        };
        hypotheses.retain_mut(|hypothesis| {
            hypothesis.parse.end_token(is_stop, parser);
            !hypothesis.parse.threads.is_empty()
        });
        match (hypotheses.last_mut(), whole) {
            // Where the text holds no JSON either, the two agree.
            (Some(last), Some(whole))
                if last.scanner.is_outside()
                    && last.scanner.log.len() == whole.scanner.log.len() =>
            {
                last.parse.threads.extend(whole.parse.threads);
            }
            (_, whole) => hypotheses.extend(whole),
        }
        Ok(hypotheses)
    }

    /// Adds what becomes of this after a byte to `hypotheses`.
    fn push(
        mut self,
        byte: u8,
        offset: usize,
        parser: &Parser,
        hypotheses: &mut Vec<Self>,
    ) -> Result<(), Limit> {
        if self.scanner.is_in_root_number() {
            let ended = self.after_number(byte, parser)?;
            self.parse.threads.retain(|it| it.scan.push(byte, &it.set, parser, &mut None));
            if !self.parse.threads.is_empty() {
                self.scanner.push(byte, offset);
                hypotheses.push(self);
            }
            let Some(ended) = ended else { return Ok(()) };
            self = ended;
        }
        if alive(self.parse.push(byte, parser))?.is_none() {
            return Ok(());
        }
        if self.scanner.is_outside() && self.parse.threads.iter().any(Thread::is_json) {
            hypotheses.push(self.split_off_document(byte, offset, parser));
        }
        if !self.parse.threads.is_empty() {
            self.scanner.push(byte, offset);
            hypotheses.push(self);
        }
        Ok(())
    }

    /// The hypothesis in which the number is finished, if `byte` may follow it.
    fn after_number(&self, byte: u8, parser: &Parser) -> Result<Option<Self>, Limit> {
        let sets = self.parse.sets_before(|follow| follow.bytes.has(byte), parser)?;
        Ok((!sets.is_empty()).then(|| {
            let threads = sets.into_iter().map(|set| Thread { set, scan: Scan::NotStarted });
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
        let mut tools = parse.threads.iter().map(|thread| match thread.scan {
            Scan::Json(id, _) => parser.json(id).tool.as_ref(),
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
    mut hypotheses: Vec<Hypothesis>,
    bytes: &[u8],
    offset: usize,
    parser: &Parser,
) -> Result<Vec<Hypothesis>, Limit> {
    let mut next = Vec::new();
    for (offset, &byte) in (offset..).zip(bytes) {
        for hypothesis in hypotheses.drain(..) {
            hypothesis.push(byte, offset, parser, &mut next)?;
        }
        check_count(&next, parser)?;
        swap(&mut hypotheses, &mut next);
    }
    Ok(hypotheses)
}

fn check_count(hypotheses: &[Hypothesis], parser: &Parser) -> Result<(), Limit> {
    let others = hypotheses.len().saturating_sub(1) as u64;
    if others * HYPOTHESIS_WORK > parser.limits.step_work { Err(Limit::StepWork) } else { Ok(()) }
}

/// `None` if the constraint ends this hypothesis.
fn alive<T>(step: Result<T, Refusal>) -> Result<Option<T>, Limit> {
    match step {
        Ok(value) => Ok(Some(value)),
        Err(Refusal::Rejected) => Ok(None),
        Err(Refusal::Limit(limit)) => Err(limit),
    }
}
