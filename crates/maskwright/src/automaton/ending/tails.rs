//! The endings after a value, which many positions share.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::suffix::Suffix;
use crate::automaton::frame::Frame;
use crate::automaton::{Progress, RuleId};

#[derive(Default)]
pub struct Tails {
    /// Each entry keeps its frame alive, and with it the address in its key.
    known: FxHashMap<Key, (Arc<Frame>, Suffix)>,
    /// The work of all the endings that were written with these.
    pub work: u64,
}

#[derive(PartialEq, Eq, Hash)]
enum Key {
    Address(usize),
    /// A parent's address, and the one alternative of a frame that remembers no values.
    Registers(usize, bool, RuleId, Progress),
}

impl Tails {
    pub(super) fn get(&self, frame: &Arc<Frame>) -> Option<&Suffix> {
        self.known.get(&Key::of(frame)).map(|(_, tail)| tail)
    }

    pub(super) fn insert(&mut self, frame: Arc<Frame>, tail: Suffix) {
        self.known.insert(Key::of(&frame), (frame, tail));
    }
}

impl Key {
    fn of(frame: &Arc<Frame>) -> Self {
        match &*frame.alternatives {
            [only] if frame.earlier.is_empty() && frame.record.is_none() => {
                let parent = frame.parent.as_ref().map_or(0, |parent| Arc::as_ptr(parent).addr());
                Self::Registers(parent, frame.is_object, only.rule, only.progress.clone())
            }
            _ => Self::Address(Arc::as_ptr(frame).addr()),
        }
    }
}
