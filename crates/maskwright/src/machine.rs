//! Where the two pipelines meet: the JSON automaton and the grammar parser, as one type.
//!
//! A [`Machine`] is the rules, which never change. A [`Position`] is where a text stands in them. It
//! is immutable too: `position.after(b"{\"a")` gives a new position, or the offset of the byte that was
//! refused. Everything downstream, from masks to budgets, starts from a position.

use std::sync::Arc;

use crate::error::{Limit, Refusal};
use crate::grammar::parser::{Parse, Parser};
use crate::json::automaton::{Automaton, Context, State};

pub enum Machine {
    /// No constraint.
    Anything,
    /// A lone JSON value, with whitespace around it.
    Json(Arc<Automaton>),
    Grammar(Arc<Parser>),
}

/// Where a text stands. It holds its machine, so it cannot be stepped or masked with another.
#[derive(Clone)]
pub enum Position {
    Anywhere,
    Json(Held<Automaton>, State),
    Grammar(Held<Parser>, Parse),
    /// The machine's start, before a first token that loses its leading space in decoding.
    First(Arc<Position>),
    /// After a token that its mask allowed, and whose step ran into this limit. Nothing can follow.
    PastLimit(Limit),
}

/// Each step counts a reference. The outer count is one sequence's own, so that threads which
/// share a grammar do not contend for it.
type Held<T> = Arc<Arc<T>>;

impl Machine {
    pub fn start(&self) -> Position {
        match self {
            Self::Anything => Position::Anywhere,
            Self::Json(automaton) => Position::Json(automaton.clone().into(), State::start()),
            Self::Grammar(parser) => Position::Grammar(parser.clone().into(), Parse::start(parser)),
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

    /// The position after `bytes`, or the offset of the first one that is not allowed.
    #[inline]
    pub fn after(&self, bytes: &[u8]) -> Result<Self, (usize, Refusal)> {
        match self {
            Self::Anywhere => Ok(Self::Anywhere),
            Self::Json(automaton, state) => {
                let mut cx = Context::bounded(automaton, bytes.len());
                match state.after(bytes, &mut cx) {
                    outcome if cx.is_spent() => {
                        Err((outcome.err().unwrap_or(0), Limit::StepWork.into()))
                    }
                    Ok(next) => Ok(Self::Json(automaton.clone(), next)),
                    Err(at) => Err((at, Refusal::given(cx.limit))),
                }
            }
            Self::Grammar(parser, parse) => {
                Ok(Self::Grammar(parser.clone(), parse.after(bytes, parser)?))
            }
            Self::PastLimit(limit) => Err((0, (*limit).into())),
            Self::First(_) if bytes.is_empty() => Ok(self.clone()),
            Self::First(start) => start.after_first(bytes),
        }
    }

    /// Apart, so that [`Self::after`] does not recurse and can be inlined.
    #[cold]
    #[inline(never)]
    fn after_first(&self, bytes: &[u8]) -> Result<Self, (usize, Refusal)> {
        self.after(bytes)
    }

    /// The position after a token that has this `text` here, if it is read as text.
    #[inline]
    pub fn after_token(
        &self,
        token: u32,
        text: Option<&[u8]>,
        is_stop: bool,
    ) -> Result<Self, Refusal> {
        match self.in_text() {
            Self::Grammar(parser, parse) => {
                Ok(Self::Grammar(parser.clone(), parse.after_token(token, text, is_stop, parser)?))
            }
            Self::PastLimit(limit) => Err((*limit).into()),
            position => position
                .after(text.filter(|_| !is_stop).ok_or(Refusal::Rejected)?)
                .map_err(|(_, refusal)| refusal),
        }
    }

    #[inline]
    pub fn can_stop(&self) -> bool {
        match self {
            Self::Anywhere => true,
            Self::Json(automaton, state) => state.can_stop(automaton),
            Self::Grammar(parser, parse) => parse.can_stop(parser),
            Self::First(start) => start.can_stop(),
            Self::PastLimit(_) => false,
        }
    }
}
