//! The traversal of a schema and of all that it refers to.
//!
//! Each subschema is translated once, and its term is used directly wherever it is needed. A
//! [`Term::Reference`] stands in only for a schema that is still being translated, which is
//! recursion, or for one so deep that it is put off until the stack has unwound.
//!
//! ```text
//! {"items": {"$ref": "#"}}   ->   t2 = Reference d0    t3 = Items t2    d0 is defined as t3
//! ```

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::cycle;
use super::documents::{Documents, Located, Result, spend};
use super::keyword::Keyword;
use super::keyword_list::Keywords;
use super::reference::{DynamicScope, Resolver};
use super::term::{LocationId, Sharing, Term, TermId, Terms};
use crate::constraint::JsonOptions;
use crate::error::WarningKind;
use crate::json::kinds::Kinds;
use crate::support::Fuel;
use crate::support::json_tree::{Shape, Value};

/// How many schemas may be open on the stack at once.
const MAX_DEPTH: usize = 24;

pub struct Translation {
    pub terms: Terms,
    pub root: TermId,
    pub warnings: Vec<UnlocatedWarning>,
}

/// A warning whose JSON Pointer is not yet worked out.
pub struct UnlocatedWarning {
    pub location: LocationId,
    pub kind: WarningKind,
    pub message: String,
}

pub fn translate<'d>(
    documents: &'d Documents,
    root: Located<'d>,
    options: &JsonOptions,
    sharing: Sharing,
    fuel: &'d mut Fuel,
) -> Result<Translation> {
    let mut translator = Translator {
        terms: Terms::new(sharing),
        openapi: options.openapi,
        fuel,
        resolver: Resolver::new(documents, root),
        statuses: FxHashMap::default(),
        postponed: Vec::new(),
        references: Vec::new(),
        warnings: Vec::new(),
        depth: 0,
    };
    let at = Scoped { located: root, scope: DynamicScope::default(), last_resource: None };
    let root = translator.schema(at, root)?;
    while let Some(at) = translator.postponed.pop() {
        translator.translate_object(at)?;
    }
    match cycle::find(&translator.terms, &translator.references) {
        Some(reference) => {
            Err(cycle::error(documents.locate(translator.terms.location(reference))))
        }
        None => Ok(Translation { terms: translator.terms, root, warnings: translator.warnings }),
    }
}

/// The state of the traversal. The files that give keywords their meaning add methods to it.
pub struct Translator<'d, 'a> {
    pub terms: Terms,
    pub openapi: bool,
    fuel: &'d mut Fuel,
    resolver: Resolver<'d, 'a>,
    statuses: FxHashMap<ScopedId, Status>,
    /// The schemas that were too deep for the stack when they were met.
    postponed: Vec<Scoped<'d>>,
    /// Each [`Term::Reference`] that was made.
    references: Vec<TermId>,
    warnings: Vec<UnlocatedWarning>,
    /// How many schemas are open on the stack.
    pub depth: usize,
}

#[derive(Clone, Copy)]
enum Status {
    Open,
    /// Not finished, and this reference stands for it.
    Declared(TermId),
    Done(TermId),
}

/// A value of the schema, with the dynamic scope in which it was reached. Only `$dynamicRef` and
/// `$recursiveRef` can give one value different terms in different scopes.
#[derive(Clone, Copy)]
pub struct Scoped<'d> {
    pub located: Located<'d>,
    scope: DynamicScope,
    /// The resource whose anchors were last added to the scope.
    last_resource: Option<LocationId>,
}

pub type ScopedId = (LocationId, DynamicScope);

impl<'d> Scoped<'d> {
    pub fn child(self, value: Value<'d>) -> Self {
        Self { located: self.located.child(value), ..self }
    }

    pub fn id(self) -> ScopedId {
        (self.located.id(), self.scope)
    }

    pub fn value(self) -> Value<'d> {
        self.located.value
    }
}

/// A schema that is an object, with the keywords that count in it.
pub struct SchemaObject<'d> {
    pub at: Scoped<'d>,
    pub keywords: Keywords<'d>,
}

impl<'d> SchemaObject<'d> {
    pub fn get(&self, keyword: Keyword) -> Option<Scoped<'d>> {
        self.keywords.get(keyword).map(|value| self.at.child(value))
    }

    /// The keys of the object that is the keyword's value.
    pub fn keys_of(&self, keyword: Keyword) -> impl Iterator<Item = &'d str> {
        self.keywords.get(keyword).into_iter().flat_map(Value::entries).map(|(key, _)| key)
    }
}

