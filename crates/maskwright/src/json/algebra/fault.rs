//! Why the schema at [`Algebra::at`](super::Algebra::at) is refused. Finding a pointer takes a
//! search, so a fault has no place until it is reported.

use crate::error::{CompileError, Limit, Location};
use crate::lexeme::string::PatternError;
use crate::support::OutOfFuel;

#[derive(Clone, Copy, Debug)]
pub enum Fault {
    OutOfFuel,
    TooDeep,
    InvalidPattern(PatternError),
    Unsupported { reason: &'static str, hint: &'static str },
    Unsatisfiable,
}

impl From<OutOfFuel> for Fault {
    fn from(_: OutOfFuel) -> Self {
        Self::OutOfFuel
    }
}

impl From<PatternError> for Fault {
    fn from(error: PatternError) -> Self {
        match error {
            PatternError::OutOfFuel => Self::OutOfFuel,
            PatternError::Unsupported { reason, hint } => Self::Unsupported { reason, hint },
            PatternError::Invalid { .. } => Self::InvalidPattern(error),
        }
    }
}

impl Fault {
    pub fn at(self, at: Location) -> CompileError {
        match self {
            Self::OutOfFuel => CompileError::LimitExceeded { limit: Limit::CompileWork, at },
            Self::TooDeep => CompileError::LimitExceeded { limit: Limit::SourceNesting, at },
            Self::InvalidPattern(error) => CompileError::Invalid { at, reason: error.to_string() },
            Self::Unsupported { reason, hint } => {
                CompileError::Unsupported { at, reason: reason.into(), hint: hint.into() }
            }
            Self::Unsatisfiable => CompileError::Unsatisfiable { at },
        }
    }
}
