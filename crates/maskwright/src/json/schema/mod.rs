//! JSON Schema text to a formula of [`term`]s.
//!
//! All that depends on drafts, URIs and annotations ends here: references are resolved, dynamic
//! ones too, and `unevaluatedProperties` and `unevaluatedItems` are restated in plain terms. Only
//! what the root can reach is read. Every cycle in the result passes into an item, a key or a
//! property's value.

pub mod term;

mod cycle;
mod evaluation;
mod identifiers;
mod keyword;
mod lenient;
mod lint;
mod literal;
mod meta;
mod place;
mod reader;
mod reference;
#[cfg(test)]
mod tests;
mod translate;
mod types;
mod unevaluated;

pub use self::place::Places;
use self::term::{Origin, Sharing, TermId, Terms};
use crate::constraint::JsonOptions;
use crate::error::{CompileError, Limits, Warning, WarningKind};
use crate::support::Fuel;
use crate::support::json_tree::Locator;

type Result<T> = std::result::Result<T, CompileError>;

pub struct Schema<'a> {
    pub terms: Terms,
    pub root: TermId,
    pub places: Places<'a>,
    /// In the order of the text.
    remarks: Vec<Remark>,
}

/// What one walk over a schema finds.
struct Formula {
    terms: Terms,
    root: TermId,
    remarks: Vec<Remark>,
}

/// A warning whose pointer is not yet known.
struct Remark {
    origin: Origin,
    kind: WarningKind,
    message: String,
}

impl Schema<'_> {
    /// Whether the value at `origin` has a warning.
    pub fn has_remark(&self, origin: Origin) -> bool {
        self.remarks.iter().any(|remark| remark.origin == origin)
    }

    pub fn warnings(&self) -> impl Iterator<Item = Warning> {
        let by_document = self.remarks.chunk_by(|a, b| a.origin.document == b.origin.document);
        by_document.flat_map(move |remarks| {
            let mut locator = None;
            remarks.iter().filter_map(move |remark| {
                let value = self.places.value(remark.origin)?;
                let at = locator.get_or_insert_with(|| Locator::new(value.json())).locate(value);
                Some(Warning::new(remark.kind, at, &remark.message))
            })
        })
    }
}

pub fn read<'a>(
    text: &'a str,
    options: &'a JsonOptions,
    limits: &Limits,
    fuel: &mut Fuel,
) -> Result<Schema<'a>> {
    read_with(Sharing::All, text, options, limits, fuel)
}

pub fn read_with<'a>(
    sharing: Sharing,
    text: &'a str,
    options: &'a JsonOptions,
    limits: &Limits,
    fuel: &mut Fuel,
) -> Result<Schema<'a>> {
    let places = Places::parse(text, options, limits, fuel)?;
    let mut read_as = |draft| reader::read(&places, places.main(draft), options, sharing, fuel);
    let Formula { terms, root, mut remarks } = match read_as(keyword::Draft::Unstated) {
        // `id` is often just an annotation, so it names schemas only when a reference needs it.
        Err(error @ CompileError::DanglingReference { .. }) => {
            read_as(keyword::Draft::UnstatedWithOldId).map_err(|second| match second {
                CompileError::DanglingReference { .. } => error,
                _ => second,
            })?
        }
        outcome => outcome?,
    };
    remarks.sort_by_key(|remark| (remark.origin.document, remark.origin.node));
    Ok(Schema { terms, root, places, remarks })
}
