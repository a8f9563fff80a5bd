"""StyleGAN2, under the state_dict names of stylegan2-ada-pytorch.

Layers are registered in the order in which they run.
"""

import math
from collections.abc import Mapping

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from .nice import Branches, Noise, modulate, paired
from .settings import Settings
from .stylegan2_layers import (
    EPS,
    GAIN,
    Conv,
    Dense,
    ModulatedConv,
    ToRGB,
    fir_upsample,
    leaky_,
    minibatch_std,
)

MAPPING_RATE = 0.01
LABEL_LAYERS = 8  # in D's mapping
W_AVG_DECAY = 0.995

PixelNoise = Mapping[str, Tensor]  # "b8.conv0" -> B x 1 x 8 x 8


def sides(settings: Settings) -> list[int]:
    """4, 8, ..., size"""
    return [2**n for n in range(2, settings.size.bit_length())]


def channels(settings: Settings, side: int) -> int:
    return min(settings.channel_base // side, settings.width)


def pixel_noise_sides(settings: Settings) -> dict[str, int]:
    """Every synthesis layer, with the side of its output."""
    return {f"b{r}.conv{i}": r for r in sides(settings) for i in (0, 1) if (r, i) != (4, 0)}


def noise_channels(settings: Settings) -> dict[tuple[int, str], int]:
    """Every site in D at which NICE could put noise, with its channels."""
    return {
        (block, site): channels(settings, side if site == "c1" else side // 2)
        for block, side in enumerate(reversed(sides(settings)[1:]), 1)
        for site in ("c1", "c2", "cs")
    }


def unit_power(x: Tensor) -> Tensor:
    return x * (x.square().mean(1, keepdim=True) + EPS).rsqrt()


class MappingNetwork(nn.Module):
    """From z, a label or both, to `features` numbers. With one class the label is ignored."""

    def __init__(self, latent_dim: int, classes: int, features: int, layers: int) -> None:
        super().__init__()
        self.classes = classes
        self.embed = Dense(classes, features) if classes > 1 else None
        inputs = latent_dim + (features if classes > 1 else 0)
        self.chain = [
            Dense(features if i else inputs, features, MAPPING_RATE) for i in range(layers)
        ]
        for i, layer in enumerate(self.chain):
            self.add_module(f"fc{i}", layer)

    def forward(self, z: Tensor | None, label: Tensor) -> Tensor:
        parts = [] if z is None else [z]
        if self.embed is not None:
            parts.append(self.embed(F.one_hot(label, self.classes).to(self.embed.weight.dtype)))
        x = torch.cat([unit_power(part) for part in parts], 1)
        for layer in self.chain:
            x = GAIN * leaky_(layer(x))
        return x


class GBlock(nn.Module):
    def __init__(self, settings: Settings, side: int) -> None:
        super().__init__()
        width, latent_dim = channels(settings, side), settings.latent_dim
        self.name = f"b{side}"
        if side == 4:
            self.const = nn.Parameter(torch.randn(width, 4, 4))
        else:
            inputs = channels(settings, side // 2)
            self.conv0 = ModulatedConv(inputs, width, latent_dim, side, up=True)
        self.conv1 = ModulatedConv(width, width, latent_dim, side)
        self.torgb = ToRGB(width, latent_dim)

    def forward(self, x: Tensor | None, ws: tuple[Tensor, ...], noise: PixelNoise) -> Tensor:
        """`ws` ends with this block's last layer's slot. The first block has no x."""
        if x is None:
            x = self.const[None]
        else:
            x = self.conv0(x, ws[-2], noise.get(f"{self.name}.conv0"))
        return self.conv1(x, ws[-1], noise.get(f"{self.name}.conv1"))


class Synthesis(nn.Module):
    def __init__(self, settings: Settings) -> None:
        super().__init__()
        self.chain = [GBlock(settings, side) for side in sides(settings)]
        for block in self.chain:
            self.add_module(block.name, block)

    def forward(self, styles: Tensor, noise: PixelNoise) -> Tensor:
        """`styles` is B x slots x latent_dim. A layer that `noise` lacks takes its fixed noise."""
        ws = styles.unbind(1)
        x = self.chain[0](None, ws[:1], noise)
        image = self.chain[0].torgb(x, ws[1])
        for b, block in enumerate(self.chain[1:], 1):
            x = block(x, ws[: 2 * b + 1], noise)
            image = block.torgb(x, ws[2 * b + 1]) + fir_upsample(image)
        return image


class Generator(nn.Module):
    def __init__(self, settings: Settings) -> None:
        super().__init__()
        latent_dim = settings.latent_dim
        self.mixing = settings.mixing
        self.mapping = MappingNetwork(
            latent_dim, settings.classes, latent_dim, settings.mapping_layers
        )
        self.mapping.register_buffer("w_avg", torch.zeros(latent_dim))
        self.synthesis = Synthesis(settings)
        self.chain = self.synthesis.chain
        self.slots = 2 * len(self.chain)

    def styles(self, z: Tensor, label: Tensor, z2: Tensor, mix: Tensor) -> Tensor:
        """B x slots x latent_dim. Slot 0 always holds z's w. In training, w_avg advances."""
        w, w2 = self.mapping(torch.cat([z, z2]), label.repeat(2)).chunk(2)
        if self.training:
            w_avg = self.mapping.get_buffer("w_avg")
            w_avg.lerp_(w.detach().mean(0, dtype=w_avg.dtype), 1 - W_AVG_DECAY)
        chance, place = mix.double()
        cut = 1 + (place * (self.slots - 1)).floor()
        mixed = (chance < self.mixing) & (torch.arange(self.slots, device=mix.device) >= cut)
        return torch.where(mixed[:, None].to(w.device), w2[:, None], w[:, None])

    def forward(
        self, z: Tensor, label: Tensor, z2: Tensor, mix: Tensor, noise: PixelNoise
    ) -> Tensor:
        return self.synthesis(self.styles(z, label, z2, mix), noise)


class DBlock(nn.Module):
    """Block `number`, from 1 at the image's size. It halves the side."""

    def __init__(self, settings: Settings, number: int) -> None:
        super().__init__()
        side = settings.size >> (number - 1)
        inputs, outputs = channels(settings, side), channels(settings, side // 2)
        self.number, self.name = number, f"b{side}"
        self.fromrgb = Conv(3, inputs, 1, GAIN) if number == 1 else None
        self.conv0 = Conv(inputs, inputs, 3, GAIN)
        # The sum of the two paths is divided by sqrt(2), and so are their gains.
        self.conv1 = Conv(inputs, outputs, 3, 1, down=True)
        self.skip = Conv(inputs, outputs, 1, 1 / GAIN, down=True, bias=False)

    def forward(self, xs: Branches, noise: Noise) -> Branches:
        c1, c2, cs = (noise.get((self.number, site)) for site in ("c1", "c2", "cs"))
        if self.fromrgb is not None:
            xs = [leaky_(x) for x in self.fromrgb.on_each(xs)]
        hs = [leaky_(h) for h in modulate(self.conv0.on_each(xs), c1)]
        hs = [leaky_(h) for h in modulate(self.conv1.on_each(hs), c2)]
        xs = modulate(self.skip.on_each(xs), cs)
        return [h + x for h, x in paired(hs, xs)]


class Epilogue(nn.Module):
    def __init__(self, width: int, outputs: int, std_group: int) -> None:
        super().__init__()
        self.std_group = std_group
        self.conv = Conv(width + 1, width, 3, GAIN)
        self.fc = Dense(16 * width, width)
        self.out = Dense(width, outputs)

    def forward(self, x: Tensor, sources: int) -> Tensor:
        x = torch.cat([minibatch_std(rows, self.std_group) for rows in x.chunk(sources)])
        return self.out(GAIN * leaky_(self.fc(leaky_(self.conv(x)).flatten(1))))


class Discriminator(nn.Module):
    def __init__(self, settings: Settings) -> None:
        super().__init__()
        width, classes = channels(settings, 4), settings.classes
        self.branches = settings.branches
        self.chain = [DBlock(settings, number) for number in range(1, len(sides(settings)))]
        for block in self.chain:
            self.add_module(block.name, block)
        self.b4 = Epilogue(width, width if classes > 1 else 1, settings.std_group)
        self.mapping = MappingNetwork(0, classes, width, LABEL_LAYERS) if classes > 1 else None

    def forward(
        self, images: Tensor, label: Tensor, noise: Noise, sources: int = 1
    ) -> tuple[Tensor, Branches]:
        """Returns branch 1's scores (rows) and each branch's features (rows x 16 c(4)).

        With `sources` = 2 the rows are fakes and then as many reals, which never share a group.
        """
        xs = [images]
        for block in self.chain:
            xs = block(xs, noise)
        out = self.b4(xs[0], sources)
        if self.mapping is not None:
            out = out * self.mapping(None, label) / math.sqrt(out.shape[1])
        dtype = self.b4.out.weight.dtype  # not autocast's
        features = [x.flatten(1).to(dtype) for x in xs]
        return out.sum(1, dtype=dtype), [features[0], features[-1]][: self.branches]
