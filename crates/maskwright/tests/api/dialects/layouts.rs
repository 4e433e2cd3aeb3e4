//! The layout that `x-guidance` gives a `%json` value.

use maskwright::{GrammarSyntax, JsonOptions, WarningKind, Whitespace};

use super::*;

const SPACED: &str = r#""item_separator": ", ", "key_separator": ": ""#;
const RIGID: &str = r#""whitespace_flexible": false"#;

/// Any value under these options of `x-guidance`. Its `%json` is at line 2, column 2.
fn guided_from(own: Whitespace, options: &str) -> Constraint {
    let text = format!("start: (\n %json {{\"x-guidance\": {{{options}}}}})");
    let options = JsonOptions::default().whitespace(own);
    Constraint::grammar_with_options(&text, GrammarSyntax::Lark, &options)
}

fn guided(options: &str) -> Constraint {
    guided_from(Whitespace::Bounded, options)
}

#[track_caller]
fn is_narrowed(constraint: &Constraint) -> bool {
    let warnings = GrammarChecker::new().warnings(constraint).unwrap();
    for warning in &warnings {
        let at = &warning.location;
        assert_eq!(warning.kind, WarningKind::Narrowed);
        assert_eq!((at.position, &*at.pointer), (Some((2, 2)), "/x-guidance"));
    }
    !warnings.is_empty()
}

#[track_caller]
fn check_exact(constraint: &Constraint, valid: &[&str], invalid: &[&str]) {
    check(constraint, valid, invalid);
    assert!(!is_narrowed(constraint));
}

#[track_caller]
fn check_narrowed(constraint: &Constraint, valid: &[&str], invalid: &[&str]) {
    check(constraint, valid, invalid);
    assert!(is_narrowed(constraint));
}

#[test]
fn a_layout_that_we_have_is_exact() {
    let list = r#"start: %json {"x-guidance": {"whitespace_flexible": false},
        "type": "array", "items": {"type": "integer"}}"#;
    check_exact(&lark(list), &["[1,2]"], &["[1, 2]", "[ ]"]);
    check_exact(&guided(""), &["[1,2]", "[ 1 ,\n2 ]"], &[" []"]);
    let spaced = guided(&format!("{SPACED}, {RIGID}"));
    check_exact(&spaced, &[r#"{"a": [1, 2]}"#], &["[1,2]", "[1,  2]", r#"{"a":1}"#]);
    for pattern in [r"[\\x20\\x0A\\x0D\\x09]{1,2}", r"\\s{0,2}"] {
        let short = guided(&format!(r#""whitespace_pattern": "{pattern}", {RIGID}"#));
        check_exact(&short, &["[1,2]", "[\n 1  ,\t\r2]"], &["[1,   2]", "[1   ]"]);
    }
}

#[test]
fn any_other_is_narrowed_to_the_widest_that_fits() {
    check_narrowed(&guided(SPACED), &["[1, 2]"], &["[1,2]", "[1,  2]"]);
    let padded = r#""item_separator": "\\s{0,2},\\s{0,2}", "key_separator": "\\s{0,2}:\\s{0,2}""#;
    check_narrowed(&guided(&format!("{padded}, {RIGID}")), &["[1, 2]"], &["[ 1, 2]"]);
    let short = guided(&format!(r#"{padded}, "whitespace_pattern": "\\s{{1,3}}""#));
    check_narrowed(&short, &["[   1   ,   2]"], &["[    1]"]);
    check_narrowed(&guided(r#""whitespace_pattern": " +""#), &["[1, 2]"], &["[1,\n2]"]);
    check_narrowed(&guided(r#""whitespace_pattern": "\\n""#), &["[1,2]"], &["[1, 2]"]);
}

#[test]
fn what_a_greedy_lexer_would_refuse_does_not_fit() {
    check_narrowed(&guided(r#""item_separator": ",|,  x""#), &["[1,2]"], &["[1, 2]"]);
    check_refusal(
        &guided(r#""item_separator": ",|,1x", "whitespace_pattern": """#),
        (2, 2),
        "neither",
    );
}

#[test]
fn the_callers_layout_stays_where_it_fits() {
    let short = r#""whitespace_pattern": "\\s{1,3}""#;
    check_exact(&guided(""), &[], &[&format!("[{}]", " ".repeat(100))]);
    check_exact(&guided_from(Whitespace::Compact, short), &["[1,2]"], &["[1, 2]"]);
    check_exact(&guided_from(Whitespace::OneLine, SPACED), &["[1, 2]"], &["[1,  2]"]);
    check_exact(&guided_from(Whitespace::AtMost(1), short), &["[ 1]"], &["[  1]"]);
    check_exact(&guided_from(Whitespace::AtMost(4), short), &["[   1]"], &["[    1]"]);
    let lines = r#""whitespace_pattern": "\\n *", "key_separator": ": ""#;
    check_exact(&guided_from(Whitespace::Indent(2), lines), &["[\n  1,\n  2\n]"], &["[1,2]"]);
    check_exact(&guided_from(Whitespace::Indent(2), RIGID), &["[1,2]"], &["[\n  1\n]"]);
}

#[test]
fn options_that_only_loosen_change_nothing() {
    let options = r#""lenient": true, "coerce_one_of": true, "whitespace_pattern": null,
        "json_allow_general_unicode_escapes": false, "json_allowed_escapes": "u\"\\ftbrn""#;
    check_exact(&guided(options), &[r#"[ "\u0001" ]"#], &[]);
    let inner = r#"start: %json {"items": {"x-guidance": {"whitespace_flexible": false}}}"#;
    check(&lark(inner), &["[[1, 2]]"], &[]);
    check(&lark("start: %json true"), &["[1, 2]"], &[]);
}

#[test]
fn errors_point_at_the_option() {
    for (options, pointer, words) in [
        (r#""item_separator": ";""#, "", "neither"),
        (r#""key_separator": ": ", "whitespace_flexible": false"#, "", "neither"),
        (r#""json_allowed_escapes": "nrbtf\\\"""#, "/json_allowed_escapes", r"`\u`"),
        (r#""indent": 2"#, "/indent", "`indent`"),
        (r#""whitespace_flexible": 0"#, "/whitespace_flexible", "true or false"),
        (r#""lenient": "yes""#, "/lenient", "true or false"),
        (r#""key_separator": "\n(:""#, "/key_separator", "unclosed group"),
    ] {
        let error = check_error(&guided(options), (2, 2), words);
        assert_eq!(error.location().unwrap().pointer, format!("/x-guidance{pointer}"));
    }
    check_error(&lark(r#"start: %json {"x-guidance": []}"#), (1, 8), "an object");
    let huge = guided(r#""whitespace_pattern": "\\s{1,4000000000}""#);
    assert_eq!(limit_of(huge), Some(Limit::CompileWork));
}
