"""vLLM's own front-end check and manager, driven as its scheduler drives them."""

import json
import random
import re
import shutil
import time
from importlib import resources

import pytest
from cases import (
    CASES,
    END_THINK,
    LACKS_A_BYTE,
    MODEL,
    PAST_A_LIMIT,
    PERSON,
    REFUSED,
    THINK,
    mask_of,
    next_token,
    thinking_tokenizer,
    tokens_in,
)
from mistral_common.tokens.tokenizers.tekken import Tekkenizer
from vllm.config import (
    DeviceConfig,
    ModelConfig,
    SchedulerConfig,
    SpeculativeConfig,
    StructuredOutputsConfig,
    VllmConfig,
)
from vllm.entrypoints.openai.chat_completion.protocol import ChatCompletionRequest
from vllm.exceptions import VLLMValidationError
from vllm.plugins import load_general_plugins
from vllm.sampling_params import SamplingParams, StructuredOutputsParams
from vllm.tokenizers.mistral import MistralTokenizer
from vllm.tool_parsers import ToolParserManager
from vllm.v1.request import Request
from vllm.v1.structured_output import StructuredOutputManager
from vllm.v1.structured_output.backend_types import StructuredOutputOptions

import maskwright as mw
from maskwright.vllm import Backend, _patches

load_general_plugins()
DRAFT = 3


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return ModelConfig(MODEL, tokenizer=thinking_tokenizer(tmp_path_factory.mktemp("tokenizer")))


class Engine:
    def __init__(self, model, backend="maskwright", draft=0, **flags):
        ngram = SpeculativeConfig(model="[ngram]", num_speculative_tokens=draft) if draft else None
        self.config = VllmConfig(
            model_config=model,
            device_config=DeviceConfig(device="cpu"),
            scheduler_config=SchedulerConfig.default_factory(max_num_seqs=256),
            structured_outputs_config=StructuredOutputsConfig(backend=backend, **flags),
            speculative_config=ngram,
        )
        self.manager = StructuredOutputManager(self.config)
        self.tokenizer = self.manager.tokenizer
        self.plain = mw.GrammarCompiler(mw.Vocabulary.from_tokenizer(self.tokenizer))
        self.requests = {}

    def add(self, stop_token_ids=None, prompt=(1,), **constraint):
        structured = StructuredOutputsParams(**constraint)
        params = SamplingParams(structured_outputs=structured, stop_token_ids=stop_token_ids)
        flags = self.config.structured_outputs_config
        params.verify(self.config.model_config, None, flags, self.tokenizer)
        params.update_from_generation_config({}, self.tokenizer.eos_token_id)
        request = Request(str(len(self.requests)), [*prompt], params, None)
        self.requests[request.request_id] = request
        self.manager.grammar_init(request)
        while request.structured_output_request.grammar is None:
            time.sleep(0.001)
        return request

    def add_case(self, case, **more):
        spec = case.text if case.kind == "structural_tag" else case.spec
        plain = mw.GrammarMatcher(self.plain.compile(case.constraint()), after_prefix=True)
        return self.add(**{case.kind: spec}, **more), plain

    def masks(self, *requests, drafts=None):
        ids = [request.request_id for request in requests]
        return self.manager.grammar_bitmask(self.requests, ids, drafts or {})

    def accept(self, request, tokens):
        request.append_output_token_ids(tokens)
        return self.manager.accept_tokens(request, tokens)

    def takes(self, request, text):
        tokens = [*self.tokenizer.encode(text), self.tokenizer.eos_token_id]
        return request.structured_output_request.grammar.validate_tokens(tokens) == tokens


