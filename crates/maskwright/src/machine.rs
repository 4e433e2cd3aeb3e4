//! The two machines behind a matcher, as one.

use std::sync::Arc;

use crate::automaton::{Automaton, Context, State};
use crate::limits::{Limit, Refusal};
use crate::parser::{Parse, Parser};

pub enum Machine {
    /// No constraint.
    Anything,
    /// A lone JSON value, with blanks around it.
    Json(Automaton),
    Grammar(Parser),
}

/// Where a text stands in its machine.
#[derive(Clone)]
pub enum Position {
    Anywhere,
    Json(State),
    Grammar(Parse),
    /// The machine's start, before a first token that loses its leading space in decoding.
    First(Arc<Position>),
}

impl Position {
    /// Whether the next token has its [first bytes](crate::Vocabulary::first_token_bytes).
    #[inline]
    pub fn is_first(&self) -> bool {
        matches!(self, Self::First(_))
    }

    /// The same position, for text that is already decoded.
    #[inline]
    pub fn in_text(&self) -> &Self {
        if let Self::First(start) = self { start } else { self }
    }
}

impl Machine {
    pub fn start(&self) -> Position {
        match self {
            Self::Anything => Position::Anywhere,
            Self::Json(_) => Position::Json(State::start()),
            Self::Grammar(parser) => Position::Grammar(Parse::start(parser)),
        }
    }

    /// The position after `bytes`, or the offset of the first one that is not allowed.
    #[inline]
    pub fn after(&self, position: &Position, bytes: &[u8]) -> Result<Position, (usize, Refusal)> {
        match (self, position) {
            (Self::Json(automaton), Position::Json(state)) => {
                let mut cx = Context::bounded(automaton, bytes.len());
                match state.after(bytes, &mut cx) {
                    outcome if cx.is_spent() => {
                        Err((outcome.err().unwrap_or(0), Some(Limit::StepWork)))
                    }
                    outcome => outcome.map(Position::Json).map_err(|at| (at, cx.limit)),
                }
            }
            (Self::Grammar(parser), Position::Grammar(parse)) => {
                parse.after(bytes, parser).map(Position::Grammar)
            }
            (_, Position::First(_)) if bytes.is_empty() => Ok(position.clone()),
            (_, Position::First(start)) => self.after_first(start, bytes),
            _ => Ok(Position::Anywhere),
        }
    }

    /// Apart, so that [`Self::after`] does not recurse and can be inlined.
    #[cold]
    #[inline(never)]
    fn after_first(&self, start: &Position, bytes: &[u8]) -> Result<Position, (usize, Refusal)> {
        self.after(start, bytes)
    }

    /// The position after a token's `text`, where the token is not also read as a whole.
    pub fn after_text(&self, position: &Position, token: u32, text: &[u8]) -> Option<Position> {
        match (self, position.in_text()) {
            (Self::Grammar(parser), Position::Grammar(parse)) => {
                parse.after_text(token, text, parser).ok().map(Position::Grammar)
            }
            (_, position) => self.after(position, text).ok(),
        }
    }

    /// The position after a token that has this `text` here, if it is read as text.
    #[inline]
    pub fn after_token(
        &self,
        position: &Position,
        token: u32,
        text: Option<&[u8]>,
        is_stop: bool,
    ) -> Result<Position, Refusal> {
        match (self, position.in_text()) {
            (Self::Grammar(parser), Position::Grammar(parse)) => {
                parse.after_token(token, text, is_stop, parser).map(Position::Grammar)
            }
            (_, position) => self
                .after(position, text.filter(|_| !is_stop).ok_or(None)?)
                .map_err(|(_, refusal)| refusal),
        }
    }

    #[inline]
    pub fn can_stop(&self, position: &Position) -> bool {
        match (self, position.in_text()) {
            (Self::Json(automaton), Position::Json(state)) => state.can_stop(automaton),
            (Self::Grammar(parser), Position::Grammar(parse)) => parse.can_stop(parser),
            _ => true,
        }
    }

    /// About how many bytes this keeps alive.
    pub fn memory(&self) -> usize {
        match self {
            Self::Anything => 0,
            Self::Json(automaton) => automaton.memory(),
            Self::Grammar(parser) => parser.memory(),
        }
    }
}
