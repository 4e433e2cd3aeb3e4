"""What masking allocates and launches. The `meta` device takes the same way as a GPU."""

import itertools
import weakref

import numpy as np
import pytest
import torch
from support import WIDTH, regex
from test_transformers import MODEL, A
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

import maskwright as mw
from maskwright._logits import _apply_with_torch
from maskwright.transformers import LogitsProcessor

LLAMA_3 = 128_256


def storages(values):
    return [each.untyped_storage() for each in tree_leaves(values) if torch.is_tensor(each)]


class Watch(TorchDispatchMode):
    """Counts the operations that are not views, and the bytes of the tensors that they make."""

    def __init__(self):
        super().__init__()
        self.launches = self.live = self.peak = 0

    def __torch_dispatch__(self, function, types, arguments=(), options=None):
        result = function(*arguments, **options or {})
        self.launches += not function.is_view
        for storage in storages(result):
            if all(storage is not each for each in storages(arguments)):
                self.add(storage.nbytes())
                weakref.finalize(storage, self.add, -storage.nbytes())
        return result

    def add(self, size):
        self.live += size
        self.peak = max(self.peak, self.live)


def random_masks(rows, width):
    shape = mw.allocate_token_bitmask(rows, width).shape
    return torch.from_numpy(np.random.default_rng(0).integers(-(2**31), 2**31, shape, np.int32))


def test_the_watch_sees_what_lives_at_once():
    logits = torch.empty(100, device="meta")
    with Watch() as watch:
        logits[:50].neg_()
        logits.neg()
        logits.neg().neg()
    assert (watch.launches, watch.peak, watch.live) == (4, 800, 0)


@pytest.mark.parametrize("width", [LLAMA_3, LLAMA_3 - 3, LLAMA_3 + 1000])
@pytest.mark.parametrize(
    ("rows", "bytes_per_logit", "launches"), [(1, 1.13, 5), (8, 0.38, 14), (256, 0.38, 14)]
)
def test_a_device_holds_the_masks_and_one_part_of_flags(rows, width, bytes_per_logit, launches):
    logits = torch.empty(rows, width, dtype=torch.bfloat16, device="meta")
    masks = random_masks(rows, LLAMA_3)
    with Watch() as watch:
        mw.apply_token_bitmask(logits, masks)
    assert logits.numel() / 4 <= watch.peak <= bytes_per_logit * logits.numel() < logits.nbytes
    assert watch.launches <= launches + (width > LLAMA_3)


def test_no_kernel_has_a_temporary_of_its_own():
    logits, masks = torch.zeros(8, LLAMA_3, dtype=torch.bfloat16), random_masks(8, LLAMA_3)
    with torch.autograd.profiler.profile(profile_memory=True, use_kineto=True) as profile:
        _apply_with_torch(logits, masks)
    events = sorted(profile.kineto_results.events(), key=lambda event: event.start_ns())
    peak = max(itertools.accumulate(it.nbytes() for it in events if it.name() == "[memory]"))
    assert logits.numel() / 4 <= peak <= logits.numel() / 4 + 1024


@pytest.mark.parametrize("rows", [0, 1, 5, 9])
@pytest.mark.parametrize("width", [LLAMA_3 - 3, LLAMA_3 + 1001])
def test_the_parts_add_up_to_what_the_kernel_does(rows, width):
    logits, masks = torch.randn(rows, width, requires_grad=True), random_masks(10, LLAMA_3)
    masked, expected = logits.clone(), logits.detach().clone()
    mw.apply_token_bitmask(masked, masks)
    mw.apply_token_bitmask(expected, masks)
    assert torch.equal(masked, expected)
    masked.backward(torch.ones_like(masked))
    assert torch.equal(logits.grad, expected.isfinite().float())


def test_the_processor_makes_only_its_result_even_under_a_budget():
    processor = LogitsProcessor(regex("a|b{9}"), max_new_tokens=2, keep_overridden=True)
    prompts, scores = torch.zeros(64, 1, dtype=torch.long), torch.zeros(64, 100 * WIDTH)
    with Watch() as watch:
        masked = processor(prompts, scores)
    assert masked.isfinite().sum() == len(scores)
    assert scores.nbytes <= watch.peak <= 1.01 * scores.nbytes


@pytest.mark.parametrize("beams", [1, 2])
def test_generate_gives_its_scores_away_unless_something_else_may_read_them(beams):
    def run(*processors, **options):
        options |= {"num_beams": beams, "max_new_tokens": 1, "return_dict_in_generate": True}
        with Watch() as watch:
            output = MODEL.generate(torch.tensor([[A]]), logits_processor=[*processors], **options)
        return watch.launches, output.logits

    class Subclass(LogitsProcessor):
        def __call__(self, input_ids, scores):
            seen.append(scores)
            return super().__call__(input_ids, scores)

    processor, seen = LogitsProcessor(regex("a")), []
    in_place, _ = run(processor)
    assert run(lambda _, scores: seen.append(scores) or scores, processor)[0] == in_place + 1
    assert run(Subclass(regex("a")))[0] == in_place + 1
    _, logits = run(processor, output_logits=True)
    assert [scores.isfinite().all() for scores in (*seen, *logits)] == [True] * 3
