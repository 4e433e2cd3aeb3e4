//! The [`StateMask`]s of one grammar, by a key that holds as much of a state as one token can tell.
//!
//! ```text
//! {"name":"Al  and  {"name":"Bob   ->   one key, if the length is not limited
//! ```
//!
//! A memo is a tree on the bits of the key's hash. It only grows, and is read without a lock or an
//! atomic write, so threads that share a grammar do not slow each other down. To stay within its
//! bound it is dropped whole. A matcher that holds a dropped memo goes on with it. The next memo
//! inherits a parser's [`Summaries`] unless those are full too, so its entries are quick to make again.

use std::hash::BuildHasher;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

use rustc_hash::FxBuildHasher;

use super::grammar::Summaries;
use super::pool::MaskPool;
use super::state_mask::StateMask;
use crate::support::{Cache, CacheMetrics, Counts, Weigh};

/// The bytes that a new memo counts for in the cache. The figure doubles as the memo grows, up to the
/// largest step, so that few insertions take the cache's lock.
const FIRST_CHARGE: usize = 16 << 10;
const LARGEST_STEP: usize = 2 << 20;

/// Each level of the tree is chosen by this many bits of the hash.
const LEVEL_BITS: u32 = 2;
const ROOT_BITS: u32 = 5;

pub struct MaskMemo {
    grammar: u64,
    roots: [MemoLink; 1 << ROOT_BITS],
    pool: MaskPool,
    /// Those of its entries, but for their lexeme masks.
    bytes: AtomicUsize,
    summaries: OnceLock<Arc<Summaries>>,
    /// What it counts for in the cache.
    charge: AtomicUsize,
}

type MemoLink = OnceLock<Box<MemoEntry>>;

struct MemoEntry {
    hash: u64,
    key: Box<[u32]>,
    children: [MemoLink; 1 << LEVEL_BITS],
    state_mask: StateMask,
}

/// The memos of all of a compiler's grammars, under one bound.
pub struct Memos {
    cache: Cache<u64, Charged>,
    /// The most that one memo's entries may hold, so that one grammar cannot push out all others. Its
    /// summaries may hold twice as much.
    largest: usize,
    pub(super) counts: Arc<Counts>,
}

/// A memo, and the bytes that it counts for.
#[derive(Clone)]
struct Charged(Arc<MaskMemo>, usize);

/// What a key is the key of. The kinds share one memo, so each key starts with its kind.
pub enum KeyKind {
    /// A state of the JSON value that is this terminal of a grammar, or 0 for a lone value.
    JsonValue(u32),
    Parse,
    /// The start of an output, for the tokens that lose a space there.
    AfterDroppedSpace,
}

impl KeyKind {
    #[inline]
    pub fn start(self, key: &mut Vec<u32>) {
        key.clear();
        key.push(match self {
            Self::JsonValue(terminal) => terminal,
            Self::Parse => u32::MAX,
            Self::AfterDroppedSpace => u32::MAX - 1,
        });
    }
}

impl MaskMemo {
    #[inline]
    pub fn hash(key: &[u32]) -> u64 {
        FxBuildHasher.hash_one(key)
    }

    #[inline]
    pub fn get(&self, hash: u64, key: &[u32]) -> Option<&StateMask> {
        self.link(hash, key)?.get().map(|entry| &entry.state_mask)
    }

    fn bytes(&self) -> usize {
        self.bytes.load(Relaxed) + self.pool.bytes()
    }

    /// The link that holds the key, or else the empty one where it belongs. `None` if the hash runs
    /// out first, which bounds the depth whatever the keys.
    #[inline]
    fn link(&self, hash: u64, key: &[u32]) -> Option<&MemoLink> {
        let mut link = &self.roots[(hash >> (u64::BITS - ROOT_BITS)) as usize];
        for shift in (0..u64::BITS - ROOT_BITS).step_by(LEVEL_BITS as usize) {
            match link.get() {
                Some(entry) if entry.hash != hash || *entry.key != *key => {
                    link = &entry.children[(hash >> shift) as usize % entry.children.len()]
                }
                _ => return Some(link),
            }
        }
        None
    }
}

