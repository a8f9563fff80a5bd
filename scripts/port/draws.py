"""The inputs of a step, under their names in a case file: z, noise.1.4.c2, aug.real.gate, ..."""

from typing import Literal

import torch
from torch import Tensor

from . import augment, nice, stylegan2
from .settings import Settings

Draws = dict[str, Tensor]
Law = Literal["normal", "uniform", "label", "image"]
Inputs = dict[str, tuple[Law, tuple[int, ...]]]  # with each one's shape

SIDES = {"d": ("fake", "real"), "g": ("fake",), "r1": ("real",), "path": ()}  # what D is shown


def inputs(settings: Settings, kind: str, batch: int) -> Inputs:
    """All the inputs of a step but NICE's noise."""
    found: Inputs = {}
    rows = batch
    if kind == "path":  # half of each part
        rows = settings.accumulate * max(1, batch // settings.accumulate // 2)
    image = (rows, 3, settings.size, settings.size)
    if kind != "r1":
        latent = (rows, settings.latent_dim)
        found |= {"z": ("normal", latent), "fake_label": ("label", (rows,))}
        if settings.model == "stylegan2":
            found |= {"z2": ("normal", latent), "mix": ("uniform", (2,))}
            for layer, side in stylegan2.pixel_noise_sides(settings).items():
                found[f"pixel_noise.{layer}"] = ("normal", (rows, 1, side, side))
    if kind == "path":
        found["direction"] = ("normal", image)
    if "real" in SIDES[kind]:
        found |= {"real": ("image", image), "real_label": ("label", (rows,))}
    for source in SIDES[kind]:
        for name, columns in augment.COLUMNS[settings.augment].items():
            law: Law = "normal" if name == "normal" else "uniform"
            found[f"aug.{source}.{name}"] = (law, (rows, columns))
    return found


def noise_shapes(settings: Settings, kind: str, batch: int) -> dict[nice.Site, tuple[int, ...]]:
    """Branches x rows x C. The rows are the fakes, then the reals. R1 has branch 1 alone."""
    if kind == "path":
        return {}
    branches, rows = 1 if kind == "r1" else settings.branches, batch * len(SIDES[kind])
    if settings.model == "stylegan2":
        channels = stylegan2.noise_channels(settings)
    else:
        channels = {(b, site): settings.d_widths[b - 1] for b, site in nice.noise_sites(settings)}
    return {site: (branches, rows, channels[site]) for site in nice.noise_sites(settings)}


def noise_name(branch: int, site: nice.Site) -> str:
    return f"noise.{branch + 1}.{site[0]}.{site[1]}"


def noise_of(draws: Draws, settings: Settings, branches: int) -> nice.Noise:
    return {
        site: torch.stack([draws[noise_name(branch, site)] for branch in range(branches)])
        for site in nice.noise_sites(settings)
    }


def under(prefix: str, draws: Draws) -> Draws:
    return {name.removeprefix(prefix): t for name, t in draws.items() if name.startswith(prefix)}


def parts(draws: Draws, count: int, kind: str) -> list[Draws]:
    """Cuts a batch for gradient accumulation. Every part gets the same `mix`."""

    def part(name: str, tensor: Tensor, k: int) -> Tensor:
        if name == "mix":
            return tensor
        sides = len(SIDES[kind]) if name.startswith("noise.") else 1
        return tensor.unflatten(0, (sides, count, -1))[:, k].flatten(0, 1)

    if count == 1:
        return [draws]
    return [{name: part(name, t, k) for name, t in draws.items()} for k in range(count)]


def sample(law: Law, shape: tuple[int, ...], settings: Settings) -> Tensor:
    if law == "label":
        return torch.randint(settings.classes, shape)
    if law == "normal":
        return torch.randn(shape)
    return 2 * torch.rand(shape) - 1 if law == "image" else torch.rand(shape).clamp(min=2**-24)


def random_draws(
    settings: Settings, batch: int, real: tuple[Tensor, Tensor] | None, kind: str | None = None
) -> Draws:
    """Fresh draws around `real` (images and labels). By default a D step's, or without it a G's."""
    kind = kind or ("d" if real else "g")
    draws = {
        name: sample(law, shape, settings)
        for name, (law, shape) in inputs(settings, kind, batch).items()
        if not name.startswith("real")
    }
    for site, shape in noise_shapes(settings, kind, batch).items():
        draws |= {noise_name(b, site): e.clone() for b, e in enumerate(torch.randn(shape))}
    return draws | ({"real": real[0], "real_label": real[1]} if real else {})
