//! The lexeme masks that the entries of one table hold, so that each counts once and equal ones are one.
//!
//! The thousands of states that a program goes through have a few hundred different masks.

use std::collections::HashMap;
use std::hash::BuildHasher;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use quick_cache::DefaultHashBuilder;
use rustc_hash::FxBuildHasher;

use super::lexeme_mask::{Layer, LayerTokens, LexemeMask};
use super::state_mask::{LengthLimit, StateMask};
use crate::support::Weigh;

/// What an entry takes, beyond its mask and its key's words.
const ENTRY_BYTES: usize = 64;

#[derive(Default)]
pub struct MaskPool {
    masks: Mutex<Masks>,
    bytes: AtomicUsize,
}

type Masks = HashMap<Key, Arc<LexemeMask>, DefaultHashBuilder>;

#[derive(PartialEq, Eq, Hash)]
enum Key {
    Address(usize),
    /// The hash of a union's tokens.
    Content(u64),
    /// The [`StateMask::identity`] of a union's parts. The pool holds those, so their addresses stay theirs.
    Parts(Vec<u64>),
}

impl MaskPool {
    #[inline]
    pub fn bytes(&self) -> usize {
        self.bytes.load(Relaxed)
    }

    /// Counts the masks that are new to it.
    pub fn hold(&self, masks: &[(Arc<LexemeMask>, LengthLimit)]) {
        for (mask, _) in masks.iter().filter(|it| !it.0.is_pinned) {
            self.lock().entry(Key::Address(Arc::as_ptr(mask).addr())).or_insert_with(|| {
                self.bytes.fetch_add(ENTRY_BYTES + size_of::<LexemeMask>() + mask.bytes(), Relaxed);
                mask.clone()
            });
        }
    }

    /// The one mask with the tokens of `parts`. If it is not known, `build` makes it.
    pub fn union(&self, parts: &StateMask, build: impl FnOnce() -> LexemeMask) -> Arc<LexemeMask> {
        let identity = parts.identity();
        let (bytes, key) = (2 * ENTRY_BYTES + size_of_val(&*identity), Key::Parts(identity));
        if let Some(known) = self.lock().get(&key) {
            return known.clone();
        }
        let built = Arc::new(build());
        let content = Key::Content(FxBuildHasher.hash_one(words(&built)));
        let known = self.lock().entry(content).or_insert_with(|| built.clone()).clone();
        let union = if words(&known) == words(&built) { known } else { built };
        self.hold(&parts.lexeme_masks);
        self.hold(&[(union.clone(), LengthLimit::None)]);
        self.bytes.fetch_add(bytes, Relaxed);
        self.lock().entry(key).or_insert(union).clone()
    }

    fn lock(&self) -> MutexGuard<'_, Masks> {
        self.masks.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// For a union, which has one layer: whether it is bits and not a list of tokens, and those.
fn words(mask: &LexemeMask) -> (bool, &[u32]) {
    match &mask.layers[0] {
        Layer { tokens: LayerTokens::Mask(mask), .. } => (true, mask.words()),
        Layer { tokens: LayerTokens::List { tokens, .. }, .. } => (false, tokens),
    }
}