impl Memos {
    pub fn new(bytes: usize) -> Self {
        Self { cache: Cache::new(bytes), largest: bytes / 8, counts: Arc::default() }
    }

    pub(super) fn metrics(&self) -> CacheMetrics {
        self.counts.with_bytes(self.cache.bytes())
    }

    pub(super) fn clear(&self) {
        self.cache.clear();
    }

    pub fn of(&self, grammar: u64) -> Arc<MaskMemo> {
        self.cache.get(&grammar).map_or_else(|| self.renew(grammar, None), |charged| charged.0)
    }

    pub fn forget(&self, grammar: u64) {
        self.cache.remove(&grammar);
    }

    /// The summaries of the memo's grammar. If those are full, the memo is replaced by a newer one.
    pub(super) fn summaries(&self, memo: &mut Arc<MaskMemo>) -> Arc<Summaries> {
        if memo.summaries.get().is_some_and(|summaries| summaries.is_full()) {
            self.replace(memo);
        }
        memo.summaries.get_or_init(|| Arc::new(Summaries::new(2 * self.largest))).clone()
    }

    /// Adds a state mask or, if `memo` is full, replaces it by a newer one.
    pub(super) fn insert(
        &self,
        memo: &mut Arc<MaskMemo>,
        hash: u64,
        key: &[u32],
        mask: &StateMask,
    ) {
        let bytes = size_of::<MemoEntry>() + size_of_val(key) + mask.own_bytes();
        memo.bytes.fetch_add(bytes, Relaxed);
        memo.pool.hold(&mask.lexeme_masks);
        if memo.bytes() > self.largest {
            return self.replace(memo);
        }
        // Another thread may have taken the link since. The state mask is then not kept.
        if let Some(link) = memo.link(hash, key) {
            link.get_or_init(|| {
                let children = Default::default();
                Box::new(MemoEntry { hash, key: key.into(), children, state_mask: mask.clone() })
            });
        }
        self.recharge(memo);
    }

    /// Tells the cache if the memo has grown much.
    pub(super) fn recharge(&self, memo: &Arc<MaskMemo>) {
        let summaries = memo.summaries.get().map_or(0, |summaries| summaries.bytes());
        let bytes = (memo.bytes() + summaries).max(FIRST_CHARGE);
        let bytes = bytes.next_power_of_two().min(bytes.next_multiple_of(LARGEST_STEP));
        if bytes > memo.charge.load(Relaxed) {
            memo.charge.store(bytes, Relaxed);
            self.cache.insert(memo.grammar, Charged(memo.clone(), bytes));
        }
    }

    fn replace(&self, memo: &mut Arc<MaskMemo>) {
        let cached = self.cache.get(&memo.grammar).map(|charged| charged.0);
        let newer = cached.filter(|cached| !Arc::ptr_eq(cached, memo));
        let summaries = memo.summaries.get().filter(|summaries| !summaries.is_full());
        *memo = newer.unwrap_or_else(|| self.renew(memo.grammar, summaries.cloned()));
    }

    fn renew(&self, grammar: u64, summaries: Option<Arc<Summaries>>) -> Arc<MaskMemo> {
        let (roots, pool, charge) = Default::default();
        let summaries = summaries.map_or_else(OnceLock::new, OnceLock::from);
        let bytes = AtomicUsize::new(size_of::<MaskMemo>());
        let memo = Arc::new(MaskMemo { grammar, roots, pool, bytes, summaries, charge });
        self.recharge(&memo);
        memo
    }
}

impl Weigh for u64 {
    fn bytes(&self) -> usize {
        0
    }
}

impl Weigh for Charged {
    fn bytes(&self) -> usize {
        self.1
    }
}
