//! Finds a schema that comes back to itself on the same value, such as `{"$ref": "#"}`.
//!
//! The specification gives it no meaning, and a validator would never return from it.

use smallvec::SmallVec;

use super::term::{Term, TermId, Terms};
use crate::error::{CompileError, Location};

#[derive(Clone, Copy)]
enum Colour {
    Unseen,
    OnPath,
    Cleared,
}

/// One of the `references` that is on such a cycle. Every cycle passes through one of them.
pub fn find(terms: &Terms, references: &[TermId]) -> Option<TermId> {
    if references.is_empty() {
        return None;
    }
    let mut colours = vec![Colour::Unseen; terms.len()];
    let with_operands = |term| match *terms.get(term) {
        Term::Dependency { then, .. } => (term, SmallVec::from_elem(then, 1).into_iter()),
        _ => (term, terms.operands(term).into_iter()),
    };
    // Each term on the path, with the operands that are still to be followed.
    let mut path = Vec::new();
    for &start in references {
        colours[start.index()] = Colour::OnPath;
        path.push(with_operands(start));
        while let Some((term, operands)) = path.last_mut() {
            let Some(next) = operands.next() else {
                colours[term.index()] = Colour::Cleared;
                path.pop();
                continue;
            };
            match colours[next.index()] {
                Colour::Cleared => {}
                Colour::Unseen => {
                    colours[next.index()] = Colour::OnPath;
                    path.push(with_operands(next));
                }
                Colour::OnPath => {
                    let mut backwards = path.iter().rev().map(|&(term, _)| term);
                    return backwards.find(|&term| matches!(terms.get(term), Term::Reference(_)));
                }
            }
        }
    }
    None
}

pub fn error(at: Location) -> CompileError {
    let reason = "references lead in a circle without passing into a property or an item".into();
    CompileError::Invalid { at, reason }
}
