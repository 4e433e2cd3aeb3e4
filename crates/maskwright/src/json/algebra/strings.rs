//! The keywords about strings.
//!
//! ```text
//! {"enum": ["a", "bcd"], "maxLength": 2}     ->   Words ["a"]
//! {"pattern": "^a", "not": {"const": "ab"}}  ->   Except (the DFA of ^a, ["ab"])
//! ```
//!
//! Fixed text stays a list and is never compiled into a DFA: that would give each schema DFAs of its
//! own, and no token masks to share with others.

use std::sync::Arc;

use super::context::{Algebra, Mode, UnionMemo};
use super::error::Result;
use super::record::{StringRecord, Strings};
use super::union::Record;
use crate::json::kinds::Kinds;
use crate::json::schema::term::Term;
use crate::lexeme::string::{Format, Language, StringRule};
use crate::support::{Count, Text};

/// Nanoseconds are the finest unit that common clocks keep.
const SHORT_FRACTION: &str = r"^[^.]*(\.\d{0,9}(\D[^.]*)?)?$";

impl Strings {
    pub const ALL: Self = Self { dfa: None, length: Count::ANY, is_time: false };

    pub fn contains(&self, text: &str) -> bool {
        (self.length == Count::ANY || self.length.contains(text.chars().count() as u64))
            && self.dfa.as_ref().is_none_or(|dfa| dfa.matches(text))
    }

    pub fn states(&self) -> usize {
        self.dfa.as_ref().map_or(1, |dfa| dfa.states())
    }

    /// The intersection. Only [`Self::rule`] tells for sure whether it is empty.
    pub fn and(&self, other: &Self, algebra: &mut Algebra) -> Result<Option<Self>> {
        let length = self.length.and(other.length);
        let dfa = match (&self.dfa, &other.dfa) {
            _ if length.is_empty() => return Ok(None),
            (Some(a), Some(b)) if a != b => {
                Some(algebra.languages.intersection(a, b, algebra.fuel)?)
            }
            (a, b) => a.as_ref().or(b.as_ref()).cloned(),
        };
        let is_time = self.is_time || other.is_time;
        Ok(dfa.as_ref().is_none_or(|dfa| !dfa.is_empty()).then_some(Self { dfa, length, is_time }))
    }

    /// If they are times, those whose fraction of a second has at most nine digits.
    pub fn with_short_fraction(&self, algebra: &mut Algebra) -> Result<Option<Self>> {
        if !self.is_time {
            return Ok(None);
        }
        let short = algebra.languages.pattern(&SHORT_FRACTION.into(), algebra.fuel)?.into();
        Self { is_time: false, ..self.clone() }.and(&short, algebra)
    }

    /// The complement, in disjoint pieces.
    pub fn complement(&self, algebra: &mut Algebra) -> Result<Vec<Self>> {
        let of_length = |length| Self { dfa: self.dfa.clone(), length, ..Self::ALL };
        let mut pieces = Vec::from_iter(self.length.complement().map(of_length));
        if let Some(dfa) = &self.dfa {
            pieces.push(Self {
                dfa: Some(algebra.languages.complement(dfa, algebra.fuel)?),
                ..Self::ALL
            });
        }
        pieces.retain(|piece| piece.dfa.as_ref().is_none_or(|dfa| !dfa.is_empty()));
        Ok(pieces)
    }

    /// The set as the automaton reads it, or `None` if it is empty.
    pub fn rule(&self, algebra: &mut Algebra) -> Result<Option<Arc<StringRule>>> {
        algebra.languages.rule(self.dfa.as_ref(), self.length, algebra.fuel)
    }
}

impl From<Language> for Strings {
    fn from(Language { dfa, length }: Language) -> Self {
        Self { dfa: Some(dfa).filter(|dfa| !dfa.is_any()), length, ..Self::ALL }
    }
}

impl StringRecord {
    pub fn contains(&self, text: &Text) -> bool {
        match self {
            Self::Words(words) => words.binary_search(text).is_ok(),
            Self::Except(strings, except) => {
                except.binary_search(text).is_err() && strings.contains(text)
            }
        }
    }

    /// The strings that the record names, to take or to leave out.
    pub fn words(&self) -> &[Text] {
        match self {
            Self::Words(words) => words,
            Self::Except(_, except) => except,
        }
    }

    fn of_words(words: Arc<[Text]>) -> Option<Self> {
        (!words.is_empty()).then_some(Self::Words(words))
    }
}

impl Record for StringRecord {
    const KIND: Kinds = Kinds::STRING;

    fn all() -> Self {
        Self::Except(Strings::ALL, Vec::new())
    }

    fn memo<'m>(algebra: &'m mut Algebra) -> &'m mut UnionMemo<Self> {
        &mut algebra.strings
    }

    fn of_keyword(keyword: &Term, mode: Mode, algebra: &mut Algebra) -> Result<Vec<Self>> {
        let is_negated = mode == Mode::Negated;
        let strings: Strings = match *keyword {
            Term::Strings(ref words) if is_negated => {
                return Ok(vec![Self::Except(Strings::ALL, words.to_vec())]);
            }
            Term::Strings(ref words) => return Ok(Vec::from_iter(Self::of_words(words.clone()))),
            Term::Length(length) => Strings { length, ..Strings::ALL },
            Term::Pattern(ref source) => algebra.languages.pattern(source, algebra.fuel)?.into(),
            // An inexact format is a subset of its strings. To negate it, this takes a superset, so
            // that the complement too holds only valid strings.
            Term::Format(format) => Strings {
                is_time: matches!(format, Format::Time | Format::DateTime),
                ..algebra.languages.cache.format(format, is_negated).into()
            },
            _ => unreachable!("each keyword about this kind needs an arm"),
        };
        let pieces = if is_negated {
            strings.complement(algebra)?
        } else {
            Vec::from_iter(strings.and(&Strings::ALL, algebra)?)
        };
        Ok(pieces.into_iter().map(|strings| Self::Except(strings, Vec::new())).collect())
    }

    fn and(self, other: &Self, algebra: &mut Algebra) -> Result<Option<Self>> {
        Ok(match (&self, other) {
            (Self::Words(words), filter) | (filter, Self::Words(words)) => {
                algebra.fuel.spend(words.iter().map(|word| 2 + word.len() / 4).sum())?;
                Self::of_words(words.iter().filter(|word| filter.contains(word)).cloned().collect())
            }
            (Self::Except(a, not_a), Self::Except(b, not_b)) => {
                let except = not_a.iter().chain(not_b);
                algebra.fuel.spend(except.clone().map(|word| 4 + word.len() / 4).sum())?;
                a.and(b, algebra)?.map(|strings| {
                    let except = sorted(except.filter(|word| strings.contains(word)));
                    Self::Except(strings, except)
                })
            }
        })
    }

    fn weight(&self) -> usize {
        10 + 2 * self.words().len()
    }

    fn merge(union: Vec<Self>, _: &mut Algebra) -> Vec<Self> {
        if union.contains(&Self::all()) {
            return vec![Self::all()];
        }
        let (lists, mut merged): (Vec<_>, Vec<_>) =
            union.into_iter().partition(|record| matches!(record, Self::Words(_)));
        merged.extend(Self::of_words(sorted(lists.iter().flat_map(Self::words)).into()));
        merged
    }
}

/// The words in order and without repeats.
pub fn sorted<'a>(words: impl IntoIterator<Item = &'a Text>) -> Vec<Text> {
    let mut words: Vec<_> = words.into_iter().cloned().collect();
    words.sort();
    words.dedup();
    words
}
