//! Which keys or items a schema *evaluates* if it holds: those that `unevaluated*` leaves alone.
//!
//! Some are evaluated for sure. Others depend on which branches of `anyOf`, `oneOf`, `if` and
//! `dependentSchemas` the value takes. Terms do not keep enough to tell (`items: true` leaves no
//! term, and a `const` evaluates nothing), so this is a second traversal of the schema's text.
//!
//! ```text
//! {"properties": {"a": {}}, "oneOf": [{"properties": {"b": {}}}, {"required": ["c"]}]}
//!
//! sure: a     possible: a, b     one branching, whose first branch evaluates b
//! ```

use std::collections::BTreeSet;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::cycle;
use super::documents::Result;
use super::keyword::{Draft, Keyword};
use super::term::{Term, TermId};
use super::traversal::{SchemaObject, Scoped, ScopedId, Translator};
use crate::error::Limit;

/// How many schemas deep the evaluator may go, all of them applied to one value.
const MAX_DEPTH: usize = 64;

/// Which of the two `unevaluated*` keywords is being translated.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Children {
    Properties,
    Items,
}

impl Children {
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
    pub branchings: Vec<Rc<Branching<'d>>>,
    /// The longest chain of schemas below this one.
    height: usize,
}

/// Branches of which at most one is taken.
pub struct Branching<'d> {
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
        self.branchings.extend(other.branchings.iter().cloned());
        self.height = self.height.max(other.height + 1);
    }

    fn add_branching(&mut self, branches: Vec<Branch<'d>>, is_exhaustive: bool) {
        if is_exhaustive {
            self.add_shared(&branches);
        }
        for branch in &branches {
            self.possible.add(&branch.evaluation.possible);
            self.height = self.height.max(branch.evaluation.height + 1);
        }
        if branches.iter().any(|branch| !self.sure.includes(&branch.evaluation.possible)) {
            self.branchings.push(Rc::new(Branching { branches, is_exhaustive }));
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
    translator: &mut Translator<'d, '_>,
    object: &SchemaObject<'d>,
    children: Children,
) -> Result<Evaluation<'d>> {
    Evaluator { translator, children, known: FxHashMap::default(), depth: 0 }.object(object)
}

struct Evaluator<'r, 'd, 'a> {
    translator: &'r mut Translator<'d, 'a>,
    children: Children,
    /// `None` marks the schemas on the path.
    known: FxHashMap<ScopedId, Option<Rc<Evaluation<'d>>>>,
    depth: usize,
}

