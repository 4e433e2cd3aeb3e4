"""A vocabulary of all bytes and a few longer tokens, and ways to look at masks."""

import numpy as np

import maskwright as mw

STOP, PAD, THINK = 256, 257, 258
WORDS = [b'{"', b'":', b'",', b'"}', b"true", b"name", b"yes", b"no"]
TOKENS = [bytes([byte]) for byte in range(256)] + [b"<eos>", b"<pad>", b"</think>", *WORDS]
WIDTH = 300
VOCABULARY = mw.Vocabulary(
    TOKENS, stop_tokens=[STOP], special_tokens=[STOP, PAD, THINK], logits_width=WIDTH
)
COMPILER = mw.GrammarCompiler(VOCABULARY)

PERSON = {
    "type": "object",
    "properties": {"name": {"type": "string"}, "age": {"type": "integer", "maximum": 120}},
    "required": ["name", "age"],
}


def regex(pattern):
    return COMPILER.compile(mw.Constraint.regex(pattern))


def matcher(pattern, **options):
    return mw.GrammarMatcher(regex(pattern), **options)


def person():
    return mw.GrammarMatcher(COMPILER.compile_json_schema(PERSON))


def tokens_in(mask):
    bits = np.unpackbits(np.asarray(mask).astype("<i4").view(np.uint8), bitorder="little")
    return set(np.flatnonzero(bits).tolist())


def allowed(matcher):
    mask = mw.allocate_token_bitmask(1, WIDTH)
    matcher.fill_next_token_bitmask(mask)
    return tokens_in(mask[0])


def completes(grammar, text):
    if isinstance(grammar, mw.Constraint):
        grammar = COMPILER.compile(grammar)
    matcher = mw.GrammarMatcher(grammar)
    try:
        matcher.accept_bytes(text)
    except mw.RejectedError:
        return False
    return matcher.can_stop()


def spell(tokens):
    return b"".join(TOKENS[token] for token in tokens)
