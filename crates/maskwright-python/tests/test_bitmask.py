"""Filling the caller's arrays, and applying them."""

from contextlib import nullcontext

import numpy as np
import pytest
import torch
from support import COMPILER, STOP, WIDTH, matcher, tokens_in

import maskwright as mw

A, B = b"ab"
WORDS = 10
FILLS = [
    lambda masks: matcher("a").fill_next_token_bitmask(masks),
    lambda masks: matcher("a").fill_draft_bitmasks([], masks),
    lambda masks: COMPILER.fill_next_token_bitmasks([matcher("a")], masks),
]


def ones(*shape, dtype=np.int32):
    return np.ones(shape, dtype)


def read_only(array):
    array.flags.writeable = False
    return array


@pytest.mark.parametrize("kind", [np.asarray, torch.from_numpy])
def test_a_fill_writes_all_of_its_row_and_no_other(kind):
    masks = kind(np.full((3, WORDS + 2), -1, np.int32))
    matcher("a?").fill_next_token_bitmask(masks, 1)
    assert tokens_in(masks[1]) == {A, STOP}
    assert (masks[0] == -1).all() and (masks[2] == -1).all()
    matcher("b").fill_next_token_bitmask(masks[2])
    assert tokens_in(masks[2]) == {B}


@pytest.mark.parametrize("fill", FILLS)
@pytest.mark.parametrize(
    ("masks", "kind", "message"),
    [
        (ones(2, WORDS, dtype=np.int64), TypeError, "int32, not int64"),
        (ones(2, WORDS, dtype=np.float32), TypeError, "int32, not float32"),
        (ones(2, WORDS, dtype=np.dtype(np.int32).newbyteorder()), TypeError, "int32, not .i4"),
        (torch.ones(2, WORDS), TypeError, "int32, not torch.float32"),
        (ones(2, WORDS - 1), ValueError, "10 are needed"),
        (ones(2, 0), ValueError, "10 are needed"),
        (ones(0, WORDS), IndexError, "bitmask has 0"),
        (ones(1, 2, WORDS), ValueError, "one or two dimensions"),
        (ones(2, 2 * WORDS)[:, ::2], ValueError, "contiguous"),
        (ones(2, WORDS)[::-1], ValueError, "contiguous"),
        (ones(WORDS, 2).T, ValueError, "contiguous"),
        (torch.ones(WORDS, dtype=torch.int32).expand(2, -1), ValueError, "contiguous"),
        (read_only(ones(2, WORDS)), ValueError, "writable"),
        (
            np.frombuffer(bytearray(b"\0" + b"\1\0\0\0" * WORDS), "<i4", offset=1),
            ValueError,
            "aligned",
        ),
    ],
)
def test_a_wrong_array_is_refused_untouched(fill, masks, kind, message):
    with pytest.raises(kind, match=message):
        fill(masks)
    assert (masks == 1).all()


@pytest.mark.parametrize("fill", FILLS)
@pytest.mark.parametrize(
    "masks", [None, [[0] * WORDS], torch.empty(1, WORDS, dtype=torch.int32, device="meta")]
)
def test_only_memory_of_the_cpu_is_filled(fill, masks):
    with pytest.raises(TypeError, match="NumPy array or a CPU tensor"):
        fill(masks)


@pytest.mark.parametrize("index", [-1, 2])
def test_a_row_that_is_not_there(index):
    with pytest.raises(IndexError):
        matcher("a").fill_next_token_bitmask(ones(2, WORDS), index)


@pytest.mark.parametrize("rows", [0, 3, 400])
def test_a_batch(rows):
    matchers = [None if row == 1 else matcher("ab"[row % 2]) for row in range(rows)]
    masks = torch.ones(rows + 1, WORDS, dtype=torch.int32)
    COMPILER.fill_next_token_bitmasks(matchers, masks)
    expected = [set(range(32 * WORDS)) if row == 1 else {b"ab"[row % 2]} for row in range(rows)]
    assert [tokens_in(mask) for mask in masks[:rows]] == expected
    assert (masks[rows] == 1).all()


def test_a_row_that_fails_spares_the_others():
    compiler = mw.GrammarCompiler(mw.Vocabulary([b"a", b""], stop_tokens=1))
    good, stuck = (
        mw.GrammarMatcher(compiler.compile(mw.Constraint.literal(text))) for text in "ab"
    )
    masks = mw.allocate_token_bitmask(3, 2)
    with pytest.raises(mw.BatchError, match="row 1") as raised:
        compiler.fill_next_token_bitmasks([None, stuck, good], masks)
    assert list(raised.value.errors) == [1]
    assert "no token for any byte" in str(raised.value.errors[1])
    assert tokens_in(masks[2]) == {0}


