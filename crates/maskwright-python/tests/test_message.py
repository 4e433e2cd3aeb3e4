"""An output read back as a message, as deltas and as dicts."""

import json

import pytest
from support import COMPILER, STOP, THINK

import maskwright as mw

PLAN = {
    "type": "object",
    "properties": {"city": {"type": "string"}, "stay": {"type": "object"}},
    "required": ["city"],
}
TOOLS = [mw.Tool("plan", PLAN), mw.Tool("now"), mw.CustomTool("run")]
ARGUMENTS = {"city": "Tromsø}", "stay": {"days": 3}}
HERMES = f'<tool_call>{{"name": "plan", "arguments": {json.dumps(ARGUMENTS)}}}</tool_call>'
NOW = '<tool_call>{"name": "now", "arguments": {}}</tool_call>'
XML = (
    "<tool_call>\n<function=plan>\n<parameter=city>\nTromsø}\n</parameter>\n"
    '<parameter=stay>\n{"days": 3}\n</parameter>\n</function>\n</tool_call>'
)
TURNS = {
    "hermes": HERMES + NOW,
    "qwen_xml": XML + "\n<tool_call>\n<function=now>\n</function>\n</tool_call>",
    "pythonic": "[plan(city='Tromsø}', stay={'days': 3}), now()]",
}


def start(format, **options):
    return mw.GrammarMatcher(COMPILER.compile(mw.ToolCalls(TOOLS).constraint(format)), **options)


def read(format, tokens):
    return mw.GrammarMatcher.resume(start(format).grammar, tokens).message()


def deltas(matcher, tokens):
    for token in tokens:
        matcher.accept_token(token)
        yield matcher.take_message_delta()


def streamed_calls(chunks):
    """As a client adds them up."""
    calls = []
    for change in (change for chunk in chunks for change in chunk.get("tool_calls", [])):
        if change["index"] == len(calls):
            calls.append({"id": change["id"], **change["function"]})
        else:
            assert change.keys() == {"index", "function"}
            calls[change["index"]]["arguments"] += change["function"]["arguments"]
    return calls


def is_json(text):
    try:
        json.loads(text)
    except ValueError:
        return False
    return True


def test_a_message_and_its_dicts():
    message = read("qwen_3_5", [*b"<think>Hm.", THINK, *f"Sure.\n{XML}".encode(), STOP])
    assert (message.reasoning, message.content) == ("Hm.", "Sure.")
    assert message.finish_reason == "tool_calls"
    (call,) = message.tool_calls
    assert (call.name, call.id, call.input, call.is_complete) == ("plan", None, None, True)
    for fields, arguments in (message.to_chat(), ARGUMENTS), (message.to_openai(), call.arguments):
        id = fields["tool_calls"][0].pop("id")
        assert len(id) == 9 and id.isalnum()
        function = {"name": "plan", "arguments": arguments}
        assert fields == {
            "role": "assistant",
            "content": "Sure.",
            "reasoning_content": "Hm.",
            "tool_calls": [{"type": "function", "function": function}],
        }
    with pytest.raises(AttributeError):
        message.content = ""


def test_an_answer():
    message = read("hermes", [*b"Hi", STOP])
    assert message.to_chat() == message.to_openai() == {"role": "assistant", "content": "Hi"}
    assert (
        repr(message) == "Message(reasoning='', content='Hi', tool_calls=(), finish_reason='stop')"
    )


def test_a_template_finds_the_reasoning_under_either_key():
    fields = read("qwen_3", [*b"<think>Hm.", THINK, *NOW.encode(), STOP]).to_chat()
    assert fields["reasoning_content"] == fields["thinking"] == "Hm."


