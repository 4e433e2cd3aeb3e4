//! Makes an array of masks, and applies one to logits.

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::array::{Array, Element, Span};
use crate::interpreter::release;

/// A NumPy array for the masks of `rows` sequences, with every token allowed.
///
/// It is `int32[rows, ceil(logits_width / 32)]`. Token `t` is bit `t % 32` of word `t // 32`.
#[pyfunction]
pub fn allocate_token_bitmask(
    py: Python<'_>,
    rows: usize,
    logits_width: usize,
) -> PyResult<Bound<'_, PyAny>> {
    py.import("numpy")?.call_method1("full", ((rows, logits_width.div_ceil(32)), -1, "int32"))
}

#[pyfunction]
pub fn apply_to_floats(logits: &Bound<'_, PyAny>, bitmask: &Bound<'_, PyAny>) -> PyResult<()> {
    match Array::of("logits", logits)? {
        logits if logits.holds::<f32>() => apply(logits, bitmask, maskwright::apply_token_bitmask),
        logits if logits.holds::<f64>() => apply(logits, bitmask, apply_to_f64),
        logits if logits.holds::<u16>() => {
            apply(logits, bitmask, maskwright::apply_token_bitmask_f16)
        }
        logits => Err(logits.wrong_type("floats")),
    }
}

/// NumPy has no bfloat16, so `logits` is a view of their bits as float16.
#[pyfunction]
pub fn apply_to_bf16_bits(logits: &Bound<'_, PyAny>, bitmask: &Bound<'_, PyAny>) -> PyResult<()> {
    apply(Array::of("logits", logits)?, bitmask, maskwright::apply_token_bitmask_bf16)
}

/// Fails if a row of logits shares memory with `masks`. The rows start `stride` bytes apart. It
/// takes addresses, so that it also serves tensors on a GPU.
#[pyfunction]
pub fn refuse_overlap(first_row: Span, stride: isize, rows: usize, masks: Span) -> PyResult<()> {
    let end = |(start, length): Span| start.saturating_add(length);
    let mut starts = (0..rows as isize).map(|row| first_row.0.wrapping_add_signed(row * stride));
    if starts.any(|start| start.max(masks.0) < end((start, first_row.1)).min(end(masks))) {
        return Err(PyValueError::new_err("bitmask must not overlap logits"));
    }
    Ok(())
}

fn apply<T: Element + Send>(
    mut logits: Array,
    bitmask: &Bound<'_, PyAny>,
    kernel: fn(&mut [T], &[u32]),
) -> PyResult<()> {
    let (py, bitmask) = (bitmask.py(), Array::of("bitmask", bitmask)?);
    let (masks, words) = (bitmask.contiguous::<u32>()?, bitmask.columns);
    if bitmask.rows < logits.rows || words == 0 {
        return Err(PyValueError::new_err(format!(
            "logits has {} row(s), but bitmask has {} of {words} word(s)",
            logits.rows, bitmask.rows
        )));
    }
    let (first_row, stride) = logits.first_row_and_stride();
    refuse_overlap(first_row, stride, logits.rows, (masks.as_ptr().addr(), size_of_val(masks)))?;
    let rows = logits.rows_mut()?.into_iter().zip(masks.chunks(words));
    release(py, || rows.for_each(|(row, mask)| kernel(row, mask)));
    Ok(())
}

/// No model gives float64, but it is NumPy's default.
fn apply_to_f64(logits: &mut [f64], mask: &[u32]) {
    for (token, logit) in logits.iter_mut().enumerate() {
        if mask.get(token / 32).is_none_or(|word| word >> (token % 32) & 1 == 0) {
            *logit = f64::NEG_INFINITY;
        }
    }
}
