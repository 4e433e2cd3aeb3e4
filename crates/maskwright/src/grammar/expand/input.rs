//! A custom tool's input: the one string of its arguments, which satisfies a grammar.
//!
//! A regular grammar becomes that string's rule in the JSON automaton, and the arguments are then like
//! any others. Any other needs the parser's stack, so its rules are put between the fixed texts of the
//! style's one member:
//!
//! ```text
//! sum: "(" sum "+" sum ")" | /[0-9]+/   -->   Sequence(`{"input": "`, sum with escapes, `"}`)
//! ```

use std::sync::Arc;

use super::arguments::{self, longest_gap};
use crate::constraint::{Arguments, Role, Whitespace};
use crate::error::{CompileError, Location};
use crate::grammar::build::{Expr, ExprId, Inclusion, Result, Rules};
use crate::grammar::style::{GAP, SPLIT, Syntax};
use crate::json::Spellable;
use crate::lexeme::escaped;
use crate::lexeme::string::{Dfa, Language};

const KEY: &str = "input";

/// `input` is the expression of [`Arguments::input`].
pub fn expand(arguments: &Arguments, input: ExprId, rules: &mut Rules) -> Result<ExprId> {
    let input = rules.as_characters(input)?;
    let spellable = arguments::spellable(arguments.style, &arguments.excludes, rules)?;
    if spellable.keys.as_ref().is_some_and(|keys| !keys.matches(KEY)) {
        return leave_out(format!(r#"the key "{KEY}" is excluded"#), rules);
    }
    let Some(Language { dfa, length }) = rules.one_language(input, &mut Default::default())? else {
        return between_markers(arguments, input, rules);
    };
    let dfa = rules.languages.intersection(&dfa, &strings(&spellable), rules.fuel)?;
    if rules.languages.rule(Some(&dfa), length, rules.fuel)?.is_none() {
        return leave_out(no_text(arguments), rules);
    }
    let spellable = Spellable { strings: (!dfa.is_any()).then_some(dfa), length, ..spellable };
    let automaton = arguments::automaton(arguments, &spellable, rules)?;
    arguments::of_automaton(automaton, arguments, rules)
}

fn between_markers(arguments: &Arguments, mut input: ExprId, rules: &mut Rules) -> Result<ExprId> {
    let (syntax, whitespace) = (Syntax::of(arguments.style), arguments.options.whitespace);
    let (is_escaped, mut excludes) =
        (syntax.is_none_or(Syntax::has_escapes), arguments.excludes.clone());
    // Escapes come first, since a part that is narrowed is a DFA, which they would take apart.
    if is_escaped {
        input = rules.escaped(input)?;
        excludes = excludes.iter().map(|text| escaped(text).into()).collect();
    }
    let allowed = &strings(&arguments::spellable(arguments.style, &excludes, rules)?);
    if !allowed.is_any() {
        input = rules.narrowed_by_part(input, allowed)?;
    }
    match rules.inclusion(input, allowed)? {
        Inclusion::Included => {}
        Inclusion::Empty => return leave_out(no_text(arguments), rules),
        Inclusion::NotIncluded => {
            let reason = format!(
                "the input's grammar is recursive or large, and several of its parts together could \
                 spell a text that is excluded or that the style {} cannot write",
                arguments.style.name()
            );
            return leave_out(reason, rules);
        }
    }
    let [before, after] =
        syntax.map_or_else(|| around_json(whitespace), |it| it.around_string(KEY));
    let gap = rules.whitespace(longest_gap(whitespace))?;
    let mut part =
        |piece: Option<&str>| piece.map_or(Ok(gap), |it| rules.add(Expr::Marker(it.into())));
    let before = pieces(&before).map(&mut part).collect::<Result<Vec<_>>>()?;
    let after = pieces(&after).map(&mut part).collect::<Result<Vec<_>>>()?;
    let last = after.iter().rposition(|&part| part != gap).expect("a marker closes the string");
    let mut in_role = |role, parts: &[ExprId]| {
        let sequence = rules.add(Expr::Sequence(parts.into()))?;
        rules.add(Expr::As(role, sequence))
    };
    let parts = vec![
        in_role(Role::BeforeInput, &before)?,
        in_role(Role::Input { is_escaped }, &[input])?,
        in_role(Role::Markup, &after[..last])?,
        // It keeps the role of the arguments, whose end may be that of the call.
        after[last],
        in_role(Role::Markup, &after[last + 1..])?,
    ];
    rules.add(Expr::Sequence(parts))
}

fn strings(spellable: &Spellable) -> Arc<Dfa> {
    spellable.strings.clone().unwrap_or_else(|| Dfa::any().into())
}

/// The markers of a style's notation, with `None` for each gap.
fn pieces(notation: &str) -> impl Iterator<Item = Option<&str>> {
    notation.split(GAP).enumerate().flat_map(|(index, run)| {
        let markers = run.split(SPLIT).filter(|marker| !marker.is_empty());
        (index > 0).then_some(None).into_iter().chain(markers.map(Some))
    })
}

fn around_json(whitespace: Whitespace) -> [String; 2] {
    let [first, colon, last] = match whitespace {
        Whitespace::Compact => ["", ":", ""].map(String::from),
        Whitespace::OneLine => ["", ": ", ""].map(String::from),
        Whitespace::Indent(width) => {
            [format!("\n{}", " ".repeat(width.into())), ": ".into(), "\n".into()]
        }
        _ => [GAP.into(), format!("{GAP}:{GAP}"), GAP.into()],
    };
    [format!(r#"{{{first}"{KEY}"{colon}""#), format!("\"{SPLIT}{last}}}")]
}

fn no_text(arguments: &Arguments) -> String {
    let style = arguments.style.name();
    match Syntax::of(arguments.style).is_some_and(|it| it.barred.is_some()) {
        true => format!("the input's grammar has no text that the style {style} can write"),
        false if arguments.excludes.is_empty() => "the input's grammar has no text".into(),
        false => "the input's grammar has no text that is not excluded".into(),
    }
}

fn leave_out(reason: String, rules: &mut Rules) -> Result<ExprId> {
    let message = format!("{reason}, so the tool is left out");
    let hint = "change the grammar, or let the tool take free text".into();
    let error = CompileError::Unsupported { at: Location::default(), reason, hint };
    rules.leave_out_with(error, &message)
}
