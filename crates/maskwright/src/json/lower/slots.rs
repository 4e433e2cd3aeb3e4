//! Splits the values of an object's slots by the clauses that they satisfy.
//!
//! Conditions that one value can satisfy together give a cell for each subset of them. But under `if`s
//! on a tag, only one of them is ever needed at a time. So a slot with too many cells instead gets one
//! for each set of clauses that the other keys can leave unmet.
//!
//! ```text
//! if kind is "k1" then x satisfies X1, ..., if kind is "k20" then x satisfies X20
//!
//! x gets a cell for each of X1 to X20, and not one for each of their million subsets
//! ```

use indexmap::{IndexMap, IndexSet};
use rustc_hash::FxBuildHasher;

use super::choices::{CellOverlap, Cells, SlotCondition, split};
use super::clauses::ClauseTable;
use crate::json::algebra::{Algebra, Result};
use crate::json::schema::term::TermId;
use crate::support::Bits;

/// How many cells a slot may have beyond two for each condition, before another way is tried.
const SPARE_CELLS: usize = 32;

/// One slot, before its values are split.
pub struct SlotSpec {
    pub value: TermId,
    pub is_named: bool,
    pub is_present: bool,
    pub conditions: Vec<SlotCondition>,
    /// The clauses that hold if the key never comes.
    pub absent: Bits,
}

impl SlotSpec {
    fn most_cells(&self) -> usize {
        SPARE_CELLS + 2 * self.conditions.len()
    }
}

/// The cells of each slot.
pub fn split_slots(
    specs: &[SlotSpec],
    table: &ClauseTable,
    algebra: &mut Algebra,
) -> Result<Vec<Cells>> {
    let (mut all, mut oversized) = (Vec::with_capacity(specs.len()), Bits::default());
    for (slot, spec) in specs.iter().enumerate() {
        let most = spec.most_cells();
        all.push(split(spec.value, &spec.conditions, CellOverlap::Allowed, most, algebra)?);
        if all[slot].len() > most {
            oversized.insert(slot);
        }
    }
    if oversized.is_empty() {
        return Ok(all);
    }
    // Any other named key can act as a tag: its one value is in some cell that lists every clause
    // that the value satisfies.
    let is_tag = |slot: usize| specs[slot].is_named && !oversized.contains(slot);
    // For each clause, in how many ways the slots that are no tags can meet it.
    let mut ways = vec![0; table.clauses.len()];
    for (_, spec) in specs.iter().enumerate().filter(|&(slot, _)| !is_tag(slot)) {
        let clauses = spec.conditions.iter().map(|&(_, clause)| clause).chain(spec.absent.iter());
        clauses.for_each(|clause| ways[clause] += 1);
    }
    for slot in oversized.iter() {
        algebra.fuel.spend(specs.len())?;
        let spec = &specs[slot];
        let tags = specs.iter().zip(&all).enumerate().filter(|&(slot, _)| is_tag(slot));
        let unmet_sets = unmet_sets(spec, tags.map(|(_, tag)| tag), algebra)?;
        // Where nothing else can meet a clause, a value that fails the condition is of no use.
        let is_forced = |clause: usize| {
            let own_ways = 1 + usize::from(spec.absent.contains(clause));
            spec.is_named && ways[clause] == own_ways && table.is_flat(clause)
        };
        all[slot] = match unmet_sets {
            Some(unmet_sets) => split_by_unmet(spec, &unmet_sets, is_forced, algebra)?,
            None => split(spec.value, &spec.conditions, CellOverlap::Allowed, usize::MAX, algebra)?,
        };
    }
    Ok(all)
}

/// The sets of the slot's clauses that the tags can leave unmet, unless they too are many.
fn unmet_sets<'t>(
    spec: &SlotSpec,
    tags: impl Iterator<Item = (&'t SlotSpec, &'t Cells)>,
    algebra: &mut Algebra,
) -> Result<Option<Vec<Bits>>> {
    let all: Bits = spec.conditions.iter().map(|&(_, clause)| clause).collect();
    let cost = 10 + all.rest().len();
    let mut unmet_sets = vec![all];
    for (tag, cells) in tags.filter(|(tag, _)| !tag.conditions.is_empty() || !tag.absent.is_empty())
    {
        algebra
            .fuel
            .spend(cost.saturating_mul(unmet_sets.len()).saturating_mul(1 + cells.len()))?;
        let ways = cells.iter().map(|(_, met)| met).chain((!tag.is_present).then_some(&tag.absent));
        let left = ways.flat_map(|met| unmet_sets.iter().map(|unmet| unmet.without(met)));
        unmet_sets = Vec::from_iter(IndexSet::<_, FxBuildHasher>::from_iter(left));
        if unmet_sets.len() > spec.most_cells() {
            return Ok(None);
        }
    }
    Ok(Some(unmet_sets))
}

fn split_by_unmet(
    spec: &SlotSpec,
    unmet_sets: &[Bits],
    is_forced: impl Fn(usize) -> bool,
    algebra: &mut Algebra,
) -> Result<Cells> {
    let mut cells = IndexMap::<TermId, Bits, FxBuildHasher>::default();
    for unmet in unmet_sets {
        algebra.fuel.spend(4 * spec.conditions.len())?;
        let needed = spec.conditions.iter().filter(|&&(_, clause)| unmet.contains(clause));
        let (forced, free): (Vec<SlotCondition>, Vec<SlotCondition>) =
            needed.partition(|&&(_, clause)| is_forced(clause));
        let value =
            forced.iter().fold(spec.value, |value, &(condition, _)| algebra.both(value, condition));
        for (cell, satisfies) in split(value, &free, CellOverlap::Allowed, usize::MAX, algebra)? {
            let all = cells.entry(cell).or_default();
            all.union_with(&satisfies);
            forced.iter().for_each(|&(_, clause)| all.insert(clause));
        }
    }
    Ok(cells.into_iter().collect())
}
