//! The completions after a value, which many positions share.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::budget::Suffix;
use crate::json::automaton::{Automaton, Frame, Registers, RuleId};

const COPIED_ALTERNATIVES: usize = 32;

#[derive(Default)]
pub struct Tails {
    /// Each entry keeps its frame alive, and with it the address in its key.
    known: FxHashMap<Key, (Arc<Frame>, Suffix)>,
    /// The work of all the completions that were written with these.
    pub work: u64,
}

#[derive(PartialEq, Eq, Hash)]
enum Key {
    Address(usize),
    /// All that a frame is, but for the text of its earlier keys.
    Registers {
        /// The address of the frame's parent, or else of its automaton. A grammar may have several.
        parent: usize,
        is_object: bool,
        earlier: usize,
        alternatives: SmallVec<[(RuleId, Registers); 1]>,
    },
}

impl Tails {
    pub(super) fn get(&self, frame: &Arc<Frame>, automaton: &Automaton) -> Option<&Suffix> {
        let mut keys =
            Key::of_registers(frame, automaton).into_iter().chain([Key::of_address(frame)]);
        keys.find_map(|key| self.known.get(&key)).map(|(_, tail)| tail)
    }

    pub(super) fn insert(&mut self, frame: Arc<Frame>, automaton: &Automaton, tail: Suffix) {
        let key = Key::of_registers(&frame, automaton);
        let key = key.filter(|_| frame.earlier.is_empty() || !tail.reads_earlier);
        self.known.insert(key.unwrap_or(Key::of_address(&frame)), (frame, tail));
    }
}

impl Key {
    fn of_address(frame: &Arc<Frame>) -> Self {
        Self::Address(Arc::as_ptr(frame).addr())
    }

    /// `None` for a frame that remembers values, or has too many alternatives to copy.
    fn of_registers(frame: &Frame, automaton: &Automaton) -> Option<Self> {
        let has_values = frame.recording.is_some() || !frame.is_object && !frame.earlier.is_empty();
        let alternatives = frame.alternatives.iter().map(|it| (it.rule, it.registers.clone()));
        let root = std::ptr::from_ref(automaton).addr();
        (!has_values && alternatives.len() <= COPIED_ALTERNATIVES).then(|| Self::Registers {
            parent: frame.parent.as_ref().map_or(root, |parent| Arc::as_ptr(parent).addr()),
            is_object: frame.is_object,
            earlier: frame.earlier.len(),
            alternatives: alternatives.collect(),
        })
    }
}
