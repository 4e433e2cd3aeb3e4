//! The states that a matcher went through, for rollback.
//!
//! The latest few are kept whole. Older ones are a shared chain of checkpoints, each with the tokens
//! that lead on from it, so a fork costs the same at any length and a token costs a few bytes.

use std::iter::successors;
use std::sync::Arc;

use smallvec::SmallVec;

use crate::machine::Position;

/// How many states one checkpoint stands for.
const SPAN: usize = 8;

/// How many states are kept whole. More than a span, so that going back and forth replays nothing.
const RECENT: usize = SPAN + 4;

#[derive(Clone)]
pub struct History {
    /// Never empty. The last is the current state.
    recent: Vec<Step>,
    older: Option<Arc<Checkpoint>>,
    steps: usize,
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
    Bytes(Arc<Vec<u8>>),
}

struct Checkpoint {
    first: Step,
    tokens: SmallVec<[u32; SPAN - 1]>,
    older: Option<Arc<Checkpoint>>,
}

impl History {
    pub fn new(state: Position) -> Self {
        // Nothing led to the start, so its input is never read.
        Self { recent: vec![Step { state, input: Input::Token(0) }], older: None, steps: 0 }
    }

    #[inline]
    pub fn state(&self) -> &Position {
        &self.recent[self.recent.len() - 1].state
    }

    pub fn steps(&self) -> usize {
        self.steps
    }

    #[inline]
    pub fn push(&mut self, state: Position, input: Input) {
        if self.recent.len() == RECENT {
            let as_token = |step: &Step| match step.input {
                Input::Token(token) => Some(token),
                _ => None,
            };
            let tokens: SmallVec<_> = self.recent[1..SPAN].iter().map_while(as_token).collect();
            if let Some(first) = self.recent.drain(..=tokens.len()).next() {
                self.older = Some(Arc::new(Checkpoint { first, tokens, older: self.older.take() }));
            }
        }
        self.recent.push(Step { state, input });
        self.steps += 1;
    }

    /// What the steps after the first `skipped` took, in order.
    pub fn inputs_after(&self, skipped: usize) -> Vec<Input> {
        let checkpoints = successors(self.older.as_deref(), |newer| newer.older.as_deref());
        let older = checkpoints.flat_map(|checkpoint| {
            let tokens = checkpoint.tokens.iter().rev().map(|&token| Input::Token(token));
            tokens.chain([checkpoint.first.input.clone()])
        });
        let recent = self.recent.iter().rev().map(|step| step.input.clone());
        let mut inputs: Vec<_> = recent.chain(older).take(self.steps - skipped).collect();
        inputs.reverse();
        inputs
    }

    /// Goes back by `count` of its [steps](Self::steps). `replay` redoes an accepted token.
    pub fn pop(&mut self, mut count: usize, mut replay: impl FnMut(&Position, u32) -> Position) {
        self.steps -= count;
        if count < self.recent.len() {
            return self.recent.truncate(self.recent.len() - count);
        }
        count -= self.recent.len();
        while let Some(checkpoint) = self.older.take() {
            self.older = checkpoint.older.clone();
            if let Some(kept) = checkpoint.tokens.len().checked_sub(count) {
                self.recent.clear();
                self.recent.push(checkpoint.first.clone());
                for &token in &checkpoint.tokens[..kept] {
                    let state = replay(self.state(), token);
                    self.recent.push(Step { state, input: Input::Token(token) });
                }
                return;
            }
            count -= 1 + checkpoint.tokens.len();
        }
    }
}

impl Drop for Checkpoint {
    /// Unlinks in a loop: a long output must not overflow the stack.
    fn drop(&mut self) {
        let mut older = self.older.take();
        while let Some(mut checkpoint) = older.and_then(Arc::into_inner) {
            older = checkpoint.older.take();
        }
    }
}
