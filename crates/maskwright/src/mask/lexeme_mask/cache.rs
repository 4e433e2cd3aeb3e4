//! The [`LexemeMask`]s, [`Suffixes`], [`WordPrefixes`] and [`LayoutFilter`]s of one vocabulary, each built at
//! first use and kept under one bound.

use std::sync::Arc;

use super::builder::build_lexeme_mask;
use super::layout::{LayoutFilter, LayoutKey};
use super::{EntryPoint, Layering, LexemeMask, LexemeMaskKey, Suffixes, WordPrefixes, patch};
use crate::json::automaton::{Automaton, WordsId};
use crate::lexeme::string::{Dfa, DfaState, StringRule};
use crate::lexeme::{ByteSet, PartialChar};
use crate::mask::tables::{StringEntryId, TokenTables};
use crate::support::{Cache, CacheMetrics, Count, Counts, Weigh};
use crate::vocabulary::Vocabulary;

/// The lexeme mask of a string with no constraint, and the unfinished character that it assumes.
type FreeString = (PartialChar, Arc<LexemeMask>);

pub struct LexemeMaskCache {
    tables: Arc<TokenTables>,
    /// One for each string entry. Most strings have no constraint, so these take no lock or hash.
    free: Arc<[FreeString]>,
    bound: usize,
    cache: Cache<LexemeMaskKey, Arc<LexemeMask>>,
    suffixes: Cache<LexemeMaskKey, Arc<Suffixes>>,
    /// By an automaton's number in its compiler, and one of its word lists.
    prefixes: Cache<(u64, WordsId), Arc<WordPrefixes>>,
    counts: Counts,
    layout_filters: Cache<LayoutKey, Arc<LayoutFilter>>,
}

impl LexemeMaskCache {
    pub fn new(tables: Arc<TokenTables>, cache_bytes: usize) -> Self {
        let dfa = Arc::new(Dfa::any());
        let free = (0..).zip(&tables.string_entries).map(|(index, entry)| {
            let is_escape = entry.node == tables.escape_root();
            let partial = if is_escape { PartialChar::ESCAPE } else { PartialChar::None };
            let entry_point = EntryPoint::String(StringEntryId(index));
            let (dfa, state, layering) = (dfa.clone(), DfaState::START, Layering::Single);
            let key = LexemeMaskKey { entry_point, dfa, state, partial, layering };
            let mask = build_lexeme_mask(&key, None, |_| 0, &tables);
            (partial, Arc::new(LexemeMask { is_pinned: true, ..mask }))
        });
        let free = free.collect();
        Self::empty(tables, free, cache_bytes)
    }

    /// Another cache like this one, with nothing in it yet.
    pub fn emptied(&self) -> Self {
        Self::empty(self.tables.clone(), self.free.clone(), self.bound)
    }

    fn empty(tables: Arc<TokenTables>, free: Arc<[FreeString]>, bound: usize) -> Self {
        let (cache, counts) = (Cache::new(bound - bound / 4), Counts::default());
        let (prefixes, layout_filters) = (Cache::new(bound / 16), Cache::new(bound / 16));
        let suffixes = Cache::new(bound / 8);
        Self { tables, free, bound, cache, suffixes, prefixes, counts, layout_filters }
    }

    pub fn clear(&self) {
        self.cache.clear();
        self.suffixes.clear();
        self.prefixes.clear();
        self.layout_filters.clear();
    }

    pub fn metrics(&self) -> CacheMetrics {
        self.counts.with_bytes(
            self.cache.bytes()
                + self.suffixes.bytes()
                + self.prefixes.bytes()
                + self.layout_filters.bytes(),
        )
    }

    #[inline]
    pub fn get(
        &self,
        entry_point: EntryPoint,
        rule: &StringRule,
        state: DfaState,
        partial: PartialChar,
    ) -> Arc<LexemeMask> {
        if let EntryPoint::String(string_entry) = entry_point
            && let (usual, free) = &self.free[string_entry.index()]
            && partial == *usual
            && rule.dfa().is_any()
            && rule.length() == Count::ANY
        {
            return free.clone();
        }
        let key = LexemeMaskKey::new(entry_point, rule, state, partial);
        self.counts.count(self.cache.get(&key)).unwrap_or_else(|| {
            let tables = &*self.tables;
            let make = |only| build_lexeme_mask(&key, only, |state| rule.profile(state), tables);
            let mask = Arc::new(match patch::differences(&key, tables) {
                Some(chars) => {
                    let base = self.get(key.entry_point.clone(), rule, DfaState::START, partial);
                    patch::apply(&base, &make(Some(chars)), chars, tables)
                }
                None => make(None),
            });
            self.cache.insert(key, mask.clone());
            mask
        })
    }

    /// Those of `mask`, which is the key's.
    pub fn suffixes(
        &self,
        key: LexemeMaskKey,
        mask: &LexemeMask,
        follow: ByteSet,
    ) -> Arc<Suffixes> {
        self.suffixes.get(&key).unwrap_or_else(|| {
            let suffixes = Arc::new(Suffixes::new(mask, follow, &self.tables.tries));
            self.suffixes.insert(key, suffixes.clone());
            suffixes
        })
    }

    pub fn prefixes(&self, automaton: &Automaton, list: WordsId) -> Option<Arc<WordPrefixes>> {
        let key = (automaton.cache.as_ref()?.1, list);
        self.prefixes.get(&key).or_else(|| {
            let tries = &self.tables.tries;
            let root = tries.node(self.tables.string_root());
            let prefixes = Arc::new(WordPrefixes::new(automaton.words(list), root, tries));
            self.prefixes.insert(key, prefixes.clone());
            Some(prefixes)
        })
    }

    pub fn layout_filter(&self, key: LayoutKey, vocabulary: &Vocabulary) -> Arc<LayoutFilter> {
        self.layout_filters.get(&key).unwrap_or_else(|| {
            let filter = Arc::new(LayoutFilter::new(key, &self.tables, vocabulary));
            self.layout_filters.insert(key, filter.clone());
            filter
        })
    }

    /// About how many lexeme masks the cache can hold.
    pub fn room(&self) -> usize {
        self.cache.capacity() / (4 * self.tables.mask_words + 1024)
    }

    pub fn has(&self, key: &LexemeMaskKey) -> bool {
        self.cache.get(key).is_some()
    }
}

impl Weigh for (u64, WordsId) {
    fn bytes(&self) -> usize {
        0
    }
}
