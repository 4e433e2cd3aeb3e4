//! Where Lark's terminals end. Each verdict is that of the `lark` package or, for a grammar with
//! syntax of llguidance's own, that of llguidance.

use maskwright::{GrammarSyntax, JsonOptions, Whitespace};

use super::*;
use crate::support::{after_bytes, allowed, completes};

/// The same rules, with llguidance as their home.
fn llguidance(text: &str) -> Constraint {
    lark(&format!("{text}\n%llguidance {{}}"))
}

#[track_caller]
fn check_both(text: &str, valid: &[&str], invalid: &[&str]) {
    check(&lark(text), valid, invalid);
    check(&llguidance(text), valid, invalid);
}

/// The homes differ on these texts, each of which only one takes.
#[track_caller]
fn check_homes(text: &str, only_lark: &[&str], only_llguidance: &[&str]) {
    check(&lark(text), only_lark, only_llguidance);
    check(&llguidance(text), only_llguidance, only_lark);
}

#[test]
fn a_greedy_terminal_takes_all_that_it_can() {
    check_both("start: WORD WORD\nWORD: /[a-z]+/\n%ignore \" \"", &["up on"], &["upon"]);
    check_both("start: /[a-z]{1,3}/ /[a-z]/", &["abcd"], &["ab", "abc"]);
    check_both("start: OP \"=\"\nOP: \"<\" | \"<=\"", &["<=="], &["<="]);
}

