//! One open array or object.

use std::sync::{Arc, OnceLock};

use smallvec::smallvec;

use super::alternatives::{Alternative, Alternatives};
use crate::json::automaton::value::{Child, ValueSet};
use crate::json::automaton::{Automaton, Context, Registers, Repeats, SlotChoice};
use crate::support::{Bits, Text};

#[derive(Clone, Debug)]
pub struct Frame {
    pub parent: Option<Arc<Frame>>,
    pub is_object: bool,
    /// 1 for the outermost container.
    pub depth: u32,
    /// The bytes of memory that the frames around it keep alive. A limit bounds them.
    pub outer_bytes: usize,
    /// Never empty.
    pub alternatives: Alternatives,
    /// An object's keys that some rule does not name, or an array's items if repeats matter.
    pub earlier: ValueSet,
    /// The children so far, if the container is part of an item that is compared with others.
    pub recording: Option<Arc<Recording>>,
    /// Set when a token budget first asks.
    pub outlook: OnceLock<Outlook>,
}

/// The most tokens that end the text after a container's open value.
#[derive(Clone, Copy, Debug, Default)]
pub struct Outlook {
    pub rest: u64,
    /// After any token that ends the value and goes on.
    pub peak: u64,
}

/// What a container needs to build its own value when it closes.
#[derive(Clone, Debug, Default)]
pub struct Recording {
    /// The latest first.
    pub children: rpds::ListSync<Child>,
    /// The latest key of an object.
    pub key: Text,
    pub has_wildcard_key: bool,
    /// 1 for the compared item itself, 2 for a container in it, and so on.
    pub depth: usize,
}

impl Frame {
    /// Whether each child must report its value, and not only the rules that it satisfies.
    #[inline]
    pub fn records_children(&self, automaton: &Automaton) -> bool {
        self.recording.is_some() || self.compares_items(automaton)
    }

    /// Whether this is an array for which it matters if an item repeats. Such alternatives are
    /// never cached, which spares a long list the scan.
    #[inline]
    pub fn compares_items(&self, automaton: &Automaton) -> bool {
        !self.is_object
            && self.alternatives.cache_id().is_none()
            && any_compares_items(&self.alternatives, automaton)
    }

    pub(super) fn with_alternatives(&self, alternatives: Alternatives) -> Self {
        Self {
            parent: self.parent.clone(),
            is_object: self.is_object,
            depth: self.depth,
            outer_bytes: self.outer_bytes,
            alternatives,
            earlier: self.earlier.clone(),
            recording: self.recording.clone(),
            outlook: OnceLock::new(),
        }
    }

    /// This container, and then each one around it.
    #[inline]
    pub fn outwards(&self) -> impl Iterator<Item = &Self> + Clone {
        std::iter::successors(Some(self), |frame| frame.parent.as_deref())
    }

    /// The same container, kept to one of its alternatives.
    pub fn with_only(&self, alternative: &Alternative) -> Self {
        self.with_alternatives(Alternatives::Plain(smallvec![alternative.clone()]))
    }

    /// The choices for the next item, or for the value of the latest key.
    #[inline]
    pub fn choices<'a>(
        &self,
        alternative: &Alternative,
        automaton: &'a Automaton,
    ) -> &'a [SlotChoice] {
        match self.is_object {
            true => &automaton.object(alternative.rule).slots[alternative.slot.index()].choices,
            false => automaton.array(alternative.rule).choices(&alternative.registers),
        }
    }

    /// The registers after a value that satisfies these conditions, if the container can then be
    /// completed.
    #[inline]
    pub(super) fn registers_after(
        &self,
        alternative: &Alternative,
        satisfied: &Bits,
        is_repeat: bool,
        cx: &mut Context,
    ) -> Option<Registers> {
        if self.is_object {
            let rule = cx.automaton.object(alternative.rule);
            let mut next = alternative.registers.clone();
            next.satisfied.union_with(satisfied);
            (rule.is_plain()
                || cx.search(|fuel| rule.stays_feasible(&next, alternative.slot.index(), fuel))?)
            .then_some(next)
        } else {
            let rule = cx.automaton.array(alternative.rule);
            if is_repeat && rule.repeats == Repeats::Forbidden {
                return None;
            }
            let next = rule.after(&alternative.registers, satisfied, is_repeat);
            (rule.is_plain() || cx.search(|fuel| rule.is_feasible(&next, |_| true, fuel))?)
                .then_some(next)
        }
    }
}

impl Drop for Frame {
    /// Unlinks in a loop: deep output must not overflow the stack.
    fn drop(&mut self) {
        let mut parent = self.parent.take();
        while let Some(mut frame) = parent.and_then(Arc::into_inner) {
            parent = frame.parent.take();
        }
    }
}

/// The frame's id in the transition cache, if it has many alternatives.
#[inline]
pub fn cache_id_of(frame: Option<&Frame>) -> Option<u64> {
    frame?.alternatives.cache_id()
}

pub(super) fn any_compares_items(alternatives: &[Alternative], automaton: &Automaton) -> bool {
    alternatives.iter().any(|each| automaton.array(each.rule).repeats != Repeats::Allowed)
}