# Above 128 requests, the manager fills rows from several threads.
@pytest.mark.parametrize("copies", [1, 16])
def test_every_kind_has_the_masks_of_a_plain_matcher(model, copies):
    engine, rng = Engine(model), random.Random(copies)
    live = [(*engine.add_case(case), case) for case in [*CASES.values()] * copies]
    while live:
        masks = engine.masks(*(request for request, _, _ in live))
        for mask, (request, plain, case) in zip(masks, live, strict=True):
            assert (mask == mask_of(plain)).all()
            token = next_token(plain, rng)
            plain.accept_token(token)
            assert engine.accept(request, [token])
            assert request.structured_output_request.grammar.is_terminated() == plain.is_stopped()
            if plain.is_stopped():
                assert case.judge(engine.tokenizer.decode(request.output_token_ids[:-1]))
        live = [each for each in live if not each[1].is_stopped()]


@pytest.mark.parametrize("name", CASES)
def test_drafts_that_are_right_wrong_or_padded(model, name):
    engine, rng = Engine(model, draft=DRAFT), random.Random(name)
    request, plain = engine.add_case(CASES[name])
    while not plain.is_stopped():
        valid = []
        while len(valid) < rng.randrange(DRAFT + 1) and engine.tokenizer.eos_token_id not in valid:
            valid.append(next_token(plain, rng, *valid))
        # Only from 0.34 on does the scheduler keep a wrong token.
        wrong = [THINK] * (hasattr(engine.manager, "trim_spec_tokens") and rng.random() < 0.5)
        draft = [*valid, *wrong, *[-1] * DRAFT][:DRAFT]
        masks = engine.masks(request, drafts={request.request_id: draft})
        open_rows = len(valid) + (engine.tokenizer.eos_token_id not in valid)
        for row in range(open_rows):
            assert (masks[row] == mask_of(plain, *valid[:row])).all()
        taken = valid[: rng.randrange(open_rows)]
        taken.append(next_token(plain, rng, *taken))
        plain.accept_tokens(taken)
        assert engine.accept(request, taken)
    assert CASES[name].judge(engine.tokenizer.decode(request.output_token_ids[:-1]))


def test_the_constraint_starts_after_the_reasoning(model):
    engine = Engine(model, reasoning_parser="deepseek_r1")
    request, plain = engine.add_case(CASES["person"], prompt=[1, THINK])
    for token in *engine.tokenizer.encode("Let me see."), END_THINK:
        assert token in tokens_in(engine.masks(request)[0])
        assert engine.accept(request, [token])
    assert (engine.masks(request)[0] == mask_of(plain)).all()


def test_a_requests_own_stop_token_cannot_cut_its_answer(model):
    engine = Engine(model)
    [a], [b] = map(engine.tokenizer.encode, "ab")
    request = engine.add(regex="[ab]", stop_token_ids=[b])
    assert tokens_in(engine.masks(request)[0]) == [a]
    assert engine.accept(request, [a])
    assert tokens_in(engine.masks(request)[0]) == [engine.tokenizer.eos_token_id, b]


@pytest.mark.parametrize("by_server", [True, False])
@pytest.mark.parametrize(
    ("flag", "text"),
    [
        ("disable_any_whitespace", '{"name": "Al", "age": 3}'),
        ("disable_additional_properties", '{"name":"Al","age":3,"more":1}'),
    ],
)
def test_a_flag_of_the_server_or_of_the_request(model, monkeypatch, flag, text, by_server):
    monkeypatch.setenv("MASKWRIGHT_CONFIG", '{"json": {"undeclared_keys": true}}')
    free = Engine(model)
    assert free.takes(free.add(json=PERSON), text)
    engine = Engine(model, **{flag: by_server})
    request = engine.add(json=PERSON, **{flag: not by_server})
    assert not engine.takes(request, text) and engine.takes(request, '{"name":"Al","age":3}')


@pytest.mark.parametrize(("kind", "spec", "location"), REFUSED)
def test_the_front_end_refuses_with_the_location(model, kind, spec, location):
    with pytest.raises(VLLMValidationError) as refusal:
        Engine(model).add(**{kind: spec})
    assert location in str(refusal.value)


