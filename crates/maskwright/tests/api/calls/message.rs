//! An output read back as a message, and as deltas.

use maskwright::{
    Constraint, FinishReason, GrammarMatcher, JsonOptions, Message, Reasoning, Tool, ToolCalls,
    ToolChoice, ToolFormat,
};

use crate::support::{STOP, byte_tokens, json_schema, lark, start};

const CALL: &str =
    "<tool_call>\n<function=say>\n<parameter=text>\né\"\n</parameter>\n</function>\n</tool_call>";

fn calls() -> ToolCalls {
    let schema = r#"{"properties": {"text": {"type": "string"}}, "required": ["text"]}"#;
    ToolCalls::new([Tool::new("say", Some(schema)), Tool::new("n\"w", None)])
}

fn start_in(format: ToolFormat, calls: ToolCalls) -> GrammarMatcher {
    start(&calls.constraint(&format, &JsonOptions::default()).unwrap())
}

/// The message after the text and a stop token, which the deltas at each byte must add up to.
fn read(mut matcher: GrammarMatcher, text: &str) -> Message {
    let mut sum = Message::default();
    for token in byte_tokens(text).into_iter().chain([STOP]) {
        matcher.accept_token(token).unwrap();
        let delta = matcher.take_message_delta().unwrap();
        assert_eq!(delta.retracted, None);
        sum.apply(&delta);
        assert_eq!(sum, matcher.message().unwrap());
    }
    sum
}

/// Each call as `name id arguments`, with `…` if it is not complete.
fn shown(message: &Message) -> Vec<String> {
    let calls = message.tool_calls.iter();
    let id = |id: &Option<String>| id.clone().unwrap_or("-".into());
    let end = |is_complete| if is_complete { "" } else { "…" };
    calls
        .map(|it| format!("{} {} {}{}", it.name, id(&it.id), it.arguments, end(it.is_complete)))
        .collect()
}