def test_a_matcher_has_one_row():
    twice, masks = matcher("a"), ones(2, WORDS)
    with pytest.raises(RuntimeError, match="another row"):
        COMPILER.fill_next_token_bitmasks([twice, twice], masks)
    assert (masks == 1).all() and twice.allows_token(A)


def random_masks(rows):
    return np.random.default_rng(0).integers(-(2**31), 2**31, (rows, WORDS), dtype=np.int32)


def masked(logits, masks):
    expected = torch.full_like(logits, -torch.inf)
    for row, mask in enumerate(masks[: len(logits)]):
        kept = [token for token in tokens_in(mask) if token < logits.shape[1]]
        expected[row, kept] = logits[row, kept]
    return expected


@pytest.mark.parametrize("width", [WIDTH, 32 * WORDS, 32 * WORDS + 7, 5])
@pytest.mark.parametrize("dtype", [torch.float32, torch.float16, torch.bfloat16, torch.float64])
@pytest.mark.parametrize("by_torch", [False, True])
def test_the_last_position_of_a_tensor_is_masked_in_place(width, dtype, by_torch):
    # A tensor with a gradient takes the same way as one on a GPU.
    logits = torch.randn(3, 2, width, dtype=dtype, requires_grad=by_torch).clone()
    before, masks = logits.detach().clone(), random_masks(4)
    mw.apply_token_bitmask(logits[:, -1], masks)
    assert torch.equal(logits[:, -1], masked(before[:, -1], masks))
    assert torch.equal(logits[:, 0], before[:, 0])


@pytest.mark.parametrize("dtype", [np.float32, np.float16, np.float64])
def test_a_single_row_of_numpy(dtype):
    logits, masks = np.arange(WIDTH, dtype=dtype), random_masks(1)
    expected = masked(torch.tensor(logits)[None], masks)[0]
    mw.apply_token_bitmask(logits, read_only(masks)[0])
    assert logits.tolist() == expected.tolist()


@pytest.mark.parametrize("device", ["cpu", "meta"])
def test_torch_sees_one_change_on_any_device(device):
    logits = torch.empty(2, WIDTH, device=device)
    mw.apply_token_bitmask(logits, torch.from_numpy(random_masks(2)))
    assert logits._version == 1


@pytest.mark.parametrize("device", ["cpu", "meta"])
@pytest.mark.parametrize(
    ("shape", "dtype", "masks", "kind"),
    [
        ((2, WIDTH), torch.float32, ones(1, WORDS), ValueError),
        ((2, WIDTH), torch.float32, ones(2, 0), ValueError),
        ((1, 2, WIDTH), torch.float32, ones(2, WORDS), ValueError),
        ((2, WIDTH), torch.float32, ones(2, WORDS, dtype=np.int64), TypeError),
        ((2, WIDTH), torch.int32, ones(2, WORDS), TypeError),
    ],
)
def test_logits_and_masks_that_do_not_fit(device, shape, dtype, masks, kind):
    with pytest.raises(kind):
        mw.apply_token_bitmask(torch.zeros(shape, dtype=dtype, device=device), masks)


@pytest.mark.parametrize("logits", [torch.zeros(WIDTH, 2).T, torch.zeros(WIDTH).expand(2, -1)])
def test_logits_whose_rows_are_scattered_or_shared(logits):
    with pytest.raises(ValueError, match="contiguous rows"):
        mw.apply_token_bitmask(logits, ones(2, WORDS))
    assert not logits.any()


@pytest.mark.parametrize("by_torch", [False, True])
@pytest.mark.parametrize(
    ("start", "overlaps"),
    [(0, True), (31, True), (32, False), (38, False), (39, True), (72, False)],
)
def test_a_mask_may_lie_beside_the_logits_but_not_among_them(start, overlaps, by_torch):
    memory = torch.zeros(2, 40, requires_grad=by_torch).clone()
    logits, masks = memory[:, :32], memory.detach().view(torch.int32).view(-1)[start : start + 2]
    with pytest.raises(ValueError, match="overlap") if overlaps else nullcontext():
        mw.apply_token_bitmask(logits, masks[:, None])
    assert (logits == (0 if overlaps else -torch.inf)).all()
