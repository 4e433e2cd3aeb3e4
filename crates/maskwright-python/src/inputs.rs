//! The forms that Python's arguments take.

use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::{IntoPyDict, PyBool, PyBytes, PyDict, PyString};

/// A JSON document, given as text, as UTF-8 bytes or as what `json.loads` returns.
pub struct Json(pub String);

/// A JSON Schema, given as [`Json`] or by Pydantic.
pub struct Schema(pub String);

/// Any iterable but a text or a dict, since their characters or keys alone are seldom meant.
pub struct Items<T>(pub Vec<T>);

/// One id or several, as a model's configuration gives them.
#[derive(Default)]
pub struct Ids(pub Vec<u32>);

/// An id to match. Any integer will do, since drafts are padded with -1.
#[derive(Clone, Copy)]
pub struct Token(pub i64);

/// Bytes, or a text as UTF-8.
pub struct Bytes(pub Vec<u8>);

impl Token {
    /// What does not fit becomes an id that no vocabulary has.
    pub fn id(self) -> u32 {
        self.0.try_into().unwrap_or(u32::MAX)
    }
}

impl Items<Token> {
    pub fn ids(&self) -> Vec<u32> {
        self.0.iter().copied().map(Token::id).collect()
    }
}

impl FromPyObject<'_, '_> for Json {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        let py = object.py();
        let text = if object.is_instance_of::<PyString>() {
            object.to_owned()
        } else if object.is_instance_of::<PyBytes>() {
            object.call_method0("decode")?
        } else {
            let options = [("allow_nan", false)].into_py_dict(py)?;
            py.import("json")?.call_method("dumps", (object,), Some(&options))?
        };
        text.extract().map(Self)
    }
}

impl FromPyObject<'_, '_> for Schema {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        let is_plain = object.is_instance_of::<PyString>()
            || object.is_instance_of::<PyDict>()
            || object.is_instance_of::<PyBytes>()
            || object.is_instance_of::<PyBool>();
        let schema = if is_plain {
            object.to_owned()
        } else if object.hasattr("model_json_schema")? || object.hasattr("json_schema")? {
            object.py().import("maskwright._pydantic")?.call_method1("schema_of", (object,))?
        } else {
            return Err(PyTypeError::new_err(format!(
                "expected a schema as text, a dict, a Pydantic model or a TypeAdapter, not {:.80}",
                object.repr()?.to_str()?
            )));
        };
        schema.extract().map(|Json(text)| Self(text))
    }
}

impl<'py, T: FromPyObjectOwned<'py>> FromPyObject<'_, 'py> for Items<T> {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        if object.is_instance_of::<PyString>() || object.is_instance_of::<PyBytes>() {
            return Err(PyTypeError::new_err("expected a list, not a single text"));
        }
        if object.is_instance_of::<PyDict>() {
            return Err(PyTypeError::new_err("expected a list, not a dict"));
        }
        let items = object.try_iter()?.map(|item| item?.extract().map_err(Into::into));
        items.collect::<PyResult<_>>().map(Self)
    }
}

impl FromPyObject<'_, '_> for Ids {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        match object.try_iter() {
            Ok(_) => object.extract().map(|Items(ids)| Self(ids)),
            Err(_) => object.extract().map(|id| Self(vec![id])),
        }
    }
}

impl FromPyObject<'_, '_> for Token {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        object.extract().map(Self)
    }
}

impl FromPyObject<'_, '_> for Bytes {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        match object.cast::<PyString>() {
            Ok(text) => Ok(Self(text.to_str()?.into())),
            Err(_) => Ok(Self(object.extract::<pyo3::pybacked::PyBackedBytes>()?.to_vec())),
        }
    }
}
