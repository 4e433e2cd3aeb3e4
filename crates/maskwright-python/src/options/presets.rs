//! The library's presets, as keywords for the dataclasses.

use maskwright::{JsonOptions, Limits, Reasoning, ToolFormat};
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
        PyResult::Ok(dict)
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
    format_fields(py, name.0)
}

fn format_fields(py: Python<'_>, format: ToolFormat) -> PyResult<Bound<'_, PyDict>> {
    let reasoning = format.reasoning.clone().map(|it| dict!(py, it; begin, end, max_tokens; start));
    let also = format.also.iter().map(|layout| format_fields(py, layout.clone()));
    let (also, style) = (also.collect::<PyResult<Vec<_>>>()?, format.arguments);
    let fields = dict!(py, format;
        openers, before_calls, before_name, before_arguments, after_arguments, separator,
        after_calls, escapes_name, loose_blanks, call_ids, text_after_calls, has_choices,
        calls_stand_alone, barred, excludes, before_answer, after_answer, before_preamble,
        after_preamble;)?;
    fields.set_item("arguments", style.name())?;
    fields.set_item("reasoning", reasoning.transpose()?)?;
    fields.set_item("also", also)?;
    Ok(fields)
}

#[pyfunction]
pub fn template_format(template: &str) -> Option<&'static str> {
    ToolFormat::name_for_chat_template(template)
}

#[pyfunction]
pub fn reasoning_start(reasoning: Given<Reasoning>, prompt: &str) -> Option<&'static str> {
    name_of(reasoning.0.after_prompt(prompt).start)
}

#[pyfunction]
pub fn tool_format_names(py: Python<'_>) -> PyResult<Bound<'_, PyTuple>> {
    PyTuple::new(py, Vec::from_iter(ToolFormat::names()))
}
