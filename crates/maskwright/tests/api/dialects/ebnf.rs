//! GBNF and EBNF.

use super::*;

#[track_caller]
fn check_both(text: &str, valid: &[&str], invalid: &[&str]) {
    check(&gbnf(text), valid, invalid);
    check(&ebnf(text), valid, invalid);
}

#[test]
fn rules_recurse_in_any_way() {
    check_both(r#"root ::= root "+" root | "(" root ")" | [0-9]"#, &["1+(2+3)+4"], &["1+", "(1"]);
    check_both(r#"root ::= | "a" root "b""#, &["", "aabb"], &["aab"]);
    check_both("root ::= 1st-a_b () x\nx ::=\n1st-a_b ::= \"a\" |", &["a", ""], &["aa"]);
}

#[test]
fn a_rule_goes_on_until_the_next() {
    let text = "# pets\nroot ::=\n  a # \"x\"\n  | \"#\" |\n (\n\"c\"\n)\n\na ::= \"a\"\n \"b\"\n";
    for text in [text, &format!("\u{feff}{}", text.replace('\n', "\r\n"))] {
        check_both(text, &["ab", "#", "c"], &["a", "abx", ""]);
    }
}

#[test]
fn repeats_count_and_stack() {
    check_both(r#"root ::= "ab"{2} "c"{ 1, } "d"{0,1}"#, &["ababc", "ababccd"], &["abc", "abab"]);
    check_both(r#"root ::= "a"{2}+ "b"{1, -1}?"#, &["aa", "aaaabb"], &["aaa"]);
    let text = "a".repeat(5001);
    check_both("root ::= [a]{0,5000}", &[&text[1..]], &[&text]);
}

#[test]
fn classes_and_escapes() {
    check_both(r"root ::= [^a-c\]] [-+] [a-] [\^\-é-ü] .", &["😀-aö\n", "d+--x"], &["]+a^x"]);
    check_both(r#"root ::= "\[\"\\\t\b\e\0\u00e9\U0001F600""#, &["[\"\\\t\x08\x1b\0é😀"], &[""]);
    check_both(r"root ::= [\x80-\UFFFFFFFF]", &["😀"], &["a"]);
}

#[test]
fn the_syntax_settles_conflicts() {
    check(&gbnf(r#"root ::= "\x41B""#), &["AB"], &["Л"]);
    check(&ebnf(r#"root ::= "\x41B""#), &["Л"], &["AB"]);
    check_both(r#"root ::= "\x41faced""#, &["Afaced"], &[]);

    let dotted = "root ::= a.b\na ::= \"a\"\nb ::= \"b\"";
    check_both(dotted, &["a!b"], &["ab"]);
    check(&ebnf(&format!("{dotted}\na.b ::= \"c\"")), &["c"], &["a!b"]);

    check(&ebnf("root ::= [^]"), &["x"], &[""]);
    check_error(&gbnf("root ::= [^]"), (1, 12), "expected a character");
    check_both("root ::= Token (\"b\")\nToken ::= \"a\"", &["ab"], &["a"]);
}

#[test]
fn a_lookahead_is_only_a_hint() {
    check(&ebnf("root ::= a [bc]\na ::= \"a\" (=\"b\" a)\n"), &["ab", "ac"], &["a"]);
}

#[test]
fn tokens_by_id_name_and_spelling() {
    let thought = gbnf("root ::= <think> !</think>* <[258]>");
    check_tokens(&thought, &[&[THINK, 65, THINK, END_THINK]], &[&[THINK, END_THINK, END_THINK]]);
    let macros = ebnf("root ::= Token(257, 65) ExcludeToken(66)");
    check_tokens(&macros, &[&[THINK, 65], &[65, THINK]], &[&[66, 65], &[65, 66]]);
    check_tokens(&gbnf(r#"root ::= "<think>a""#), &[&[THINK, 97]], &[&[97]]);
}

#[test]
fn a_trigger_starts_its_rule() {
    let dispatch = |options| {
        ebnf(&format!("root ::= TagDispatch((\"<a>\", n), (\"<b>\", n){options})\nn ::= [0-9]"))
    };
    check(&dispatch(""), &["", "x<a>1y<b>2<a"], &["<a>", "x<b>y"]);
    let once = dispatch(r#", loop_after_dispatch=false, excludes=("no",)"#);
    check(&once, &["x", "x<a>1"], &["<a>1x", "a no"]);
    let tokens = ebnf("root ::= TokenTagDispatch((257, n), excludes=(258,))\nn ::= [0-9]");
    check_tokens(&tokens, &[&[97, THINK, 49, 97]], &[&[THINK, 97], &[END_THINK]]);
}

#[test]
fn a_substring_is_a_run_of_chunks() {
    let compass = ebnf(r#"root ::= Substring("north ", "by ", "west")"#);
    check(&compass, &["", "by west", "north by west"], &["north west", "by", "est"]);
    check(&ebnf(r#"root ::= "<" Substring() Substring("", "\n",) ">""#), &["<>", "<\n>"], &["<"]);
    check_error(&ebnf(r#"root ::= Substring("a", b)"#), (1, 25), "expected `\"`");
}

/// A grammar of one `Regex`, whose pattern starts at column 17.
fn regex(pattern: &str, arguments: &str) -> Constraint {
    ebnf(&format!("root ::= Regex({pattern:?}{arguments})"))
}

#[test]
fn a_regex_is_read_as_xgrammar_reads_it() {
    check(&ebnf(r#"root ::= "id-" Regex("[0-9]{3}")"#), &["id-204"], &["id-20"]);
    check(&regex(r"\w\d\s", ""), &["_1\x0b"], &["é1 ", "a٣ ", "a1\u{a0}"]);
    check(&regex(r"\W\D\S", ""), &["é٣é"], &["a٣a"]);
    check(&regex(r"\e\cJ[\b]{ 1, 2 }[a&&b][\w--/]", ""), &["\x1b\n\x08&."], &[]);
    check(&regex(r"^a$|^(?P<b>[\w-.[]+?)\u{1F600}\x41}$", ""), &["a", "-[😀A}"], &["a\n"]);
    check(&regex("", ""), &[""], &["a"]);
}

#[test]
fn a_wide_space_must_match_whether_or_not_it_counts_as_a_space() {
    for pattern in [r"\s", r"\S", r"[^\s]", r"[^\S]", r"[a\S]"] {
        check(&regex(pattern, ""), &[], &["\u{a0}", "\u{3000}", "\u{feff}"]);
    }
    check(&regex(r"[\s\S][\s\xa0][^a]", ""), &["\u{a0}\u{a0}\u{a0}"], &[]);
}

#[test]
fn a_regex_takes_flags() {
    check(&regex("a.", ""), &["a\n"], &["A\n"]);
    check(&regex("a.", r#", flags="""#), &["a\r"], &["a\n"]);
    check(&regex("k[^b]é.", r#", flags = "uis""#), &["Kaé\n"], &["\u{212A}aé.", "kBé.", "kaÉ."]);
    check(&regex("(?i)a.", ""), &["A\n"], &[]);
}

#[test]
fn a_json_string_holds_nothing_that_needs_an_escape() {
    let body = |pattern| regex(pattern, ", json_string=true");
    check(&body(r"\S+"), &["é/\x7f"], &["a\"", "a\\n", "\x01", ""]);
    check(&body(r#"a|b"|(\\|\n)c?"#), &["a"], &["b\"", "b", "\\", "\n", "c", ""]);
    check(&body("^.{2,100000}$"), &["ab"], &["a", "a\t"]);
    check(&regex(".", ", json_string=false"), &["\""], &[]);
    assert!(matches!(error(&body("\"")), CompileError::Unsatisfiable { .. }));
}

#[test]
fn what_xgrammar_would_not_enforce_is_refused() {
    for (pattern, column, words) in [
        ("a(?!b).", 18, "group"),
        ("a(?<=a)", 18, "group"),
        ("a(?i)b", 18, "group"),
        ("a^b", 18, "anchor"),
        ("(a$)b", 19, "anchor"),
        ("a++", 19, "possessive"),
        (r"\Aa", 17, "escape"),
        (r"\.\b", 20, "escape"),
        (r"\012", 17, "escape"),
        (r"\p{L}", 17, "escape"),
    ] {
        check_refusal(&regex(pattern, ""), (1, column), words);
    }
}

#[test]
fn an_error_in_a_regex_points_into_the_grammar() {
    for (arguments, position, words) in [
        (r#""\n\u00e9é\\d(a""#, (2, 21), "unclosed group"),
        ("\"a\nb[z-a]\"", (3, 3), "range"),
        (r#""a{,2}""#, (2, 10), "a count"),
        (r#""a{1234567890}""#, (2, 20), "`}`"),
        (r#""[[:alpha:]]""#, (2, 19), "unmatched `]`"),
        (r#""[^]a]""#, (2, 9), "empty"),
        (r#""[a-\\d]""#, (2, 10), "range"),
        (r#""a\\ud83d""#, (2, 10), "no character"),
        (r#""a)""#, (2, 10), "unmatched `)`"),
        (r#""|*""#, (2, 10), "nothing to repeat"),
        ("", (2, 2), "needs a pattern"),
        (r#""a", "b""#, (2, 13), "one pattern"),
        (r#""a", lazy=true"#, (2, 13), "`flags` or `json_string`"),
        (r#""a", flags="m""#, (2, 19), "'m'"),
        (r#"flags="i", "a", flags="s""#, (2, 24), "twice"),
        (r#""a", json_string=1"#, (2, 25), "`true`"),
    ] {
        check_error(&ebnf(&format!("root ::=\n Regex({arguments})")), position, words);
    }
    let source = r#"root ::= Regex("^(?:[^\\w-]\\u{e9}){1,2}", flags="i", json_string=true)
        Substring("a", "\n")"#;
    check_damaged(source, ebnf);
}

#[test]
fn errors_have_a_place() {
    for (text, position, words) in [
        ("root = \"a\"", (1, 6), "expected `::=`, found `=`"),
        ("root ::= (\"é\"\nb ::= \"b\"", (2, 1), "expected `)`"),
        ("root ::= \"é\" )", (1, 14), "found `)`"),
        ("root ::= \"a", (1, 10), "close"),
        ("root ::= * \"a\"", (1, 10), "expected a literal"),
        (r"root ::= [\d]", (1, 11), r"`\d`"),
        (r#"root ::= "\u12""#, (1, 13), "4 hexadecimal digits"),
        (r#"root ::= "\uD800""#, (1, 11), "no character"),
        ("root ::= [z-a]", (1, 11), "range"),
        ("root ::= .{3,2}", (1, 11), "minimum"),
        ("root ::= <[99999999999]>", (1, 12), "too large"),
        ("root ::= .\n\nroot ::= .", (3, 1), "`root` is defined twice"),
        ("start ::= .", (1, 1), "root"),
        ("root ::= .\n  missing", (2, 3), "missing"),
        ("root ::= loop\nloop ::= . loop", (2, 1), "loop"),
    ] {
        let clean = check_error(&ebnf(text), position, words);
        assert_eq!(error(&gbnf(&format!("\u{feff}{}", text.replace('\n', "\r\n")))), clean);
    }
    check_refusal(&ebnf("root ::= a\na[max_tokens=3] ::= .*"), (2, 1), "max_tokens");
    let source = r#"root ::= (a{1,2} | [^é-ü\x41] !<[5]>)* <b> # c
        a ::= "\u00e9" TagDispatch(("x", root), excludes=("y")) (= .)"#;
    check_damaged(source, ebnf);
}

#[test]
fn nesting_meets_a_limit() {
    let limit = |body: String| limit_of(ebnf(&format!("root ::= {body}")));
    assert_eq!(limit(nested(r#"("b" | "c" "#, "[a]", ")?", 100)), None);
    assert_eq!(limit(nested("(", ".", ")", 100_000)), Some(Limit::SourceNesting));
    assert_eq!(limit(nested("", ".", "+", 100_000)), Some(Limit::SourceNesting));
    assert_eq!(limit(nested("(", ".", ")+?+", 50)), Some(Limit::SourceNesting));
    let regex =
        |depth| format!(r#"Regex("{}", json_string=true)"#, nested("(b|c", ".", ")?", depth));
    assert_eq!(limit(nested(r#"("b" | "c" "#, &regex(100), ")?", 100)), None);
    assert_eq!(limit(regex(100_000)), Some(Limit::SourceNesting));
}
