"""Checks the Lark grammars of Java, Go and SQL against labelled texts and the `lark` package.

The folder holds `NAME.lark` and `NAME.jsonl` for each, at any depth. A line of the second is
`{"valid": true, "text": "..."}`. Each verdict must be the label's, and random walks through the
masks of a real vocabulary must meet no dead end and finish texts that `lark` parses.
"""

import argparse
import json
import random
import re
import statistics
import sys
import unicodedata
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import lark
import numpy as np
from numpy.typing import NDArray

import maskwright as mw

NAMES = ["go", "java", "sql"]
TEKKEN_STOP = 2


class DeadEnd(Exception):
    pass


def main() -> int:
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("folder", type=Path)
    arguments.add_argument("tekken", type=Path, help="a tekken.json, as mistral-common has")
    arguments.add_argument("--walks", type=int, default=1000, help="for each grammar")
    options = arguments.parse_args()
    failed = False
    with ProcessPoolExecutor(2) as pool:
        run = partial(check, options.folder, options.tekken, options.walks)
        for name, (summary, failures) in zip(NAMES, pool.map(run, NAMES), strict=True):
            print(f"{name}: {summary}; {len(failures)} failures", flush=True)
            for failure in sorted(failures, key=len)[:10]:
                print(f"  {failure}", flush=True)
            failed |= bool(failures)
    return int(failed)


def check(folder: Path, tekken: Path, walks: int, name: str) -> tuple[str, list[str]]:
    """A summary of one language's checks, and their failures."""
    source = read(folder, f"{name}.lark")
    cases = [json.loads(line) for line in read(folder, f"{name}.jsonl").split("\n") if line]
    vocabulary = mw.Vocabulary.from_tekken_json(tekken.read_bytes(), stop_tokens=[TEKKEN_STOP])
    try:
        grammar = mw.GrammarCompiler(vocabulary).compile(mw.Constraint.grammar(source, "lark"))
    except mw.CompileError as error:
        return "refused", [str(error)]

    failures = [
        f"labelled {'valid' if case['valid'] else 'invalid'}: {case['text']!r}"
        for case in cases
        if takes(grammar, case["text"]) != case["valid"]
    ]
    summary = f"{len(cases) - len(failures)} of {len(cases)} verdicts"

    judge = Judge(source)
    walker = Walker(grammar, source, [case["text"] for case in cases if case["valid"]])
    parsed = 0
    for seed in range(walks):
        try:
            text = walker.walk(random.Random(seed))
        except DeadEnd as error:
            failures.append(f"walk {seed}: {error}")
            continue
        # Python may know an earlier version of Unicode, and so take fewer characters for `\w`.
        if judge.parses(text):
            parsed += 1
        elif all(unicodedata.category(character) != "Cn" for character in text):
            failures.append(f"walk {seed}: lark does not parse {text!r}")

    depth, reached = statistics.median(judge.depths or [0]), len(judge.reached & judge.rules)
    summary += f"; {parsed} of {walks} walks parse, {len(judge.depths)} of them by LALR"
    summary += f", with a median depth of {depth:.0f} and {reached} of {len(judge.rules)} rules"
    if parsed < walks * 0.95:
        failures.append("too few walks parse")
    if depth < 8 or (walks >= 1000 and reached < len(judge.rules) * 0.6):
        failures.append("the walks see too little of the grammar")
    return summary, failures


def read(folder: Path, name: str) -> str:
    paths = sorted(folder.rglob(name))
    if len(paths) != 1:
        raise SystemExit(f"{folder} must hold one {name}, and holds {len(paths)}")
    return paths[0].read_text(encoding="utf-8")


def takes(grammar: mw.CompiledGrammar, text: str) -> bool:
    matcher = mw.GrammarMatcher(grammar)
    try:
        matcher.accept_bytes(text)
    except mw.RejectedError:
        return False
    return matcher.can_stop()


