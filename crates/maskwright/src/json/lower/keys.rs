//! Sorts the keys that a record does not name into disjoint classes, each with one term for its values.
//!
//! ```text
//! {"patternProperties": {"^a": A, "z$": Z}, "additionalProperties": false}
//!
//! ^a and z$: All [A, Z]     only ^a: A     only z$: Z
//! ```
//!
//! `n` unanchored patterns can need `2^n` classes. Where that is too much work, the keys that hold
//! separate matches of two patterns are *merged* into one class. That narrows the schema, so the
//! caller gets a warning.

use rustc_hash::FxHashSet;

use crate::json::algebra::{Algebra, Keys, Result, StringRecord, Strings, sorted};
use crate::json::schema::term::TermId;
use crate::lexeme::string::DfaState;
use crate::support::{Bits, Text};

/// A set of at most this many keys becomes a list of names.
const FEW_KEYS: usize = 32;

/// The classes are taken to grow exponentially once they outnumber the patterns by so many, and
/// their DFAs have so many states together.
const MANY_CLASSES: usize = 32;
const MANY_STATES: usize = 8192;

/// Each further pattern then about quadruples the work, and keys are merged if the total would pass
/// this. It is a constant and not a share of the fuel, so that a schema means the same under any limit.
const MOST_EXACT_WORK: u64 = 25_000_000;

/// The sets of keys that one record mentions, each as a term and in normal form.
#[derive(Default)]
pub struct KeySets {
    terms: Vec<TermId>,
    unions: Vec<Vec<StringRecord>>,
}

/// Keys that a record treats alike.
#[derive(Clone)]
pub struct KeyClass {
    pub strings: Strings,
    /// What their values satisfy.
    pub value: TermId,
    pub is_declared: bool,
    /// The indices in [`KeySets`] of the sets that hold them, among those that clauses test.
    sets: Bits,
}

/// Keys that satisfy `keys` have values that satisfy `value`. If it `declares` them, they stay
/// allowed when the object is closed.
pub struct KeyConstraint {
    pub keys: TermId,
    pub value: TermId,
    pub declares: bool,
}

/// What becomes of a key that holds separate matches of two patterns.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum KeyOverlaps {
    /// It is in the class for exactly its patterns.
    Exact,
    /// All such keys are one class, whose values satisfy every constraint on any of them.
    Merged,
}

