//! A pattern as a tree, with groups, flags and spellings resolved away.
//!
//! Captures leave no trace. Nor does a non-greedy repeat, except in a grammar's terminal, where it
//! decides how far the match goes.

use std::sync::Arc;

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

use super::charset::CharSet;
use super::dfa::Dfa;
use crate::support::Count;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Ast {
    /// One character of the set with this index.
    Set(u32),
    /// The parts, none of which is itself a sequence.
    Sequence(Vec<Ast>),
    /// At least one alternative.
    Choice(Vec<Ast>),
    Repeat(Box<Ast>, Count),
    /// A repeat that prefers fewer turns.
    NonGreedy(Box<Ast>, Count),
    /// An automaton that accepts something, with the index of the set for each of its classes.
    Automaton(Arc<Dfa>, Box<[u32]>),
    Start,
    End,
    /// A lookaround, by the index of its body.
    Look {
        direction: Direction,
        negated: bool,
        body: u32,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Direction {
    Ahead,
    Behind,
}

/// The sets and lookaround bodies that an [`Ast`] refers to by index. Equal ones are stored once.
pub struct PatternArena {
    pub sets: IndexSet<CharSet, FxBuildHasher>,
    /// The bodies of lookarounds. Each comes after those nested in it.
    pub bodies: IndexSet<(Direction, Ast), FxBuildHasher>,
}

impl PatternArena {
    /// The index of the set of all characters.
    pub const ANY_CHAR: u32 = 0;

    pub fn new() -> Self {
        let mut sets = IndexSet::with_capacity_and_hasher(14, FxBuildHasher);
        sets.insert(CharSet::all());
        Self { sets, bodies: IndexSet::default() }
    }

    pub fn set(&mut self, set: CharSet) -> Ast {
        Ast::Set(self.sets.insert_full(set).0 as u32)
    }

    /// The characters of `text`, one after another.
    pub fn spell(&mut self, text: &str) -> Vec<Ast> {
        text.chars().map(|c| self.set(CharSet::only(c))).collect()
    }

    pub fn automaton(&mut self, dfa: &Arc<Dfa>) -> Ast {
        if dfa.is_empty() {
            return self.set(CharSet::default());
        }
        let sets = dfa.alphabet().sets().map(|set| self.sets.insert_full(set).0 as u32);
        Ast::Automaton(dfa.clone(), sets.collect())
    }

    pub fn look(&mut self, direction: Direction, negated: bool, body: Ast) -> Ast {
        Ast::Look { direction, negated, body: self.bodies.insert_full((direction, body)).0 as u32 }
    }
}

impl Ast {
    /// The number of characters in every match, if that is plainly fixed.
    pub fn width(&self) -> Option<u64> {
        match self {
            Self::Set(_) => Some(1),
            Self::Sequence(parts) => Self::total_width(parts),
            Self::Choice(choices) => {
                let mut widths = choices.iter().map(Self::width);
                let first = widths.next()?;
                first.filter(|_| widths.all(|width| width == first))
            }
            Self::Repeat(body, count) | Self::NonGreedy(body, count) if count.min == count.max => {
                body.width()?.checked_mul(count.min)
            }
            Self::Repeat(..) | Self::NonGreedy(..) | Self::Automaton(..) => None,
            Self::Start | Self::End | Self::Look { .. } => Some(0),
        }
    }

    /// Bounds on the number of characters in a match.
    pub fn widths(&self) -> Count {
        let exactly = |width| Count { min: width, max: width };
        match self {
            Self::Set(_) => exactly(1),
            Self::Sequence(parts) => parts.iter().map(Self::widths).fold(exactly(0), |a, b| {
                Count { min: a.min.saturating_add(b.min), max: a.max.saturating_add(b.max) }
            }),
            Self::Choice(choices) => (choices.iter().map(Self::widths))
                .reduce(|a, b| Count { min: a.min.min(b.min), max: a.max.max(b.max) })
                .unwrap_or(exactly(0)),
            Self::Repeat(body, count) | Self::NonGreedy(body, count) => {
                let Count { min, max } = body.widths();
                Count { min: min.saturating_mul(count.min), max: max.saturating_mul(count.max) }
            }
            Self::Automaton(..) => Count::ANY,
            Self::Start | Self::End | Self::Look { .. } => exactly(0),
        }
    }

    pub fn total_width(parts: &[Self]) -> Option<u64> {
        parts.iter().try_fold(0, |sum: u64, part| sum.checked_add(part.width()?))
    }

    /// How many characters it has with each repeat written out.
    pub fn unrolled_size(&self) -> u64 {
        match self {
            Self::Sequence(parts) | Self::Choice(parts) => {
                parts.iter().map(Self::unrolled_size).fold(0, u64::saturating_add)
            }
            Self::Repeat(body, Count { min, max }) | Self::NonGreedy(body, Count { min, max }) => {
                let copies = if *max == u64::MAX { *min.max(&1) } else { *max };
                body.unrolled_size().max(1).saturating_mul(copies)
            }
            _ => 1,
        }
    }

    /// Whether every match plainly begins at the start of the text.
    pub fn is_anchored(&self) -> bool {
        match self {
            Self::Start => true,
            Self::Sequence(parts) => parts.iter().any(Self::is_anchored),
            Self::Choice(choices) => choices.iter().all(Self::is_anchored),
            Self::Repeat(body, count) | Self::NonGreedy(body, count) => {
                count.min > 0 && body.is_anchored()
            }
            Self::Set(_) | Self::Automaton(..) | Self::End | Self::Look { .. } => false,
        }
    }
}
