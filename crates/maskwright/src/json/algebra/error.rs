//! An error whose location is not attached yet. That is `Algebra::at`, whose JSON Pointer takes a
//! search, and the errors of speculative work are dropped.

use crate::error::{CompileError, Limit, Location};
use crate::lexeme::string::PatternError;
use crate::support::OutOfFuel;

pub type Result<T> = std::result::Result<T, UnlocatedError>;

#[derive(Clone, Copy, Debug)]
pub enum UnlocatedError {
    OutOfFuel,
    TooDeep,
    InvalidPattern { offset: usize, reason: &'static str },
    Unsupported { reason: &'static str, hint: &'static str },
    Unsatisfiable,
}

impl From<OutOfFuel> for UnlocatedError {
    fn from(_: OutOfFuel) -> Self {
        Self::OutOfFuel
    }
}

impl From<PatternError> for UnlocatedError {
    fn from(error: PatternError) -> Self {
        match error {
            PatternError::OutOfFuel => Self::OutOfFuel,
            PatternError::Unsupported { reason, hint, .. } => Self::Unsupported { reason, hint },
            PatternError::TooDeep { .. } => Self::Unsupported {
                reason: "groups nest more than 64 deep",
                hint: "flatten the pattern",
            },
            PatternError::Invalid { offset, reason } => Self::InvalidPattern { offset, reason },
        }
    }
}

impl UnlocatedError {
    pub fn at(self, at: Location) -> CompileError {
        match self {
            Self::OutOfFuel => CompileError::LimitExceeded { limit: Limit::CompileWork, at },
            Self::TooDeep => CompileError::LimitExceeded { limit: Limit::SourceNesting, at },
            Self::InvalidPattern { offset, reason } => {
                CompileError::Invalid { at, reason: format!("{reason} at byte {offset}") }
            }
            Self::Unsupported { reason, hint } => {
                CompileError::Unsupported { at, reason: reason.into(), hint: hint.into() }
            }
            Self::Unsatisfiable => CompileError::Unsatisfiable { at },
        }
    }
}
