//! Translates the text of a JSON Schema into a formula of [`term`]s.
//!
//! All that depends on drafts, URIs and annotations ends here: references are resolved, dynamic
//! ones too, and `unevaluatedProperties` and `unevaluatedItems` are restated in other terms. Only
//! what the root can reach is translated. Every cycle in the result passes into an item, a key or a
//! property's value.
//!
//! ```text
//! {"items": {"$ref": "#/$defs/id"}, "maxItems": 3, "$defs": {"id": {"type": "integer"}}}
//!
//! All [Items (All [Kinds number, Integer]), ItemCount 0..=3]
//! ```
//!
//! | Files | Job |
//! |---|---|
//! | [`term`] | The result. |
//! | [`keyword`], [`keyword_list`], [`lenient`] | Which members of an object are keywords. |
//! | [`documents`], [`meta`], [`identifiers`], [`reference`](mod@reference) | Where a reference leads. |
//! | [`traversal`], [`cycle`] | Visits each subschema once. |
//! | [`translate`], [`types`], [`literal`], [`extensions`] | The term of each keyword. |
//! | [`evaluation`], [`unevaluated`] | The two keywords that depend on all others. |
//! | [`lint`], [`wrapper`] | Warns of likely mistakes, and refuses one. |
//!
//! # Adding a keyword
//!
//! Paths are under `json/` unless they start with `output/` or `budget/`. For a model, follow
//! `maxItems` through `Keyword::MaxItems`, `Term::ItemCount`, `ArrayRecord::length` and
//! `ArrayRule::length`.
//!
//! 1. `schema/keyword.rs`: name it in `keywords!`, before the `;`, and in `Draft::knows` if some
//!    drafts lack it.
//! 2. `schema/translate.rs`: give it an arm in `Translator::keyword`, which builds its term.
//! 3. Only where it applies:
//!    - it takes a number or a flag, which clients may quote: `unquoted` in `schema/lenient.rs`;
//!    - its value is data or a map of schemas: `member_kind` in `schema/identifiers.rs`;
//!    - it evaluates keys or items for `unevaluated*`: `Evaluator` in `schema/evaluation.rs`.
//!
//! If existing terms can say what it means, go to step 9. If existing records can, skip 6 and 7.
//!
//! 4. `schema/term.rs`: add a [`Term`](term::Term), and its kind of value to `Term::subject`. If it
//!    holds other terms, list them in `lower/formats.rs`, and in `schema/cycle.rs` too if they apply
//!    to the same value, as those of `Term::Dependency` do.
//! 5. `algebra/numbers.rs`, `strings.rs`, `arrays.rs` or `objects.rs`: make records of the term *and
//!    of its negation* in `Record::of_keyword`. rustc does not point out a missing arm there.
//!    If no record can say it, add a field in `algebra/record.rs` and intersect it in `Record::and`.
//!    A field of objects also belongs in `as_clauses` and `fold_parts`. Numbers have no record of
//!    their own: theirs is `lexeme::number::NumberSet`.
//! 6. For a new field, `lower/array.rs`, `lower/object.rs` or `string_rule` in `lower/nodes.rs`: copy
//!    it into the automaton's rule.
//! 7. For a new field of a rule, `automaton/rules/array.rs` or `object.rs`: enforce it, also in
//!    `is_feasible`, which keeps a state from being a dead end.
//!    - Make `is_plain` false for a rule that uses the field, or `is_feasible` is skipped.
//!    - A rule learns of a child only through `SlotChoice::satisfies`. To tell children apart, split
//!      their slot with `lower/choices.rs`.
//!    - A new register goes in `Registers` and in `automaton/memo_key.rs`, or states that differ
//!      will share a mask.
//!    - `automaton/enumerate.rs` and `budget/json/` make up values from rules, and must respect it.
//!      `automaton/rules/display.rs` prints it.
//! 8. `output/explanation/json/`: check the term in `validator.rs` (scalars) or `containers.rs`, and
//!    word its violation in `wording.rs`. Their `match`es have default arms, too.
//! 9. Add cases to the crate's `tests/cases/json-schema.jsonl`, and the keyword to the manual's
//!    `docs/json-schema.md`.

pub mod term;

mod cycle;
mod documents;
mod evaluation;
mod extensions;
mod identifiers;
mod keyword;
mod keyword_list;
mod lenient;
mod lint;
mod literal;
mod meta;
mod reference;
#[cfg(test)]
mod tests;
mod translate;
mod traversal;
mod types;
mod unevaluated;
mod wrapper;

use self::documents::{Documents, Result};
use self::keyword::Draft;
use self::term::{LocationId, Sharing, TermId, Terms};
use self::traversal::{Translation, UnlocatedWarning};
use crate::constraint::JsonOptions;
use crate::error::{CompileError, Limits, Warning};
use crate::support::Fuel;
use crate::support::json_tree::Locator;

pub struct Schema<'a> {
    pub terms: Terms,
    pub root: TermId,
    pub documents: Documents<'a>,
    /// In the order of the text.
    warnings: Vec<UnlocatedWarning>,
}

impl Schema<'_> {
    /// Whether the value at `location` has a warning.
    pub fn has_warning(&self, location: LocationId) -> bool {
        self.warnings.iter().any(|warning| warning.location == location)
    }

    pub fn warnings(&self) -> impl Iterator<Item = Warning> {
        let by_document = self.warnings.chunk_by(|a, b| a.location.document == b.location.document);
        by_document.flat_map(move |warnings| {
            let mut locator = None;
            warnings.iter().filter_map(move |warning| {
                let value = self.documents.value(warning.location)?;
                let at = locator.get_or_insert_with(|| Locator::new(value.json())).locate(value);
                Some(Warning::new(warning.kind, at, &warning.message))
            })
        })
    }
}

pub fn read<'a>(
    sharing: Sharing,
    text: &'a str,
    options: &'a JsonOptions,
    limits: &Limits,
    fuel: &mut Fuel,
) -> Result<Schema<'a>> {
    let documents = Documents::parse(text, options, limits, fuel)?;
    if options.lenient {
        wrapper::refuse(documents.main(Draft::Unstated).value)?;
    }
    let mut read_as =
        |draft| traversal::translate(&documents, documents.main(draft), options, sharing, fuel);
    let Translation { terms, root, mut warnings } = match read_as(Draft::Unstated) {
        // `id` is often just an annotation, so it names schemas only when a reference needs it.
        Err(error @ CompileError::DanglingReference { .. }) => read_as(Draft::UnstatedWithOldId)
            .map_err(|second| match second {
                CompileError::DanglingReference { .. } => error,
                _ => second,
            })?,
        outcome => outcome?,
    };
    warnings.sort_by_key(|warning| warning.location);
    Ok(Schema { terms, root, documents, warnings })
}
