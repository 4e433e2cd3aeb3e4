//! What a matcher has read, as an assistant's message.

use super::GrammarMatcher;
use super::stream::Stream;
use crate::error::MatchError;
use crate::output::message::{Message, MessageDelta, MessageReader};

impl GrammarMatcher {
    /// The output so far as reasoning, content and tool calls.
    ///
    /// The parts of a [`Reasoning`](crate::Reasoning) and of [`ToolCalls`](crate::ToolCalls) are told
    /// apart, also where a request made them. All other text is content. Text that may yet turn out to
    /// be a marker is left out until that is known.
    ///
    /// It takes no delta. If a grammar leaves too many parses open, the call fails with
    /// [`Limit::StepWork`](crate::Limit::StepWork).
    ///
    /// ```
    /// # use maskwright::{GrammarCompiler, GrammarMatcher, Vocabulary};
    /// use maskwright::{JsonOptions, Tool, ToolCalls, ToolFormat};
    ///
    /// # let bytes = (0..=255).map(|byte| vec![byte]).chain([b"<eos>".to_vec()]).collect();
    /// # let compiler = GrammarCompiler::new(Vocabulary::builder(bytes).stop_tokens([256]).build()?);
    /// let tool = Tool::new("wait", Some(r#"{"properties": {"days": {"type": "integer"}}}"#));
    /// let calls = ToolCalls::new([tool]).constraint(&ToolFormat::glm_4_7(), &JsonOptions::default())?;
    /// let mut matcher = GrammarMatcher::new(&compiler.compile(&calls)?);
    /// matcher.accept_bytes(b"Sure.<tool_call>wait<arg_key>days</arg_key><arg_value>3</arg_value></tool_call>")?;
    /// let message = matcher.message()?;
    /// assert_eq!(message.content, "Sure.");
    /// assert_eq!(message.tool_calls[0].arguments, r#"{"days":3}"#);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn message(&mut self) -> Result<Message, MatchError> {
        let log = self.updated_message()?.finder().certain.clone();
        let pieces = Vec::from_iter(&log);
        let first_cut = self.first_cut_step();
        let whole = MessageDelta::of(pieces.into_iter().rev(), |steps| first_cut < steps);
        let mut message = Message::default();
        message.apply(&whole);
        Ok(message)
    }

    /// What the [message](Self::message) has gained since the last call, or since the start.
    ///
    /// If a rollback or a reset undid what an earlier delta had, that is
    /// [retracted](MessageDelta::retracted). A fork goes on from the deltas that its parent had taken.
    /// It fails as `message` does.
    pub fn take_message_delta(&mut self) -> Result<MessageDelta, MatchError> {
        self.updated_message()?;
        let mut stream = self.message_stream.take().expect("it was just updated");
        let [undone, new] = stream.news();
        let mut delta = MessageDelta::of(new, |steps| self.first_cut_step() < steps);
        delta.retracted = (!undone.is_empty()).then(|| MessageDelta::of(undone, |_| false).into());
        stream.take_news();
        self.message_stream = Some(stream);
        Ok(delta)
    }

    #[inline]
    fn updated_message(&mut self) -> Result<&mut Stream<MessageReader>, MatchError> {
        let (grammar, stop) = (&*self.grammar.0, self.first_stop());
        let stream = self.message_stream.get_or_insert_with(|| Stream::new(&grammar.machine));
        stream.catch_up(&self.history, stop, grammar).map(|()| &mut **stream)
    }
}
