"""SGLang's own factory, wrappers and mask builders, driven as its scheduler drives them."""

import argparse
import json
import random

import pytest
import sentencepiece
import torch
from cases import (
    CASES,
    END_THINK,
    LACKS_A_BYTE,
    PAST_A_LIMIT,
    PERSON,
    REFUSED,
    THINK,
    mask_of,
    next_token,
    thinking_tokenizer,
    tokens_in,
)
from sglang.srt.constrained.base_grammar_backend import InvalidGrammarObject, create_grammar_backend
from sglang.srt.hf_transformers.tokenizer import get_tokenizer
from sglang.srt.parser import answer_frame
from sglang.srt.plugins import load_plugins
from sglang.srt.runtime_context import get_context
from sglang.srt.sampling.grammar_mask import build_grammar_mask, traverse_tree
from sglang.srt.server_args import ServerArgs
from sglang.srt.tokenizer.ergo_tokenizer import ErgoTokenizer
from sglang.srt.tokenizer.tiktoken_tokenizer import TiktokenTokenizer
from tokenizers import Tokenizer, decoders, models, pre_tokenizers
from transformers import PreTrainedTokenizerFast

import maskwright as mw

load_plugins()
KEYS = {"json": "json", "regex": "regex", "grammar": "ebnf", "structural_tag": "structural_tag"}
NAMES = [name for name, case in CASES.items() if case.kind in KEYS]


@pytest.fixture(scope="module")
def tokenizer(tmp_path_factory):
    return get_tokenizer(thinking_tokenizer(tmp_path_factory.mktemp("tokenizer")))


class Engine:
    def __init__(self, tokenizer, **flags):
        # The model's logits are wider than its tokenizer.
        self.tokenizer, self.width = tokenizer, tokenizer.vocab_size + 100
        stops = {tokenizer.eos_token_id}
        with get_context().override_server_args(grammar_backend="maskwright", **flags) as args:
            self.backend = create_grammar_backend(args, tokenizer, self.width, stops)
        vocabulary = mw.Vocabulary.from_tokenizer(tokenizer, logits_width=self.width)
        self.plain = mw.GrammarCompiler(vocabulary)

    def add(self, kind, text, reasoning=False, prompt=(1,)):
        key = self.backend.get_request_grammar_key(
            (KEYS[kind], text), input_ids=prompt, thinking_budget=None
        )
        grammar, is_cached = self.backend.get_cached_or_future_value(key, reasoning)
        if not is_cached:
            grammar = grammar.result()
            self.backend.set_cache(key, grammar.copy())
        return grammar

    def add_case(self, case, **more):
        plain = mw.GrammarMatcher(self.plain.compile(case.constraint()), after_prefix=True)
        return self.add(case.kind, case.text, **more), plain

    def masks(self, *grammars):
        return build_grammar_mask(list(grammars), vocab_size=self.width, device="cpu")

    def mask(self, grammar):
        return self.masks(grammar).vocab_mask[0].numpy()

    def takes(self, grammar, text):
        tokens = [*self.tokenizer.encode(text), self.tokenizer.eos_token_id]
        return grammar.copy().try_accept_tokens(tokens)


def test_the_flag():
    parser = argparse.ArgumentParser()
    ServerArgs.add_cli_args(parser)
    args = parser.parse_args(["--model-path", "any", "--grammar-backend", "maskwright"])
    assert args.grammar_backend == "maskwright"


def test_every_kind_has_the_masks_of_a_plain_matcher(tokenizer):
    engine, rng = Engine(tokenizer), random.Random(0)
    # The second of each comes from the cache.
    rows = [(*engine.add_case(CASES[name]), CASES[name], []) for name in NAMES * 2]
    assert [row[0].grammar_stats.is_cache_hit for row in rows[:: len(NAMES)]] == [False, True]
    while not all(plain.is_stopped() for _, plain, _, _ in rows):
        masks, logits = (
            engine.masks(None, *(row[0] for row in rows)),
            torch.zeros(len(rows) + 1, engine.width),
        )
        masks.apply(logits)
        assert logits[0].isfinite().all()
        for scores, (grammar, plain, _, output) in zip(logits[1:], rows, strict=True):
            assert grammar.is_terminated() == plain.is_stopped()
            if plain.is_stopped():
                assert scores.isfinite().all()
                continue
            assert scores.isfinite().nonzero().flatten().tolist() == tokens_in(mask_of(plain))
            output.append(next_token(plain, rng))
            plain.accept_token(output[-1])
            grammar.accept_token(output[-1])
            assert grammar.current_token == output[-1]
    assert all(case.judge(tokenizer.decode(output[:-1])) for _, _, case, output in rows)


