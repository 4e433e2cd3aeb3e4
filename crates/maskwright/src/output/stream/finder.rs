//! Finds which bytes of an output are JSON.
//!
//! A grammar may leave that open for a while: `12` could be a JSON number, or the start of `12%`.
//! So the text is parsed again, with the parser's threads kept apart by where they saw JSON begin
//! and end. Each such group is a [`Candidate`], and events are certain when only one is left.

use std::mem::{swap, take};
use std::sync::Arc;

use super::Log;
use super::scanner::Scanner;
use crate::error::{Limit, Refusal};
use crate::grammar::parser::{Parse, Parser, Scan, Thread};
use crate::machine::Machine;
use crate::support::Weigh;
use crate::vocabulary::Vocabulary;

/// What a candidate costs in fuel. It has threads and events of its own.
const CANDIDATE_WORK: u64 = 5000;

/// Reads an output step by step.
#[derive(Clone)]
pub struct JsonFinder {
    /// The events that no further text can take back.
    pub certain: Log,
    /// How many bytes were read.
    pub offset: usize,
    candidates: Candidates,
}

#[derive(Clone)]
enum Candidates {
    /// The constraint is one JSON value.
    Lone(Scanner),
    /// Never empty. JSON that begins earlier comes first, and then JSON that is longer.
    Grammar(Arc<Parser>, Vec<Candidate>),
}

/// Threads that agree on all JSON so far. Either all of them are inside a document, or none is.
#[derive(Clone)]
struct Candidate {
    parse: Parse,
    scanner: Scanner,
}

impl JsonFinder {
    pub fn new(machine: &Machine) -> Self {
        let mut scanner = Scanner::default();
        let candidates = match machine {
            Machine::Grammar(parser) => Candidates::Grammar(
                parser.clone(),
                vec![Candidate { parse: Parse::start(parser), scanner }],
            ),
            _ => {
                scanner.open_document(None);
                Candidates::Lone(scanner)
            }
        };
        Self { certain: Log::default(), offset: 0, candidates }
    }

    pub fn read_bytes(&mut self, bytes: &[u8]) -> Result<(), Limit> {
        match &mut self.candidates {
            Candidates::Grammar(parser, candidates) => {
                *candidates = after_bytes(take(candidates), bytes, self.offset, parser)?;
            }
            Candidates::Lone(scanner) => {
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
        let Candidates::Grammar(parser, candidates) = &mut self.candidates else {
            return self.read_bytes(bytes);
        };
        for candidate in take(candidates) {
            let text = vocabulary.text_in_output(token, is_first);
            candidates.extend(candidate.after_token(token, text, is_stop, self.offset, parser)?);
            check_count(candidates, parser)?;
        }
        self.end_step(bytes.len());
        Ok(())
    }

    /// Reads the token that stops the output. Of the candidates that are complete, the first counts.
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

    /// The scanner of the first candidate that may stop here.
    fn complete(&mut self) -> Option<&mut Scanner> {
        match &mut self.candidates {
            Candidates::Grammar(parser, candidates) => candidates
                .iter_mut()
                .find(|candidate| candidate.parse.can_stop(parser))
                .map(|candidate| &mut candidate.scanner),
            Candidates::Lone(scanner) => Some(scanner),
        }
    }

    /// Tells how values have grown, which is certain if one candidate is left.
    fn end_step(&mut self, bytes: usize) {
        self.offset += bytes;
        let only = match &mut self.candidates {
            Candidates::Lone(scanner) => scanner,
            Candidates::Grammar(_, candidates) => match &mut candidates[..] {
                [only] => &mut only.scanner,
                several => {
                    return several.iter_mut().for_each(|candidate| candidate.scanner.flush());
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
        let Candidates::Grammar(_, candidates) = &self.candidates else { return 0 };
        candidates.iter().map(|candidate| candidate.parse.bytes()).fold(0, usize::saturating_add)
    }
}

impl Candidate {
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
        let mut candidates = match text.filter(|_| !is_barred) {
            Some(text) => after_bytes(vec![self], text, offset, parser)?,
            None => Vec::new(),
        };
        candidates.retain_mut(|candidate| {
            candidate.parse.end_token(is_stop, parser);
            !candidate.parse.threads.is_empty()
        });
        match (candidates.last_mut(), whole) {
            // Where the text holds no JSON either, the two agree.
            (Some(last), Some(whole))
                if last.scanner.is_outside()
                    && last.scanner.log.len() == whole.scanner.log.len() =>
            {
                last.parse.threads.extend(whole.parse.threads);
            }
            (_, whole) => candidates.extend(whole),
        }
        Ok(candidates)
    }

    /// Adds what becomes of this after a byte to `candidates`.
    fn push(
        mut self,
        byte: u8,
        offset: usize,
        parser: &Parser,
        candidates: &mut Vec<Self>,
    ) -> Result<(), Limit> {
        if self.scanner.is_in_root_number() {
            let ended = self.after_number(byte, parser)?;
            self.parse.threads.retain(|it| it.scan.push(byte, &it.set, parser, &mut None));
            if !self.parse.threads.is_empty() {
                self.scanner.push(byte, offset);
                candidates.push(self);
            }
            let Some(ended) = ended else { return Ok(()) };
            self = ended;
        }
        if alive(self.parse.push(byte, parser))?.is_none() {
            return Ok(());
        }
        if self.scanner.is_outside() && self.parse.threads.iter().any(Thread::is_json) {
            candidates.push(self.split_off_document(byte, offset, parser));
        }
        if !self.parse.threads.is_empty() {
            self.scanner.push(byte, offset);
            candidates.push(self);
        }
        Ok(())
    }

    /// The candidate in which the number is finished, if `byte` may follow it.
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
    mut candidates: Vec<Candidate>,
    bytes: &[u8],
    offset: usize,
    parser: &Parser,
) -> Result<Vec<Candidate>, Limit> {
    let mut next = Vec::new();
    for (offset, &byte) in (offset..).zip(bytes) {
        for candidate in candidates.drain(..) {
            candidate.push(byte, offset, parser, &mut next)?;
        }
        check_count(&next, parser)?;
        swap(&mut candidates, &mut next);
    }
    Ok(candidates)
}

fn check_count(candidates: &[Candidate], parser: &Parser) -> Result<(), Limit> {
    let others = candidates.len().saturating_sub(1) as u64;
    if others * CANDIDATE_WORK > parser.limits.step_work { Err(Limit::StepWork) } else { Ok(()) }
}

/// `None` if the constraint ends this candidate.
fn alive<T>(step: Result<T, Refusal>) -> Result<Option<T>, Limit> {
    match step {
        Ok(value) => Ok(Some(value)),
        Err(Refusal::Rejected) => Ok(None),
        Err(Refusal::Limit(limit)) => Err(limit),
    }
}
