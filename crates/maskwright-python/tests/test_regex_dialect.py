"""Regexes against Python's own `re`. `MASKWRIGHT_SCALE=10` tries ten times as many."""

# ruff: noqa: SIM905 (pieces of regex read better without quotes around each)

import os
import random
import re
import sys
import unicodedata

import pytest
from support import COMPILER, STOP, allowed, completes, tokens_in

import maskwright as mw

pytestmark = pytest.mark.filterwarnings("ignore:Possible (nested )?set:FutureWarning")

COUNT = 1000 * int(os.environ.get("MASKWRIGHT_SCALE", "1"))

LETTERS = "aaabbAB11_ \n\n\r\x1c-<>[]{},&~#^\\éÉ²٣\u0301ıİiK\u212a😀"
ATOMS = [*"aaabbA1_ \n-<>]{},&~#éi😀K.", "", "(?#a\\))"]
ATOMS += r"\< \> \[ \# \é \n \\ \x41 \141 \0 \u00e9 \U0001F600 \d \D \w \W \s \S".split()
MEMBERS = [*"ab1 [^#&é.", "&&", "~~", "||", "a-z", "A-é", "+--", "ı-ſ"]
MEMBERS += r"\] \- \b \n \1 \d \D \w \W \s \S".split()
ASSERTIONS = r"^ $ $ \A \Z \b \B".split()
REPEATS = "* + ? *? +? ?? {2} {,2} {1,} {,} {0} {1,3} {2,20}".split()
OPENERS = "( ( (?: (?P<n> (?= (?! (?<= (?<! (?i: (?s: (?m: (?x: (?a: (?u: (?-i: (?ai: (?-x:".split()
FLAGS = ["", "", "", "", "(?i)", "(?s)", "(?m)", "(?x)", "(?a)", "(?ims)", "(?x) (?a)"]
SIGNS = [*"[[[]]]((()))\\\\\\^^--{{}},,||??**+$.# \naabb1207:=!<>&~dswZAx", "(?", "[^", "(?x)"]

# What the manual says is refused, and what it reads beyond Python's syntax.
REFUSED = re.compile("backreference|atomic|conditional|possessive")
SET_OPERATION = re.compile(r"\[.*((&&|--|~~)\[|\](&&|--|~~)).*\]", re.DOTALL)


def well_formed(rng, depth):
    kind = rng.randrange(12 if depth == 0 else 40)
    if kind < 1:
        return rng.choice(ASSERTIONS)
    if kind < 8:
        return rng.choice(ATOMS)
    if kind < 11:
        members = "".join(rng.choices(MEMBERS, k=rng.randint(1, 3)))
        return rng.choice(["[", "[", "[^", "[]", "[-"]) + members + rng.choice(["]", "]", "-]"])
    if kind < 12:
        return rng.choice(ATOMS) + rng.choice(["*+", "++", "?+", "{1,2}+"])
    parts = [well_formed(rng, depth - 1) for _ in range(rng.randint(2, 3))]
    if kind < 22:
        return "".join(parts)
    if kind < 26:
        return f"({'|'.join(parts)})"
    if kind < 33:
        return f"(?:{parts[0]}){rng.choice(REPEATS)}"
    return f"{rng.choice(OPENERS)}{parts[0]}){parts[1]}"


def tidy_pattern(rng):
    return rng.choice(FLAGS) + well_formed(rng, 3)


def scrambled_pattern(rng):
    return "".join(rng.choices(SIGNS, k=rng.randint(1, 9)))


def walk(grammar, letters, rng):
    """A text made of the letters that the grammar takes, and else of any bytes that it does."""
    matcher, text = mw.GrammarMatcher(grammar), b""
    while len(text) < 8 and not (matcher.can_stop() and rng.random() < 0.3):
        tokens = allowed(matcher)
        steps = [step for step in letters if step[0] in tokens]
        steps = steps or [bytes([token]) for token in sorted(tokens) if token < STOP]
        if not steps:
            break
        step = rng.choice(steps)
        try:
            matcher.accept_bytes(step)
        except mw.RejectedError:
            step = step[:1]
            matcher.accept_bytes(step)
        text += step
    return text.decode(errors="ignore")


