//! From a constraint's text to its automaton. No vocabulary is involved.

use crate::algebra::Languages;
use crate::compiler::CompilerOptions;
use crate::constraint::{Constraint, Part};
use crate::error::{CompileError, Location};
use crate::expand::expand;
use crate::grammar::{Rules, assemble};
use crate::limits::{Budget, Limits};
use crate::lower::lower;
use crate::machine::Machine;
use crate::schema::options::JsonOptions;
use crate::vocabulary::Vocabulary;
use crate::{request, schema};

/// Tells whether a constraint compiles, without a vocabulary, so that a server's front end can
/// refuse a request early. It agrees with every [`GrammarCompiler`](crate::GrammarCompiler) that has
/// the same [`Limits`].
///
/// ```
/// use maskwright::{GrammarChecker, JsonOptions};
///
/// let schema = r#"{"properties": {"age": {"type": "int"}}}"#;
/// let error = GrammarChecker::new().check_json_schema(schema, &JsonOptions::default()).unwrap_err();
/// assert_eq!(error.location().unwrap().pointer, "/properties/age/type");
/// ```
pub struct GrammarChecker {
    limits: Limits,
    pub(crate) languages: Languages,
}

/// What a constraint's text is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Source {
    JsonSchema,
    ResponseFormat,
}

impl GrammarChecker {
    /// A checker with the default options.
    pub fn new() -> Self {
        Self::with_options(&CompilerOptions::default())
    }

    /// A checker with the limits and the pattern cache's size of `options`.
    pub fn with_options(options: &CompilerOptions) -> Self {
        Self { limits: options.limits, languages: Languages::new(options.pattern_cache_bytes) }
    }

    /// Checks any constraint. Only a compiler can tell whether the tokens that it names exist.
    pub fn check(&self, constraint: &Constraint) -> Result<(), CompileError> {
        self.build_constraint(constraint, None).map(drop)
    }

    /// Checks the text of a JSON Schema.
    pub fn check_json_schema(
        &self,
        schema: &str,
        options: &JsonOptions,
    ) -> Result<(), CompileError> {
        self.build(Source::JsonSchema, schema, options).map(drop)
    }

    /// Checks the text of a request's `response_format` field.
    pub fn check_response_format(
        &self,
        response_format: &str,
        options: &JsonOptions,
    ) -> Result<(), CompileError> {
        self.build(Source::ResponseFormat, response_format, options).map(drop)
    }

    pub(crate) fn build(
        &self,
        source: Source,
        text: &str,
        options: &JsonOptions,
    ) -> Result<Machine, CompileError> {
        let limits = self.limits.of_source();
        let budget = &mut Budget::new(self.limits.compile_work);
        let schema = match source {
            Source::JsonSchema => Some(schema::read(text, options, limits, budget)?),
            Source::ResponseFormat => request::read_response_format(text, options, limits, budget)?,
        };
        let lower = |schema| lower(schema, options, &self.limits, &self.languages, budget);
        Ok(schema.map(lower).transpose()?.map_or(Machine::Anything, Machine::Json))
    }

    pub(crate) fn build_constraint(
        &self,
        constraint: &Constraint,
        vocabulary: Option<&Vocabulary>,
    ) -> Result<Machine, CompileError> {
        let mut whole = constraint;
        let mut place = Location::default();
        while let Part::At(inner, part) = &*whole.0 {
            (place, whole) = (inner.clone().within(&place), part);
        }
        let budget = &mut Budget::new(self.limits.compile_work);
        let mut rules = Rules::new(&self.limits, &self.languages, budget);
        match &*whole.0 {
            Part::Anything => Ok(Machine::Anything),
            Part::JsonSchema(schema, options) => rules
                .automaton(schema, options)
                .map(Machine::Json)
                .map_err(|error| error.within(&place)),
            _ => {
                let root = expand(constraint, &mut rules)?;
                assemble(rules, root, vocabulary).map(Machine::Grammar)
            }
        }
    }
}

impl Default for GrammarChecker {
    fn default() -> Self {
        Self::new()
    }
}

impl std::fmt::Debug for GrammarChecker {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("GrammarChecker").field("limits", &self.limits).finish_non_exhaustive()
    }
}