class Judge:
    """Parses with LALR, which is 40 times as quick, and else with Earley.

    LALR's trees also tell how much of the grammar the texts reach.
    """

    def __init__(self, source: str) -> None:
        self.lalr = lark.Lark(source, parser="lalr")
        self.earley = lark.Lark(source, parser="earley", lexer="dynamic", ambiguity="forest")
        names = {str(rule.alias or rule.origin.name) for rule in self.lalr.rules}
        self.rules = {name for name in names if not name.startswith("_")}
        self.reached: set[str] = set()
        self.depths: list[int] = []

    def parses(self, text: str) -> bool:
        try:
            tree = self.lalr.parse(text)
        except lark.UnexpectedInput:
            return self.earley_parses(text)
        level, depth = [tree], 0
        while level:
            self.reached.update(str(node.data) for node in level)
            level = [
                each for node in level for each in node.children if isinstance(each, lark.Tree)
            ]
            depth += 1
        self.depths.append(depth)
        return True

    def earley_parses(self, text: str) -> bool:
        try:
            self.earley.parse(text)
        except lark.UnexpectedInput:
            return False
        except RuntimeError as error:
            # `lark` has found two parses, of which one ends in ignored text.
            if "multiple start symbol items" not in str(error):
                raise
        return True


class Walker:
    """Random walks that get into a grammar's structure.

    A uniform choice from a mask would write one long name or comment. So a step first picks a kind
    of token, a walk leaves free text by way of the completion, and some walks start inside a
    valid text.
    """

    def __init__(self, grammar: mw.CompiledGrammar, source: str, examples: list[str]) -> None:
        self.grammar, self.examples = grammar, examples
        vocabulary = grammar.vocabulary
        self.mask = mw.allocate_token_bitmask(1, vocabulary.logits_width)
        self.tokens = [vocabulary.token_bytes(id) or b"" for id in range(vocabulary.logits_width)]
        words = b"|".join(word.encode() for word in re.findall(r'"([A-Za-z_]{2,})"', source))
        # Few signs fit most places, but a slash fits all, as the start of a comment.
        weights = {
            rb"(?i) (%s)" % words: 6,
            rb"(?i)(%s)" % words: 1,
            rb"[!-.:-@\[-`{-~]": 6,
            rb" ?(/[*/]?|--)": 0.3,
            rb"[(\[{=,]": 3,
            rb" ?[!-.:-@\[-`{-~]{1,3}\n?": 2,
            rb" [a-z]": 3,
            rb"[0-9]": 1,
            rb"[ \t\r\n]{1,2}": 2,
            rb"(?s).+": 1,
        }
        self.kinds = [self.matching(re.compile(pattern)) for pattern in weights]
        self.weights = list(weights.values())

    def matching(self, pattern: re.Pattern[bytes]) -> NDArray[np.intp]:
        is_special = self.grammar.vocabulary.is_special
        ids = [id for id, token in enumerate(self.tokens) if pattern.fullmatch(token)]
        return np.array([id for id in ids if not is_special(id)], np.intp)

    def walk(self, rng: random.Random) -> str:
        matcher, text = mw.GrammarMatcher(self.grammar), b""
        try:
            if rng.random() < 0.4:
                text = rng.choice(self.examples)[: rng.randint(10, 250)].encode()
                matcher.accept_bytes(text)
            for _ in range(rng.randint(10, 50)):
                allowed = self.allowed(matcher)
                if not allowed.any():
                    raise DeadEnd(f"the mask is empty after {text!r}")
                token = self.choose(matcher, allowed, rng)
                if token == TEKKEN_STOP:
                    break
                text += self.tokens[token]
                matcher.accept_token(token)
            completion = matcher.completion()
            matcher.accept_bytes(completion)
        except mw.MatchError as error:
            raise DeadEnd(f"cannot finish {text!r}: {error}") from error
        if not self.allowed(matcher)[TEKKEN_STOP]:
            raise DeadEnd(f"cannot stop after {text!r} and its completion {completion!r}")
        return (text + completion).decode()

    def allowed(self, matcher: mw.GrammarMatcher) -> NDArray[np.bool_]:
        matcher.fill_next_token_bitmask(self.mask)
        return np.unpackbits(self.mask[0].view(np.uint8), bitorder="little").view(np.bool_)

    def choose(
        self, matcher: mw.GrammarMatcher, allowed: NDArray[np.bool_], rng: random.Random
    ) -> int:
        is_free_text = np.count_nonzero(allowed) > len(allowed) * 0.9
        if rng.random() < (0.6 if is_free_text else 0.1):
            token = matcher.completion_tokens()[0]
            if token != TEKKEN_STOP:
                return token
            if is_free_text:  # A line comment may end the text, so the completion stays in it.
                return self.tokens.index(b"\n")
        for kind in [*rng.choices(self.kinds, self.weights, k=8), self.kinds[-1]]:
            candidates = kind[allowed[kind]]
            if len(candidates):
                return int(candidates[rng.randrange(len(candidates))])
        return TEKKEN_STOP


if __name__ == "__main__":
    sys.exit(main())
