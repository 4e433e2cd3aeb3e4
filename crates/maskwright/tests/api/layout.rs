//! Fixed layouts: one way to place the blanks of each document.

use maskwright::{
    Constraint, GrammarMatcher, GrammarSyntax, JsonOptions, Tool, ToolCalls, ToolChoice,
    ToolFormat, Whitespace,
};

use crate::support::*;

const DOCUMENT: [(Whitespace, &str); 5] = [
    (Whitespace::Compact, r#"{"a":[1,{},[]],"b":{"c":", :"}}"#),
    (Whitespace::OneLine, r#"{"a": [1, {}, []], "b": {"c": ", :"}}"#),
    (Whitespace::Indent(0), "{\n\"a\": [\n1,\n{},\n[]\n],\n\"b\": {\n\"c\": \", :\"\n}\n}"),
    (
        Whitespace::Indent(1),
        "{\n \"a\": [\n  1,\n  {},\n  []\n ],\n \"b\": {\n  \"c\": \", :\"\n }\n}",
    ),
    (
        Whitespace::Indent(2),
        "{\n  \"a\": [\n    1,\n    {},\n    []\n  ],\n  \"b\": {\n    \"c\": \", :\"\n  }\n}",
    ),
];

fn laid_out(layout: Whitespace) -> JsonOptions {
    JsonOptions::default().whitespace(layout)
}

#[test]
fn a_layout_takes_its_own_spelling_and_no_other() {
    for (layout, text) in DOCUMENT {
        let grammar = compile("true", &laid_out(layout));
        for (other, text) in DOCUMENT {
            assert_eq!(completes(&grammar, text), other == layout, "{layout:?}\n{text}");
        }
        let parse = |text: &str| serde_json::from_str::<serde_json::Value>(text).ok();
        let with_more = (0..=text.len())
            .flat_map(|at| [" ", "\n", "\t", "\r"].map(|blank| [&text[..at], blank, &text[at..]]));
        let with_less = (0..text.len()).map(|at| [&text[..at], "", &text[at + 1..]]);
        for respelt in with_more.chain(with_less).map(|parts| parts.concat()) {
            let passes = takes_bytes(&mut GrammarMatcher::new(&grammar), &respelt);
            assert!(!passes || parse(&respelt) != parse(text), "{layout:?}\n{respelt}");
        }
    }
}

#[test]
fn a_line_break_never_leads_to_a_dead_end() {
    let options = laid_out(Whitespace::Indent(2));
    let next = |schema: &str, text: &str| {
        allowed(&mut after_bytes(start(&Constraint::json_schema(schema, &options)), text))
    };
    assert_eq!(next(r#"{"maxItems": 0}"#, "["), [token("]")]);
    assert_eq!(next(r#"{"additionalProperties": false}"#, "{"), [token("}")]);
    assert_eq!(next(r#"{"minItems": 1}"#, "["), ["\n", "\n  "].map(token));
    assert_eq!(next(r#"{"minItems": 2}"#, "[\n  null"), [token(",")]);
    assert_eq!(next(r#"{"maxItems": 1}"#, "[\n  null"), [token("\n")]);
    check("true", &options, &["[]", "1"], &["[\n]", "[\n  ]", "1\n"]);
}

#[test]
fn grammars_tags_and_tools_take_the_layout() {
    let tag = r#"{"type": "structural_tag", "format": {"type": "tag", "begin": "<a>", "end": "</a>",
        "content": {"type": "json_schema", "json_schema": true}}}"#;
    let calls = ToolCalls::new([Tool::new("f", Some("{}"))]).choice(ToolChoice::Required);
    for (layout, _) in DOCUMENT {
        let options = &laid_out(layout);
        let lark = r#"start: "(" %json {} ")""#;
        let call = |format| calls.constraint(&format, options).unwrap();
        for (constraint, before, after) in [
            (Constraint::grammar_with_options(lark, GrammarSyntax::Lark, options), "(", ")"),
            (Constraint::structural_tag(tag, options), "<a>", "</a>"),
            (call(ToolFormat::mistral_args()), "[TOOL_CALLS]f[ARGS]", ""),
            (
                call(ToolFormat::hermes()),
                "<tool_call>\n{\"name\": \"f\", \"arguments\": ",
                "}\n</tool_call>",
            ),
        ] {
            let grammar = COMPILER.compile(&constraint).unwrap();
            for (other, text) in DOCUMENT {
                let text = format!("{before}{text}{after}");
                assert_eq!(completes(&grammar, &text), other == layout, "{layout:?}\n{text}");
            }
        }
    }
}

#[test]
fn xml_arguments_keep_their_own_line_breaks() {
    let schema = r#"{"properties": {"a": {"type": "array"}}}"#;
    let calls = ToolCalls::new([Tool::new("f", Some(schema))]);
    let constraint = calls.constraint(&ToolFormat::qwen_xml(), &laid_out(Whitespace::Compact));
    let grammar = COMPILER.compile(&constraint.unwrap()).unwrap();
    let call = |value| {
        format!(
            "<tool_call>\n<function=f>\n<parameter=a>\n{value}\n</parameter>\n</function>\n</tool_call>"
        )
    };
    assert!(completes(&grammar, &call("[1,2]")));
    assert!(!completes(&grammar, &call("[1, 2]")));
}
