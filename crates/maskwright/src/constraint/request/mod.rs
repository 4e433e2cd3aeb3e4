//! The constraint that a request's body asks for, in any of the APIs that engines serve.
//!
//! The tables in [`dialects`] give each field a role, such as "a regex" or "the list of tools". Fields
//! about the [`answer`] and fields about [`calls`] are read apart, and then joined.
//!
//! ```text
//! {"model": "m", "messages": […], "guided_regex": "a+"}  -->  At("/guided_regex", Regex("a+"))
//! ```

mod answer;
mod calls;
mod dialects;
mod fields;
mod offer;

use self::dialects::BODY;
use self::fields::Fields;
use crate::constraint::tools::{Reasoning, Tool, ToolFormat};
use crate::constraint::{Constraint, JsonOptions};
use crate::error::{CompileError, Limit, Limits, Result};
use crate::support::json_tree::{Field, Json, Shape};

/// What a server knows of its model, and a request does not say.
///
/// ```
/// use maskwright::{GrammarChecker, RequestOptions, ToolFormat};
///
/// let body = r#"{"tools": [{"type": "function", "function": {"name": "now"}}]}"#;
/// let (checker, options) = (GrammarChecker::new(), RequestOptions::default());
/// assert!(checker.check_request(body, &options).is_err());
/// checker.check_request(body, &options.tool_format(ToolFormat::hermes()))?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct RequestOptions {
    /// How JSON may be written.
    pub json: JsonOptions,
    /// How the model writes tool calls. With `None`, a request that lets it call is an error: in
    /// a guessed format, its calls would pass unchecked as free text.
    pub tool_format: Option<ToolFormat>,
    /// How the model reasons before it answers, if it does.
    pub reasoning: Option<Reasoning>,
}

setters!(RequestOptions { json: JsonOptions, tool_format: ToolFormat, reasoning: Reasoning });

impl Constraint {
    /// What the JSON body of a request asks for. Only the fields that constrain are kept, and
    /// they are held to the default [`Limits`].
    pub fn from_request(body: &str, options: &RequestOptions) -> Result<Self> {
        read_body(body, options, &Limits::default())
    }
}

impl Tool {
    /// One item of a request's `tools`, in the JSON of any API that
    /// [`Constraint::from_request`] reads. A tool that a request would leave out is an error here.
    ///
    /// ```
    /// use maskwright::Tool;
    ///
    /// let tool = Tool::from_json(r#"{"type": "function", "function": {"name": "now"}}"#)?;
    /// assert_eq!(tool, Tool::new("now", None));
    /// assert!(Tool::from_json(r#"{"type": "web_search"}"#).is_err());
    /// # Ok::<(), maskwright::CompileError>(())
    /// ```
    pub fn from_json(json: &str) -> Result<Self> {
        let limits = Limits::default();
        let json = Json::parse(json, None, &limits)?;
        let tool = offer::Offer::read_one(&Field::root(json.root()), &limits)?;
        Ok(Self { at: None, ..tool })
    }

    /// Its name.
    pub fn name(&self) -> &str {
        &self.name
    }
}

pub fn read_body(body: &str, options: &RequestOptions, limits: &Limits) -> Result<Constraint> {
    let json = Json::parse_sifted(body, &BODY, limits)?;
    let body = Fields::of(&Field::root(json.root()), &BODY)?;
    let answer = answer::read(&body, &options.json, limits)?;
    let constraint = calls::read(&body, answer, options, limits)?;
    let constraint = constraint.unwrap_or_else(Constraint::anything);
    Ok(match &options.reasoning {
        Some(reasoning) => reasoning.then(constraint),
        None => constraint,
    })
}

/// Reads the value of a `response_format` field.
pub fn read_response_format(
    text: &str,
    options: &JsonOptions,
    limits: &Limits,
) -> Result<Constraint> {
    let json = Json::parse(text, None, limits)?;
    let answer = match json.root().shape() {
        Shape::Null => None,
        _ => answer::response_format(&Field::root(json.root()), options)?,
    };
    Ok(answer.map_or_else(Constraint::anything, |answer| answer.constraint))
}

/// Refuses a list that is too long to compile after so many `earlier` items, each of which takes
/// `work`, before its items take memory as parts.
fn check_list_size(list: &Field, earlier: usize, work: u64, limits: &Limits) -> Result<()> {
    if (earlier + list.value.items().count()) as u64 > limits.compile_work / work {
        return Err(list.value.past(Limit::CompileWork));
    }
    Ok(())
}

fn conflict(first: &Field, second: &Field) -> CompileError {
    second.value.invalid(format!("{} conflicts with {}", first.name(), second.name()))
}
