//! Earley's prediction: from the items that began earlier, all the rules that may begin here.
//!
//! The result depends only on those items' dots, and not on where they began. So it is computed
//! once, as a [`Core`] that many sets share.

use std::hash::{BuildHasher, Hash, Hasher};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use rustc_hash::FxBuildHasher;
use smallvec::SmallVec;

use super::goto::ITEM_WORK;
use super::{Dot, NonterminalId, Parser, Symbol, TerminalId};
use crate::lexeme::LookaheadSet;
use crate::lexeme::WordRange;
use crate::support::{Bits, Weigh};

/// The dots of the items that began before a set, in order and each once. It is a part of cache
/// keys, so it is cheap to clone and to hash.
#[derive(Clone, PartialEq, Eq)]
pub struct Kernel {
    hash: u64,
    pub dots: Arc<[Dot]>,
}

/// The items of an Earley set, without their callers.
pub struct Core {
    /// Its identity in keys.
    pub(super) number: u64,
    pub kernel: Kernel,
    /// Sorted by what they wait for.
    items: Box<[Item]>,
    /// The words that may start here, and the other terminals.
    pub words: Bits,
    pub others: Vec<TerminalId>,
    /// Those of the parser's lists of words that have one of these.
    pub word_lists: SmallVec<[WordRange; 2]>,
    /// What any of these terminals can start with.
    pub first: LookaheadSet,
    /// The bytes of all cores and sets that are alive, this one among them.
    pub(super) live_bytes: Arc<AtomicUsize>,
}

#[derive(Clone, Copy)]
pub(super) struct Item {
    awaits: Symbol,
    pub dot: Dot,
    pub origin: Origin,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Origin {
    /// An index into the kernel.
    Earlier(u32),
    /// This rule begins here.
    Here(NonterminalId),
}

impl Parser {
    pub(super) fn predict(
        &self,
        kernel: &Kernel,
        number: u64,
        live_bytes: &Arc<AtomicUsize>,
    ) -> Core {
        let item = |dot: Dot, origin| Item { awaits: self.symbols[dot.index()], dot, origin };
        let earlier =
            (0..).zip(&*kernel.dots).map(|(index, &dot)| item(dot, Origin::Earlier(index)));
        let (mut items, mut begun, mut next) = (Vec::from_iter(earlier), Bits::default(), 0);
        while let Some(&Item { awaits, .. }) = items.get(next) {
            next += 1;
            let Symbol::Nonterminal(rule) = awaits else { continue };
            if begun.contains(rule.index()) {
                continue;
            }
            begun.insert(rule.index());
            for &first in &self.productions[rule.index()] {
                for item in (first.0..).map(|dot| item(Dot(dot), Origin::Here(rule))) {
                    items.extend((item.awaits != Symbol::End).then_some(item));
                    if !self.is_nullable(item.awaits) {
                        break;
                    }
                }
            }
        }
        items.sort_by_cached_key(|item| item.awaits.rank());
        let (mut words, mut others, mut first) =
            (Bits::default(), Vec::new(), LookaheadSet::default());
        for group in items.chunk_by(|a, b| a.awaits == b.awaits) {
            let Symbol::Terminal(id) = group[0].awaits else { break };
            first = first.or(self.firsts[id.index()]);
            if id.index() < self.words.len() { words.insert(id.index()) } else { others.push(id) }
        }
        let has_word = |list: &WordRange| words.first_in(list.indices()).is_some();
        let word_lists = self.word_lists.iter().copied().filter(has_word).collect();
        let core = Core {
            number,
            kernel: kernel.clone(),
            items: items.into(),
            words,
            others,
            word_lists,
            first,
            live_bytes: live_bytes.clone(),
        };
        live_bytes.fetch_add(core.bytes(), Relaxed);
        core
    }
}

impl Kernel {
    pub fn new(dots: impl Iterator<Item = Dot>) -> Self {
        let dots = Arc::<[Dot]>::from(&*SmallVec::<[_; 64]>::from_iter(dots));
        Self { hash: FxBuildHasher.hash_one(&dots), dots }
    }
}

impl Hash for Kernel {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.hash.hash(state);
    }
}

impl Weigh for Kernel {
    fn bytes(&self) -> usize {
        size_of_val(&*self.dots)
    }
}

impl Core {
    /// What it costs to predict.
    pub fn work(&self) -> usize {
        ITEM_WORK * self.items.len()
    }

    #[inline]
    pub(super) fn only_awaiting(&self, symbol: Symbol) -> Option<&Item> {
        let mut items = self.awaiting(symbol);
        items.next().filter(|_| items.next().is_none())
    }

    /// The dots of the items that began before the set.
    pub fn begun(&self) -> impl Iterator<Item = Dot> {
        let items = self.items.iter().filter(|item| matches!(item.origin, Origin::Earlier(_)));
        items.map(|item| item.dot)
    }

    /// The dot of an item that waits for the terminal.
    pub fn dot_before(&self, terminal: TerminalId) -> Option<Dot> {
        self.awaiting(Symbol::Terminal(terminal)).next().map(|item| item.dot)
    }

    #[inline]
    pub(super) fn awaiting(&self, symbol: Symbol) -> impl Iterator<Item = &Item> {
        let rest =
            &self.items[self.items.partition_point(|item| item.awaits.rank() < symbol.rank())..];
        rest.iter().take_while(move |item| item.awaits == symbol)
    }
}

impl Drop for Core {
    fn drop(&mut self) {
        self.live_bytes.fetch_sub(self.bytes(), Relaxed);
    }
}

impl Weigh for Core {
    fn bytes(&self) -> usize {
        self.kernel.bytes()
            + size_of_val(&*self.items)
            + size_of_val(self.words.rest())
            + size_of_val(&*self.others)
    }
}
