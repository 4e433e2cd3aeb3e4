//! From a schema's terms to the automaton's rules.
//!
//! First every term that the root can reach becomes a node of a draft. Then a least fixpoint finds
//! what has a value at all, and the rest is pruned. Narrowings such as closing an object come
//! last, so they never change what a negation means.

mod array;
mod choices;
mod draft;
mod formats;
mod keys;
mod object;
mod prune;
mod unique;

use self::draft::Draft;
use crate::algebra::{Algebra, Fault, Languages};
use crate::automaton::Automaton;
use crate::error::{CompileError, Location};
use crate::json::JsonOptions;
use crate::limits::{Limit, Limits};
use crate::schema::Schema;
use crate::text::PatternError;
use crate::work::Fuel;

pub fn lower(
    schema: Schema,
    options: &JsonOptions,
    limits: &Limits,
    languages: &Languages,
    fuel: &mut Fuel,
) -> Result<Automaton, CompileError> {
    let mut algebra = Algebra::new(schema.terms, languages, fuel);
    formats::refuse_negated_subsets(&mut algebra)
        .and_then(|()| Draft::new(schema.root, options, limits, &mut algebra))
        .and_then(|draft| draft.finish(&mut algebra))
        .map_err(|fault| explain(fault, schema.places.locate(algebra.at)))
}

fn explain(fault: Fault, at: Location) -> CompileError {
    match fault {
        Fault::OutOfFuel | Fault::Pattern(PatternError::OutOfFuel) => {
            CompileError::LimitExceeded { limit: Limit::CompileWork, at }
        }
        Fault::TooDeep => CompileError::LimitExceeded { limit: Limit::SourceNesting, at },
        Fault::Unsupported { reason, hint }
        | Fault::Pattern(PatternError::Unsupported { reason, hint }) => {
            CompileError::Unsupported { at, reason: reason.into(), hint: hint.into() }
        }
        Fault::Pattern(invalid) => CompileError::Invalid { at, reason: invalid.to_string() },
        Fault::Unsatisfiable => CompileError::Unsatisfiable { at },
    }
}
