"""Random Lark grammars in which lexing matters, and texts that are derived from a grammar.

The alphabet is small, so that terminals overlap and run into each other. No grammar uses anything
of llguidance's own. A few are not valid Lark, and the caller asks `lark` which.
"""

# ruff: noqa: SIM905 (pieces of regex read better without quotes around each)

import re
from re import _parser

LETTERS = 'aaaabbbcifAB0011  \n_-.,;()"\\/*#é'

LITERALS = '"a" "a" "b" "ab" "aa" "ba" "abc" "if" "0" "1" "." "-" "é"'.split()
LITERALS += '"ab"i "if"i "a"i "É"i'.split()
PUNCTUATION = r'"," ";" "(" ")" "-" "." "/" "*" "\n"'.split() + ['" "']
CHARACTERS = r"a a a b b c 0 1 - é \. \n [ab] [ab] [a-c] [a-z] [01] [^a] [^\n;] . \d \w \s".split()
ASSERTIONS = r"\b \b \b \B $ (?<!a) (?<=a) (?<![a-z]) (?<=[b0]) (?<!\w) (?<!\\)".split()
ASSERTIONS += (
    r"(?!a) (?!b) (?=b) (?![a-z]) (?!\w) (?=[,;]) (?!ab) (?=a*b) (?!\s*\() (?!if\b)".split()
)
REPEATS = "+ + + * * ? ? +? *? ?? {2} {1,3} {0,2} {2,} {1,3}?".split()
LARK_REPEATS = "+ + * * ? ? ~2 ~1..3 ~0..2".split()
# Each may match the empty text, which ends a loop in `re`.
EMPTY_BODIES = "a* a? a*? a?? |a a| a?b? a*|b b|a* |ab|a (?!b)|a".split()
USUAL_REGEXES = r"""
    [a-z]+ [a-z_]\w* [ab]+ a+ \d+ \d+(\.\d+)? \d*\.\d+|\d+ 0|1\d* a|ab ab|a (a|ab)(c|bc)? if\b
    (?!if\b)[a-z]+ [a-z]+(?!\() "[^"]*" ".*?" ".*" "(\\.|[^"\\])*" ".*?(?<!\\)" \(.*?\) [^;]+ .+?;
""".split()
LARGE_COUNTS = "/a{65}/ /a{1,70}/ /[ab]{66,}/ /[a-z]{2,65}/ /a{64,67}?/ /(ab?){1,66}/".split()
LARGE_COUNTS += '"a"~65 "a"~1..66 ("a"|"b")~63..68 /[ab]{1,65}?c/ /.{0,65};/'.split()
COMMON = "CNAME CNAME WORD INT NUMBER SIGNED_NUMBER FLOAT DECIMAL ESCAPED_STRING".split()
COMMON += "LETTER DIGIT HEXDIGIT NEWLINE WS".split()
WHITESPACE = ["WS", "WS", "WS_INLINE", '" "', "/ +/", r"/\s+/", r"/[ \n]/", '"  "']
COMMENTS = r"SH_COMMENT CPP_COMMENT C_COMMENT SQL_COMMENT /#[^\n]*\n/ /#.*/ /\(\*.*?\*\)/s".split()
COMMENTS += r"/\/\*[\s\S]*?\*\// /\/\*.*\*\// /-+/ /b+/".split()
TEMPLATES = {
    "listed": (2, "listed{x, between}: x (between x)*"),
    "twice": (1, "twice{x}: x x"),
    "nested": (1, 'nested{x}: x | "(" nested{x} ")"'),
    "either": (2, "either{x, y}: x [y] | y"),
}


def grammar(rng):
    return GrammarWriter(rng).write()


