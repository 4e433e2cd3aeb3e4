//! Which keys or items a schema evaluates, given that it holds.
//!
//! Some are evaluated for sure. Others depend on which branches of `anyOf`, `oneOf`, `if` and
//! `dependentSchemas` the value takes. Terms do not keep enough to tell (`items: true` leaves no
//! term, and a `const` evaluates nothing), so this is a walk of its own over the schema's text.

use std::collections::BTreeSet;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::keyword::{Draft, Keyword};
use super::reader::{Object, Reader, Site, SiteId};
use super::term::{Term, TermId};
use super::{Result, cycle};
use crate::error::Limit;

/// How many schemas deep the walk may go, all of them applied to one value.
const MAX_DEPTH: usize = 64;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Subject {
    Properties,
    Items,
}

impl Subject {
    pub fn keyword(self) -> Keyword {
        match self {
            Self::Properties => Keyword::UnevaluatedProperties,
            Self::Items => Keyword::UnevaluatedItems,
        }
    }
}

/// A set of keys or of items.
#[derive(Clone, Default)]
pub struct Coverage<'d> {
    pub everything: bool,
    pub names: BTreeSet<&'d str>,
    pub patterns: BTreeSet<&'d str>,
    /// This many items from the start.
    pub prefix: u32,
    /// The items that satisfy one of these.
    pub contained: BTreeSet<TermId>,
}

impl Coverage<'_> {
    pub fn add(&mut self, other: &Self) {
        self.everything |= other.everything;
        self.names.extend(&other.names);
        self.patterns.extend(&other.patterns);
        self.prefix = self.prefix.max(other.prefix);
        self.contained.extend(&other.contained);
    }

    pub fn includes(&self, other: &Self) -> bool {
        self.everything
            || (!other.everything
                && self.names.is_superset(&other.names)
                && self.patterns.is_superset(&other.patterns)
                && self.prefix >= other.prefix
                && self.contained.is_superset(&other.contained))
    }

    /// The work to copy or compare it.
    pub fn cost(&self) -> usize {
        16 + 4 * (self.names.len() + self.patterns.len() + self.contained.len())
    }

    fn shared_with(self, other: &Self) -> Self {
        match (self.everything, other.everything) {
            (_, true) => self,
            (true, _) => other.clone(),
            _ => Self {
                everything: false,
                names: &self.names & &other.names,
                patterns: &self.patterns & &other.patterns,
                prefix: self.prefix.min(other.prefix),
                contained: &self.contained & &other.contained,
            },
        }
    }
}

#[derive(Clone, Default)]
pub struct Evaluation<'d> {
    pub sure: Coverage<'d>,
    /// All that is evaluated in one case or another.
    pub possible: Coverage<'d>,
    /// These are independent of each other.
    pub choices: Vec<Rc<Choice<'d>>>,
    /// The longest chain of schemas below this one.
    height: usize,
}

/// Branches of which at most one is taken.
pub struct Choice<'d> {
    pub branches: Vec<Branch<'d>>,
    /// Whether one is always taken.
    pub is_exhaustive: bool,
}

pub struct Branch<'d> {
    /// The branch is taken when this holds.
    pub guard: TermId,
    pub evaluation: Rc<Evaluation<'d>>,
}

impl<'d> Evaluation<'d> {
    fn add(&mut self, other: &Self) {
        self.sure.add(&other.sure);
        self.possible.add(&other.possible);
        self.choices.extend(other.choices.iter().cloned());
        self.height = self.height.max(other.height + 1);
    }

    fn add_choice(&mut self, branches: Vec<Branch<'d>>, is_exhaustive: bool) {
        if is_exhaustive {
            self.add_shared(&branches);
        }
        for branch in &branches {
            self.possible.add(&branch.evaluation.possible);
            self.height = self.height.max(branch.evaluation.height + 1);
        }
        if branches.iter().any(|branch| !self.sure.includes(&branch.evaluation.possible)) {
            self.choices.push(Rc::new(Choice { branches, is_exhaustive }));
        }
    }

    /// Of branches that cannot all fail, what they all evaluate is sure.
    fn add_shared(&mut self, branches: &[Branch<'d>]) {
        let everything = Coverage { everything: true, ..Coverage::default() };
        let sure = branches.iter().map(|branch| &branch.evaluation.sure);
        self.sure.add(&sure.fold(everything, Coverage::shared_with));
    }
}

/// What `object` evaluates, its own `unevaluated*` keyword aside.
pub fn evaluate<'d>(
    reader: &mut Reader<'d, '_>,
    object: &Object<'d>,
    subject: Subject,
) -> Result<Evaluation<'d>> {
    Walk { reader, subject, known: FxHashMap::default(), depth: 0 }.object(object)
}

struct Walk<'r, 'd, 'a> {
    reader: &'r mut Reader<'d, 'a>,
    subject: Subject,
    /// `None` marks the schemas on the path.
    known: FxHashMap<SiteId, Option<Rc<Evaluation<'d>>>>,
    depth: usize,
}