impl<'d> Translator<'d, '_> {
    pub fn subschema(&mut self, at: Scoped<'d>) -> Result<TermId> {
        self.schema(at, at.located)
    }

    pub fn referenced_schema(&mut self, keyword: Keyword, reference: Scoped<'d>) -> Result<TermId> {
        let target = self.target(keyword, reference)?;
        self.schema(target, reference.located)
    }

    /// The schema that a `$ref`, `$dynamicRef` or `$recursiveRef` leads to.
    pub fn target(&mut self, keyword: Keyword, reference: Scoped<'d>) -> Result<Scoped<'d>> {
        let located =
            self.resolver.resolve(keyword, reference.located, reference.scope, self.fuel)?;
        Ok(Scoped { located, ..reference })
    }

    /// Gathers an object's keywords, and adds the anchors of its resource to the dynamic scope.
    pub fn enter(&mut self, mut at: Scoped<'d>) -> Result<SchemaObject<'d>> {
        let keywords = at.located.enter()?;
        // Parsing paid for one pass over the text, but each further scope makes another.
        let rereading = if at.scope == DynamicScope::default() { 0 } else { at.value().size() / 8 };
        self.spend(20 + keywords.cost + rereading, at)?;
        if at.last_resource != Some(at.located.resource_id()) {
            at.scope = self.resolver.extend_scope(at.scope, at.located, self.fuel)?;
            at.last_resource = Some(at.located.resource_id());
        }
        Ok(SchemaObject { at, keywords })
    }

    /// The term of a schema. `user` is what refers to it, or else the schema itself.
    fn schema(&mut self, at: Scoped<'d>, user: Located) -> Result<TermId> {
        match at.value().shape() {
            Shape::Boolean(true) => return Ok(TermId::ALWAYS),
            Shape::Boolean(false) => return Ok(self.add(Term::Kinds(Kinds::NONE), at)),
            Shape::Object => {}
            _ => return Err(at.value().expected("a schema (an object or a boolean)")),
        }
        match self.statuses.get(&at.id()) {
            Some(&(Status::Done(term) | Status::Declared(term))) => return Ok(term),
            Some(Status::Open) => {}
            None if self.depth >= MAX_DEPTH => self.postponed.push(at),
            None => {
                self.statuses.insert(at.id(), Status::Open);
                return self.translate_object(at);
            }
        }
        let reference = self.terms.declare(user.id());
        self.references.push(reference);
        self.statuses.insert(at.id(), Status::Declared(reference));
        Ok(reference)
    }

    fn translate_object(&mut self, at: Scoped<'d>) -> Result<TermId> {
        let object = self.enter(at)?;
        if object.keywords.needs_lint {
            self.lint(&object)?;
        }
        self.depth += 1;
        let term = self.translate(&object)?;
        self.depth -= 1;
        if let Some(Status::Declared(reference)) = self.statuses.insert(at.id(), Status::Done(term))
        {
            self.terms.define(reference, term);
        }
        Ok(term)
    }

    pub fn spend(&mut self, units: usize, at: Scoped) -> Result<()> {
        spend(self.fuel, units, at.value())
    }

    pub fn warn(&mut self, kind: WarningKind, at: Scoped, message: String) -> Result<()> {
        self.spend(30, at)?;
        self.warnings.push(UnlocatedWarning { location: at.located.id(), kind, message });
        Ok(())
    }

    pub fn add(&mut self, term: Term, at: Scoped) -> TermId {
        self.terms.add(term, at.located.id())
    }

    pub fn all(&mut self, parts: &[TermId], at: Scoped) -> Result<TermId> {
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
        self.spend(2 * parts.iter().map(width).sum::<usize>(), at)?;
        Ok(self.terms.all(parts, at.located.id()))
    }

    /// A part that always holds does not absorb the others, which may still declare keys.
    pub fn any(&mut self, parts: &[TermId], at: Scoped) -> TermId {
        let possible = parts.iter().copied().filter(|&part| part != TermId::NEVER);
        let distinct: IndexSet<_, FxBuildHasher> = possible.collect();
        match distinct.len() {
            0 => TermId::NEVER,
            1 => distinct[0],
            _ => self.add(Term::Any(distinct.into_iter().collect()), at),
        }
    }
}
