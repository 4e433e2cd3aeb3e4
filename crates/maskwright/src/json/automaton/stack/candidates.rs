//! What may come next in a container: which values, which keys, and whether a comma.
//!
//! Only what leaves the container a completion is offered, so whoever reads the child need not know
//! about its parents.

use smallvec::{SmallVec, smallvec};

use super::{Alternative, Frame};
use crate::json::automaton::cache::Query;
use crate::json::automaton::value::ValueSet;
use crate::json::automaton::{Context, NodeId, Repeats};
use crate::json::kinds::Kinds;
use crate::support::Bits;

/// Values that may come next: those of a node, less some that `uniqueItems` excludes.
#[derive(Clone, Debug, PartialEq)]
pub struct Candidate {
    pub node: NodeId,
    pub excluded: ValueSet,
}

pub type Candidates = SmallVec<[Candidate; 2]>;

/// The candidates for a value of `kind`, or of any of several, that comes next in `frame`, or as the whole document.
/// `None` if there are none.
#[inline]
pub fn candidates_of(kind: Kinds, frame: Option<&Frame>, cx: &mut Context) -> Option<Candidates> {
    let mut candidates = match frame {
        Some(frame) => frame.candidates(cx),
        None => smallvec![Candidate { node: cx.automaton.root, excluded: ValueSet::default() }],
    };
    candidates.retain(|candidate| cx.automaton.node(candidate.node).kinds.has(kind));
    (!candidates.is_empty()).then_some(candidates)
}

impl Frame {
    /// The values that may come next: an array's next item, or the value of an object's latest key.
    #[inline]
    pub fn candidates(&self, cx: &mut Context) -> Candidates {
        let mut candidates = Candidates::new();
        for alternative in self.alternatives.iter() {
            self.push_candidates(alternative, &mut candidates, cx);
        }
        if candidates.len() > 1 {
            candidates.sort_by_key(|candidate| candidate.node);
            candidates.dedup();
        }
        candidates
    }

    /// The slots of an object's rule that the next key may use.
    #[inline]
    pub fn key_slots(&self, alternative: &Alternative, cx: &mut Context) -> Bits {
        let rule = cx.automaton.object(alternative.rule);
        let next = rule.next_slots(&alternative.registers);
        if rule.is_plain() && alternative.excluded.is_empty() {
            return next;
        }
        next.iter().filter(|&slot| self.can_use(alternative, slot, cx)).collect()
    }

    /// Whether a comma may come.
    pub fn can_go_on(&self, cx: &mut Context) -> bool {
        let goes_on = |alternative: &Alternative, cx: &mut Context| {
            if !self.is_object {
                return self.has_candidate(alternative, cx);
            }
            let rule = cx.automaton.object(alternative.rule);
            let is_plain = rule.is_plain() && alternative.excluded.is_empty();
            let next = rule.next_slots(&alternative.registers);
            next.iter().any(|slot| is_plain || self.can_use(alternative, slot, cx))
        };
        let any = |cx: &mut Context| self.alternatives.iter().any(|a| goes_on(a, cx)).then_some(());
        cx.cached(self.alternatives.cache_id(), || Query::GoOn, any).is_some()
    }

    pub(super) fn has_candidate(&self, alternative: &Alternative, cx: &mut Context) -> bool {
        let mut candidates = Candidates::new();
        self.push_candidates(alternative, &mut candidates, cx);
        !candidates.is_empty()
    }

    #[inline]
    fn push_candidates(&self, alternative: &Alternative, list: &mut Candidates, cx: &mut Context) {
        let automaton = cx.automaton;
        let (is_plain, is_unique) = match self.is_object {
            true => (automaton.object(alternative.rule).is_plain(), false),
            false => {
                let rule = automaton.array(alternative.rule);
                (rule.is_plain(), rule.repeats == Repeats::Forbidden)
            }
        };
        for choice in self.choices(alternative, automaton) {
            if is_plain && !is_unique && alternative.excluded.is_empty() {
                list.push(Candidate { node: choice.node, excluded: ValueSet::default() });
            } else if let Some(registers) =
                self.registers_after(alternative, &choice.satisfies, false, cx)
            {
                let after = alternative.with_registers(registers);
                list.extend(self.unique_candidate(&after, choice.node, is_unique, cx));
            }
        }
    }

    /// Whether the object can be completed if its next key uses `slot`.
    fn can_use(&self, alternative: &Alternative, slot: usize, cx: &mut Context) -> bool {
        if alternative.excluded.is_empty() {
            return self.has_candidate(&alternative.after_key(slot, cx.automaton), cx);
        }
        self.can_differ_through(alternative, slot, cx)
    }
}
