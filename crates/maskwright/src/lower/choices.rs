//! Splits the values of an item or a key by the conditions that they count towards.

use super::nodes::Builder;
use crate::algebra::{Algebra, ArrayRecord, ObjectRecord, Result, StringRecord};
use crate::automaton::{Bits, Choice, Choices};
use crate::json::Kinds;
use crate::number::NumberSet;
use crate::schema::term::{Term, TermId};

/// A value that satisfies the term carries the mark.
pub type Wish = (TermId, usize);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Marking {
    /// A mark can only help, so a value may also be in a choice that lacks it.
    AtLeast,
    /// Marks are counted, so each value is in exactly one choice.
    Exactly,
}

impl Builder<'_> {
    pub fn choices(
        &mut self,
        value: TermId,
        wishes: &[Wish],
        marking: Marking,
        algebra: &mut Algebra,
    ) -> Result<Choices> {
        if value == TermId::NEVER {
            return Ok(Choices::new());
        }
        if wishes.is_empty() {
            return Ok(Choices::from_buf([Choice {
                node: self.node_of(value),
                marks: Bits::default(),
            }]));
        }
        let mut groups = indexmap::IndexMap::<TermId, Bits, rustc_hash::FxBuildHasher>::default();
        for &(wish, mark) in wishes {
            groups.entry(wish).or_default().insert(mark);
        }
        // Negations split a choice cleanly in two, which later wishes can then often tell at a glance.
        groups.sort_by_key(|&wish, _| !is_negation(wish, algebra));
        let mut cells = vec![(value, Bits::default())];
        for (wish, marks) in groups {
            algebra.fuel.spend(20 * cells.len())?;
            for (cell, held) in std::mem::take(&mut cells) {
                let mut gained = held.clone();
                gained.union_with(&marks);
                if gained == held || algebra.are_disjoint(cell, wish) {
                    cells.push((cell, held));
                    continue;
                }
                if algebra.implies(cell, wish) {
                    cells.push((cell, gained));
                    continue;
                }
                let inside = algebra.both(cell, wish);
                let is_met = self.may_have_values(inside, algebra)?;
                cells.extend(is_met.then_some((inside, gained)));
                if marking == Marking::Exactly || is_met && is_negation(wish, algebra) {
                    let unwished = algebra.terms.not(wish);
                    let outside = algebra.both(cell, unwished);
                    cells
                        .extend(self.may_have_values(outside, algebra)?.then_some((outside, held)));
                } else {
                    cells.push((cell, held));
                }
            }
        }
        let choice = |(term, marks)| Choice { node: self.node_of(term), marks };
        Ok(cells.into_iter().map(choice).collect())
    }

    /// False only for terms with no values. It does not look into children: the fixpoint does.
    fn may_have_values(&mut self, term: TermId, algebra: &mut Algebra) -> Result<bool> {
        if let Some(&known) = self.may_have_values.get(&term) {
            return Ok(known);
        }
        let may = algebra.facts(term).may.has(Kinds::NULL.or(Kinds::BOOLEAN))
            || !algebra.union::<NumberSet>(term)?.is_empty()
            || !algebra.union::<StringRecord>(term)?.is_empty()
            || !algebra.union::<ArrayRecord>(term)?.is_empty()
            || !algebra.union::<ObjectRecord>(term)?.is_empty();
        self.may_have_values.insert(term, may);
        Ok(may)
    }
}

fn is_negation(term: TermId, algebra: &Algebra) -> bool {
    matches!(algebra.terms.get(term), Term::Not(_) | Term::Kinds(_))
}