def tree_masks(engine, grammar, tokens):
    """Of a root with the children 1 and 2, where 1 has 3 and 4, and 3 has 5."""
    child, sibling = torch.tensor([1, 3, -1, 5, -1, -1]), torch.tensor([-1, 2, -1, 4, -1, -1])
    masks = grammar.allocate_vocab_mask(engine.width, 6, "cpu")
    traverse_tree(child, sibling, torch.tensor(tokens), grammar, masks, engine.width)
    return masks.numpy()


@pytest.mark.parametrize("name", NAMES)
def test_draft_trees(tokenizer, name):
    engine, rng = Engine(tokenizer), random.Random(name)
    grammar, plain = engine.add_case(CASES[name])
    while not plain.is_stopped():
        paths = [[]]
        for parent in 0, 0, 1, 1, 3:
            path = paths[parent]
            is_valid = plain.validate_tokens(path) == len(path) and rng.random() < 0.8
            paths.append([*path, next_token(plain, rng, *path) if is_valid else THINK])
        masks = tree_masks(engine, grammar, [0, *(path[-1] for path in paths[1:])])
        for mask, path in zip(masks, paths, strict=True):
            if plain.validate_tokens(path) == len(path) and tokenizer.eos_token_id not in path:
                assert (mask == mask_of(plain, *path)).all()
        token = next_token(plain, rng)
        plain.accept_token(token)
        grammar.accept_token(token)


def test_trying_tokens_takes_all_or_none(tokenizer):
    grammar, [a] = Engine(tokenizer).add("regex", "a"), tokenizer.encode("a")
    stop = tokenizer.eos_token_id
    assert not grammar.try_accept_tokens([a, a]) and not grammar.try_accept_tokens([a, stop, stop])
    assert grammar.current_token is None
    assert grammar.try_accept_tokens([a, stop]) and grammar.is_terminated()
    assert not grammar.copy().is_terminated()
    grammar.rollback(2)
    assert grammar.try_accept_tokens([a])


def test_any_json(tokenizer):
    engine = Engine(tokenizer)
    grammar = engine.add("json", "$$ANY$$")
    assert engine.takes(grammar, '[1, {"a": null}]') and not engine.takes(grammar, "yes")


def test_the_constraint_starts_after_the_reasoning(tokenizer):
    engine = Engine(tokenizer, reasoning_parser="deepseek-r1")
    grammar, plain = engine.add_case(CASES["person"], reasoning=True)
    for token in *tokenizer.encode("Let me see."), END_THINK:
        assert token in tokens_in(engine.mask(grammar))
        grammar.accept_token(token)
    assert (engine.mask(grammar) == mask_of(plain)).all()
    direct, _ = engine.add_case(CASES["person"], reasoning=False)
    assert (engine.mask(direct) == mask_of(plain)).all()


def test_strict_thinking_ends_the_reasoning_in_time(tokenizer, monkeypatch):
    monkeypatch.setenv("SGLANG_MAX_THINK_TOKENS", "2")
    engine = Engine(tokenizer, reasoning_parser="deepseek-r1", enable_strict_thinking=True)
    constrained, plain = engine.add_case(CASES["person"], reasoning=True)
    for grammar in constrained, engine.backend.init_strict_reasoning_grammar(True):
        for token in tokenizer.encode("Let me"):
            assert token in tokens_in(engine.mask(grammar))
            grammar.accept_token(token)
        assert tokens_in(engine.mask(grammar)) == [END_THINK]
        grammar.accept_token(END_THINK)
    assert (engine.mask(constrained) == mask_of(plain)).all()


def tokenizer_with(ids):
    """All bytes, and these control tokens as added tokens that are not flagged as special."""
    alphabet = sorted(pre_tokenizers.ByteLevel.alphabet())
    names = dict(enumerate([*alphabet, "<eos>"])) | {id: name for name, id in ids.items()}
    vocab = {names.get(id, f"<unused{id}>"): id for id in range(max(names) + 1)}
    inner = Tokenizer(models.BPE(vocab, []))
    inner.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    inner.decoder = decoders.ByteLevel()
    inner.add_tokens([*ids])
    return PreTrainedTokenizerFast(tokenizer_object=inner, eos_token="<eos>")


