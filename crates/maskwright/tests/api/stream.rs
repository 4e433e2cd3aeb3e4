//! Events and snapshots of the output's JSON.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use maskwright::{
    Constraint, GrammarMatcher, JsonChange, JsonEvent, JsonOptions, JsonSegment, Reasoning,
    ReasoningStart, Tool, ToolCalls, ToolChoice, ToolFormat,
};

use crate::support::*;

const INTEGER: &str = r#"{"type": "integer"}"#;

fn show(event: &JsonEvent) -> String {
    let JsonEvent { change, kind, pointer, text, .. } = event;
    format!("{change:?} {kind:?} #{pointer} {text}").trim_end().into()
}

fn events(matcher: &mut GrammarMatcher) -> Vec<String> {
    matcher.take_json_events().unwrap().iter().map(show).collect()
}

/// The events after one more step.
#[track_caller]
fn step(matcher: &mut GrammarMatcher, text: impl AsRef<[u8]>) -> Vec<String> {
    matcher.accept_bytes(text.as_ref()).unwrap();
    events(matcher)
}

#[track_caller]
fn step_token(matcher: &mut GrammarMatcher, token: u32) -> Vec<String> {
    matcher.accept_token(token).unwrap();
    events(matcher)
}

/// The snapshot's text, and where it is unfinished.
fn snapshot(matcher: &mut GrammarMatcher, document: usize) -> Option<String> {
    matcher.json_snapshot(document).unwrap().map(|snapshot| match snapshot.unfinished {
        Some(pointer) => format!("{} #{pointer}", snapshot.text),
        None => snapshot.text,
    })
}

/// Writes a text byte by byte, and stops. Gives each document as its offsets cut it out.
#[track_caller]
fn documents(constraint: &Constraint, text: &str) -> Vec<String> {
    let mut matcher = start(constraint);
    let mut roots = Vec::new();
    for token in text.bytes().map(u32::from).chain([STOP]) {
        matcher.accept_token(token).unwrap();
        let events = matcher.take_json_events().unwrap().into_iter();
        roots.extend(events.filter(|it| it.pointer == "" && it.change != JsonChange::Grow));
    }
    let cut = |(index, ends): (usize, &[JsonEvent])| {
        assert!(ends.iter().all(|event| event.document == index));
        let tool = ends[0].tool.as_ref().map(|tool| format!("{tool} ")).unwrap_or_default();
        tool + &text[ends[0].offset..ends[1].offset]
    };
    roots.chunks(2).enumerate().map(cut).collect()
}

const NOTHING: [&str; 0] = [];

