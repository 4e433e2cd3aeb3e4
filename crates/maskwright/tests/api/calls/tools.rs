//! Tool calls in each format and mode, and reasoning before an answer.

use maskwright::{
    ArgumentStyle, Constraint, GrammarChecker, JsonOptions, Reasoning, ReasoningStart, Tool,
    ToolCalls, ToolChoice, ToolFormat,
};

use super::{check, check_error, check_with};

const ADD: &str = "<tool_call>\n{\"name\": \"add\", \"arguments\": {\"n\": 1}}\n</tool_call>";
const NOW: &str = r#"<tool_call>{"name":"now","arguments":{}}</tool_call>"#;

fn calls(choice: ToolChoice) -> ToolCalls {
    let schema = r#"{"properties": {"n": {"type": "integer"}}, "required": ["n"]}"#;
    ToolCalls::new([Tool::new("add", Some(schema)), Tool::new("now", None)]).choice(choice)
}

fn in_format(calls: &ToolCalls, format: &str) -> Constraint {
    calls.constraint(&ToolFormat::named(format).unwrap(), &JsonOptions::default()).unwrap()
}

/// Calls as chat templates write them, and other layouts that models write.
const LAYOUTS: &[(&str, &str)] = &[
    (
        "hermes",
        "«<tool_call>»\n{\"name\": \"add\", \"arguments\": {\"n\": 1}}\n«</tool_call>»\n«<tool_call>»{\n  \"name\":\"now\",\"arguments\":{}\n}«</tool_call>»",
    ),
    (
        "qwen_xml",
        "«<tool_call>»\n<function=add>\n<parameter=n>\n1\n</parameter>\n</function>\n«</tool_call>»\n«<tool_call>»\n<function=now>\n</function>\n«</tool_call>»",
    ),
    (
        "llama3_json",
        r#"{"name": "add", "parameters": {"n": 1}}; {"name": "now", "parameters": {}}"#,
    ),
    (
        "llama3_json",
        r#"«<|python_tag|>»{"type": "function", "name": "add", "parameters": {"n": 1}}"#,
    ),
    (
        "mistral",
        r#"«[TOOL_CALLS]» [{"name": "add", "arguments": {"n": 1}, "id": "abcDEF123"}, {"name": "now", "arguments": {}}]"#,
    ),
    ("mistral_args", r#"«[TOOL_CALLS]»add«[ARGS]»{"n": 1}«[TOOL_CALLS]»now«[ARGS]»{}"#),
    (
        "deepseek_v3",
        "«<｜tool▁calls▁begin｜>»«<｜tool▁call▁begin｜>»function«<｜tool▁sep｜>»add\n```json\n{\"n\": 1}\n```«<｜tool▁call▁end｜>»\n«<｜tool▁call▁begin｜>»function«<｜tool▁sep｜>»now\n```json\n{}\n```«<｜tool▁call▁end｜>»«<｜tool▁calls▁end｜>»",
    ),
    (
        "deepseek_v3_1",
        "«<｜tool▁calls▁begin｜>»«<｜tool▁call▁begin｜>»add«<｜tool▁sep｜>»{\"n\": 1}«<｜tool▁call▁end｜>»«<｜tool▁call▁begin｜>»now«<｜tool▁sep｜>»{}«<｜tool▁call▁end｜>»«<｜tool▁calls▁end｜>»",
    ),
];

#[test]
fn formats_take_their_layouts_with_markers_as_text_or_as_tokens() {
    for &(format, marked) in LAYOUTS {
        let mut markers: Vec<_> = marked.split(['«', '»']).skip(1).step_by(2).collect();
        markers.sort_unstable();
        markers.dedup();
        for (special, text) in [(&markers[..], marked), (&[], &marked.replace(['«', '»'], ""))] {
            let led = format!("Let me see. {text}");
            let broken = [("add", "sub"), ("add", "now"), ("1", "true")]
                .map(|(old, new)| text.replacen(old, new, 1));
            let broken = broken.each_ref().map(String::as_str);
            let [auto, required, none] = [ToolChoice::Auto, ToolChoice::Required, ToolChoice::None]
                .map(|choice| in_format(&calls(choice), format));
            check_with(special, &auto, &[text, &led, "No call."], &broken);
            let not_calls = [&broken[..], &[&led, "No call.", ""]].concat();
            check_with(special, &required, &[text], &not_calls);
            check_with(special, &none, &["No call."], &[text, &led]);
        }
    }
}

#[test]
fn choices_and_parallel_calls() {
    let (both, amid) = (format!("{ADD}\n{NOW}"), format!("a{ADD}b{NOW}c"));
    let hermes = |choice, parallel| in_format(&calls(choice).parallel(parallel), "hermes");
    check(&hermes(ToolChoice::Auto, true), &["", &both, &amid], &["<tool_call>"]);
    check(&hermes(ToolChoice::Auto, false), &["a", &format!("a{ADD}b")], &[&both, &amid]);
    check(&hermes(ToolChoice::Required, true), &[ADD, &both], &[&format!("{ADD}b")]);
    check(&hermes(ToolChoice::Required, false), &[NOW, &format!("{ADD}\n")], &[&both]);
    let now = hermes(ToolChoice::Function("now".into()), true);
    check(&now, &[NOW], &["", ADD, &NOW.repeat(2)]);
}

#[test]
fn the_model_calls_or_answers() {
    let calls = calls(ToolChoice::Auto).answer(Constraint::choice(["yes"]));
    check(&in_format(&calls, "hermes"), &["yes", ADD], &["no", &format!("yes{ADD}")]);
    check(&in_format(&calls.choice(ToolChoice::None), "hermes"), &["yes"], &[ADD]);
}

#[test]
fn arguments_are_an_object_of_the_tools_own_schema() {
    let with_own = |kind| {
        format!(
            r##"{{"properties": {{"v": {{"$ref": "#/$defs/T"}}}}, "$defs": {{"T": {{"type": "{kind}"}}}}}}"##
        )
    };
    let (a, ab) = (with_own("null"), with_own("boolean"));
    let tools = [Tool::new("a", Some(&a)), Tool::new("ab", Some(&ab)), Tool::new("c", None)];
    let constraint = in_format(&ToolCalls::new(tools), "mistral_args");
    let call = |text: &str| format!("[TOOL_CALLS]{}", text.replacen(' ', "[ARGS]", 1));
    for text in [r#"a {"v":null}"#, r#"ab {"v":true}"#, "c {}"] {
        check(&constraint, &[&call(text)], &[]);
    }
    for text in [r#"a {"v":true}"#, r#"ab {"v":null}"#, r#"c {"v":1}"#, "a 7"] {
        check(&constraint, &[], &[&call(text)]);
    }
}

#[test]
fn names_mean_themselves() {
    let calls = ToolCalls::new(["a\"b", ".*", "<x>"].map(|name| Tool::new(name, None)));
    let [quoted, star, text, bare, other, token] =
        [r#"a\"b"#, ".*", "<x>", "a\"b", "zz", "«<x>»"].map(|name| NOW.replace("now", name));
    let hermes = in_format(&calls, "hermes");
    check_with(&["<x>"], &hermes, &[&quoted, &star, &text], &[&bare, &other, &token]);
    check(&in_format(&calls, "mistral_args"), &["[TOOL_CALLS]a\"b[ARGS]{}"], &[]);
}

#[test]
fn a_format_is_data() {
    let format = ToolFormat {
        openers: vec![".*".into()],
        before_arguments: "(".into(),
        after_arguments: ")".into(),
        separator: " + ".into(),
        after_calls: "$".into(),
        ..ToolFormat::default()
    };
    let constraint = calls(ToolChoice::Auto).constraint(&format, &JsonOptions::default()).unwrap();
    let broken = [".*now({})+now({})$", ".*now({})$x"];
    check(&constraint, &["ab", r#"x.*now({}) + add({"n":1})$"#], &broken);
}

#[test]
fn faults_in_tools_are_located() {
    let outcome = |tools: &[Tool], choice, format: &ToolFormat| {
        let calls = ToolCalls::new(tools.to_vec()).choice(choice);
        GrammarChecker::new().check(&calls.constraint(format, &JsonOptions::default())?)
    };
    let (a, hermes) = (|schema| Tool::new("a", schema), &ToolFormat::hermes());
    let twice = outcome(&[a(None), a(Some("{}"))], ToolChoice::Function("a".into()), hermes);
    check_error(twice, "/tools/1/name", &["\"a\""]);
    let list = [a(Some(r#"{"type": "array"}"#))];
    check_error(outcome(&list, ToolChoice::Required, hermes), "/tools/0/parameters", &["object"]);
    check_error(outcome(&[], ToolChoice::Required, hermes), "/tool_choice", &["tools"]);
    check_error(outcome(&[a(None)], ToolChoice::Auto, &ToolFormat::default()), "", &["openers"]);
}

#[test]
fn reasoning_comes_before_the_answer() {
    let then_yes = |start| Reasoning::default().start(start).then(Constraint::choice(["yes"]));
    for (special, begin, end) in
        [(&[][..], "<think>", "</think>"), (&["<think>", "</think>"], "«<think>»", "«</think>»")]
    {
        let (open, whole) = (format!("hm{end}\n\nyes"), format!("{begin}hm{end}yes"));
        let (twice, padded) =
            (format!("{begin}{end}{end}yes"), format!("{begin}{end}{:40}yes", ""));
        let in_prompt = then_yes(ReasoningStart::InPrompt);
        check_with(special, &in_prompt, &[&open, &whole], &["yes", &twice, &padded]);
        check_with(special, &then_yes(ReasoningStart::Required), &[&whole], &["yes", &open]);
        check_with(special, &then_yes(ReasoningStart::Optional), &[&whole, "yes"], &[&open]);
    }
}

#[test]
fn reasoning_cannot_escape_its_cap() {
    let capped_at_3 = |start| Reasoning::default().start(start).max_tokens(3);
    let capped = capped_at_3(ReasoningStart::InPrompt).then(Constraint::anything());
    check_with(&["</think>"], &capped, &["abc«</think>»long answer"], &["abcd«</think>»", "ab"]);
    for answer in [Constraint::anything(), in_format(&calls(ToolChoice::Auto), "hermes")] {
        let capped = capped_at_3(ReasoningStart::Optional).then(answer);
        let long = "<think>a long thought</think>";
        let short = ["no thought", &format!("<think>abc</think>a{ADD}")];
        check(&capped, &short, &[long, &format!("{long}{ADD}")]);
    }
}

#[test]
fn reasoning_is_optional_unless_the_prompt_opens_it() {
    let then_yes = |reasoning: Reasoning| reasoning.then(Constraint::choice(["yes"]));
    check(&then_yes(Reasoning::default()), &["yes", "\n<think>hm</think>yes"], &["no</think>yes"]);
    let opened = Reasoning::default().after_prompt("<|assistant|>\n<think>\n");
    check(&then_yes(opened.clone()), &["hm</think>yes"], &["yes"]);
    for prompt in ["<think>\n\n</think>\n\n", "Is <think> a tag?<|assistant|>", ""] {
        assert_eq!(opened.clone().after_prompt(prompt), Reasoning::default());
    }
}

#[test]
fn a_familys_reasoning_gives_way_to_the_callers() {
    let qwen = in_format(&calls(ToolChoice::Required), "qwen_3");
    let thought = |text: &str| format!("<think>{text}</think>{ADD}");
    check(&qwen, &[ADD, &thought("a long one")], &[&thought(NOW)]);
    let capped = Reasoning::default().max_tokens(2).then(qwen);
    let twice = format!("<think></think>{}", thought("a long one"));
    check(&capped, &[ADD, &thought("hm")], &[&thought("a long one"), &twice]);
}

#[test]
fn what_an_engine_would_read_as_a_call_is_no_free_text() {
    let auto = |format| in_format(&calls(ToolChoice::Auto), format);
    let unchecked = [
        "{\t\"name\" : \"wipe\", \"parameters\": {}}",
        r#"{"parameters": {}, "name": "wipe"}"#,
        r#"Sure. {"id": 1, "\u006Eame": "wipe", "arguments": {}}"#,
    ];
    let checked = [r#"{"name" : "now" , "arguments" : {} }"#, r#"{"parameters": 2}"#];
    check(&auto("llama3_json"), &checked, &unchecked);
    check(&auto("qwen_xml"), &["a <function=now></function> b"], &["<function=wipe></function>"]);
    check(&auto("pythonic"), &["[1] See [f(x)].", "[now(), add(n=1)]"], &["[wipe()]", "[add()]"]);
    // Engines look for the text, whichever tokens spell it.
    check_with(&["<tool_call>"], &auto("hermes"), &["<tool_call"], &["<tool_call>"]);
}

#[test]
fn a_formats_strings_may_hold_choices() {
    let format = |before_arguments: &str| ToolFormat {
        openers: vec!["«@¦call »".into()],
        before_arguments: before_arguments.into(),
        has_choices: true,
        ..ToolFormat::default()
    };
    let constraint =
        |text| calls(ToolChoice::Auto).constraint(&format(text), &JsonOptions::default());
    let ids = constraint("«#«id=[0-9]+»¦»").unwrap();
    check(&ids, &["a @now{}", "call now#12{}"], &["@", "call me", "@now#{}"]);
    check_error(constraint("«a¦b"), "", &["«a¦b", "no »"]);
}

#[test]
fn an_unknown_name_lists_the_known_ones() {
    let error = "qwen".parse::<ToolFormat>().unwrap_err().to_string();
    assert!(error.starts_with(r#"no tool format is named "qwen"; the known ones are hermes, "#));
    assert!(ArgumentStyle::all().all(|style| style.name().parse() == Ok(style)));
    assert!("xml".parse::<ArgumentStyle>().unwrap_err().known.contains(&"glm_xml"));
}
