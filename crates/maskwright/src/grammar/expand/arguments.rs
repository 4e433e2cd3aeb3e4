//! A schema's values in one of the styles, less those that the style cannot spell.

use std::sync::Arc;

use crate::constraint::tools::LONGEST_GAP;
use crate::constraint::{ArgumentStyle, Arguments, Escapes, FreeText, Owner, Whitespace};
use crate::error::{CompileError, Location};
use crate::grammar::build::{Expr, ExprId, Result, Rules, Style};
use crate::grammar::style::{BARRED_KEYS, Root, Syntax};
use crate::json::Spellable;
use crate::json::automaton::{Automaton, NO_WORDS, Node};
use crate::json::kinds::Kinds;
use crate::lexeme::string::Dfa;
use crate::support::{OutOfFuel, Text};

pub fn expand(arguments: &Arguments, rules: &mut Rules) -> Result<ExprId> {
    match compile(arguments, rules) {
        Err(error @ CompileError::Unsatisfiable { .. }) => leave_out(error, arguments, rules),
        automaton => of_automaton(automaton?, arguments, rules),
    }
}

/// The expression for the arguments, whose schema has this automaton.
pub fn of_automaton(
    mut automaton: Automaton,
    arguments: &Arguments,
    rules: &mut Rules,
) -> Result<ExprId> {
    let Arguments { style, excludes, owner, .. } = arguments;
    let syntax = Syntax::of(*style);
    let root = automaton.node(automaton.root);
    let has_objects = root.kinds.has(Kinds::OBJECT);
    match owner {
        Owner::Tool(_) if !has_objects => {
            let reason = "arguments are an object, but the schema allows none".into();
            return rules.leave_out(CompileError::Invalid { at: Location::default(), reason });
        }
        Owner::Tool(name) => {
            let objects = root.objects;
            let node = Node { kinds: Kinds::OBJECT, words: NO_WORDS, objects, ..Node::default() };
            automaton = Automaton { tool: Some(name.clone()), ..automaton.with_root(node) };
        }
        // Nothing but the end of the tag closes a string that stands alone.
        Owner::Tag { ends } if !has_objects && syntax.is_some() && !ends.is_empty() => {
            let excludes = [&excludes[..], ends].concat().into();
            automaton = compile(&Arguments { excludes, ..arguments.clone() }, rules)?;
        }
        Owner::Tag { .. } => {}
        Owner::Answer { call_keys } => {
            automaton = without_keys(automaton, call_keys, arguments, rules)?
        }
    }
    let Some(syntax) = syntax else { return rules.json(automaton) };
    let longest_gap = longest_gap(automaton.whitespace);
    // A value within markers has no line of its own to be indented from.
    if let Whitespace::Indent(_) = automaton.whitespace {
        automaton.whitespace = Whitespace::OneLine;
    }
    // What is usual to escape depends on the quotes that the model chooses.
    if syntax.has_escapes() {
        automaton.escapes = Escapes::Any;
    }
    let root = if has_objects { Root::Arguments } else { Root::Value };
    rules.styled(automaton, Style { style: *style, root, longest_gap })
}

/// The same values, less the objects that have one of `keys` and do not declare it.
fn without_keys(
    whole: Automaton,
    keys: &[Text],
    arguments: &Arguments,
    rules: &mut Rules,
) -> Result<Automaton> {
    let is_declared = |key: &Text| {
        let mut objects = whole.node(whole.root).objects.iter();
        objects.any(|rule| whole.find_word(whole.object(rule).names, key).is_some())
    };
    let keys = keys.iter().filter(|key| !is_declared(key));
    let keys = keys.map(|key| rules.add(Expr::Text(key.clone()))).collect::<Result<Vec<_>>>()?;
    if keys.is_empty() {
        return Ok(whole);
    }
    let keys = rules.add(Expr::Choice(keys))?;
    let keys = rules.one_language(keys, &mut Default::default())?.ok_or(OutOfFuel)?;
    let mut spellable = spellable(arguments.style, &arguments.excludes, rules)?;
    spellable.keys = Some(rules.languages.without(spellable.keys.as_ref(), keys, rules.fuel)?);
    automaton(arguments, &spellable, rules)
}