@pytest.mark.parametrize(
    "constraint",
    [
        {"choice": []},
        {"json_object": False},
        {"json": " "},
        {"grammar": ""},
        {"structural_tag": ""},
        {"regex": "\ud800"},
        {"json": {"const": float("nan")}},
        {"json": PERSON, "whitespace_pattern": " ?"},
    ],
    ids=ascii,
)
def test_the_front_end_refuses_what_asks_for_nothing_or_cannot_be_read(model, constraint):
    with pytest.raises(VLLMValidationError, match="Invalid structured outputs"):
        Engine(model).add(**constraint)


@pytest.mark.parametrize("draft", [0, DRAFT])
@pytest.mark.parametrize("constraint", [{"json": PAST_A_LIMIT}, {"regex": LACKS_A_BYTE}], ids=len)
def test_a_mask_that_fails_ends_its_request_alone(model, constraint, draft):
    engine = Engine(model, draft=draft)
    failing, (other, plain) = engine.add(**constraint), engine.add_case(CASES["person"])
    drafts = {request.request_id: [-1] * draft for request in (failing, other)}
    for _ in range(200):
        masks = engine.masks(failing, other, drafts=drafts)
        assert (masks[draft + 1] == mask_of(plain)).all()
        visible = [id for id in tokens_in(masks[0])[:200] if engine.tokenizer.decode([id]).strip()]
        if not engine.accept(failing, visible[:1]):
            break
    assert (masks[0] == -1).all()


def test_a_request_that_names_another_backend_is_still_ours(model):
    engine = Engine(model)
    params = SamplingParams(structured_outputs=StructuredOutputsParams(regex="a"))
    params.structured_outputs._backend = "xgrammar"
    request = Request("id", [1], params, None)
    engine.manager.grammar_init(request)
    while (grammar := request.structured_output_request.grammar) is None:
        time.sleep(0.001)
    assert type(grammar).__module__.startswith("maskwright")


def test_it_changes_nothing_unless_it_is_chosen(model):
    for backend in "auto", "xgrammar", "guidance":
        grammar = Engine(model, backend).add(json=PERSON).structured_output_request.grammar
        assert type(grammar).__module__.startswith("vllm.")
    with pytest.raises(ValueError, match="only supported"):
        StructuredOutputsConfig(backend="outlines", disable_any_whitespace=True)
    with pytest.raises(ValueError, match="maskwright"):
        StructuredOutputsConfig(backend="maskwrite")


def test_choosing_it_where_it_does_not_fit_is_an_error(monkeypatch):
    monkeypatch.setattr(StructuredOutputManager, "__init__", lambda self, other: None)
    monkeypatch.setattr(_patches, "_patch_engine", _patches._patch_engine.__wrapped__)
    _patches.register()
    StructuredOutputsConfig(backend="xgrammar")
    with pytest.raises(ValueError, match=r"does not fit 0\.3.*__init__ has other parameters"):
        StructuredOutputsConfig(backend="maskwright")


def mistral(folder, file, name):
    shutil.copy(resources.files("mistral_common") / "data" / file, folder / name)
    return MistralTokenizer.from_pretrained(str(folder))


@pytest.mark.parametrize(
    ("file", "name"),
    [
        ("tekken_240911.json", "tekken.json"),
        ("mistral_instruct_tokenizer_241114.model.v7", "tokenizer.model.v7"),
    ],
)
def test_what_a_mistral_tokenizer_decodes_after_a_prompt_is_valid(tmp_path, file, name):
    tokenizer, rng = mistral(tmp_path, file, name), random.Random(0)
    config = VllmConfig(device_config=DeviceConfig(device="cpu"))
    backend = Backend(config, tokenizer, tokenizer.vocab_size)
    plain = mw.GrammarCompiler(mw.Vocabulary.from_tokenizer(tokenizer))
    bitmask, prompt = backend.allocate_token_bitmask(1), tokenizer.encode("Say:")
    for case in CASES.values():
        grammar = backend.compile_grammar(StructuredOutputOptions[case.kind.upper()], case.text)
        matcher, output = mw.GrammarMatcher(plain.compile(case.constraint()), after_prefix=True), []
        while not grammar.is_terminated():
            grammar.fill_bitmask(bitmask, 0)
            assert (bitmask[0].numpy() == mask_of(matcher)).all()
            output.append(next_token(matcher, rng))
            matcher.accept_token(output[-1])
            assert grammar.accept_tokens("id", output[-1:])
        text = tokenizer.decode(prompt + output, skip_special_tokens=True)
        assert case.judge(text.removeprefix("Say:"))


