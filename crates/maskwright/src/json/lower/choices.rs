//! Splits the values of an item or a key by the conditions that they satisfy.
//!
//! The automaton checks no condition on a value after reading it. It follows one *choice* for each
//! set of values, and the choice that survives tells which counters or clauses the value counts
//! towards. A *cell* is such a set while it is still a term.
//!
//! ```text
//! {"items": {"type": "integer"}, "contains": {"minimum": 5}}
//!
//! integers from 5 on: satisfy counter 0     integers below 5: satisfy nothing
//! ```

use smallvec::SmallVec;

use super::nodes::Lowering;
use crate::json::algebra::{Algebra, Result};
use crate::json::automaton::{SlotChoice, SlotChoices};
use crate::json::schema::term::{Term, TermId};
use crate::support::Bits;

/// A term, and the index of the counter or clause that its values count towards.
pub type SlotCondition = (TermId, usize);

/// Whether two cells may share a value.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum CellOverlap {
    /// For clauses. To satisfy one can only help, so a value may also be in a cell that does not.
    Allowed,
    /// For counters, which may have an upper bound. Each value is in exactly one cell.
    Forbidden,
}

/// Sets of values, each with the counters or clauses that all of them satisfy.
pub type Cells = SmallVec<[(TermId, Bits); 1]>;

impl Lowering<'_> {
    pub fn choices(&mut self, cells: Cells) -> SlotChoices {
        let choice = |(term, satisfies)| SlotChoice { node: self.node_of(term), satisfies };
        cells.into_iter().map(choice).collect()
    }
}

/// Splits `value` by the conditions. It stops early, with a useless result, once it has more than
/// `most` cells.
pub fn split(
    value: TermId,
    conditions: &[SlotCondition],
    overlap: CellOverlap,
    most: usize,
    algebra: &mut Algebra,
) -> Result<Cells> {
    let mut cells = Cells::from_iter((value != TermId::NEVER).then(|| (value, Bits::default())));
    if cells.is_empty() || conditions.is_empty() {
        return Ok(cells);
    }
    let mut groups = indexmap::IndexMap::<TermId, Bits, rustc_hash::FxBuildHasher>::default();
    for &(condition, index) in conditions {
        groups.entry(condition).or_default().insert(index);
    }
    // Negations go first. They split a cell into disjoint halves, for which summaries often decide
    // the later conditions.
    groups.sort_by_key(|&condition, _| !is_negation(condition, algebra));
    for (&condition, satisfies) in &groups {
        if cells.len() > most {
            break;
        }
        algebra.fuel.spend(20 * cells.len())?;
        let negated = is_negation(condition, algebra).then(|| algebra.terms.not(condition));
        // If the opposite is a condition too, summaries decide it only for cells that negate this one.
        let is_opposed = negated.is_some_and(|opposite| groups.contains_key(&opposite));
        for (cell, held) in std::mem::take(&mut cells) {
            let mut gained = held.clone();
            gained.union_with(satisfies);
            if gained == held || algebra.are_disjoint(cell, condition) {
                cells.push((cell, held));
                continue;
            }
            if algebra.implies(cell, condition) {
                cells.push((cell, gained));
                continue;
            }
            let inside = algebra.both(cell, condition);
            let is_met = algebra.may_intersect(inside, TermId::ALWAYS)?;
            cells.extend(is_met.then_some((inside, gained)));
            if overlap == CellOverlap::Forbidden || is_opposed || is_met && negated.is_some() {
                let failed = algebra.terms.not(condition);
                let outside = algebra.both(cell, failed);
                cells.extend(
                    algebra.may_intersect(outside, TermId::ALWAYS)?.then_some((outside, held)),
                );
            } else {
                cells.push((cell, held));
            }
        }
    }
    Ok(cells)
}

fn is_negation(term: TermId, algebra: &Algebra) -> bool {
    matches!(algebra.terms.get(term), Term::Not(_) | Term::Kinds(_))
}
