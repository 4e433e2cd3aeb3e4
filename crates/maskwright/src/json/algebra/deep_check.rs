//! Tells whether two terms share a value by intersecting their normal forms.
//!
//! That costs more than comparing [summaries](super::summary), so such *deep checks* are switched on
//! only where a needless "maybe" would multiply the records.
//!
//! ```text
//! {"type": "number", "maximum": 1} and {"type": "number", "minimum": 2}
//!
//! summaries: both may be numbers     deep check: the intersection is empty
//! ```

use super::context::Algebra;
use super::error::{Result, UnlocatedError};
use super::record::{ArrayRecord, ObjectRecord, StringRecord};
use super::union::Record;
use crate::json::kinds::Kinds;
use crate::json::schema::term::TermId;
use crate::lexeme::number::NumberSet;

/// How many levels of keys and items a deep check looks into.
const CHECK_DEPTH: usize = 4;

impl Algebra<'_> {
    /// False only if no value passes both. Children are compared by their summaries, unless deep
    /// checks are on.
    pub fn may_intersect(&mut self, a: TermId, b: TermId) -> Result<bool> {
        if let Some(&known) = self.intersections.get(&(a, b)) {
            return Ok(known);
        }
        let shared = self.summary(a).may.and(self.summary(b).may);
        let may = shared.has(Kinds::NULL.or(Kinds::BOOLEAN))
            || self.intersect_in::<NumberSet>(shared, a, b)?
            || self.intersect_in::<StringRecord>(shared, a, b)?
            || self.intersect_in::<ArrayRecord>(shared, a, b)?
            || self.intersect_in::<ObjectRecord>(shared, a, b)?;
        self.intersections.insert((a, b), may);
        Ok(may)
    }

    /// Runs `work` with deep checks wherever summaries cannot tell two terms apart.
    pub(super) fn with_deep_checks<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        let before = std::mem::replace(&mut self.checks_deeply, true);
        let outcome = work(self);
        self.checks_deeply = before;
        outcome
    }

    /// Whether deep checks are on, and one shows that no value passes both.
    pub(super) fn are_deeply_disjoint(&mut self, a: TermId, b: TermId) -> bool {
        if !self.checks_deeply || self.open_checks == CHECK_DEPTH || a.min(b) == TermId::ALWAYS {
            return false;
        }
        self.open_checks += 1;
        let may_intersect = self.attempt(|it| it.may_intersect(a.min(b), a.max(b))).unwrap_or(true);
        self.open_checks -= 1;
        !may_intersect
    }

    /// Runs speculative work, and drops its error. If the error matters, the real work meets it too.
    pub(super) fn attempt<T>(&mut self, work: impl FnOnce(&mut Self) -> Result<T>) -> Option<T> {
        let saved = (self.at, self.depth);
        let outcome = work(self);
        (self.at, self.depth) = saved;
        if let Err(UnlocatedError::OutOfFuel) = outcome {
            // How much is left would depend on what the cache held, so leave nothing.
            self.try_spend(usize::MAX);
        }
        outcome.ok()
    }

    fn intersect_in<R: Record>(&mut self, shared: Kinds, a: TermId, b: TermId) -> Result<bool> {
        if !shared.has(R::KIND) {
            return Ok(false);
        }
        let mut union = self.union::<R>(a)?;
        if b != TermId::ALWAYS {
            let other = self.union(b)?;
            union = self.product(union, &other)?;
        }
        Ok(!union.is_empty())
    }
}
