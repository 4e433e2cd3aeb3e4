//! Custom tools, which take one text.

use maskwright::{
    ArgumentStyle, CompiledGrammar, Constraint, GrammarChecker, GrammarCompiler, GrammarMatcher,
    JsonOptions, Message, Tool, ToolCalls, ToolChoice, ToolFormat, WarningKind, Whitespace,
};
use serde_json::{Value, json};

use super::requests::{A, constraint, verdict};
use super::{check, check_error, check_with};
use crate::support::*;

/// Regular, once its recursion at the end of `changes` is unwound.
const PATCH: &str = r#"
start: "=== begin" NL changes "=== end" NL?
changes: change | change changes
change: "new " PATH NL ("+" LINE NL)+ | "drop " PATH NL
PATH: /[^\n]+/
LINE: /.*/
NL: "\n"
"#;

const SUMS: &str = r#"
start: product (" + " product)*
product: factor (" * " factor)*
factor: /[0-9]+/ | "(" start ")" | "len(" TEXT ")" | "<" NAME ">" start "</" NAME ">"
TEXT: /"[^"]*"/
NAME: /[a-z]+/
"#;

const BALANCED: &str = r#"
start: piece+
piece: /[^()]/ | "(" piece* ")"
"#;

/// Its one terminal is compiled as an automaton, and takes characters that need escapes.
const NESTED: &str = r#"
start: "[" start "]" | WORD
WORD: /[ab"\\]{1,3}/ & ~/.*ab.*/
"#;

fn required(input: &Constraint, format: &ToolFormat, options: &JsonOptions) -> Constraint {
    let tools = ToolCalls::new([Tool::custom("run", Some(input.clone()))]);
    tools.choice(ToolChoice::Required).parallel(false).constraint(format, options).unwrap()
}

fn calls(compiler: &GrammarCompiler, input: &Constraint, format: &ToolFormat) -> CompiledGrammar {
    compiler.compile(&required(input, format, &JsonOptions::default())).unwrap()
}

/// The formats, with no reasoning or preamble in which a walk would stay.
fn formats() -> impl Iterator<Item = (&'static str, ToolFormat)> {
    ToolFormat::names().map(|name| (name, ToolFormat { reasoning: None, ..name.parse().unwrap() }))
}

/// Some output within a budget, and its message, to which its deltas must add up.
fn walk(grammar: &CompiledGrammar, seed: &mut u64) -> (Vec<u8>, Message) {
    let (mut matcher, mut text) = (GrammarMatcher::new(grammar), Vec::new());
    matcher.set_token_budget(300).unwrap();
    let mut sum = Message::default();
    while !matcher.is_stopped() {
        let mut tokens = next_mask(&mut matcher).unwrap();
        *seed = seed.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        // Punctuation is what ends a part, and what needs escapes.
        let is_special = |&id: &u32| id > 255 || b"\"\\\n<>".contains(&(id as u8));
        if *seed >> 62 == 0 && tokens.iter().any(is_special) {
            tokens.retain(is_special);
        }
        let token = tokens[(*seed >> 24) as usize % tokens.len()];
        matcher.accept_token(token).unwrap();
        text.extend(u8::try_from(token));
        sum.apply(&matcher.take_message_delta().unwrap());
    }
    assert_eq!(sum, matcher.message().unwrap());
    (text, sum)
}

#[test]
fn each_format_takes_and_reads_back_the_texts_of_a_grammar() {
    let patch = "=== begin\nnew \"é\".c\n+puts(\"a\\n\");\t// <b>\n+\ndrop x\n=== end\n";
    let cases = [
        (Constraint::anything(), &["", "\n'a' \\ \"b\"\n", "7"][..], &[][..]),
        (Constraint::regex(r"(Mon|Tue)day, \d\d?:[0-5]\d"), &["Monday, 9:30"], &["Monday, 9:60"]),
        (Constraint::regex(r"x[a-z\n]{2,300}"), &["xa\n"], &["xa", &"x".repeat(302)]),
        // Its DFA would have a million states.
        (Constraint::regex(r#"[a"]*a[a"]{20}"#), &[&"a\"a".repeat(7)], &[&"\"".repeat(30)]),
        (lark(PATCH), &[patch], &["=== begin\n=== end", "=== begin\ndrop x\n"]),
        (lark(SUMS), &["((1 + 2) * len(\"é\\\n<\u{1}\")) + <b>3</b>"], &["(1 + 2", "1 + 2)", ""]),
        (lark(BALANCED), &["a<b", "f(()x<)(\n)"], &["", "(", "a)"]),
        (lark(NESTED), &[r#"[[b"\]]"#], &["[ab]", "[aaaa]", "[[a]"]),
    ];
    // The usual stop token spells a marker of `harmony`, which the walk's text would then lack.
    let (compiler, seed) = (compiler_for(bytes_and(&["</s>"])), &mut 1);
    let placeholder = lark(r#"start: "@@" | "@@" start "@@" start "@""#);
    for (name, format) in formats() {
        // A walk shows what the format has around an input.
        let (around, message) = walk(&calls(&compiler, &placeholder, &format), seed);
        let around = String::from_utf8(around).unwrap();
        let (before, after) =
            around.rsplit_once(message.tool_calls[0].input.as_deref().unwrap()).unwrap();
        for (input, accepted, rejected) in &cases {
            let grammar = calls(&compiler, input, &format);
            for (text, is_valid) in verdicts(accepted, rejected) {
                let quoted = json!(text).to_string();
                let spelt = match format.arguments {
                    ArgumentStyle::Json | ArgumentStyle::Pythonic => &quoted[1..quoted.len() - 1],
                    _ => text,
                };
                let (mut matcher, whole) = (GrammarMatcher::new(&grammar), [before, spelt, after]);
                assert_eq!(
                    takes_bytes(&mut matcher, &whole.concat()),
                    is_valid,
                    "{name}: {whole:?}"
                );
                if is_valid {
                    matcher.accept_token(STOP).unwrap();
                    let [call] = &matcher.message().unwrap().tool_calls[..] else { panic!() };
                    assert_eq!((&*call.name, call.input.as_deref()), ("run", Some(text)), "{name}");
                    assert_eq!(call.arguments.parse::<Value>().unwrap(), json!({"input": text}));
                    assert!(call.is_complete, "{name}");
                }
            }
        }
    }
}

#[test]
fn what_a_walk_reads_back_satisfies_the_grammar() {
    let (compiler, seed) = (compiler_with_special(&[]), &mut 2);
    for style in ArgumentStyle::all() {
        let (name, format) = formats().find(|(_, format)| format.arguments == style).unwrap();
        for input in [lark(PATCH), lark(SUMS), lark(NESTED)] {
            let grammar = calls(&compiler, &input, &format);
            let (output, message) = walk(&grammar, seed);
            let (call, output) = (&message.tool_calls[0], String::from_utf8(output).unwrap());
            let text = call.input.as_deref().unwrap();
            assert!(takes_bytes(&mut start_on(&compiler, &input), text), "{name}: {output:?}");
            assert_eq!(call.arguments.parse::<Value>().unwrap(), json!({"input": text}));
        }
    }
}

#[test]
fn an_input_holds_no_marker_of_its_style() {
    let (format, options) = (ToolFormat::glm_4_7(), JsonOptions::default());
    let special = ["<arg_key>", "</arg_key>", "<arg_value>", "</arg_value>"];
    let call = |text: &str| {
        format!(
            "<tool_call>run«<arg_key>»input«</arg_key>»«<arg_value>»{text}«</arg_value>»</tool_call>"
        )
    };
    for input in [Constraint::regex(r#"len\(".*"\)"#), lark(SUMS), lark(BALANCED)] {
        let rejected = [r#"len("</arg_value>")"#, r#"len("«</arg_value>»")"#].map(call);
        let (calls, accepted) = (required(&input, &format, &options), call(r#"len("</arg>")"#));
        check_with(&special, &calls, &[&accepted], &[&rejected[0], &rejected[1]]);
    }
    // A literal of the grammar is text, even where it spells a special token.
    let calls = required(&lark(r#"start: "<arg_key>" | "(" start ")""#), &format, &options);
    check_with(&special, &calls, &[&call("(<arg_key>)")], &[&call("«<arg_key>»")]);
}

#[test]
fn an_input_holds_no_text_that_its_format_excludes() {
    let format = ToolFormat { excludes: vec!["a\nb".into()], ..ToolFormat::mistral_args() };
    let call = |text: &str| format!("[TOOL_CALLS]run[ARGS]{}", json!({"input": text}));
    for input in [Constraint::anything(), lark(BALANCED)] {
        let calls = required(&input, &format, &JsonOptions::default());
        check(&calls, &[&call("(a\n)b")], &[&call("(a\nb)")]);
    }
}

#[test]
fn a_recursive_input_keeps_a_fixed_layout() {
    let layouts = [
        (Whitespace::Compact, r#"{"input":"(1)"}"#),
        (Whitespace::OneLine, r#"{"input": "(1)"}"#),
        (Whitespace::Indent(2), "{\n  \"input\": \"(1)\"\n}"),
    ];
    for (whitespace, own) in layouts {
        let options = JsonOptions::default().whitespace(whitespace);
        let calls = required(&lark(SUMS), &ToolFormat::mistral_args(), &options);
        for (_, text) in layouts {
            let call = format!("[TOOL_CALLS]run[ARGS]{text}");
            assert_eq!(takes_bytes(&mut start(&calls), &call), text == own, "{call}");
        }
    }
}

#[test]
fn a_tool_whose_input_cannot_be_written_is_left_out() {
    let (format, options) = (ToolFormat::glm_4_7(), JsonOptions::default());
    for (grammar, reason) in [
        (r#"start: "a</arg_value>""#, "no text that the style glm_xml can write"),
        (r#"start: "(" start ")""#, "no text"),
        (r#"start: /./ start /./ | "!""#, "several of its parts"),
    ] {
        let tools =
            ToolCalls::new([Tool::new("now", None), Tool::custom("run", Some(lark(grammar)))]);
        let calls = tools.constraint(&format, &options).unwrap();
        check(&calls, &["<tool_call>now</tool_call>"], &[]);
        assert!(start(&calls).accept_bytes(b"<tool_call>r").is_err());
        let [warning] = &GrammarChecker::new().warnings(&calls).unwrap()[..] else { panic!() };
        assert_eq!(
            (warning.kind, &*warning.location.pointer),
            (WarningKind::ToolLeftOut, "/tools/1/input")
        );
        assert!(warning.message.contains(reason), "{warning}");
        let named = tools.choice(ToolChoice::Function("run".into())).constraint(&format, &options);
        check_error(GrammarChecker::new().check(&named.unwrap()), "/tools/1/input", &[reason]);
    }
}

/// A tool as Chat Completions and as Responses have it, each with the pointer of its grammar.
fn both_shapes(syntax: &str, definition: &str) -> [(Value, &'static str); 2] {
    let grammar = json!({"syntax": syntax, "definition": definition});
    let nested = json!({"name": "run", "format": {"type": "grammar", "grammar": grammar}});
    let flat = json!({"type": "grammar", "syntax": syntax, "definition": definition});
    [
        (json!({"type": "custom", "custom": nested}), "/tools/0/custom/format/grammar"),
        (
            json!({"type": "custom", "name": "run", "description": "", "format": flat}),
            "/tools/0/format",
        ),
    ]
}

#[test]
fn a_request_has_custom_tools_in_two_shapes() {
    let call = |text: &str| {
        format!(r#"<tool_call>{{"name": "run", "arguments": {{"input": "{text}"}}}}</tool_call>"#)
    };
    let (valid, invalid) = (&*call("12"), &*call("x"));
    let names = [
        json!({"type": "custom", "custom": {"name": "run"}}),
        json!({"type": "custom", "name": "run"}),
    ];
    for (syntax, definition) in [("regex", r"\d+"), ("lark", SUMS)] {
        for ((tool, _), name) in both_shapes(syntax, definition).into_iter().zip(&names) {
            let with =
                |choice| constraint(json!({"tools": [tool, {"name": "a"}], "tool_choice": choice}));
            check(&with(json!("auto")), &["text", valid, A], &[invalid]);
            check(&with(name.clone()), &[valid], &["text", A]);
            let allowed = json!({"type": "allowed_tools", "mode": "required", "tools": [name]});
            check(&with(allowed), &[valid], &["text", A]);
        }
    }
    let text = json!({"type": "custom", "custom": {"name": "run", "format": {"type": "text"}}});
    for tool in names.into_iter().chain([text]) {
        check(
            &constraint(json!({"tools": [tool]})),
            &[invalid],
            &[&valid.replace("input", "code")],
        );
    }
}

#[test]
fn errors_point_into_the_grammars_field() {
    for (syntax, definition, field, mention) in [
        ("regex", "a(", "definition", "column"),
        ("lark", "start: \"a\"\n  | gone", "definition", "line 2"),
        ("lark", "start: %json {}", "definition", "a schema"),
        ("lark", "start: <[7]>", "definition", "a token"),
        ("ebnf", "", "syntax", r#""lark" or "regex""#),
    ] {
        for (tool, at) in both_shapes(syntax, definition) {
            check_error(verdict(&json!({"tools": [tool]})), &format!("{at}/{field}"), &[mention]);
        }
    }
    for (format, field, mention) in [
        (json!({"type": "grammar", "syntax": "lark"}), "", "definition is required"),
        (json!({"type": "text", "definition": "a"}), "/definition", "conflicts"),
        (json!({"type": "json"}), "/type", "grammar"),
        (json!({"type": "text", "pattern": "a"}), "/pattern", "pattern"),
    ] {
        let body = json!({"tools": [{"type": "custom", "name": "run", "format": format}]});
        check_error(verdict(&body), &format!("/tools/0/format{field}"), &[mention]);
    }
}

#[test]
fn the_input_is_read_back_unescaped_and_taken_back_by_a_rollback() {
    let run = r#"<tool_call>{"name": "run", "arguments": {"input":"say \"é\"\n"}}</tool_call>"#;
    let text = format!("Hm.{run}{A}{run}");
    for input in [None, Some(lark(BALANCED))] {
        let tools = ToolCalls::new([Tool::custom("run", input), Tool::new("a", None)]);
        let mut matcher =
            start(&tools.constraint(&ToolFormat::hermes(), &JsonOptions::default()).unwrap());
        let mut sum = Message::default();
        for byte in text.bytes() {
            matcher.accept_bytes(&[byte]).unwrap();
            sum.apply(&matcher.take_message_delta().unwrap());
        }
        assert_eq!(sum, matcher.message().unwrap());
        let inputs = Vec::from_iter(sum.tool_calls.iter().map(|call| call.input.as_deref()));
        assert_eq!(inputs, [Some("say \"é\"\n"), None, Some("say \"é\"\n")]);
        assert_eq!(sum.tool_calls[0].arguments, r#"{"input":"say \"é\"\n"}"#);

        matcher.rollback(text.len() - text.find('é').unwrap()).unwrap();
        sum.apply(&matcher.take_message_delta().unwrap());
        assert_eq!(sum, matcher.message().unwrap());
        let [call] = &sum.tool_calls[..] else { panic!("{sum:?}") };
        assert_eq!((call.input.as_deref(), call.is_complete), (Some("say \""), false));
    }
}
