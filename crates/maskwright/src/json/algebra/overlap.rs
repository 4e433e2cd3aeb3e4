//! Finds the branches of a union that may share a value, without trying every pair.
//!
//! A tagged union can have thousands of branches. They are indexed by the strings that they allow for
//! one required key, and only those that share a string are compared.
//!
//! ```text
//! 0: kind is "cat"    1: kind is "dog"    2: kind is "cat" or "fox"   ->   [[2], [], [0]]
//! ```

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::context::Algebra;
use super::error::Result;
use super::record::ObjectRecord;
use crate::json::kinds::Kinds;
use crate::json::schema::term::TermId;
use crate::support::Text;

/// The strings that a branch is limited to, if it is. Two such branches overlap only if they share one.
type Tags = Option<Arc<[Text]>>;

impl Algebra<'_> {
    /// For each term, the others that it may share a value of `kind` with.
    pub(super) fn overlapping_terms(
        &mut self,
        kind: Kinds,
        terms: &[TermId],
    ) -> Result<Vec<Vec<usize>>> {
        let mut tags_of = |id: TermId| match kind {
            _ if !self.summary(id).may.has(kind) => Some(Arc::default()),
            Kinds::STRING => self.listed_strings(id),
            _ => None,
        };
        let tags: Vec<_> = terms.iter().map(|&id| tags_of(id)).collect();
        self.overlapping(&tags, |algebra, a, b| {
            Ok(!algebra.are_disjoint_in(kind, terms[a], terms[b]))
        })
    }

    /// For each record, the others that it may share an object with.
    pub fn overlapping_objects(&mut self, records: &[&ObjectRecord]) -> Result<Vec<Vec<usize>>> {
        let tags = self.best_discriminator(records);
        self.overlapping(&tags, |algebra, a, b| {
            algebra.fuel.spend(records[a].members.len() + records[b].members.len())?;
            Ok(!records[a].excludes(records[b], algebra)
                && !records[b].excludes(records[a], algebra))
        })
    }

    /// Each record's strings for the required key that tells most of them apart.
    fn best_discriminator(&mut self, records: &[&ObjectRecord]) -> Vec<Tags> {
        let mut best = (0, vec![None; records.len()]);
        let first = records.iter().take(1).filter(|_| records.len() > 8);
        for (key, _) in first.flat_map(|it| &it.members).filter(|(_, it)| it.is_present) {
            let values = records.iter().map(|it| it.members.get(key).filter(|it| it.is_present));
            let tags: Vec<Tags> = values.map(|member| self.only_strings(member?.value)).collect();
            let mut distinct: Vec<_> = tags.iter().flatten().collect();
            distinct.sort();
            distinct.dedup();
            if distinct.len() > best.0 {
                best = (distinct.len(), tags);
            }
        }
        best.1
    }

    fn overlapping(
        &mut self,
        tags: &[Tags],
        mut may_intersect: impl FnMut(&mut Self, usize, usize) -> Result<bool>,
    ) -> Result<Vec<Vec<usize>>> {
        let mut overlaps = vec![Vec::new(); tags.len()];
        let mut with_tag = FxHashMap::<&Text, Vec<usize>>::default();
        let mut untagged = Vec::new();
        for (index, own) in tags.iter().enumerate() {
            let mut earlier = untagged.clone();
            match own {
                None => {
                    earlier = (0..index).collect();
                    untagged.push(index);
                }
                Some(own) => {
                    for tag in own.iter() {
                        let sharers = with_tag.entry(tag).or_default();
                        self.fuel.spend(4 + sharers.len())?;
                        earlier.extend_from_slice(sharers);
                        sharers.push(index);
                    }
                    earlier.sort_unstable();
                    earlier.dedup();
                }
            }
            self.fuel.spend(2 * earlier.len())?;
            for other in earlier {
                if may_intersect(self, other, index)? {
                    overlaps[other].push(index);
                    overlaps[index].push(other);
                }
            }
        }
        Ok(overlaps)
    }
}
