//! Warns of the members of a schema that do not count as they were written.
//!
//! ```text
//! {"maxLenght": 3}   ->   "maxLenght" is ignored: the keyword is "maxLength"
//! ```

use super::documents::Result;
use super::keyword::Keyword;
use super::lenient::{self, Interpretation};
use super::traversal::{SchemaObject, Translator};
use crate::error::WarningKind::{self, IgnoredKeyword, Reinterpreted};
use crate::support::json_tree::{Shape, Value, is_same_name};

/// What draft 3 and validation libraries call some keywords.
const OTHER_NAMES: &[(&[&str], Keyword)] = &[
    (&["min", "minValue", "ge"], Keyword::Minimum),
    (&["max", "maxValue", "le"], Keyword::Maximum),
    (&["gt"], Keyword::ExclusiveMinimum),
    (&["lt"], Keyword::ExclusiveMaximum),
    (&["divisibleBy"], Keyword::MultipleOf),
    (&["regex", "regexp"], Keyword::Pattern),
    (&["choices"], Keyword::Enum),
    (&["unique"], Keyword::UniqueItems),
    (&["property", "props"], Keyword::Properties),
    (&["additionalProperty"], Keyword::AdditionalProperties),
    (&["extends"], Keyword::AllOf),
    (&["disallow"], Keyword::Not),
];

impl<'d> Translator<'d, '_> {
    #[cold]
    pub fn lint(&mut self, object: &SchemaObject<'d>) -> Result<()> {
        for (name, value) in object.at.value().entries() {
            self.spend(20, object.at)?;
            if let Some((kind, message)) = warning(object, name, value) {
                self.warn(kind, object.at.child(value), message)?;
            }
        }
        Ok(())
    }
}

fn warning(object: &SchemaObject, name: &str, value: Value) -> Option<(WarningKind, String)> {
    let (located, written) = (object.at.located, Keyword::named(name));
    let interpretation = match located.is_lenient {
        true => lenient::interpret(located.value, name, written, value),
        false => Interpretation::AsWritten,
    };
    let keyword = match (&interpretation, written) {
        (Interpretation::Unset, _) => {
            return Some((
                Reinterpreted,
                format!("{name} is {}, and read as unset", value.source()),
            ));
        }
        (&Interpretation::As(keyword, _), _) | (_, Some(keyword)) => keyword,
        (_, None) => return Some((IgnoredKeyword, unknown(object, name, value)?)),
    };
    if !object.keywords.has(keyword) {
        let reason = match located.draft.knows(keyword) {
            true => "up to draft 7, $ref hides the keywords beside it",
            false => "the draft that $schema names does not have it",
        };
        let message = format!("{name} is ignored: {reason}");
        return (!keyword.is_identifier()).then_some((IgnoredKeyword, message));
    }
    let message = match interpretation {
        Interpretation::As(Keyword::PropertyOrdering, _) => {
            format!("{name} sets the order of the keys")
        }
        Interpretation::As(..) if written.is_none() => {
            format!("{name} is read as {}", keyword.name())
        }
        Interpretation::As(..) => format!("{:.60} is read without its quotes", value.source()),
        _ => return None,
    };
    Some((Reinterpreted, message))
}

/// The warning for a member that is no keyword, if it looks meant to constrain.
fn unknown(object: &SchemaObject, name: &str, value: Value) -> Option<String> {
    if Keyword::is_annotation(name) || value.shape() == Shape::Null {
        return None;
    }
    let is_named = |names: &[&str]| names.iter().any(|other| is_same_name(name, other));
    let meant = Keyword::ALL
        .iter()
        .find(|keyword| !keyword.is_identifier() && resembles(name, keyword.name()));
    let meant = meant.or_else(|| OTHER_NAMES.iter().find(|row| is_named(row.0)).map(|row| &row.1));
    if let Some(meant) = meant {
        return Some(format!(r#""{name:.60}" is ignored: the keyword is "{}""#, meant.name()));
    }
    let is_schema = value.entries().any(|(key, _)| matches!(key, "type" | "properties" | "$ref"));
    (is_schema && !object.keywords.has(Keyword::Properties))
        .then(|| format!(r#""{name:.60}" is no keyword, so the schema in it is ignored"#))
}

/// Whether `name` is `keyword` in another case, without its `$`, or with one typo.
fn resembles(name: &str, keyword: &str) -> bool {
    if is_same_name(name.trim().trim_start_matches('$'), keyword.trim_start_matches('$')) {
        return true;
    }
    let (name, keyword) = (name.as_bytes(), keyword.as_bytes());
    let is_alike = |(a, b): &(&u8, &u8)| a.eq_ignore_ascii_case(b);
    let start = name.iter().zip(keyword).take_while(is_alike).count();
    let (name, rest) = (&name[start..], &keyword[start..]);
    let end = name.iter().rev().zip(rest.iter().rev()).take_while(is_alike).count();
    // Ordinary words are one typo away from the shortest keywords: "note" and "when".
    keyword.len() > 3
        && start > 0
        && match (&name[..name.len() - end], &rest[..rest.len() - end]) {
            ([] | [_], [] | [_]) => true,
            ([a, b], [c, d]) => (a, b) == (d, c),
            _ => false,
        }
}
