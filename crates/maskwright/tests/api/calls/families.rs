//! Each built-in format, on a turn as its family's chat template writes it.

use maskwright::{
    Constraint, FinishReason, GrammarMatcher, JsonOptions, Message, Tool, ToolCalls, ToolChoice,
    ToolFormat,
};
use serde_json::{Value, json};

use crate::support::{
    STOP, byte_tokens, bytes_and, compiler_for, next_mask, takes_bytes, token_in,
};

const WEATHER: &str = r#"{"type": "object", "required": ["days"], "properties": {
    "city": {"type": "string"}, "days": {"type": "array", "items": {"type": "integer"}},
    "wind": {"type": "boolean"}}}"#;

/// A turn that calls `weather` and then `now`. It reasons and has content where its template does.
struct Turn {
    formats: &'static [&'static str],
    /// How the prompt ends.
    prompt: &'static str,
    /// A marker that is one token stands between `«` and `»`.
    text: &'static str,
    ids: &'static [&'static str],
}

const TURN: Turn = Turn { formats: &[], prompt: "", text: "", ids: &[] };

const REASONING: &str = "Rain?";
const CONTENT: &str = "One moment.";

/// Stands for the arguments as JSON.
const ARGUMENTS: [&str; 2] = ["{…}", r#"{"city": "Tromsø", "days": [1, 2], "wind": true}"#];

const TURNS: &[Turn] = &[
    Turn {
        formats: &["hermes"],
        text: "One moment.\n«<tool_call>»\n{\"name\": \"weather\", \"arguments\": {…}}\n«</tool_call>»\n\
            «<tool_call>»\n{\"name\": \"now\", \"arguments\": {}}\n«</tool_call>»",
        ..TURN
    },
    Turn {
        formats: &["qwen_3"],
        text: "«<think>»\nRain?\n«</think>»\n\nOne moment.\n\
            «<tool_call>»\n{\"name\": \"weather\", \"arguments\": {…}}\n«</tool_call>»\n\
            «<tool_call>»\n{\"name\": \"now\", \"arguments\": {}}\n«</tool_call>»",
        ..TURN
    },
    Turn {
        formats: &["exaone"],
        prompt: "<think>\n",
        text: "Rain?\n«</think>»\n\nOne moment.\n\
            «<tool_call>»{\"name\": \"weather\", \"arguments\": {…}}«</tool_call>»\n\
            «<tool_call>»{\"name\": \"now\", \"arguments\": {}}«</tool_call>»",
        ..TURN
    },
    Turn {
        formats: &["qwen_xml", "qwen_3_coder"],
        text: "One moment.\n\n«<tool_call>»\n<function=weather>\n<parameter=city>\nTromsø\n</parameter>\n\
            <parameter=days>\n[1, 2]\n</parameter>\n<parameter=wind>\nTrue\n</parameter>\n</function>\n\
            «</tool_call>»\n«<tool_call>»\n<function=now>\n</function>\n«</tool_call>»",
        ..TURN
    },
    Turn {
        formats: &["qwen_3_5"],
        prompt: "<think>\n",
        text: "Rain?\n«</think>»\n\nOne moment.\n\n«<tool_call>»\n<function=weather>\n\
            <parameter=city>\nTromsø\n</parameter>\n<parameter=days>\n[1, 2]\n</parameter>\n\
            <parameter=wind>\ntrue\n</parameter>\n</function>\n«</tool_call>»\n\
            «<tool_call>»\n<function=now>\n</function>\n«</tool_call>»\n",
        ..TURN
    },
    Turn {
        formats: &["mimo"],
        text: "«<think>»Rain?«</think>»One moment.«<tool_call>»<function=weather>\
            <parameter=city>Tromsø</parameter><parameter=days>[1, 2]</parameter>\
            <parameter=wind>true</parameter></function>«</tool_call>»\
            «<tool_call>»<function=now></function>«</tool_call>»",
        ..TURN
    },
    Turn {
        formats: &["llama3_json", "llama"],
        text: "«<|python_tag|>»{\n    \"type\": \"function\",\n    \"name\": \"weather\",\n    \
            \"parameters\": {…}\n}; {\"name\": \"now\", \"parameters\": {}}",
        ..TURN
    },
    Turn {
        formats: &["mistral"],
        text: "«[TOOL_CALLS]» [{\"name\": \"weather\", \"arguments\": {…}, \"id\": \"a1B2c3D4e\"}, \
            {\"name\": \"now\", \"arguments\": {}, \"id\": \"f5G6h7I8j\"}]",
        ids: &["a1B2c3D4e", "f5G6h7I8j"],
        ..TURN
    },
    Turn {
        formats: &["mistral_args"],
        text: "«[TOOL_CALLS]»weather«[CALL_ID]»a1B2c3D4e«[ARGS]»{…}\
            «[TOOL_CALLS]»now«[CALL_ID]»f5G6h7I8j«[ARGS]»{}",
        ids: &["a1B2c3D4e", "f5G6h7I8j"],
        ..TURN
    },
    Turn {
        formats: &["ministral_3"],
        text: "«[THINK]»Rain?«[/THINK]»One moment.«[TOOL_CALLS]»weather«[ARGS]»{…}\
            «[TOOL_CALLS]»now«[ARGS]»{}",
        ..TURN
    },
    Turn {
        formats: &["deepseek_v3"],
        text: "One moment.«<｜tool▁calls▁begin｜>»\
            «<｜tool▁call▁begin｜>»function«<｜tool▁sep｜>»weather\n```json\n{…}\n```«<｜tool▁call▁end｜>»\n\
            «<｜tool▁call▁begin｜>»function«<｜tool▁sep｜>»now\n```json\n{}\n```«<｜tool▁call▁end｜>»\
            «<｜tool▁calls▁end｜>»",
        ..TURN
    },
    Turn {
        formats: &["deepseek_r1"],
        prompt: "<think>\n",
        text: "Rain?\n«</think>»One moment.«<｜tool▁calls▁begin｜>»\
            «<｜tool▁call▁begin｜>»function«<｜tool▁sep｜>»weather\n```json\n{…}\n```«<｜tool▁call▁end｜>»\n\
            «<｜tool▁call▁begin｜>»function«<｜tool▁sep｜>»now\n```json\n{}\n```«<｜tool▁call▁end｜>»\
            «<｜tool▁calls▁end｜>»",
        ..TURN
    },
    Turn {
        formats: &["deepseek_v3_1"],
        prompt: "<think></think>",
        text: "One moment.«<｜tool▁calls▁begin｜>»\
            «<｜tool▁call▁begin｜>»weather«<｜tool▁sep｜>»{…}«<｜tool▁call▁end｜>»\
            «<｜tool▁call▁begin｜>»now«<｜tool▁sep｜>»{}«<｜tool▁call▁end｜>»«<｜tool▁calls▁end｜>»",
        ..TURN
    },
    Turn {
        formats: &["deepseek_v3_2"],
        prompt: "<think>",
        text: "Rain?«</think>»One moment.\n\n<«｜DSML｜»function_calls>\n<«｜DSML｜»invoke name=\"weather\">\n\
            <«｜DSML｜»parameter name=\"city\" string=\"true\">Tromsø</«｜DSML｜»parameter>\n\
            <«｜DSML｜»parameter name=\"days\" string=\"false\">[1, 2]</«｜DSML｜»parameter>\n\
            <«｜DSML｜»parameter name=\"wind\" string=\"false\">true</«｜DSML｜»parameter>\n\
            </«｜DSML｜»invoke>\n<«｜DSML｜»invoke name=\"now\">\n\n</«｜DSML｜»invoke>\n\
            </«｜DSML｜»function_calls>",
        ..TURN
    },
    Turn {
        formats: &["deepseek_v4"],
        prompt: "</think>",
        text: "One moment.\n\n<«｜DSML｜»tool_calls>\n<«｜DSML｜»invoke name=\"weather\">\n\
            <«｜DSML｜»parameter name=\"city\" string=\"true\">Tromsø</«｜DSML｜»parameter>\n\
            <«｜DSML｜»parameter name=\"days\" string=\"false\">[1, 2]</«｜DSML｜»parameter>\n\
            <«｜DSML｜»parameter name=\"wind\" string=\"false\">true</«｜DSML｜»parameter>\n\
            </«｜DSML｜»invoke>\n<«｜DSML｜»invoke name=\"now\">\n\n</«｜DSML｜»invoke>\n\
            </«｜DSML｜»tool_calls>",
        ..TURN
    },
    Turn {
        formats: &["deepseek_v4_1"],
        prompt: "<think>",
        text: "Rain?«</think>»One moment.\n\n<«｜DSML｜» calls>\n<«｜DSML｜» invoke name=\"weather\">\n\
            <«｜DSML｜» parameter name=\"city\" string=\"true\">Tromsø</«｜DSML｜» parameter>\n\
            <«｜DSML｜» parameter name=\"days\" string=\"false\">[1, 2]</«｜DSML｜» parameter>\n\
            <«｜DSML｜» parameter name=\"wind\" string=\"false\">true</«｜DSML｜» parameter>\n\
            </«｜DSML｜» invoke>\n<«｜DSML｜» invoke name=\"now\">\n\n</«｜DSML｜» invoke>\n</«｜DSML｜» calls>",
        ..TURN
    },
    Turn {
        formats: &["glm_4_7"],
        prompt: "<think>",
        text: "Rain?«</think>»One moment.«<tool_call>»weather\
            «<arg_key>»city«</arg_key>»«<arg_value>»Tromsø«</arg_value>»\
            «<arg_key>»days«</arg_key>»«<arg_value>»[1, 2]«</arg_value>»\
            «<arg_key>»wind«</arg_key>»«<arg_value>»true«</arg_value>»«</tool_call>»\
            «<tool_call>»now«</tool_call>»",
        ..TURN
    },
    // GLM 4.5 and 4.6
    Turn {
        formats: &["glm_4_7"],
        text: "\n«<think>»Rain?«</think>»\nOne moment.\n«<tool_call>»weather\n\
            «<arg_key>»city«</arg_key>»\n«<arg_value>»Tromsø«</arg_value>»\n\
            «<arg_key>»days«</arg_key>»\n«<arg_value>»[1, 2]«</arg_value>»\n\
            «<arg_key>»wind«</arg_key>»\n«<arg_value>»true«</arg_value>»\n«</tool_call>»\n\
            «<tool_call>»now\n«</tool_call>»",
        ..TURN
    },
    Turn {
        formats: &["minimax"],
        prompt: "<think>\n",
        text: "Rain?\n«</think>»\n\nOne moment.\n«<minimax:tool_call>»\n<invoke name=\"weather\">\n\
            <parameter name=\"city\">Tromsø</parameter>\n<parameter name=\"days\">[1, 2]</parameter>\n\
            <parameter name=\"wind\">true</parameter>\n</invoke>\n<invoke name=\"now\">\n</invoke>\n\
            «</minimax:tool_call>»",
        ..TURN
    },
    Turn {
        formats: &["minimax_m3"],
        text: "«<mm:think>»Rain?«</mm:think>»One moment.«]<]minimax[>[»«<tool_call>»\n\
            «]<]minimax[>[»<invoke name=\"weather\">«]<]minimax[>[»<city>Tromsø«]<]minimax[>[»</city>\
            «]<]minimax[>[»<days>«]<]minimax[>[»<item>1«]<]minimax[>[»</item>\
            «]<]minimax[>[»<item>2«]<]minimax[>[»</item>«]<]minimax[>[»</days>\
            «]<]minimax[>[»<wind>true«]<]minimax[>[»</wind>«]<]minimax[>[»</invoke>\n\
            «]<]minimax[>[»<invoke name=\"now\">«]<]minimax[>[»</invoke>\n«]<]minimax[>[»«</tool_call>»",
        ..TURN
    },
    Turn {
        formats: &["kimi"],
        text: "«<think>»Rain?«</think>»One moment.«<|tool_calls_section_begin|>»\
            «<|tool_call_begin|>»functions.weather:0«<|tool_call_argument_begin|>»{…}«<|tool_call_end|>»\
            «<|tool_call_begin|>»functions.now:1«<|tool_call_argument_begin|>»{}«<|tool_call_end|>»\
            «<|tool_calls_section_end|>»",
        ids: &["functions.weather:0", "functions.now:1"],
        ..TURN
    },
    Turn {
        formats: &["kimi_k3"],
        prompt: "<|open|>think<|sep|>",
        text: "Rain?«<|close|>»think«<|sep|>»«<|open|>»response«<|sep|>»One moment.\
            «<|close|>»response«<|sep|>»«<|open|>»tools«<|sep|>»\
            «<|open|>»call tool=\"weather\" index=\"1\"«<|sep|>»\
            «<|open|>»argument key=\"city\" type=\"string\"«<|sep|>»Tromsø«<|close|>»argument«<|sep|>»\
            «<|open|>»argument key=\"days\" type=\"array\"«<|sep|>»[1, 2]«<|close|>»argument«<|sep|>»\
            «<|open|>»argument key=\"wind\" type=\"boolean\"«<|sep|>»true«<|close|>»argument«<|sep|>»\
            «<|close|>»call«<|sep|>»«<|open|>»call tool=\"now\" index=\"2\"«<|sep|>»«<|close|>»call«<|sep|>»\
            «<|close|>»tools«<|sep|>»«<|close|>»message«<|sep|>»",
        ids: &["1", "2"],
    },
    Turn {
        formats: &["gemma_4"],
        text: "«<|channel>»thought\nRain?\n«<channel|>»\
            «<|tool_call>»call:weather{city:«<|\"|>»Tromsø«<|\"|>»,days:[1,2],wind:true}«<tool_call|>»\
            «<|tool_call>»call:now{}«<tool_call|>»One moment.",
        ..TURN
    },
    Turn {
        formats: &["cohere"],
        prompt: "<|START_THINKING|>",
        text: "Rain?«<|END_THINKING|>»<cofl:tool_calls><cofl:tool_call id=\"0\" name=\"weather\">\
            <cofl:value name=\"city\" type=\"raw\">Tromsø</cofl:value>\
            <cofl:value name=\"days\" type=\"list\"><cofl:value type=\"json\">1</cofl:value>\
            <cofl:value type=\"json\">2</cofl:value></cofl:value>\
            <cofl:value name=\"wind\" type=\"json\">true</cofl:value></cofl:tool_call>\
            <cofl:tool_call id=\"1\" name=\"now\"></cofl:tool_call></cofl:tool_calls>",
        ids: &["0", "1"],
    },
    // The template writes the recipient before the channel, and the model often after it.
    Turn {
        formats: &["harmony"],
        text: "«<|channel|>»analysis«<|message|>»Rain?«<|end|>»«<|start|>»assistant \
            to=functions.weather«<|channel|>»commentary json«<|message|>»{…}«<|call|>»«<|start|>»assistant \
            to=functions.now«<|channel|>»commentary json«<|message|>»{}«<|call|>»",
        ..TURN
    },
    Turn {
        formats: &["harmony"],
        text: "«<|channel|>»commentary«<|message|>»One moment.«<|end|>»«<|start|>»assistant\
            «<|channel|>»commentary to=functions.weather «<|constrain|>»json«<|message|>»{…}«<|call|>»\
            «<|start|>»assistant«<|channel|>»commentary to=functions.now«<|message|>»{}«<|call|>»",
        ..TURN
    },
    Turn {
        formats: &["pythonic"],
        text: "«<|python_start|>»[weather(city='Tromsø', days=[1, 2], wind=True), now()]«<|python_end|>»",
        ..TURN
    },
    Turn {
        formats: &["lfm2"],
        text: "«<think>»Rain?«</think>»One moment.«<|tool_call_start|>»\
            [weather(city='Tromsø', days=[1, 2], wind=True), now()]«<|tool_call_end|>»",
        ..TURN
    },
    Turn {
        formats: &["olmo_3"],
        text: "One moment.«<function_calls>»weather(city=\"Tromsø\", days=[1, 2], wind=true)\n\
            now()«</function_calls>»",
        ..TURN
    },
];

fn tools() -> ToolCalls {
    ToolCalls::new([Tool::new("weather", Some(WEATHER)), Tool::new("now", None)])
}

/// The message of a text whose tokens are all in their masks. Its deltas must add up to that.
fn read(format: &ToolFormat, choice: ToolChoice, text: &str, is_special: bool) -> Message {
    let pieces =
        Vec::from_iter(text.split(['«', '»']).zip([false, is_special].into_iter().cycle()));
    let mut special = Vec::from_iter(pieces.iter().filter(|it| it.1).map(|it| it.0));
    special.sort();
    special.dedup();
    let vocabulary = bytes_and(&[&["</s>"], &special[..]].concat());
    let compiler = compiler_for(vocabulary.special_tokens(STOP..=STOP + special.len() as u32));
    let constraint = tools().choice(choice).constraint(format, &JsonOptions::default()).unwrap();
    let mut matcher = GrammarMatcher::new(&compiler.compile(&constraint).unwrap());
    let tokens = pieces.iter().flat_map(|&(piece, is_special)| match is_special {
        true => vec![token_in(compiler.vocabulary(), piece)],
        false => byte_tokens(piece),
    });
    let mut sum = Message::default();
    for (index, token) in tokens.chain([STOP]).enumerate() {
        assert!(next_mask(&mut matcher).unwrap().contains(&token), "token {index} of {text:?}");
        matcher.accept_token(token).unwrap();
        sum.apply(&matcher.take_message_delta().unwrap());
    }
    assert_eq!(matcher.message().unwrap(), sum, "{text:?}");
    sum
}

#[test]
fn each_format_has_a_turn() {
    for name in ToolFormat::names() {
        assert!(TURNS.iter().any(|turn| turn.formats.contains(&name)), "{name}");
    }
}

#[test]
fn each_turn_passes_and_reads_back() {
    let arguments: Value = ARGUMENTS[1].parse().unwrap();
    for (turn, name) in TURNS.iter().flat_map(|it| it.formats.iter().map(move |name| (it, name))) {
        let format = ToolFormat::named(name).unwrap().after_prompt(turn.prompt);
        let whole = turn.text.replace(ARGUMENTS[0], ARGUMENTS[1]);
        let without_content = String::from_iter(whole.split(CONTENT).map(str::trim_start));
        let choices = [(ToolChoice::Auto, &whole), (ToolChoice::Required, &without_content)];
        for (choice, text) in choices {
            for is_special in [false, true] {
                let message = read(&format, choice.clone(), text, is_special);
                let if_said = |part| if text.contains(part) { part } else { "" };
                let ids = Vec::from_iter(message.tool_calls.iter().filter_map(|it| it.id.as_ref()));
                let calls = message.tool_calls.iter().map(|call| {
                    json!([call.name, call.arguments.parse::<Value>().unwrap(), call.is_complete])
                });
                assert_eq!(
                    json!([message.reasoning, message.content, ids, Value::from_iter(calls)]),
                    json!([
                        if_said(REASONING),
                        if_said(CONTENT),
                        turn.ids,
                        [["weather", arguments, true], ["now", {}, true]]
                    ]),
                    "{name}, {choice:?}"
                );
                assert_eq!(message.finish_reason, FinishReason::ToolCalls, "{name}");
            }
        }
    }
}

#[test]
fn what_an_engine_would_read_otherwise_is_refused() {
    // Each text passes with `x` in place of `¤`.
    let cases = [
        (
            "hermes",
            r#"<tool_call>{"name": "weather", "arguments": {"days": [], "city": "¤"}}</tool_call>"#,
            "</tool_call>",
        ),
        (
            "mistral",
            r#"[TOOL_CALLS][{"name": "weather", "arguments": {"days": [], "city": "¤"}}]"#,
            "[TOOL_CALLS]",
        ),
        (
            "qwen_xml",
            "<function=weather><parameter=days>[]</parameter><parameter=city>¤</parameter></function>",
            "</tool_call>",
        ),
        (
            "minimax",
            "<minimax:tool_call><invoke name=\"weather\"><parameter name=\"days\">[]</parameter>\
            <parameter name=\"city\">¤</parameter></invoke></minimax:tool_call>",
            "</minimax:tool_call>",
        ),
        ("llama3_json", "{'¤': 'now'}", "name"),
        ("deepseek_v3", "Now ¤", "<｜tool▁call▁begin｜>"),
        ("deepseek_v3_1", "Now ¤", "<｜tool▁call▁begin｜>"),
        ("pythonic", "Now [¤]", "wipe()"),
        ("pythonic", "Now [len(¤)]", "all=True"),
        ("pythonic", "[¤]", "wipé(né=1)"),
        ("pythonic", "[¤", "now()]<|python_end|>"),
        ("olmo_3", "¤\nwipe()", "wipe()"),
        ("olmo_3", "wipé(¤)", "né=1"),
        ("olmo_3", "<function_calls>weather(days=[], city='¤')</function_calls>", "\u{2028}"),
        ("gemma_4", "Now ¤", "<|tool_response>"),
    ];
    let compiler = compiler_for(bytes_and(&["</s>"]));
    for (name, text, refused) in cases {
        let constraint = tools().constraint(&name.parse().unwrap(), &JsonOptions::default());
        let matcher = GrammarMatcher::new(&compiler.compile(&constraint.unwrap()).unwrap());
        let takes = |part| takes_bytes(&mut matcher.clone(), &text.replace('¤', part));
        assert!(takes("x") && !takes(refused), "{name}: {refused}");
    }
}

#[test]
fn an_answer_beside_calls_holds_nothing_that_an_engine_would_read_as_one() {
    let compiler = compiler_for(bytes_and(&["</s>"]));
    let takes = |name: &str, schema: &str, text: &str| {
        let (mut calls, options) = (tools(), JsonOptions::default());
        calls.answer = Some(Constraint::json_schema(schema, &options));
        let constraint = calls.constraint(&name.parse().unwrap(), &options).unwrap();
        takes_bytes(&mut GrammarMatcher::new(&compiler.compile(&constraint).unwrap()), text)
    };
    for (name, opener) in [("qwen_xml", "<function="), ("mistral_args", "[TOOL_CALLS]")] {
        assert!(takes(name, "{}", r#"{"parameters": "<f"}"#));
        assert!(!takes(name, "{}", &format!(r#"{{"a": "{opener}"}}"#)));
    }
    assert!(takes("llama", "{}", r#"{"name": "a", "b": {"parameters": 1}, "arguments2": 1}"#));
    assert!(!takes("llama", "{}", r#"{"name": "wipe", "parameters": {}}"#));
    assert!(!takes("llama", "{}", r#"{"arguments": {}, "name": "wipe"}"#));
    assert!(takes("llama", r#"{"properties": {"arguments": {}}}"#, r#"{"arguments": 1}"#));
}

#[test]
fn a_template_has_the_format_of_its_markers_unless_it_lays_them_out_otherwise() {
    const JSON: &str =
        r#"<tool_call>{"name": "{{ name }}", "arguments": {{ arguments }}}</tool_call>"#;
    const XML: &str = "<tool_call>\n<function={{ name }}>\n<parameter={{ key }}>";
    let cases: [(&[&str], _); 8] = [
        (&[JSON], Some("hermes")),
        (&["<think>", JSON], Some("qwen_3")),
        (&["<tool_calls>[", JSON], None),
        (&[XML], Some("qwen_3_coder")),
        (&["<tool_call><function={{ name }}><parameter={{ key }}>"], Some("mimo")),
        (&[XML, "{{ args_value if args_value is string else args_value | string }}"], None),
        (&["<tool_call>{{ name }}<arg_key>{{ key }}</arg_key><arg_value>"], Some("glm_4_7")),
        (&["<x|tool_call>{{ name }}<x|arg_key>{{ key }}</x|arg_key><x|arg_value>"], None),
    ];
    for (parts, name) in cases {
        assert_eq!(ToolFormat::name_for_chat_template(&parts.concat()), name, "{parts:?}");
    }
}

#[test]
fn r1_may_leave_its_run_of_calls_open() {
    let text = "«<｜tool▁calls▁begin｜>»«<｜tool▁call▁begin｜>»function«<｜tool▁sep｜>»now\n\
        ```json\n{}\n```«<｜tool▁call▁end｜>»";
    let message = read(&ToolFormat::deepseek_r1(), ToolChoice::Auto, text, true);
    assert!(matches!(&message.tool_calls[..], [call] if call.is_complete));
}
