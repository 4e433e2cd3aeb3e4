"""Lark grammars against the `lark` package. `MASKWRIGHT_SCALE=10` tries ten times as many.

The judge is its Earley parser with the dynamic lexer, in which a terminal is one `re.match`.
"""

import os
import random
import re
import signal
import unicodedata
from collections import Counter

import lark
import lark_samples
import pytest
from lark_samples import LETTERS
from support import completes, tokens_in

import maskwright as mw

COUNT = 200 * int(os.environ.get("MASKWRIGHT_SCALE", "1"))

# Many of the longer tokens cross the end of a terminal, and two split a character.
WORDS = ["aa", "ab", "ba", "bb", "abc", "aab", "a" * 8, "a" * 31, "if", "IF", "ifa", "if ", " a"]
WORDS += [
    "a ",
    "a b",
    "  ",
    " \n",
    "\na",
    "a,",
    ",a",
    "a;",
    "a(",
    "))",
    "01",
    "1.",
    ".0",
    "0a",
    "é",
]
WORDS += ["/*", "*/", "*/a", "/**/", "//", "--", "#a\n", '"a', '""', '\\"', '"a"', "É", "٣", "😀"]
TOKENS = [bytes([byte]) for byte in range(256)] + [word.encode() for word in WORDS]
TOKENS += [b"a\xc3", b"\xa9a"]
STOP = len(TOKENS)
COMPILER = mw.GrammarCompiler(mw.Vocabulary([*TOKENS, b"<eos>"], stop_tokens=[STOP]))
USUAL_TOKENS = {*LETTERS.encode(), *range(256, STOP)}

# Below the bound on a run of whitespace, which `lark` does not have.
LONGEST_TEXT = 150
# Seconds of CPU time for one text. `re` takes exponential time on some nested repeats.
PATIENCE = 0.1


class Disagreement(Exception):
    pass


def compile_lark(source, options=None):
    return COMPILER.compile(mw.Constraint.grammar(source, "lark", options))


def earley(source):
    return lark.Lark(source, parser="earley", lexer="dynamic", ambiguity="forest")


def parses(parser, text):
    try:
        parser.parse(text)
    except lark.UnexpectedInput:
        return False
    except RuntimeError as error:
        # `lark` has found two parses, of which one ends in ignored text.
        if "multiple start symbol items" not in str(error):
            raise
    return True


def parses_in_time(parser, text):
    def give_up(*_):
        raise TimeoutError

    previous = signal.signal(signal.SIGVTALRM, give_up)
    signal.setitimer(signal.ITIMER_VIRTUAL, PATIENCE, PATIENCE)
    try:
        return parses(parser, text)
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, previous)


def allowed(matcher):
    mask = mw.allocate_token_bitmask(1, STOP + 1)
    matcher.fill_next_token_bitmask(mask)
    return tokens_in(mask[0])


