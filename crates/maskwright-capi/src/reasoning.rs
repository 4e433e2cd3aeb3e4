//! Free text in which a model thinks before it answers.

use maskwright::{Reasoning, ReasoningStart};

use crate::ffi::{self, mw_bytes};
use crate::status::Outcome;
use mw_reasoning_start::*;

/// The size of the struct before it had `prompt`.
const FIRST_SIZE: usize = std::mem::offset_of!(mw_reasoning, prompt);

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
    /// The prompt's text, or its end. Unless `data` is NULL, the start is then
    /// `MW_REASONING_START_IN_PROMPT` exactly if that ends in `begin`, whitespace aside.
    pub prompt: mw_bytes,
}

/// Who opens a model's reasoning.
#[repr(C)]
pub enum mw_reasoning_start {
    /// As `MW_REASONING_START_OPTIONAL`. In a struct that ends before `prompt`, this number is
    /// `MW_REASONING_START_IN_PROMPT`, as in the header that such a program was built with.
    MW_REASONING_START_DEFAULT = 0,
    /// The model must.
    MW_REASONING_START_REQUIRED = 1,
    /// The model may, or it answers at once.
    MW_REASONING_START_OPTIONAL = 2,
    /// The prompt has: all text is reasoning until the closing marker. The model may write the
    /// opening one again.
    MW_REASONING_START_IN_PROMPT = 3,
}

/// # Safety
///
/// `reasoning` is NULL, or it and all that it points to are as long as they say.
pub(crate) unsafe fn read(reasoning: *const mw_reasoning) -> Outcome<Reasoning> {
    // SAFETY: that is this function's contract.
    let given = unsafe { ffi::grown_options(reasoning, FIRST_SIZE) }?;
    // SAFETY: the contract covers each text.
    let text = |name, bytes: mw_bytes| unsafe { bytes.optional_text(name) };
    let mut reasoning = Reasoning::default();
    let zero = match given.struct_size {
        FIRST_SIZE => ReasoningStart::InPrompt,
        _ => reasoning.start,
    };
    let starts = [
        (MW_REASONING_START_DEFAULT as u32, zero),
        (MW_REASONING_START_REQUIRED as u32, ReasoningStart::Required),
        (MW_REASONING_START_OPTIONAL as u32, ReasoningStart::Optional),
        (MW_REASONING_START_IN_PROMPT as u32, ReasoningStart::InPrompt),
    ];
    reasoning.start = ffi::choice("start", given.start, &starts)?;
    reasoning.begin = text("begin", given.begin)?.map_or(reasoning.begin, String::from);
    reasoning.end = text("end", given.end)?.map_or(reasoning.end, String::from);
    // SAFETY: the contract covers the cap.
    reasoning.max_tokens = unsafe { ffi::optional("max_tokens", given.max_tokens) }?.copied();
    Ok(match text("prompt", given.prompt)? {
        Some(prompt) => reasoning.after_prompt(prompt),
        None => reasoning,
    })
}

/// As [`read`], where NULL stands for no reasoning.
pub(crate) unsafe fn read_any(reasoning: *const mw_reasoning) -> Outcome<Option<Reasoning>> {
    // SAFETY: the contract is the same.
    (!reasoning.is_null()).then(|| unsafe { read(reasoning) }).transpose()
}
