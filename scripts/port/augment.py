"""DiffAugment and ADA's blitting, geometry and colour, on square images.

Every draw is an input, and every decision is taken in float64. Given its draws, each is affine in
the image and is built from operators that PyTorch can differentiate twice.
"""

import math
from collections.abc import Mapping

import torch
import torch.nn.functional as F
from torch import Tensor

from .settings import Settings

AugmentDraws = Mapping[str, Tensor]  # "gate", "uniform", "normal" -> B x columns

ADA_COLUMNS = {"gate": 13, "uniform": 8, "normal": 7}
COLUMNS = {"none": {}, "da": {"uniform": 7}, "ada": ADA_COLUMNS, "ada-linear": ADA_COLUMNS}

# The low-pass filter of the sym6 wavelet.
SYM6 = (
    *(0.015404109327027373, 0.0034907120842174702, -0.11799011114819057, -0.048311742585633),
    *(0.4910559419267466, 0.787641141030194, 0.3379294217276218, -0.07263752278646252),
    *(-0.021060292512300564, 0.04472490177066578, 0.0017677118642428036, -0.007800708325034148),
)
REACH = len(SYM6) // 2
MARGIN_SLACK = 1e-6  # so that the rounding of cos and sin cannot move a margin


def random_draws(settings: Settings, batch: int) -> dict[str, Tensor]:
    """The draws of one call. A uniform draw is never 0."""
    return {
        name: torch.randn(batch, n) if name == "normal" else torch.rand(batch, n).clamp(min=2**-24)
        for name, n in COLUMNS[settings.augment].items()
    }


def augment(x: Tensor, draws: AugmentDraws, settings: Settings, ada_p: float) -> Tensor:
    if settings.augment == "none":
        return x
    if settings.augment == "da":
        return diffaugment(x, draws["uniform"], settings.da_policy)
    return ada(x, draws, ada_p)


def pixels_at(x: Tensor, row: Tensor, column: Tensor) -> Tensor:
    """x[b, :, row[b, i, j], column[b, i, j]] at whole coordinates, and 0 outside."""
    _, channels, height, width = x.shape
    inside = (row >= 0) & (row < height) & (column >= 0) & (column < width)
    index = torch.where(inside, row * width + column, 0).long().flatten(1)
    found = x.flatten(2).gather(2, index[:, None].expand(-1, channels, -1))
    return found.unflatten(2, inside.shape[1:]) * inside[:, None]


def uniform_integer(u: Tensor, low: int, high: int) -> Tensor:
    return low + (u * (high - low + 1)).floor()


def diffaugment(x: Tensor, uniform: Tensor, policy: str) -> Tensor:
    """The policy's operations run in one fixed order, however it lists them."""
    operations, n = policy.split(","), x.shape[-1]
    u = uniform.to(x.device, torch.float64).T[..., None, None]  # 7 x B x 1 x 1
    column = torch.arange(n, device=x.device)
    row = column[:, None]
    if "color" in operations:
        brightness, saturation, contrast = u[:3, :, None].to(x.dtype)
        x = x + (brightness - 0.5)
        grey = x.mean(1, keepdim=True)
        x = grey + 2 * saturation * (x - grey)
        mean = x.mean((1, 2, 3), keepdim=True)
        x = mean + (contrast + 0.5) * (x - mean)
    if "translation" in operations:
        most = (n + 4) // 8
        down, right = uniform_integer(u[3:5], -most, most)
        x = pixels_at(x, row + down, column + right)
    if "cutout" in operations:
        side = (n + 1) // 2
        top, left = uniform_integer(u[5:7], 0, n - side % 2) - side // 2
        hole = (row >= top) & (row < top + side) & (column >= left) & (column < left + side)
        x = x * ~hole[:, None]
    return x


def ada(x: Tensor, draws: AugmentDraws, p: float) -> Tensor:
    gate, u, e = (draws[name].to(x.device, torch.float64).T for name in ADA_COLUMNS)
    chance = torch.full_like(gate, p)
    chance[[4, 6]] = 1 - math.sqrt(max(0, 1 - p))  # so that either rotation fires with chance p
    on = (gate < chance).double()  # every transform is the identity where its parameter is 0
    with torch.autocast(x.device.type, enabled=False):
        x = warp(x.to(torch.promote_types(x.dtype, torch.float32)), geometry(on, u, e, x.shape[-1]))
        return recolour(x, on[8:], u[6:], e[4:])


def affine(*entries: Tensor | float) -> Tensor:
    """B x 3 x 3, from the six entries of the upper two rows."""
    like = next(entry for entry in entries if isinstance(entry, Tensor))
    cells = [entry + torch.zeros_like(like) for entry in (*entries, 0, 0, 1)]
    return torch.stack(cells, 1).unflatten(1, (3, 3))


