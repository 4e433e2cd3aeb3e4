//! What can be told of a term without normalising it.
//!
//! A [`Summary`] is computed once for each term, from those of its operands. It decides most kinds
//! of most terms, and proves most `oneOf` branches disjoint, so that none has to be negated. Every
//! test here is conservative: `true` is certain, and `false` means "not known".
//!
//! ```text
//! {"type": ["string", "null"], "minLength": 1}   ->   may: string, null     must: null
//! ```

use std::sync::Arc;

use smallvec::{SmallVec, smallvec};

use super::context::{Algebra, Mode, Summary};
use super::record::StringRecord;
use crate::json::kinds::Kinds;
use crate::json::schema::term::{Term, TermId};
use crate::support::Text;

impl Algebra<'_> {
    #[inline]
    pub fn summary(&mut self, id: TermId) -> Summary {
        match self.summaries.get(id.index()) {
            Some(&Some(summary)) => summary,
            _ => self.summarise(id),
        }
    }

    /// Whether it is known that no value passes both.
    pub fn are_disjoint(&mut self, a: TermId, b: TermId) -> bool {
        self.are_disjoint_in(Kinds::ALL, a, b)
    }

    /// Whether it is known that no value of these kinds passes both.
    pub fn are_disjoint_in(&mut self, kinds: Kinds, a: TermId, b: TermId) -> bool {
        if !self.try_spend(2 + self.parts(&a).len() + self.parts(&b).len()) {
            return false;
        }
        let (of_a, of_b) = (self.summary(a), self.summary(b));
        let mut shared = kinds.and(of_a.may).and(of_b.may);
        for (kind, lists) in [
            (Kinds::STRING, of_a.strings.zip(of_b.strings)),
            (Kinds::NUMBER, of_a.numbers.zip(of_b.numbers)),
        ] {
            if lists.is_some_and(|(a, b)| !self.lists_intersect(a, b)) {
                shared = shared.and(kind.complement());
            }
        }
        // A term is often compared with itself, and the rest is quadratic in a term's parts.
        if shared == Kinds::NONE || a == b {
            return shared == Kinds::NONE;
        }
        self.negates_part_of(a, b)
            || self.negates_part_of(b, a)
            || shared == Kinds::STRING && (self.list_fails(a, b) || self.list_fails(b, a))
            || self.are_deeply_disjoint(a, b)
    }

    /// Whether it is known that every value that passes `a` passes `b`.
    pub fn implies(&mut self, a: TermId, b: TermId) -> bool {
        match *self.terms.get(b) {
            Term::Not(negated) => self.are_disjoint(a, negated),
            _ => !self.summary(a).may.has(self.summary(b).must.complement()) || self.includes(a, b),
        }
    }

    /// A list of all the strings that may pass, where nothing else does.
    pub fn only_strings(&mut self, id: TermId) -> Option<Arc<[Text]>> {
        let summary = self.summary(id);
        self.listed_strings(id).filter(|_| summary.may == Kinds::STRING)
    }

    /// A list of all the strings that may pass.
    pub fn listed_strings(&mut self, id: TermId) -> Option<Arc<[Text]>> {
        let list = self.summary(id).strings?;
        match self.terms.get(list) {
            Term::Strings(words) => Some(words.clone()),
            _ => None,
        }
    }

    /// Whether `a` has a part that negates something which `b` includes.
    fn negates_part_of(&mut self, a: TermId, b: TermId) -> bool {
        (0..self.parts(&a).len()).any(|index| match *self.terms.get(self.parts(&a)[index]) {
            Term::Not(negated) => self.includes(b, negated),
            _ => false,
        })
    }

    /// Whether it is known that every part of `b` is a part of `a`.
    fn includes(&mut self, a: TermId, b: TermId) -> bool {
        let bare = |id: TermId| match *self.terms.get(id) {
            Term::Test(inner) => inner,
            _ => id,
        };
        let mut work = 0;
        let mut has = |wanted: TermId| {
            work += self.parts(&a).len().div_ceil(4);
            work as u64 <= self.fuel.left()
                && self.parts(&a).iter().any(|&part| bare(part) == wanted)
        };
        let b = bare(b);
        let has_all = has(b) || self.parts(&b).iter().all(|&part| has(bare(part)));
        self.try_spend(work) && has_all
    }

    /// Whether `a` lists its strings and all of them fail `b`, which does not list its own. This
    /// tells a union's tagged branches from the one for all other tags.
    fn list_fails(&mut self, a: TermId, b: TermId) -> bool {
        let (Some(words), None) = (self.listed_strings(a), self.summary(b).strings) else {
            return false;
        };
        let failing = self.attempt(|algebra| algebra.union_in::<StringRecord>(b, Mode::Negated));
        let failing = failing.unwrap_or_default();
        words.iter().all(|word| {
            self.try_spend(failing.len().saturating_mul(4 + word.len() / 4))
                && failing.iter().any(|record| record.contains(word))
        })
    }

    fn lists_intersect(&mut self, a: TermId, b: TermId) -> bool {
        fn meet<T: Ord>(a: &[T], b: &[T]) -> bool {
            let (short, long) = if a.len() < b.len() { (a, b) } else { (b, a) };
            short.iter().any(|value| long.binary_search(value).is_ok())
        }
        if a == b || !self.try_spend(2 * self.list_len(a).min(self.list_len(b))) {
            return true;
        }
        match (self.terms.get(a), self.terms.get(b)) {
            (Term::Strings(a), Term::Strings(b)) => meet(a, b),
            (Term::Numbers { values: a, .. }, Term::Numbers { values: b, .. }) => meet(a, b),
            _ => true,
        }
    }

    /// Works with a stack of its own, since chains of references can be long.
    fn summarise(&mut self, id: TermId) -> Summary {
        self.summaries.resize(self.terms.len(), None);
        let mut stack: SmallVec<[TermId; 16]> = smallvec![id];
        loop {
            let top = stack[stack.len() - 1];
            let operands = self.terms.operands(top);
            let known: Option<SmallVec<[Summary; 8]>> =
                operands.iter().map(|id| self.summaries[id.index()]).collect();
            let Some(known) = known else {
                stack
                    .extend(operands.into_iter().filter(|id| self.summaries[id.index()].is_none()));
                continue;
            };
            let summary = self.combine(top, &known);
            self.summaries[top.index()] = Some(summary);
            stack.pop();
            if stack.is_empty() {
                return summary;
            }
        }
    }

    fn combine(&self, id: TermId, operands: &[Summary]) -> Summary {
        let names_keys = operands.iter().any(|summary| summary.names_keys);
        let kinds = |may, must| Summary { may, must, names_keys, strings: None, numbers: None };

        match (self.terms.get(id), operands) {
            (Term::All(_), _) => {
                let shortest = |list: fn(&Summary) -> Option<TermId>| {
                    operands.iter().filter_map(list).min_by_key(|&id| self.list_len(id))
                };
                let all = |bits: fn(&Summary) -> Kinds| {
                    operands.iter().map(bits).fold(Kinds::ALL, Kinds::and)
                };
                Summary {
                    strings: shortest(|f| f.strings),
                    numbers: shortest(|f| f.numbers),
                    ..kinds(all(|f| f.may), all(|f| f.must))
                }
            }
            (term @ (Term::Any(_) | Term::One(_)), _) => {
                let (may, may_twice) = once_and_twice(operands.iter().map(|summary| summary.may));
                let (must, must_twice) =
                    once_and_twice(operands.iter().map(|summary| summary.must));
                let sole = |kind: Kinds| {
                    operands.iter().find(|summary| summary.may.has(kind) && !may_twice.has(kind))
                };
                let (may, must) = match term {
                    Term::Any(_) => (may, must),
                    _ => (may.and(must_twice.complement()), must.and(may_twice.complement())),
                };
                let strings = sole(Kinds::STRING).and_then(|summary| summary.strings);
                let numbers = sole(Kinds::NUMBER).and_then(|summary| summary.numbers);
                Summary { strings, numbers, ..kinds(may, must) }
            }
            (Term::Not(_), [inner]) => kinds(inner.must.complement(), inner.may.complement()),
            (Term::If { .. }, [condition, then, otherwise]) => kinds(
                condition.may.and(then.may).or(condition.must.complement().and(otherwise.may)),
                condition.may.complement().or(then.must).and(condition.must.or(otherwise.must)),
            ),
            (_, [inner]) => *inner,
            (&Term::Kinds(these), _) => kinds(these, these),
            (Term::Strings(_), _) => {
                Summary { strings: Some(id), ..kinds(Kinds::STRING, Kinds::NONE) }
            }
            (Term::Numbers { .. }, _) => {
                Summary { numbers: Some(id), ..kinds(Kinds::NUMBER, Kinds::NONE) }
            }
            (keyword, _) => {
                let kind = keyword.subject();
                Summary {
                    names_keys: kind == Kinds::OBJECT,
                    ..kinds(Kinds::ALL, kind.complement())
                }
            }
        }
    }

    fn list_len(&self, id: TermId) -> usize {
        match self.terms.get(id) {
            Term::Strings(words) => words.len(),
            Term::Numbers { values, .. } => values.len(),
            _ => usize::MAX,
        }
    }
}

/// The kinds that are in at least one of the sets, and in at least two.
fn once_and_twice(sets: impl Iterator<Item = Kinds>) -> (Kinds, Kinds) {
    sets.fold((Kinds::NONE, Kinds::NONE), |(once, twice), set| {
        (once.or(set), twice.or(once.and(set)))
    })
}
