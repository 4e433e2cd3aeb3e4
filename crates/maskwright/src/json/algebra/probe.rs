//! Tells whether two terms share a value by working out their unions. That costs more than
//! [facts](super::facts), so it is done only where a wrong "maybe" would double the work.

use super::union::Record;
use super::{Algebra, ArrayRecord, Fault, ObjectRecord, Result, StringRecord};
use crate::json::kinds::Kinds;
use crate::json::schema::term::TermId;
use crate::lexeme::number::NumberSet;

/// How many levels of keys and items a probe looks into.
const PROBE_DEPTH: usize = 4;

impl Algebra<'_> {
    /// False only if no value passes both. Outside [`Self::probing`] it judges children by facts.
    pub fn may_meet(&mut self, a: TermId, b: TermId) -> Result<bool> {
        if let Some(&known) = self.meetings.get(&(a, b)) {
            return Ok(known);
        }
        let shared = self.facts(a).may.and(self.facts(b).may);
        let may = shared.has(Kinds::NULL.or(Kinds::BOOLEAN))
            || self.meet_in::<NumberSet>(shared, a, b)?
            || self.meet_in::<StringRecord>(shared, a, b)?
            || self.meet_in::<ArrayRecord>(shared, a, b)?
            || self.meet_in::<ObjectRecord>(shared, a, b)?;
        self.meetings.insert((a, b), may);
        Ok(may)
    }

    /// Runs `work` with probes wherever facts cannot tell two terms apart.
    pub(super) fn probing<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        let was_probing = std::mem::replace(&mut self.is_probing, true);
        let outcome = work(self);
        self.is_probing = was_probing;
        outcome
    }

    /// Whether a probe is due, and shows that no value passes both.
    pub(super) fn probe_tells_apart(&mut self, a: TermId, b: TermId) -> bool {
        if !self.is_probing || self.probes == PROBE_DEPTH || a.min(b) == TermId::ALWAYS {
            return false;
        }
        self.probes += 1;
        let may_meet = self.attempt(|algebra| algebra.may_meet(a.min(b), a.max(b)));
        self.probes -= 1;
        may_meet == Some(false)
    }

    /// Runs work whose answer only saves other work. A fault comes back if it really matters.
    pub(super) fn attempt<T>(&mut self, work: impl FnOnce(&mut Self) -> Result<T>) -> Option<T> {
        let place = (self.at, self.depth);
        let outcome = work(self);
        (self.at, self.depth) = place;
        if let Err(Fault::OutOfFuel) = outcome {
            // How much is left would depend on the cache's warmth, so leave nothing.
            self.can_afford(usize::MAX);
        }
        outcome.ok()
    }

    fn meet_in<R: Record>(&mut self, shared: Kinds, a: TermId, b: TermId) -> Result<bool> {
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
