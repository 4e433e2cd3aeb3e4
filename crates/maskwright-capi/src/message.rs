//! A matcher's output as an assistant's message, whole or in deltas.

use maskwright::{FinishReason, Message, MessageDelta, ToolCall, ToolCallDelta};

use crate::boundary::{free, query};
use crate::error::{give, mw_error};
use crate::ffi::mw_bytes;
use crate::matcher::{change, mw_matcher};
use crate::status::mw_status;
use mw_finish_reason::*;

/// What a model has said, without the markers of its format: the whole message, or a delta, which
/// is what the message has gained. Its texts are whole characters of UTF-8, and live until it is
/// freed. It never changes, so threads may share it, and it outlives its matcher.
pub struct mw_message {
    reasoning: mw_bytes,
    content: mw_bytes,
    tool_calls: Vec<mw_tool_call>,
    finish_reason: mw_finish_reason,
    retracted: Option<Box<mw_message>>,
    /// Owns the texts, which stay where they are when it moves.
    source: Source,
}

enum Source {
    Whole { _message: Message },
    Delta(MessageDelta),
}

/// One call of a tool or, in a delta, what it has gained. It lives as long as its message. Later
/// versions may add fields at the end.
#[repr(C)]
pub struct mw_tool_call {
    /// Which of the whole message's calls it is, from 0.
    pub index: usize,
    /// The tool's whole name. `data` is NULL in all of a call's deltas but the first.
    pub name: mw_bytes,
    /// The whole id that the model gave it. `data` is NULL if it has none, and in all of its deltas
    /// but one: the first, unless the format has the id after the arguments.
    pub id: mw_bytes,
    /// A JSON object whatever the style, or a prefix of one if the call is not complete. A delta
    /// has its next piece.
    pub arguments: mw_bytes,
    /// A custom tool's text, unescaped, or its next piece. `arguments` holds it too, under the key
    /// `input`. `data` is NULL for a function.
    pub input: mw_bytes,
    /// Whether the model wrote it to its end, before a token budget kept any token out. Run only
    /// such calls. It is set in at most one of a call's deltas.
    pub is_complete: bool,
}

/// Why a message ends, in the words of OpenAI's API.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub enum mw_finish_reason {
    /// The delta does not have the stop token. A whole message never has this value.
    #[default]
    MW_FINISH_REASON_NONE = 0,
    /// The model stopped after an answer.
    MW_FINISH_REASON_STOP = 1,
    /// The model stopped after calls.
    MW_FINISH_REASON_TOOL_CALLS = 2,
    /// It is cut off: no stop token has come, or a token budget kept some token out.
    MW_FINISH_REASON_LENGTH = 3,
}

/// Reads the output so far as reasoning, content and tool calls. Text that may yet turn out to be a
/// marker is left out until that is known.
///
/// It takes no delta, and costs the output's length. If the grammar leaves too many parses open, it
/// fails with `MW_ERROR_LIMIT_EXCEEDED`.
#[must_use]
#[unsafe(no_mangle)]
pub extern "C" fn mw_matcher_message(
    matcher: Option<&mut mw_matcher>,
    out: Option<&mut *mut mw_message>,
    error: Option<&mut *mut mw_error>,
) -> mw_status {
    give(out, error, || change(matcher, |matcher| matcher.message()).map(mw_message::whole))
}

/// Gives what the message has gained since the last call, or since the start, at the cost of that
/// alone. A fork goes on from the deltas that its parent had taken.
///
/// It fails as `mw_matcher_message` does.
#[must_use]
#[unsafe(no_mangle)]
pub extern "C" fn mw_matcher_take_message_delta(
    matcher: Option<&mut mw_matcher>,
    out: Option<&mut *mut mw_message>,
    error: Option<&mut *mut mw_error>,
) -> mw_status {
    give(out, error, || change(matcher, |it| it.take_message_delta()).map(mw_message::delta))
}

