"""What a golden case must satisfy, so that a right port passes and a wrong one cannot."""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

from torch import Tensor

from port.case import Case, Tensors
from port.random_case import d_scores
from port.replay import replay

from .kinks import KinkWatch, clear_kinks

T = TypeVar("T")

ATTEMPTS = 5000
LEAST_BETA = 0.15
# Least |ReLU input| over the tensor's root mean square. Float32 errs by about 5e-6 of that.
PIECE_MARGIN = 3e-3
BLOCK_MARGIN = 3e-2  # a block's kinks follow convolutions, which bf16 gets some 3e-3 wrong
STEP_MARGIN = 1e-4  # a step has some 50,000 such inputs, so more is out of a search's reach
SCORE_MARGIN = 0.05  # from the kinks of the hinges and of sign()
LEAST_GRADIENT = 1e-4  # a gradient's norm over the largest
ROUNDING = 1e-12  # the most that a zero gradient may hold, on the same scale

# Gradients that may be zero by construction. The first field says where; a step is D's or G's.
ZERO_GRADIENTS = (
    ("piece|step", r"G\.blocks\.\d\.0\.conv1\.bias", "batch norm removes a constant"),
    ("step", r"G\.blocks\.\d\.0\.conv(2|_sc)\.bias", "skips carry the constant to a batch norm"),
    ("step", r"consistency\.D\.(linear|embed|b4|mapping)\..+", "the term precedes the head"),
    ("r1", r"D\.(linear|b4\.\w+)\.bias", "nothing curved follows it"),
    ("path", r"torgb\.bias", "it only shifts the image"),
)
CLASS_TABLES = (
    ".gain.weight",
    ".bias.weight",
    ".shared.weight",
)  # the row of an absent class has no gradient


class UnfitError(Exception):
    """These draws would make a weak or a fragile golden."""


@dataclass
class Golden:
    case: Case
    expected: Case
    margin: float  # of the ReLU or hinge input nearest its kink


def require(condition: bool | Tensor, complaint: str) -> None:
    if not condition:
        raise UnfitError(complaint)


def search(attempt: Callable[[], T], attempts: int = ATTEMPTS) -> T:
    """The first result that is fit. Each attempt draws afresh from PyTorch's generator."""
    for _ in range(attempts - 1):
        try:
            return attempt()
        except UnfitError:
            continue
    return attempt()


def kept_clear(limit: float) -> KinkWatch:
    return KinkWatch(limit, lambda _: require(False, "an input is near a kink"))


def is_zero_by_construction(name: str, kind: str = "step") -> bool:
    return any(kind in where and re.search(f"{ends}$", name) for where, ends, _ in ZERO_GRADIENTS)


def check_gradients(grads: Tensors, kind: str = "step") -> None:
    largest = max(float(grad.norm()) for grad in grads.values())
    for name, grad in grads.items():
        if is_zero_by_construction(name, kind) and grad.norm() <= ROUNDING * largest:
            continue
        require(grad.norm() >= LEAST_GRADIENT * largest, f"{name} is nearly zero")
        if re.search(r"\b[GD]\.", name):  # a parameter's; ReLU rightly zeroes parts of an input's
            used = grad[grad.any(1)] if name.endswith(CLASS_TABLES) else grad
            if name.endswith(".mapping.embed.weight"):  # here a class has a column
                used = grad[:, grad.any(0)]
            require(used.all(), f"{name} has a dead channel")


def check_scores(score: Tensor) -> tuple[int, int]:
    """Checks the scores of a D step, and counts the fakes and the reals inside their hinge."""
    for kink in (-1, 0, 1):
        require((score - kink).abs().min() >= SCORE_MARGIN, "a score is near a kink")
    fake, real = score.chunk(2)
    fakes, reals = int((fake > -1).sum()), int((real < 1).sum())
    require(fakes > 0 and reals > 0, "a hinge is saturated")
    require(fakes != reals, "the hinges cancel in D's last bias")
    return fakes, reals


def check_negative_multiplier(case: Case) -> None:
    draws = [t for name, t in case.tensors.items() if re.match(r"in\.(e$|noise\.)", name)]
    least = min((float(e.min()) for e in draws), default=-math.inf)
    require(1 + float(case.get("beta")) * least < -0.05, "no noise multiplier is negative")


def checked(case: Case) -> Golden:
    """Replays a case in float64 under the checks that every golden must pass."""
    with kept_clear(PIECE_MARGIN if case.metadata["step"] == "piece" else STEP_MARGIN) as watch:
        expected = check_results(case)
    return Golden(case, expected, watch.margin)


def checked_block(case: Case) -> Golden:
    """The same for a block, after moving it to the wider margin."""
    clear_kinks(case, BLOCK_MARGIN)
    with kept_clear(BLOCK_MARGIN) as watch:
        return Golden(case, check_results(case), watch.margin)


def check_results(case: Case) -> Case:
    """The same, but for the kinks."""
    if "beta" in case.tensors:
        require(case.get("beta") >= LEAST_BETA, "beta is too small")
    expected = replay(case)
    results = expected.tensors
    require(all(t.isfinite().all() for t in results.values()), "a result is not finite")
    for score in d_scores(expected):
        if case.settings.model == "biggan":
            check_scores(score)
        require(score.abs().min() >= SCORE_MARGIN, "a score is near zero")

    groups: dict[str, Tensors] = {}  # each loss term and each step has a scale of its own
    for name, tensor in results.items():
        if group := re.match(r"grad\.(?:(adversarial|consistency|d\d|g|r1|path)\.)?", name):
            groups.setdefault(group[1] or case.metadata["step"], {})[name] = tensor
    for group_name, grads in groups.items():
        check_gradients(grads, group_name if group_name in ("piece", "r1", "path") else "step")
    return expected
