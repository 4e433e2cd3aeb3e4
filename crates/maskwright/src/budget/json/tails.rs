//! The completions after a value, which many positions share.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::budget::cache::Key;
use crate::json::automaton::{Automaton, Frame};

const COPIED_ALTERNATIVES: usize = 32;

#[derive(Default)]
pub struct Tails {
    /// Each with its [slop](crate::budget::Suffix::slop). An entry keeps its frame alive,
    /// and with it the address in its key.
    known: FxHashMap<Key, (Arc<Frame>, Vec<u8>, u64)>,
    /// The work of all the completions that were written with these.
    pub work: u64,
}

impl Tails {
    pub(super) fn get(&self, frame: &Arc<Frame>, automaton: &Automaton) -> Option<(&[u8], u64)> {
        let mut keys = by_registers(frame, automaton).into_iter().chain([by_address(frame)]);
        keys.find_map(|key| self.known.get(&key)).map(|(_, tail, slop)| (&tail[..], *slop))
    }

    pub(super) fn insert(
        &mut self,
        frame: Arc<Frame>,
        automaton: &Automaton,
        tail: &[u8],
        slop: u64,
    ) {
        let key = by_registers(&frame, automaton).filter(|_| frame.earlier.is_empty() || slop == 0);
        self.known.insert(key.unwrap_or_else(|| by_address(&frame)), (frame, tail.into(), slop));
    }
}

fn by_address(frame: &Arc<Frame>) -> Key {
    Key::of(Arc::as_ptr(frame))
}

/// All that a frame is, but for the text of its earlier keys. `None` for one that remembers values, or
/// has too many alternatives to copy.
fn by_registers(frame: &Frame, automaton: &Automaton) -> Option<Key> {
    let has_values = frame.recording.is_some() || !frame.is_object && !frame.earlier.is_empty();
    (!has_values && frame.alternatives.len() <= COPIED_ALTERNATIVES).then(|| {
        let parent = frame.parent.as_ref().map(Arc::as_ptr);
        let mut key =
            Key::of((std::ptr::from_ref(automaton), parent, frame.is_object, frame.earlier.len()));
        frame.alternatives.iter().for_each(|it| key.push((it.rule, &it.registers)));
        key
    })
}