class GrammarWriter:
    def __init__(self, rng):
        self.rng = rng
        self.terminals = []
        self.rules = ["start", "one", "two"][: rng.randint(1, 3)]
        # Imports, templates and terminals that only other terminals use.
        self.extras = {}

    def write(self):
        rng, lines = self.rng, []
        for name in "ABCD"[: rng.randint(2, 4)]:
            is_large = name == "B" and rng.random() < 0.15
            body = rng.choice(LARGE_COUNTS) if is_large else self.terminal(2)
            lines.append(f"{name}{rng.choice([''] * 9 + ['.2'])}: {body}")
            self.terminals.append(name)
        lines[:0] = [self.rule(index) for index in range(len(self.rules))]
        for choices, share in (WHITESPACE, 0.6), (COMMENTS, 0.35), (COMMENTS, 0.1):
            if rng.random() < share:
                ignored = rng.choice(choices)
                lines.append(f"%ignore {self.common(ignored) if ignored[0].isalpha() else ignored}")
        return "\n".join([*lines, *self.extras.values(), ""])

    def common(self, name):
        self.extras[name] = f"%import common.{name}"
        return name

    def rule(self, index):
        """The first alternative names only later rules, so that each rule has a derivation."""
        rng, later = self.rng, self.rules[index + 1 :]
        alternatives = [self.sequence(later, 1)]
        if later and later[0] not in alternatives[0]:
            alternatives[0] += f" {later[0]}"
        alternatives += [self.sequence(self.rules, 1) for _ in range(rng.choice([0, 0, 1, 1, 2]))]
        if index and rng.random() < 0.1:
            alternatives.append("")
        return f"{self.rules[index]}: {' | '.join(dict.fromkeys(alternatives))}"

    def sequence(self, rules, depth):
        count = self.rng.choice([1, 2, 2, 3] if depth else [1, 1, 2])
        return " ".join(self.item(rules, depth) for _ in range(count))

    def item(self, rules, depth):
        rng = self.rng
        kind = rng.randrange(12 if depth == 0 else 22)
        if kind < 12:
            return self.symbol(rules)
        if kind < 17:
            return self.symbol(rules) + rng.choice(LARK_REPEATS)
        if kind < 18:
            return f"[{self.sequence(rules, 0)}]"
        if kind < 20:
            alternatives = dict.fromkeys(self.sequence(rules, 0) for _ in range(rng.randint(1, 2)))
            return f"({' | '.join(alternatives)}){rng.choice(['', '', '?', '*', '+'])}"
        if kind < 21 and rng.random() < 0.2:
            return rng.choice(LITERALS) + rng.choice(["~65", "~1..66"])
        name = rng.choice(list(TEMPLATES))
        count, self.extras[name] = TEMPLATES[name]
        return f"{name}{{{', '.join(self.symbol(rules) for _ in range(count))}}}"

    def symbol(self, rules):
        rng = self.rng
        kind = rng.randrange(20 if rules else 17)
        if kind < 9:
            return rng.choice(self.terminals)
        if kind < 12:
            return rng.choice(LITERALS)
        if kind < 15:
            return rng.choice(PUNCTUATION)
        if kind < 16:
            return self.common(rng.choice(COMMON))
        return self.regex() if kind < 17 else rng.choice(rules)

    def terminal(self, depth):
        """The body of a terminal that cannot be empty."""
        rng = self.rng
        kind = rng.randrange(10 if depth == 0 else 17)
        if kind < 6:
            return self.regex(is_whole=depth == 2)
        if kind < 7:
            return self.common(rng.choice(COMMON))
        if kind < 8 and self.terminals:
            return rng.choice(self.terminals)
        if kind < 10:
            return rng.choice([*LITERALS, '"a".."c"', '"0".."9"'])
        first, second = self.terminal(depth - 1), self.terminal(0)
        if kind < 13:
            return f"({first} | {second}{rng.choice(['', ' | ' + rng.choice(LITERALS)])})"
        if kind < 14:
            return f"({first}){rng.choice(['+', '+', '~2', '~1..3'])}"
        optional = rng.choice([second, f"[{second}]", f"({second}){rng.choice(LARK_REPEATS)}"])
        if rng.random() < 0.2:
            name = f"_PART{len(self.extras)}"
            self.extras[name] = f"{name}: {optional}"
            optional = name
        return rng.choice([f"{first} {optional}", f"{optional} {first}"])

    def regex(self, is_whole=True):
        """A regex that cannot be empty. Only a whole terminal often has a `|` outside a group."""
        rng = self.rng
        if rng.random() < 0.35:
            pattern = rng.choice(USUAL_REGEXES)
        else:
            pattern = "|".join(self.branch() for _ in range(rng.choice([1, 1, 1, 2])))
        if "|" in pattern and rng.random() < (0.7 if is_whole else 0.97):
            pattern = f"(?:{pattern})"
        return f"/{pattern}/{rng.choice([''] * 10 + ['i', 's'])}"

    def branch(self):
        rng = self.rng
        parts = [self.pattern(2) for _ in range(rng.choice([0, 1, 1, 2]))]
        required = rng.choice(CHARACTERS) + rng.choice(["", "", "+", "+", "+?", "{1,2}"])
        parts.insert(rng.randint(0, len(parts)), required)
        return "".join(parts)

    def pattern(self, depth):
        rng = self.rng
        kind = rng.randrange(6 if depth == 0 else 14)
        if kind < 3:
            return rng.choice(CHARACTERS)
        if kind < 6:
            return rng.choice(CHARACTERS) + rng.choice(REPEATS)
        if kind < 9:
            return rng.choice(ASSERTIONS)
        if kind < 10:
            return f"({rng.choice(EMPTY_BODIES)}){rng.choice(REPEATS)}"
        first, second = self.pattern(depth - 1), self.pattern(0)
        body = rng.choice([first + second, f"{first}|{second}", f"{second}|{second}{first}"])
        return f"(?:{body}){rng.choice(['', rng.choice(REPEATS)])}"


