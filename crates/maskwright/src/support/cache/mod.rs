//! A thread-safe cache with a bound in bytes.

mod metrics;

use std::hash::Hash;

use quick_cache::{DefaultHashBuilder, Equivalent, Lifecycle, OptionsBuilder, Weighter, sync};
use smallvec::SmallVec;

pub use self::metrics::{CacheMetrics, Counts, Metrics, Tally};

/// What an entry costs beyond its own data: the table's slot and the allocations' headers.
const ENTRY_BYTES: usize = 128;

/// Tells how many bytes a key or a value keeps alive.
pub trait Weigh {
    fn bytes(&self) -> usize;
}

/// Keys come from strangers, so they are hashed with a random seed.
pub struct Cache<K, V>(sync::Cache<K, V, ByBytes, DefaultHashBuilder, DropLater>);

#[derive(Clone)]
struct ByBytes;

impl<K: Weigh, V: Weigh> Weighter<K, V> for ByBytes {
    fn weight(&self, key: &K, value: &V) -> u64 {
        (key.bytes() + value.bytes() + ENTRY_BYTES) as u64
    }
}

/// Keeps what an insertion evicts until the lock is released. Freeing it can take long, and other
/// requests' masks need the lock.
#[derive(Clone)]
struct DropLater;

impl<K, V> Lifecycle<K, V> for DropLater {
    type RequestState = SmallVec<[(K, V); 2]>;

    fn on_evict(&self, evicted: &mut Self::RequestState, key: K, value: V) {
        evicted.push((key, value));
    }
}

impl<K: Weigh + Eq + Hash, V: Weigh + Clone> Cache<K, V> {
    pub fn new(bytes: usize) -> Self {
        // One shard, so that any entry below the bound fits. Hits take only a read lock.
        let options = OptionsBuilder::new()
            .shards(1)
            .estimated_items_capacity(1024)
            .weight_capacity(bytes as u64)
            .build();
        let options = options.expect("both capacities are set");
        Self(sync::Cache::with_options(options, ByBytes, Default::default(), DropLater))
    }

    pub fn get(&self, key: &(impl Hash + Equivalent<K> + ?Sized)) -> Option<V> {
        self.0.get(key)
    }

    pub fn remove(&self, key: &K) {
        self.0.remove(key);
    }

    /// Entries are freed one at a time and under no lock, so other threads' masks go on.
    pub fn clear(&self) {
        self.0.drain().for_each(drop);
    }

    pub fn capacity(&self) -> usize {
        self.0.capacity() as usize
    }

    /// What it holds, as counted against its bound.
    pub fn bytes(&self) -> usize {
        self.0.weight() as usize
    }

    pub fn insert(&self, key: K, value: V) {
        self.0.insert(key, value);
    }
}

impl<T: Weigh> Weigh for std::sync::Arc<T> {
    fn bytes(&self) -> usize {
        T::bytes(self)
    }
}
