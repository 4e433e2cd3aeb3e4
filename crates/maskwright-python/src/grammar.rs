//! A compiled constraint.

use pyo3::prelude::*;

use crate::results::Object;
use crate::vocabulary::Vocabulary;
use crate::warnings;

/// A constraint, compiled for one vocabulary. Any number of matchers and threads may share it.
#[pyclass(frozen, module = "maskwright")]
pub struct CompiledGrammar(pub maskwright::CompiledGrammar);

#[pymethods]
impl CompiledGrammar {
    /// The vocabulary that masks are made for.
    #[getter]
    fn vocabulary(&self) -> Vocabulary {
        Vocabulary(self.0.vocabulary().clone())
    }

    /// Where the constraint was read otherwise than it was written, and what in it has no effect.
    #[getter]
    fn warnings<'py>(&self, py: Python<'py>) -> PyResult<Vec<Object<'py>>> {
        warnings::objects(py, self.0.warnings())
    }

    /// Whether it allows any text, so that an engine can do without masks.
    fn is_unconstrained(&self) -> bool {
        self.0.is_unconstrained()
    }

    /// Whether it has a JSON Schema anywhere. If not, its matchers give no JSON events.
    fn has_json(&self) -> bool {
        self.0.has_json()
    }

    fn __copy__(this: Py<Self>) -> Py<Self> {
        this
    }

    fn __deepcopy__(this: Py<Self>, memo: &Object<'_>) -> Py<Self> {
        _ = memo;
        this
    }
}