class Deriver:
    """Writes texts from the rules and regexes that `lark` made of a grammar.

    It pays no heed to assertions or to where a match would end, so a text need not be valid.
    """

    def __init__(self, parser, rng):
        self.rng = rng
        self.ignored = list(parser.ignore_tokens)
        self.regexes = {t.name: _parser.parse(t.pattern.to_regexp()) for t in parser.terminals}
        self.expansions = {}
        # For each rule, an expansion that leads to terminals with no recursion.
        self.exits = {}
        for rule in parser.rules:
            names = [symbol.name for symbol in rule.expansion]
            self.expansions.setdefault(rule.origin.name, []).append(names)
        for _ in self.expansions:
            for name, expansions in self.expansions.items():
                for names in sorted(expansions, key=len):
                    if all(each in self.regexes or each in self.exits for each in names):
                        self.exits.setdefault(name, names)

    def text(self):
        rng, text = self.rng, ""
        share_of_gaps = rng.choice([0, 0.3, 0.8]) if self.ignored else 0
        for name in [*self.terminals("start", rng.randint(1, 4)), None]:
            while rng.random() < share_of_gaps:
                text += self.spell(self.regexes[rng.choice(self.ignored)])
                text += rng.choice(["", "", "", "\n"])
                if rng.random() < 0.8:
                    break
            text += self.spell(self.regexes[name]) if name else ""
        return text

    def terminals(self, name, depth):
        if name in self.regexes:
            return [name]
        names = self.rng.choice(self.expansions[name]) if depth > 0 else self.exits[name]
        return [terminal for each in names for terminal in self.terminals(each, depth - 1)]

    def spell(self, nodes):
        return "".join(self.spell_node(str(kind), value) for kind, value in nodes)

    def spell_node(self, kind, value):
        rng = self.rng
        match kind:
            case "LITERAL":
                return chr(value).swapcase() if rng.random() < 0.02 else chr(value)
            case "ANY" | "NOT_LITERAL":
                return rng.choice(LETTERS)
            case "IN":
                return rng.choice([c for c in LETTERS if is_member(c, value)] or LETTERS)
            case "BRANCH":
                return self.spell(rng.choice(value[1]))
            case "SUBPATTERN":
                return self.spell(value[-1])
            case "MAX_REPEAT" | "MIN_REPEAT":
                least, most, body = value
                count = min(most, least + rng.choice([0, 0, 1, 1, 2]))
                if 60 < most < 100 and rng.random() < 0.5:
                    count = most + rng.randint(-1, 1)
                return "".join(self.spell(body) for _ in range(count))
        return ""


def is_member(character, members):
    is_negated = found = False
    for kind, value in members:
        match str(kind):
            case "NEGATE":
                is_negated = True
            case "LITERAL":
                found |= ord(character) == value
            case "RANGE":
                found |= value[0] <= ord(character) <= value[1]
            case "CATEGORY":
                letter = str(value).rpartition("_")[2][0]
                escape = "\\" + (letter if "NOT" in str(value) else letter.lower())
                found |= re.match(escape, character) is not None
    return found != is_negated
