//! The walk over a schema and all that it refers to.
//!
//! Each subschema is read once, and its term is used directly wherever it is needed. A
//! [`Term::Reference`] stands in only for a schema that is still being read, which is recursion, or
//! for one so deep that it is put off until the stack has unwound.

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::keyword::{Keyword, Keywords};
use super::place::{Place, PlaceId, Places, spend};
use super::reference::{Resolver, Scope};
use super::term::{Sharing, Term, TermId, Terms};
use super::{Formula, Remark, Result, cycle, lenient};
use crate::constraint::JsonOptions;
use crate::error::WarningKind;
use crate::json::kinds::Kinds;
use crate::support::Fuel;
use crate::support::json_tree::{Shape, Value};

/// How many schemas may be open on the stack at once.
const MAX_DEPTH: usize = 24;

pub fn read<'d>(
    places: &'d Places,
    root: Place<'d>,
    options: &JsonOptions,
    sharing: Sharing,
    fuel: &'d mut Fuel,
) -> Result<Formula> {
    if root.is_lenient {
        lenient::refuse_wrapper(root.value, &Keywords::of(root.value, true)?)?;
    }
    let mut reader = Reader {
        terms: Terms::new(sharing),
        openapi: options.openapi,
        fuel,
        resolver: Resolver::new(places, root),
        progress: FxHashMap::default(),
        postponed: Vec::new(),
        references: Vec::new(),
        remarks: Vec::new(),
        depth: 0,
    };
    let root = reader.schema(Site { place: root, scope: Scope::default(), bound: None }, root)?;
    while let Some(site) = reader.postponed.pop() {
        reader.read_object(site)?;
    }
    match cycle::find(&reader.terms, &reader.references) {
        Some(reference) => Err(cycle::error(places.locate(reader.terms.origin(reference)))),
        None => Ok(Formula { terms: reader.terms, root, remarks: reader.remarks }),
    }
}

pub struct Reader<'d, 'a> {
    pub terms: Terms,
    pub openapi: bool,
    fuel: &'d mut Fuel,
    resolver: Resolver<'d, 'a>,
    progress: FxHashMap<SiteId, Progress>,
    postponed: Vec<Site<'d>>,
    references: Vec<TermId>,
    remarks: Vec<Remark>,
    pub depth: usize,
}

#[derive(Clone, Copy)]
enum Progress {
    Reading,
    /// Not finished, and this reference stands for it.
    Declared(TermId),
    Read(TermId),
}

/// A place, as reached in one dynamic scope.
#[derive(Clone, Copy)]
pub struct Site<'d> {
    pub place: Place<'d>,
    scope: Scope,
    /// The resource whose anchors were last added to the scope.
    bound: Option<PlaceId>,
}

pub type SiteId = (PlaceId, Scope);

impl<'d> Site<'d> {
    pub fn at(self, value: Value<'d>) -> Self {
        Self { place: self.place.at(value), ..self }
    }

    pub fn id(self) -> SiteId {
        (self.place.id(), self.scope)
    }

    pub fn value(self) -> Value<'d> {
        self.place.value
    }
}

/// A schema object that has been entered.
pub struct Object<'d> {
    pub site: Site<'d>,
    pub keywords: Keywords<'d>,
}

impl<'d> Object<'d> {
    pub fn get(&self, keyword: Keyword) -> Option<Site<'d>> {
        self.keywords.get(keyword).map(|value| self.site.at(value))
    }

    /// The keys of the object that is the keyword's value.
    pub fn keys_of(&self, keyword: Keyword) -> impl Iterator<Item = &'d str> {
        self.keywords.get(keyword).into_iter().flat_map(Value::entries).map(|(key, _)| key)
    }
}

