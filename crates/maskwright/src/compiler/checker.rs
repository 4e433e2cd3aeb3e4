//! From a constraint to its machine. A vocabulary is needed only to look up the tokens that it names.

use std::sync::Arc;

use super::CompilerOptions;
use crate::constraint::request::{self, RequestOptions};
use crate::constraint::{Constraint, JsonOptions, Part};
use crate::error::{CompileError, Limit, Limits, Result, Warning, Warnings};
use crate::lexeme::string::Languages;
use crate::machine::Machine;
use crate::support::{Cancellation, Fuel};
use crate::vocabulary::Vocabulary;
use crate::{grammar, json};

/// Tells whether a constraint compiles, without a vocabulary, so that a server's front end can
/// refuse a request early. It agrees with every [`GrammarCompiler`](crate::GrammarCompiler) that has
/// the same [`Limits`]. Its clones share its cache.
///
/// ```
/// use maskwright::{GrammarChecker, JsonOptions};
///
/// let schema = r#"{"properties": {"age": {"type": "whole"}}}"#;
/// let error = GrammarChecker::new().check_json_schema(schema, &JsonOptions::default()).unwrap_err();
/// assert_eq!(error.location().unwrap().pointer, "/properties/age/type");
/// ```
#[derive(Clone)]
pub struct GrammarChecker {
    pub(super) limits: Limits,
    pub(super) languages: Arc<Languages>,
    pub(super) cancellation: Cancellation,
}

pub(super) struct Built {
    pub machine: Machine,
    /// The bytes that the machine keeps alive.
    pub memory: usize,
    pub warnings: Vec<Warning>,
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
    pub fn check(&self, constraint: &Constraint) -> Result<()> {
        self.build_machine(constraint, None).map(drop)
    }

    /// Checks any constraint, and gives the warnings that its compiled grammar would have.
    pub fn warnings(&self, constraint: &Constraint) -> Result<Vec<Warning>> {
        Ok(self.build_machine(constraint, None)?.warnings)
    }

    /// Checks the text of a JSON Schema.
    pub fn check_json_schema(&self, schema: &str, options: &JsonOptions) -> Result<()> {
        self.check(&Constraint::json_schema(schema, options))
    }

    /// Checks the text of a request's `response_format` field.
    pub fn check_response_format(
        &self,
        response_format: &str,
        options: &JsonOptions,
    ) -> Result<()> {
        self.check(&self.read_response_format(response_format, options)?)
    }

    /// Checks the JSON body of a request.
    pub fn check_request(&self, body: &str, options: &RequestOptions) -> Result<()> {
        self.check(&self.read_request(body, options)?)
    }

    /// Like [`Constraint::from_request`], but within this checker's limits.
    pub fn read_request(&self, body: &str, options: &RequestOptions) -> Result<Constraint> {
        self.cancellation.check()?;
        request::read_body(body, options, &self.limits)
    }

    /// The constraint of a request's `response_format` field.
    pub fn read_response_format(
        &self,
        response_format: &str,
        options: &JsonOptions,
    ) -> Result<Constraint> {
        self.cancellation.check()?;
        request::read_response_format(response_format, options, &self.limits)
    }

    pub(super) fn build_machine(
        &self,
        constraint: &Constraint,
        vocabulary: Option<&Vocabulary>,
    ) -> Result<Built> {
        self.cancellation.check()?;
        let fuel = &mut Fuel::cancellable(self.limits.compile_work, &self.cancellation);
        let (limits, languages) = (&self.limits, &*self.languages);
        let mut warnings = Warnings::default();
        let (whole, at) =
            constraint.unwrapped(|more, at| warnings.extend(more.iter().cloned(), at));
        let machine = match &*whole.part {
            Part::Anything => Ok(Machine::Anything),
            Part::JsonSchema(schema, options) => {
                let source = json::Source { schema, options, spellable: &json::Spellable::ALL };
                let languages =
                    json::LanguageMemo { cache: languages, paid: &mut Default::default() };
                json::compile(source, limits, languages, fuel, &mut warnings, &at)
                    .map(|automaton| Machine::Json(automaton.into()))
                    .map_err(|error| error.within(&at))
            }
            _ => grammar::compile(whole, vocabulary, limits, languages, fuel, &mut warnings, &at)
                .map(|parser| Machine::Grammar(parser.into())),
        };
        // A cancellation drains the fuel, so whatever came of it says nothing of the constraint.
        self.cancellation.check()?;
        let machine = machine?;
        let memory = machine.memory();
        if memory > self.limits.automaton_memory {
            return Err(CompileError::LimitExceeded { limit: Limit::AutomatonMemory, at });
        }
        Ok(Built { machine, memory, warnings: warnings.into_vec() })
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
