"""Finds inputs of ReLUs and max pools that rounding could take across a kink, and moves them."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor
from torch.overrides import TorchFunctionMode

from port.case import Case, Tensors, load_state
from port.pieces import Piece
from port.replay import prefixed, replay_on
from port.step import Trainer

RECTIFIERS = (F.relu, F.leaky_relu_, torch.relu, Tensor.relu, Tensor.relu_)
OVERSHOOT = 1.3  # an input is moved to this multiple of the margin
ROUNDS = 30
MOST_MOVED = 50  # in one tensor. More than that are there by construction, not by chance


def leads(x: Tensor) -> Tensor:
    """How far the largest value of each 2x2 window is above the next."""
    first, second = F.unfold(x, 2, stride=2).unflatten(1, (-1, 4)).topk(2, 2).values.unbind(2)
    return first - second


class KinkWatch(TorchFunctionMode):
    """Shows `near` each tensor's distances from its kinks, over its root mean square.

    Where no gradient passes, a flip does no harm.
    """

    def __init__(self, limit: float, near: Callable[[Tensor], None]) -> None:
        super().__init__()
        self.limit, self.near = limit, near
        self.margin = math.inf

    def __torch_function__(
        self,
        func: Callable[..., object],
        types: Sequence[type],
        args: Sequence[Any] = (),
        kwargs: Mapping[str, Any] | None = None,
    ) -> object:
        if func in (*RECTIFIERS, F.max_pool2d) and args[0].requires_grad:
            x = args[0]
            gaps = x.abs() if func in RECTIFIERS else leads(x)
            gaps = gaps / x.detach().square().mean().sqrt()
            self.margin = min(self.margin, float(gaps.detach().min()))
            if (close := gaps < self.limit).any():
                self.near(gaps[close])
        return func(*args, **(kwargs or {}))


def trainer_at(case: Case) -> Trainer:
    trainer = Trainer(case.settings, dtype=torch.float64)
    load_state(case, trainer)
    return trainer


def prepared(case: Case) -> tuple[Callable[[], object], Callable[[], Tensors]]:
    """What runs the case, and what lists its movable tensors, which a piece reads as it runs."""
    if case.metadata["step"] == "piece":
        piece = Piece(case)
        return piece.forward, lambda: prefixed("in", piece.variables) | piece.parameters
    trainer = trainer_at(case)
    weights = {n: p for key, net in trainer.networks.items() for n, p in net.named_parameters(key)}
    return lambda: replay_on(trainer, case), lambda: weights


def clear_kinks(case: Case, limit: float) -> None:
    """Moves the weights, and a piece's inputs, until no input is within `limit` of a kink.

    A large step has so many inputs that no search by chance would clear them all.
    """
    for _ in range(ROUNDS):
        if not move_off_kinks(case, limit):
            return


def move_off_kinks(case: Case, limit: float) -> bool:
    """Gives each close input the least change of the weights that would clear it, if any is."""
    run, leaves = prepared(case)

    def move(gaps: Tensor) -> None:
        trained = {name: p for name, p in leaves().items() if p.requires_grad}
        for gap in gaps[:MOST_MOVED]:
            slopes = torch.autograd.grad(
                gap, [*trained.values()], retain_graph=True, materialize_grads=True
            )
            size = (OVERSHOOT * limit - gap.detach()) / sum(s.square().sum() for s in slopes)
            for name, slope in zip(trained, slopes, strict=True):
                case.tensors[name] = (case.tensors[name] + size * slope).float()

    with KinkWatch(limit, move) as watch:
        run()
    return watch.margin < limit
