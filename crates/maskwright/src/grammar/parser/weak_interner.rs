//! Interns values through weak references: equal values are one for as long as anything holds them.
//!
//! A cache alone could evict a value that is still in use, and an equal one would then be made
//! again.

use std::collections::HashMap;
use std::hash::Hash;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};

use quick_cache::DefaultHashBuilder;

type Table<K, V> = HashMap<Arc<K>, Weak<V>, DefaultHashBuilder>;

/// The values that are alive, by their keys. It keeps none alive itself.
pub struct WeakInterner<K, V>(Mutex<Table<K, V>>);

/// A value holds this, and so leaves the table when it is dropped.
pub struct Registration<K: Eq + Hash, V> {
    interner: Arc<WeakInterner<K, V>>,
    key: Arc<K>,
}

impl<K: Eq + Hash, V> WeakInterner<K, V> {
    pub fn new() -> Arc<Self> {
        Arc::new(Self(Mutex::default()))
    }

    /// The value with this key. If there is none, `make` makes it, under no lock.
    pub fn get_or_make<E>(
        self: &Arc<Self>,
        key: K,
        make: impl FnOnce(Registration<K, V>) -> Result<V, E>,
    ) -> Result<Arc<V>, E> {
        if let Some(value) = self.table().get(&key).and_then(Weak::upgrade) {
            return Ok(value);
        }
        let key = Arc::new(key);
        let made = Arc::new(make(Registration { interner: self.clone(), key: key.clone() })?);
        // If another thread was quicker, `made` is dropped, which needs the lock: so release it
        // first.
        let mut table = self.table();
        let entry = table.entry(key).or_default();
        let earlier = entry.upgrade();
        if earlier.is_none() {
            *entry = Arc::downgrade(&made);
        }
        drop(table);
        Ok(earlier.unwrap_or(made))
    }

    fn table(&self) -> MutexGuard<'_, Table<K, V>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl<K: Eq + Hash, V> Drop for Registration<K, V> {
    fn drop(&mut self) {
        let mut table = self.interner.table();
        // An equal value may have taken the entry.
        if table.get(&self.key).is_some_and(|value| value.strong_count() == 0) {
            table.remove(&self.key);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    struct Interned {
        _registration: Registration<u8, Interned>,
    }

    fn get(
        interner: &Arc<WeakInterner<u8, Interned>>,
        key: u8,
        meanwhile: impl FnOnce(),
    ) -> Arc<Interned> {
        let make = |_registration| {
            meanwhile();
            Ok::<_, ()>(Interned { _registration })
        };
        interner.get_or_make(key, make).unwrap()
    }

    #[test]
    fn equal_values_are_one_until_the_last_holder_is_gone() {
        let (interner, mut quicker) = (WeakInterner::new(), None);
        let slower = get(&interner, 1, || quicker = Some(get(&interner, 1, || ())));
        assert!(Arc::ptr_eq(&slower, &quicker.unwrap()));
        assert!(Arc::ptr_eq(&slower, &get(&interner, 1, || panic!("it is alive"))));
        assert!(!Arc::ptr_eq(&slower, &get(&interner, 2, || ())));
        drop(slower);
        assert!(interner.table().is_empty());
    }
}
