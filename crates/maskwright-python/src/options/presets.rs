//! The library's presets, as keywords for the dataclasses.

use maskwright::{JsonOptions, Limits, ToolFormat};
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyTuple};

use super::Given;
use super::words::name_of;

/// A dict of some fields of `$value`, and then of others that are written as words.
macro_rules! dict {
    ($py:expr, $value:expr; $($field:ident),*; $($word:ident),*) => {{
        let (dict, value) = (PyDict::new($py), $value);
        $(dict.set_item(stringify!($field), value.$field)?;)*
        $(dict.set_item(stringify!($word), name_of(value.$word))?;)*
        Ok(dict)
    }};
}

#[pyfunction]
pub fn default_limits(py: Python<'_>) -> PyResult<Bound<'_, PyDict>> {
    dict!(py, Limits::default();
        source_size, source_nesting, compile_work, automaton_memory, step_work, output_depth;)
}

#[pyfunction]
pub fn spec_options(py: Python<'_>) -> PyResult<Bound<'_, PyDict>> {
    dict!(py, JsonOptions::spec();
        undeclared_keys, openapi, lenient; property_order, whitespace, numbers, escapes)
}

#[pyfunction]
pub fn tool_format(py: Python<'_>, name: Given<ToolFormat>) -> PyResult<Bound<'_, PyDict>> {
    dict!(py, name.0;
        openers, before_calls, before_name, before_arguments, after_arguments, separator,
        after_calls, escapes_name, loose_blanks, call_ids, text_after_calls; arguments)
}

#[pyfunction]
pub fn tool_format_names(py: Python<'_>) -> PyResult<Bound<'_, PyTuple>> {
    PyTuple::new(py, Vec::from_iter(ToolFormat::names()))
}
