//! From a constraint to its machine. A vocabulary is needed only to look up the tokens that it names.

use crate::algebra::Languages;
use crate::compiler::CompilerOptions;
use crate::constraint::{Constraint, Part};
use crate::error::{CompileError, Location};
use crate::expand::expand;
use crate::grammar::{Rules, assemble};
use crate::limits::{Budget, Limits};
use crate::machine::Machine;
use crate::request::{self, RequestOptions};
use crate::schema::options::JsonOptions;
use crate::vocabulary::Vocabulary;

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
    pub(crate) limits: Limits,
    pub(crate) languages: Languages,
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
        self.check(&Constraint::json_schema(schema, options))
    }

    /// Checks the text of a request's `response_format` field.
    pub fn check_response_format(
        &self,
        response_format: &str,
        options: &JsonOptions,
    ) -> Result<(), CompileError> {
        self.check(&request::read_response_format(response_format, options, &self.limits)?)
    }

    /// Checks the JSON body of a request.
    pub fn check_request(&self, body: &str, options: &RequestOptions) -> Result<(), CompileError> {
        self.check(&request::read_body(body, options, &self.limits)?)
    }

    pub(crate) fn build_constraint(
        &self,
        constraint: &Constraint,
        vocabulary: Option<&Vocabulary>,
    ) -> Result<Machine, CompileError> {
        let mut whole = constraint;
        let mut place = Location::default();
        while let Part::At(inner, part) = &*whole.part {
            (place, whole) = (inner.clone().within(&place), part);
        }
        let budget = &mut Budget::new(self.limits.compile_work);
        let mut rules = Rules::new(&self.limits, &self.languages, budget);
        match &*whole.part {
            Part::Anything => Ok(Machine::Anything),
            Part::JsonSchema(schema, options) => rules
                .automaton(schema, options)
                .map(Machine::Json)
                .map_err(|error| error.within(&place)),
            _ => {
                let root = expand(constraint, &mut rules)?;
                assemble(rules, root, vocabulary).map(Machine::Grammar).map_err(|error| {
                    let is_placed = error.location() != Some(&Location::default());
                    if is_placed { error } else { error.within(&place) }
                })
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
