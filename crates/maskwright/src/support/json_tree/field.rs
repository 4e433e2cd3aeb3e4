//! A JSON value together with its pointer, for reading requests and structural tags.

use std::borrow::Cow;
use std::fmt::Display;

use super::{Shape, Value, escaped_for_pointer};
use crate::error::{CompileError, Location, Result};

/// Every constraint inside a request needs its pointer for errors, and a search for each would take
/// quadratic time. So a field carries its own.
#[derive(Clone)]
pub struct Field<'j> {
    pub value: Value<'j>,
    pointer: String,
}

impl<'j> Field<'j> {
    pub fn root(value: Value<'j>) -> Self {
        Self { value, pointer: String::new() }
    }

    pub fn at(&self) -> Location {
        Location { pointer: self.pointer.clone(), ..Location::default() }
    }

    /// Its path as an API's manual writes it: `structured_outputs.json`.
    pub fn name(&self) -> String {
        self.pointer.trim_start_matches('/').replace('/', ".")
    }

    /// An object's member. Clients write unset fields as `null`, so those count as absent.
    pub fn get(&self, key: &'static str) -> Result<Option<Self>> {
        if !self.value.is_object() {
            return Err(self.value.expected("an object"));
        }
        let mut values = self.value.entries().filter(|entry| entry.0 == key).map(|entry| entry.1);
        let Some(first) = values.next() else { return Ok(None) };
        values.try_for_each(|repeat| repeat.check_repeat_of(first))?;
        Ok((first.shape() != Shape::Null).then(|| self.child(key, first)))
    }

    /// An object's members, less those that are `null`.
    pub fn members(&self) -> Result<impl Iterator<Item = (&'j str, Self)>> {
        let members = self.value.members()?.into_iter();
        let set = members.filter(|(_, value)| value.shape() != Shape::Null);
        Ok(set.map(|(key, value)| (key, self.child(escaped_for_pointer(key), value))))
    }

    /// Refuses a member that the `owner` does not have, since it may be meant to constrain. One
    /// that is unset cannot be, and nor can a remark, or an extension such as `x-origin` or `_meta`.
    pub fn refuse_unknown(&self, owner: &str, is_known: impl Fn(&str) -> bool) -> Result<()> {
        let is_harmless = |key: &str, value: Value| {
            key.starts_with('_')
                || key.starts_with("x-")
                || matches!(key, "description" | "title" | "note" | "comment")
                || matches!(value.shape(), Shape::Null | Shape::Boolean(false))
                || value.is_array() && value.items().next().is_none()
        };
        match self.value.entries().find(|&(key, value)| !is_known(key) && !is_harmless(key, value))
        {
            Some((key, value)) => {
                Err(value.invalid(format!(r#"{owner} has no field "{key:.60}""#)))
            }
            None => Ok(()),
        }
    }

    pub fn need(&self, key: &'static str) -> Result<Self> {
        self.get(key)?.ok_or_else(|| self.value.invalid(format!("{key} is required")))
    }

    /// What `read` makes of a member, if it is there.
    pub fn read<T>(
        &self,
        key: &'static str,
        read: impl FnOnce(&Self) -> Result<T>,
    ) -> Result<Option<T>> {
        self.get(key)?.as_ref().map(read).transpose()
    }

    /// Whether a member is there and true.
    pub fn has(&self, key: &'static str) -> Result<bool> {
        Ok(self.read(key, Self::boolean)? == Some(true))
    }

    /// What `read` makes of each item of an array.
    pub fn list<T>(&self, mut read: impl FnMut(&Self) -> Result<T>) -> Result<Vec<T>> {
        if !self.value.is_array() {
            return Err(self.value.expected("an array"));
        }
        self.value.items().enumerate().map(|(index, item)| read(&self.child(index, item))).collect()
    }

    /// Like [`list`](Self::list), for an array that must not be empty.
    pub fn filled_list<T>(&self, read: impl FnMut(&Self) -> Result<T>) -> Result<Vec<T>> {
        let items = self.list(read)?;
        if items.is_empty() { Err(self.value.expected("at least one item")) } else { Ok(items) }
    }

    pub fn text(&self) -> Result<&'j str> {
        self.value.as_str().ok_or_else(|| self.value.expected("a string"))
    }

    /// The JSON in it, which is written inline or as the text of a string.
    pub fn embedded(&self) -> Cow<'j, str> {
        self.value.as_str().map_or_else(|| self.value.source(), Cow::from)
    }

    pub fn filled_text(&self) -> Result<&'j str> {
        let text = self.value.as_str().filter(|text| !text.is_empty());
        text.ok_or_else(|| self.value.expected("a string that is not empty"))
    }

    pub fn boolean(&self) -> Result<bool> {
        match self.value.shape() {
            Shape::Boolean(truth) => Ok(truth),
            _ => Err(self.value.expected("true or false")),
        }
    }

    pub fn count(&self) -> Result<u32> {
        let count = match self.value.shape() {
            Shape::Number(digits) => digits.parse().ok(),
            _ => None,
        };
        count.ok_or_else(|| self.value.expected("a whole number from 0 to 4294967295"))
    }

    pub fn unsupported(&self, reason: impl Into<String>, hint: &str) -> CompileError {
        CompileError::Unsupported { at: self.at(), reason: reason.into(), hint: hint.into() }
    }

    fn child(&self, step: impl Display, value: Value<'j>) -> Self {
        Self { value, pointer: format!("{}/{step}", self.pointer) }
    }
}

/// Whether two names differ only in case and in how their words are joined: `max_items`, `maxItems`.
pub fn is_same_name(a: &str, b: &str) -> bool {
    fn letters(name: &str) -> impl Iterator<Item = u8> {
        name.bytes().filter(|byte| !b"_- ".contains(byte)).map(|byte| byte.to_ascii_lowercase())
    }
    letters(a).eq(letters(b))
}