def test_the_models_own_id_is_kept():
    tokens = [*b"[TOOL_CALLS]now[CALL_ID]abcDEF123[ARGS]{}", STOP]
    message, stream = read("mistral_args", tokens), mw.OpenAIStream()
    chunks = map(stream.delta, deltas(start("mistral_args"), tokens))
    for calls in message.to_chat()["tool_calls"], message.to_openai()["tool_calls"]:
        assert [call["id"] for call in calls] == ["abcDEF123"]
    assert streamed_calls(chunks) == [{"id": "abcDEF123", "name": "now", "arguments": "{}"}]


def test_a_custom_tools_call():
    tokens = [*rb'<tool_call>{"name": "run", "arguments": {"input": "a\n"}}</tool_call>', STOP]
    message = read("hermes", tokens)
    assert message.tool_calls[0].input == "a\n"
    assert message.to_chat()["tool_calls"][0]["function"]["arguments"] == {"input": "a\n"}
    fields = message.to_openai()
    assert (fields["content"], fields["tool_calls"][0]["type"]) == (None, "custom")
    assert fields["tool_calls"][0]["custom"] == {"name": "run", "input": "a\n"}
    changes = [call for delta in deltas(start("hermes"), tokens) for call in delta.tool_calls]
    assert "".join(change.input or "" for change in changes) == "a\n"


@pytest.mark.parametrize("format", TURNS)
def test_at_every_cut_the_deltas_add_up_and_only_whole_calls_look_whole(format):
    matcher, stream, message, chunks = start(format), mw.OpenAIStream(), mw.Message(), []
    for delta in deltas(matcher, [*TURNS[format].encode(), STOP]):
        message += delta
        assert message == matcher.message()
        chunks.append(stream.delta(delta))
        calls, is_whole = streamed_calls(chunks), [call.is_complete for call in message.tool_calls]
        assert [is_json(call["arguments"]) for call in calls] == is_whole
        for fields in message.to_chat(), message.to_openai():
            assert len(fields.get("tool_calls", [])) == sum(is_whole)
    assert [json.loads(call["arguments"]) for call in calls] == [ARGUMENTS, {}]
    assert [call["name"] for call in calls] == ["plan", "now"] and calls[0]["id"] != calls[1]["id"]
    assert [chunk["role"] for chunk in chunks if "role" in chunk] == [chunks[0]["role"]]
    assert delta.finish_reason == "tool_calls" and not matcher.take_message_delta()


def test_a_call_that_a_budget_closed_is_in_no_dict_as_a_whole_one():
    matcher, stream = start("hermes", token_budget=70), mw.OpenAIStream()
    matcher.accept_tokens(list(b'<tool_call>{"name":"plan","arguments":{"city":"'))
    while matcher.allows_token(ord("a")):
        matcher.accept_token(ord("a"))
    (call,) = streamed_calls(map(stream.delta, deltas(matcher, matcher.completion_tokens())))
    message = matcher.message()
    assert matcher.is_stopped() and message.finish_reason == "length"
    assert call["arguments"].startswith('{"city":"a') and not is_json(call["arguments"])
    assert message.to_chat() == message.to_openai() == {"role": "assistant", "content": ""}


def test_reasoning_and_content_are_streamed():
    tokens = [*"<think>Øh".encode(), THINK, *b"Hi", STOP]
    chunks = filter(None, map(mw.OpenAIStream().delta, deltas(start("qwen_3"), tokens)))
    assert list(chunks) == [
        {"role": "assistant"},
        {"reasoning_content": "Ø"},
        {"reasoning_content": "h"},
        {"content": "H"},
        {"content": "i"},
    ]


def test_a_rollback_is_retracted_which_no_stream_can_do():
    matcher = start("hermes")
    message = sum(deltas(matcher, b"Hi" + NOW.encode()), mw.Message())
    matcher.rollback(len(NOW) + 1)
    delta = matcher.clone().take_message_delta()
    assert (delta.retracted.content, delta.retracted.tool_calls[0].name) == ("i", "now")
    assert message + delta == matcher.message() == read("hermes", list(b"H")) != message
    with pytest.raises(ValueError, match="rollback"):
        mw.OpenAIStream().delta(delta)