impl<'d> Walk<'_, 'd, '_> {
    /// What the schema at `site` evaluates, which `user` applies.
    fn schema(&mut self, site: Site<'d>, user: Site<'d>) -> Result<Rc<Evaluation<'d>>> {
        let evaluation = match self.known.get(&site.id()) {
            Some(Some(known)) => known.clone(),
            Some(None) => return Err(cycle::error(user.value().location())),
            None if self.depth >= MAX_DEPTH => return Err(user.value().past(Limit::SourceNesting)),
            None => self.first_visit(site)?,
        };
        if evaluation.height > MAX_DEPTH {
            return Err(user.value().past(Limit::SourceNesting));
        }
        self.reader.spend(3 * evaluation.possible.cost() + evaluation.choices.len(), user)?;
        Ok(evaluation)
    }

    fn first_visit(&mut self, site: Site<'d>) -> Result<Rc<Evaluation<'d>>> {
        self.known.insert(site.id(), None);
        let object = self.reader.enter(site)?;
        self.depth += 1;
        // The reader shares this stack, and puts off what it has no room for.
        self.reader.depth += 1;
        let evaluation = Rc::new(if object.keywords.has(self.subject.keyword()) {
            certain(Coverage { everything: true, ..Coverage::default() })
        } else {
            self.object(&object)?
        });
        self.reader.depth -= 1;
        self.depth -= 1;
        self.known.insert(site.id(), Some(evaluation.clone()));
        Ok(evaluation)
    }

    fn object(&mut self, object: &Object<'d>) -> Result<Evaluation<'d>> {
        let mut evaluation = certain(self.own_coverage(object)?);
        for (keyword, value) in object.keywords.iter() {
            let (site, sum) = (object.site.at(value), &mut evaluation);
            match keyword {
                _ if sum.sure.everything => break,
                Keyword::Ref | Keyword::DynamicRef | Keyword::RecursiveRef => {
                    self.reference(keyword, site, sum)
                }
                Keyword::AllOf => self.all_of(site, sum),
                Keyword::AnyOf | Keyword::OneOf => self.alternatives(keyword, site, sum),
                Keyword::If => self.conditional(object, site, sum),
                Keyword::DependentSchemas if self.subject == Subject::Properties => {
                    self.dependent_schemas(site, sum)
                }
                _ => Ok(()),
            }?;
        }
        Ok(evaluation)
    }

    fn own_coverage(&mut self, object: &Object<'d>) -> Result<Coverage<'d>> {
        let mut own = Coverage::default();
        match self.subject {
            Subject::Properties => {
                own.everything = object.keywords.has(Keyword::AdditionalProperties);
                own.names = object.keys_of(Keyword::Properties).collect();
                own.patterns = object.keys_of(Keyword::PatternProperties).collect();
            }
            Subject::Items => {
                own.everything = object.keywords.rest_of_items().is_some();
                own.prefix =
                    object.keywords.tuple().map_or(0, |tuple| tuple.items().count() as u32);
                let contains = object.get(Keyword::Contains);
                if let Some(site) = contains.filter(|site| site.place.draft >= Draft::V2020) {
                    let item = self.reader.subschema(site)?;
                    own.everything |= item == TermId::ALWAYS;
                    own.contained.insert(item);
                }
            }
        }
        self.reader.spend(own.cost() + own.prefix as usize, object.site)?;
        Ok(own)
    }

    fn reference(
        &mut self,
        keyword: Keyword,
        site: Site<'d>,
        sum: &mut Evaluation<'d>,
    ) -> Result<()> {
        let target = self.reader.target(keyword, site)?;
        sum.add(&*self.schema(target, site)?);
        Ok(())
    }

    fn all_of(&mut self, list: Site<'d>, sum: &mut Evaluation<'d>) -> Result<()> {
        for part in list.value().items() {
            sum.add(&*self.schema(list.at(part), list.at(part))?);
        }
        Ok(())
    }

    fn alternatives(
        &mut self,
        keyword: Keyword,
        list: Site<'d>,
        sum: &mut Evaluation<'d>,
    ) -> Result<()> {
        let mut branches = Vec::new();
        for schema in list.value().items() {
            let site = list.at(schema);
            let term = self.reader.subschema(site)?;
            branches.push(Branch {
                guard: self.reader.terms.test(term),
                evaluation: self.schema(site, site)?,
            });
        }
        if keyword == Keyword::OneOf {
            sum.add_choice(branches, true);
        } else {
            sum.add_shared(&branches);
            for branch in branches {
                sum.add_choice(vec![branch], false);
            }
        }
        Ok(())
    }

    fn conditional(
        &mut self,
        object: &Object<'d>,
        site: Site<'d>,
        sum: &mut Evaluation<'d>,
    ) -> Result<()> {
        let (mut passed, mut failed) = (Evaluation::default(), Evaluation::default());
        for keyword in [Keyword::If, Keyword::Then, Keyword::Else] {
            let side = if keyword == Keyword::Else { &mut failed } else { &mut passed };
            if let Some(site) = object.get(keyword) {
                side.add(&*self.schema(site, site)?);
            }
        }
        let condition = self.reader.subschema(site)?;
        let passed =
            Branch { guard: self.reader.terms.test(condition), evaluation: Rc::new(passed) };
        let failed =
            Branch { guard: self.reader.terms.not(condition), evaluation: Rc::new(failed) };
        sum.add_choice(vec![passed, failed], true);
        Ok(())
    }

    fn dependent_schemas(&mut self, map: Site<'d>, sum: &mut Evaluation<'d>) -> Result<()> {
        for (key, schema) in map.value().entries() {
            let site = map.at(schema);
            let key = self.reader.text(key, site)?;
            let guard = self.reader.add(Term::Required([key].into()), site);
            sum.add_choice(vec![Branch { guard, evaluation: self.schema(site, site)? }], false);
        }
        Ok(())
    }
}

fn certain(coverage: Coverage<'_>) -> Evaluation<'_> {
    Evaluation { sure: coverage.clone(), possible: coverage, ..Evaluation::default() }
}
