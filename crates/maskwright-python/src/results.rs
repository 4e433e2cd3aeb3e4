//! Makes the dataclasses of `maskwright._results`.

use maskwright::{CacheMetrics, Cause, Explanation, JsonSnapshot, Limit, Location, Metrics};
use pyo3::call::PyCallArgs;
use pyo3::prelude::*;

pub type Object<'py> = Bound<'py, PyAny>;

fn record<'py>(
    py: Python<'py>,
    class: &str,
    fields: impl PyCallArgs<'py>,
) -> PyResult<Object<'py>> {
    py.import("maskwright._results")?.call_method1(class, fields)
}

/// As a field of `Limits` is spelt.
pub fn limit_name(limit: Limit) -> String {
    limit.to_string().replace(' ', "_")
}

pub fn location<'py>(py: Python<'py>, at: &Location) -> PyResult<Object<'py>> {
    let (line, column) = at.position.unzip();
    record(py, "Location", (&at.pointer, &at.document, line, column))
}

pub fn explanation(py: Python<'_>, explanation: Explanation) -> PyResult<Object<'_>> {
    let summary = explanation.to_string();
    let Explanation { cause, offset, line, column, pointer, rule, message, .. } = explanation;
    let (cause, option, limit) = match cause {
        Cause::EndsTooSoon => ("ends_too_soon", None, None),
        Cause::JsonOption(option) => ("json_option", Some(option), None),
        Cause::Limit(limit) => ("limit", None, Some(limit_name(limit))),
        Cause::TokenBudget => ("token_budget", None, None),
        Cause::Stopped => ("stopped", None, None),
        Cause::TokenOutOfRange => ("token_out_of_range", None, None),
        _ => ("constraint", None, None),
    };
    let at = explanation.location.map(|at| location(py, &at)).transpose()?;
    let fields = (cause, message, offset, line, column, pointer, at, rule, option, limit, summary);
    record(py, "Explanation", fields)
}

pub fn snapshot(py: Python<'_>, snapshot: JsonSnapshot) -> PyResult<Object<'_>> {
    let unfinished = snapshot.unfinished.map(|pointer| pointer.to_string());
    record(py, "JsonSnapshot", (snapshot.text, unfinished))
}

pub fn metrics(py: Python<'_>, metrics: Metrics) -> PyResult<Object<'_>> {
    let cache = |of: CacheMetrics| record(py, "CacheMetrics", (of.hits, of.misses, of.bytes));
    let Metrics { grammars, patterns, lexemes, masks, .. } = metrics;
    record(py, "Metrics", (cache(grammars)?, cache(patterns)?, cache(lexemes)?, cache(masks)?))
}
