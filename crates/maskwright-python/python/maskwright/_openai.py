"""A message and its deltas as the dicts of OpenAI's Chat Completions, and of chat templates."""

import json
import secrets
from typing import Any

from ._native import Message, MessageDelta, ToolCall, ToolCallDelta


class OpenAIStream:
    """Turns the deltas of one message, in order, into the `delta`s of OpenAI's stream.

    A client knows that a call is whole only by its arguments being JSON, so their last brace is
    sent only once the call is complete. A custom tool's call goes as that of a function with one
    string, `input`: the chunks of OpenAI's SDK have no other type.
    """

    def __init__(self) -> None:
        self._has_begun = False
        # What is held back of the latest call's arguments.
        self._held = ""

    def delta(self, delta: MessageDelta) -> dict[str, Any]:
        """The `delta` of the next chunk. If it is empty, only a `finish_reason` is left to send.

        A stream cannot take anything back, so a delta that retracts is a `ValueError`.
        """
        if delta.retracted is not None:
            raise ValueError(
                "a rollback undid what was streamed: take deltas only of tokens that will stay"
            )
        fields: dict[str, Any] = {} if self._has_begun else {"role": "assistant"}
        self._has_begun = True
        if reasoning := delta.reasoning:
            fields["reasoning_content"] = reasoning
        if content := delta.content:
            fields["content"] = content
        for call in delta.tool_calls:
            if change := self._change(call):
                fields.setdefault("tool_calls", []).append(change)
        return fields

    def _change(self, call: ToolCallDelta) -> dict[str, Any] | None:
        name = call.name
        text = (self._held if name is None else "") + call.arguments
        self._held = "}" if text.endswith("}") and not call.is_complete else ""
        text = text.removesuffix(self._held)
        if name is None:
            return {"index": call.index, "function": {"arguments": text}} if text else None
        # Clients need the id at once, so one that follows the arguments comes too late.
        return {"index": call.index, **_function_call(call.id, name, text)}


def chat_message(message: Message) -> dict[str, Any]:
    calls = [
        _function_call(call.id, call.name, json.loads(call.arguments))
        for call in message.tool_calls
        if call.is_complete
    ]
    # Templates test for a key, and join `content` as a text.
    fields = _assistant(message.content, message.reasoning, calls)
    # The key that gpt-oss and LFM2 read. The former refuses it beside both content and calls.
    if message.reasoning and not (message.content and calls):
        fields["thinking"] = message.reasoning
    return fields


def response_message(message: Message) -> dict[str, Any]:
    calls = [_response_call(call) for call in message.tool_calls if call.is_complete]
    return _assistant(message.content or (None if calls else ""), message.reasoning, calls)


def _assistant(content: str | None, reasoning: str, calls: list[Any]) -> dict[str, Any]:
    optional = {"reasoning_content": reasoning, "tool_calls": calls}
    return {"role": "assistant", "content": content} | {
        key: value for key, value in optional.items() if value
    }


def _response_call(call: ToolCall) -> dict[str, Any]:
    if call.input is None:
        return _function_call(call.id, call.name, call.arguments)
    custom = {"name": call.name, "input": call.input}
    return {"id": call.id or _new_id(), "type": "custom", "custom": custom}


def _function_call(id: str | None, name: str, arguments: object) -> dict[str, Any]:
    function = {"name": name, "arguments": arguments}
    return {"id": id or _new_id(), "type": "function", "function": function}


def _new_id() -> str:
    # Mistral's templates refuse any length but nine.
    return secrets.token_hex(5)[:9]
