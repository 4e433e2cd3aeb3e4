//! Regexes and choices.

use super::*;

fn regex(pattern: &str) -> Constraint {
    Constraint::regex(pattern)
}

#[test]
fn the_whole_text_must_match() {
    check(&regex(r"a|ab+?"), &["a", "ab", "abb"], &["", "ba", "abc"]);
    check(&regex(r"^(a$|^b)$"), &["a", "b"], &["a\n", "ab"]);
    check(&regex(""), &[""], &["a"]);
    check(&regex("\u{feff}a\r\n"), &["a\r\n"], &["a\n"]);
}

#[test]
fn classes_and_flags_know_unicode() {
    check(&regex(r"\d\w\p{Greek}."), &["١éλ😀"], &["1éa😀", "1éλ\n"]);
    check(&regex(r"(?-u:\d\w)"), &["1a"], &["١a", "1é"]);
    check(&regex(r"(?isx) k . [a-z&&[^b]] # why"), &["\u{212A}\nC"], &["k\nB"]);
}

#[test]
fn assertions_hold_anywhere() {
    check(&regex(r".\b.\B."), &["é  ", " ab"], &["éab", "a b"]);
    check(&regex(r"(?m)(^a$\n?)+"), &["a\na"], &["aa"]);
    check(&regex(r"(^a|b)+"), &["abb"], &["aba"]);
    check(&regex(r"(?Rms)a$.^b|c\r$\n"), &["a\rb", "a\nb"], &["a b", "c\r\n"]);
    check(&regex(r".\<.\>."), &[" a."], &["aa.", " aa"]);
    assert!(matches!(error(&regex("a^b")), CompileError::Unsatisfiable { .. }));
}

#[test]
fn a_large_count_is_exact() {
    let text = "ab".repeat(3000);
    check(&regex("(ab){3000,1000000}"), &[&text], &[&text[2..]]);
}

#[test]
fn a_regex_or_a_choice_never_matches_a_special_token() {
    let spelled = Vec::from_iter("<think>".bytes().map(u32::from));
    check_tokens(&regex("<think>"), &[&spelled], &[&[THINK]]);
    check_tokens(&Constraint::choice(["<think>"]), &[&spelled], &[&[THINK]]);
    check(&Constraint::choice(["a|b", ".*", ""]), &["a|b", ".*", ""], &["a", "x"]);
}

#[test]
fn errors_have_a_place() {
    check_error(&regex("é\nab(c"), (2, 3), "unclosed group");
    check_error(&regex(r"é\p{Nonsense}"), (1, 2), "property not found");
    check_error(&regex(r"(?-u:\xFF)"), (1, 6), "UTF-8");
    check_refusal(&regex("a(?=b)"), (1, 2), "lookaround");
    check_refusal(&regex(r"(a)\1"), (1, 4), "backreference");
    check_damaged(r"(?i)^(?<a>[é-ü\d]{2,3}|\x{41})+?\b$", regex);
}

#[test]
fn huge_patterns_meet_a_limit() {
    assert_eq!(limit_of(regex(&nested("(b|c", "a", ")", 90))), None);
    assert_eq!(limit_of(regex(&nested("(", "a", ")", 100_000))), Some(Limit::SourceNesting));
    assert_eq!(limit_of(regex(&r"\w".repeat(100_000))), Some(Limit::CompileWork));
    assert_eq!(limit_of(regex(&r"(?i)\p{Any}".repeat(10_000))), Some(Limit::CompileWork));
}