/// A key that a record names, or any key of a class.
#[derive(Clone, Copy)]
pub enum SlotKey<'a> {
    Named(&'a Text),
    In(&'a KeyClass),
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

    /// For a class, `term` must be one of the sets that were tested.
    pub fn has(&self, term: TermId, key: SlotKey) -> bool {
        let Some(set) = self.number_of(term) else { return true };
        match key {
            SlotKey::Named(name) => self.unions[set].iter().any(|record| record.contains(name)),
            SlotKey::In(class) => class.sets.contains(set),
        }
    }

    pub fn is_among(&self, keys: &Keys, key: SlotKey) -> bool {
        !matches!(key, SlotKey::Named(name) if keys.except.binary_search(name).is_ok())
            && self.has(keys.term, key)
    }

    /// The classes of the keys that satisfy `names` and may have a value. Each lies wholly inside
    /// or outside each of the `tested` sets. It also tells whether some keys are merged.
    pub fn classes(
        &self,
        names: TermId,
        constraints: &[KeyConstraint],
        tested: &FxHashSet<TermId>,
        algebra: &mut Algebra,
    ) -> Result<(Vec<KeyClass>, KeyOverlaps)> {
        let (value, sets) = (TermId::ALWAYS, Bits::default());
        let any_key = KeyClass { strings: Strings::ALL, value, is_declared: false, sets };
        let all = Vec::from_iter(any_key.pieces(self.split(Strings::ALL, names, algebra)?.0));
        let (mut classes, overlaps) =
            match self.apply(constraints, all.clone(), KeyOverlaps::Exact, algebra)? {
                Some(classes) => (classes, KeyOverlaps::Exact),
                None => self.apply_merged(constraints, all, algebra)?,
            };
        for (set, &term) in self.terms.iter().enumerate().filter(|(_, term)| tested.contains(term))
        {
            for class in std::mem::take(&mut classes) {
                let (inside, outside) = self.split(class.strings.clone(), term, algebra)?;
                let mut member = class.clone();
                member.sets.insert(set);
                classes.extend(member.pieces(inside).chain(class.pieces(outside)));
            }
        }
        Ok((classes, overlaps))
    }

    /// Splits classes wherever a constraint makes a difference. `None` if exact ones are too many.
    /// Under [`KeyOverlaps::Merged`] it drops the keys to be merged, and keeps classes with no value.
    fn apply(
        &self,
        constraints: &[KeyConstraint],
        mut classes: Vec<KeyClass>,
        overlaps: KeyOverlaps,
        algebra: &mut Algebra,
    ) -> Result<Option<Vec<KeyClass>>> {
        let fuel = algebra.fuel.left();
        for (index, constraint) in constraints.iter().enumerate() {
            algebra.fuel.spend(constraints.len() / 8)?;
            // The last constraint is often on all other keys, which splits next to nothing.
            let later =
                constraints[index + 1..].iter().filter(|it| it.value != TermId::ALWAYS).skip(1);
            let (growth, mut states) = (4_u64.saturating_pow(later.count() as u32), 0);
            let mut matches = Vec::new();
            for class in std::mem::take(&mut classes) {
                algebra.fuel.spend(10)?;
                let constrained = class.under(constraint, algebra);
                if (constrained.value, constrained.is_declared) == (class.value, class.is_declared)
                {
                    classes.push(class);
                    continue;
                }
                let (mut inside, outside) =
                    self.split(class.strings.clone(), constraint.keys, algebra)?;
                if overlaps == KeyOverlaps::Merged && !inside.is_empty() {
                    if matches.is_empty() {
                        (matches, _) = self.split(Strings::ALL, constraint.keys, algebra)?;
                    }
                    // A key with separate matches is longer than either needs to be.
                    let own = shortest(std::slice::from_ref(&class.strings), algebra)?;
                    let is_separate = class.value != TermId::ALWAYS
                        && shortest(&inside, algebra)? > own.max(shortest(&matches, algebra)?);
                    inside.retain(|_| !is_separate);
                } else if constrained.value == TermId::NEVER {
                    inside.clear();
                }
                states += inside.iter().chain(&outside).map(Strings::states).sum::<usize>();
                classes.extend(constrained.pieces(inside).chain(class.pieces(outside)));
                let is_large =
                    classes.len() > MANY_CLASSES + constraints.len() && states > MANY_STATES;
                let projected = (fuel - algebra.fuel.left()).saturating_mul(growth);
                if overlaps == KeyOverlaps::Exact && is_large && projected > MOST_EXACT_WORK {
                    return Ok(None);
                }
            }
        }
        Ok(Some(classes))
    }

    /// The classes of the keys with a single match, and then all other keys as merged classes.
    fn apply_merged(
        &self,
        constraints: &[KeyConstraint],
        all: Vec<KeyClass>,
        algebra: &mut Algebra,
    ) -> Result<(Vec<KeyClass>, KeyOverlaps)> {
        let mut classes =
            self.apply(constraints, all.clone(), KeyOverlaps::Merged, algebra)?.unwrap_or_default();
        let record = |class: &KeyClass| StringRecord::Except(class.strings.clone(), Vec::new());
        let classified: Vec<_> = classes.iter().map(record).collect();
        let mut overlaps = KeyOverlaps::Exact;
        for whole in all {
            for mut merged in whole.pieces(split(whole.strings.clone(), &classified, algebra)?.1) {
                for constraint in constraints {
                    if self.intersects(&merged.strings, constraint.keys, algebra)? {
                        merged = merged.under(constraint, algebra);
                    }
                }
                classes.push(merged);
                overlaps = KeyOverlaps::Merged;
            }
        }
        classes.retain(|class| class.value != TermId::NEVER);
        Ok((classes, overlaps))
    }

    /// Disjoint pieces of `strings`: those that satisfy `term`, and the rest.
    fn split(
        &self,
        strings: Strings,
        term: TermId,
        algebra: &mut Algebra,
    ) -> Result<(Vec<Strings>, Vec<Strings>)> {
        match self.number_of(term) {
            Some(set) => split(strings, &self.unions[set], algebra),
            None => Ok((vec![strings], Vec::new())),
        }
    }

    fn intersects(&self, strings: &Strings, term: TermId, algebra: &mut Algebra) -> Result<bool> {
        let Some(set) = self.number_of(term) else { return Ok(true) };
        for record in &self.unions[set] {
            if let StringRecord::Except(other, _) = record
                && intersection(strings, other, algebra)?.is_some()
            {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// `None` for the set of all keys.
    fn number_of(&self, term: TermId) -> Option<usize> {
        self.terms.iter().position(|&known| known == term)
    }
}

impl KeyClass {
    fn under(&self, constraint: &KeyConstraint, algebra: &mut Algebra) -> Self {
        let value = algebra.both(self.value, constraint.value);
        Self { value, is_declared: self.is_declared || constraint.declares, ..self.clone() }
    }

    fn pieces(&self, pieces: Vec<Strings>) -> impl Iterator<Item = Self> {
        pieces.into_iter().map(|strings| Self { strings, ..self.clone() })
    }
}

/// The length of the shortest string in any of the pieces.
fn shortest(pieces: &[Strings], algebra: &mut Algebra) -> Result<u64> {
    pieces.iter().try_fold(u64::MAX, |least, piece| {
        Ok(piece.rule(algebra)?.map_or(least, |rule| least.min(rule.shortest())))
    })
}

/// The record as a list, if it has only a few strings: a named key is quicker to read than a class.
fn listed(record: StringRecord, algebra: &mut Algebra) -> Result<StringRecord> {
    if let StringRecord::Except(strings, except) = &record
        && except.is_empty()
        && let Some(rule) = strings.rule(algebra)?
        && !rule.has_more_than(DfaState::START, 0, FEW_KEYS as u64, algebra.fuel)?
    {
        let keys = rule
            .completions(DfaState::START, 0, FEW_KEYS, algebra.fuel)?
            .into_iter()
            .map(Text::from);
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
            let Some(common) = intersection(&piece, cut, algebra)? else {
                outside.push(piece);
                continue;
            };
            let is_whole = common == piece;
            inside.push(common);
            for rest in if is_whole { Vec::new() } else { cut.complement(algebra)? } {
                outside.extend(intersection(&piece, &rest, algebra)?);
            }
        }
    }
    Ok((inside, outside))
}

fn intersection(a: &Strings, b: &Strings, algebra: &mut Algebra) -> Result<Option<Strings>> {
    algebra.fuel.spend(20)?;
    match a.and(b, algebra)? {
        Some(both) if both.rule(algebra)?.is_some() => Ok(Some(both)),
        _ => Ok(None),
    }
}
