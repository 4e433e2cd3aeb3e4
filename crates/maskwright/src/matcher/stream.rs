//! Reads a matcher's history for events, and keeps track of those that the caller has.
//!
//! Accepting a token does nothing for a stream. It reads the history when it is asked, so steps that
//! were taken and rolled back in the meantime never reach it.

use rpds::ListSync;
use smallvec::SmallVec;

use super::checkpoints::Checkpoints;
use super::history::{History, Input};
use crate::compiled::Compiled;
use crate::error::{Limit, MatchError};
use crate::machine::Machine;
use crate::output::finder::{Finder, Reader};
use crate::support::Weigh;

/// The steps plus bytes between checkpoints: about as many as a short rollback reads again.
const SPAN: usize = 128;

/// How far the history has been read, and which of its events the caller has.
#[derive(Clone)]
pub struct Stream<R: Reader> {
    now: Checkpoint<R>,
    /// Whether `now` has read a stop token too.
    has_stop: bool,
    earlier: Checkpoints<Checkpoint<R>>,
    /// The [work](Checkpoint::work) at which the next one is kept.
    next_checkpoint: usize,
    /// How many of the steps that were read, the stop token included, no rollback has undone.
    intact_steps: usize,
    /// The events that the caller holds, and how many of them no rollback has undone.
    taken: ListSync<R::Event>,
    intact_events: usize,
}

#[derive(Clone)]
struct Checkpoint<R: Reader> {
    finder: Finder<R>,
    steps: usize,
}

/// Events in the order in which they happened.
pub type Events<'s, R> = SmallVec<[&'s <R as Reader>::Event; 4]>;

impl<R: Reader> Stream<R> {
    pub fn new(machine: &Machine) -> Box<Self> {
        let mut stream = Box::new(Self {
            now: Checkpoint { finder: Finder::new(machine), steps: 0 },
            has_stop: false,
            earlier: Checkpoints::new(),
            next_checkpoint: 0,
            intact_steps: 0,
            taken: ListSync::default(),
            intact_events: 0,
        });
        stream.keep_checkpoint();
        stream
    }

    pub fn finder(&self) -> &Finder<R> {
        &self.now.finder
    }

    /// Notes that the matcher has only so many steps.
    #[inline]
    pub fn rewind(&mut self, steps: usize) {
        self.intact_steps = self.intact_steps.min(steps);
    }

    /// The events that the caller holds and that were undone, and those that it lacks.
    pub fn news(&self) -> [Events<'_, R>; 2] {
        [&self.taken, &self.now.finder.certain].map(|log| {
            let mut events =
                Events::<R>::from_iter(log.iter().take(log.len() - self.intact_events));
            events.reverse();
            events
        })
    }

    /// Notes that the caller has all the [news](Self::news).
    pub fn take_news(&mut self) {
        let certain = &self.now.finder.certain;
        if (self.taken.len(), certain.len()) != (self.intact_events, self.intact_events) {
            (self.taken, self.intact_events) = (certain.clone(), certain.len());
        }
    }

    /// Reads the history up to its end, and the `stop` token after that.
    pub fn catch_up(
        &mut self,
        history: &History,
        stop: Option<u32>,
        grammar: &Compiled,
    ) -> Result<(), MatchError> {
        if self.intact_steps < self.read_steps() {
            self.go_back();
        }
        self.read_all(history, stop, grammar).map_err(|limit| {
            self.go_back();
            MatchError::LimitExceeded(limit)
        })
    }

    fn read_steps(&self) -> usize {
        self.now.steps + usize::from(self.has_stop)
    }

    /// Goes back to the latest checkpoint that no rollback has undone.
    fn go_back(&mut self) {
        let latest = self.earlier.rewind(self.intact_steps);
        (self.now, self.has_stop) = (latest.expect("the start is never dropped").1, false);
        self.keep_checkpoint();
    }

    fn read_all(
        &mut self,
        history: &History,
        stop: Option<u32>,
        grammar: &Compiled,
    ) -> Result<(), Limit> {
        let inputs = history.inputs_after(self.now.steps);
        let (intact, new) = inputs.split_at(self.intact_steps - self.read_steps());
        self.read(intact, history, grammar)?;
        // The same steps give the same events, so a count tells which of those taken still stand.
        self.intact_events = self.intact_events.min(self.now.finder.certain.len());
        self.read(new, history, grammar)?;
        if let Some(token) = stop.filter(|_| !self.has_stop) {
            let (is_first, vocabulary) = (history.state().is_first(), &grammar.masker.vocabulary);
            self.now.finder.read_stop(token, is_first, vocabulary)?;
        }
        self.has_stop = stop.is_some();
        self.intact_steps = self.read_steps();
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

impl<R: Reader> Weigh for Checkpoint<R> {
    fn bytes(&self) -> usize {
        self.finder.bytes()
    }
}

impl<R: Reader> Checkpoint<R> {
    /// What it takes to read this far.
    fn work(&self) -> usize {
        self.steps + self.finder.offset
    }
}