#[test]
fn one_long_step_holds_back_only_what_may_be_a_marker() {
    let after = |text: &str| {
        let mut matcher = start_in(ToolFormat::qwen_3_5(), calls());
        matcher.accept_bytes(text.as_bytes()).unwrap();
        matcher.message().unwrap()
    };
    assert_eq!(after("Sure.<tool_").content, "Sure.");
    assert_eq!(after("<think>a < b </").reasoning, "a < b");
    let message = after("Sure.<function=say><parameter=text>a < b</par");
    assert_eq!(shown(&message), [r#"say - {"text":"a < b…"#]);
}

#[test]
fn markers_and_the_whitespace_around_them_are_left_out() {
    let text = format!("<think>\n1 < 2 \n</think>\n\nA <b> tag.\n\n{CALL}\n{CALL}\n");
    let message = read(start_in(ToolFormat::qwen_3_5(), calls()), &text);
    assert_eq!((&*message.reasoning, &*message.content), ("1 < 2", "A <b> tag."));
    assert_eq!(shown(&message), [r#"say - {"text":"é\""}"#; 2]);
    assert_eq!(message.finish_reason, FinishReason::ToolCalls);

    let message = read(start_in(ToolFormat::qwen_3_5(), calls()), " No <tool_call\n");
    assert_eq!(
        (&*message.content, message.finish_reason),
        (" No <tool_call\n", FinishReason::Stop)
    );
    let message = read(start_in(ToolFormat::qwen_3_5(), calls()), &format!("A\n{CALL}B"));
    assert_eq!(message.content, "A\nB");
}

#[test]
fn ids_and_escaped_names_are_read() {
    let mistral = r#"[TOOL_CALLS][{"name": "n\"w", "arguments": { }, "id": "abcDEF123"}]"#;
    assert_eq!(
        shown(&read(start_in(ToolFormat::mistral(), calls()), mistral)),
        ["n\"w abcDEF123 { }"]
    );
    let with_id = "[TOOL_CALLS]n\"w[CALL_ID]abcDEF123[ARGS]{}[TOOL_CALLS]n\"w[ARGS]{}";
    let message = read(start_in(ToolFormat::mistral_args(), calls()), with_id);
    assert_eq!(shown(&message), ["n\"w abcDEF123 {}", "n\"w - {}"]);
    let message = read(start_in(ToolFormat::glm_4_7(), calls()), "<tool_call>n\"w</tool_call>");
    assert_eq!(shown(&message), ["n\"w - {}"]);
}

#[test]
fn any_other_constraint_is_content() {
    let answers = [
        (Constraint::anything(), " é\n"),
        (json_schema("{}"), r#"{"a": "é"}"#),
        (Constraint::regex(" a+"), " aa"),
        (lark(r#"start: "</think>" %json {}"#), "</think>[1]"),
    ];
    for (answer, text) in answers {
        assert_eq!(read(start(&answer), text).content, text);
        let reasoned =
            start(&Reasoning::default().max_tokens(9).after_prompt("<think>").then(answer));
        let message = read(reasoned, &format!("<think>hm</think>\n{text}"));
        assert_eq!((&*message.reasoning, message.content.trim_start()), ("hm", text.trim_start()));
    }
}

#[test]
fn an_answer_that_starts_like_a_call_is_content() {
    let either = || start_in(ToolFormat::llama3_json(), calls().answer(json_schema("{}")));
    let answer = r#"{"name": "say", "age": 3}"#;
    assert_eq!(read(either(), answer).content, answer);
    let message = read(either(), r#"{"name": "say", "parameters": {"text": ""}}"#);
    assert_eq!((&*message.content, shown(&message)), ("", vec![r#"say - {"text": ""}"#.into()]));
}

#[test]
fn a_call_is_complete_only_with_its_last_marker() {
    for cut in 0..=CALL.len() {
        let mut matcher = start_in(ToolFormat::qwen_xml(), calls());
        matcher.accept_bytes(&CALL.as_bytes()[..cut]).unwrap();
        let message = matcher.message().unwrap();
        assert_eq!((&*message.content, message.finish_reason), ("", FinishReason::Length));
        assert_eq!(message.tool_calls.iter().any(|call| call.is_complete), cut == CALL.len());
        let whole = r#"{"text":"é\""}"#;
        assert!(message.tool_calls.iter().all(|call| whole.starts_with(&call.arguments)));
    }
}

/// A whole call, and one that a budget ends.
fn cut_in_second_call() -> GrammarMatcher {
    let mut matcher = start_in(ToolFormat::qwen_xml(), calls().choice(ToolChoice::Required));
    matcher.accept_bytes(CALL.as_bytes()).unwrap();
    matcher.accept_bytes(b"<tool_call><function=say><parameter=text>Os").unwrap();
    let ending = matcher.completion_tokens().unwrap();
    matcher.set_token_budget(ending.len()).unwrap();
    matcher.accept_tokens(&ending).unwrap();
    matcher
}

#[test]
fn a_call_that_a_budget_ended_is_not_complete() {
    let mut matcher = cut_in_second_call();
    let message = matcher.message().unwrap();
    assert_eq!(shown(&message), [r#"say - {"text":"é\""}"#, r#"say - {"text":"Os"}…"#]);
    assert_eq!(message.finish_reason, FinishReason::Length);
    assert_eq!(matcher.take_message_delta().unwrap().finish_reason, Some(FinishReason::Length));
}

#[test]
fn new_stop_tokens_do_not_make_a_cut_call_complete() {
    let mut matcher = cut_in_second_call();
    let message = matcher.message().unwrap();
    matcher.set_stop_tokens([STOP]).unwrap();
    assert_eq!(matcher.message().unwrap(), message);

    // A rollback that undoes the cut steps does.
    matcher.rollback(matcher.steps() - 1).unwrap();
    matcher.set_token_budget(1000).unwrap();
    matcher.accept_tokens(&[byte_tokens(CALL), vec![STOP]].concat()).unwrap();
    assert_eq!(matcher.message().unwrap().finish_reason, FinishReason::ToolCalls);
}

#[test]
fn the_budget_at_the_stop_token_decides_the_finish_reason() {
    let (tight, roomy) = ((1, FinishReason::Length), (100, FinishReason::Stop));
    for ((first, reason), (second, later_reason)) in [(tight, roomy), (roomy, tight)] {
        let (mut matcher, mut sum) = (start(&Constraint::regex("a*")), Message::default());
        let mut check = |matcher: &mut GrammarMatcher, expected| {
            sum.apply(&matcher.take_message_delta().unwrap());
            assert_eq!((sum.finish_reason, &sum), (expected, &matcher.message().unwrap()));
        };
        matcher.set_token_budget(first).unwrap();
        matcher.accept_token(STOP).unwrap();
        check(&mut matcher, reason);

        let mut fork = matcher.clone();
        fork.set_token_budget(second - 1).unwrap();
        check(&mut fork, reason);

        matcher.rollback(1).unwrap();
        matcher.set_token_budget(second).unwrap();
        matcher.accept_token(STOP).unwrap();
        check(&mut matcher, later_reason);
    }
}

#[test]
fn deltas_survive_rollback_and_forks() {
    let tokens = byte_tokens(&format!("<think>hm</think>Hi{CALL}{CALL}"));
    let mut matcher = start_in(ToolFormat::qwen_3_5(), calls());
    matcher.accept_tokens(&[&tokens[..], &[STOP]].concat()).unwrap();
    let mut whole = Message::default();
    whole.apply(&matcher.take_message_delta().unwrap());
    for kept in 0..=tokens.len() {
        let (mut fork, mut sum) = (matcher.clone(), whole.clone());
        fork.rollback(tokens.len() + 1 - kept).unwrap();
        sum.apply(&fork.take_message_delta().unwrap());
        let mut fresh = start_in(ToolFormat::qwen_3_5(), calls());
        fresh.accept_tokens(&tokens[..kept]).unwrap();
        assert_eq!(sum, fresh.message().unwrap());
        fork.accept_tokens(&[&tokens[kept..], &[STOP]].concat()).unwrap();
        sum.apply(&fork.take_message_delta().unwrap());
        assert_eq!(sum, whole);
    }
    assert!(matcher.take_message_delta().unwrap().is_empty());
}
