"""BigGAN and OmniGAN at 32x32 and 64x64, under the state_dict names of BigGAN-PyTorch.

Layers are registered in the order in which they run. A 1x1 convolution and channel noise both
commute with pooling and upsampling, so they run at the lower resolution.
"""

from collections.abc import Callable
from functools import partial
from itertools import pairwise

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from .layers import (
    Attention,
    BatchNorm,
    ConditionalBatchNorm,
    SharedBatchNorm,
    SNConv2d,
    SNEmbedding,
    SNLinear,
    configure,
)
from .nice import Branches, Noise, modulate, paired
from .settings import Z_CHUNKS, Settings


def stage(block: nn.Module, channels: int, side: int, settings: Settings) -> nn.ModuleList:
    """A block and any attention after it, hence names such as blocks.2.0.conv1."""
    return nn.ModuleList([block, Attention(channels)] if side == settings.attention else [block])


def upsample(x: Tensor) -> Tensor:
    return F.interpolate(x, scale_factor=2, mode="nearest")


class GBlock(nn.Module):
    """`norm` makes a batch norm of so many channels, which takes the block's condition."""

    def __init__(self, inputs: int, outputs: int, norm: Callable[[int], nn.Module]) -> None:
        super().__init__()
        self.bn1 = norm(inputs)
        self.conv1 = SNConv2d(inputs, outputs, 3)
        self.bn2 = norm(outputs)
        self.conv2 = SNConv2d(outputs, outputs, 3)
        self.conv_sc = SNConv2d(inputs, outputs, 1)

    def forward(self, x: Tensor, condition: Tensor) -> Tensor:
        h = self.conv1(upsample(self.bn1(x, condition).relu_()))
        h = self.conv2(self.bn2(h, condition).relu_())
        return h + upsample(self.conv_sc(x))


class Generator(nn.Module):
    """At 32 a block's condition is the label. At 64 it is its embedding and a chunk of z."""

    def __init__(self, settings: Settings) -> None:
        super().__init__()
        widths = settings.g_widths
        self.shared: nn.Embedding | None = None
        self.chunk = settings.latent_dim
        norm: Callable[[int], nn.Module] = partial(ConditionalBatchNorm, classes=settings.classes)
        if settings.size == 64:
            self.shared = nn.Embedding(settings.classes, settings.embed_dim)
            nn.init.normal_(self.shared.weight, std=0.02)
            self.chunk //= Z_CHUNKS
            norm = partial(SharedBatchNorm, features=settings.embed_dim + self.chunk)
        self.linear = SNLinear(self.chunk, widths[0] * 4 * 4)
        self.chain = [GBlock(inputs, outputs, norm) for inputs, outputs in pairwise(widths)]
        self.stages = [
            stage(block, widths[i + 1], 8 << i, settings) for i, block in enumerate(self.chain)
        ]
        self.blocks = nn.ModuleList(self.stages)
        self.output_layer = nn.Sequential(
            BatchNorm(widths[-1]), nn.ReLU(inplace=True), SNConv2d(widths[-1], 3, 3)
        )
        configure(self, settings)

    def forward(self, z: Tensor, label: Tensor) -> Tensor:
        first, *chunks = z.split(self.chunk, 1)
        x = self.linear(first).unflatten(1, (-1, 4, 4))
        for i, (block, *attention) in enumerate(self.stages):
            if self.shared is None:
                x = block(x, label)
            else:
                x = block(x, torch.cat([self.shared(label), chunks[i]], 1))
            for layer in attention:
                (x,) = layer([x])
        return self.output_layer(x).tanh()


class DBlock(nn.Module):
    """Block `number`, from 1. The settings say whether it pools and has a skip convolution."""

    def __init__(self, number: int, settings: Settings, activation: nn.Module) -> None:
        super().__init__()
        inputs, outputs = (3, *settings.d_widths)[number - 1 : number + 1]
        self.number = number
        self.activation = activation
        self.conv1 = SNConv2d(inputs, outputs, 3)
        self.conv2 = SNConv2d(outputs, outputs, 3)
        self.conv_sc = SNConv2d(inputs, outputs, 1) if settings.has_skip_conv(number) else None
        self.pool = nn.AvgPool2d(2) if number <= settings.d_pools else nn.Identity()

    def forward(self, xs: Branches, noise: Noise) -> Branches:
        c1, c2, cs = (noise.get((self.number, site)) for site in ("c1", "c2", "cs"))
        # Not in place: the skip path takes the input as it came.
        hs = xs if self.number == 1 else [self.activation(x) for x in xs]
        hs = modulate(self.conv1.on_each(hs), c1)
        hs = self.conv2.on_each([self.activation(h) for h in hs])
        hs = modulate([self.pool(h) for h in hs], c2)
        if self.conv_sc is not None:
            xs = modulate(self.conv_sc.on_each([self.pool(x) for x in xs]), cs)
        return [h + x for h, x in paired(hs, xs)]


class Discriminator(nn.Module):
    def __init__(self, settings: Settings) -> None:
        super().__init__()
        widths = settings.d_widths
        self.omni = settings.model == "omnigan"
        self.branches = settings.branches
        # Softplus returns x above its threshold. At the default of 20 that is off by 2e-9.
        self.activation = nn.ReLU() if settings.activation == "relu" else nn.Softplus(threshold=40)
        self.chain = [DBlock(i + 1, settings, self.activation) for i in range(len(widths))]
        self.stages = [
            stage(block, widths[i], settings.size >> min(i + 1, settings.d_pools), settings)
            for i, block in enumerate(self.chain)
        ]
        self.blocks = nn.ModuleList(self.stages)
        self.linear = SNLinear(settings.width, settings.classes + 2 if self.omni else 1)
        if not self.omni:
            self.embed = SNEmbedding(settings.classes, settings.width)
        configure(self, settings)

    def forward(self, images: Tensor, label: Tensor, noise: Noise) -> tuple[Tensor, Branches]:
        """Returns branch 1's scores (rows) and each branch's features (rows x width).

        OmniGAN gives logits (rows x classes + 2) in place of scores.
        """
        xs = [images]
        for block, *attention in self.stages:
            xs = block(xs, noise)
            for layer in attention:
                xs = layer(xs)
        features = [self.activation(x).sum((2, 3), dtype=self.linear.weight.dtype) for x in xs]
        f1 = features[0]
        score = self.linear(f1)
        if not self.omni:
            score = score.squeeze(1) + (self.embed(label) * f1).sum(1)
        return score, [f1, features[-1]][: self.branches]  # f2 is f1 if no site has noise
