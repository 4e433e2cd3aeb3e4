//! Custom tools, which take one text.

use maskwright::{GrammarMatcher, JsonOptions, Message, Tool, ToolCalls, ToolFormat};

use crate::support::compiler_with_special;

#[test]
fn the_input_is_read_back_unescaped_and_taken_back_by_a_rollback() {
    let tools = ToolCalls::new([Tool::custom("run", None), Tool::new("now", None)]);
    let calls = tools.constraint(&ToolFormat::hermes(), &JsonOptions::default()).unwrap();
    let mut matcher = GrammarMatcher::new(&compiler_with_special(&[]).compile(&calls).unwrap());
    let text = r#"<tool_call>{"name": "run", "arguments": {"input": "say \"é\"\n"}}</tool_call>
<tool_call>{"name": "now", "arguments": {}}</tool_call>"#;
    let mut sum = Message::default();
    for byte in text.bytes() {
        matcher.accept_bytes(&[byte]).unwrap();
        sum.apply(&matcher.take_message_delta().unwrap());
    }
    assert_eq!(sum, matcher.message().unwrap());
    assert_eq!(sum.tool_calls[0].arguments, r#"{"input": "say \"é\"\n"}"#);
    assert_eq!(sum.tool_calls[0].input.as_deref(), Some("say \"é\"\n"));
    assert_eq!(sum.tool_calls[1].input, None);

    matcher.rollback(text.len() - text.find('é').unwrap()).unwrap();
    sum.apply(&matcher.take_message_delta().unwrap());
    assert_eq!(sum, matcher.message().unwrap());
    assert_eq!(sum.tool_calls[0].input.as_deref(), Some("say \""));
}
