//! Splits the values of an object's slots by the clauses that they meet.
//!
//! Wishes that one value can meet together give a cell for each subset of them. But under `if`s on
//! a tag, only one of them is ever needed at a time. So a slot with too many cells gets one for each
//! set of clauses that the other keys can leave unmet.

use indexmap::{IndexMap, IndexSet};
use rustc_hash::FxBuildHasher;

use super::choices::{Cells, Marking, Wish, split};
use super::formula::Formula;
use crate::json::algebra::{Algebra, Result};
use crate::json::schema::term::TermId;
use crate::support::Bits;

/// How many cells a slot may have beyond two for each wish, before another way is tried.
const SPARE_CELLS: usize = 32;

/// One slot, before its values are split.
pub struct Draft {
    pub value: TermId,
    pub is_named: bool,
    pub is_present: bool,
    pub wishes: Vec<Wish>,
    /// The clauses that hold if the key never comes.
    pub absent: Bits,
}

impl Draft {
    fn most_cells(&self) -> usize {
        SPARE_CELLS + 2 * self.wishes.len()
    }
}

/// The cells of each slot.
pub fn split_slots(
    drafts: &[Draft],
    formula: &Formula,
    algebra: &mut Algebra,
) -> Result<Vec<Cells>> {
    let (mut all, mut crowded) = (Vec::with_capacity(drafts.len()), Bits::default());
    for (slot, draft) in drafts.iter().enumerate() {
        all.push(split(draft.value, &draft.wishes, Marking::AtLeast, draft.most_cells(), algebra)?);
        if all[slot].len() > draft.most_cells() {
            crowded.insert(slot);
        }
    }
    if crowded.is_empty() {
        return Ok(all);
    }
    // A tag has one value, which is in a cell with all the marks that it earns.
    let is_tag = |slot: usize| drafts[slot].is_named && !crowded.contains(slot);
    // For each clause, in how many ways the slots that are no tags can meet it.
    let mut ways = vec![0; formula.clauses.len()];
    for (_, draft) in drafts.iter().enumerate().filter(|&(slot, _)| !is_tag(slot)) {
        let clauses = draft.wishes.iter().map(|&(_, clause)| clause).chain(draft.absent.iter());
        clauses.for_each(|clause| ways[clause] += 1);
    }
    for slot in crowded.iter() {
        algebra.fuel.spend(drafts.len())?;
        let draft = &drafts[slot];
        let tags = drafts.iter().zip(&all).enumerate().filter(|&(slot, _)| is_tag(slot));
        let needs = needs(draft, tags.map(|(_, tag)| tag), algebra)?;
        // Where nothing else can meet a clause, a value that fails the wish is of no use.
        let is_forced = |clause: usize| {
            let own_ways = 1 + usize::from(draft.absent.contains(clause));
            draft.is_named && ways[clause] == own_ways && formula.is_flat(clause)
        };
        all[slot] = match needs {
            Some(needs) => split_by_needs(draft, &needs, is_forced, algebra)?,
            None => split(draft.value, &draft.wishes, Marking::AtLeast, usize::MAX, algebra)?,
        };
    }
    Ok(all)
}

/// The sets of the slot's clauses that the tags can leave unmet, unless they too are many.
fn needs<'t>(
    draft: &Draft,
    tags: impl Iterator<Item = (&'t Draft, &'t Cells)>,
    algebra: &mut Algebra,
) -> Result<Option<Vec<Bits>>> {
    let wished: Bits = draft.wishes.iter().map(|&(_, clause)| clause).collect();
    let cost = 10 + wished.rest().len();
    let mut needs = vec![wished];
    for (tag, cells) in tags.filter(|(tag, _)| !tag.wishes.is_empty() || !tag.absent.is_empty()) {
        algebra.fuel.spend(cost * needs.len() * (1 + cells.len()))?;
        let ways =
            cells.iter().map(|(_, marks)| marks).chain((!tag.is_present).then_some(&tag.absent));
        let left = ways.flat_map(|marks| needs.iter().map(|need| need.without(marks)));
        needs = Vec::from_iter(IndexSet::<_, FxBuildHasher>::from_iter(left));
        if needs.len() > draft.most_cells() {
            return Ok(None);
        }
    }
    Ok(Some(needs))
}

fn split_by_needs(
    draft: &Draft,
    needs: &[Bits],
    is_forced: impl Fn(usize) -> bool,
    algebra: &mut Algebra,
) -> Result<Cells> {
    let mut cells = IndexMap::<TermId, Bits, FxBuildHasher>::default();
    for need in needs {
        algebra.fuel.spend(4 * draft.wishes.len())?;
        let needed = draft.wishes.iter().filter(|&&(_, clause)| need.contains(clause));
        let (forced, free): (Vec<Wish>, Vec<Wish>) =
            needed.partition(|&&(_, clause)| is_forced(clause));
        let value = forced.iter().fold(draft.value, |value, &(wish, _)| algebra.both(value, wish));
        for (cell, marks) in split(value, &free, Marking::AtLeast, usize::MAX, algebra)? {
            let all = cells.entry(cell).or_default();
            all.union_with(&marks);
            forced.iter().for_each(|&(_, clause)| all.insert(clause));
        }
    }
    Ok(cells.into_iter().collect())
}
