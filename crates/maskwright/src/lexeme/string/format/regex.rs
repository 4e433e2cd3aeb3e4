//! Patterns that are valid ECMA-262, with or without the `u` flag.
//!
//! Balanced groups are not regular, so they nest only so deep. The bounds of a range or a count
//! must be in order, so only those pairs are allowed whose order takes few states to see.

const MAX_NESTING: usize = 3;

const LITERAL: &str = r"[^\^$\\.*+?()\[\]{}|]";
const ESCAPE: &str =
    r"\\([dDsSwWfnrtv\^$\\.*+?()\[\]{}|/]|(x|u[0-9A-CEFa-cef][0-9A-Fa-f])[0-9A-Fa-f]{2})";
const ASSERTION: &str = r"[$^]|\\[bB]";

/// No pattern starts with a quantifier or a closing parenthesis, or ends in half an escape.
pub const ANY_PATTERN: &str = r"(?![*+?)])([^\\]|\\[^])*";

pub fn pattern() -> String {
    let lookaround = format!(r"\(\?<?[=!]{}\)", alternatives(1));
    format!("({}|{lookaround})*", term(MAX_NESTING))
}

fn alternatives(nesting: usize) -> String {
    format!("({})*", term(nesting))
}

/// A term or a bar, with groups at most `nesting` deep.
fn term(nesting: usize) -> String {
    let group = match nesting {
        0 => String::new(),
        _ => format!(r"|\((\?:)?{}\)", alternatives(nesting - 1)),
    };
    format!(r"({LITERAL}|\.|{ESCAPE}|{}{group})({})?|{ASSERTION}|\|", class(), quantifier())
}

fn class() -> String {
    let range = "a-[a-z]|[a-z]-z|A-[A-Z]|[A-Z]-Z|[01]-[1-9]|[0-9]-9";
    let member = format!(r"[^\\\[\]\-]|{ESCAPE}|\\-|{range}");
    format!(r"\[(\^|(?!\^))-?({member})+-?\]")
}

fn quantifier() -> String {
    let same_width = (0..=9).map(|low| format!("{low},[{low}-9]")).collect::<Vec<_>>().join("|");
    let wider = r"\d,[1-9]\d{1,3}|[1-9]\d,[1-9]\d{2,3}";
    format!(r"([*+?]|\{{((0|[1-9]\d{{0,2}}),?|{same_width}|{wider})\}})\??")
}
