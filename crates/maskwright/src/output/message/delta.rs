//! What a message has gained, in the shape of a chunk of OpenAI's stream.

use super::FinishReason;
use super::reader::{Piece, PieceKind};

/// What a [`Message`](super::Message) has gained. Its texts are whole characters.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct MessageDelta {
    /// More reasoning.
    pub reasoning: String,
    /// More content.
    pub content: String,
    /// The calls that have changed, in order.
    pub tool_calls: Vec<ToolCallDelta>,
    /// Set in the delta that has the stop token.
    pub finish_reason: Option<FinishReason>,
    /// What a rollback or a reset has undone of earlier deltas. Take it off the message's end first.
    pub retracted: Option<Box<MessageDelta>>,
}

/// What a [`ToolCall`](super::ToolCall) has gained.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct ToolCallDelta {
    /// Which of the message's calls it is, from 0.
    pub index: usize,
    /// The whole name, in the call's first delta.
    pub name: Option<String>,
    /// The whole id. It comes with the name, unless the format has it after the arguments.
    pub id: Option<String>,
    /// More of the arguments' JSON.
    pub arguments: String,
    /// More of a custom tool's input. It is set, if only to the empty text, in each delta of its call.
    pub input: Option<String>,
    /// Whether the call is now complete.
    pub is_complete: bool,
}

impl MessageDelta {
    /// Whether it changes nothing.
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    /// `is_cut_short` tells whether a budget kept a token out before so many steps were taken.
    pub(crate) fn of<'p>(
        pieces: impl IntoIterator<Item = &'p Piece>,
        is_cut_short: impl Fn(usize) -> bool,
    ) -> Self {
        let mut delta = Self::default();
        for piece @ Piece { kind, text, calls, .. } in pieces {
            match *kind {
                PieceKind::Reasoning => delta.reasoning += text,
                PieceKind::Content => delta.content += text,
                PieceKind::Name => delta.call(piece).name = Some(text.to_string()),
                PieceKind::Id => delta.call(piece).id = Some(text.to_string()),
                PieceKind::Arguments => delta.call(piece).arguments += text,
                PieceKind::Input => *delta.call(piece).input.get_or_insert_default() += text,
                PieceKind::CallEnd { steps } if is_cut_short(steps) => {}
                PieceKind::CallEnd { .. } => delta.call(piece).is_complete = true,
                PieceKind::Stop { steps } => {
                    delta.finish_reason = Some(match calls {
                        _ if is_cut_short(steps) => FinishReason::Length,
                        0 => FinishReason::Stop,
                        _ => FinishReason::ToolCalls,
                    })
                }
            }
        }
        delta
    }

    fn call(&mut self, piece: &Piece) -> &mut ToolCallDelta {
        let (index, input) = (piece.calls - 1, piece.is_custom.then(String::new));
        if self.tool_calls.last().is_none_or(|last| last.index != index) {
            self.tool_calls.push(ToolCallDelta { index, input, ..ToolCallDelta::default() });
        }
        self.tool_calls.last_mut().expect("there is one")
    }
}
