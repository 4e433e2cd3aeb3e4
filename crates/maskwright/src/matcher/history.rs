//! The states that a matcher went through, for rollback.
//!
//! The latest few are kept whole. Of older steps it keeps what they took, and some [`Checkpoints`]
//! to replay them from. So a fork costs the same at any length, and a token costs a few bytes.

use std::sync::Arc;

use rpds::ListSync;
use smallvec::SmallVec;

use super::checkpoints::Checkpoints;
use crate::compiled::Compiled;
use crate::error::Refusal;
use crate::machine::{Machine, Position};
use crate::support::Weigh;

/// How many steps become old at a time.
const SPAN: usize = 8;

/// How many states are kept whole. More than a span, so that going back and forth replays nothing.
const RECENT: usize = SPAN + 4;

/// The longest text that a rollback replays. A longer one keeps the state that it led to. Forced text
/// is cut to this length, so that a constraint cannot make an engine keep more states.
pub const LONGEST_REPLAYED: usize = 1024;

#[derive(Clone)]
pub struct History {
    /// Never empty. The last is the current state.
    recent: Vec<Step>,
    /// The latest span first.
    older: ListSync<[Input; SPAN]>,
    /// Each is the first state of a span.
    checkpoints: Checkpoints<Position>,
    /// How many states at the start [are first](Position::is_first). An empty text leaves one so.
    first_states: usize,
}

#[derive(Clone)]
struct Step {
    state: Position,
    input: Input,
}

/// What a step took.
#[derive(Clone)]
pub enum Input {
    Token(u32),
    /// A stop token that the constraint spells out, with more to come after it.
    Marker(u32),
    /// Behind a thin pointer, which keeps the far more common tokens small.
    Bytes(Arc<Bytes>),
}

pub struct Bytes {
    pub text: Box<[u8]>,
    /// Where it led, if it is too long to replay.
    state: Option<Box<Position>>,
}

impl History {
    /// With `drops_space`, the first token loses its leading space.
    pub fn new(machine: &Machine, drops_space: bool) -> Self {
        let (start, first_states) = (machine.start(), usize::from(drops_space));
        let state = if drops_space { Position::First(start.into()) } else { start };
        // Nothing led to the start, so its input is never read.
        let recent = vec![Step { state, input: Input::Token(0) }];
        Self { recent, older: ListSync::new_sync(), checkpoints: Checkpoints::new(), first_states }
    }

    /// Whether a token after so many `steps` has its [first
    /// bytes](crate::Vocabulary::first_token_bytes).
    pub fn is_first(&self, steps: usize) -> bool {
        steps < self.first_states
    }

    #[inline]
    pub fn state(&self) -> &Position {
        &self.recent[self.recent.len() - 1].state
    }

    #[inline]
    pub fn steps(&self) -> usize {
        self.first_recent_step() + self.recent.len() - 1
    }

    #[inline]
    pub fn push(&mut self, state: Position, input: Input) {
        if self.recent.len() == RECENT {
            self.age();
        }
        if state.is_first() {
            self.first_states = self.steps() + 2;
        }
        self.recent.push(Step { state, input });
    }

    /// What the steps after the first `skipped` took, in order.
    pub fn inputs_after(&self, skipped: usize) -> SmallVec<[Input; 1]> {
        let recent = self.recent.iter().rev().map(|step| &step.input);
        let older = self.older.iter().flat_map(|span| span.iter().rev());
        let mut inputs =
            SmallVec::from_iter(recent.chain(older).take(self.steps() - skipped).cloned());
        inputs.reverse();
        inputs
    }

    /// Goes back to one of its [steps](Self::steps).
    pub fn rewind(&mut self, step: usize, grammar: &Compiled) {
        self.first_states = self.first_states.min(step + 1);
        if let Some(later) = step.checked_sub(self.first_recent_step()) {
            return self.recent.truncate(later + 1);
        }
        let (origin, state) = self.checkpoints.rewind(step).expect("the start is a checkpoint");
        let mut spans = Vec::new();
        while self.first_recent_step() > origin {
            let is_undone = self.first_recent_step() - SPAN > step;
            spans.extend(self.older.first().filter(|_| !is_undone).cloned());
            self.older.drop_first_mut();
        }
        let mut inputs = spans.into_iter().rev().flatten().take(step - origin + 1);
        self.recent.clear();
        self.recent.extend(inputs.next().map(|input| Step { state, input }));
        for input in inputs {
            self.push(input.replay(self.state(), grammar), input);
        }
    }

    #[inline]
    fn first_recent_step(&self) -> usize {
        self.older.len() * SPAN
    }

    fn age(&mut self) {
        let inputs = std::array::from_fn(|index| self.recent[index].input.clone());
        let step = self.first_recent_step();
        if let Some(first) = self.recent.drain(..SPAN).next() {
            self.checkpoints.push(step, first.state);
        }
        self.older.push_front_mut(inputs);
    }
}

/// The bytes of its open levels.
impl Weigh for Position {
    fn bytes(&self) -> usize {
        match self {
            Self::Json(_, state) => state.outer_bytes(),
            Self::Grammar(_, parse) => parse.bytes(),
            _ => 0,
        }
    }
}

impl Input {
    /// A text, which led to `state`.
    pub fn bytes(text: &[u8], state: &Position) -> Self {
        let state = (text.len() > LONGEST_REPLAYED).then(|| Box::new(state.clone()));
        Self::Bytes(Arc::new(Bytes { text: text.into(), state }))
    }

    fn replay(&self, position: &Position, Compiled { masker, .. }: &Compiled) -> Position {
        let next = match self {
            &(Self::Token(token) | Self::Marker(token)) => {
                let is_stop = matches!(self, Self::Marker(_));
                let text = masker.vocabulary.text_in_output(token, position.is_first());
                match position.after_token(token, text, is_stop) {
                    // The token was taken, so its mask had it.
                    Err(Refusal::Limit(limit)) => Some(Position::PastLimit(limit)),
                    next => next.ok(),
                }
            }
            Self::Bytes(bytes) => {
                bytes.state.as_deref().cloned().or_else(|| position.after(&bytes.text).ok())
            }
        };
        next.expect("the input was accepted in this position")
    }
}