@pytest.fixture(scope="module", params=[[], ["[THINK]", "[/THINK]"]], ids=["plain", "thinking"])
def mistral_with_grammars(request, tmp_path_factory):
    """Tekken as from version 13 on, for which vLLM has `mistral_common` write a Lark grammar."""
    tekken = json.loads(
        (resources.files("mistral_common") / "data/tekken_240911.json").read_bytes()
    )
    names = [token["token_str"] for token in Tekkenizer.DEPRECATED_SPECIAL_TOKENS]
    tekken["special_tokens"] = [
        {"rank": rank, "token_str": name, "is_control": True}
        for rank, name in enumerate([*names, "[ARGS]", "[CALL_ID]", *request.param])
    ]
    tekken["config"]["version"] = "v13"
    tekken.pop("multimodal", None)
    folder = tmp_path_factory.mktemp("tekken")
    (folder / "tekken.json").write_text(json.dumps(tekken))
    tokenizer = MistralTokenizer.from_pretrained(str(folder))
    config = VllmConfig(device_config=DeviceConfig(device="cpu"))
    return tokenizer, Backend(config, tokenizer, tokenizer.vocab_size), bool(request.param)


CALL = '[TOOL_CALLS]greet[ARGS]{"name": "Al", "age": 3}'
ANSWER = {"type": "json_schema", "json_schema": {"name": "n", "schema": {"type": "array"}}}


@pytest.mark.parametrize(
    ("fields", "valid", "invalid"),
    [
        ({}, ["A long answer.\n" * 300, CALL, CALL * 2], [CALL.replace("3", "0"), "[INST]"]),
        ({"tool_choice": "required"}, [CALL], ["Hello.", CALL.replace("greet", "wave")]),
        ({"tool_choice": "none"}, ["Hello."], [CALL]),
        ({"response_format": ANSWER, "tool_choice": "none"}, ["[1]"], ["Hello."]),
    ],
    ids=["auto", "required", "none", "answer"],
)
def test_the_grammars_of_mistrals_tool_parser(mistral_with_grammars, fields, valid, invalid):
    tokenizer, backend, thinks = mistral_with_grammars
    tool = {"type": "function", "function": {"name": "greet", "parameters": PERSON, "strict": True}}
    body = {"model": "any", "messages": [{"role": "user", "content": "Hi"}], "tools": [tool]}
    parser = ToolParserManager.get_tool_parser("mistral")(tokenizer)
    lark = parser.adjust_request(ChatCompletionRequest(**body | fields)).structured_outputs.grammar
    tekken, bitmask = tokenizer.tokenizer, backend.allocate_token_bitmask(1)

    def takes(text):
        grammar, tokens = backend.compile_grammar(StructuredOutputOptions.GRAMMAR, lark), []
        for index, part in enumerate(re.split(r"(\[/?[A-Z_]+\])", text)):
            is_marker = index % 2
            tokens += (
                [tekken.get_special_token(part)] if is_marker else tekken.encode(part, False, False)
            )
        for token in *tokens, tokenizer.eos_token_id:
            grammar.fill_bitmask(bitmask, 0)
            is_allowed = bool(bitmask[0, token // 32] >> token % 32 & 1)
            assert grammar.accept_tokens("id", [token]) == is_allowed
            if not is_allowed:
                return False
        return True

    if thinks and "response_format" not in fields:
        valid = [*valid, f"[THINK]Hm.[/THINK]{valid[-1]}"]
    assert [text for text in valid + invalid if takes(text)] == valid
