//! A constraint as a tree of typed parts.

use maskwright::{
    Constraint as Tree, GrammarSyntax, JsonOptions, Reasoning, RequestOptions, Tool, ToolCalls,
    ToolChoice, ToolFormat,
};
use pyo3::prelude::*;

use crate::errors::OrRaise;
use crate::inputs::{Items, Json, Schema};
use crate::interpreter::release;
use crate::options::{Given, Read, or_default};
use crate::results::Object;

/// What a model may write, composed from typed parts. Nothing is checked until it is compiled.
///
/// Texts mean themselves: `Constraint.literal(".*")` is a dot and a star.
#[pyclass(frozen, eq, hash, from_py_object, module = "maskwright")]
#[derive(Clone, PartialEq, Hash)]
pub struct Constraint(pub Tree);

#[pymethods]
impl Constraint {
    /// No constraint.
    #[staticmethod]
    fn anything() -> Self {
        Self(Tree::anything())
    }

    /// Exactly this text. Where it spells a special token, only that token matches.
    #[staticmethod]
    fn literal(text: &str) -> Self {
        Self(Tree::literal(text))
    }

    /// One of these texts. They never match a special token.
    #[staticmethod]
    fn choice(texts: Items<String>) -> Self {
        Self(Tree::choice(texts.0))
    }

    /// A text that the regex matches as a whole. The syntax is that of Python's `re`.
    #[staticmethod]
    fn regex(pattern: &str) -> Self {
        Self(Tree::regex(pattern))
    }

    /// Any run of the text's characters, the empty one included. It never matches a special token.
    #[staticmethod]
    fn substring(text: &str) -> Self {
        Self(Tree::substring(text))
    }

    /// Like `substring`, but it does not start or end within a word.
    ///
    /// Each run of whitespace, of alphanumerics and `_`, or of other characters counts as a word.
    #[staticmethod]
    fn substring_of_words(text: &str) -> Self {
        Self(Tree::substring_of_words(text))
    }

    /// Any contiguous run of the chunks, joined with nothing between them. The run may be empty.
    #[staticmethod]
    fn substring_of_chunks(chunks: Items<String>) -> Self {
        Self(Tree::substring_of_chunks(chunks.0))
    }

    /// A text that the context-free grammar derives.
    ///
    /// `syntax` is "gbnf", "ebnf" or "lark". By default it is "ebnf" if the first rule has `::=`, and
    /// else "lark". The options are for the schemas inside.
    #[staticmethod]
    #[pyo3(signature = (text, syntax = None, options = None))]
    fn grammar(
        text: &str,
        syntax: Option<Given<GrammarSyntax>>,
        options: Option<Given<JsonOptions>>,
    ) -> Self {
        let syntax = syntax.map_or_else(|| GrammarSyntax::of(text), |syntax| syntax.0);
        Self(Tree::grammar_with_options(text, syntax, &or_default(options)))
    }

    /// A JSON value that satisfies the schema: text, a dict, a Pydantic model or a `TypeAdapter`.
    #[staticmethod]
    #[pyo3(signature = (schema, options = None))]
    fn json_schema(schema: Schema, options: Option<Given<JsonOptions>>) -> Self {
        Self(Tree::json_schema(&schema.0, &or_default(options)))
    }

    /// A structural tag in xgrammar's JSON, as text or a dict.
    #[staticmethod]
    #[pyo3(signature = (tag, options = None))]
    fn structural_tag(tag: Json, options: Option<Given<JsonOptions>>) -> Self {
        Self(Tree::structural_tag(&tag.0, &or_default(options)))
    }

    /// What the body of a request asks for, read within the default `Limits`.
    #[staticmethod]
    #[pyo3(signature = (body, options = None))]
    fn from_request(
        py: Python<'_>,
        body: Json,
        options: Option<Given<RequestOptions>>,
    ) -> PyResult<Self> {
        release(py, || Tree::from_request(&body.0, &or_default(options))).map(Self).or_raise(py)
    }

    /// Any text, and then the first occurrence of `marker`, which must come after `max_tokens`.
    #[staticmethod]
    #[pyo3(signature = (marker, *, max_tokens = None))]
    fn text_until(marker: &str, max_tokens: Option<u32>) -> Self {
        Self(match max_tokens {
            Some(max_tokens) => Tree::text_until_within(marker, max_tokens),
            None => Tree::text_until(marker),
        })
    }

    /// The parts, one after another.
    #[staticmethod]
    fn sequence(parts: Items<Self>) -> Self {
        Self(Tree::sequence(parts.0.into_iter().map(|part| part.0)))
    }

    /// Any one of the parts.
    #[staticmethod]
    fn one_of(parts: Items<Self>) -> Self {
        Self(Tree::one_of(parts.0.into_iter().map(|part| part.0)))
    }

    /// This, from `min` to `max` times, both included. With `None` there is no most.
    #[pyo3(signature = (min = 0, max = None))]
    fn repeat(&self, min: u64, max: Option<u64>) -> Self {
        Self(self.0.clone().repeat(min..=max.unwrap_or(u64::MAX)))
    }

    /// The same, with the reasoning that it opens with as that starts after this prompt.
    fn after_prompt(&self, prompt: &str) -> Self {
        Self(self.0.after_prompt(prompt))
    }

    fn __copy__(&self) -> Self {
        self.clone()
    }

    fn __deepcopy__(&self, memo: &Bound<'_, PyAny>) -> Self {
        _ = memo;
        self.clone()
    }
}

#[pyfunction]
pub fn is_lark(grammar: &str) -> bool {
    GrammarSyntax::of(grammar) == GrammarSyntax::Lark
}

#[pyfunction]
pub fn after_reasoning(reasoning: Given<Reasoning>, answer: Constraint) -> Constraint {
    Constraint(reasoning.0.then(answer.0))
}

#[pyfunction]
pub fn tool_calls(
    py: Python<'_>,
    tools: Items<Object<'_>>,
    choice: Given<ToolChoice>,
    parallel: bool,
    answer: Option<Constraint>,
    format: Given<ToolFormat>,
    options: Option<Given<JsonOptions>>,
) -> PyResult<Constraint> {
    let read = |(index, tool)| {
        Tool::read(tool).inspect_err(|error| _ = error.add_note(py, format!("in tools[{index}]")))
    };
    let tools = tools.0.iter().enumerate().map(read).collect::<PyResult<Vec<_>>>()?;
    let mut calls = ToolCalls::new(tools).choice(choice.0).parallel(parallel);

    calls.answer = answer.map(|answer| answer.0);
    calls.constraint(&format.0, &or_default(options)).map(Constraint).or_raise(py)
}
