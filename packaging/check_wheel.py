"""Fills one mask with the installed package."""

import maskwright as mw

vocabulary = mw.Vocabulary([b"<eos>", b"[", b"]", b"true", b"7"], stop_tokens=[0])
schema = {"type": "array", "items": {"type": "integer"}}
matcher = mw.GrammarMatcher(mw.GrammarCompiler(vocabulary).compile_json_schema(schema))
matcher.accept_token(1)
bitmask = mw.allocate_token_bitmask(1, vocabulary.logits_width)
matcher.fill_next_token_bitmask(bitmask, 0)
assert bitmask.tolist() == [[0b10100]], bitmask
print("Maskwright", mw.__version__, "masks")
