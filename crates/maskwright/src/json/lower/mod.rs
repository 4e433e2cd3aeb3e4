//! From a schema's terms to the automaton's rules.
//!
//! First every term that the root can reach becomes a node. Then a least fixpoint finds
//! what has a value at all, and the rest is pruned. Narrowings such as closing an object come
//! last, so they never change what a negation means.

mod array;
mod choices;
mod formats;
mod formula;
mod keys;
mod nodes;
mod object;
mod prune;
mod slots;
mod unique;

use self::nodes::Builder;
use crate::constraint::JsonOptions;
use crate::error::{CompileError, Limits, Warning, WarningKind};
use crate::json::algebra::Algebra;
use crate::json::automaton::Automaton;
use crate::json::schema::Schema;
use crate::lexeme::string::Languages;
use crate::support::Fuel;

pub fn lower(
    schema: Schema,
    options: &JsonOptions,
    limits: &Limits,
    languages: &Languages,
    fuel: &mut Fuel,
) -> Result<(Automaton, Vec<Warning>), CompileError> {
    let mut algebra = Algebra::new(schema.terms, languages, fuel);
    let warning = |origin| {
        let message = "its key patterns overlap in too many ways, so a key with separate matches of \
            two takes only values that satisfy them all";
        Warning::new(WarningKind::Narrowed, schema.documents.locate(origin), message)
    };
    formats::refuse_negated_subsets(&mut algebra)
        .and_then(|()| Builder::new(schema.root, options, limits, &mut algebra))
        .and_then(|builder| {
            let warnings = builder.pools.iter().copied().map(warning).collect();
            Ok((builder.finish(&mut algebra)?, warnings))
        })
        .map_err(|error| error.at(schema.documents.locate(algebra.at)))
}
