//! Reads the dataclasses of `maskwright._options` and `maskwright._tools`.

pub mod presets;
mod words;

use std::collections::BTreeMap;

use maskwright::{
    ArgumentStyle, Escapes, GrammarSyntax, JsonOptions, Limits, Numbers, Precompute, PropertyOrder,
    Reasoning, ReasoningStart, RequestOptions, Tool, ToolChoice, ToolFormat, Whitespace,
};
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyString};

use self::words::{by_name, find, unknown};
use crate::constraint::Constraint;
use crate::errors::OrRaise;
use crate::inputs::{Items, Json, Schema};
use crate::results::Object;

/// One of the library's own types, as an argument.
#[derive(Default)]
pub struct Given<T>(pub T);

/// A type that is read from a Python value.
pub trait Read: Sized {
    fn read(object: &Object<'_>) -> PyResult<Self>;
}

impl<T: Read> FromPyObject<'_, '_> for Given<T> {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        T::read(&object).map(Self)
    }
}

/// The argument, or the library's default.
pub fn or_default<T: Default>(given: Option<Given<T>>) -> T {
    given.unwrap_or_default().0
}

/// Implements [`Read`] for these types with one function.
macro_rules! read_with {
    ($read:expr; $($type:ty),*) => {$(
        impl Read for $type {
            fn read(object: &Object<'_>) -> PyResult<Self> {
                $read(object)
            }
        }
    )*};
}
read_with!(PyAnyMethods::extract; bool, u32, u64, usize, String);
read_with!(by_name; PropertyOrder, Numbers, Escapes, GrammarSyntax, ReasoningStart);

impl Read for ArgumentStyle {
    fn read(object: &Object<'_>) -> PyResult<Self> {
        find(object, &Vec::from_iter(Self::all().map(|style| (style.name(), style))))
    }
}

impl Read for Whitespace {
    fn read(object: &Object<'_>) -> PyResult<Self> {
        if let Some(spaces) = object.getattr_opt("spaces")? {
            spaces.extract().map(Self::Indent)
        } else if let Some(characters) = object.getattr_opt("characters")? {
            characters.extract().map(Self::AtMost)
        } else {
            by_name(object)
        }
    }
}

impl Read for Precompute {
    fn read(object: &Object<'_>) -> PyResult<Self> {
        match object.is_instance_of::<PyString>() {
            true => by_name(object),
            false => object.extract().map(Self::Budget),
        }
    }
}

/// Reads a type from the dataclass that has its name and these of its fields.
macro_rules! read_by_field {
    ($($type:ident { $($field:ident),* })*) => {$(
        impl Read for $type {
            fn read(object: &Object<'_>) -> PyResult<Self> {
                let (fields, mut value) = (Fields::of(object, stringify!($type))?, Self::default());
                $(value.$field = fields.read(stringify!($field))?;)*
                Ok(value)
            }
        }
    )*};
}
read_by_field! {
    JsonOptions {
        property_order, undeclared_keys, whitespace, numbers, escapes, openapi, lenient, documents
    }
    Limits { source_size, source_nesting, compile_work, automaton_memory, step_work, output_depth }
    RequestOptions { json, tool_format, reasoning }
    Reasoning { begin, end, start, max_tokens }
}

/// Schemas by their URIs.
impl Read for BTreeMap<String, String> {
    fn read(object: &Object<'_>) -> PyResult<Self> {
        let documents: BTreeMap<String, Schema> = object.extract()?;
        Ok(documents.into_iter().map(|(uri, text)| (uri, text.0)).collect())
    }
}

impl Read for ToolFormat {
    fn read(object: &Object<'_>) -> PyResult<Self> {
        if object.is_instance_of::<PyString>() {
            return Self::named(object.extract()?).ok_or_else(|| unknown(object, Self::names()));
        }
        let Items(also) = Fields::of(object, "ToolFormat")?.get("also")?;
        let also = also.into_iter().map(|Given(Layout(layout))| layout).collect();
        Ok(Self { also, ..Layout::read(object)?.0 })
    }
}

