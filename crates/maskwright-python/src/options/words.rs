//! The enums that Python writes as words.

use maskwright::{
    ArgumentStyle, Escapes, GrammarSyntax, Numbers, Precompute, PropertyOrder, ReasoningStart,
    Whitespace,
};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::results::Object;

/// A type that Python writes as a word.
pub trait Named: Copy + PartialEq + 'static {
    const NAMES: &[(&str, Self)];
}

impl Named for PropertyOrder {
    const NAMES: &[(&str, Self)] = &[
        ("after_required", Self::AfterRequired),
        ("declared", Self::Declared),
        ("any", Self::Any),
    ];
}

impl Named for Numbers {
    const NAMES: &[(&str, Self)] = &[("bounded", Self::Bounded), ("any", Self::Any)];
}

impl Named for Escapes {
    const NAMES: &[(&str, Self)] = &[("usual", Self::Usual), ("any", Self::Any)];
}

impl Named for Whitespace {
    const NAMES: &[(&str, Self)] = &[
        ("bounded", Self::Bounded),
        ("any", Self::Any),
        ("compact", Self::Compact),
        ("one_line", Self::OneLine),
    ];
}

impl Named for GrammarSyntax {
    const NAMES: &[(&str, Self)] =
        &[("gbnf", Self::Gbnf), ("ebnf", Self::Ebnf), ("lark", Self::Lark)];
}

impl Named for Precompute {
    const NAMES: &[(&str, Self)] = &[("none", Self::None), ("all", Self::All)];
}

impl Named for ArgumentStyle {
    const NAMES: &[(&str, Self)] = &[("json", Self::Json), ("qwen_xml", Self::QwenXml)];
}

impl Named for ReasoningStart {
    const NAMES: &[(&str, Self)] = &[
        ("in_prompt", Self::InPrompt),
        ("required", Self::Required),
        ("optional", Self::Optional),
    ];
}

pub fn find<T: Clone>(object: &Object<'_>, names: &[(&'static str, T)]) -> PyResult<T> {
    let given = object.extract::<&str>().ok();
    let found = names.iter().find(|(name, _)| Some(*name) == given).map(|(_, value)| value.clone());
    found.ok_or_else(|| unknown(object, names.iter().map(|(name, _)| *name)))
}

pub fn unknown(given: &Object<'_>, names: impl Iterator<Item = &'static str>) -> PyErr {
    PyValueError::new_err(format!(
        "{given:?} is not one of '{}'",
        Vec::from_iter(names).join("', '")
    ))
}

pub fn name_of<T: Named>(value: T) -> Option<&'static str> {
    T::NAMES.iter().find(|(_, named)| *named == value).map(|(name, _)| *name)
}