/// The most whitespace between two markers. `u32::MAX` is no bound.
pub fn longest_gap(whitespace: Whitespace) -> u32 {
    match whitespace {
        Whitespace::AtMost(most) => most,
        Whitespace::Any => u32::MAX,
        _ => LONGEST_GAP,
    }
}

fn compile(arguments: &Arguments, rules: &mut Rules) -> Result<Automaton> {
    automaton(arguments, &spellable(arguments.style, &arguments.excludes, rules)?, rules)
}

pub fn automaton(
    arguments: &Arguments,
    spellable: &Spellable,
    rules: &mut Rules,
) -> Result<Automaton> {
    let automaton = rules.narrowed_automaton(&arguments.schema, &arguments.options, spellable)?;
    if let Some(source) = rules.trace.as_mut().and_then(|trace| trace.latest.as_mut()) {
        source.arguments = Some(arguments.clone().into());
    }
    Ok(automaton)
}

/// What a style can write, with some texts excluded.
pub fn spellable(
    style: ArgumentStyle,
    excludes: &Arc<[Text]>,
    rules: &mut Rules,
) -> Result<Spellable> {
    let key = (style, excludes.clone());
    let spellable = match rules.spellable.get(&key) {
        Some(known) => known.clone(),
        None => new_spellable(Syntax::of(style), excludes, rules)?,
    };
    rules.spellable.insert(key, spellable.clone());
    Ok(spellable)
}

fn new_spellable(
    syntax: Option<&Syntax>,
    excludes: &[Text],
    rules: &mut Rules,
) -> Result<Spellable> {
    let mut strings = None;
    if !excludes.is_empty() {
        let text = FreeText { excludes: excludes.to_vec(), ..FreeText::default() };
        strings = Some(text.language(None, rules.languages, rules.fuel)?.dfa);
    }
    let Some(syntax) = syntax else {
        return Ok(Spellable {
            keys: strings.clone(),
            inner_keys: strings.clone(),
            strings,
            ..Spellable::ALL
        });
    };
    if let Some(barred) = syntax.barred {
        strings = Some(without(strings, barred, rules)?);
    }
    let keys = Some(without(strings.clone(), BARRED_KEYS, rules)?);
    let keys = Some(without(keys, syntax.barred_keys, rules)?);
    let inner_keys = if syntax.has_raw_inner_keys() { keys.clone() } else { strings.clone() };
    Ok(Spellable { strings, keys, inner_keys, ..Spellable::ALL })
}

/// The texts of `dfa`, or all texts, less those in which a pattern finds a match.
fn without(dfa: Option<Arc<Dfa>>, pattern: &'static str, rules: &mut Rules) -> Result<Arc<Dfa>> {
    let Rules { languages, fuel, .. } = rules;
    Ok(languages.without(dfa.as_ref(), languages.own_pattern(pattern, fuel)?, fuel)?)
}

/// Tells a schema that nothing satisfies from one whose values cannot be written.
fn leave_out(error: CompileError, arguments: &Arguments, rules: &mut Rules) -> Result<ExprId> {
    let Arguments { schema, options, style, excludes, .. } = arguments;
    let is_narrowed = Syntax::of(*style).is_some() || !excludes.is_empty();
    if !is_narrowed || rules.automaton(schema, options).is_err() {
        return rules.leave_out(error);
    }
    let reason = format!(
        "the schema needs a key or a string that is excluded, or that the style {} cannot write",
        style.name()
    );
    let hint = "use plain keys, and strings without the style's markers".into();
    let at = error.location().cloned().unwrap_or_default();
    rules.leave_out(CompileError::Unsupported { at, reason, hint })
}