/// A format without its `also`. That counts only at the top, and may lead back to the format.
struct Layout(ToolFormat);

impl Read for Layout {
    fn read(object: &Object<'_>) -> PyResult<Self> {
        let fields = Fields::of(object, "ToolFormat")?;
        Ok(Self(ToolFormat {
            openers: fields.get::<Items<_>>("openers")?.0,
            before_calls: fields.get("before_calls")?,
            before_name: fields.get("before_name")?,
            before_arguments: fields.get("before_arguments")?,
            after_arguments: fields.get("after_arguments")?,
            separator: fields.get("separator")?,
            after_calls: fields.get("after_calls")?,
            arguments: fields.read("arguments")?,
            escapes_name: fields.get("escapes_name")?,
            loose_blanks: fields.get("loose_blanks")?,
            call_ids: fields.get("call_ids")?,
            text_after_calls: fields.get("text_after_calls")?,
            has_choices: fields.get("has_choices")?,
            calls_stand_alone: fields.get("calls_stand_alone")?,
            barred: fields.get::<Items<_>>("barred")?.0,
            excludes: fields.get::<Items<_>>("excludes")?.0,
            before_answer: fields.get("before_answer")?,
            after_answer: fields.get("after_answer")?,
            before_preamble: fields.get("before_preamble")?,
            after_preamble: fields.get("after_preamble")?,
            reasoning: fields.read("reasoning")?,
            ..ToolFormat::default()
        }))
    }
}

impl Read for Tool {
    fn read(object: &Object<'_>) -> PyResult<Self> {
        if object.is_instance_of::<PyDict>() {
            return Self::from_json(&object.extract::<Json>()?.0).or_raise(object.py());
        }
        if let Ok(fields) = Fields::of(object, "CustomTool") {
            let input = fields.get::<Option<Constraint>>("input")?.map(|input| input.0);
            return Ok(Self::custom(&fields.get::<String>("name")?, input));
        }
        let fields = Fields::of(object, "Tool")?;
        let parameters = fields.get::<Option<Schema>>("parameters")?.map(|schema| schema.0);
        Ok(Self::new(&fields.get::<String>("name")?, parameters.as_deref()))
    }
}

impl Read for ToolChoice {
    fn read(object: &Object<'_>) -> PyResult<Self> {
        if !object.is_instance_of::<PyString>() {
            return Ok(Self::Function(Tool::read(object)?.name().into()));
        }
        find(object, &[("auto", Self::Auto), ("none", Self::None), ("required", Self::Required)])
    }
}

impl<T: Read> Read for Option<T> {
    fn read(object: &Object<'_>) -> PyResult<Self> {
        (!object.is_none()).then(|| T::read(object)).transpose()
    }
}

/// The fields of a dataclass. Their errors name them.
struct Fields<'a, 'py>(&'a Object<'py>, &'static str);

impl<'a, 'py> Fields<'a, 'py> {
    fn of(object: &'a Object<'py>, class: &'static str) -> PyResult<Self> {
        if object.is_instance(&object.py().import("maskwright")?.getattr(class)?)? {
            return Ok(Self(object, class));
        }
        Err(PyTypeError::new_err(format!("expected {class}, not {}", object.get_type().name()?)))
    }

    fn get<T: FromPyObjectOwned<'py>>(&self, name: &str) -> PyResult<T> {
        let py = self.0.py();
        self.0.getattr(name)?.extract().map_err(Into::into).map_err(|cause: PyErr| {
            let message = format!("{}.{name}: {}", self.1, cause.value(py));
            match cause.is_instance_of::<PyTypeError>(py) {
                true => PyTypeError::new_err(message),
                false => PyValueError::new_err(message),
            }
        })
    }

    fn read<T: Read>(&self, name: &str) -> PyResult<T> {
        self.get(name).map(|Given(value)| value)
    }
}
