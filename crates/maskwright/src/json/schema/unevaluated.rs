//! `unevaluatedProperties` and `unevaluatedItems`, restated in terms that need no annotations.
//!
//! Each branch that a value takes evaluates more of it, which leaves less to the keyword. So the
//! keyword holds exactly when, for *some* set of branches that the value takes, all that those leave
//! over satisfies its schema. That is a union of cases, and no case has to say which branches fail.
//!
//! ```text
//! {"oneOf": [A, B], "unevaluatedProperties": false}     where A lists the key a, and B the key b
//!
//! One [A, B]  and  (A and no key but a,  or  B and no key but b)
//! ```
//!
//! Independent branchings multiply the cases. Where there are many, and they only name keys, each
//! key gets a condition of its own instead: a branch that names it is taken, or it is left over.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use super::documents::Result;
use super::evaluation::{Branching, Children, Coverage, Evaluation, evaluate};
use super::term::{Term, TermId};
use super::traversal::{SchemaObject, Scoped, Translator};

/// The most independent branchings of one schema that are multiplied out if they only name keys.
const MAX_MULTIPLIED: usize = 3;

#[derive(Clone, Default)]
struct BranchCase<'d> {
    guards: BTreeSet<TermId>,
    covered: Coverage<'d>,
    /// The branchings that are settled key by key.
    per_key: Vec<Rc<Branching<'d>>>,
}

/// For each key, the conditions of which any one makes it evaluated.
type Conditions<'d> = BTreeMap<&'d str, Vec<TermId>>;

