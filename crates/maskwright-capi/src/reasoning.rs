//! Free text in which a model thinks before it answers.

use maskwright::{Reasoning, ReasoningStart};

use crate::ffi::{self, mw_bytes};
use crate::status::Outcome;
use mw_reasoning_start::*;

/// How a model marks the reasoning that comes before its answer.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct mw_reasoning {
    /// `sizeof(mw_reasoning)`.
    pub struct_size: usize,
    /// An `mw_reasoning_start`.
    pub start: u32,
    /// The marker that opens it. With NULL as its `data`, that is `<think>`.
    pub begin: mw_bytes,
    /// The marker that closes it. With NULL as its `data`, that is `</think>`.
    pub end: mw_bytes,
    /// After this many tokens, which may be 0, `end` must come. NULL sets no cap.
    pub max_tokens: *const u32,
}

/// Who opens a model's reasoning.
#[repr(C)]
pub enum mw_reasoning_start {
    /// The prompt has, or may have: the model reasons, with the opening marker or without.
    MW_REASONING_START_IN_PROMPT = 0,
    /// The model must.
    MW_REASONING_START_REQUIRED = 1,
    /// The model may, or it answers at once.
    MW_REASONING_START_OPTIONAL = 2,
}

/// # Safety
///
/// `reasoning` is NULL, or it and all that it points to are as long as they say.
pub(crate) unsafe fn read(reasoning: *const mw_reasoning) -> Outcome<Reasoning> {
    // SAFETY: that is this function's contract.
    let given = unsafe { ffi::options(reasoning) }?;
    let marker = |name, bytes: mw_bytes, default| match bytes {
        mw_bytes { data, length: 0 } if data.is_null() => Ok(default),
        // SAFETY: the contract covers the markers.
        _ => unsafe { bytes.text(name) }.map(String::from),
    };
    let starts = [
        (MW_REASONING_START_IN_PROMPT as u32, ReasoningStart::InPrompt),
        (MW_REASONING_START_REQUIRED as u32, ReasoningStart::Required),
        (MW_REASONING_START_OPTIONAL as u32, ReasoningStart::Optional),
    ];
    let mut reasoning = Reasoning::default();
    reasoning.start = ffi::choice("start", given.start, &starts)?;
    reasoning.begin = marker("begin", given.begin, reasoning.begin)?;
    reasoning.end = marker("end", given.end, reasoning.end)?;
    // SAFETY: the contract covers the cap.
    reasoning.max_tokens = unsafe { ffi::optional("max_tokens", given.max_tokens) }?;
    Ok(reasoning)
}
