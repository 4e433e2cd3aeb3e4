//! A crowd is a frame with many alternatives, as in an `anyOf` of a thousand tools.
//!
//! A step in such a frame has to ask every alternative. So the list gets a number, and each answer
//! is kept under that number and the question. Lists that come out of an answer are numbered too.

use std::any::Any;
use std::ops::Deref;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use smallvec::SmallVec;

use super::found::Found;
use super::frame::Alternative;
use super::{Context, NodeId, RuleId};
use crate::json::kinds::Kinds;
use crate::support::{Cache, Text, Weigh};

/// Fewer alternatives are quicker to ask than an answer is to look up.
pub const CROWD: usize = 4;

#[derive(Clone, Debug)]
pub enum Alternatives {
    Plain(SmallVec<[Alternative; 1]>),
    /// Only where no alternative depends on earlier items.
    Numbered {
        number: u64,
        list: Arc<[Alternative]>,
        bytes: usize,
    },
}

/// The answers for all of a compiler's grammars, under one bound.
pub struct Answers {
    cache: Cache<(u64, Question), Kept>,
    numbers: AtomicU64,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Question {
    /// Asked of a grammar, for its containers of a kind that have these goals.
    Open(Kinds, SmallVec<[NodeId; 4]>),
    StartKey,
    StartValue(Kinds),
    /// After a key or a value: its kind, its rules, and its word if that is in fixed spelling.
    After {
        is_key: bool,
        kind: Kinds,
        rules: Vec<RuleId>,
        word: Option<(Text, bool)>,
    },
    GoOn,
    Close,
}

#[derive(Clone)]
struct Kept {
    answer: Arc<dyn Any + Send + Sync>,
    bytes: usize,
    /// What finding it took. A hit is charged as much.
    work: u64,
}

impl Answers {
    pub fn new(bytes: usize) -> Self {
        Self { cache: Cache::new(bytes), numbers: AtomicU64::new(0) }
    }

    pub fn bytes(&self) -> usize {
        self.cache.bytes()
    }

    /// A number that nothing else of this compiler has.
    pub fn new_number(&self) -> u64 {
        self.numbers.fetch_add(1, Relaxed)
    }
}

impl Question {
    pub fn after(is_key: bool, found: &Found) -> Self {
        let word = found.word.map(|word| (word.clone(), found.is_fixed_spelling));
        Self::After { is_key, kind: found.kind, rules: found.rules.to_vec(), word }
    }
}

impl Context<'_> {
    /// What `answer` says, remembered if the question is put to something with a number.
    #[inline]
    pub(super) fn ask<T: Weigh + Clone + Send + Sync + 'static>(
        &mut self,
        number: Option<u64>,
        question: impl FnOnce() -> Question,
        answer: impl FnOnce(&mut Self) -> Option<T>,
    ) -> Option<T> {
        let Some((number, (answers, _))) = number.zip(self.automaton.answers.as_ref()) else {
            return answer(self);
        };
        let key = (number, question());
        if let Some(kept) = answers.cache.get(&key)
            && let Some(known) = kept.answer.downcast_ref::<Option<T>>()
        {
            return self.spend(kept.work).and_then(|()| known.clone());
        }
        let before = self.work;
        let answer = answer(self);
        if self.limit.is_none() {
            let bytes = size_of::<T>() + answer.as_ref().map_or(0, T::bytes);
            let work = self.work - before;
            answers.cache.insert(key, Kept { answer: Arc::new(answer.clone()), bytes, work });
        }
        answer
    }

    /// The list, with a number if it is long and `may_number` holds.
    #[inline]
    pub(super) fn gather(
        &self,
        list: SmallVec<[Alternative; 1]>,
        may_number: bool,
    ) -> Option<Alternatives> {
        match &self.automaton.answers {
            _ if list.is_empty() => None,
            Some((answers, _)) if may_number && list.len() >= CROWD => {
                let (number, bytes) = (answers.new_number(), bytes_of(&list));
                Some(Alternatives::Numbered { number, list: list.into_vec().into(), bytes })
            }
            _ => Some(Alternatives::Plain(list)),
        }
    }
}

impl Alternatives {
    #[inline]
    pub fn number(&self) -> Option<u64> {
        match self {
            Self::Plain(_) => None,
            Self::Numbered { number, .. } => Some(*number),
        }
    }
}

impl Default for Alternatives {
    fn default() -> Self {
        Self::Plain(SmallVec::new())
    }
}

impl Deref for Alternatives {
    type Target = [Alternative];

    #[inline]
    fn deref(&self) -> &[Alternative] {
        match self {
            Self::Plain(list) => list,
            Self::Numbered { list, .. } => list,
        }
    }
}

impl Weigh for Alternatives {
    fn bytes(&self) -> usize {
        match self {
            Self::Plain(list) => bytes_of(list),
            Self::Numbered { bytes, .. } => *bytes,
        }
    }
}

fn bytes_of(list: &[Alternative]) -> usize {
    list.iter().map(|each| size_of::<Alternative>() + each.progress.heap_bytes()).sum()
}

impl Weigh for (u64, Question) {
    fn bytes(&self) -> usize {
        match &self.1 {
            Question::After { rules, .. } => size_of_val(&**rules),
            Question::Open(_, goals) => size_of_val(&**goals),
            _ => 0,
        }
    }
}

impl Weigh for Kept {
    fn bytes(&self) -> usize {
        self.bytes
    }
}

impl Weigh for () {
    fn bytes(&self) -> usize {
        0
    }
}
