//! Structural tags.

use crate::constraint::Constraint;
use crate::error::CompileError;
use crate::limits::Limits;
use crate::schema::options::JsonOptions;

pub fn read(
    _text: &str,
    _options: &JsonOptions,
    _limits: &Limits,
) -> Result<Constraint, CompileError> {
    todo!()
}
