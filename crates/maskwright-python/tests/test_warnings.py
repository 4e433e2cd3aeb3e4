"""Schemas as clients send them, and the warnings that they give."""

import pickle
import warnings

import pytest
from support import COMPILER

import maskwright as mw

UNTIDY = {"type": "dict", "properties": {"a": {"maxlength": 3}}}
EXPECTED = [("reinterpreted", "/type"), ("ignored_keyword", "/properties/a/maxlength")]

# `[JsonOptions(whitespace=Indent(2)), JsonOptions.spec()]`, from a release without `lenient`.
STORED = bytes.fromhex(
    "80049507010000000000005d94288c136d61736b7772696768742e5f6f7074696f6e73948c0b4a736f6e4f707469"
    "6f6e739493942981947d94288c0e70726f70657274795f6f72646572948c0e61667465725f726571756972656494"
    "8c0f756e6465636c617265645f6b65797394898c0a776869746573706163659468018c06496e64656e7494939429"
    "81947d948c06737061636573944b0273628c076e756d62657273948c07626f756e646564948c0765736361706573"
    "948c05757375616c948c076f70656e61706994888c09646f63756d656e7473947d94756268032981947d94286806"
    "8c03616e799468088868098c03616e7994680f8c03616e799468118c03616e799468138968147d947562652e"
)


def summary(found):
    return [(warning.kind, warning.pointer) for warning in found]


def test_a_compile_warns_from_the_callers_line_each_time():
    for _ in range(2):
        with pytest.warns(mw.ConstraintWarning) as caught:
            grammar = COMPILER.compile_json_schema(UNTIDY)
        assert summary(record.message for record in caught) == summary(grammar.warnings) == EXPECTED
        assert caught[0].filename == __file__
    assert "maxLength" in grammar.warnings[1].message
    assert summary(pickle.loads(pickle.dumps(grammar.warnings))) == EXPECTED


def test_a_checker_warns_or_returns_them():
    checker = mw.GrammarChecker()
    with pytest.warns(mw.ConstraintWarning, match="/tools/0/type"):
        checker.check_request({"tools": [{"type": "web_search"}]})
    with warnings.catch_warnings(action="error"):
        assert summary(checker.warnings(mw.Constraint.json_schema(UNTIDY))) == EXPECTED
        checker.check_json_schema({"type": "object", "title": "Tidy"})
        with pytest.raises(mw.ConstraintWarning):
            checker.check_json_schema(UNTIDY)


def test_the_spec_preset_is_strict():
    with pytest.raises(mw.InvalidConstraintError):
        COMPILER.compile_json_schema(UNTIDY, mw.JsonOptions.spec())


def test_stored_options_keep_their_preset():
    options = [mw.JsonOptions(whitespace=mw.Indent(2)), mw.JsonOptions.spec()]
    assert pickle.loads(STORED) == options
    options.append(mw.JsonOptions(lenient=False))
    assert pickle.loads(pickle.dumps(options)) == options