/// Whether it is a delta that changes nothing, so that there is no chunk to send.
#[unsafe(no_mangle)]
pub extern "C" fn mw_message_is_empty(message: Option<&mw_message>) -> bool {
    query(message, |message| {
        let is_empty = matches!(&message.source, Source::Delta(delta) if delta.is_empty());
        is_empty && message.retracted.is_none()
    })
}

/// The model's reasoning, without the whitespace around that.
#[unsafe(no_mangle)]
pub extern "C" fn mw_message_reasoning(message: Option<&mw_message>) -> mw_bytes {
    query(message, |message| message.reasoning)
}

/// The model's answer, or the free text around its calls without the whitespace that ends that.
#[unsafe(no_mangle)]
pub extern "C" fn mw_message_content(message: Option<&mw_message>) -> mw_bytes {
    query(message, |message| message.content)
}

/// How many calls there are. A delta has those that have changed.
#[unsafe(no_mangle)]
pub extern "C" fn mw_message_tool_call_count(message: Option<&mw_message>) -> usize {
    query(message, |message| message.tool_calls.len())
}

/// The call at `index`, or NULL past the last.
#[unsafe(no_mangle)]
pub extern "C" fn mw_message_tool_call_at(
    message: Option<&mw_message>,
    index: usize,
) -> Option<&mw_tool_call> {
    query(message, |message| message.tool_calls.get(index))
}

/// Why the message ends. Of its deltas, only the one with the stop token says.
#[unsafe(no_mangle)]
pub extern "C" fn mw_message_finish_reason(message: Option<&mw_message>) -> mw_finish_reason {
    query(message, |message| message.finish_reason)
}

/// What a rollback or a reset has undone of earlier deltas, or NULL. It lives as long as the delta.
///
/// Take it off before you add the delta. Its texts leave the ends of the message's. A call that has
/// its name there is gone, and any other is no longer complete. No finish reason stands.
#[unsafe(no_mangle)]
pub extern "C" fn mw_message_retracted(delta: Option<&mw_message>) -> Option<&mw_message> {
    query(delta, |delta| delta.retracted.as_deref())
}

/// Frees the message or the delta, with its texts and calls.
#[unsafe(no_mangle)]
pub extern "C" fn mw_message_free(message: Option<Box<mw_message>>) {
    free(message);
}

impl mw_message {
    fn whole(message: Message) -> Self {
        let view = |(index, call): (_, &ToolCall)| mw_tool_call {
            index,
            name: call.name.as_bytes().into(),
            id: call.id.as_deref().into(),
            arguments: call.arguments.as_bytes().into(),
            input: call.input.as_deref().into(),
            is_complete: call.is_complete,
        };
        Self {
            reasoning: message.reasoning.as_bytes().into(),
            content: message.content.as_bytes().into(),
            tool_calls: message.tool_calls.iter().enumerate().map(view).collect(),
            finish_reason: c_reason(message.finish_reason),
            retracted: None,
            source: Source::Whole { _message: message },
        }
    }

    fn delta(mut delta: MessageDelta) -> Self {
        let view = |call: &ToolCallDelta| mw_tool_call {
            index: call.index,
            name: call.name.as_deref().into(),
            id: call.id.as_deref().into(),
            arguments: call.arguments.as_bytes().into(),
            input: call.input.as_deref().into(),
            is_complete: call.is_complete,
        };
        Self {
            reasoning: delta.reasoning.as_bytes().into(),
            content: delta.content.as_bytes().into(),
            tool_calls: delta.tool_calls.iter().map(view).collect(),
            finish_reason: delta.finish_reason.map(c_reason).unwrap_or_default(),
            retracted: delta.retracted.take().map(|undone| Self::delta(*undone).into()),
            source: Source::Delta(delta),
        }
    }
}

fn c_reason(reason: FinishReason) -> mw_finish_reason {
    match reason {
        FinishReason::Stop => MW_FINISH_REASON_STOP,
        FinishReason::ToolCalls => MW_FINISH_REASON_TOOL_CALLS,
        _ => MW_FINISH_REASON_LENGTH,
    }
}
