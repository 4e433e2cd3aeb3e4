//! Each type of structural tag.

use maskwright::{Constraint, GrammarChecker, JsonOptions};
use serde_json::{Value, json};

use super::{check, check_error, check_with};
use crate::support::{STOP, compiler_with_special, limit_in, start_on, tag_with_format};

fn tag_of(format: &Value) -> Constraint {
    let text = json!({"type": "structural_tag", "format": format}).to_string();
    Constraint::structural_tag(&text, &JsonOptions::default())
}

fn text(value: &str) -> Value {
    json!({"type": "const_string", "value": value})
}

fn tag(begin: impl Into<Value>, content: Value, end: impl Into<Value>) -> Value {
    json!({"type": "tag", "begin": begin.into(), "content": content, "end": end.into()})
}

fn token(name: impl Into<Value>) -> Value {
    json!({"type": "token", "token": name.into()})
}

fn with(mut format: Value, at_least_one: bool, stop_after_first: bool) -> Constraint {
    format["at_least_one"] = at_least_one.into();
    format["stop_after_first"] = stop_after_first.into();
    tag_of(&format)
}

#[test]
fn leaves() {
    check(&tag_of(&text(".*")), &[".*"], &["", "a"]);
    check(&tag_of(&json!({"type": "regex", "pattern": "a+b"})), &["aab"], &["b", "abb"]);
    let ebnf = json!({"type": "grammar", "grammar": r#"root ::= "(" root ")" | "x""#});
    check(&tag_of(&ebnf), &["((x))"], &["(x"]);
    let lark = json!({"type": "grammar", "syntax": "lark", "grammar": r#"start: "a" "b"+"#});
    check(&tag_of(&lark), &["abb"], &["a"]);
    let any = json!({"type": "any_text", "excludes": ["no"], "max_chars": 3, "max_tokens": null});
    check(&tag_of(&any), &["", "éné"], &["ano", "abcd"]);
    check(&tag_of(&json!({"type": "any_text", "max_tokens": 2})), &["ab"], &["abc"]);
}

#[test]
fn a_schema_keeps_its_order_unless_told() {
    let schema = r#""json_schema": {"properties": {"b": {}, "a": {}}, "required": ["a"]}"#;
    let (ordered, swapped) = (r#"{"b": 1, "a": 2}"#, r#"{"a":2,"b":1}"#);
    let defaults =
        r#""style": "json", "any_order": false, "max_whitespace_cnt": null, "excludes": []"#;
    for format in
        [format!("{{{schema}}}"), format!(r#"{{"type": "json_schema", {schema}, {defaults}}}"#)]
    {
        check(&tag_with_format(&format), &[ordered], &[swapped, "{}"]);
    }
    let any_order = tag_with_format(&format!(r#"{{{schema}, "any_order": true}}"#));
    check(&any_order, &[ordered, swapped], &[r#"{"b":1}"#, r#"{"a":1,"a":1}"#]);
}

#[test]
fn runs_of_blanks_can_be_capped() {
    let capped = |most| tag_of(&json!({"json_schema": true, "max_whitespace_cnt": most}));
    check(&capped(0), &[r#"[1,{"a":"  "}]"#], &["[1, 2]", "[1 ]"]);
    check(&capped(2), &["[1  ,\n 2]"], &["[1,   2]", "[   ]"]);
}

#[test]
fn combinators() {
    let of = |kind| tag_of(&json!({"type": kind, "elements": [text("a"), text("b")]}));
    check(&of("sequence"), &["ab"], &["a", "ba"]);
    check(&of("or"), &["a", "b"], &["", "ab"]);
    let of = |kind| tag_of(&json!({"type": kind, "content": text("a")}));
    check(&of("optional"), &["", "a"], &["aa"]);
    check(&of("plus"), &["a", "aaa"], &[""]);
    check(&of("star"), &["", "aaa"], &["b"]);
    let of = |max| tag_of(&json!({"type": "repeat", "min": 2, "max": max, "content": text("a")}));
    check(&of(3), &["aa", "aaa"], &["a", "aaaa"]);
    check(&of(-1), &["aaaaaa"], &["a"]);
}

#[test]
fn free_text_stops_at_its_tags_end() {
    let any = json!({"type": "any_text"});
    check(&tag_of(&tag("", any.clone(), "]]")), &["]]", "a]b]]"], &["a]]b]]", "a]]]", "a"]);
    check(&tag_of(&tag("<", any.clone(), json!([">", "/"]))), &["<a>", "<a/"], &["<a/>"]);
    let nested = json!({"type": "sequence", "elements": [text(":"), any]});
    check(&tag_of(&tag("<", nested, ">")), &["<:a>"], &["<:a>b>"]);
}

#[test]
fn triggered_tags() {
    let tags = [
        tag("<f=a>", text("1"), "</f>"),
        tag("<f=b>", text("2"), "</f>"),
        tag(".*", text(""), "!"),
    ];
    let format = json!({"type": "triggered_tags", "triggers": ["<f=", ".*"], "tags": tags, "excludes": ["no"]});
    let (a, b) = ("<f=a>1</f>", "<f=b>2</f>");
    let (led, trailed, both) = (format!("x{a}"), format!("{a}x"), format!("{a}<f{b}.*!"));
    let broken = ["<f=a>2</f>", "<f=c>", "x<f=", "no", ".*"];
    check(&with(format.clone(), false, false), &["", "<f x", &led, &trailed, &both], &broken);
    check(&with(format.clone(), true, false), &[a, &trailed, &both], &["", &led]);
    check(&with(format.clone(), false, true), &["x", &led], &[&trailed, &both]);
    check(&with(format.clone(), true, true), &[a, b], &["", &led, &trailed]);
    check(&tag_of(&tag("[", format, "]")), &[&format!("[x{a}y]")], &["[x]y]"]);
}

#[test]
fn the_older_form() {
    let structures = json!([
        {"begin": "<f=a>", "schema": {"type": "integer"}, "end": "</f>"},
        {"begin": "<f=b>", "schema": r#"{"type": "null"}"#, "end": "</f>"},
    ]);
    let text = json!({"type": "structural_tag", "structures": structures, "triggers": ["<f="]});
    let tag = Constraint::structural_tag(&text.to_string(), &JsonOptions::default());
    check(&tag, &["x", "x<f=a>1</f>y<f=b>null</f>"], &["<f=a>null</f>", "<f=c>"]);
}

#[test]
fn tags_with_separator() {
    let tags = [tag("(", text("a"), ")"), json!({"begin": "[", "content": text("b"), "end": "]"})];
    let format = json!({"type": "tags_with_separator", "tags": tags, "separator": ","});
    check(&with(format.clone(), false, false), &["", "(a),[b],(a)"], &["(a),", "(a)[b]", "x"]);
    check(&with(format.clone(), true, false), &["[b]", "(a),(a)"], &[""]);
    check(&with(format.clone(), false, true), &["", "(a)"], &["(a),(a)"]);
    check(&with(format, true, true), &["(a)"], &["", "(a),(a)"]);
}

#[test]
fn dispatch() {
    let rules = json!([["a=", text("1")], ["b=", text("2")]]);
    let looped = json!({"type": "dispatch", "rules": rules, "excludes": ["!"]});
    check(&tag_of(&looped), &["", "x a=1 b=2 y"], &["a=2", "b=", "!"]);
    let once = json!({"type": "dispatch", "rules": rules, "loop": false});
    check(&tag_of(&once), &["x", "x a=1"], &["a=1 y"]);
}

#[test]
fn token_formats() {
    let check = |format: Constraint, accept: &[&str], reject: &[&str]| {
        check_with(&["<a>", "<b>", "<c>"], &format, accept, reject);
    };
    check(tag_of(&token("<a>")), &["«<a>»"], &["<a>", "«<b>»"]);
    check(tag_of(&token(258)), &["«<b>»"], &["«<a>»"]);
    let other = json!({"type": "exclude_token", "exclude_tokens": ["<a>", 120]});
    check(tag_of(&other), &["y", "«<b>»"], &["x", "«<a>»", "yy", ""]);
    let any = json!({"type": "any_tokens", "exclude_tokens": ["x"], "max_tokens": 2});
    let closed = tag(token("<a>"), any, token("<b>"));
    let broken = ["«<a>»x«<b>»", "«<a>»yyy«<b>»", "«<a>»«<b>»«<b>»"];
    check(tag_of(&closed), &["«<a>»y«<c>»«<b>»"], &broken);

    let tags = [tag(token("<a>"), text("1"), token("<b>"))];
    let format = json!({"type": "token_triggered_tags", "trigger_tokens": ["<a>"], "tags": tags, "exclude_tokens": ["<c>"]});
    check(with(format.clone(), false, false), &["<a>2", "x«<a>»1«<b>»y"], &["«<a>»2", "«<c>»"]);
    check(with(format, true, true), &["«<a>»1«<b>»"], &["", "x«<a>»1«<b>»", "«<a>»1«<b>»y"]);
    let rules = json!({"type": "token_dispatch", "rules": [[257, text("1")]], "loop": false});
    check(tag_of(&rules), &["x", "x«<a>»1"], &["«<a>»2", "«<a>»1x"]);
}

#[test]
fn markers_match_the_special_tokens_that_they_spell() {
    let call = tag("<call>f", json!({"json_schema": {"type": "string"}}), "</call>");
    let format = json!({"triggers": ["<call>"], "tags": [call]});
    check_with(
        &["<call>", "</call>"],
        &tag_of(&format),
        &[r#"x«<call>»f"</call>"«</call>»"#, "<call> is only text"],
        &[r#"«<call>»f""</call>"#, r#"«<call>»f"«</call>»"«</call>»"#, "«</call>»"],
    );
}

#[test]
fn a_stop_token_can_be_a_marker() {
    let constraint = tag_of(&tag("", text("a"), "<|end|>"));
    let mut matcher = start_on(&compiler_with_special(&[]), &constraint);
    assert!(!matcher.allows_token(STOP));
    matcher.accept_token(b'a'.into()).unwrap();
    assert!(!matcher.allows_token(b'<'.into()));
    matcher.accept_token(STOP).unwrap();
    assert!(matcher.is_stopped());
}

#[test]
fn errors_point_into_the_tag() {
    let schema = |key: &str, value: Value| json!({"json_schema": {}, key: value});
    let triggered =
        |triggers: Value| json!({"triggers": triggers, "tags": [tag("<a>", text(""), "")]});
    for (format, pointer, mention) in [
        (json!({"type": "yaml"}), "/type", "yaml"),
        (json!({"elements": []}), "", "type"),
        (json!({"type": "or", "elements": []}), "/elements", "at least one"),
        (json!({"type": "any_text", "min_chars": 3}), "/min_chars", "min_chars"),
        (json!({"type": "any_text", "excludes": [""]}), "/excludes/0", "empty"),
        (json!({"min": 2, "max": 1, "content": text("a")}), "/max", "min"),
        (schema("style", json!("yaml")), "/style", "json, qwen_xml, glm_xml"),
        (schema("excludes", json!([""])), "/excludes/0", "empty"),
        (
            tag("", json!({"json_schema": {"type": "strng"}}), ""),
            "/content/json_schema/type",
            "strng",
        ),
        (json!({"type": "regex", "pattern": "a("}), "/pattern", "column"),
        (json!({"type": "grammar", "grammar": "root ::= gone"}), "/grammar", "gone"),
        (triggered(json!(["<b"])), "/tags/0/begin", "triggers"),
        (triggered(json!(["<", "<a"])), "/tags/0/begin", "exactly one"),
    ] {
        let outcome = GrammarChecker::new().check(&tag_of(&format));
        check_error(outcome, &format!("/format{pointer}"), &[mention]);
    }
    let outcome = compiler_with_special(&[]).compile(&tag_of(&token("<gone>")));
    check_error(outcome, "/format/token", &["<gone>"]);
}

#[test]
fn deep_and_wide_tags_meet_a_limit() {
    let deep = (0..400).fold(r#"{"value": "a"}"#.to_owned(), |inner, _| {
        format!(r#"{{"type": "plus", "content": {inner}}}"#)
    });
    let rules: Vec<_> = (0..20_000).map(|n| json!([format!("<{n}>"), text("")])).collect();
    for tag in [tag_with_format(&deep), tag_of(&json!({"type": "dispatch", "rules": rules}))] {
        assert!(limit_in(GrammarChecker::new().check(&tag)).is_some());
    }
}

#[test]
fn a_part_that_is_used_twice_is_compiled_once() {
    let nested = (0..20).fold(
        text("a"),
        |inner, _| json!({"separator": ",", "at_least_one": true, "tags": [tag("(", inner, ")")]}),
    );
    check(&tag_of(&nested), &[&format!("{}a{}", "(".repeat(20), ")".repeat(20))], &["(a)"]);
}
