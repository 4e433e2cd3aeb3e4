//! What can be told of a term at a glance. It settles most kinds of most terms without a union,
//! and proves most `oneOf` branches disjoint without a complement.

use std::sync::Arc;

use smallvec::{SmallVec, smallvec};

use super::union::Mode;
use super::{Algebra, StringRecord};
use crate::json::kinds::Kinds;
use crate::json::schema::term::{Term, TermId};
use crate::support::Text;

#[derive(Clone, Copy, Debug)]
pub struct Facts {
    /// The kinds of which some value may pass. Exact for `null`, `true` and `false`.
    pub may: Kinds,
    /// Kinds of which every value passes.
    pub must: Kinds,
    /// Whether it names keys, which matters for closing an object even if all objects pass.
    pub names_keys: bool,
    /// A [`Term::Strings`] that lists every string that passes, and likewise for numbers.
    strings: Option<TermId>,
    numbers: Option<TermId>,
}

impl Algebra<'_> {
    #[inline]
    pub fn facts(&mut self, id: TermId) -> Facts {
        match self.facts.get(id.index()) {
            Some(&Some(facts)) => facts,
            _ => self.derive_facts(id),
        }
    }

    /// Whether it is plain that no value passes both.
    pub fn are_disjoint(&mut self, a: TermId, b: TermId) -> bool {
        self.are_disjoint_in(Kinds::ALL, a, b)
    }

    /// Whether it is plain that no value of these kinds passes both.
    pub fn are_disjoint_in(&mut self, kinds: Kinds, a: TermId, b: TermId) -> bool {
        if !self.can_afford(2 + self.parts(&a).len() + self.parts(&b).len()) {
            return false;
        }
        let (of_a, of_b) = (self.facts(a), self.facts(b));
        let mut shared = kinds.and(of_a.may).and(of_b.may);
        for (kind, lists) in [
            (Kinds::STRING, of_a.strings.zip(of_b.strings)),
            (Kinds::NUMBER, of_a.numbers.zip(of_b.numbers)),
        ] {
            if lists.is_some_and(|(a, b)| !self.lists_meet(a, b)) {
                shared = shared.and(kind.complement());
            }
        }
        // A record is often held against itself, and the rest is quadratic in a term's parts.
        if shared == Kinds::NONE || a == b {
            return shared == Kinds::NONE;
        }
        self.denies(a, b)
            || self.denies(b, a)
            || shared == Kinds::STRING && (self.fails_list(a, b) || self.fails_list(b, a))
            || self.probe_tells_apart(a, b)
    }

    /// Whether it is plain that every value that passes `a` passes `b`.
    pub fn implies(&mut self, a: TermId, b: TermId) -> bool {
        match *self.terms.get(b) {
            Term::Not(negated) => self.are_disjoint(a, negated),
            _ => !self.facts(a).may.has(self.facts(b).must.complement()) || self.includes(a, b),
        }
    }

    /// A list of all the strings that may pass, where nothing else does.
    pub fn only_strings(&mut self, id: TermId) -> Option<Arc<[Text]>> {
        let facts = self.facts(id);
        self.listed_strings(id).filter(|_| facts.may == Kinds::STRING)
    }

    /// A list of all the strings that may pass.
    pub fn listed_strings(&mut self, id: TermId) -> Option<Arc<[Text]>> {
        let list = self.facts(id).strings?;
        match self.terms.get(list) {
            Term::Strings(words) => Some(words.clone()),
            _ => None,
        }
    }

    /// Whether `a` has a part that negates something which `b` includes.
    fn denies(&mut self, a: TermId, b: TermId) -> bool {
        (0..self.parts(&a).len()).any(|index| match *self.terms.get(self.parts(&a)[index]) {
            Term::Not(negated) => self.includes(b, negated),
            _ => false,
        })
    }

    /// Whether it is plain that every part of `b` is a part of `a`.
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
        self.can_afford(work) && has_all
    }

    /// Whether `a` lists its strings and all of them fail `b`, which does not list its own. This
    /// tells a union's tagged branches from the one for all other tags.
    fn fails_list(&mut self, a: TermId, b: TermId) -> bool {
        let (Some(words), None) = (self.listed_strings(a), self.facts(b).strings) else {
            return false;
        };
        let failing = self.attempt(|algebra| algebra.union_in::<StringRecord>(b, Mode::Negated));
        let failing = failing.unwrap_or_default();
        words.iter().all(|word| {
            self.can_afford(failing.len() * (4 + word.len() / 4))
                && failing.iter().any(|record| record.contains(word))
        })
    }

    fn lists_meet(&mut self, a: TermId, b: TermId) -> bool {
        fn meet<T: Ord>(a: &[T], b: &[T]) -> bool {
            let (short, long) = if a.len() < b.len() { (a, b) } else { (b, a) };
            short.iter().any(|value| long.binary_search(value).is_ok())
        }
        if a == b || !self.can_afford(2 * self.list_len(a).min(self.list_len(b))) {
            return true;
        }
        match (self.terms.get(a), self.terms.get(b)) {
            (Term::Strings(a), Term::Strings(b)) => meet(a, b),
            (Term::Numbers { values: a, .. }, Term::Numbers { values: b, .. }) => meet(a, b),
            _ => true,
        }
    }

    /// Works with a stack of its own, since chains of references can be long.
    fn derive_facts(&mut self, id: TermId) -> Facts {
        self.facts.resize(self.terms.len(), None);
        let mut stack: SmallVec<[TermId; 16]> = smallvec![id];
        loop {
            let top = stack[stack.len() - 1];
            let operands = self.operands(top);
            let known: Option<SmallVec<[Facts; 8]>> =
                operands.iter().map(|id| self.facts[id.index()]).collect();
            let Some(known) = known else {
                stack.extend(operands.into_iter().filter(|id| self.facts[id.index()].is_none()));
                continue;
            };
            let facts = self.combine(top, &known);
            self.facts[top.index()] = Some(facts);
            stack.pop();
            if stack.is_empty() {
                return facts;
            }
        }
    }

    /// The terms that a term applies to the same value.
    pub fn operands(&self, id: TermId) -> SmallVec<[TermId; 8]> {
        match *self.terms.get(id) {
            Term::All(ref parts) | Term::Any(ref parts) | Term::One(ref parts) => {
                SmallVec::from_slice(parts)
            }
            Term::Not(inner) | Term::Test(inner) => smallvec![inner],
            Term::If { condition, then, otherwise } => smallvec![condition, then, otherwise],
            Term::Reference(number) => smallvec![self.terms.definition(number)],
            _ => SmallVec::new(),
        }
    }

    fn combine(&self, id: TermId, operands: &[Facts]) -> Facts {
        let names_keys = operands.iter().any(|facts| facts.names_keys);
        let kinds = |may, must| Facts { may, must, names_keys, strings: None, numbers: None };
        let about = |kind: Kinds| kinds(Kinds::ALL, kind.complement());
        match (self.terms.get(id), operands) {
            (Term::All(_), _) => {
                let shortest = |list: fn(&Facts) -> Option<TermId>| {
                    operands.iter().filter_map(list).min_by_key(|&id| self.list_len(id))
                };
                let all = |bits: fn(&Facts) -> Kinds| {
                    operands.iter().map(bits).fold(Kinds::ALL, Kinds::and)
                };
                Facts {
                    strings: shortest(|f| f.strings),
                    numbers: shortest(|f| f.numbers),
                    ..kinds(all(|f| f.may), all(|f| f.must))
                }
            }
            (term @ (Term::Any(_) | Term::One(_)), _) => {
                let (may, may_twice) = once_and_twice(operands.iter().map(|facts| facts.may));
                let (must, must_twice) = once_and_twice(operands.iter().map(|facts| facts.must));
                let sole = |kind: Kinds| {
                    operands.iter().find(|facts| facts.may.has(kind) && !may_twice.has(kind))
                };
                let (may, must) = match term {
                    Term::Any(_) => (may, must),
                    _ => (may.and(must_twice.complement()), must.and(may_twice.complement())),
                };
                let strings = sole(Kinds::STRING).and_then(|facts| facts.strings);
                Facts {
                    strings,
                    numbers: sole(Kinds::NUMBER).and_then(|facts| facts.numbers),
                    ..kinds(may, must)
                }
            }
            (Term::Not(_), [inner]) => kinds(inner.must.complement(), inner.may.complement()),
            (Term::If { .. }, [condition, then, otherwise]) => kinds(
                condition.may.and(then.may).or(condition.must.complement().and(otherwise.may)),
                condition.may.complement().or(then.must).and(condition.must.or(otherwise.must)),
            ),
            (_, [inner]) => *inner,
            (&Term::Kinds(these), _) => kinds(these, these),
            (Term::Strings(_), _) => {
                Facts { strings: Some(id), ..kinds(Kinds::STRING, Kinds::NONE) }
            }
            (Term::Numbers { .. }, _) => {
                Facts { numbers: Some(id), ..kinds(Kinds::NUMBER, Kinds::NONE) }
            }
            (
                Term::Integer { .. }
                | Term::Minimum { .. }
                | Term::Maximum { .. }
                | Term::MultipleOf(_),
                _,
            ) => about(Kinds::NUMBER),
            (Term::Length(_) | Term::Pattern(_) | Term::Format(_), _) => about(Kinds::STRING),
            (
                Term::PrefixItems(_)
                | Term::Items { .. }
                | Term::Contains { .. }
                | Term::ItemCount(_)
                | Term::UniqueItems,
                _,
            ) => about(Kinds::ARRAY),
            _ => Facts { names_keys: true, ..about(Kinds::OBJECT) },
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