@pytest.mark.parametrize(
    ("parser", "ids", "turn"),
    [
        (
            "inkling",
            answer_frame.INKLING_SPECIAL_TOKEN_IDS,
            (
                "<|message_model|><|content_thinking|>Hm.<|end_message|>"
                "<|message_model|><|content_text|>{}<|end_message|>"
            ),
        ),
        (
            "muse",
            answer_frame.MUSE_SPECIAL_TOKEN_IDS,
            " to=self<|message|>Hm.<|eom|><|start|>assistant to=user<|message|>{}",
        ),
    ],
    ids=["inkling", "muse"],
)
def test_an_answer_in_its_models_frame(parser, ids, turn):
    engine = Engine(tokenizer_with(ids), reasoning_parser=parser)
    for name, valid, wrong in [
        ("large", '{"id": 1180591620717411303424, "day": "2024-02-29"}', "{}"),
        ("phone", "(123) 456-7890", "123"),
        ("ebnf", "SELECT id FROM t;", "SELECT"),
        ("lark", "1+2", "1+"),
    ]:
        grammar = engine.add(CASES[name].kind, CASES[name].text, reasoning=True)
        assert engine.takes(grammar, turn.format(valid))
        assert not engine.takes(grammar, turn.format(wrong)) and not engine.takes(grammar, valid)
    string = engine.add("json", '{"type": "string"}', reasoning=True)
    marker = "<|end_message|>" if parser == "inkling" else "<|eom|>"
    assert engine.takes(string, turn.format('"a"'))
    assert not engine.takes(string, turn.format(f'"{marker}"'))


def test_sglangs_own_tokenizers(tmp_path):
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter([json.dumps(PERSON)]),
        model_prefix=tmp_path / "ergo",
        vocab_size=300,
        hard_vocab_limit=False,
        byte_fallback=True,
        add_dummy_prefix=False,
        pad_id=3,
    )
    file = {
        "regular_tokens": [{"bytes": [byte], "token": byte} for byte in range(256)],
        "special_tokens": [{"bytes": [*b"<|eos|>"], "token": 256}],
        "word_split": "V1",
    }
    (tmp_path / "tok.json").write_text(json.dumps(file))
    ergo = ErgoTokenizer(str(tmp_path / "ergo.model"))
    for tokenizer in ergo, TiktokenTokenizer(tmp_path / "tok.json"):
        engine = Engine(tokenizer)
        grammar = engine.add("json", json.dumps(PERSON))
        assert engine.takes(grammar, '{"name": "Zoë", "age": 3}')
        assert not engine.takes(grammar, "{}")


def test_the_flags_for_whitespace(tokenizer):
    texts = ['{"name":"Al","age":3}', '{"name": "Al", "age": 3}', '{"name":  "Al","age":3}']
    for flags, count in [
        ({}, 3),
        ({"constrained_json_max_whitespace_cnt": 1}, 2),
        ({"constrained_json_disable_any_whitespace": True}, 1),
    ]:
        engine = Engine(tokenizer, **flags)
        grammar = engine.add("json", json.dumps(PERSON))
        assert [text for text in texts if engine.takes(grammar, text)] == texts[:count]
    with pytest.raises(ValueError, match="whitespace-pattern"):
        Engine(tokenizer, constrained_json_whitespace_pattern=" ?")


@pytest.mark.parametrize(("kind", "spec", "location"), REFUSED)
def test_a_refusal_has_the_location(tokenizer, kind, spec, location):
    refusal = Engine(tokenizer).add(kind, spec)
    assert isinstance(refusal, InvalidGrammarObject) and location in refusal.error_message


@pytest.mark.parametrize(
    ("kind", "text", "cause"),
    [("json", json.dumps(PAST_A_LIMIT), "depth"), ("regex", LACKS_A_BYTE, "vocabulary")],
    ids=["limit", "byte"],
)
def test_a_mask_that_fails_ends_its_request_alone(tokenizer, kind, text, cause):
    engine = Engine(tokenizer)
    failing, (other, plain) = engine.add(kind, text), engine.add_case(CASES["person"])
    with pytest.raises(ValueError, match=cause):
        for _ in range(200):
            masks = engine.masks(failing, other).vocab_mask.numpy()
            assert (masks[1] == mask_of(plain)).all()
            token = next(id for id in tokens_in(masks[0]) if tokenizer.decode([id]).strip())
            # The walk clears the bit of a token that is refused, here also a word's highest.
            tree_masks(engine, failing, [0, token, 63, token, 63, token])
            failing.accept_token(token)
    assert (masks[0] == -1).all()


@pytest.mark.parametrize("parser", [None, "deepseek-r1"])
def test_memory_is_counted_and_a_flush_frees_it(tokenizer, parser):
    engine = Engine(tokenizer, reasoning_parser=parser)
    grammar, plain = engine.add_case(CASES["order"])
    assert 0 < engine.backend.cache_size_bytes - plain.grammar.memory_bytes < 1000
    compiler = getattr(engine.backend, "grammar_backend", engine.backend).compiler
    assert compiler.metrics().grammars.bytes > 0
    engine.backend.reset()
    assert engine.backend.cache_size_bytes == compiler.metrics().grammars.bytes == 0
    assert (engine.mask(grammar) == mask_of(plain)).all()