impl<'d> Reader<'d, '_> {
    pub fn subschema(&mut self, site: Site<'d>) -> Result<TermId> {
        self.schema(site, site.place)
    }

    pub fn referenced_schema(&mut self, keyword: Keyword, reference: Site<'d>) -> Result<TermId> {
        let target = self.target(keyword, reference)?;
        self.schema(target, reference.place)
    }

    pub fn target(&mut self, keyword: Keyword, reference: Site<'d>) -> Result<Site<'d>> {
        let place = self.resolver.resolve(keyword, reference.place, reference.scope, self.fuel)?;
        Ok(Site { place, ..reference })
    }

    pub fn enter(&mut self, mut site: Site<'d>) -> Result<Object<'d>> {
        let keywords = site.place.enter()?;
        // Parsing paid for one pass over the text, but each further scope makes another.
        let rereading = if site.scope == Scope::default() { 0 } else { site.value().size() / 8 };
        self.spend(20 + keywords.cost + rereading, site)?;
        if site.bound != Some(site.place.resource_id()) {
            site.scope = self.resolver.widen(site.scope, site.place, self.fuel)?;
            site.bound = Some(site.place.resource_id());
        }
        Ok(Object { site, keywords })
    }

    /// The term of the schema at `site`, which is wanted at the place `user`.
    fn schema(&mut self, site: Site<'d>, user: Place) -> Result<TermId> {
        match site.value().shape() {
            Shape::Boolean(true) => return Ok(TermId::ALWAYS),
            Shape::Boolean(false) => return Ok(self.add(Term::Kinds(Kinds::NONE), site)),
            Shape::Object => {}
            _ => return Err(site.value().expected("a schema (an object or a boolean)")),
        }
        match self.progress.get(&site.id()) {
            Some(&(Progress::Read(term) | Progress::Declared(term))) => return Ok(term),
            Some(Progress::Reading) => {}
            None if self.depth >= MAX_DEPTH => self.postponed.push(site),
            None => {
                self.progress.insert(site.id(), Progress::Reading);
                return self.read_object(site);
            }
        }
        let reference = self.terms.declare(user.origin());
        self.references.push(reference);
        self.progress.insert(site.id(), Progress::Declared(reference));
        Ok(reference)
    }

    fn read_object(&mut self, site: Site<'d>) -> Result<TermId> {
        let object = self.enter(site)?;
        if object.keywords.is_untidy {
            self.lint(&object)?;
        }
        self.depth += 1;
        let term = self.translate(&object)?;
        self.depth -= 1;
        if let Some(Progress::Declared(reference)) =
            self.progress.insert(site.id(), Progress::Read(term))
        {
            self.terms.define(reference, term);
        }
        Ok(term)
    }

    pub fn spend(&mut self, units: usize, site: Site) -> Result<()> {
        spend(self.fuel, units, site.value())
    }

    pub fn warn(&mut self, kind: WarningKind, site: Site, message: String) -> Result<()> {
        self.spend(30, site)?;
        self.remarks.push(Remark { origin: site.place.origin(), kind, message });
        Ok(())
    }

    pub fn add(&mut self, term: Term, site: Site) -> TermId {
        self.terms.add(term, site.place.origin())
    }

    pub fn all(&mut self, parts: &[TermId], site: Site) -> Result<TermId> {
        match *parts {
            [] => return Ok(TermId::ALWAYS),
            [only] => return Ok(only),
            _ => {}
        }
        // Conjunctions are flattened, so a long chain of them is quadratic.
        let width = |&part| match self.terms.get(part) {
            Term::All(inner) => inner.len(),
            _ => 1,
        };
        self.spend(2 * parts.iter().map(width).sum::<usize>(), site)?;
        Ok(self.terms.all(parts, site.place.origin()))
    }

    /// A part that always holds does not absorb the others, which may still declare keys.
    pub fn any(&mut self, parts: &[TermId], site: Site) -> TermId {
        let possible = parts.iter().copied().filter(|&part| part != TermId::NEVER);
        let distinct: IndexSet<_, FxBuildHasher> = possible.collect();
        match distinct.len() {
            0 => TermId::NEVER,
            1 => distinct[0],
            _ => self.add(Term::Any(distinct.into_iter().collect()), site),
        }
    }
}
