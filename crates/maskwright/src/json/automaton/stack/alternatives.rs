//! The rules that a container may still satisfy.

use std::ops::Deref;
use std::sync::Arc;

use smallvec::SmallVec;

use crate::json::automaton::value::ValueSet;
use crate::json::automaton::{Automaton, Registers, RuleId, SlotId};
use crate::support::Weigh;

/// Fewer alternatives are quicker to ask than an answer is to look up.
pub const MANY_ALTERNATIVES: usize = 4;

/// One array or object rule that the container may still satisfy.
#[derive(Clone, Debug)]
pub struct Alternative {
    pub rule: RuleId,
    /// The slot of an object's latest key.
    pub slot: SlotId,
    pub registers: Registers,
    /// Values that the whole container must not equal.
    pub excluded: ValueSet,
}

#[derive(Clone, Debug)]
pub enum Alternatives {
    Plain(SmallVec<[Alternative; 1]>),
    /// Only where no alternative depends on earlier items.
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
    /// The list, with a number if it is long and `may_cache` holds.
    #[inline]
    pub fn new(
        list: SmallVec<[Alternative; 1]>,
        may_cache: bool,
        automaton: &Automaton,
    ) -> Option<Self> {
        match &automaton.cache {
            _ if list.is_empty() => None,
            Some((cache, _)) if may_cache && list.len() >= MANY_ALTERNATIVES => {
                let (id, bytes) = (cache.new_id(), bytes_of(&list));
                Some(Self::Cached { id, list: list.into_vec().into(), bytes })
            }
            _ => Some(Self::Plain(list)),
        }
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
