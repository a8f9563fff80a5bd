"""TF32 emulated on the CPU: products round their operands to 10 bits of mantissa and sum in f32."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import torch
from torch import Tensor
from torch.utils._python_dispatch import TorchDispatchMode

DROPPED_BITS = 13

# The arguments that are multiplied. The backward pass is made of these same operators.
OPERANDS = {
    "aten.convolution.default": (0, 1),
    "aten.convolution_backward.default": (0, 1, 2),
    "aten.mm.default": (0, 1),
    "aten.bmm.default": (0, 1),
    "aten.baddbmm.default": (1, 2),
    "aten.addmm.default": (1, 2),
}


def rounded(x: Tensor) -> Tensor:
    """To nearest, with ties away from zero."""
    bits = x.view(torch.int32) + (1 << (DROPPED_BITS - 1))
    return (bits & -(1 << DROPPED_BITS)).view(torch.float32)


class Emulation(TorchDispatchMode):
    def __torch_dispatch__(
        self,
        func: Callable[..., object],
        types: Sequence[type],
        args: Sequence[Any] = (),
        kwargs: Mapping[str, Any] | None = None,
    ) -> object:
        operands = OPERANDS.get(str(func), ())
        args = [
            rounded(x) if i in operands and x.dtype == torch.float32 else x
            for i, x in enumerate(args)
        ]
        return func(*args, **(kwargs or {}))


def emulated_if_needed(device: str, dtype: str) -> AbstractContextManager[object]:
    emulation: Callable[[], AbstractContextManager[object]] = Emulation  # PyTorch's is untyped
    return emulation() if (device, dtype) == ("cpu", "tf32") else nullcontext()