def scaling(x: Tensor, y: Tensor | float) -> Tensor:
    return affine(x, 0, 0, 0, y, 0)


def rotation(angle: Tensor) -> Tensor:
    return affine(angle.cos(), -angle.sin(), 0, angle.sin(), angle.cos(), 0)


def translation(xy: Tensor) -> Tensor:
    return affine(1, 0, xy[0], 0, 1, xy[1])


def geometry(on: Tensor, u: Tensor, e: Tensor, n: int) -> Tensor:
    """B x 3 x 3: from output to input coordinates (x, y, 1), in pixels from the centre."""
    signed = 2 * u - 1
    zoom, stretch = (0.2 * on[3] * e[0]).exp2(), (0.2 * on[5] * e[1]).exp2()
    return (
        scaling(1 - 2 * on[0] * uniform_integer(u[0], 0, 1), 1)
        @ rotation(on[1] * uniform_integer(u[1], 0, 3) * math.pi / 2)
        @ translation(-(on[2] * 0.125 * signed[2:4] * n).round())
        @ scaling(1 / zoom, 1 / zoom)
        @ rotation(on[4] * math.pi * signed[4])
        @ scaling(1 / stretch, stretch)
        @ rotation(on[6] * math.pi * signed[5])
        @ translation(-on[7] * 0.125 * e[2:4] * n)
    )


def mapped(matrix: Tensor, steps: Tensor) -> Tensor:
    """2 x B x rows x columns: x and y, where the matrix takes the square grid of `steps`."""
    y, x = torch.meshgrid(steps, steps, indexing="ij")
    return torch.einsum("bij,jrc->ibrc", matrix[:, :2], torch.stack([x, y, torch.ones_like(x)]))


def margins(matrix: Tensor, n: int) -> list[int]:
    """Left, right, top and bottom: the padding that the whole batch needs."""
    centre = (n - 1) / 2
    x, y = mapped(matrix, matrix.new_tensor([-centre, centre]))
    needed = torch.stack([-x.min(), x.max(), -y.min(), y.max()]) + REACH - centre
    return (needed.clamp(0, n - 1) - MARGIN_SLACK).ceil().long().tolist()


def bilinear(x: Tensor, row: Tensor, column: Tensor) -> Tensor:
    top, left = row.floor(), column.floor()
    down, right = ((fraction[:, None]).to(x.dtype) for fraction in (row - top, column - left))
    upper, lower = (
        pixels_at(x, at, left).lerp(pixels_at(x, at, left + 1), right) for at in (top, top + 1)
    )
    return upper.lerp(lower, down)


def warp(x: Tensor, matrix: Tensor) -> Tensor:
    """Pads by reflection, doubles the resolution, samples, and halves the resolution again."""
    channels, n = x.shape[1], x.shape[-1]
    taps = x.new_tensor([tap / sum(SYM6) for tap in SYM6]).repeat(channels, 1, 1, 1)  # along x
    left, right, top, bottom = margins(matrix, n)
    x = F.pad(x, (left, right, top, bottom), mode="reflect")
    x = F.conv_transpose2d(x, 2 * taps, stride=(1, 2), padding=(0, REACH - 1), groups=channels)
    x = F.conv_transpose2d(x, 2 * taps.mT, stride=(2, 1), padding=(REACH - 1, 0), groups=channels)

    # The 2 n + 10 positions that the last filter reads, half a pixel apart.
    steps = (torch.arange(2 * (n + REACH - 1)).to(matrix) - n - REACH + 2) / 2
    column, row = 2 * mapped(matrix, steps) + n - 1
    x = bilinear(x, row + 2 * top, column + 2 * left)
    x = F.conv2d(x, taps, stride=(1, 2), groups=channels)
    return F.conv2d(x, taps.mT, stride=(2, 1), groups=channels)


def recolour(x: Tensor, on: Tensor, u: Tensor, e: Tensor) -> Tensor:
    """With v = (1, 1, 1) / sqrt 3, each pixel c is a grey part v (v.c) plus a chroma."""
    parameters = [
        0.2 * on[0] * e[0],
        (0.5 * on[1] * e[1]).exp2(),
        1 - 2 * on[2] * uniform_integer(u[0], 0, 1),
        on[3] * math.pi * (2 * u[1] - 1),
        (on[4] * e[2]).exp2(),
    ]
    brightness, contrast, luma, hue, saturation = torch.stack(parameters).to(x)[
        ..., None, None, None
    ]
    x = contrast * (x + brightness)
    grey = x.mean(1, keepdim=True)
    across = (x.roll(1, 1) - x.roll(-1, 1)) / math.sqrt(3)  # v x c
    return luma * grey + saturation * ((x - grey) * hue.cos() + across * hue.sin())