def masks_take(grammar, text, rng):
    """The verdict of the masks on the text, split into tokens at random."""
    matcher, rest = mw.GrammarMatcher(grammar), text.encode()
    mask = mw.allocate_token_bitmask(1, STOP + 1)
    while not matcher.is_stopped():
        longer = [token for token in range(256, STOP) if rest.startswith(TOKENS[token])]
        token = rng.choice([rest[0], *longer, *longer]) if rest else STOP
        matcher.fill_next_token_bitmask(mask)
        if not int(mask[0, token // 32]) >> token % 32 & 1:
            return False
        matcher.accept_token(token)
        rest = rest[len(TOKENS[token]) :] if rest else rest
    return True


def walk(grammar, rng):
    """Takes random tokens from the masks, and then the completion."""
    matcher, text = mw.GrammarMatcher(grammar), b""
    try:
        for _ in range(rng.choice([0, 1, 2, 3, 5, 8, 12])):
            tokens = allowed(matcher)
            if not tokens:
                raise Disagreement(f"the mask is empty after {text!r}")
            if tokens == {STOP}:
                break
            usual = tokens & USUAL_TOKENS if rng.random() < 0.95 else None
            token = rng.choice(sorted(usual or tokens - {STOP}))
            text += TOKENS[token]
            matcher.accept_token(token)
        completion = matcher.completion()
        matcher.accept_bytes(completion)
    except mw.MatchError as error:
        raise Disagreement(f"a walk cannot finish {text!r}: {error}") from error
    if STOP not in allowed(matcher):
        raise Disagreement(f"a walk cannot stop after {text!r} and its completion {completion!r}")
    return (text + completion).decode()


def mutate(text, rng):
    start = rng.randint(0, len(text))
    added = rng.choice(["", "", " ", rng.choice(LETTERS), text[max(start - 1, 0) : start]])
    return text[:start] + added + text[start + rng.randint(not added, 1) :]


def texts_for(parser, walks, rng):
    deriver = lark_samples.Deriver(parser, rng)
    texts = walks + [deriver.text() for _ in range(10 if walks else 40)]
    texts += [mutate(text, rng) for text in texts]
    texts += ["".join(rng.choices(LETTERS, k=rng.randint(0, 4))) for _ in range(8)]
    # Python may know an earlier version of Unicode.
    texts = [text for text in texts if all(unicodedata.category(c) != "Cn" for c in text)]
    return sorted({text for text in texts if len(text) <= LONGEST_TEXT}, key=lambda t: (len(t), t))


def may_be_narrowed(source, text):
    """Whether the text meets one of the narrowings that docs/grammars.md lists."""
    has_other_digit = any(c.isdecimal() and not c.isascii() for c in text)
    has_far_closer = len(text) > 66 and re.search(";.*;", text)
    return (has_other_digit and r"\d" in source) or (has_far_closer and "/.{0,65};/" in source)


def check(source, rng, counts, refusals):
    try:
        parser = earley(source)
    except lark.exceptions.GrammarError:
        return
    counts["grammars"] += 1
    try:
        grammar = compile_lark(source, rng.choice([None, mw.JsonOptions.spec()]))
        counts["compiled"] += 1
    except mw.UnsatisfiableError:
        grammar = None
        counts["unsatisfiable"] += 1
    except mw.CompileError as error:
        refusals[re.sub(r"\d+", "N", str(error))] += 1
        return

    walks = [walk(grammar, rng) for _ in range(8)] if grammar else []
    for text in texts_for(parser, walks, rng):
        try:
            is_parsed = parses_in_time(parser, text)
        except TimeoutError:
            counts["too slow"] += 1
            return  # The rest are longer.
        if not grammar:
            if is_parsed:
                raise Disagreement(f"it is called unsatisfiable, but lark parses {text!r}")
            continue
        is_taken = completes(grammar, text)
        if masks_take(grammar, text, rng) != is_taken or (text in walks and not is_taken):
            raise Disagreement(f"the masks and accept_bytes differ on {text!r}")
        if is_parsed and not is_taken and not may_be_narrowed(source, text):
            raise Disagreement(f"only lark takes {text!r}")
        if is_taken and not is_parsed:
            raise Disagreement(f"only Maskwright takes {text!r}")
        counts.update(texts=1, valid=is_parsed, walks=text in walks)


def test_generated_grammars_agree_with_earley():
    counts, refusals, failures = Counter(), Counter(), []
    for seed in range(COUNT):
        rng = random.Random(seed)
        source = lark_samples.grammar(rng)
        try:
            check(source, rng, counts, refusals)
        except Disagreement as error:
            failures.append(f"Seed {seed}: {error}\n{source}")
        except BaseException as error:  # A panic is no `Exception`.
            error.add_note(f"Seed {seed}:\n{source}")
            raise
    print(dict(counts))
    for message, count in refusals.most_common():
        print(f"{count} refused: {message}")
    if failures:
        shortest = "\n".join(sorted(failures, key=len)[:10])
        pytest.fail(f"{len(failures)} grammars fail. The shortest:\n\n{shortest}", pytrace=False)
    assert counts["grammars"] > COUNT * 0.9
    assert counts["compiled"] > COUNT * 0.8 and refusals.total() < COUNT * 0.08
    assert counts["unsatisfiable"] > COUNT * 0.005 and counts["too slow"] < COUNT * 0.1
    assert counts["walks"] > COUNT * 3 and counts["texts"] > COUNT * 15
    assert counts["texts"] * 0.2 < counts["valid"] < counts["texts"] * 0.8


@pytest.mark.parametrize(
    "source",
    [
        "start: NAME NAME\nNAME: /[a-z]+/",
        'start: /a+/ "ab"',
        'start: /a|ab/ /(?<=b)c/\n%ignore " "',
        r'start: /if\b/ "a"',
    ],
)
def test_a_grammar_that_lexing_leaves_with_no_text_is_an_error(source):
    with pytest.raises(mw.UnsatisfiableError):
        compile_lark(source)


def test_only_ascii_digits_are_written():
    source = r"start: /\d+/"
    assert parses(earley(source), "1٣")
    assert completes(compile_lark(source), "13") and not completes(compile_lark(source), "1٣")


@pytest.mark.parametrize("ignored", ['" "', r"/\s+/", "WS\n%import common.WS"])
def test_only_the_default_options_bound_ignored_whitespace(ignored):
    source = f'start: "a" "b"\n%ignore {ignored}'
    bounded, unbounded = compile_lark(source), compile_lark(source, mw.JsonOptions.spec())
    for form in "{}ab", "a{}b", "ab{}":
        assert completes(bounded, form.format(" " * 200))
        assert not completes(bounded, form.format(" " * 201))
        assert completes(unbounded, form.format(" " * 1000))


def test_a_regex_whose_grouping_lark_drops_is_refused():
    source = 'start: A\nA: /a|b/ "c"'
    assert parses(earley(source), "a") and not parses(earley(source), "ac")
    with pytest.raises(mw.CompileError):
        compile_lark(source)
    assert completes(compile_lark('start: A\nA: /(a|b)/ "c"'), "ac")
