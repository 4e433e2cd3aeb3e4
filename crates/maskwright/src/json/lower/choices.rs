//! Splits the values of an item or a key by the conditions that they count towards.

use smallvec::SmallVec;

use super::nodes::Builder;
use crate::json::algebra::{Algebra, Result};
use crate::json::automaton::{SlotChoice, SlotChoices};
use crate::json::schema::term::{Term, TermId};
use crate::support::Bits;

/// A value that satisfies the term carries the mark.
pub type Wish = (TermId, usize);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Marking {
    /// A mark can only help, so a value may also be in a choice that lacks it.
    AtLeast,
    /// Marks are counted, so each value is in exactly one choice.
    Exactly,
}

/// Sets of values, each with the marks that they all carry.
pub type Cells = SmallVec<[(TermId, Bits); 1]>;

impl Builder<'_> {
    pub fn choices(&mut self, cells: Cells) -> SlotChoices {
        cells
            .into_iter()
            .map(|(term, marks)| SlotChoice { node: self.node_of(term), satisfies: marks })
            .collect()
    }
}

/// Splits `value` by the wishes. It stops early, with a useless result, once it has more than
/// `most` cells.
pub fn split(
    value: TermId,
    wishes: &[Wish],
    marking: Marking,
    most: usize,
    algebra: &mut Algebra,
) -> Result<Cells> {
    let mut cells = Cells::from_iter((value != TermId::NEVER).then(|| (value, Bits::default())));
    if cells.is_empty() || wishes.is_empty() {
        return Ok(cells);
    }
    let mut groups = indexmap::IndexMap::<TermId, Bits, rustc_hash::FxBuildHasher>::default();
    for &(wish, mark) in wishes {
        groups.entry(wish).or_default().insert(mark);
    }
    // Negations split a choice cleanly in two, which later wishes can then often tell at a glance.
    groups.sort_by_key(|&wish, _| !is_negation(wish, algebra));
    for (&wish, marks) in &groups {
        if cells.len() > most {
            break;
        }
        algebra.fuel.spend(20 * cells.len())?;
        let negated = is_negation(wish, algebra).then(|| algebra.terms.not(wish));
        // A cell must show that it lacks this wish for the opposite one to be told at a glance.
        let is_opposed = negated.is_some_and(|opposite| groups.contains_key(&opposite));
        for (cell, held) in std::mem::take(&mut cells) {
            let mut gained = held.clone();
            gained.union_with(marks);
            if gained == held || algebra.are_disjoint(cell, wish) {
                cells.push((cell, held));
                continue;
            }
            if algebra.implies(cell, wish) {
                cells.push((cell, gained));
                continue;
            }
            let inside = algebra.both(cell, wish);
            let is_met = algebra.may_intersect(inside, TermId::ALWAYS)?;
            cells.extend(is_met.then_some((inside, gained)));
            if marking == Marking::Exactly || is_opposed || is_met && negated.is_some() {
                let unwished = algebra.terms.not(wish);
                let outside = algebra.both(cell, unwished);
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
