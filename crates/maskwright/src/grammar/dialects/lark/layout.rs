//! llguidance's `x-guidance`: the layout of a `%json` value.
//!
//! It gives regexes for the separators and for whitespace, and the JSON automaton has only the
//! layouts of [`Whitespace`]. So one of those is picked, all of whose texts llguidance would take.
//!
//! ```text
//! {"whitespace_flexible": false}                                               -->  Compact
//! {"whitespace_flexible": false, "item_separator": ", ", "key_separator": ": "}  -->  OneLine
//! {"whitespace_pattern": "[ \\t\\r\\n]{1,8}"}                                    -->  AtMost(8)
//! ```

use std::sync::Arc;

use super::gap::Gap;
use crate::constraint::{JsonOptions, Whitespace};
use crate::error::{Warning, WarningKind};
use crate::grammar::build::{Result, Rules};
use crate::grammar::dialects::cursor::SourceCursor;
use crate::grammar::dialects::regex::read_terminal;
use crate::lexeme::string::{Dfa, DigitClass, Language};
use crate::support::json_tree::{Field, Json};
use crate::support::{Count, Fuel, OutOfFuel, Weigh};

/// The letters that llguidance lets follow a backslash by default.
const ESCAPES: &str = r#"nrbtf\"u"#;

/// What llguidance lets stand between the tokens of a value.
struct Layout {
    whitespace: Arc<Dfa>,
    item_separator: Arc<Dfa>,
    key_separator: Arc<Dfa>,
}

/// The options for the schema of the `%json` that is `at`, under its top-level `x-guidance`.
/// Errors and warnings point from `at`, so `rules.location` must still be the grammar's own.
pub fn with_layout(
    schema: &str,
    options: &JsonOptions,
    at: SourceCursor,
    rules: &mut Rules,
) -> Result<JsonOptions> {
    rules.fuel.spend(options.bytes() / 8 + 8 * options.documents.len())?;
    let whitespace = whitespace_for(schema, options.whitespace, at, rules);
    Ok(options.clone().whitespace(whitespace.map_err(|error| error.within(&at.location()))?))
}

fn whitespace_for(
    schema: &str,
    own: Whitespace,
    at: SourceCursor,
    rules: &mut Rules,
) -> Result<Whitespace> {
    let json = Json::parse(schema, None, rules.limits)?;
    let root = Some(Field::root(json.root())).filter(|root| root.value.is_object());
    let Some(guidance) = root.map_or(Ok(None), |root| root.get("x-guidance"))? else {
        return Ok(own);
    };
    let layout = Layout::read(&guidance, rules)?;
    if layout.takes(own, rules.fuel)? {
        return Ok(own);
    }
    let Some(widest) = layout.widest(rules.fuel)? else {
        return Err(guidance.unsupported(
            "these separators allow neither compact JSON nor a space after each `,` and `:`",
            r#"let them match "," and ":", or ", " and ": ""#,
        ));
    };
    if !layout.is_no_wider_than(widest, rules)? {
        let message = match widest {
            Whitespace::AtMost(most) => format!("runs of whitespace are cut to a length of {most}"),
            Whitespace::OneLine => "the only whitespace is a space after each `,` and `:`".into(),
            _ => "no whitespace is allowed".into(),
        };
        let message = format!("this layout cannot be enforced exactly, so {message}");
        let location = guidance.at().within(&at.location());
        rules
            .warnings
            .extend([Warning::new(WarningKind::Narrowed, location, message)], &rules.location);
    }
    Ok(widest)
}

impl Layout {
    fn read(guidance: &Field, rules: &mut Rules) -> Result<Self> {
        for (key, field) in guidance.members()? {
            check_option(key, &field)?;
        }
        let is_flexible = guidance.read("whitespace_flexible", Field::boolean)?.unwrap_or(true);
        let mut dfa = |key, default| match guidance.get(key)? {
            Some(pattern) => dfa_of(&pattern, rules),
            None => Ok(rules.languages.own_pattern(default, rules.fuel)?.dfa),
        };
        Ok(Self {
            whitespace: dfa(
                "whitespace_pattern",
                if is_flexible { r"^[ \t\n\r]+$" } else { "^$" },
            )?,
            item_separator: dfa("item_separator", "^,$")?,
            key_separator: dfa("key_separator", "^:$")?,
        })
    }

