//! Says which text the schema allows, but a style cannot write or a format excludes.

use super::continuations::Continuations;
use crate::constraint::{ArgumentStyle, Arguments, Owner};
use crate::grammar::build::Rules;
use crate::grammar::expand::spellable;
use crate::lexeme::string::{Dfa, DfaState};
use crate::output::explanation::diagnosis::Resources;
use crate::output::explanation::prose::{ITEM_LENGTH, quote};

/// The key or the string that is being written.
#[derive(Clone, Copy)]
pub enum Written<'t> {
    Key { text: &'t str, is_whole: bool },
    String(&'t str),
    Neither,
}

/// The message, if `json` would be taken but for what the arguments can spell.
pub fn message(
    json: &[u8],
    written: Written,
    Arguments { schema, options, style, excludes, owner, .. }: &Arguments,
    resources: &mut Resources,
) -> Option<String> {
    let is_no_object = matches!(owner, Owner::Tool(_)) && !json.starts_with(b"{");
    if is_no_object || *style == ArgumentStyle::Json && excludes.is_empty() {
        return None;
    }
    let rules = &mut Rules::new(resources.limits, resources.languages, &mut resources.fuel);
    Continuations::new(&rules.automaton(schema, options).ok()?, json)?;
    let spellable = spellable(*style, excludes, rules).ok()?;
    let unspellable = match written {
        Written::Key { text, is_whole }
            if spellable.keys.is_some_and(|keys| !keys.matches(text)) =>
        {
            Some((text, if is_whole { "the key" } else { "a key that starts with" }))
        }
        Written::String(text) => {
            let part = spellable.strings.and_then(|it| barred(text, &it));
            part.map(|part| (part, "a string that holds"))
        }
        _ => None,
    };
    let Some((text, what)) = unspellable else {
        return Some(format!(
            "the schema allows this only with a key or a string that is excluded, or that the \
             style {} cannot write",
            style.name()
        ));
    };
    Some(match excludes.iter().find(|it| !it.is_empty() && text.contains(&***it)) {
        Some(excluded) => format!("the text {} is excluded from keys and strings", quote(excluded)),
        None => format!("the style {} cannot write {what} {}", style.name(), quote(text)),
    })
}

/// The first part of `text` that no string of `allowed` holds.
fn barred<'t>(text: &'t str, allowed: &Dfa) -> Option<&'t str> {
    let mut state = Some(DfaState::START);
    let (at, last) = text.char_indices().find(|&(_, c)| {
        state = state.and_then(|state| allowed.step(state, c));
        state.is_none()
    })?;
    let head = &text[..at + last.len_utf8()];
    let mut tails = head.char_indices().rev().take(4 * ITEM_LENGTH).map(|(at, _)| &head[at..]);
    Some(tails.find(|tail| !allowed.matches(tail)).unwrap_or(head))
}
