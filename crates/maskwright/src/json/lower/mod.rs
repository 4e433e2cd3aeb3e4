//! From a schema's terms to the automaton's nodes and rules.
//!
//! First every term that the root can reach becomes a node, and each of its records a rule. Then a
//! least fixpoint finds what has a value at all, and the rest is pruned. Narrowings, such as
//! *closing* an object to keys that it does not declare, come last, so they never change what a
//! negation means.
//!
//! ```text
//! {"type": "object", "properties": {"a": {"type": "null"}, "b": false}}
//!
//! n0: objects, with a slot for "a" that holds n1     n1: null
//!
//! "b" has no value, and the default options close the object, so no other slot can be used
//! ```
//!
//! | Files | Job |
//! |---|---|
//! | [`nodes`], [`array`](mod@array), [`object`] | Build the nodes and the rules. |
//! | [`keys`], [`clauses`] | The slots of an object, and the conditions across them. |
//! | [`choices`], [`slots`] | The values of one slot. |
//! | [`prune`], [`unique`] | Remove dead ends, and close objects. |
//! | [`spellable`] | The strings and keys that a style of arguments can write. |
//! | [`formats`] | Refuses what could not be enforced exactly. |

mod array;
mod choices;
mod clauses;
mod formats;
mod keys;
mod nodes;
mod object;
mod prune;
mod slots;
mod spellable;
mod unique;

use self::nodes::Lowering;
pub use self::spellable::Spellable;
use crate::constraint::JsonOptions;
use crate::error::{CompileError, Limits, Warning, WarningKind};
use crate::json::algebra::{Algebra, LanguageMemo};
use crate::json::automaton::Automaton;
use crate::json::schema::Schema;
use crate::support::{Fuel, Text};

pub fn lower(
    schema: Schema,
    options: &JsonOptions,
    spellable: &Spellable,
    limits: &Limits,
    languages: LanguageMemo,
    fuel: &mut Fuel,
) -> Result<(Automaton, Vec<Warning>), CompileError> {
    let LanguageMemo { cache, paid } = languages;
    let mut algebra = Algebra::new(schema.terms, LanguageMemo { cache, paid }, fuel);
    let warning = |at| {
        let message = "its key patterns overlap in too many ways, so a key with separate matches of \
            two takes only values that satisfy them all";
        Warning::new(WarningKind::Narrowed, schema.documents.locate(at), message)
    };
    let left_out = |(at, text): &(_, Text)| {
        let message = format!(r#""{text:.60}" is excluded or cannot be written, and is left out"#);
        Warning::new(WarningKind::Narrowed, schema.documents.locate(*at), message)
    };
    formats::refuse_negated_subsets(&mut algebra)
        .and_then(|()| Lowering::new(schema.root, options, spellable, limits, &mut algebra))
        .and_then(|lowering| {
            let merged = lowering.merged_keys.iter().copied().map(warning);
            let warnings = merged.chain(lowering.unspellable.iter().map(left_out)).collect();
            Ok((lowering.finish(&mut algebra)?, warnings))
        })
        .map_err(|error| error.at(schema.documents.locate(algebra.at)))
}
