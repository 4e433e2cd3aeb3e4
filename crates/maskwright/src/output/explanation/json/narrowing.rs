//! Finds the option that refuses what the schema allows, by compiling the schema without it.
//!
//! ```text
//! {"properties": {"a": {}}} and the text {"b"   ->   undeclared_keys
//! ```

use super::continuations::Continuations;
use crate::constraint::JsonOptions;
use crate::grammar::build::Rules;
use crate::output::explanation::diagnosis::Resources;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Narrowing {
    UndeclaredKeys,
    PropertyOrder,
    Numbers,
    Escapes,
    Whitespace,
}

impl Narrowing {
    /// Where giving up either of two would do, the later is blamed.
    const ALL: [Self; 5] =
        [Self::UndeclaredKeys, Self::PropertyOrder, Self::Numbers, Self::Escapes, Self::Whitespace];

    /// The option that keeps `text` from being the start of a document, if there is one.
    pub fn of(
        text: &[u8],
        schema: &str,
        options: &JsonOptions,
        resources: &mut Resources,
    ) -> Option<Self> {
        let mut takes_text = |options: &JsonOptions| {
            let mut rules = Rules::new(resources.limits, resources.languages, &mut resources.fuel);
            Some(Continuations::new(&rules.automaton(schema, options).ok()?, text).is_some())
        };
        let mut loose = options.clone();
        Self::ALL.iter().for_each(|narrowing| narrowing.copy(&JsonOptions::spec(), &mut loose));
        if loose == *options || !takes_text(&loose)? {
            return None;
        }
        for narrowing in Self::ALL {
            let before = loose.clone();
            narrowing.copy(options, &mut loose);
            if loose != before && !takes_text(&loose)? {
                return Some(narrowing);
            }
        }
        None
    }

    /// Its field of [`JsonOptions`].
    pub fn name(self) -> &'static str {
        match self {
            Self::UndeclaredKeys => "undeclared_keys",
            Self::PropertyOrder => "property_order",
            Self::Numbers => "numbers",
            Self::Escapes => "escapes",
            Self::Whitespace => "whitespace",
        }
    }

    fn copy(self, from: &JsonOptions, to: &mut JsonOptions) {
        match self {
            Self::UndeclaredKeys => to.undeclared_keys = from.undeclared_keys,
            Self::PropertyOrder => to.property_order = from.property_order,
            Self::Numbers => to.numbers = from.numbers,
            Self::Escapes => to.escapes = from.escapes,
            Self::Whitespace => to.whitespace = from.whitespace,
        }
    }
}
