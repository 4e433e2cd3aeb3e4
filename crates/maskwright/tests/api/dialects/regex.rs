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
fn punctuation_means_what_it_does_in_python() {
    check(&regex(r"\<[a-z]+\>"), &["<tag>"], &["tag"]);
    check(&regex(r"[a-z~~&&]+"), &["a~b&"], &["A"]);
    check(&regex(r"\[[^[\]]+\][]a][[b]"), &["[x]][", "[x]ab"], &["[a[b]ab"]);
    check(&regex(r#"{"n": \d}a{}b{1, 2}"#), &[r#"{"n": 7}a{}b{1, 2}"#], &[r#"{"n": 7}a{}b"#]);
    check(&regex(r"a{,2}b{,}"), &["", "aabbb"], &["aaa"]);
    check(&regex(r"\0\101[\1]\a\U0001F600"), &["\0A\x01\x07😀"], &[""]);
    check(&regex("(?x) a (?#why) + [ #] \\  # \\\n b"), &["aa  ", "a# "], &["a# b"]);
}

#[test]
fn classes_and_flags_know_unicode() {
    check(&regex(r"\w\s\p{Greek}\pL."), &["é\x1cλa😀", "² λa\r"], &["\u{301} λa.", "é λa\n"]);
    check(&regex(r"(?-u:\d\w)(?a:\w\s)"), &["1aa "], &["١aa ", "1éa ", "1aé ", "1aa\u{a0}"]);
    check(&regex(r"(?isx) k . i [a-z&&[^b]] # why"), &["\u{212A}\nİC"], &["k\niB"]);
    check(&regex(r"(?ai)k(?u:k)"), &["K\u{212A}"], &["\u{212A}k"]);
}

#[test]
fn a_digit_is_ascii_and_its_complement_has_no_digit_of_any_script() {
    for digit in [r"\d", r"[^\D]", r"(?!\D).", r"(?=\d).", r".(?<![^\d])"] {
        check(&regex(digit), &["3"], &["٣", "a"]);
    }
    for other in [r"\D", r"[^\d]", r"[^\W\d]", r"(?!\d).", r"(?!(?!\D)).", r"[\w--\d]", r"\d*+\w"] {
        check(&regex(other), &["a"], &["٣", "3"]);
    }
    check(&regex(r"[\d\D][\w\d][\d٣](?a:\D)"), &["٣٣٣٣"], &[]);
}

#[test]
fn set_operations_need_a_nested_class_or_a_property() {
    check(&regex(r"[\p{L}[0-9]]+[^[:alpha:][0-9]]"), &["é1_"], &["a]_", "a11"]);
    let operations = regex(r"[a-f--[ae]][[a-c]~~[b-d]][\p{Greek}&&\p{Lu}]");
    check(&operations, &["baΛ"], &["aaΛ", "bbΛ", "baλ"]);
    check(&regex(r"[^[a-z]&&[^x]][[:digit:]-a-c][[:^alpha:]]"), &["x-1", "1b."], &["a-1", "x-a"]);
    check(&regex(r"[a[b]c][a&&b][+--]"), &["[c]&,"], &["c&,"]);
}

#[test]
fn assertions_hold_anywhere() {
    check(&regex(r".\b.\B."), &["é  ", " ab"], &["éab", "a b"]);
    check(&regex(r"(?m)(^a$\n?)+"), &["a\na"], &["aa"]);
    check(&regex(r"(^a|b)+"), &["abb"], &["aba"]);
    check(&regex(r"\Aa$\s*|b\Z\s*|c\z"), &["a", "a\n", "b", "c"], &["a\n\n", "a\r", "b\n"]);
    check(&regex(r"(?!root$)[a-z]+(?<!x)"), &["roots"], &["root", "box"]);
    check(&regex(r"a{1,2}+a?b*+b?"), &["aaab", "ab"], &["aaaa"]);
    assert!(matches!(error(&regex("a^b")), CompileError::Unsatisfiable { .. }));
    assert!(matches!(error(&regex("a*+a")), CompileError::Unsatisfiable { .. }));
}

#[test]
fn a_lookahead_that_measures_the_text_is_not_unrolled() {
    let longest = "a".repeat(20_000);
    check(&regex(r"^(?=.{2,20000}$)\w+$"), &["ab", &longest], &["a", &format!("{longest}a")]);
    check(&regex(r"(?=.{2,3}$)[a\n]+"), &["aaa\n"], &["aaaa", "a\n"]);
}

#[test]
fn a_large_count_is_exact() {
    let text = "ab".repeat(3000);
    check(&regex("(ab){3000,1000000}"), &[&text], &[&text[2..]]);
}

#[test]
fn a_regex_or_a_choice_never_matches_a_special_token() {
    let spelled = byte_tokens("<think>");
    check_tokens(&regex("<think>"), &[&spelled], &[&[THINK]]);
    check_tokens(&Constraint::choice(["<think>"]), &[&spelled], &[&[THINK]]);
    check(&Constraint::choice(["a|b", ".*", ""]), &["a|b", ".*", ""], &["a", "x"]);
}

#[test]
fn errors_have_a_place() {
    check_error(&regex("é\nab(c"), (2, 3), "unclosed group");
    check_error(&regex("a[bc"), (1, 2), "unclosed class");
    check_error(&regex("[ac-b]"), (1, 3), "out of order");
    check_error(&regex(r"a\h"), (1, 2), "unknown escape");
    check_error(&regex("a{2}{3}"), (1, 5), "needs a group");
    check_error(&regex("a{4294967296}"), (1, 2), "too large");
    let lookbehinds = String::from_iter((100..200).map(|number| format!("(?<!{number})")));
    for (pattern, column, words) in [
        (r"é\p{Nonsense}", 2, "property"),
        (r"(?-u:\xFF)", 6, "UTF-8"),
        (r"(a)\1", 4, "backreference"),
        ("(?P<n>a)(?P=n)", 9, "backreference"),
        ("(a)?(?(1)b)", 5, "conditional"),
        ("a(?>b|bc)", 2, "atomic"),
        ("(a|ab)++", 7, "possessive"),
        (r"a\N{EM DASH}", 2, "names"),
        ("(?L)a", 1, "locale"),
        (&lookbehinds, 64 * 8 + 1, "lookbehinds"),
    ] {
        check_refusal(&regex(pattern), (1, column), words);
    }
    check_damaged(r"(?x) (?#é) [\w--[é\1]&&\p{L}]{,2}+ (?<!\é) [[:alpha:]] # é", regex);
    check_damaged(r"(?i)^(?<a>[é-ü\d]{2,3}|\x{41})+?\b$", regex);
}

#[test]
fn huge_patterns_meet_a_limit() {
    assert_eq!(limit_of(regex(&nested("(b|c", "a", ")", 90))), None);
    assert_eq!(limit_of(regex(&nested("(", "a", ")", 100_000))), Some(Limit::SourceNesting));
    assert_eq!(limit_of(regex(&nested("[a--", "[b]", "]", 1000))), Some(Limit::SourceNesting));
    assert_eq!(limit_of(regex(&nested("(a(?=", "a", "))++", 45))), Some(Limit::CompileWork));
    assert_eq!(limit_of(regex(&r"\w".repeat(100_000))), Some(Limit::CompileWork));
    assert_eq!(limit_of(regex(&r"(?i)\p{Any}".repeat(10_000))), Some(Limit::CompileWork));
}
