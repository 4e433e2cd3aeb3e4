//! A name that is not one of the known ones.

/// A name that no [`ToolFormat`](crate::ToolFormat) or [`ArgumentStyle`](crate::ArgumentStyle) has.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error(r#"no {what} is named "{name:.60}"; the known ones are {}"#, known.join(", "))]
#[non_exhaustive]
pub struct UnknownName {
    what: &'static str,
    /// The name that was asked for.
    pub name: String,
    /// The names that there are.
    pub known: Vec<&'static str>,
}

impl UnknownName {
    pub(crate) fn new(
        what: &'static str,
        name: &str,
        known: impl Iterator<Item = &'static str>,
    ) -> Self {
        Self { what, name: name.into(), known: known.collect() }
    }
}