#[test]
fn a_non_greedy_terminal_ends_at_its_first_closer() {
    check(&lark(r#"start: /<.*?>/ "!""#), &["<>!", "<a>!"], &["<a>b>!"]);
    check(&lark("start: /a+?/ /a/"), &["aa"], &["a", "aaa"]);
    // Python's meaning holds in either home, though llguidance would go on to the last `b`.
    check_both("start: /a.*?b/", &["axb"], &["axbb"]);
}

#[test]
fn a_lazy_terminal_leaves_the_rest_to_the_next() {
    check(&lark("start: first /[0-9]+/\nfirst[lazy]: /[0-9]+/"), &["12", "123"], &["1"]);
}

#[test]
fn what_a_terminal_would_swallow_is_never_offered() {
    let text = r#"start: "x" /a+/ "ab" | "y" /a+/ ("ab" | "c")"#;
    for constraint in [lark(text), llguidance(text)] {
        check(&constraint, &["yaac"], &["xaab", "yaab"]);
        assert_eq!(allowed(&mut matcher(&constraint)), byte_tokens("y"));
        assert_eq!(allowed(&mut after_bytes(matcher(&constraint), "yaa")), byte_tokens("ac"));
    }
}

#[test]
fn a_terminal_that_swallows_every_way_on_is_an_error() {
    let text = r#"start: "x" /a+/ "ab""#;
    for constraint in [lark(text), llguidance(text)] {
        check_error(&constraint, (1, 13), "nothing satisfies");
    }
}

#[test]
fn a_comment_ends_where_it_is_closed() {
    let with = |comment: &str| format!("start: \"a\" \"b\"\n{comment}");
    let line = with("%ignore /#.*/\n%ignore \"\\n\"");
    check_both(&line, &["a#b\nb", "a#\n#\nb"], &["a#b", "a#\nc\nb"]);
    let (valid, invalid) = (["a/* b */b", "a/**//***/b"], ["a/* */ */b", "a/*/b"]);
    check_both(&with("%import common.C_COMMENT\n%ignore C_COMMENT"), &valid, &invalid);
    check(&lark(&with(r"%ignore /\/\*.*?\*\//")), &valid, &invalid);
}

#[test]
fn a_keyword_competes_only_with_a_name_that_is_expected() {
    let names = "NAME: /[a-z]+/\n%ignore \" \"";
    check_both(&format!("start: \"del\" NAME\n{names}"), &["del x", "delta"], &["del"]);
    let either = format!("start: \"del\" NAME \";\" | NAME \"!\"\n{names}");
    check_both(&either, &["del ta;", "delta!", "del!"], &["del ta!"]);
    check_homes(&either, &["delta;"], &[]);
}

#[test]
fn lark_matches_each_terminal_apart_and_llguidance_all_together() {
    check_homes(r#"start: "a" "bc" | "ab" "d""#, &["abc"], &[]);
    check_homes(r#"start: /a|ab/ "c""#, &[], &["abc"]);
    // Python backs up to the last match, and llguidance does not.
    check_homes(r#"start: /[0-9]+(\.[0-9]+)?/ ".x""#, &["1.x"], &[]);
    check(&llguidance("start: A\nA: /a|b/ \"c\""), &["ac", "bc"], &["a"]);
}

#[test]
fn syntax_of_llguidance_alone_makes_it_the_home() {
    let with = |more: &str| lark(&format!("start: \"a\" \"bc\" | \"ab\" \"d\" | z\n{more}"));
    for more in ["z: \"z\"~2", "z: \"z\" |", "z: /z{2}/", "z: \"z\"\nUNUSED: /z*/"] {
        check(&with(more), &["abc", "abd"], &[]);
    }
    for more in [
        "z: \"z\"{2}",
        "z: %json {\"const\": 0}",
        "z: %regex {\"substring_chars\": \"z\"}",
        "z: %lark { start: \"z\"\n}",
        "z[capture]: \"z\"",
        "z: Z\nZ: /[yz]/ & /z/",
        "z: <think>",
        "z: z-z\nz-z: \"z\"",
        "z: /z*/",
        "z: \"z\" \"\"",
    ] {
        check(&with(more), &["abd"], &["abc"]);
    }
}

#[test]
fn a_required_call_follows_the_thought() {
    let text = r#"%llguidance {}
        start: thought? call+
        thought: <think> /(.|\n)+/ </think>
        call: <[259]> ("get" | "get_all") <[260]> %json {"type": "object"}"#;
    let compiler = compiler_with_special(&["<think>", "</think>", "[TOOL_CALLS]", "[ARGS]"]);
    let grammar = compiler.compile(&lark(text)).unwrap();
    for (text, is_valid) in verdicts(
        &["«<think>»hm«</think>»«[TOOL_CALLS]»get«[ARGS]»{}", "«[TOOL_CALLS]»get_all«[ARGS]»{}"],
        &["«<think>»hm«</think>»", "«<think>»hm«[TOOL_CALLS]»get«[ARGS]»{}"],
    ) {
        assert_eq!(completes(&grammar, text), is_valid, "{text}");
    }
    let mut matcher = GrammarMatcher::new(&grammar);
    for token in [THINK, 97, END_THINK] {
        matcher.accept_token(token).unwrap();
    }
    assert_eq!(allowed(&mut matcher), [259]);
}

#[test]
fn a_required_call_follows_a_thought_that_ends_in_plain_text() {
    let text = lark(
        r#"start: "<r>" thought "f" %json {"type": "object"}
        thought[suffix="</r>"]: /(.|\n)*/"#,
    );
    check(&text, &["<r>f{}</r>f{}"], &["<r>a</r>", "<r>a</r>b</r>f{}"]);
    assert_eq!(allowed(&mut after_bytes(matcher(&text), "<r>a</r>")), byte_tokens("f"));
}

#[test]
fn a_lookaround_sees_past_its_terminal() {
    check(&lark("start: /a(?!bc)./ /[cd]/"), &["abd", "axc"], &["abc"]);
    check(&lark("start: /a(?=b(?!c))/ /../"), &["abd"], &["abc", "axd"]);
    check(&lark("start: /[ax]/ /b?(?<!a)c/"), &["abc", "xc"], &["ac"]);
    check(&lark("start: /if\\b/ /[a-z]+/\n%ignore \" \""), &["if x"], &["ifx"]);
}

#[test]
fn only_lark_ignores_text_at_the_ends() {
    check_homes("start: \"a\" \"b\"\n%ignore \" \"", &[" ab", "ab "], &[]);
    check_both("start: \"a\" \"b\"?\n%ignore \" \"", &["a b", "a "], &[" "]);
    let allowing = "%llguidance {\"allow_initial_skip\": true}\nstart: \"a\"\n%ignore \" \"";
    check(&lark(allowing), &["  a"], &["a "]);
}

/// The bound is ours: both homes take a run of any length.
#[test]
fn a_run_of_ignored_whitespace_is_bounded() {
    let text = "start: \"a\" \"b\"\n%ignore \" \"\n%ignore /\\n+/\n%ignore \"#\"";
    let run = " \n".repeat(100);
    let (longest, longer) = (format!("a{run}#{run}b"), format!("a{run} b"));
    check_both(text, &[&longest], &[&longer]);
    let options = JsonOptions::default().whitespace(Whitespace::Any);
    check(&Constraint::grammar_with_options(text, GrammarSyntax::Lark, &options), &[&longer], &[]);
}

#[test]
fn max_tokens_caps_a_terminal() {
    for (body, valid, invalid) in [
        ("/[a-z]*/", ["!", "abc!"], ["abcd!", "abc"]),
        ("/[a-z]+;/", ["a;!", "ab;!"], ["abc;!", "ab!"]),
    ] {
        let text = format!("start: word \"!\"\nword[max_tokens=3]: {body}");
        let grammar = compiler_with_special(&[]).compile(&lark(&text)).unwrap();
        for (text, is_valid) in verdicts(&valid, &invalid) {
            assert_eq!(completes(&grammar, text), is_valid, "{text} under {body}");
        }
    }
}

#[test]
fn a_literal_that_spells_a_special_token_ends_the_terminal_before_it() {
    let compiler = compiler_with_special(&["<think>", "</think>"]);
    for rules in [
        r#"start: "<think>" /.*/ "</think>:" /[0-9]+a?/ ("a" | "!")"#,
        "start: THOUGHT (\"a\" | \"!\")\nTHOUGHT: \"<think>\" /.*/ END /[0-9]+a?/\nEND: \"</think>:\"",
    ] {
        for constraint in [lark(rules), llguidance(rules)] {
            assert!(maskwright::GrammarChecker::new().check(&constraint).is_ok());
            let grammar = compiler.compile(&constraint).unwrap();
            for (text, is_valid) in verdicts(
                &["«<think>»hm«</think>»:12!", "«<think>»«</think>»:1aa"],
                &["«<think>»hm</think>:12!", "<think>hm«</think>»:12!", "«<think>»«</think>»:1a"],
            ) {
                assert_eq!(completes(&grammar, text), is_valid, "{text} under {rules}");
            }
        }
    }
    let spaced = lark("start: A \"b\"\nA: \"<think>\" \"a\"\n%ignore \" \"");
    check_tokens(&spaced, &[&[THINK, 97, 32, 98]], &[&[THINK, 32, 97, 98]]);
}

#[test]
fn what_follows_two_terminals_that_match_one_text_competes() {
    check(&llguidance(r#"start: "x" "a" "bc" | /x+/ "ab" "d""#), &["xabd", "xxabd"], &["xabc"]);
    check(&llguidance(r#"start: /[xy]/ "a" "bc" | /x+/ "ab" "d""#), &["xabd"], &["xabc"]);
    let lazy = "start: \"x\" /.+/ | /x+/ head \"1\"\nhead[lazy]: /.*</";
    check(&lark(lazy), &["xa<1", "xab"], &["xa<b"]);
}

#[test]
fn a_json_number_takes_the_digits_after_it() {
    let text = r#"start: %json {"type": "integer"} ("1;" | "!")"#;
    check(&lark(text), &["11!"], &["11;"]);
}

#[test]
fn an_escape_of_one_home_keeps_its_backslash_in_the_other() {
    check_homes(r#"start: "\/\b""#, &[r"\/\b"], &["/\u{8}"]);
    check(&lark(r#"start: "\'""#), &[r"\'"], &["'"]);
}

#[test]
fn a_terminal_that_never_matches_is_no_way_forward() {
    for terminal in ["/(?=b)[0-9]/", "/[a-c](?<![a-z])/", "/$a/"] {
        let alone = error(&lark(&format!("start: \"x\" {terminal}")));
        assert!(matches!(alone, CompileError::Unsatisfiable { .. }), "{alone}");
        check(&lark(&format!("start: \"x\" ({terminal} | \"y\")")), &["xy"], &["xa", "x1"]);
    }
}

#[test]
fn a_turn_that_reads_nothing_ends_its_loop() {
    check(&lark("start: /x(a*|b)+/"), &["xaa"], &["xab"]);
    check(&lark("start: /x(c*|a){1,3}1+?/ \"!\""), &["xa1!", "xaa1!"], &["xa11!"]);
    check(&lark("start: /x(a*|b){0,2}(?!b)/"), &["xba"], &["xbab"]);
    check(&lark("start: /x((a*|b)+|.)+/"), &["xaa"], &["xab", "xa0"]);
}

#[test]
fn an_imported_terminal_in_a_longer_one_matches_as_larks_own() {
    let first = "start: A A\nA: CNAME | /(?:[a-z]|0+0+0+0+0+0+0+0+0+0+)/\n%import common.CNAME";
    check(&lark(first), &["0000000000a"], &["ab"]);
    check(
        &lark("start: A\nA: ESCAPED_STRING \"!\"\n%import common.ESCAPED_STRING"),
        &[r#""a"b"!"#],
        &[],
    );
}

#[test]
fn what_stands_between_the_special_tokens_of_a_terminal_is_one_match() {
    let compiler = compiler_with_special(&["<think>", "</think>"]);
    for (rules, valid, invalid) in [
        ("start: A\nA: /[a-z]+/ \"s</think>\"", "ass«</think>»", "a«</think>»"),
        (
            "start: A\nA: \"<think>\" /.*/s \"\\n</think>\"",
            "«<think>»a\n\n«</think>»",
            "«<think>»«</think>»",
        ),
        ("start: A A\nA: \"<think>\" | \"a\"..\"z\"+", "«<think>»ab", "ab"),
        ("start: A /[bc]/\nA: \"<think>\" \"b\"*", "«<think>»bc", "«<think>»bb"),
    ] {
        for constraint in [lark(rules), llguidance(rules)] {
            let grammar = compiler.compile(&constraint).unwrap();
            assert!(completes(&grammar, valid) && !completes(&grammar, invalid), "{rules}");
        }
    }
    check_error(&lark("start: A\nA: \"<think>\" start"), (2, 14), "cannot stand in a terminal");
    check_error(&lark("start: A\nA: \"<think>\" A?"), (2, 14), "refers to itself");
}

#[test]
fn a_pattern_after_an_endless_rule_is_never_reached() {
    check_both("start: \"a\" | x /b+/\nx: x \"c\"", &["a"], &["cb", "b"]);
}
