//! The rules that a container may still satisfy.

use std::ops::Deref;
use std::sync::Arc;

use smallvec::SmallVec;

use crate::json::automaton::value::ValueSet;
use crate::json::automaton::{Automaton, Registers, RuleId, SlotId};
use crate::support::Weigh;

/// From this many on, a list's transitions are cached. Fewer are quicker to compute than to look
/// up.
pub const MANY_ALTERNATIVES: usize = 4;

/// One array or object rule that the container may still satisfy.
#[derive(Clone, Debug)]
pub struct Alternative {
    pub rule: RuleId,
    /// The slot of an object's latest key.
    pub slot: SlotId,
    pub registers: Registers,
    /// Values that the whole container must not equal, since it is part of a unique item.
    pub excluded: ValueSet,
}

type List = SmallVec<[Alternative; 1]>;

#[derive(Clone, Debug)]
pub enum Alternatives {
    Plain(List),
    /// A long list, with its id in the transition cache. No alternative of it depends on earlier
    /// items.
    Cached {
        id: u64,
        list: Arc<[Alternative]>,
        bytes: usize,
    },
}

impl Alternative {
    pub(super) fn after_key(&self, slot: usize, automaton: &Automaton) -> Self {
        let registers = automaton.object(self.rule).after_key(&self.registers, slot);
        Self { slot: SlotId::new(slot), ..self.with_registers(registers) }
    }

    #[inline]
    pub(super) fn with_registers(&self, registers: Registers) -> Self {
        Self { rule: self.rule, slot: self.slot, registers, excluded: self.excluded.clone() }
    }
}

impl Alternatives {
    /// `None` for an empty list. A long one gets a cache id if `may_cache` holds.
    #[inline]
    pub fn new(list: List, may_cache: bool, automaton: &Automaton) -> Option<Self> {
        match &automaton.cache {
            _ if list.is_empty() => None,
            Some((cache, _)) if may_cache && list.len() >= MANY_ALTERNATIVES => {
                let (id, bytes) = (cache.new_id(), bytes_of(&list));
                Some(Self::Cached { id, list: list.into_vec().into(), bytes })
            }
            _ => Some(Self::Plain(list)),
        }
    }

    /// The alternatives after a transition. They are cached only if these were.
    #[inline]
    pub fn followed_by(&self, list: List, automaton: &Automaton) -> Option<Self> {
        Self::new(list, self.cache_id().is_some(), automaton)
    }

    #[inline]
    pub fn cache_id(&self) -> Option<u64> {
        match self {
            Self::Plain(_) => None,
            Self::Cached { id, .. } => Some(*id),
        }
    }
}

impl Default for Alternatives {
    fn default() -> Self {
        Self::Plain(SmallVec::new())
    }
}

impl Deref for Alternatives {
    type Target = [Alternative];

    #[inline]
    fn deref(&self) -> &[Alternative] {
        match self {
            Self::Plain(list) => list,
            Self::Cached { list, .. } => list,
        }
    }
}

impl Weigh for Alternatives {
    fn bytes(&self) -> usize {
        match self {
            Self::Plain(list) => bytes_of(list),
            Self::Cached { bytes, .. } => *bytes,
        }
    }
}

fn bytes_of(list: &[Alternative]) -> usize {
    list.iter().map(|each| size_of::<Alternative>() + each.registers.heap_bytes()).sum()
}
