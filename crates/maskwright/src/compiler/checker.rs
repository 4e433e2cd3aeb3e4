//! From a constraint to its machine. A vocabulary is needed only to look up the tokens that it names.

use std::sync::Arc;

use super::CompilerOptions;
use crate::constraint::{Constraint, Part};
use crate::error::{CompileError, Location};
use crate::expand::expand;
use crate::grammar::{Rules, assemble};
use crate::json::JsonOptions;
use crate::limits::{Limit, Limits};
use crate::machine::Machine;
use crate::request::{self, RequestOptions};
use crate::text::Languages;
use crate::vocabulary::Vocabulary;
use crate::work::{Cancellation, Fuel};

/// Tells whether a constraint compiles, without a vocabulary, so that a server's front end can
/// refuse a request early. It agrees with every [`GrammarCompiler`](crate::GrammarCompiler) that has
/// the same [`Limits`]. Its clones share its cache.
///
/// ```
/// use maskwright::{GrammarChecker, JsonOptions};
///
/// let schema = r#"{"properties": {"age": {"type": "int"}}}"#;
/// let error = GrammarChecker::new().check_json_schema(schema, &JsonOptions::default()).unwrap_err();
/// assert_eq!(error.location().unwrap().pointer, "/properties/age/type");
/// ```
#[derive(Clone)]
pub struct GrammarChecker {
    pub(super) limits: Limits,
    pub(super) languages: Arc<Languages>,
    pub(super) cancellation: Cancellation,
}

impl GrammarChecker {
    /// A checker with the default options.
    pub fn new() -> Self {
        Self::with_options(&CompilerOptions::default())
    }

    /// A checker with the limits and the pattern cache's size of `options`.
    pub fn with_options(options: &CompilerOptions) -> Self {
        let languages = Arc::new(Languages::new(options.pattern_cache_bytes));
        Self { limits: options.limits, languages, cancellation: Cancellation::NEVER }
    }

    /// The same checker, with checks that `cancellation` stops. It is cheap, so make one for each
    /// request.
    pub fn with_cancellation(&self, cancellation: &Cancellation) -> Self {
        Self { cancellation: cancellation.clone(), ..self.clone() }
    }

    /// Checks any constraint. Only a compiler can tell whether the tokens that it names exist.
    pub fn check(&self, constraint: &Constraint) -> Result<(), CompileError> {
        self.build_machine(constraint, None).map(drop)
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
        self.check(&self.read_response_format(response_format, options)?)
    }

    /// Checks the JSON body of a request.
    pub fn check_request(&self, body: &str, options: &RequestOptions) -> Result<(), CompileError> {
        self.check(&self.read_request(body, options)?)
    }

    /// Like [`Constraint::from_request`], but within this checker's limits.
    pub fn read_request(
        &self,
        body: &str,
        options: &RequestOptions,
    ) -> Result<Constraint, CompileError> {
        self.cancellation.check()?;
        request::read_body(body, options, &self.limits)
    }

    pub(super) fn read_response_format(
        &self,
        response_format: &str,
        options: &JsonOptions,
    ) -> Result<Constraint, CompileError> {
        self.cancellation.check()?;
        request::read_response_format(response_format, options, &self.limits)
    }

    /// The machine, and the bytes that it keeps alive.
    pub(super) fn build_machine(
        &self,
        constraint: &Constraint,
        vocabulary: Option<&Vocabulary>,
    ) -> Result<(Machine, usize), CompileError> {
        self.cancellation.check()?;
        let (whole, place) = constraint.unplaced();
        let fuel = &mut Fuel::cancellable(self.limits.compile_work, &self.cancellation);
        let mut rules = Rules::new(&self.limits, &self.languages, fuel);
        let machine = match &*whole.part {
            Part::Anything => Ok(Machine::Anything),
            Part::JsonSchema(schema, options) => rules
                .automaton(schema, options)
                .map(Machine::Json)
                .map_err(|error| error.within(&place)),
            _ => expand(constraint, &mut rules).and_then(|root| {
                assemble(rules, root, vocabulary).map(Machine::Grammar).map_err(|error| {
                    let is_placed = error.location() != Some(&Location::default());
                    if is_placed { error } else { error.within(&place) }
                })
            }),
        };
        // A cancellation drains the fuel, so whatever came of it says nothing of the constraint.
        self.cancellation.check()?;
        let machine = machine?;
        let memory = machine.memory();
        if memory > self.limits.automaton_memory {
            return Err(CompileError::LimitExceeded { limit: Limit::AutomatonMemory, at: place });
        }
        Ok((machine, memory))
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
