//! The JSON that a matcher has read, as events and snapshots.
//!
//! Accepting a token does nothing for the stream. It reads the history when it is asked, so steps
//! that were taken and rolled back in the meantime never reach it.

use super::GrammarMatcher;
use super::checkpoints::Checkpoints;
use super::history::{History, Input};
use crate::compiled::{Compiled, CompiledGrammar};
use crate::error::{Limit, MatchError};
use crate::grammar::parser::Terminal;
use crate::machine::Machine;
use crate::output::stream::{JsonEvent, JsonFinder, JsonSnapshot, Log, finished_since};
use crate::support::Weigh;

/// The steps plus bytes between checkpoints: about as many as a short rollback reads again.
const SPAN: usize = 128;

impl GrammarMatcher {
    /// What has happened to the output's JSON since the last call, or since the start.
    ///
    /// If a rollback or a reset undid events that were already taken, their inverses come first. A
    /// fork goes on from the events that its parent had taken.
    ///
    /// While a grammar leaves it open which text is JSON, events wait. If it leaves too many
    /// parses open, the call fails with [`Limit::StepWork`].
    pub fn take_json_events(&mut self) -> Result<Vec<JsonEvent>, MatchError> {
        Ok(self.updated_stream()?.map(Stream::take_events).unwrap_or_default())
    }

    /// One of the output's JSON documents as far as it has been written, or `None` before it
    /// begins. The first is 0, and under a JSON Schema it is the only one.
    ///
    /// It takes no events, and fails as [`take_json_events`](Self::take_json_events) does.
    pub fn json_snapshot(&mut self, document: usize) -> Result<Option<JsonSnapshot>, MatchError> {
        let log = self.updated_stream()?.map(|stream| &stream.now.finder.certain);
        Ok(log.and_then(|log| JsonSnapshot::of(document, log)))
    }

    /// The `Finish` event of each JSON value that was still open after `step` [steps](Self::steps),
    /// or began later. A document's root is left out if a value inside it is listed.
    ///
    /// It takes no events, and fails as [`take_json_events`](Self::take_json_events) does.
    pub fn json_values_since(&self, step: usize) -> Result<Vec<JsonEvent>, MatchError> {
        let mut fork = self.without_budget();
        let log = fork.updated_stream()?.map(|stream| stream.now.finder.certain.clone());
        fork.rollback(self.steps().saturating_sub(step))?;
        let offset = fork.updated_stream()?.map_or(0, |stream| stream.now.finder.offset);
        Ok(finished_since(offset, &log.unwrap_or_default()))
    }

    /// Notes that the history has become shorter.
    #[inline]
    pub(super) fn rewind_stream(&mut self) {
        if let Some(stream) = &mut self.stream {
            stream.intact_steps = stream.intact_steps.min(self.history.steps());
        }
    }

    /// `None` if the constraint has no JSON.
    fn updated_stream(&mut self) -> Result<Option<&mut Stream>, MatchError> {
        let grammar = &*self.grammar.0;
        // On a copy, so that a failure changes nothing.
        let mut stream = match &self.stream {
            Some(stream) => stream.clone(),
            None if self.grammar.has_json() => Box::new(Stream::new(&grammar.machine)),
            None => return Ok(None),
        };
        let stop = self.is_stopped().then_some(self.first_stop);
        stream.catch_up(&self.history, stop, grammar).map_err(MatchError::LimitExceeded)?;
        Ok(Some(self.stream.insert(stream)))
    }
}

impl CompiledGrammar {
    /// Whether it has a JSON Schema anywhere, as a tool's JSON arguments too. If not, its matchers
    /// give no JSON events and no snapshots, even where its own rules spell JSON.
    pub fn has_json(&self) -> bool {
        match &self.0.machine {
            Machine::Anything => false,
            Machine::Json(_) => true,
            Machine::Grammar(parser) => {
                parser.others.iter().any(|terminal| matches!(terminal, Terminal::Json(_)))
            }
        }
    }
}

