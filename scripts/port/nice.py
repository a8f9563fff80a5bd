"""NICE: adaptive noise, the consistency term and the controller.

Inside D a value is a list with one tensor per branch. The list has one entry up to the first
noise, so that the branches share the prefix.
"""

from torch import Tensor

from .settings import Settings

Branches = list[Tensor]
Site = tuple[int, str]  # a block from 1, and c1, c2 or cs
Noise = dict[Site, Tensor]  # branches x rows x C


def noise_sites(settings: Settings) -> list[Site]:
    if settings.reg == "none":
        return []
    return [
        (block, site)
        for block in settings.noisy_blocks
        for site in settings.noise_sites.split(",")
        if site != "cs" or settings.has_skip_conv(block)
    ]


def multipliers(normal: Noise, beta: float) -> Noise:
    """Z = 1 + beta e: beta is a standard deviation."""
    return {site: 1 + beta * e for site, e in normal.items()}


def paired(a: Branches, b: Branches) -> list[tuple[Tensor, Tensor]]:
    """Like zip, but a lone entry stands for both branches."""
    return [(a[0], b[0]), (a[-1], b[-1])][: max(len(a), len(b))]


def modulate(xs: Branches, multiplier: Tensor | None) -> Branches:
    """One multiplier per branch, row and channel, constant over space."""
    if multiplier is None:
        return xs
    return [x * z[..., None, None] for x, z in paired(xs, list(multiplier))]


def consistency(features: Branches, reduction: str) -> Tensor:
    """(f1 - f2)^2 reduced over the features: one value per row. Neither branch is detached."""
    f1, f2 = features
    squares = (f1 - f2).square()
    return squares.mean(1) if reduction == "mean" else squares.sum(1)


def next_beta(beta: float, r: float, settings: Settings) -> float:
    """More noise while D overfits, that is, while r = E sign(D(real)) exceeds eta."""
    if settings.reg == "none":
        return beta
    beta += settings.dbeta if r > settings.eta else -settings.dbeta
    return min(max(beta, 0.0), settings.beta_max)
