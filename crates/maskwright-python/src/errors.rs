//! Raises the library's errors as the exceptions of `maskwright._errors`.

use std::fmt::Display;

use maskwright::{CompileError, Location, MatchError, TokensError, VocabularyError};
use pyo3::prelude::*;

use crate::inputs::Token;
use crate::results::{self, Object, limit_name};

/// An error that has a Python exception.
pub trait Failure {
    fn exception<'py>(&self, py: Python<'py>) -> PyResult<Object<'py>>;
}

pub trait OrRaise<T> {
    fn or_raise(self, py: Python<'_>) -> PyResult<T>;
}

/// The refusal of a token that the caller gave, which may be no `u32`.
pub struct Refusal(pub MatchError, pub Token);

/// The rows of a batch that failed. There is at least one.
pub struct BatchError(pub Vec<(usize, MatchError)>);

impl<T, E: Failure> OrRaise<T> for Result<T, E> {
    #[inline]
    fn or_raise(self, py: Python<'_>) -> PyResult<T> {
        self.or_else(|error| Err(PyErr::from_value(error.exception(py)?)))
    }
}

impl Failure for VocabularyError {
    fn exception<'py>(&self, py: Python<'py>) -> PyResult<Object<'py>> {
        new(py, "VocabularyError", self)
    }
}

impl Failure for CompileError {
    fn exception<'py>(&self, py: Python<'py>) -> PyResult<Object<'py>> {
        let new = |class| new(py, class, self);
        let mut at = self.location().cloned();
        let exception = match self {
            Self::Syntax { document, line, column, .. } => {
                let at = at.insert(Location::default());
                at.document.clone_from(document);
                at.position = u32::try_from(*line).ok().zip(u32::try_from(*column).ok());
                new("MalformedJsonError")
            }
            Self::Invalid { .. } => new("InvalidConstraintError"),
            Self::DanglingReference { reference, .. } => {
                with(new("DanglingReferenceError"), "reference", reference)
            }
            Self::Unsupported { hint, .. } => with(new("UnsupportedError"), "hint", hint),
            Self::Unsatisfiable { .. } | Self::EndlessRule { .. } => new("UnsatisfiableError"),
            Self::LimitExceeded { limit, .. } => {
                with(new("CompileLimitError"), "limit", limit_name(*limit))
            }
            Self::Cancelled => new("CompileCancelledError"),
            _ => new("CompileError"),
        };
        with(exception, "location", at.map(|at| results::location(py, &at)).transpose()?)
    }
}

impl Failure for MatchError {
    fn exception<'py>(&self, py: Python<'py>) -> PyResult<Object<'py>> {
        let new = |class| new(py, class, self);
        match *self {
            Self::TokenRejected { token } => with(new("RejectedError"), "token", token),
            Self::BytesRejected { offset } => with(new("RejectedError"), "offset", offset),
            Self::BudgetTooSmall { needed, .. } => {
                with(new("BudgetTooSmallError"), "needed", needed)
            }
            Self::LimitExceeded(limit) => with(new("MatchLimitError"), "limit", limit_name(limit)),
            _ => new("MatchError"),
        }
    }
}

impl Failure for Refusal {
    fn exception<'py>(&self, py: Python<'py>) -> PyResult<Object<'py>> {
        match self {
            Self(MatchError::TokenOutOfRange { width, .. }, Token(token)) => {
                let message = format!("token {token} is out of range: the logits width is {width}");
                new(py, "MatchError", message)
            }
            Self(error, _) => error.exception(py),
        }
    }
}

impl Failure for (TokensError, &[Token]) {
    fn exception<'py>(&self, py: Python<'py>) -> PyResult<Object<'py>> {
        let (TokensError { position, cause }, tokens) = self;
        let exception = Refusal(cause.clone(), tokens[*position]).exception(py)?;
        let message = format!("at position {position} of the tokens: {exception}");
        with(with(Ok(exception), "args", (message,)), "position", position)
    }
}

impl Failure for BatchError {
    fn exception<'py>(&self, py: Python<'py>) -> PyResult<Object<'py>> {
        let errors = pyo3::types::PyDict::new(py);
        self.0.iter().try_for_each(|(row, error)| errors.set_item(row, error.exception(py)?))?;
        let ((row, first), count) = (&self.0[0], self.0.len());
        let message = format!("{count} row(s) failed, the first being row {row}: {first}");
        with(new(py, "BatchError", message), "errors", errors)
    }
}

pub fn new<'py>(py: Python<'py>, class: &str, message: impl Display) -> PyResult<Object<'py>> {
    py.import("maskwright._errors")?.call_method1(class, (message.to_string(),))
}

/// Details are attributes, not arguments, so that an exception can be pickled as it is.
fn with<'py>(
    exception: PyResult<Object<'py>>,
    name: &str,
    value: impl IntoPyObject<'py>,
) -> PyResult<Object<'py>> {
    exception.and_then(|exception| exception.setattr(name, value).map(|()| exception))
}
