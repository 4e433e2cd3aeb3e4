//! What each style of arguments takes, and what that is read as.

use maskwright::{
    ArgumentStyle, Constraint, GrammarChecker, GrammarMatcher, JsonOptions, Tool, ToolCalls,
    ToolChoice, ToolFormat,
};
use serde_json::{Value, json};

use super::{check, check_with};
use crate::support::{compiler_with_special, completes, start, tag_with_format, token_in};

const SCHEMA: &str = r#"{
    "properties": {
        "s": {"type": "string"},
        "n": {"type": "integer", "maximum": 5},
        "l": {"type": "array", "items": {"type": ["boolean", "string"]}, "uniqueItems": true},
        "o": {"type": "object", "additionalProperties": {"type": "null"}}
    },
    "required": ["n"]
}"#;

/// One call's arguments in each style. What stands in `«»` is a special token of its models.
const SAMPLES: [(&str, &str); 12] = [
    ("json", r#"{"s": "a\n\"é'<", "l": [true, "x"], "o": {"k": null}, "n": 3}"#),
    (
        "qwen_xml",
        "\n<parameter=s>\na\n\"é'<\n</parameter>\n<parameter=l>\n[true, \"x\"]\n</parameter>\n\
        <parameter=o>{\"k\": null}</parameter><parameter=n>\n3\n</parameter>\n",
    ),
    (
        "glm_xml",
        "«<arg_key>»s«</arg_key>»\n«<arg_value>»a\n\"é'<«</arg_value>»\n\
        «<arg_key>»l«</arg_key>»«<arg_value>»[true, \"x\"]«</arg_value>»\
        «<arg_key>»o«</arg_key>»«<arg_value>»{\"k\": null}«</arg_value>»\
        «<arg_key>»n«</arg_key>»«<arg_value>»3«</arg_value>»",
    ),
    (
        "deepseek_xml",
        "<«｜DSML｜»parameter name=\"s\" string=\"true\">a\n\"é'<</«｜DSML｜»parameter>\n\
        <«｜DSML｜»parameter name=\"l\" string=\"false\">[true, \"x\"]</«｜DSML｜»parameter>\n\
        <«｜DSML｜»parameter name=\"o\" string=\"false\">{\"k\": null}</«｜DSML｜»parameter>\n\
        <«｜DSML｜»parameter name=\"n\" string=\"false\">3</«｜DSML｜»parameter>\n",
    ),
    (
        "deepseek_v4_1_xml",
        "<«｜DSML｜» parameter name=\"s\" string=\"true\">a\n\"é'<</«｜DSML｜» parameter>\n\
        <«｜DSML｜» parameter name=\"l\" string=\"false\">[true, \"x\"]</«｜DSML｜» parameter>\n\
        <«｜DSML｜» parameter name=\"o\" string=\"false\">{\"k\": null}</«｜DSML｜» parameter>\n\
        <«｜DSML｜» parameter name=\"n\" string=\"false\">3</«｜DSML｜» parameter>\n",
    ),
    (
        "minimax_xml",
        "<parameter name=\"s\">a\n\"é'<</parameter>\n<parameter name=\"l\">[true, \"x\"]</parameter>\n\
        <parameter name=\"o\">{\"k\": null}</parameter>\n<parameter name=\"n\">3</parameter>\n",
    ),
    (
        "minimax_m3_xml",
        "«]<]minimax[>[»<s>a\n\"é'<«]<]minimax[>[»</s>«]<]minimax[>[»<l>\
        «]<]minimax[>[»<item>true«]<]minimax[>[»</item>«]<]minimax[>[»<item>x«]<]minimax[>[»</item>\
        «]<]minimax[>[»</l>«]<]minimax[>[»<o>«]<]minimax[>[»<k>null«]<]minimax[>[»</k>\
        «]<]minimax[>[»</o>«]<]minimax[>[»<n>3«]<]minimax[>[»</n>",
    ),
    (
        "kimi_k3_xml",
        "«<|open|>»argument key=\"s\" type=\"string\"«<|sep|>»a\n\"é'<«<|close|>»argument«<|sep|>»\
        «<|open|>»argument key=\"l\" type=\"array\"«<|sep|>»[true, \"x\"]«<|close|>»argument«<|sep|>»\
        «<|open|>»argument key=\"o\" type=\"object\"«<|sep|>»{\"k\": null}«<|close|>»argument«<|sep|>»\
        «<|open|>»argument key=\"n\" type=\"number\"«<|sep|>»3«<|close|>»argument«<|sep|>»",
    ),
    (
        "cohere_xml",
        "<cofl:value name=\"s\" type=\"raw\">a\n\"é'<</cofl:value><cofl:value name=\"l\" type=\"list\">\
        <cofl:value type=\"json\">true</cofl:value><cofl:value type=\"raw\">x</cofl:value></cofl:value>\
        <cofl:value name=\"o\" type=\"dict\"><cofl:value name=\"k\" type=\"json\">null</cofl:value>\
        </cofl:value><cofl:value name=\"n\" type=\"json\">3</cofl:value>",
    ),
    ("gemma", "{s:«<|\"|>»a\n\"é'<«<|\"|>»,l:[true, «<|\"|>»x«<|\"|>»],o:{k:null},n:3}"),
    ("pythonic", r#"s='a\n"é\'<', l=[true, "x"], o={'k': None}, n=3"#),
    (
        "mimo_xml",
        "<parameter=s>a\n\"é'<</parameter><parameter=l>[true, \"x\"]</parameter>\
        <parameter=o>{\"k\": null}</parameter><parameter=n>3</parameter>",
    ),
];

/// A call of `f`, as `@f:ARGUMENTS;`.
fn call(schema: &str, style: &str) -> Constraint {
    let format = ToolFormat {
        openers: vec!["@".into()],
        before_arguments: ":".into(),
        after_arguments: ";".into(),
        arguments: style.parse().unwrap(),
        ..ToolFormat::default()
    };
    let calls = ToolCalls::new([Tool::new("f", Some(schema))]).choice(ToolChoice::Required);
    calls.parallel(false).constraint(&format, &JsonOptions::default()).unwrap()
}

fn arguments_of(mut matcher: GrammarMatcher) -> Value {
    serde_json::from_str(&matcher.message().unwrap().tool_calls[0].arguments).unwrap()
}

/// What the text of a value is read as under a schema.
fn read(style: &str, schema: Value, text: &str) -> Option<Value> {
    let mut matcher = start(&call(&json!({"properties": {"v": schema}}).to_string(), style));
    let text = match style {
        "qwen_xml" | "mimo_xml" => format!("@f:<parameter=v>{text}</parameter>;"),
        "minimax_m3_xml" => format!("@f:~<v>{text}~</v>;").replace('~', "]<]minimax[>["),
        _ => format!("@f:v={text};"),
    };
    matcher.accept_bytes(text.as_bytes()).ok()?;
    matcher.can_stop().then(|| arguments_of(matcher)["v"].take())
}

#[test]
fn each_style_holds_the_whole_schema_with_markers_as_text_or_as_tokens() {
    assert!(ArgumentStyle::all().map(ArgumentStyle::name).eq(SAMPLES.map(|sample| sample.0)));
    for (style, marked) in SAMPLES {
        let mut markers: Vec<_> = marked.split(['«', '»']).skip(1).step_by(2).collect();
        markers.sort_unstable();
        markers.dedup();
        for (special, text) in [(&markers[..], marked), (&[], &marked.replace(['«', '»'], ""))] {
            let (text, compiler) = (format!("@f:{text};"), compiler_with_special(special));
            let grammar = compiler.compile(&call(SCHEMA, style)).unwrap();
            assert!(completes(&grammar, &text), "{text}");
            // Too large, a key twice, and a value of another type.
            let mut twice = text.clone();
            for (old, new) in [("\"s\"", "\"n\""), ("=s>", "=n>"), ("»s«", "»n«"), (">s<", ">n<")]
            {
                twice = twice.replace(old, new);
            }
            twice = twice.replace("s>", "n>").replace("{s:", "{n:").replace(":s=", ":n=");
            let as_number = text.replace("null", "1").replace("None", "1");
            for broken in [text.replace('3', "6"), twice, as_number] {
                assert!(!completes(&grammar, &broken), "{broken}");
            }

            let mut matcher = GrammarMatcher::new(&grammar);
            for (index, piece) in text.split(['«', '»']).enumerate() {
                match index % 2 {
                    0 => matcher.accept_bytes(piece.as_bytes()).unwrap(),
                    _ => matcher.accept_token(token_in(compiler.vocabulary(), piece)).unwrap(),
                }
            }
            let expected = json!({"s": "a\n\"é'<", "l": [true, "x"], "o": {"k": null}, "n": 3});
            assert_eq!(arguments_of(matcher), expected, "{style}");
        }
    }
}

#[test]
fn text_with_no_type_is_a_string_unless_the_schema_allows_what_it_spells() {
    for (kinds, text, expected) in [
        (json!("string"), "7", json!("7")),
        (json!("string"), "\nNone\n", json!("None")),
        (json!(["string", "integer"]), "\n7\n", json!(7)),
        (json!(["string", "integer"]), "7.5", json!("7.5")),
        (json!(["string", "null"]), "None", json!(null)),
        (json!(["string", "array"]), "[1", json!("[1")),
        (json!("boolean"), "\nTrue\n", json!(true)),
    ] {
        assert_eq!(read("qwen_xml", json!({"type": kinds}), text), Some(expected));
    }
    assert_eq!(read("mimo_xml", json!({"type": "string"}), "\na\n"), Some(json!("\na\n")));
    for (schema, text, expected) in [
        (json!({}), "", json!("")),
        (json!({}), "~<item>1~</item>", json!([1])),
        (json!({"type": "object"}), "~<item>1~</item>", json!({"item": 1})),
        (json!({"type": "array"}), "", json!([])),
        (json!({"type": "array", "items": {"type": "null"}}), "~<item>~</item>", json!([null])),
    ] {
        assert_eq!(read("minimax_m3_xml", schema, text), Some(expected));
    }
    assert_eq!(read("minimax_m3_xml", json!({}), "~<a>1~</b>"), None);
}

#[test]
fn a_string_cannot_smuggle_in_another_argument_or_call() {
    for text in ["a</parameter >", "a<parameter=w>b", "a</function>", r#"["<function=g>"]"#] {
        assert_eq!(read("qwen_xml", json!({}), text), None, "{text}");
    }
}

#[test]
fn a_completion_writes_what_a_marker_has_announced() {
    for (style, text, expected) in [
        ("cohere_xml", r#"<cofl:value name="v" type="list"><cofl:value type=""#, "["),
        ("minimax_m3_xml", "]<]minimax[>[<v>]<]minimax[>[<item>", "["),
        ("kimi_k3_xml", r#"<|open|>argument key="v" type="obj"#, "{}"),
    ] {
        let schema = r#"{"properties": {"v": {"type": ["integer", "array", "object"]}}}"#;
        let mut matcher = start(&call(schema, style));
        matcher.accept_bytes(format!("@f:{text}").as_bytes()).unwrap();
        let completion = matcher.completion().unwrap();
        matcher.accept_bytes(&completion).unwrap();
        assert!(matcher.can_stop());
        let value = arguments_of(matcher)["v"].to_string();
        assert!(value.starts_with(expected) && value != "[]", "{style}: {value}");
    }
}

#[test]
fn an_undeclared_key_cannot_pass_for_a_declared_one() {
    let schema = r#"{"properties": {"n": {"type": "integer"}}, "additionalProperties": true}"#;
    for (style, text, keys) in [
        ("qwen_xml", "@f:<parameter=¤>x</parameter>;", [" n", "n\u{a0}"]),
        ("glm_xml", "@f:<arg_key>¤</arg_key><arg_value>x</arg_value>;", ["n\x1f", "n\u{85}"]),
        ("pythonic", "@f:¤='x';", ["ｎ", "𝐧"]),
    ] {
        let refused = keys.map(|key| text.replace('¤', key));
        check(&call(schema, style), &[&text.replace('¤', "ñ")], &[&refused[0], &refused[1]]);
    }
}

#[test]
fn no_escape_begins_after_a_patterns_last_character() {
    let mut matcher = start(&call(r#"{"properties": {"v": {"pattern": "^(a|b)c$"}}}"#, "pythonic"));
    let mut mask = [0; 9];
    for (text, has_backslash) in [("@f:v='", true), ("ac", false)] {
        matcher.accept_bytes(text.as_bytes()).unwrap();
        matcher.fill_next_token_bitmask(&mut mask).unwrap();
        assert_eq!(mask[2] >> (b'\\' - 64) & 1 == 1, has_backslash);
    }
}

#[test]
fn python_strings_have_pythons_escapes() {
    let read = |schema, text| read("pythonic", schema, text);
    assert_eq!(read(json!({}), r#""it's \"\u00e9\"""#), Some(json!("it's \"é\"")));
    assert_eq!(read(json!({"enum": ["it's"]}), r"'it\'s'"), Some(json!("it's")));
    for text in ["'a\nb'", r"'\/'", "'a\"", "'it's'", "a", "[1,]", "[1,\n2]"] {
        assert_eq!(read(json!({}), text), None, "{text}");
    }
}

#[test]
fn excluded_texts_are_in_no_string_and_no_key() {
    let schema = r#"{"properties": {"e": {"enum": ["ok", "no!"]}}, "additionalProperties": true}"#;
    let tag = |style: &str| {
        tag_with_format(&format!(
            r#"{{"json_schema": {schema}, "style": "{style}", "excludes": ["!", "ab"]}}"#
        ))
    };
    let barred = [r#"{"e":"no!"}"#, r#"{"ab":1}"#, r#"{"k":["xab"]}"#, r#"{"k":"a\u0062"}"#];
    check(&tag("json"), &[r#"{"e":"ok","a":"ba"}"#], &barred);
    check(&tag("gemma"), &[r#"{k:[<|"|>a<|"|>]}"#], &[r#"{k:[<|"|>!<|"|>]}"#, "{k:{ab:1}}"]);
    let warnings = GrammarChecker::new().warnings(&tag("json")).unwrap();
    assert!(warnings[0].to_string().contains("no!"), "{warnings:?}");
}

#[test]
fn a_schema_with_no_objects_is_one_bare_value() {
    let tag = |schema: &str, style: &str| {
        let content = format!(r#"{{"json_schema": {schema}, "style": "{style}"}}"#);
        tag_with_format(&format!(r#"{{"begin": "<v>", "content": {content}, "end": "</v>"}}"#))
    };
    let string = tag(r#"{"type": "string"}"#, "qwen_xml");
    check(&string, &["<v></v>", "<v>\"a\"\n</v>"], &["<v>a</v></v>"]);
    check_with(&["</v>"], &string, &["<v>a«</v>»"], &["<v>a</v>«</v>»"]);
    let choice = tag(r#"{"enum": ["c", 12]}"#, "kimi_k3_xml");
    check(&choice, &["<v>c</v>", "<v> 12 </v>"], &["<v>\"c\"</v>", "<v>1</v>"]);
    let list = tag(r#"{"type": "array", "items": {"type": "string"}}"#, "gemma");
    check(&list, &[r#"<v>[<|"|>a<|"|>]</v>"#], &[r#"<v>["a"]</v>"#]);
}
