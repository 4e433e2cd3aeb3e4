//! A streaming event. Its pointer is spelt out only on demand, so an event costs the same at any depth.

use maskwright::{JsonChange, JsonKind, JsonSegment};
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::PyTuple;

/// One change to one JSON value in the output.
#[pyclass(frozen, eq, module = "maskwright")]
#[derive(PartialEq)]
pub struct JsonEvent(pub maskwright::JsonEvent);

#[pymethods]
impl JsonEvent {
    /// "begin", "grow" or "finish". After a rollback, "remove", "shrink" and "reopen" take those back.
    #[getter]
    fn change(&self) -> &'static str {
        match self.0.change {
            JsonChange::Begin => "begin",
            JsonChange::Grow => "grow",
            JsonChange::Finish => "finish",
            JsonChange::Remove => "remove",
            JsonChange::Shrink => "shrink",
            JsonChange::Reopen => "reopen",
        }
    }

    /// "object", "array", "string", "number", "true", "false" or "null".
    #[getter]
    fn kind(&self) -> &'static str {
        match self.0.kind {
            JsonKind::Object => "object",
            JsonKind::Array => "array",
            JsonKind::String => "string",
            JsonKind::Number => "number",
            JsonKind::True => "true",
            JsonKind::False => "false",
            JsonKind::Null => "null",
        }
    }

    /// The value's location in its document, as a JSON Pointer.
    #[getter]
    fn pointer(&self) -> String {
        self.0.pointer.to_string()
    }

    /// The same location, as keys and indices from the root.
    #[getter]
    fn segments<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyTuple>> {
        let segments = self.0.pointer.segments().into_iter().map(|segment| match segment {
            JsonSegment::Key(key) => key.into_bound_py_any(py),
            JsonSegment::Index(index) => index.into_bound_py_any(py),
        });
        PyTuple::new(py, segments.collect::<PyResult<Vec<_>>>()?)
    }

    /// The piece that a string or number grew or shrank by, or all of it when it is finished or
    /// reopened. A string's text is unescaped.
    #[getter]
    fn text(&self) -> &str {
        &self.0.text
    }

    /// Which of the output's documents holds the value, from 0.
    #[getter]
    fn document(&self) -> usize {
        self.0.document
    }

    /// The tool whose arguments that document is.
    #[getter]
    fn tool(&self) -> Option<&str> {
        self.0.tool.as_deref()
    }

    /// In the output's bytes: where the value begins, or else where the piece or the value ends.
    #[getter]
    fn offset(&self) -> usize {
        self.0.offset
    }

    fn __repr__(&self) -> String {
        let (change, kind) = (self.change(), self.kind());
        format!("<JsonEvent {change} {kind} at {:?}: {:?}>", self.0.pointer, self.0.text)
    }
}