/// How far the history has been read, and which of its events the caller has.
#[derive(Clone)]
pub struct Stream {
    now: Checkpoint,
    /// The stop token that `now` has read too.
    stop: Option<u32>,
    earlier: Checkpoints<Checkpoint>,
    /// The [work](Checkpoint::work) at which the next one is kept.
    next_checkpoint: usize,
    /// How many of the steps that were read no rollback has undone.
    intact_steps: usize,
    /// The events that the caller holds, and how many of them no rollback has undone.
    taken: Log,
    intact_events: usize,
}

#[derive(Clone)]
struct Checkpoint {
    finder: JsonFinder,
    steps: usize,
}

impl Stream {
    fn new(machine: &Machine) -> Self {
        let mut stream = Self {
            now: Checkpoint { finder: JsonFinder::new(machine), steps: 0 },
            stop: None,
            earlier: Checkpoints::new(),
            next_checkpoint: 0,
            intact_steps: 0,
            taken: Log::default(),
            intact_events: 0,
        };
        stream.keep_checkpoint();
        stream
    }

    fn take_events(&mut self) -> Vec<JsonEvent> {
        let (taken, certain) = (&self.taken, &self.now.finder.certain);
        let undone = taken.iter().take(taken.len() - self.intact_events);
        let mut events = Vec::from_iter(undone.map(JsonEvent::inverse));
        let first_new = events.len();
        events.extend(certain.iter().take(certain.len() - self.intact_events).cloned());
        events[first_new..].reverse();
        (self.taken, self.intact_events) = (certain.clone(), certain.len());
        events
    }

    fn catch_up(
        &mut self,
        history: &History,
        stop: Option<u32>,
        grammar: &Compiled,
    ) -> Result<(), Limit> {
        let is_stop_undone =
            self.stop.is_some() && (self.stop != stop || self.now.steps < history.steps());
        if self.intact_steps < self.now.steps || is_stop_undone {
            let latest = self.earlier.rewind(self.intact_steps);
            (self.now, self.stop) = (latest.expect("the start is never dropped").1, None);
            self.keep_checkpoint();
        }
        let inputs = history.inputs_after(self.now.steps);
        let (intact, new) = inputs.split_at(self.intact_steps - self.now.steps);
        self.read(intact, history, grammar)?;
        // The same steps give the same events, so a count tells which of those taken still stand.
        self.intact_events = self.intact_events.min(self.now.finder.certain.len());
        self.read(new, history, grammar)?;
        if let (None, Some(token)) = (self.stop, stop) {
            let (is_first, vocabulary) = (history.state().is_first(), &grammar.masker.vocabulary);
            self.now.finder.read_stop(token, is_first, vocabulary)?;
        }
        (self.stop, self.intact_steps) = (stop, self.now.steps);
        Ok(())
    }

    fn read(
        &mut self,
        inputs: &[Input],
        history: &History,
        grammar: &Compiled,
    ) -> Result<(), Limit> {
        let vocabulary = &grammar.masker.vocabulary;
        for input in inputs {
            let (finder, is_first) = (&mut self.now.finder, history.is_first(self.now.steps));
            match input {
                &(Input::Token(token) | Input::Marker(token)) => {
                    let is_stop = matches!(input, Input::Marker(_));
                    finder.read_token(token, is_first, is_stop, vocabulary)
                }
                Input::Bytes(bytes) => finder.read_bytes(&bytes.text),
            }?;
            self.now.steps += 1;
            if self.now.work() >= self.next_checkpoint {
                self.keep_checkpoint();
            }
        }
        Ok(())
    }

    fn keep_checkpoint(&mut self) {
        self.earlier.push(self.now.steps, self.now.clone());
        self.next_checkpoint = self.now.work() + SPAN;
    }
}

impl Weigh for Checkpoint {
    fn bytes(&self) -> usize {
        self.finder.bytes()
    }
}

impl Checkpoint {
    /// What it takes to read this far.
    fn work(&self) -> usize {
        self.steps + self.finder.offset
    }
}
