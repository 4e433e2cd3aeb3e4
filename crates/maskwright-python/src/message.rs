//! An output as an assistant's message. A field becomes a Python object only when it is read, so a
//! delta at every token costs one allocation.

use pyo3::prelude::*;
use pyo3::types::PyTuple;

use crate::results::Object;

/// What a model has said so far, without the markers of its format.
///
/// `Message()` is empty, and `message + delta` is the next one: a matcher's deltas add up to its
/// message.
#[pyclass(frozen, eq, module = "maskwright")]
#[derive(PartialEq)]
pub struct Message(pub maskwright::Message);

#[pymethods]
impl Message {
    #[new]
    fn new() -> Self {
        Self(Default::default())
    }

    /// Its reasoning, without the whitespace around that.
    #[getter]
    fn reasoning(&self) -> &str {
        &self.0.reasoning
    }

    /// Its answer, or the free text around its calls.
    #[getter]
    fn content(&self) -> &str {
        &self.0.content
    }

    /// Its calls. Run only those that are complete.
    #[getter]
    fn tool_calls<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyTuple>> {
        PyTuple::new(py, self.0.tool_calls.iter().cloned().map(ToolCall))
    }

    /// "stop" or "tool_calls", or "length" if no stop token has come or a budget kept a token out.
    #[getter]
    fn finish_reason(&self) -> &'static str {
        self.0.finish_reason.name()
    }

    /// The dict to append to the messages of `apply_chat_template`, with each call's arguments parsed.
    ///
    /// A call that is not complete is left out, and one without an id gets a random one.
    fn to_chat<'py>(this: &Bound<'py, Self>) -> PyResult<Object<'py>> {
        this.py().import("maskwright._openai")?.call_method1("chat_message", (this,))
    }

    /// The `message` of a response of OpenAI's Chat Completions, with each call's arguments as text.
    ///
    /// A call that is not complete is left out, and one without an id gets a random one.
    fn to_openai<'py>(this: &Bound<'py, Self>) -> PyResult<Object<'py>> {
        this.py().import("maskwright._openai")?.call_method1("response_message", (this,))
    }

    fn __add__(&self, delta: &MessageDelta) -> Self {
        let mut sum = self.0.clone();
        sum.apply(&delta.0);
        Self(sum)
    }

    fn __repr__(this: &Bound<'_, Self>) -> PyResult<String> {
        describe(this, &["reasoning", "content", "tool_calls", "finish_reason"])
    }
}

/// One call of a tool.
#[pyclass(frozen, eq, module = "maskwright")]
#[derive(PartialEq)]
pub struct ToolCall(maskwright::ToolCall);

#[pymethods]
impl ToolCall {
    /// The tool's name.
    #[getter]
    fn name(&self) -> &str {
        &self.0.name
    }

    /// The id that the model gave it, where its format has one.
    #[getter]
    fn id(&self) -> Option<&str> {
        self.0.id.as_deref()
    }

    /// The text of a JSON object whatever the style, or a prefix of one if the call is not complete.
    #[getter]
    fn arguments(&self) -> &str {
        &self.0.arguments
    }

    /// The text that a custom tool is called with. Its `arguments` are `{"input": text}`.
    #[getter]
    fn input(&self) -> Option<&str> {
        self.0.input.as_deref()
    }

    /// Whether the model wrote it to its end, before a token budget kept any token out.
    #[getter]
    fn is_complete(&self) -> bool {
        self.0.is_complete
    }

    fn __repr__(this: &Bound<'_, Self>) -> PyResult<String> {
        describe(this, &["name", "id", "arguments", "input", "is_complete"])
    }
}

/// What a `Message` has gained. Its texts are whole characters. It is false if it changes nothing.
#[pyclass(frozen, eq, module = "maskwright")]
#[derive(PartialEq)]
pub struct MessageDelta(pub maskwright::MessageDelta);

#[pymethods]
impl MessageDelta {
    /// More reasoning.
    #[getter]
    fn reasoning(&self) -> &str {
        &self.0.reasoning
    }

    /// More content.
    #[getter]
    fn content(&self) -> &str {
        &self.0.content
    }

    /// The calls that have changed, in order.
    #[getter]
    fn tool_calls<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyTuple>> {
        PyTuple::new(py, self.0.tool_calls.iter().cloned().map(ToolCallDelta))
    }

    /// Set in the delta that has the stop token.
    #[getter]
    fn finish_reason(&self) -> Option<&'static str> {
        self.0.finish_reason.map(|reason| reason.name())
    }

    /// What a rollback or a reset has undone of earlier deltas. It comes off the message's end first.
    #[getter]
    fn retracted(&self) -> Option<Self> {
        self.0.retracted.as_deref().cloned().map(Self)
    }

    fn __bool__(&self) -> bool {
        !self.0.is_empty()
    }

    fn __repr__(this: &Bound<'_, Self>) -> PyResult<String> {
        describe(this, &["reasoning", "content", "tool_calls", "finish_reason", "retracted"])
    }
}

/// What a `ToolCall` has gained.
#[pyclass(frozen, eq, module = "maskwright")]
#[derive(PartialEq)]
pub struct ToolCallDelta(maskwright::ToolCallDelta);

#[pymethods]
impl ToolCallDelta {
    /// Which of the message's calls it is, from 0.
    #[getter]
    fn index(&self) -> usize {
        self.0.index
    }

    /// The whole name, in the call's first delta.
    #[getter]
    fn name(&self) -> Option<&str> {
        self.0.name.as_deref()
    }

    /// The whole id. It comes with the name, unless the format has it after the arguments.
    #[getter]
    fn id(&self) -> Option<&str> {
        self.0.id.as_deref()
    }

    /// More of the arguments' JSON.
    #[getter]
    fn arguments(&self) -> &str {
        &self.0.arguments
    }

    /// More of a custom tool's text.
    #[getter]
    fn input(&self) -> Option<&str> {
        self.0.input.as_deref()
    }

    /// Whether the call is now complete.
    #[getter]
    fn is_complete(&self) -> bool {
        self.0.is_complete
    }

    fn __repr__(this: &Bound<'_, Self>) -> PyResult<String> {
        describe(this, &["index", "name", "id", "arguments", "input", "is_complete"])
    }
}

/// As a dataclass prints itself.
fn describe(object: &Object<'_>, fields: &[&str]) -> PyResult<String> {
    let fields = fields.iter().map(|&name| Ok(format!("{name}={}", object.getattr(name)?.repr()?)));
    let fields = fields.collect::<PyResult<Vec<_>>>()?;
    Ok(format!("{}({})", object.get_type().name()?, fields.join(", ")))
}
