//! Sorts the keys that a record does not name into classes that its patterns cannot tell apart.

use crate::algebra::{Algebra, Keys, Result, StringRecord, Strings, sorted};
use crate::automaton::Bits;
use crate::schema::term::TermId;
use crate::text::Text;

const FEW_KEYS: usize = 32;

/// The sets of keys that one record speaks of, each numbered by its place.
#[derive(Default)]
pub struct KeySets {
    terms: Vec<TermId>,
    unions: Vec<Vec<StringRecord>>,
}

/// Keys that are in the same sets.
pub struct Class {
    pub strings: Strings,
    pub sets: Bits,
}

/// A key that a record names, or any key of a class.
#[derive(Clone, Copy)]
pub enum Key<'a> {
    Named(&'a Text),
    In(&'a Class),
}

impl KeySets {
    pub fn add(&mut self, term: TermId, algebra: &mut Algebra) -> Result<()> {
        if term != TermId::ALWAYS && !self.terms.contains(&term) {
            algebra.fuel.spend(self.terms.len())?;
            let union = algebra.union(term)?.into_iter().map(|record| listed(record, algebra));
            self.unions.push(union.collect::<Result<_>>()?);
            self.terms.push(term);
        }
        Ok(())
    }

    /// The keys that some set names. They belong to no class.
    pub fn words(&self) -> impl Iterator<Item = &Text> {
        self.unions.iter().flatten().flat_map(StringRecord::words)
    }

    pub fn has(&self, term: TermId, key: Key) -> bool {
        let Some(set) = self.terms.iter().position(|&known| known == term) else {
            return true;
        };
        match key {
            Key::Named(name) => self.unions[set].iter().any(|record| record.contains(name)),
            Key::In(class) => class.sets.contains(set),
        }
    }

    pub fn is_among(&self, keys: &Keys, key: Key) -> bool {
        !matches!(key, Key::Named(name) if keys.except.binary_search(name).is_ok())
            && self.has(keys.term, key)
    }

    /// The classes, less those that `is_wanted` turns down when a set is decided for them.
    pub fn classes(
        &self,
        is_wanted: impl Fn(TermId, bool) -> bool,
        algebra: &mut Algebra,
    ) -> Result<Vec<Class>> {
        let mut classes = Vec::new();
        classes.extend(
            is_wanted(TermId::ALWAYS, true)
                .then(|| Class { strings: Strings::ALL, sets: Bits::default() }),
        );
        for (set, (&term, union)) in self.terms.iter().zip(&self.unions).enumerate() {
            for Class { strings, sets } in std::mem::take(&mut classes) {
                let (inside, outside) = split(strings, union, algebra)?;
                let mut with_set = sets.clone();
                with_set.insert(set);
                for (pieces, sets, is_inside) in [(inside, with_set, true), (outside, sets, false)]
                {
                    let wanted = pieces.into_iter().filter(|_| is_wanted(term, is_inside));
                    classes.extend(wanted.map(|strings| Class { strings, sets: sets.clone() }));
                }
            }
        }
        Ok(classes)
    }
}

/// The record as a list, if it has only a few strings: a named key is quicker to read than a class.
fn listed(record: StringRecord, algebra: &mut Algebra) -> Result<StringRecord> {
    if let StringRecord::Except(strings, except) = &record
        && except.is_empty()
        && let Some(rule) = strings.rule(algebra)?
        && !rule.has_more_than(0, 0, FEW_KEYS as u64, algebra.fuel)?
    {
        let keys = rule.completions(0, 0, FEW_KEYS, algebra.fuel)?.into_iter().map(Text::from);
        return Ok(StringRecord::Words(sorted(&Vec::from_iter(keys)).into()));
    }
    Ok(record)
}

/// Disjoint pieces of `strings`: those inside the union, and those outside.
fn split(
    strings: Strings,
    union: &[StringRecord],
    algebra: &mut Algebra,
) -> Result<(Vec<Strings>, Vec<Strings>)> {
    let (mut inside, mut outside) = (Vec::new(), vec![strings]);
    for record in union {
        let StringRecord::Except(cut, _) = record else { continue };
        for piece in std::mem::take(&mut outside) {
            let Some(shared) = shared(&piece, cut, algebra)? else {
                outside.push(piece);
                continue;
            };
            let is_whole = shared == piece;
            inside.push(shared);
            for rest in if is_whole { Vec::new() } else { cut.complement(algebra)? } {
                outside.extend(self::shared(&piece, &rest, algebra)?);
            }
        }
    }
    Ok((inside, outside))
}

fn shared(a: &Strings, b: &Strings, algebra: &mut Algebra) -> Result<Option<Strings>> {
    algebra.fuel.spend(20)?;
    match a.and(b, algebra)? {
        Some(both) if both.rule(algebra)?.is_some() => Ok(Some(both)),
        _ => Ok(None),
    }
}