impl<'d> Evaluator<'_, 'd, '_> {
    /// What a schema evaluates. Errors point at `user`, the keyword that applies it.
    fn schema(&mut self, at: Scoped<'d>, user: Scoped<'d>) -> Result<Rc<Evaluation<'d>>> {
        let evaluation = match self.known.get(&at.id()) {
            Some(Some(known)) => known.clone(),
            Some(None) => return Err(cycle::error(user.value().location())),
            None if self.depth >= MAX_DEPTH => return Err(user.value().past(Limit::SourceNesting)),
            None => self.first_visit(at)?,
        };
        if evaluation.height > MAX_DEPTH {
            return Err(user.value().past(Limit::SourceNesting));
        }
        self.translator
            .spend(3 * evaluation.possible.cost() + evaluation.branchings.len(), user)?;
        Ok(evaluation)
    }

    fn first_visit(&mut self, at: Scoped<'d>) -> Result<Rc<Evaluation<'d>>> {
        self.known.insert(at.id(), None);
        let object = self.translator.enter(at)?;
        self.depth += 1;
        // The translator shares this stack, and puts off what it has no room for.
        self.translator.depth += 1;
        let evaluation = Rc::new(if object.keywords.has(self.children.keyword()) {
            certain(Coverage { everything: true, ..Coverage::default() })
        } else {
            self.object(&object)?
        });
        self.translator.depth -= 1;
        self.depth -= 1;
        self.known.insert(at.id(), Some(evaluation.clone()));
        Ok(evaluation)
    }

    fn object(&mut self, object: &SchemaObject<'d>) -> Result<Evaluation<'d>> {
        let mut evaluation = certain(self.own_coverage(object)?);
        for (keyword, value) in object.keywords.iter() {
            let (at, sum) = (object.at.child(value), &mut evaluation);
            match keyword {
                _ if sum.sure.everything => break,
                Keyword::Ref | Keyword::DynamicRef | Keyword::RecursiveRef => {
                    self.reference(keyword, at, sum)
                }
                Keyword::AllOf => self.all_of(at, sum),
                Keyword::AnyOf | Keyword::OneOf => self.alternatives(keyword, at, sum),
                Keyword::If => self.conditional(object, at, sum),
                Keyword::DependentSchemas if self.children == Children::Properties => {
                    self.dependent_schemas(at, sum)
                }
                _ => Ok(()),
            }?;
        }
        Ok(evaluation)
    }

    fn own_coverage(&mut self, object: &SchemaObject<'d>) -> Result<Coverage<'d>> {
        let mut own = Coverage::default();
        match self.children {
            Children::Properties => {
                own.everything = object.keywords.has(Keyword::AdditionalProperties);
                own.names = object.keys_of(Keyword::Properties).collect();
                own.patterns = object.keys_of(Keyword::PatternProperties).collect();
            }
            Children::Items => {
                own.everything = object.keywords.rest_of_items().is_some();
                own.prefix =
                    object.keywords.tuple().map_or(0, |tuple| tuple.items().count() as u32);
                let contains = object.get(Keyword::Contains);
                if let Some(at) = contains.filter(|at| at.located.draft >= Draft::V2020) {
                    let item = self.translator.subschema(at)?;
                    own.everything |= item == TermId::ALWAYS;
                    own.contained.insert(item);
                }
            }
        }
        self.translator.spend(own.cost() + own.prefix as usize, object.at)?;
        Ok(own)
    }

    fn reference(
        &mut self,
        keyword: Keyword,
        at: Scoped<'d>,
        sum: &mut Evaluation<'d>,
    ) -> Result<()> {
        let target = self.translator.target(keyword, at)?;
        sum.add(&*self.schema(target, at)?);
        Ok(())
    }

    fn all_of(&mut self, list: Scoped<'d>, sum: &mut Evaluation<'d>) -> Result<()> {
        for part in list.value().items() {
            sum.add(&*self.schema(list.child(part), list.child(part))?);
        }
        Ok(())
    }

    fn alternatives(
        &mut self,
        keyword: Keyword,
        list: Scoped<'d>,
        sum: &mut Evaluation<'d>,
    ) -> Result<()> {
        let mut branches = Vec::new();
        for schema in list.value().items() {
            let at = list.child(schema);
            let term = self.translator.subschema(at)?;
            branches.push(Branch {
                guard: self.translator.terms.test(term),
                evaluation: self.schema(at, at)?,
            });
        }
        if keyword == Keyword::OneOf {
            sum.add_branching(branches, true);
        } else {
            sum.add_shared(&branches);
            for branch in branches {
                sum.add_branching(vec![branch], false);
            }
        }
        Ok(())
    }

    fn conditional(
        &mut self,
        object: &SchemaObject<'d>,
        at: Scoped<'d>,
        sum: &mut Evaluation<'d>,
    ) -> Result<()> {
        let (mut passed, mut failed) = (Evaluation::default(), Evaluation::default());
        for keyword in [Keyword::If, Keyword::Then, Keyword::Else] {
            let side = if keyword == Keyword::Else { &mut failed } else { &mut passed };
            if let Some(at) = object.get(keyword) {
                side.add(&*self.schema(at, at)?);
            }
        }
        let condition = self.translator.subschema(at)?;
        let passed =
            Branch { guard: self.translator.terms.test(condition), evaluation: Rc::new(passed) };
        let failed =
            Branch { guard: self.translator.terms.not(condition), evaluation: Rc::new(failed) };
        sum.add_branching(vec![passed, failed], true);
        Ok(())
    }

    fn dependent_schemas(&mut self, map: Scoped<'d>, sum: &mut Evaluation<'d>) -> Result<()> {
        for (key, schema) in map.value().entries() {
            let at = map.child(schema);
            let key = self.translator.text(key, at)?;
            let guard = self.translator.add(Term::Required([key].into()), at);
            sum.add_branching(vec![Branch { guard, evaluation: self.schema(at, at)? }], false);
        }
        Ok(())
    }
}

fn certain(coverage: Coverage<'_>) -> Evaluation<'_> {
    Evaluation { sure: coverage.clone(), possible: coverage, ..Evaluation::default() }
}
