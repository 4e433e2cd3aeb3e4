//! Keeps equal values one for as long as anything holds them, whatever a cache evicts.

use std::collections::HashMap;
use std::hash::Hash;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};

use quick_cache::DefaultHashBuilder;

type Table<K, V> = HashMap<Arc<K>, Weak<V>, DefaultHashBuilder>;

/// The values that are alive, by their keys. It keeps none alive itself.
pub struct Live<K, V>(Mutex<Table<K, V>>);

/// A value holds this, and so leaves the table when it is dropped.
pub struct Listing<K: Eq + Hash, V> {
    live: Arc<Live<K, V>>,
    key: Arc<K>,
}

impl<K: Eq + Hash, V> Live<K, V> {
    pub fn new() -> Arc<Self> {
        Arc::new(Self(Mutex::default()))
    }

    /// The value with this key. If there is none, `make` makes it, under no lock.
    pub fn get_or_make<E>(
        self: &Arc<Self>,
        key: K,
        make: impl FnOnce(Listing<K, V>) -> Result<V, E>,
    ) -> Result<Arc<V>, E> {
        if let Some(value) = self.table().get(&key).and_then(Weak::upgrade) {
            return Ok(value);
        }
        let key = Arc::new(key);
        let made = Arc::new(make(Listing { live: self.clone(), key: key.clone() })?);
        // If another thread was quicker, `made` is dropped, which needs the lock: so release it first.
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

impl<K: Eq + Hash, V> Drop for Listing<K, V> {
    fn drop(&mut self) {
        let mut table = self.live.table();
        // An equal value may have taken the entry.
        if table.get(&self.key).is_some_and(|value| value.strong_count() == 0) {
            table.remove(&self.key);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    struct Value {
        _listing: Listing<u8, Value>,
    }

    fn get(live: &Arc<Live<u8, Value>>, key: u8, meanwhile: impl FnOnce()) -> Arc<Value> {
        let make = |_listing| {
            meanwhile();
            Ok::<_, ()>(Value { _listing })
        };
        live.get_or_make(key, make).unwrap()
    }

    #[test]
    fn equal_values_are_one_until_the_last_holder_is_gone() {
        let (live, mut quicker) = (Live::new(), None);
        let slower = get(&live, 1, || quicker = Some(get(&live, 1, || ())));
        assert!(Arc::ptr_eq(&slower, &quicker.unwrap()));
        assert!(Arc::ptr_eq(&slower, &get(&live, 1, || panic!("it is alive"))));
        assert!(!Arc::ptr_eq(&slower, &get(&live, 2, || ())));
        drop(slower);
        assert!(live.table().is_empty());
    }
}
