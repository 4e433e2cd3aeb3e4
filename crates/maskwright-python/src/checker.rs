//! Verdicts without a vocabulary.

use maskwright::{
    CompileError, CompilerOptions, Constraint as Tree, JsonOptions, Limits, RequestOptions,
};
use pyo3::prelude::*;

use crate::cancellation::Cancellation;
use crate::constraint::Constraint;
use crate::errors::OrRaise;
use crate::inputs::{Json, Schema};
use crate::interpreter::release;
use crate::options::{Given, or_default};
use crate::results::Object;
use crate::warnings;

/// Tells whether a constraint compiles, without a vocabulary, so that a server can refuse it early.
///
/// A check raises the `CompileError` that a `GrammarCompiler` with the same limits would, and emits
/// the same `ConstraintWarning`s.
#[pyclass(frozen, module = "maskwright")]
pub struct GrammarChecker(maskwright::GrammarChecker);

#[pymethods]
impl GrammarChecker {
    #[new]
    #[pyo3(signature = (*, limits = None, pattern_cache_bytes = None))]
    fn new(limits: Option<Given<Limits>>, pattern_cache_bytes: Option<usize>) -> Self {
        let mut options = CompilerOptions::default();
        options.limits = or_default(limits);
        options.pattern_cache_bytes = pattern_cache_bytes.unwrap_or(options.pattern_cache_bytes);
        Self(maskwright::GrammarChecker::with_options(&options))
    }

    /// The same checker, with checks that `cancellation` stops. Make one for each request.
    fn with_cancellation(&self, cancellation: &Cancellation) -> Self {
        Self(self.0.with_cancellation(&cancellation.0))
    }

    /// Check any constraint. Only a compiler can tell whether the tokens that it names exist.
    fn check(&self, py: Python<'_>, constraint: &Constraint) -> PyResult<()> {
        self.check_made(py, || Ok(constraint.0.clone()))
    }

    /// Check any constraint, and return its warnings in place of emitting them.
    fn warnings<'py>(
        &self,
        py: Python<'py>,
        constraint: &Constraint,
    ) -> PyResult<Vec<Object<'py>>> {
        warnings::objects(py, &release(py, || self.0.warnings(&constraint.0)).or_raise(py)?)
    }

    /// Check a JSON Schema: text, a dict, a Pydantic model or a `TypeAdapter`.
    #[pyo3(signature = (schema, options = None))]
    fn check_json_schema(
        &self,
        py: Python<'_>,
        schema: Schema,
        options: Option<Given<JsonOptions>>,
    ) -> PyResult<()> {
        self.check_made(py, || Ok(Tree::json_schema(&schema.0, &or_default(options))))
    }

    /// Check a request's `response_format` field, as text or a dict.
    #[pyo3(signature = (response_format, options = None))]
    fn check_response_format(
        &self,
        py: Python<'_>,
        response_format: Json,
        options: Option<Given<JsonOptions>>,
    ) -> PyResult<()> {
        let options = or_default(options);
        self.check_made(py, || self.0.read_response_format(&response_format.0, &options))
    }

    /// Check the body of a request, as text or a dict.
    #[pyo3(signature = (body, options = None))]
    fn check_request(
        &self,
        py: Python<'_>,
        body: Json,
        options: Option<Given<RequestOptions>>,
    ) -> PyResult<()> {
        self.check_made(py, || self.0.read_request(&body.0, &or_default(options)))
    }

    /// Like `Constraint.from_request`, but within this checker's limits.
    #[pyo3(signature = (body, options = None))]
    fn read_request(
        &self,
        py: Python<'_>,
        body: Json,
        options: Option<Given<RequestOptions>>,
    ) -> PyResult<Constraint> {
        let read = release(py, || self.0.read_request(&body.0, &or_default(options)));
        read.map(Constraint).or_raise(py)
    }
}

impl GrammarChecker {
    fn check_made(
        &self,
        py: Python<'_>,
        make: impl FnOnce() -> Result<Tree, CompileError> + Send,
    ) -> PyResult<()> {
        warnings::emit(py, &release(py, || self.0.warnings(&make()?)).or_raise(py)?)
    }
}
