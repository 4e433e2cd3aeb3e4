//! Makes and emits the `ConstraintWarning`s of `maskwright._warnings`.

use maskwright::{Warning, WarningKind};
use pyo3::prelude::*;

use crate::results::{self, Object};

const MODULE: &str = "maskwright._warnings";

pub fn objects<'py>(py: Python<'py>, warnings: &[Warning]) -> PyResult<Vec<Object<'py>>> {
    let module = py.import(MODULE)?;
    let object = |warning: &Warning| {
        let kind = match warning.kind {
            WarningKind::ToolLeftOut => "tool_left_out",
            WarningKind::IgnoredKeyword => "ignored_keyword",
            WarningKind::UnknownFormat => "unknown_format",
            WarningKind::Narrowed => "narrowed",
            WarningKind::TooMany => "too_many",
            _ => "reinterpreted",
        };
        // Details are attributes, not arguments, so that a warning can be pickled as it is.
        let object = module.call_method1("ConstraintWarning", (warning.to_string(),))?;
        object.setattr("kind", kind)?;
        object.setattr("location", results::location(py, &warning.location)?)?;
        object.setattr("message", &warning.message)?;
        Ok(object)
    };
    warnings.iter().map(object).collect()
}

/// Fails if the program's filters turn the warnings into errors.
pub fn emit(py: Python<'_>, warnings: &[Warning]) -> PyResult<()> {
    if !warnings.is_empty() {
        py.import(MODULE)?.call_method1("emit", (objects(py, warnings)?,))?;
    }
    Ok(())
}
