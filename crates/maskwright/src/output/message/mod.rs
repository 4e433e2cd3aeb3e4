//! An output as an assistant's message: its reasoning, its content and its tool calls.
//!
//! ```text
//! accepted text    <think>Rain?</think><tool_call><function=weather><parameter=city>Os
//!     | finder     what is each byte?     markup, reasoning, markup, a name, arguments as JSON
//!     | reader     a log of pieces        Reasoning `Rain?`, Name `weather`, Arguments `{"city":"Os`
//!     v
//! a delta of some pieces, or the message of all
//! ```

mod delta;
mod input;
mod reader;

pub use self::delta::{MessageDelta, ToolCallDelta};
pub(crate) use self::input::InputDecoder;
pub(crate) use self::reader::MessageReader;

/// What a model has said so far, without the markers of its format.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Message {
    /// Its reasoning, without the whitespace around that.
    pub reasoning: String,
    /// Its answer, or the free text around its calls without the whitespace that ends that.
    pub content: String,
    /// Its calls. Run only those that [are complete](ToolCall::is_complete).
    pub tool_calls: Vec<ToolCall>,
    /// Why it ends here.
    pub finish_reason: FinishReason,
}

/// One call of a tool.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct ToolCall {
    /// The tool's name.
    pub name: String,
    /// The id that the model gave it, where its format has one.
    pub id: Option<String>,
    /// A JSON object whatever the style, or a prefix of one if the call is not complete.
    pub arguments: String,
    /// For a [custom tool](crate::Tool::custom), its text so far. The arguments are then
    /// `{"input": "…"}`.
    pub input: Option<String>,
    /// Whether the model wrote it to its end, before a token budget kept any token out.
    pub is_complete: bool,
}

/// Why a message ends, in the words of OpenAI's API.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum FinishReason {
    /// The model stopped after an answer.
    Stop,
    /// The model stopped after calls.
    ToolCalls,
    /// It is cut off: no stop token has come, or a token budget
    /// [kept some token out](crate::GrammarMatcher::was_cut_short).
    #[default]
    Length,
}

impl FinishReason {
    /// `stop`, `tool_calls` or `length`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Stop => "stop",
            Self::ToolCalls => "tool_calls",
            Self::Length => "length",
        }
    }
}

impl Message {
    /// Adds a matcher's next delta. From the default, its deltas add up to its message.
    pub fn apply(&mut self, delta: &MessageDelta) {
        delta.retracted.iter().for_each(|retracted| self.retract(retracted));
        self.reasoning += &delta.reasoning;
        self.content += &delta.content;
        for change in &delta.tool_calls {
            let begun = change.name.clone().map(|name| ToolCall { name, ..ToolCall::default() });
            self.tool_calls.extend(begun);
            let Some(call) = self.tool_calls.get_mut(change.index) else { continue };
            call.id = change.id.clone().or(call.id.take());
            call.arguments += &change.arguments;
            if let Some(more) = &change.input {
                *call.input.get_or_insert_default() += more;
            }
            call.is_complete |= change.is_complete;
        }
        self.finish_reason = delta.finish_reason.unwrap_or(self.finish_reason);
    }

    fn retract(&mut self, delta: &MessageDelta) {
        let shorten = |text: &mut String, end: &str| {
            text.truncate(text.strip_suffix(end).map_or(text.len(), str::len))
        };
        shorten(&mut self.reasoning, &delta.reasoning);
        shorten(&mut self.content, &delta.content);
        for change in &delta.tool_calls {
            match self.tool_calls.get_mut(change.index) {
                Some(_) if change.name.is_some() => self.tool_calls.truncate(change.index),
                Some(call) => {
                    call.id.take_if(|_| change.id.is_some());
                    shorten(&mut call.arguments, &change.arguments);
                    if let Some((input, end)) = call.input.as_mut().zip(change.input.as_ref()) {
                        shorten(input, end);
                    }
                    call.is_complete = false;
                }
                None => {}
            }
        }
        self.finish_reason = FinishReason::Length;
    }
}