#[test]
fn values_begin_grow_and_finish() {
    let matcher = &mut start(&spec_schema("{}"));
    assert_eq!(step(matcher, r#" {"lev"#), ["Begin Object #"]);
    assert_eq!(step(matcher, r#"el": "h"#), ["Begin String #/level", "Grow String #/level h"]);
    assert_eq!(step(matcher, r#"igh""#), ["Grow String #/level igh", "Finish String #/level high"]);
    let begun = ["Begin Array #/a~1b~0", "Begin Number #/a~1b~0/0", "Grow Number #/a~1b~0/0 1"];
    assert_eq!(step(matcher, r#", "a\/b~": [1"#), begun);
    assert_eq!(step(matcher, "5"), ["Grow Number #/a~1b~0/0 5"]);
    assert_eq!(step(matcher, ",nul"), ["Finish Number #/a~1b~0/0 15", "Begin Null #/a~1b~0/1"]);
    assert_eq!(step(matcher, "l]"), ["Finish Null #/a~1b~0/1", "Finish Array #/a~1b~0"]);
    assert_eq!(step(matcher, "}\n"), ["Finish Object #"]);
    assert_eq!(step_token(matcher, STOP), NOTHING);
}

#[test]
fn a_pointer_has_segments_and_compares_with_its_spelling() {
    let mut matcher = start(&spec_schema("{}"));
    matcher.accept_bytes(br#"{"": {"~/0": [0, t"#).unwrap();
    let pointer = matcher.take_json_events().unwrap().pop().unwrap().pointer;
    let path = [JsonSegment::Key("".into()), JsonSegment::Key("~/0".into()), JsonSegment::Index(1)];
    assert_eq!(pointer.segments(), path.each_ref());
    assert_eq!((pointer.depth(), pointer.last()), (3, path.last()));
    assert_eq!(pointer, "//~0~10/1");
    assert_eq!(*pointer.parent().unwrap(), "//~0~10");
    for other in ["", "//~0~10", "//~0~10/10", "//~0~10/1/", "//~/0/1"] {
        assert_ne!(pointer, other);
    }
}

#[test]
fn a_snapshot_closes_what_is_open() {
    let matcher = &mut start(&spec_schema("{}"));
    assert_eq!(snapshot(matcher, 0), None);
    for (text, expected) in [
        (r#"{ "a"#, "{} #"),
        (r#"": "#, "{} #"),
        (r#""[\n\"\u00"#, r#"{"a":"[\n\""} #/a"#),
        (r#"e9", "\\": [ -"#, r#"{"a":"[\n\"é","\\":[]} #/\"#),
        ("1.", r#"{"a":"[\n\"é","\\":[-1]} #/\/0"#),
        ("50e+", r#"{"a":"[\n\"é","\\":[-1.50]} #/\/0"#),
        ("2 ,", r#"{"a":"[\n\"é","\\":[-1.50e+2]} #/\"#),
        ("{}, f", r#"{"a":"[\n\"é","\\":[-1.50e+2,{},false]} #/\/2"#),
        ("alse]}", r#"{"a":"[\n\"é","\\":[-1.50e+2,{},false]}"#),
    ] {
        matcher.accept_bytes(text.as_bytes()).unwrap();
        assert_eq!(snapshot(matcher, 0).unwrap(), expected);
    }
    assert_eq!(snapshot(matcher, 1), None);
    assert_eq!(events(matcher)[0], "Begin Object #", "a snapshot takes no events");
}

#[test]
fn text_never_splits_a_character_or_an_escape() {
    let matcher = &mut start(&spec_schema("{}"));
    step(matcher, "\"");
    for (spelling, c) in
        [("é", 'é'), ("😀", '😀'), (r"\\", '\\'), (r"\u00E9", 'é'), (r"\ud83d\ude00", '😀')]
    {
        let (last, others) = spelling.as_bytes().split_last().unwrap();
        others.iter().for_each(|&byte| assert_eq!(step_token(matcher, byte.into()), NOTHING));
        assert_eq!(step_token(matcher, (*last).into()), [format!("Grow String # {c}")]);
    }
}

#[test]
fn a_lone_number_finishes_at_the_stop_token() {
    let matcher = &mut start(&spec_schema(INTEGER));
    assert_eq!(step(matcher, "-"), NOTHING);
    assert_eq!(step(matcher, "1"), ["Begin Number #", "Grow Number # -1"]);
    assert_eq!(step_token(matcher, STOP), ["Finish Number # -1"]);
    assert_eq!(step_token(matcher, OTHER_STOP), NOTHING);
    matcher.rollback(1).unwrap();
    assert_eq!(events(matcher), NOTHING);
    matcher.rollback(1).unwrap();
    assert_eq!(events(matcher), ["Reopen Number # -1"]);
    assert_eq!(step_token(matcher, STOP), ["Finish Number # -1"]);

    matcher.rollback(1).unwrap();
    matcher.accept_token(token("5")).unwrap();
    let longer = ["Reopen Number # -1", "Grow Number # 5", "Finish Number # -15"];
    assert_eq!(step_token(matcher, STOP), longer);
    assert_eq!(snapshot(matcher, 0).unwrap(), "-15");
}

#[test]
fn a_rollback_takes_back_what_was_taken_and_no_more() {
    let matcher = &mut start(&spec_schema("{}"));
    step(matcher, r#"["a"#);
    step(matcher, r#"b", 1"#);
    matcher.accept_bytes(b"2]").unwrap();
    assert_eq!(snapshot(matcher, 0).unwrap(), r#"["ab",12]"#);
    matcher.rollback(1).unwrap();
    assert_eq!(events(matcher), NOTHING);

    matcher.rollback(1).unwrap();
    let changed = [
        "Shrink Number #/1 1",
        "Remove Number #/1",
        "Reopen String #/0 ab",
        "Shrink String #/0 b",
        "Grow String #/0 c",
    ];
    assert_eq!(step(matcher, "c"), changed);
    matcher.reset();
    assert_eq!(snapshot(matcher, 0), None);
    let gone =
        ["Shrink String #/0 c", "Shrink String #/0 a", "Remove String #/0", "Remove Array #"];
    assert_eq!(events(matcher), gone);
}

#[test]
fn drafts_leave_no_trace() {
    let matcher = &mut start(&spec_schema(INTEGER));
    step(matcher, "1");
    let (draft, words) = ([token("2"), STOP], COMPILER.vocabulary().mask_words());
    assert_eq!(matcher.fill_draft_bitmasks(&draft, &mut vec![0; 3 * words], words), Ok(2));
    assert_eq!(events(matcher), NOTHING);
}

#[test]
fn forks_go_their_own_ways() {
    let matcher = &mut start(&spec_schema("{}"));
    let unread = &mut matcher.clone();
    step(matcher, "[");
    step(matcher, "1");
    let fork = &mut matcher.clone();
    fork.rollback(1).unwrap();
    assert_eq!(step(matcher, "2"), ["Grow Number #/0 2"]);
    assert_eq!(step(fork, "t"), ["Shrink Number #/0 1", "Remove Number #/0", "Begin True #/0"]);
    assert_eq!(step(unread, "{"), ["Begin Object #"]);
    assert_eq!(snapshot(matcher, 0).unwrap(), "[12] #/0");
}

/// Spelt out for each event, these pointers would take gigabytes.
#[test]
fn a_deep_and_long_output_streams_on_a_small_stack() {
    let (key, depth, length) = ("k".repeat(100_000), 9_990, 20_000);
    let text = format!(r#"{{"{key}":{}"{}""#, "[".repeat(depth), "s".repeat(length));
    let work = move || {
        let mut matcher = start(&spec_schema("{}"));
        let mut last = None;
        for byte in text.bytes() {
            matcher = matcher.clone();
            matcher.accept_token(byte.into()).unwrap();
            last = matcher.take_json_events().unwrap().pop();
        }
        let last = last.unwrap();
        assert_eq!(last.text.len(), length);
        assert_eq!(last.pointer, &*format!("/{key}{}", "/0".repeat(depth)));
        let closed = format!("{text}{}}}", "]".repeat(depth));
        assert_eq!(matcher.json_snapshot(0).unwrap().unwrap().text, closed);
        matcher.reset();
        assert_eq!(matcher.take_json_events().unwrap().len(), 1 + depth + 1 + length + 1);
    };
    on_a_stack_of(256 << 10, work);
}

#[test]
fn an_answer_streams_after_reasoning() {
    let matcher =
        &mut start(&Reasoning::default().start(ReasoningStart::InPrompt).then(spec_schema("{}")));
    assert_eq!(step(matcher, r#"Perhaps {"a": 1}?</think"#), NOTHING);
    assert_eq!(snapshot(matcher, 0), None);
    assert_eq!(step(matcher, ">\n\"y"), ["Begin String #", "Grow String # y"]);
    matcher.rollback(1).unwrap();
    assert_eq!(step(matcher, " [2"), ["Shrink String # y", "Remove String #"]);
    assert_eq!(step(matcher, "</think>2"), ["Begin Number #", "Grow Number # 2"]);
    assert_eq!(step_token(matcher, STOP), ["Finish Number # 2"]);
}

#[test]
fn each_call_is_a_document_that_names_its_tool() {
    let tools = [Tool::new("add", Some("{}")), Tool::new("add_all", Some("{}"))];
    let calls = |format| ToolCalls::new(tools.clone()).constraint(&format, &JsonOptions::spec());
    let hermes = calls(ToolFormat::hermes()).unwrap();
    let first = r#"I pass [1]: <tool_call>{"name": "add_all", "arguments": {"n": [1"#;
    let rest = r#"]}}</tool_call> <tool_call>{"name": "add", "arguments": { }}</tool_call> {}"#;
    let both = [r#"add_all {"n": [1]}"#, "add { }"];
    assert_eq!(documents(&hermes, &[first, rest].concat()), both);

    let matcher = &mut start(&hermes);
    assert_eq!(step(matcher, first).last().unwrap(), "Grow Number #/n/0 1");
    step(matcher, rest);
    let all = [0, 1, 2].map(|document| snapshot(matcher, document));
    assert_eq!(all, [Some(r#"{"n":[1]}"#.into()), Some("{}".into()), None]);

    let llama = r#"{"name": "add", "parameters": {"n": 2}}"#;
    assert_eq!(documents(&calls(ToolFormat::llama3_json()).unwrap(), llama), [r#"add {"n": 2}"#]);
}

#[test]
fn no_format_keeps_its_arguments_waiting() {
    let answer = spec_schema(r#"{"properties": {"say": {}}, "additionalProperties": false}"#);
    let reasoning = Reasoning::default().start(ReasoningStart::Optional);
    let mut calls = ToolCalls::new([Tool::new("f", Some("{}")), Tool::new("g", Some("{}"))]);
    for (name, call) in [
        ("hermes", r#"<tool_call>{"name": "g", "arguments": {"#),
        ("llama3_json", r#"{"name": "g", "parameters": {"#),
        ("mistral", r#"[TOOL_CALLS][{"name": "g", "arguments": {"#),
        ("mistral_args", "[TOOL_CALLS]g[ARGS]{"),
        ("harmony", " to=functions.g<|channel|>commentary json<|message|>{"),
        ("qwen_xml", "<tool_call><function=g><parameter="),
        ("gemma_4", "<|tool_call>call:g{"),
        ("pythonic", "[g(a"),
    ] {
        let format = ToolFormat::named(name).unwrap();
        for setting in [
            (ToolChoice::Auto, None),
            (ToolChoice::Auto, Some(answer.clone())),
            (ToolChoice::Required, None),
        ] {
            (calls.choice, calls.answer) = setting;
            let constraint = calls.constraint(&format, &JsonOptions::default()).unwrap();
            for thought in ["", "<think>{}</think>\n"] {
                let mut matcher = start(&reasoning.then(constraint.clone()));
                matcher.accept_bytes([thought, call].concat().as_bytes()).unwrap();
                let events = matcher.take_json_events().unwrap();
                let tools = Vec::from_iter(events.iter().map(|event| event.tool.as_deref()));
                assert_eq!(tools, [Some("g")], "{name} {calls:?}");
            }
        }
    }
}

#[test]
fn styled_arguments_give_the_events_of_their_json() {
    let schema = r#"{"properties": {"s": {"type": "string"}, "n": {"type": "array"}}}"#;
    let calls = ToolCalls::new([Tool::new("f", Some(schema))]);
    let calls = calls.constraint(&ToolFormat::qwen_xml(), &JsonOptions::default()).unwrap();
    let matcher = &mut start(&calls);
    let begun = step(matcher, "<tool_call><function=f><parameter=s>\n[1\"");
    assert_eq!(begun, ["Begin Object #", "Begin String #/s", "Grow String #/s [1\""]);
    assert_eq!(step(matcher, "\n</par"), NOTHING);
    assert_eq!(step(matcher, "ameter>"), ["Finish String #/s [1\""]);
    step(matcher, "<parameter=n>\n[2]\n</parameter></function></tool_call>");
    step(matcher, "<tool_call><function=f></function></tool_call>");
    let all = [0, 1].map(|document| snapshot(matcher, document).unwrap());
    assert_eq!(all, [r#"{"s":"[1\"","n":[2]}"#, "{}"]);
    matcher.reset();
    assert!(matcher.take_json_events().unwrap().iter().all(|it| it.tool.as_deref() == Some("f")));
}

#[test]
fn grammars_and_tags_stream_their_schemas() {
    let text = format!("start: n (\"+\" n)*\nn: %json {INTEGER}");
    let sum = lark(&text);
    assert_eq!(documents(&sum, "12+-3+4"), ["12", "-3", "4"]);
    let tag = r#"{"type": "structural_tag", "triggers": ["<f"],
        "structures": [{"begin": "<f>", "schema": {}, "end": "</f>"}]}"#;
    let tag = Constraint::structural_tag(tag, &JsonOptions::default());
    assert_eq!(documents(&tag, r#"1 <f>"</f>"</f> 2 <f>true</f>"#), [r#""</f>""#, "true"]);
}

#[test]
fn a_marker_finishes_a_number() {
    let (number, literal) = (spec_schema(INTEGER), Constraint::literal);
    let parts = [&number, &literal("<pad>"), &number, &literal("<end>"), &number, &literal("</s>")];
    let matcher = &mut start(&Constraint::sequence(parts.map(Clone::clone)));
    let mut offsets = Vec::new();
    for marker in [SPECIAL, OTHER_STOP, STOP] {
        assert_eq!(step(matcher, "7"), ["Begin Number #", "Grow Number # 7"]);
        matcher.accept_token(marker).unwrap();
        let [event] = &matcher.take_json_events().unwrap()[..] else { panic!() };
        assert_eq!(show(event), "Finish Number # 7");
        offsets.push(event.offset);
    }
    assert!(matcher.is_stopped());
    assert_eq!(offsets, [1, 7, 13]);
}

#[test]
fn a_stop_token_may_hold_the_end_of_a_document() {
    let compiler = compiler_for(only(&["</s>", "[", "1]!", "2]!"]));
    let constraint = Constraint::sequence([spec_schema("{}"), Constraint::literal("!")]);
    let matcher = &mut start_on(&compiler, &constraint);
    matcher.set_stop_tokens([2, 3]).unwrap();
    step_token(matcher, 1);
    for (stop, expected) in [(3, "[2]"), (2, "[1]")] {
        step_token(matcher, stop);
        assert_eq!(snapshot(matcher, 0).unwrap(), expected);
        matcher.rollback(1).unwrap();
    }
}

#[test]
fn a_token_that_matches_as_text_and_whole_is_one_reading() {
    let text = format!("start: n (\"true\" | <[{}]>) n\nn: %json {INTEGER}", token("true"));
    let matcher = &mut start(&lark(&text));
    step(matcher, "1");
    assert_eq!(step_token(matcher, token("true")), ["Finish Number # 1"]);
    assert_eq!(step(matcher, "2"), ["Begin Number #", "Grow Number # 2"]);
}

#[test]
fn events_wait_until_the_text_is_surely_json() {
    let count = Constraint::sequence([spec_schema(INTEGER), Constraint::literal(" items")]);
    let either = Constraint::one_of([count, Constraint::regex("[0-9]+ in")]);
    let matcher = &mut start(&either);
    assert_eq!(step(matcher, "12 i"), NOTHING);
    assert_eq!(snapshot(matcher, 0), None);
    assert_eq!(step(matcher, "t"), ["Begin Number #", "Grow Number # 12", "Finish Number # 12"]);
    matcher.rollback(1).unwrap();
    assert_eq!(step(matcher, "n"), ["Reopen Number # 12", "Shrink Number # 12", "Remove Number #"]);
    assert_eq!(step_token(matcher, STOP), NOTHING);

    let schemas = Constraint::one_of([spec_schema("{}"), spec_schema(r#"{"type": "array"}"#)]);
    assert_eq!(step(&mut start(&schemas), "["), ["Begin Array #"]);
}

#[test]
fn at_the_stop_the_earliest_and_longest_json_wins() {
    let or_text = Constraint::one_of([Constraint::anything(), spec_schema("{}")]);
    assert_eq!(step(&mut start(&or_text), "[1]"), NOTHING);
    assert_eq!(documents(&or_text, "[1]"), ["[1]"]);
    assert_eq!(documents(&or_text, "[1] or so"), NOTHING);
    assert_eq!(documents(&spec_schema(INTEGER).repeat(2..=2), "1234"), ["123", "4"]);
    let amid =
        Constraint::sequence([Constraint::anything(), spec_schema("{}"), Constraint::anything()]);
    assert_eq!(documents(&amid, "a [[1], 2] b"), ["[[1], 2]"]);

    let answer = spec_schema(r#"{"properties": {"parameters": {}}}"#);
    let calls = ToolCalls::new([Tool::new("f", None)]).answer(answer);
    let either = calls.constraint(&ToolFormat::llama3_json(), &JsonOptions::default()).unwrap();
    let call = r#"{"name": "f", "parameters": {}}"#;
    assert_eq!(documents(&either, call), [call]);
}

/// Tries every way to cut short texts into three parts.
#[test]
fn ambiguous_templates_agree_with_a_search() {
    let patterns = [r"[12]*", r"\[?", r"2\]?"].map(|it| (Constraint::regex(it), false));
    let parts =
        [&[(spec_schema(INTEGER), true), (spec_schema("{}"), true)], &patterns[..]].concat();
    let matches = |part: &Constraint, text: &str| takes_bytes(&mut start(part), text);
    let mut ambiguous = 0;
    for number in 0..125 {
        let chosen = [number % 5, number / 5 % 5, number / 25].map(|index| &parts[index]);
        let template = Constraint::sequence(chosen.map(|(part, _)| part.clone()));
        for text in ["12", "1212", "[12]", "[[2]]", "1[2]2", "[]12]", "21[]", "[1][2]"] {
            let cuts =
                (0..=text.len()).flat_map(|b| (0..=b).map(move |a| [0..a, a..b, b..text.len()]));
            let readings = cuts.filter_map(|spans| {
                let pieces = chosen.iter().zip(spans);
                let fits = pieces.clone().all(|((part, _), span)| matches(part, &text[span]));
                let spans = pieces.filter(|((_, is_json), _)| *is_json).map(|(_, span)| span);
                fits.then(|| Vec::from_iter(spans.map(|span| (Reverse(span.start), span.end))))
            });
            let readings = BTreeSet::from_iter(readings);
            ambiguous += usize::from(readings.len() > 1);
            if let Some(best) = readings.last() {
                let expected = Vec::from_iter(best.iter().map(|(start, end)| &text[start.0..*end]));
                assert_eq!(documents(&template, text), expected, "{text} under {template:?}");
            }
        }
    }
    assert!(ambiguous > 50, "{ambiguous}");
}

#[test]
fn a_cap_in_tokens_rules_out_a_reading() {
    let short = Constraint::text_until_within("!", 2);
    let matcher = &mut start(&Constraint::one_of([short, spec_schema("{}")]));
    assert_eq!(step_token(matcher, token("[")), NOTHING);
    assert_eq!(step_token(matcher, token("[")), NOTHING);
    assert_eq!(step_token(matcher, token("[")).len(), 3);
}

#[test]
fn too_many_readings_are_an_error_that_changes_nothing() {
    let matcher = &mut start(&spec_schema(INTEGER).repeat(1..));
    assert_eq!(step(matcher, "1"), ["Begin Number #", "Grow Number # 1"]);
    matcher.accept_bytes(&[b'2'; 200]).unwrap();

    assert_eq!(matcher.take_json_events(), Err(TOO_MUCH_WORK));
    assert_eq!(matcher.json_snapshot(0), Err(TOO_MUCH_WORK));
    matcher.rollback(1).unwrap();
    assert_eq!(step_token(matcher, STOP), ["Finish Number # 1"]);
}

#[test]
fn a_constraint_without_a_schema_has_no_json() {
    for constraint in [Constraint::anything(), Constraint::regex(r"\[1\]")] {
        let matcher = &mut start(&constraint);
        assert!(!matcher.grammar().has_json());
        assert_eq!(step(matcher, "[1]"), NOTHING);
        assert_eq!(snapshot(matcher, 0), None);
    }
    assert!(start(&spec_schema("{}")).grammar().has_json());
}