impl<'d> Translator<'d, '_> {
    pub fn unevaluated(
        &mut self,
        object: &SchemaObject<'d>,
        children: Children,
        at: Scoped<'d>,
    ) -> Result<TermId> {
        let leftover = self.subschema(at)?;
        let evaluation = match leftover {
            TermId::ALWAYS => Evaluation::default(),
            _ => evaluate(self, object, children)?,
        };
        let mut alternatives = Vec::new();
        for case in self.cases(BranchCase::default(), &evaluation, at)? {
            let mut parts = Vec::from_iter(case.guards.iter().copied());
            parts.push(match children {
                _ if case.covered.everything => TermId::ALWAYS,
                Children::Items => self.leftover_items(&case.covered, leftover, at),
                Children::Properties => self.leftover_properties(&case, leftover, at)?,
            });
            alternatives.push(self.all(&parts, at)?);
        }
        Ok(self.any(&alternatives, at))
    }

    /// The ways in which `evaluation` can extend the case `start`.
    fn cases(
        &mut self,
        mut start: BranchCase<'d>,
        evaluation: &Evaluation<'d>,
        at: Scoped,
    ) -> Result<Vec<BranchCase<'d>>> {
        self.spend(evaluation.sure.cost() + evaluation.branchings.len(), at)?;
        start.covered.add(&evaluation.sure);
        let (naming, mut multiplied): (Vec<_>, Vec<_>) = evaluation
            .branchings
            .iter()
            .partition(|branching| only_names_keys(branching, &start.covered));
        if naming.len() > MAX_MULTIPLIED {
            start.per_key.extend(naming.into_iter().cloned());
        } else {
            multiplied.extend(naming);
        }
        let mut cases = vec![start];
        for branching in multiplied {
            let may_overlap = cases.len() > 1;
            let mut extended = Vec::new();
            for case in cases {
                self.choose(case, branching, &mut extended, at)?;
            }
            cases = if may_overlap { self.without_redundant(extended, at)? } else { extended };
        }
        Ok(cases)
    }

    fn choose(
        &mut self,
        case: BranchCase<'d>,
        branching: &Branching<'d>,
        cases: &mut Vec<BranchCase<'d>>,
        at: Scoped,
    ) -> Result<()> {
        let mut may_add_nothing = !branching.is_exhaustive;
        for branch in &branching.branches {
            self.spend(case.cost(), at)?;
            if case.covered.includes(&branch.evaluation.possible) {
                may_add_nothing = true;
            } else {
                let mut taken = case.clone();
                taken.guards.insert(branch.guard);
                cases.extend(self.cases(taken, &branch.evaluation, at)?);
            }
        }
        cases.extend(may_add_nothing.then_some(case));
        Ok(())
    }

    fn without_redundant(
        &mut self,
        cases: Vec<BranchCase<'d>>,
        at: Scoped,
    ) -> Result<Vec<BranchCase<'d>>> {
        let mut kept: Vec<BranchCase> = Vec::new();
        for case in cases {
            self.spend(kept.len().saturating_mul(case.cost()) / 8, at)?;
            if !kept.iter().any(|other| other.subsumes(&case)) {
                kept.retain(|other| !case.subsumes(other));
                kept.push(case);
            }
        }
        Ok(kept)
    }

    fn leftover_items(&mut self, covered: &Coverage, leftover: TermId, at: Scoped) -> TermId {
        let branches = Vec::from_iter(covered.contained.iter().copied().chain([leftover]));
        let item = self.any(&branches, at);
        self.items_from(covered.prefix, item, at)
    }

    fn leftover_properties(
        &mut self,
        case: &BranchCase<'d>,
        leftover: TermId,
        at: Scoped,
    ) -> Result<TermId> {
        let mut conditions = Conditions::new();
        self.gather_conditions(&case.per_key, TermId::ALWAYS, &mut conditions, at)?;
        conditions.retain(|key, _| !case.covered.names.contains(key));
        let names = Vec::from_iter(case.covered.names.iter().chain(conditions.keys()).copied());
        let patterns = self.sorted(case.covered.patterns.iter().copied().collect(), at)?;
        let others_but = |translator: &mut Self, names| -> Result<TermId> {
            let (names, patterns) = (translator.sorted(names, at)?, patterns.clone());
            Ok(translator.add(Term::OtherProperties { names, patterns, value: leftover }, at))
        };
        let mut parts = vec![others_but(self, names.clone())?];

        let mut keys_by_conditions: BTreeMap<Vec<TermId>, BTreeSet<&str>> = BTreeMap::new();
        for (key, conditions) in conditions {
            keys_by_conditions.entry(conditions).or_default().insert(key);
        }
        for (mut branches, keys) in keys_by_conditions {
            let is_about_presence =
                branches.iter().all(|&branch| matches!(self.terms.get(branch), Term::Required(_)));
            if patterns.is_empty() && (keys.len() == 1 || is_about_presence) {
                for key in keys {
                    parts.push(self.conditional_key(key, branches.clone(), leftover, at)?);
                }
            } else {
                // Keys with equal conditions share one union, and a pattern may still cover them.
                branches.push(others_but(
                    self,
                    names.iter().copied().filter(|name| !keys.contains(name)).collect(),
                )?);
                parts.push(self.any(&branches, at));
            }
        }
        self.all(&parts, at)
    }

    fn conditional_key(
        &mut self,
        key: &str,
        mut branches: Vec<TermId>,
        leftover: TermId,
        at: Scoped,
    ) -> Result<TermId> {
        let key = self.text(key, at)?;
        if leftover != TermId::NEVER {
            branches.push(self.add(Term::Properties([(key.clone(), leftover)].into()), at));
        }
        let then = self.any(&branches, at);
        Ok(self.add(Term::Dependency { key, then }, at))
    }

    fn gather_conditions(
        &mut self,
        branchings: &[Rc<Branching<'d>>],
        outer: TermId,
        conditions: &mut Conditions<'d>,
        at: Scoped,
    ) -> Result<()> {
        for branch in branchings.iter().flat_map(|branching| &branching.branches) {
            self.spend(2 * branch.evaluation.sure.cost(), at)?;
            let condition = self.all(&[outer, branch.guard], at)?;
            for &key in &branch.evaluation.sure.names {
                conditions.entry(key).or_default().push(condition);
            }
            self.gather_conditions(&branch.evaluation.branchings, condition, conditions, at)?;
        }
        Ok(())
    }
}

impl BranchCase<'_> {
    /// Whether every value that passes by the `other` case passes by this one.
    fn subsumes(&self, other: &Self) -> bool {
        let mut branchings = other.per_key.iter().enumerate();
        self.guards.is_subset(&other.guards)
            && self.covered.includes(&other.covered)
            && branchings.all(|(at, branching)| {
                self.per_key.get(at).is_some_and(|own| Rc::ptr_eq(own, branching))
            })
    }

    fn cost(&self) -> usize {
        self.covered.cost() + self.guards.len() + self.per_key.len()
    }
}

/// Whether all that `branching` can add to what is `covered` is keys by name.
fn only_names_keys(branching: &Branching, covered: &Coverage) -> bool {
    branching.branches.iter().map(|branch| &branch.evaluation.possible).all(|possible| {
        !possible.everything
            && possible.prefix == 0
            && possible.contained.is_empty()
            && possible.patterns.is_subset(&covered.patterns)
    })
}
