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
use pyo3::types::PyString;

use self::words::{Named, find, unknown};
use crate::inputs::{Items, Schema};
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

macro_rules! read_by_name {
    ($($type:ty),*) => {$(
        impl Read for $type {
            fn read(object: &Object<'_>) -> PyResult<Self> {
                find(object, Self::NAMES)
            }
        }
    )*};
}
read_by_name!(PropertyOrder, Numbers, Escapes, GrammarSyntax, ArgumentStyle, ReasoningStart);

impl Read for Whitespace {
    fn read(object: &Object<'_>) -> PyResult<Self> {
        if let Some(spaces) = object.getattr_opt("spaces")? {
            spaces.extract().map(Self::Indent)
        } else if let Some(characters) = object.getattr_opt("characters")? {
            characters.extract().map(Self::AtMost)
        } else {
            find(object, Self::NAMES)
        }
    }
}

impl Read for Precompute {
    fn read(object: &Object<'_>) -> PyResult<Self> {
        match object.is_instance_of::<PyString>() {
            true => find(object, Self::NAMES),
            false => object.extract().map(Self::Budget),
        }
    }
}

impl Read for JsonOptions {
    fn read(object: &Object<'_>) -> PyResult<Self> {
        let (fields, mut options) = (Fields::of(object, "JsonOptions")?, Self::default());
        options.property_order = fields.read("property_order")?;
        options.undeclared_keys = fields.get("undeclared_keys")?;
        options.whitespace = fields.read("whitespace")?;
        options.numbers = fields.read("numbers")?;
        options.escapes = fields.read("escapes")?;
        options.openapi = fields.get("openapi")?;
        options.lenient = fields.get("lenient")?;
        let documents: BTreeMap<String, Schema> = fields.get("documents")?;
        options.documents = documents.into_iter().map(|(uri, text)| (uri, text.0)).collect();
        Ok(options)
    }
}

impl Read for Limits {
    fn read(object: &Object<'_>) -> PyResult<Self> {
        let (fields, mut limits) = (Fields::of(object, "Limits")?, Self::default());
        limits.source_size = fields.get("source_size")?;
        limits.source_nesting = fields.get("source_nesting")?;
        limits.compile_work = fields.get("compile_work")?;
        limits.automaton_memory = fields.get("automaton_memory")?;
        limits.step_work = fields.get("step_work")?;
        limits.output_depth = fields.get("output_depth")?;
        Ok(limits)
    }
}

impl Read for RequestOptions {
    fn read(object: &Object<'_>) -> PyResult<Self> {
        let (fields, mut options) = (Fields::of(object, "RequestOptions")?, Self::default());
        options.json = fields.read("json")?;
        options.tool_format = fields.read("tool_format")?;
        options.reasoning = fields.read("reasoning")?;
        Ok(options)
    }
}

impl Read for Reasoning {
    fn read(object: &Object<'_>) -> PyResult<Self> {
        let (fields, mut reasoning) = (Fields::of(object, "Reasoning")?, Self::default());
        reasoning.begin = fields.get("begin")?;
        reasoning.end = fields.get("end")?;
        reasoning.start = fields.read("start")?;
        reasoning.max_tokens = fields.get("max_tokens")?;
        Ok(reasoning)
    }
}

impl Read for ToolFormat {
    fn read(object: &Object<'_>) -> PyResult<Self> {
        if object.is_instance_of::<PyString>() {
            return Self::named(object.extract()?).ok_or_else(|| unknown(object, Self::names()));
        }
        let fields = Fields::of(object, "ToolFormat")?;
        Ok(Self {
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
            ..Self::default()
        })
    }
}

impl Read for Tool {
    fn read(object: &Object<'_>) -> PyResult<Self> {
        let fields = Fields::of(object, "Tool")?;
        let parameters = fields.get::<Option<Schema>>("parameters")?.map(|schema| schema.0);
        Ok(Self::new(&fields.get::<String>("name")?, parameters.as_deref()))
    }
}

impl Read for ToolChoice {
    fn read(object: &Object<'_>) -> PyResult<Self> {
        if !object.is_instance_of::<PyString>() {
            return Fields::of(object, "Tool")?.get("name").map(Self::Function);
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
