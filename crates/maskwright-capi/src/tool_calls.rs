//! The tools on offer, and what the model may do with them.

use maskwright::{Constraint, Tool, ToolCalls, ToolChoice};

use crate::constraint::mw_constraint;
use crate::error::{give, mw_error};
use crate::ffi::{self, mw_bytes};
use crate::json_options::switch;
use crate::request_options::{self, mw_request_options};
use crate::status::{Failure, Outcome, mw_status};
use {mw_tool_choice::*, mw_tool_kind::*};

/// The tools on offer, and what the model may do with them.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct mw_tool_calls {
    /// `sizeof(mw_tool_calls)`.
    pub struct_size: usize,
    /// The tools. Of several with one name, the first counts.
    pub tools: *const mw_tool,
    /// The number of `tools`.
    pub tool_count: usize,
    /// An `mw_tool_choice`.
    pub choice: u32,
    /// An `mw_switch`: whether the model may make several calls. It is on by default.
    pub parallel: u32,
    /// Under `MW_TOOL_CHOICE_NAMED`, the name of the tool to call.
    pub chosen_name: mw_bytes,
    /// What the model writes if it makes no call. With NULL, that is free text, which may also
    /// stand before calls.
    pub answer: *const mw_constraint,
}

/// A tool that the model may call.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct mw_tool {
    /// Its name.
    pub name: mw_bytes,
    /// For a function, the JSON Schema of its arguments. With NULL as its `data`, it takes none.
    pub parameters: mw_bytes,
    /// An `mw_tool_kind`.
    pub kind: u32,
    /// For a custom tool, the regex or the grammar of its text. With NULL, that is free text.
    pub input: *const mw_constraint,
}

/// What a tool takes.
#[repr(C)]
pub enum mw_tool_kind {
    /// Arguments, under a JSON Schema.
    MW_TOOL_KIND_FUNCTION = 0,
    /// One text, as OpenAI's `custom` tools do.
    MW_TOOL_KIND_CUSTOM = 1,
}

/// Whether the model calls a tool.
#[repr(C)]
pub enum mw_tool_choice {
    /// It calls or answers, as it likes.
    MW_TOOL_CHOICE_AUTO = 0,
    /// It answers.
    MW_TOOL_CHOICE_NONE = 1,
    /// It calls, and writes nothing else.
    MW_TOOL_CHOICE_REQUIRED = 2,
    /// It calls the tool of `chosen_name` once, and writes nothing else.
    MW_TOOL_CHOICE_NAMED = 3,
}

/// A model's turn with tools: any reasoning, and then calls or an answer. `options` must have a tool
/// format. Errors point into an imagined request: `/tools/2/parameters/type`.
#[must_use]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mw_constraint_tool_calls(
    calls: *const mw_tool_calls,
    options: *const mw_request_options,
    out: Option<&mut *mut mw_constraint>,
    error: Option<&mut *mut mw_error>,
) -> mw_status {
    give(out, error, || {
        // SAFETY: the caller vouches for both structs.
        let (calls, options) = unsafe { (read(calls)?, request_options::read(options)?) };
        let no_format = || Failure::argument("options", "has no tool format");
        let turn = calls.constraint(&options.tool_format.ok_or_else(no_format)?, &options.json)?;
        Ok(mw_constraint(match options.reasoning {
            Some(reasoning) => reasoning.then(turn),
            None => turn,
        }))
    })
}

/// # Safety
///
/// `calls` is NULL, or it and all that it points to are as long as they say.
unsafe fn read(calls: *const mw_tool_calls) -> Outcome<ToolCalls> {
    // SAFETY: that is this function's contract.
    let given = unsafe { ffi::options(calls) }?;
    // SAFETY: the contract covers the list and all that its tools point to.
    let tools: Outcome<Vec<_>> = unsafe {
        ffi::array("tools", given.tools, given.tool_count)?.iter().map(|it| it.read()).collect()
    };
    // SAFETY: the contract covers the name.
    let name = unsafe { given.chosen_name.text("chosen_name") }?;
    let choices = [
        (MW_TOOL_CHOICE_AUTO as u32, &ToolChoice::Auto),
        (MW_TOOL_CHOICE_NONE as u32, &ToolChoice::None),
        (MW_TOOL_CHOICE_REQUIRED as u32, &ToolChoice::Required),
        (MW_TOOL_CHOICE_NAMED as u32, &ToolChoice::Function(name.into())),
    ];
    let mut calls = ToolCalls::new(tools?);
    calls.choice = ffi::choice("choice", given.choice, &choices)?.clone();
    if !name.is_empty() && given.choice != MW_TOOL_CHOICE_NAMED as u32 {
        return Err(Failure::argument("chosen_name", "needs MW_TOOL_CHOICE_NAMED"));
    }
    calls.parallel = switch("parallel", given.parallel, calls.parallel)?;
    // SAFETY: the contract covers the handle.
    calls.answer = unsafe { part("answer", given.answer) }?;
    Ok(calls)
}

impl mw_tool {
    /// # Safety
    ///
    /// All that it points to is as long as it says.
    unsafe fn read(&self) -> Outcome<Tool> {
        // SAFETY: that is this function's contract.
        let (name, parameters, input) = unsafe {
            let parameters = self.parameters.optional_text("parameters")?;
            (self.name.text("name")?, parameters, part("input", self.input)?)
        };
        let kinds = [(MW_TOOL_KIND_FUNCTION as u32, false), (MW_TOOL_KIND_CUSTOM as u32, true)];
        let is_custom = ffi::choice("kind", self.kind, &kinds)?;
        let misplaced = |field, kind| {
            Err(Failure::argument(field, format!("of the tool \"{name:.60}\" needs {kind}")))
        };
        match is_custom {
            true if parameters.is_some() => misplaced("parameters", "MW_TOOL_KIND_FUNCTION"),
            false if input.is_some() => misplaced("input", "MW_TOOL_KIND_CUSTOM"),
            true => Ok(Tool::custom(name, input)),
            false => Ok(Tool::new(name, parameters)),
        }
    }
}

/// # Safety
///
/// `handle` is NULL or a live handle.
unsafe fn part(name: &str, handle: *const mw_constraint) -> Outcome<Option<Constraint>> {
    // SAFETY: the contract is the same.
    Ok(unsafe { ffi::optional(name, handle) }?.map(|handle| handle.0.clone()))
}
