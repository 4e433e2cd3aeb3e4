//! A narrowing to the texts that can be written.
//!
//! A style with no escapes cannot write a string that holds its closing marker, and a structural tag
//! may exclude more. Such strings and keys are taken out before pruning, so they leave no dead end.

use std::sync::Arc;

use crate::json::algebra::{Algebra, Result, Strings};
use crate::lexeme::string::{Dfa, Language};
use crate::support::Count;

/// Each is `None` for all texts.
#[derive(Clone)]
pub struct Spellable {
    pub strings: Option<Arc<Dfa>>,
    /// The lengths of the strings that a schema does not list. Only a custom tool's input has a bound.
    pub length: Count,
    /// The keys of the root, and those of any other object.
    pub keys: Option<Arc<Dfa>>,
    pub inner_keys: Option<Arc<Dfa>>,
}

impl Spellable {
    pub const ALL: Self = Self { strings: None, length: Count::ANY, keys: None, inner_keys: None };
}

pub(super) fn has(spellable: &Option<Arc<Dfa>>, text: &str) -> bool {
    spellable.as_ref().is_none_or(|dfa| dfa.matches(text))
}

/// Those of `strings` that are spellable, unless that is plainly none.
pub(super) fn narrowed(
    spellable: &Option<Arc<Dfa>>,
    length: Count,
    strings: &Strings,
    algebra: &mut Algebra,
) -> Result<Option<Strings>> {
    if spellable.is_none() && length == Count::ANY {
        return Ok(Some(strings.clone()));
    }
    let dfa = spellable.clone().unwrap_or_else(|| Dfa::any().into());
    strings.and(&Language { dfa, length }.into(), algebra)
}
