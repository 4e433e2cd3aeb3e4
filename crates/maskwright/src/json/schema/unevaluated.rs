//! `unevaluatedProperties` and `unevaluatedItems`, restated in plain terms.
//!
//! To evaluate more only weakens the constraint. So it holds exactly when, for some set of branches
//! that the value takes, whatever those leave over satisfies the keyword's schema. That is a union
//! of cases in which no branch needs to be negated.
//!
//! Independent choices multiply the cases. Where there are many, and they only name keys, each key
//! is constrained by itself instead: a branch that names it is taken, or it counts as left over.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use super::Result;
use super::evaluation::{Choice, Coverage, Evaluation, Subject, evaluate};
use super::reader::{Object, Reader, Site};
use super::term::{Term, TermId};

/// The most independent choices of one schema that are multiplied out if they only name keys.
const MAX_MULTIPLIED: usize = 3;

#[derive(Clone, Default)]
struct Case<'d> {
    guards: BTreeSet<TermId>,
    covered: Coverage<'d>,
    /// The choices that are settled key by key.
    per_key: Vec<Rc<Choice<'d>>>,
}

/// For each key, the conditions of which any one makes it evaluated.
type Conditions<'d> = BTreeMap<&'d str, Vec<TermId>>;

impl<'d> Reader<'d, '_> {
    pub fn unevaluated(
        &mut self,
        object: &Object<'d>,
        subject: Subject,
        site: Site<'d>,
    ) -> Result<TermId> {
        let leftover = self.subschema(site)?;
        let evaluation = match leftover {
            TermId::ALWAYS => Evaluation::default(),
            _ => evaluate(self, object, subject)?,
        };
        let mut alternatives = Vec::new();
        for case in self.cases(Case::default(), &evaluation, site)? {
            let mut parts = Vec::from_iter(case.guards.iter().copied());
            parts.push(match subject {
                _ if case.covered.everything => TermId::ALWAYS,
                Subject::Items => self.leftover_items(&case.covered, leftover, site),
                Subject::Properties => self.leftover_properties(&case, leftover, site)?,
            });
            alternatives.push(self.all(&parts, site)?);
        }
        Ok(self.any(&alternatives, site))
    }

    /// The ways in which `evaluation` can extend the case `start`.
    fn cases(
        &mut self,
        mut start: Case<'d>,
        evaluation: &Evaluation<'d>,
        site: Site,
    ) -> Result<Vec<Case<'d>>> {
        self.spend(evaluation.sure.cost() + evaluation.choices.len(), site)?;
        start.covered.add(&evaluation.sure);
        let (naming, mut multiplied): (Vec<_>, Vec<_>) =
            evaluation.choices.iter().partition(|choice| only_names_keys(choice, &start.covered));
        if naming.len() > MAX_MULTIPLIED {
            start.per_key.extend(naming.into_iter().cloned());
        } else {
            multiplied.extend(naming);
        }
        let mut cases = vec![start];
        for choice in multiplied {
            let may_overlap = cases.len() > 1;
            let mut extended = Vec::new();
            for case in cases {
                self.choose(case, choice, &mut extended, site)?;
            }
            cases = if may_overlap { self.without_redundant(extended, site)? } else { extended };
        }
        Ok(cases)
    }

    fn choose(
        &mut self,
        case: Case<'d>,
        choice: &Choice<'d>,
        cases: &mut Vec<Case<'d>>,
        site: Site,
    ) -> Result<()> {
        let mut may_add_nothing = !choice.is_exhaustive;
        for branch in &choice.branches {
            self.spend(case.cost(), site)?;
            if case.covered.includes(&branch.evaluation.possible) {
                may_add_nothing = true;
            } else {
                let mut taken = case.clone();
                taken.guards.insert(branch.guard);
                cases.extend(self.cases(taken, &branch.evaluation, site)?);
            }
        }
        cases.extend(may_add_nothing.then_some(case));
        Ok(())
    }

    fn without_redundant(&mut self, cases: Vec<Case<'d>>, site: Site) -> Result<Vec<Case<'d>>> {
        let mut kept: Vec<Case> = Vec::new();
        for case in cases {
            self.spend(kept.len() * case.cost() / 8, site)?;
            if !kept.iter().any(|other| other.subsumes(&case)) {
                kept.retain(|other| !case.subsumes(other));
                kept.push(case);
            }
        }
        Ok(kept)
    }

    fn leftover_items(&mut self, covered: &Coverage, leftover: TermId, site: Site) -> TermId {
        let ways = Vec::from_iter(covered.contained.iter().copied().chain([leftover]));
        let item = self.any(&ways, site);
        self.items_from(covered.prefix, item, site)
    }

    fn leftover_properties(
        &mut self,
        case: &Case<'d>,
        leftover: TermId,
        site: Site,
    ) -> Result<TermId> {
        let mut conditions = Conditions::new();
        self.gather_conditions(&case.per_key, TermId::ALWAYS, &mut conditions, site)?;
        conditions.retain(|key, _| !case.covered.names.contains(key));
        let names = Vec::from_iter(case.covered.names.iter().chain(conditions.keys()).copied());
        let patterns = self.sorted(case.covered.patterns.iter().copied().collect(), site)?;
        let others_but = |reader: &mut Self, names| -> Result<TermId> {
            let (names, patterns) = (reader.sorted(names, site)?, patterns.clone());
            Ok(reader.add(Term::OtherProperties { names, patterns, value: leftover }, site))
        };
        let mut parts = vec![others_but(self, names.clone())?];

        let mut keys_by_conditions: BTreeMap<Vec<TermId>, BTreeSet<&str>> = BTreeMap::new();
        for (key, conditions) in conditions {
            keys_by_conditions.entry(conditions).or_default().insert(key);
        }
        for (mut ways, keys) in keys_by_conditions {
            let is_about_presence =
                ways.iter().all(|&way| matches!(self.terms.get(way), Term::Required(_)));
            if patterns.is_empty() && (keys.len() == 1 || is_about_presence) {
                for key in keys {
                    parts.push(self.conditional_key(key, ways.clone(), leftover, site)?);
                }
            } else {
                // Keys that stand or fall together make one choice, and a pattern may still cover them.
                ways.push(others_but(
                    self,
                    names.iter().copied().filter(|name| !keys.contains(name)).collect(),
                )?);
                parts.push(self.any(&ways, site));
            }
        }
        self.all(&parts, site)
    }

    fn conditional_key(
        &mut self,
        key: &str,
        mut ways: Vec<TermId>,
        leftover: TermId,
        site: Site,
    ) -> Result<TermId> {
        let key = self.text(key, site)?;
        if leftover != TermId::NEVER {
            ways.push(self.add(Term::Properties([(key.clone(), leftover)].into()), site));
        }
        let then = self.any(&ways, site);
        Ok(self.add(Term::Dependency { key, then }, site))
    }

    fn gather_conditions(
        &mut self,
        choices: &[Rc<Choice<'d>>],
        outer: TermId,
        conditions: &mut Conditions<'d>,
        site: Site,
    ) -> Result<()> {
        for branch in choices.iter().flat_map(|choice| &choice.branches) {
            self.spend(2 * branch.evaluation.sure.cost(), site)?;
            let condition = self.all(&[outer, branch.guard], site)?;
            for &key in &branch.evaluation.sure.names {
                conditions.entry(key).or_default().push(condition);
            }
            self.gather_conditions(&branch.evaluation.choices, condition, conditions, site)?;
        }
        Ok(())
    }
}

impl Case<'_> {
    /// Whether every value that passes by the `other` case passes by this one.
    fn subsumes(&self, other: &Self) -> bool {
        let mut choices = other.per_key.iter().enumerate();
        self.guards.is_subset(&other.guards)
            && self.covered.includes(&other.covered)
            && choices
                .all(|(at, choice)| self.per_key.get(at).is_some_and(|own| Rc::ptr_eq(own, choice)))
    }

    fn cost(&self) -> usize {
        self.covered.cost() + self.guards.len() + self.per_key.len()
    }
}

/// Whether all that `choice` can add to what is `covered` is keys by name.
fn only_names_keys(choice: &Choice, covered: &Coverage) -> bool {
    choice.branches.iter().map(|branch| &branch.evaluation.possible).all(|possible| {
        !possible.everything
            && possible.prefix == 0
            && possible.contained.is_empty()
            && possible.patterns.is_subset(&covered.patterns)
    })
}
