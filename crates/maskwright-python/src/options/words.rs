//! The enums that Python writes as words.

use maskwright::{
    Escapes, GrammarSyntax, Numbers, Precompute, PropertyOrder, ReasoningStart, Whitespace,
};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::results::Object;

/// A type that Python writes as a word.
pub trait Named: Copy + PartialEq + 'static {
    const NAMES: &[(&str, Self)];
}

macro_rules! named {
    ($($type:ty { $($name:literal => $variant:ident),* })*) => {$(
        impl Named for $type {
            const NAMES: &[(&str, Self)] = &[$(($name, Self::$variant)),*];
        }
    )*};
}

named! {
    PropertyOrder { "after_required" => AfterRequired, "declared" => Declared, "any" => Any }
    Numbers { "bounded" => Bounded, "any" => Any }
    Escapes { "usual" => Usual, "any" => Any }
    Whitespace { "bounded" => Bounded, "any" => Any, "compact" => Compact, "one_line" => OneLine }
    GrammarSyntax { "gbnf" => Gbnf, "ebnf" => Ebnf, "lark" => Lark }
    Precompute { "none" => None, "all" => All }
    ReasoningStart { "in_prompt" => InPrompt, "required" => Required, "optional" => Optional }
}

pub fn by_name<T: Named>(object: &Object<'_>) -> PyResult<T> {
    find(object, T::NAMES)
}

pub fn find<T: Clone>(object: &Object<'_>, names: &[(&'static str, T)]) -> PyResult<T> {
    let given = object.extract::<&str>().ok();
    let found = names.iter().find(|(name, _)| Some(*name) == given).map(|(_, value)| value.clone());
    found.ok_or_else(|| unknown(object, names.iter().map(|(name, _)| *name)))
}

pub fn unknown(given: &Object<'_>, names: impl Iterator<Item = &'static str>) -> PyErr {
    let names = Vec::from_iter(names).join("', '");
    PyValueError::new_err(format!("{given:?} is not one of '{names}'"))
}

pub fn name_of<T: Named>(value: T) -> Option<&'static str> {
    T::NAMES.iter().find(|(_, named)| *named == value).map(|(name, _)| *name)
}
