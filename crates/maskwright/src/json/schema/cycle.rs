//! Finds a schema that comes back to itself on the same value, such as `{"$ref": "#"}`.
//!
//! The specification gives it no meaning, and a validator would never return from it.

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
    // Each term on the path, with the number of its operands already followed.
    let mut path: Vec<(TermId, usize)> = Vec::new();
    for &start in references {
        colours[start.index()] = Colour::OnPath;
        path.push((start, 0));
        while let Some((term, followed)) = path.last_mut() {
            let Some(next) = operand(terms, *term, *followed) else {
                colours[term.index()] = Colour::Cleared;
                path.pop();
                continue;
            };
            *followed += 1;
            match colours[next.index()] {
                Colour::Cleared => {}
                Colour::Unseen => {
                    colours[next.index()] = Colour::OnPath;
                    path.push((next, 0));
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

/// One of the terms that `term` applies to the very value that it is given.
fn operand(terms: &Terms, term: TermId, position: usize) -> Option<TermId> {
    let operands: &[TermId] = match *terms.get(term) {
        Term::All(ref parts) | Term::Any(ref parts) | Term::One(ref parts) => parts,
        Term::Not(inner) | Term::Test(inner) | Term::Enum(inner) => &[inner],
        Term::Dependency { then, .. } => &[then],
        Term::If { condition, then, otherwise } => &[condition, then, otherwise],
        Term::Reference(definition) => &[terms.definition(definition)],
        _ => &[],
    };
    operands.get(position).copied()
}
