//! Refuses `not` and `if` around a format that is enforced only as a subset of its strings.
//!
//! ```text
//! {"not": {"format": "regex"}}   ->   an error at /not/format
//! ```

use rustc_hash::FxHashSet;

use crate::json::algebra::{Algebra, Result, UnlocatedError};
use crate::json::schema::term::{Term, TermId};

pub fn refuse_negated_subsets(algebra: &mut Algebra) -> Result<()> {
    let negated = |id| match *algebra.terms.get(id) {
        Term::Not(inner) | Term::If { condition: inner, .. } => Some(inner),
        _ => None,
    };
    let mut stack: Vec<TermId> = algebra.terms.ids().filter_map(negated).collect();
    let mut seen = FxHashSet::default();
    while let Some(id) = stack.pop() {
        if !seen.insert(id) {
            continue;
        }
        stack.extend(algebra.terms.operands(id));
        match *algebra.terms.get(id) {
            Term::Format(format) if !algebra.languages.cache.is_exact(format) => {
                algebra.at = algebra.terms.location(id);
                return Err(UnlocatedError::Unsupported {
                    reason: "this format is enforced as a subset of its strings, so it cannot stand under `not` or in an `if`",
                    hint: "use a `pattern` there instead",
                });
            }
            Term::PrefixItems(ref items) => stack.extend(items.iter()),
            Term::Properties(ref properties) => {
                stack.extend(properties.iter().map(|(_, value)| value))
            }
            Term::Items { item: child, .. }
            | Term::Contains { item: child, .. }
            | Term::PatternProperties { value: child, .. }
            | Term::OtherProperties { value: child, .. }
            | Term::PropertyNames(child)
            | Term::Dependency { then: child, .. } => stack.push(child),
            _ => {}
        }
    }
    Ok(())
}
