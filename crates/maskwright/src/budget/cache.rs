//! What budgets have worked out, for all the grammars of a compiler and under one bound.

use std::any::{Any, TypeId};
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use crate::support::{Cache, Weigh};

pub struct BudgetCache(pub Cache<Key, Entry>);

/// The bytes of all that was hashed into it, which are equal only for equal values.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Key(Vec<u8>);

#[derive(Clone)]
pub struct Entry(Arc<dyn Any + Send + Sync>, usize);

impl BudgetCache {
    /// The value under the key, which `make` gives if there is none. With no key it is not kept.
    pub fn get_or_make<T: Weigh + Any + Send + Sync>(
        &self,
        key: Option<Key>,
        make: impl FnOnce() -> T,
    ) -> Arc<T> {
        let Some(mut key) = key else { return make().into() };
        key.push(TypeId::of::<T>());
        self.0.get(&key).and_then(|entry| entry.0.downcast().ok()).unwrap_or_else(|| {
            let made = Arc::new(make());
            key.0.shrink_to_fit();
            self.0.insert(key, Entry(made.clone(), size_of::<T>() + made.bytes()));
            made
        })
    }
}

impl Key {
    pub fn of(value: impl Hash) -> Self {
        let mut key = Self(Vec::with_capacity(128));
        key.push(value);
        key
    }

    pub fn with(&self, value: impl Hash) -> Self {
        Self::of((&self.0, value))
    }

    pub fn push(&mut self, value: impl Hash) {
        value.hash(self);
    }
}

impl Hasher for Key {
    #[inline]
    fn write(&mut self, bytes: &[u8]) {
        self.0.extend_from_slice(bytes);
    }

    fn finish(&self) -> u64 {
        unreachable!("a key is compared whole")
    }
}

impl Weigh for Key {
    fn bytes(&self) -> usize {
        self.0.len()
    }
}

impl Weigh for Entry {
    fn bytes(&self) -> usize {
        self.1
    }
}
