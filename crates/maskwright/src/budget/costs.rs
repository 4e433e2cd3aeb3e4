//! What is worked out once for a constraint, when it is first asked for a completion or a budget.

use super::grammar::Router;
use super::json::{Gauge, Stride};
use super::speller::Speller;
use super::{BudgetCache, NEVER, grammar, json};
use crate::error::Limits;
use crate::grammar::parser::{Scan, Thread};
use crate::machine::{Machine, Position};
use crate::mask::{MaskScratch, Masker};
use crate::support::{Fuel, OutOfFuel};

/// The work that a token of a completion may take. No bound is trusted that the writer could not meet.
const TOKEN_WORK: u64 = 16;

pub enum Costs {
    Anything,
    Json(Box<json::Costs>),
    Grammar(grammar::Costs),
}

/// All that one sequence's completions depend on.
#[derive(Clone, Copy)]
pub struct Planner<'a> {
    pub machine: &'a Machine,
    pub masker: &'a Masker,
    pub costs: &'a Costs,
    pub cache: &'a BudgetCache,
    /// The grammar's number in the cache.
    pub grammar: u64,
    pub limits: &'a Limits,
    pub stop_tokens: &'a [u32],
}

impl Costs {
    pub fn new(
        machine: &Machine,
        masker: &Masker,
        cache: &BudgetCache,
        fuel: &mut Fuel,
    ) -> Result<Self, OutOfFuel> {
        let speller = &mut Speller::new(masker);
        Ok(match machine {
            Machine::Anything => Self::Anything,
            Machine::Json(automaton) => {
                Self::Json(json::Costs::new(automaton, None, speller, cache, fuel)?.into())
            }
            Machine::Grammar(parser) => {
                Self::Grammar(grammar::Costs::new(parser, speller, cache, fuel)?)
            }
        })
    }
}

impl<'a> Planner<'a> {
    /// Tokens that are enough to stop after any one token that may come.
    #[inline]
    pub fn ceiling(self, position: &Position, scratch: &mut MaskScratch) -> u64 {
        let is_apart = |thread: &Thread| !matches!(thread.scan, Scan::Words(_));
        self.beyond(position, scratch).max(self.within(position, Stride::Any, is_apart))
    }

    /// Tokens that are enough to stop from here.
    pub fn bound(self, position: &Position) -> u64 {
        match (position, self.router()) {
            _ if position.is_first() => NEVER,
            (Position::Grammar(_, parse), Some(router)) => {
                let each = parse.threads.iter().map(|thread| router.bound(thread, self.masker));
                self.with_stop(each.fold(NEVER, u64::min))
            }
            _ => self.within(position, Stride::None, |_| true),
        }
    }

    /// The ceiling for the tokens that leave a grammar's open terminals.
    #[inline]
    pub(super) fn beyond(self, position: &Position, scratch: &mut MaskScratch) -> u64 {
        let (Position::Grammar(_, parse), Some(router)) = (position.in_text(), self.router())
        else {
            return 0;
        };
        self.with_stop(router.beyond(parse, position.is_first(), self.masker, scratch))
    }

    /// The same for those that go on with a JSON value, or with some of a grammar's threads.
    #[inline]
    pub(super) fn within(
        self,
        position: &Position,
        stride: Stride,
        counts: impl Fn(&Thread) -> bool,
    ) -> u64 {
        self.with_stop(match (position.in_text(), self.costs, self.router()) {
            (Position::Json(automaton, state), Costs::Json(costs), _) => {
                Gauge { automaton, costs }.ceiling(state, stride, self.masker.reach())
            }
            (Position::Grammar(_, parse), _, Some(router)) => {
                let threads = parse.threads.iter().filter(|thread| counts(thread));
                threads.map(|thread| router.within(thread, stride, self.masker)).fold(0, u64::max)
            }
            (Position::Anywhere, ..) => 0,
            _ => NEVER,
        })
    }

    #[inline]
    pub(super) fn router(self) -> Option<Router<'a>> {
        let (Machine::Grammar(parser), Costs::Grammar(costs)) = (self.machine, self.costs) else {
            return None;
        };
        Some(Router { parser, costs, cache: self.cache, grammar: self.grammar })
    }

    /// Adds the stop token to a cost, which holds only if each byte has a token, no stop token is also text,
    /// and each set of tokens has one that does not stop.
    #[inline]
    pub(super) fn with_stop(self, tokens: u64) -> u64 {
        let holds = self.masker.reach().has_every_byte
            && self.router().is_none_or(|it| it.costs.fewest_tokens > self.stop_tokens.len())
            && self.stop_tokens.iter().all(|&token| self.masker.vocabulary.text(token).is_none());
        if holds && tokens <= self.limits.step_work / TOKEN_WORK { tokens + 1 } else { NEVER }
    }
}
