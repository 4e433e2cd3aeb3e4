//! Lark.

use maskwright::GrammarSyntax;

use super::*;

#[test]
fn what_shapes_a_tree_changes_no_text() {
    let text = "// sums\n?start: _sum\n_sum.2: _sum \"+\" an-atom -> add # left\n\n  // or\n  | an-atom->one\n\
                !an-atom: _N | \"(\" (\nstart\n) \")\"\n_N.-1: \"0\"..\"9\"+\n";
    for text in [text, &format!("\u{feff}{}", text.replace('\n', "\r\n"))] {
        check(&lark(text), &["12+(3+4)"], &["1+", "1 + 2"]);
    }
}

#[test]
fn repeats() {
    check(&lark(r#"start: ["a" "b"] "c"~2 "d" ~ 1..2"#), &["abccd", "ccdd"], &["accd", "ccddd"]);
    let counted = lark("start: a{2} a{,1} \"b\"{2,} |\na: \"a\"");
    check(&counted, &["aabb", "aaabbb", ""], &["abb", "aab"]);
}

#[test]
fn literals_and_regexes() {
    check(&lark(r#"start: "é.k"i "\x41\"\ud83d\ude00\n""#), &["É.KA\"😀\n"], &["éxkA\"😀\n"]);
    check(&lark(r"start: /a\/./is /b c/x"), &["A/\nbc"], &["a/.b c"]);
    check(&lark("start: \"a\"item\nitem: \"b\""), &["ab"], &["Ab"]);
}

#[test]
fn a_regex_may_look_around() {
    check(&lark(r#"start: /<((?!->).)*->/ /".*(?<!\\)"/"#), &[r#"<a->"b""#], &[r#"<->->"""#]);
}

#[test]
fn an_unknown_escape_keeps_its_backslash() {
    check(&lark(r#"start: "\d\.""#), &[r"\d\."], &["d.", "1."]);
}

#[test]
fn templates() {
    let text = r#"start: list{"a", ","} ";" list{pair{DIGIT}, "+"}
        list{item, mark}: item (mark item)*
        pair{half}: "(" half half ")"
        DIGIT: /[0-9]/"#;
    check(&lark(text), &["a;(12)", "a,a;(12)+(34)"], &["a+a;(12)", "a;(12),(34)", "a;(1)"]);
    check_error(&lark("start: two{\"a\"}\ntwo{x, y}: x y"), (1, 8), "takes 2 arguments");
    check_error(&lark("start: list{\"a\"}"), (1, 8), "no template");
    let endless = "start: grow{\"a\"}\ngrow{x}: x | grow{two{x}}\ntwo{x}: x x";
    assert_eq!(limit_of(lark(endless)), Some(Limit::CompileWork));
}

#[test]
fn substrings() {
    let quote = |source: &str| lark(&format!("start: \"<\" %regex {{{source}}} \">\""));
    check(&quote(r#""substring_chars": "red hot pan""#), &["<d ho>", "<>"], &["<rd>"]);
    check(&quote(r#""substring_words": "red hot pan""#), &["<hot pan>"], &["<ot>", "<red pan>"]);
    check(&quote(r#""substring_chunks": ["ab", "c", "d"]"#), &["<abc>", "<d>"], &["<bc>", "<abd>"]);
    check_error(&quote(r#""substring": "a""#), (1, 12), "`substring_chars`");
}

#[test]
fn an_ascii_digit_lets_no_other_digit_in_where_it_is_ruled_out() {
    check(&lark("start: D (/./ & ~D)\nD: /\\d/"), &["3a"], &["٣a", "33", "3٣"]);
    check(&lark("start: a\na[lazy]: /.*\\d/"), &["a3"], &["٣3"]);
}

#[test]
fn a_grammar_is_told_from_ebnf_by_its_first_rule() {
    for text in [
        "// was: a ::= b\nstart: \"a\"",
        "# a ::= b\r\nstart: \"a\" | \"::=\" | /::=/",
        "%ignore \"::=\"\nstart: \"a\"",
        "%ignore /::=/\nstart: \"a\"",
        "b[suffix=\"::=\"]: /.*/\nstart: \"a\"",
        "\u{feff}# start: \"b\" 100%\nroot ::= \"a\"",
        "root # a/b: \n ::= \"a\" | \"start: #\"",
    ] {
        check(&Constraint::grammar(text, GrammarSyntax::of(text)), &["a"], &["b"]);
    }
}

#[test]
fn ignored_text_stands_between_terminals() {
    let text = "start: \"a\" PAIR /c/+\nPAIR: \"b\" \"b\"\n%ignore \" \"\n%ignore /<.>/";
    check(&lark(text), &["abbc", " a <x> bb c c "], &["ab bc"]);
    let options = r#"%llguidance {"allow_initial_skip": true, "ignore_once": true}"#;
    check(&lark(&format!("{options}\n{text}")), &[" a bb<x>c"], &["a  bbc"]);
    let nested =
        "start: \"a\" %lark {\n start: \"b\" \"c\"\n %ignore \"_\"\n} \"d\"\n%ignore \" \"";
    check(&lark(nested), &["ab_c d"], &["ab cd", "a_bcd"]);
}

#[test]
fn common_terminals() {
    let cases: [(&str, &[&str], &[&str]); 8] = [
        ("SIGNED_NUMBER", &["-1", "1.", "+.5e-3", "12.50", "1E5"], &[".", "e1", "1e", "1..2"]),
        ("FLOAT", &["1.", ".5", "1e5", "1.25e+1"], &["1", "-1.0"]),
        ("DECIMAL", &["1.", ".25", "1.25"], &["1", "."]),
        ("ESCAPED_STRING", &[r#""a\"b""#], &[r#""a"b""#, r#""\""#]),
        ("CNAME", &["_a1"], &["1a", "é"]),
        ("C_COMMENT", &["/**/", "/* a\n**b **/"], &["/*/", "/* */ */"]),
        ("NEWLINE", &["\n\r\n"], &["\r"]),
        ("WS", &[" \t\r\n\x0c"], &["", "\x0b"]),
    ];
    for (name, valid, invalid) in cases {
        check(&lark(&format!("start: X\n%import common.{name} -> X")), valid, invalid);
    }
    check(&lark("%import common (INT, WORD)\nstart: INT WORD"), &["12ab"], &["ab"]);
}

#[test]
fn json_stands_in_a_rule() {
    let text = "start: \"f(\" (value \";\")+ \")\"\nvalue: %json {\n\"enum\": [\"}\", 7]\n}";
    check(&lark(text), &[r#"f("}";7;)"#], &["f(8;)", "f( 7;)"]);
    let error = check_error(&lark("start:\t%json {\"type\": \"whole\"}"), (1, 8), "whole");
    assert_eq!(error.location().unwrap().pointer, "/type");
}

#[test]
fn tokens() {
    let thought = lark("start: <think> /.*/ </think>");
    check_tokens(&thought, &[&[THINK, 97, END_THINK]], &[&[THINK, THINK, END_THINK]]);
    let ids = lark("start: <[65,257-258]> <[^0-256]> <[*]>");
    check_tokens(&ids, &[&[65, THINK, 0], &[THINK; 3]], &[&[66, THINK, 0], &[65, 65, 0]]);
    check_tokens(&lark("start: END\nEND: \"</think>\""), &[&[END_THINK]], &[&[THINK]]);
}

#[test]
fn terminals_intersect_and_negate() {
    let text =
        "start: NAME \"!\"\nNAME: /[a-z]{2,40}/ & ~KEYWORD | \"_\"\nKEYWORD: \"if\" | \"do\"";
    let long = format!("{}!", "a".repeat(41));
    check(&lark(text), &["iff!", "_!", &long[1..]], &["if!", "a!", &long]);
    let inner = "start: A\nA: ((/[a-cé-ü]+/ & ~/.*b/) \"!\"){2} & ~/a.*/";
    check(&lark(inner), &["bé!ca!"], &["a!c!", "c!b!", "c!", "c!😀!"]);
    check(&lark("start: A\nA: ~/.{0,30}/"), &["\n", &long], &["", "abc"]);
}

#[test]
fn a_lazy_rule_ends_at_its_first_match() {
    check(&lark("start: a \"!\"\na[lazy, capture]: /.*/ \"end\""), &["xend!"], &["endend!"]);
    let suffix = "start: a\na[capture=\"x\", suffix=END, stop_capture=\"y\"]: /.*/\nEND: /[;,]/";
    check(&lark(suffix), &["ab;", ","], &["ab", "a,b;"]);
}

#[test]
fn a_lazy_rule_cuts_off_its_rivals() {
    let text = r#"start: (f | g)* TEXT ["<think>" TEXT]
        TEXT: /[^!]*/
        f_head[lazy]: TEXT "<call"
        g_head[lazy]: TEXT "<call"
        f: f_head " f>" /[0-9]/
        g: g_head " g>" /[a-z]/"#;
    check(&lark(text), &["a<cal", "a<call f>1b<call g>cd"], &["a<call", "<call f>x", "<call h>"]);
    let apart = "start: head TEXT\nhead[lazy]: TEXT \";\"\nTEXT: /.*/";
    check(&lark(apart), &["a;b;c"], &["a"]);
}

#[test]
fn many_lazy_rules_fit_the_work_limit() {
    let calls = Vec::from_iter((0..128).map(|n| format!("f{n} \"!\"")));
    let heads = String::from_iter((0..128).map(|n| format!("f{n}[lazy]: TEXT \"<f{n}>\"\n")));
    let text = format!("start: ({})* TEXT\nTEXT: /.*/\n{heads}", calls.join(" | "));
    check(&lark(&text), &["a<f77>!b<f128>"], &["a<f77>b"]);
}

#[test]
fn errors_have_a_place() {
    for (text, position, words) in [
        ("start \"a\"", (1, 7), "expected `:`"),
        ("start ::= \"a\"", (1, 7), "GBNF"),
        ("start: (\"é\"", (1, 12), "expected `)`"),
        ("start: \"a\nb: \"b\"", (1, 10), "found the end of the line"),
        ("start: \"a\" )", (1, 12), "expected the end of the line"),
        ("start: /a", (1, 8), "close"),
        ("\nstart: /é(/", (2, 10), "unclosed group"),
        ("start: \"ab\"..\"c\"", (1, 8), "one character"),
        ("start: \"a\"~3..2", (1, 11), "minimum"),
        ("start: %json {\n \"é\" 1}", (2, 6), "malformed JSON"),
        ("start: A\nA: \"a\"\nA: \"b\"", (3, 1), "`A` is defined twice"),
        ("start: A\nA: \"a\" A?", (2, 8), "`A` refers to itself"),
        ("start: A\nA: start", (2, 4), "cannot stand in a terminal"),
        ("start: \"a\" missing", (1, 12), "missing"),
        ("root: \"a\"", (1, 1), "start"),
        ("start: loop\nloop: \"a\" loop", (2, 1), "loop"),
        ("%import common.NONSENSE", (1, 16), "NONSENSE"),
        ("start[greedy]: \"a\"", (1, 7), "`greedy`"),
        ("start[max_tokens=0]: /a/", (1, 7), "at least 1"),
        ("start[max_tokens=5]: %json {}", (1, 22), "`max_tokens`"),
    ] {
        let clean = check_error(&lark(text), position, words);
        assert_eq!(error(&lark(&format!("\u{feff}{}", text.replace('\n', "\r\n")))), clean);
    }
    let source = r#"%import common (WS, INT)
        %llguidance {"no_forcing": true}
        ?start.1: [a{1,2} | "é".."ü"~2..3] <[^1,2-3]> <b> -> c // d
        a[suffix="\u00e9"]: /x\//i & ~INT
        %ignore WS
        b: %json {"const": "é"} | %lark { start: "e"i }"#;
    check_damaged(source, lark);
}

#[test]
fn what_cannot_be_enforced_is_refused_by_name() {
    for (text, column, words) in [
        (r#"start[stop="x"]: /.*/"#, 7, "`stop`"),
        ("start[temperature=0.5]: /.*/", 7, "`temperature`"),
        ("start: /(?!a)/", 9, "lookaround"),
        ("start: /a/l", 11, "`l`"),
        (r#"start: "ab" /(?<=ab)c/"#, 14, "lookbehind"),
        ("start[lazy]: /a(?!b)/", 16, "lookaround"),
        (r#"%ignore /a|b/ "c""#, 10, "`|`"),
        ("start: a::0x1", 9, "parametric"),
        ("start: @other", 8, "another grammar"),
        ("start: %int_ranges {}", 8, "`%int_ranges`"),
        (r#"%llguidance {"allow_invalid_utf8": true}"#, 1, "`allow_invalid_utf8`"),
        ("%import python.NAME", 9, "only `common`"),
        ("%declare A", 1, "`%declare`"),
    ] {
        check_refusal(&lark(text), (1, column), words);
    }
}

#[test]
fn nesting_meets_a_limit() {
    let limit = |body: String| limit_of(lark(&format!("start: {body}")));
    assert_eq!(limit(nested(r#"("b" | "c" "#, "/a/", ")?", 100)), None);
    assert_eq!(limit(nested("[", "/a/", "]", 100_000)), Some(Limit::SourceNesting));
    assert_eq!(limit(nested("%lark { start: ", "/a/", "}", 100_000)), Some(Limit::SourceNesting));
    let chain = |name: &str| {
        let links = (0..5000).map(|n| format!("{name}{n}: \"a\" {name}{}\n", n + 1));
        format!("{name}0\n{}{name}5000:", String::from_iter(links))
    };
    assert_eq!(limit(chain("T")), Some(Limit::SourceNesting));
    assert_eq!(limit(chain("r")), None);
}
