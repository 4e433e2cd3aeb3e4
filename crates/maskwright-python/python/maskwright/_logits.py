"""Applies masks to logits, wherever those are."""

from __future__ import annotations

import math
import sys
from typing import TYPE_CHECKING

from . import _native
from ._types import Array

if TYPE_CHECKING:
    import torch

# torch needs a byte for each logit that it masks, so the rows are taken in parts. Each part costs
# three kernel launches, which are not worth saving fewer bytes than a small part has.
_PARTS, _SMALL_PART = 4, 2**18


def apply_token_bitmask(logits: Array, bitmask: Array) -> None:
    """Set the logit of each disallowed token to minus infinity, in place.

    `logits` is a NumPy array or a torch tensor, `[rows, width]` or `[width]`. Its row `i` takes
    row `i` of `bitmask`, which may have more rows. Logits past a mask's end are disallowed. The
    two must not share memory.
    """
    # Whoever has a tensor has imported torch.
    torch = sys.modules.get("torch")
    if torch is None or not isinstance(logits, torch.Tensor):
        _native.apply_to_floats(logits, bitmask)
    elif not logits.is_cpu or logits.requires_grad:
        _apply_with_torch(logits, torch.as_tensor(bitmask))
    else:
        if logits.dtype == torch.bfloat16:
            _native.apply_to_bf16_bits(logits.view(torch.float16), bitmask)
        else:
            _native.apply_to_floats(logits, bitmask)
        # As torch's own operations do, so that autograd knows if a tensor that it saved is changed.
        torch.autograd.graph.increment_version(logits)


def _apply_with_torch(logits: torch.Tensor, bitmask: torch.Tensor) -> None:
    import torch

    if not logits.is_floating_point() or bitmask.dtype != torch.int32:
        raise TypeError(
            f"logits must hold floats and bitmask int32, not {logits.dtype} and {bitmask.dtype}"
        )
    rows, masks = (each[None] if each.ndim == 1 else each for each in (logits, bitmask))
    if rows.ndim != 2 or masks.ndim != 2 or len(masks) < len(rows) or masks.shape[1] == 0:
        raise ValueError(
            f"a bitmask of {[*bitmask.shape]} does not fit logits of {[*logits.shape]}"
        )
    if rows.device == masks.device and not rows.is_meta and rows.numel():
        stride = rows.stride(0) * rows.element_size()
        _native.refuse_overlap(_span(rows[0]), stride, len(rows), _span(masks))
    count, width = rows.shape
    masks = masks[:count].contiguous().view(torch.uint8)
    if (missing := math.ceil(width / 8) - masks.shape[1]) > 0:
        masks = torch.nn.functional.pad(masks, (0, missing))
    masks = masks.to(rows.device)[:, : math.ceil(width / 8), None]
    shifts = torch.arange(7, -1, -1, dtype=torch.uint8, device=rows.device)
    step = max(math.ceil(count / _PARTS), _SMALL_PART // max(width, 1), 1)
    for start in range(0, count, step):
        # A token's bit goes to the top of a byte of its own, which then becomes a flag in place.
        flags = (masks[start : start + step] << shifts).lt_(128).view(torch.bool)
        rows[start : start + step].masked_fill_(flags.flatten(1)[:, :width], -torch.inf)
        del flags  # Or two parts' flags would exist at once.


def _span(tensor: torch.Tensor) -> tuple[int, int]:
    """The address of the first element, and the bytes from there to the end of the last."""
    last = sum((size - 1) * step for size, step in zip(tensor.shape, tensor.stride(), strict=True))
    return tensor.data_ptr(), (last + 1) * tensor.element_size()
