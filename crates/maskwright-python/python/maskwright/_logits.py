"""Applies masks to logits, wherever those are."""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING

from . import _native
from ._types import Array

if TYPE_CHECKING:
    import torch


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
    words = masks[: len(rows)].to(rows.device)
    shifts = torch.arange(32, dtype=torch.int32, device=rows.device)
    allowed = ((words[:, :, None] >> shifts) & 1).flatten(1)
    # This cuts as well as pads.
    allowed = torch.nn.functional.pad(allowed, (0, rows.shape[1] - allowed.shape[1]))
    rows.masked_fill_(allowed == 0, -torch.inf)


def _span(tensor: torch.Tensor) -> tuple[int, int]:
    """The address of the first element, and the bytes from there to the end of the last."""
    last = sum((size - 1) * step for size, step in zip(tensor.shape, tensor.stride(), strict=True))
    return tensor.data_ptr(), (last + 1) * tensor.element_size()
