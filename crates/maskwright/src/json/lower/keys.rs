//! Sorts the keys that a record does not name into classes that its patterns cannot tell apart.

use rustc_hash::FxHashSet;

use crate::json::algebra::{Algebra, Keys, Result, StringRecord, Strings, sorted};
use crate::json::schema::term::TermId;
use crate::lexeme::string::DfaState;
use crate::support::{Bits, Text};

const FEW_KEYS: usize = 32;

/// Patterns that combine freely need a class for each subset of them. That shows at so many classes
/// beyond one for each pattern, if those have so many states together.
const MANY_CLASSES: usize = 32;
const MANY_STATES: usize = 8192;

/// Each further one then about quadruples the work. They are given up on if it would come to more
/// than this, which is no share of the fuel, so that a schema means the same under any limit.
const MOST_EXACT_WORK: u64 = 25_000_000;

/// The sets of keys that one record speaks of, each numbered by its place.
#[derive(Default)]
pub struct KeySets {
    terms: Vec<TermId>,
    unions: Vec<Vec<StringRecord>>,
}

/// Keys that a record treats alike.
#[derive(Clone)]
pub struct Class {
    pub strings: Strings,
    /// What their values satisfy.
    pub value: TermId,
    pub is_declared: bool,
    /// Which of the sets that clauses speak of hold them.
    sets: Bits,
}

/// What a record says of the keys that satisfy a term.
pub struct Claim {
    pub keys: TermId,
    pub value: TermId,
    pub declares: bool,
}

/// What becomes of a key that holds separate matches of two patterns.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Overlaps {
    /// It is in the class for exactly its patterns.
    Exact,
    /// All such keys are one class, whose values satisfy every claim on any of them.
    Pooled,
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

    /// For a class, `term` must be one of the sets that were tested.
    pub fn has(&self, term: TermId, key: Key) -> bool {
        let Some(set) = self.number_of(term) else { return true };
        match key {
            Key::Named(name) => self.unions[set].iter().any(|record| record.contains(name)),
            Key::In(class) => class.sets.contains(set),
        }
    }

    pub fn is_among(&self, keys: &Keys, key: Key) -> bool {
        !matches!(key, Key::Named(name) if keys.except.binary_search(name).is_ok())
            && self.has(keys.term, key)
    }

    /// The classes of the keys that satisfy `names` and may have a value. Each lies wholly inside
    /// or outside each of the `tested` sets. It also tells whether some keys are pooled.
    pub fn classes(
        &self,
        names: TermId,
        claims: &[Claim],
        tested: &FxHashSet<TermId>,
        algebra: &mut Algebra,
    ) -> Result<(Vec<Class>, Overlaps)> {
        let mut all = Vec::new();
        for strings in self.split(Strings::ALL, names, algebra)?.0 {
            all.push(Class {
                strings,
                value: TermId::ALWAYS,
                is_declared: false,
                sets: Bits::default(),
            });
        }
        let (mut classes, overlaps) =
            match self.apply(claims, all.clone(), Overlaps::Exact, algebra)? {
                Some(classes) => (classes, Overlaps::Exact),
                None => self.apply_pooled(claims, all, algebra)?,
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

    /// Splits classes wherever a claim makes a difference. `None` if exact ones are too many.
    /// Pooled ones leave out the pool, and nothing else.
    fn apply(
        &self,
        claims: &[Claim],
        mut classes: Vec<Class>,
        overlaps: Overlaps,
        algebra: &mut Algebra,
    ) -> Result<Option<Vec<Class>>> {
        let fuel = algebra.fuel.left();
        for (index, claim) in claims.iter().enumerate() {
            algebra.fuel.spend(claims.len() / 8)?;
            // The last claim is often on all other keys, which splits next to nothing.
            let later = claims[index + 1..].iter().filter(|it| it.value != TermId::ALWAYS).skip(1);
            let (growth, mut states) = (4_u64.saturating_pow(later.count() as u32), 0);
            for class in std::mem::take(&mut classes) {
                algebra.fuel.spend(10)?;
                let claimed = class.under(claim, algebra);
                if (claimed.value, claimed.is_declared) == (class.value, class.is_declared) {
                    classes.push(class);
                    continue;
                }
                let (mut inside, outside) =
                    self.split(class.strings.clone(), claim.keys, algebra)?;
                if overlaps == Overlaps::Pooled && !inside.is_empty() {
                    // A key with separate matches is longer than either needs to be.
                    let (matches, _) = self.split(Strings::ALL, claim.keys, algebra)?;
                    let own = shortest(std::slice::from_ref(&class.strings), algebra)?;
                    let is_separate = class.value != TermId::ALWAYS
                        && shortest(&inside, algebra)? > own.max(shortest(&matches, algebra)?);
                    inside.retain(|_| !is_separate);
                } else if claimed.value == TermId::NEVER {
                    inside.clear();
                }
                states += inside.iter().chain(&outside).map(Strings::states).sum::<usize>();
                classes.extend(claimed.pieces(inside).chain(class.pieces(outside)));
                let is_crowded =
                    classes.len() > MANY_CLASSES + claims.len() && states > MANY_STATES;
                let foreseen = (fuel - algebra.fuel.left()).saturating_mul(growth);
                if overlaps == Overlaps::Exact && is_crowded && foreseen > MOST_EXACT_WORK {
                    return Ok(None);
                }
            }
        }
        Ok(Some(classes))
    }

    fn apply_pooled(
        &self,
        claims: &[Claim],
        all: Vec<Class>,
        algebra: &mut Algebra,
    ) -> Result<(Vec<Class>, Overlaps)> {
        let mut classes =
            self.apply(claims, all.clone(), Overlaps::Pooled, algebra)?.unwrap_or_default();
        let record = |class: &Class| StringRecord::Except(class.strings.clone(), Vec::new());
        let placed: Vec<_> = classes.iter().map(record).collect();
        let mut overlaps = Overlaps::Exact;
        for whole in all {
            for mut pool in whole.pieces(split(whole.strings.clone(), &placed, algebra)?.1) {
                for claim in claims {
                    if self.meets(&pool.strings, claim.keys, algebra)? {
                        pool = pool.under(claim, algebra);
                    }
                }
                classes.push(pool);
                overlaps = Overlaps::Pooled;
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

    fn meets(&self, strings: &Strings, term: TermId, algebra: &mut Algebra) -> Result<bool> {
        let Some(set) = self.number_of(term) else { return Ok(true) };
        for record in &self.unions[set] {
            if let StringRecord::Except(other, _) = record
                && shared(strings, other, algebra)?.is_some()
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

impl Class {
    fn under(&self, claim: &Claim, algebra: &mut Algebra) -> Self {
        let value = algebra.both(self.value, claim.value);
        Self { value, is_declared: self.is_declared || claim.declares, ..self.clone() }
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
