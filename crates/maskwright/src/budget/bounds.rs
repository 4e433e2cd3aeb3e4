//! What is worked out once for a grammar's completions, when they are first needed.

use super::{grammar, json};
use crate::machine::{Machine, Position};
use crate::mask::Stride;
use crate::support::{Fuel, OutOfFuel};

pub enum CompletionBounds {
    Anything,
    Json(json::Costs, json::Reserve),
    Grammar(grammar::Costs, grammar::Reserve),
}

impl CompletionBounds {
    pub fn new(machine: &Machine, fuel: &mut Fuel) -> Result<Self, OutOfFuel> {
        Ok(match machine {
            Machine::Anything => Self::Anything,
            Machine::Json(automaton) => {
                let costs = json::Costs::new(automaton, fuel)?;
                let reserve = json::Reserve::new(automaton, &costs, fuel)?;
                Self::Json(costs, reserve)
            }
            Machine::Grammar(parser) => {
                let costs = grammar::Costs::new(parser, fuel)?;
                let reserve = grammar::Reserve::new(parser, &costs, fuel)?;
                Self::Grammar(costs, reserve)
            }
        })
    }

    /// Tokens that are enough to stop after any text within `stride`, if each byte has a token.
    #[inline]
    pub fn reserve(&self, position: &Position, stride: Stride) -> u64 {
        let tokens = match (self, position.in_text()) {
            (Self::Json(_, reserve), Position::Json(_, state)) => {
                reserve.tokens(Some(state), 0, stride)
            }
            (Self::Grammar(_, reserve), Position::Grammar(_, parse)) => {
                reserve.after(parse, stride)
            }
            _ => 0,
        };
        tokens.saturating_add(1)
    }
}