def texts_for(pattern, grammar, rng):
    letters = LETTERS + pattern
    steps = [letter.encode() for letter in letters] + [bytes([byte]) for byte in range(0x80, 0xC0)]
    texts = [walk(grammar, steps, rng) for _ in range(4)] if grammar else []
    for text in texts * 4:
        start = rng.randint(0, len(text))
        added = rng.choice(["", rng.choice(letters), rng.choice(letters)])
        texts.append(text[:start] + added + text[start + rng.randint(0, 1) :])
    texts += ["".join(rng.choices(letters, k=rng.randint(0, 3))) for _ in range(20)]
    # Python may know an earlier version of Unicode, and 3.14 lets `\B` match the empty text.
    texts = [text for text in texts if all(unicodedata.category(c) != "Cn" for c in text)]
    return {text for text in [pattern[:8], *texts] if text or sys.version_info < (3, 14)}


@pytest.mark.parametrize("generate", [tidy_pattern, scrambled_pattern])
def test_generated_regexes_agree_with_fullmatch(generate):
    patterns = refused = matches = total = narrowed = 0
    for seed in range(COUNT):
        rng = random.Random(seed)
        pattern = generate(rng)
        try:
            oracle = re.compile(pattern)
        except re.error:
            continue
        if SET_OPERATION.search(pattern):
            continue
        patterns += 1
        try:
            grammar = COMPILER.compile(mw.Constraint.regex(pattern))
        except mw.UnsatisfiableError:
            grammar = None
        except mw.CompileError as error:
            assert REFUSED.search(str(error)), (pattern, error)
            refused += 1
            continue
        for text in texts_for(pattern, grammar, rng):
            is_match = oracle.fullmatch(text) is not None
            is_taken = grammar is not None and completes(grammar, text.encode())
            has_other_digit = any(c.isdecimal() and not c.isascii() for c in text)
            if is_match and not is_taken and has_other_digit and r"\d" in pattern.lower():
                narrowed += 1
            else:
                assert is_taken == is_match, (pattern, text)
            matches, total = matches + is_taken, total + 1
    print(f"{patterns} patterns, {refused} refused; {total} texts, {matches} taken, {narrowed} \\d")
    assert patterns > COUNT / 5 and refused < patterns / 20
    assert total / 50 < matches < total * 0.9


def check_characters(characters, patterns):
    """Each character is a token, so one mask holds a pattern's verdict on them all."""
    stop = len(characters)
    vocabulary = mw.Vocabulary([c.encode() for c in characters] + [b"<eos>"], stop_tokens=[stop])
    compiler, mask = mw.GrammarCompiler(vocabulary), mw.allocate_token_bitmask(1, stop + 1)
    for pattern in patterns:
        matcher = mw.GrammarMatcher(compiler.compile(mw.Constraint.regex(pattern)))
        matcher.fill_next_token_bitmask(mask)
        taken = {characters[token] for token in tokens_in(mask[0])}
        assert taken == set(re.findall(pattern, characters)), pattern


@pytest.fixture(scope="module")
def assigned():
    characters = map(chr, range(sys.maxunicode + 1))
    return "".join(c for c in characters if unicodedata.category(c) not in ("Cn", "Co", "Cs"))


def test_classes_hold_the_characters_that_pythons_do(assigned):
    classes = [r"\w", r"\W", r"\s", r"\S", r"\D", r"[^\W\d]", ".", "[a-z]", "[^k]"]
    check_characters(assigned, [flag + one for flag in ["", "(?i)", "(?ai)"] for one in classes])


def test_case_folds_as_in_python(assigned):
    cased = "".join(c for c in assigned if c.lower() != c or c.upper() != c)
    check_characters(cased, [f"(?i){c}" for c in cased])