    fn gaps(&self) -> [Gap<'_>; 2] {
        [(&self.item_separator, ','), (&self.key_separator, ':')].map(|(separator, mark)| Gap {
            whitespace: &self.whitespace,
            separator,
            mark,
        })
    }

    /// Whether llguidance takes every text of a layout.
    fn takes(&self, layout: Whitespace, fuel: &mut Fuel) -> Result<bool, OutOfFuel> {
        let [items, keys] = self.gaps();
        let is_bare = items.takes("");
        Ok(match layout {
            Whitespace::Compact => is_bare && items.takes(",") && keys.takes(":"),
            Whitespace::OneLine => is_bare && items.takes(", ") && keys.takes(": "),
            Whitespace::Indent(_) => is_bare && keys.takes(": ") && items.takes_indents(fuel)?,
            Whitespace::AtMost(most) => self.shortest_refused_run(fuel)? > most.into(),
            Whitespace::Any | Whitespace::Bounded => self.shortest_refused_run(fuel)? == u64::MAX,
        })
    }

    /// For a layout that lacks some runs of whitespace, the widest one that it takes.
    fn widest(&self, fuel: &mut Fuel) -> Result<Option<Whitespace>, OutOfFuel> {
        let run = self.shortest_refused_run(fuel)?;
        let most = (run > 1).then(|| Whitespace::AtMost((run - 1).try_into().unwrap_or(u32::MAX)));
        for layout in most.into_iter().chain([Whitespace::OneLine, Whitespace::Compact]) {
            if self.takes(layout, fuel)? {
                return Ok(Some(layout));
            }
        }
        Ok(None)
    }

    fn shortest_refused_run(&self, fuel: &mut Fuel) -> Result<u64, OutOfFuel> {
        let [items, keys] = self.gaps();
        Ok(items.shortest_refused_run(fuel)?.min(keys.shortest_refused_run(fuel)?))
    }

    /// Whether a layout that it takes is all that it takes, but for the other spaces of `\s`, which
    /// JSON does not have.
    fn is_no_wider_than(&self, layout: Whitespace, rules: &mut Rules) -> Result<bool, OutOfFuel> {
        let (max, separators) = match layout {
            Whitespace::AtMost(most) => (most.into(), ["^,$", "^:$"]),
            Whitespace::OneLine => (0, ["^, $", "^: $"]),
            _ => (0, ["^,$", "^:$"]),
        };
        let Rules { languages, fuel, .. } = rules;
        let spaces = languages.own_pattern(r"^[\s\x1C-\x1F\x85]*$", fuel)?;
        let runs = Language { length: Count { min: 0, max }, ..spaces };
        Ok(languages.without(Some(&self.whitespace), runs, fuel)?.is_empty()
            && self.item_separator == languages.own_pattern(separators[0], fuel)?.dfa
            && self.key_separator == languages.own_pattern(separators[1], fuel)?.dfa)
    }
}

/// Refuses an option that may constrain, and that is not enforced.
fn check_option(key: &str, field: &Field) -> Result<()> {
    match key {
        "item_separator" | "key_separator" | "whitespace_flexible" | "whitespace_pattern" => Ok(()),
        // These only let llguidance take more. The schema is enforced as it is written.
        "lenient" | "coerce_one_of" | "json_allow_general_unicode_escapes" => {
            field.boolean().map(drop)
        }
        "json_allowed_escapes" => {
            let allowed = field.text()?;
            ESCAPES.chars().find(|&letter| !allowed.contains(letter)).map_or(Ok(()), |letter| {
                let reason = format!(r"`json_allowed_escapes` cannot take away `\{letter}`");
                Err(field.unsupported(reason, "remove it, or give the strings a `pattern`"))
            })
        }
        _ => {
            let reason = format!("`x-guidance` has no option `{key:.60}`");
            Err(field.unsupported(reason, "remove it"))
        }
    }
}

/// The automaton of the regex in a field, with any counted length unrolled.
fn dfa_of(field: &Field, rules: &mut Rules) -> Result<Arc<Dfa>> {
    let pattern = field.text()?;
    let regex = read_terminal(pattern, "", DigitClass::Both, SourceCursor::new(pattern), rules)
        .map_err(|error| error.map_location(|_| field.at()))?;
    let Language { dfa, length } = rules
        .language_of(regex)?
        .ok_or_else(|| field.unsupported("this regex nests too deep", "simplify it"))?;
    Ok(Dfa::of_length(length, rules.fuel)?.intersect(&dfa, rules.fuel)?.into())
}
