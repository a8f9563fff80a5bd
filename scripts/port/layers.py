"""Spectral norm, batch norm and attention, under the state_dict names of BigGAN-PyTorch."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from .settings import Settings

BN_EPS = 1e-5
BN_MOMENTUM = 0.1


class SpectralNorm(nn.Module):
    """A weight divided by its largest singular value. Each call is one power iteration."""

    u0: Tensor
    sigma: Tensor
    eps = 1e-8

    def __init__(self, *shape: int, bias: bool = True) -> None:
        super().__init__()
        self.weight = nn.Parameter(0.02 * torch.randn(shape))
        bound = self.weight[0].numel() ** -0.5
        self.bias = nn.Parameter(torch.empty(shape[0]).uniform_(-bound, bound)) if bias else None
        self.register_buffer("u0", torch.randn(1, shape[0]))
        self.register_buffer("sigma", torch.ones(()), persistent=False)  # for inspection only

    def normalised(self) -> Tensor:
        w = self.weight.flatten(1)  # out x (in * kh * kw)
        with torch.autocast(w.device.type, enabled=False):
            with torch.no_grad():  # u and v are constants of the gradient; sigma is not
                v = F.normalize(self.u0 @ w, eps=self.eps)
                u = F.normalize(v @ w.T, eps=self.eps)
            sigma = (v @ w.T @ u.T).squeeze()
        self.sigma.copy_(sigma.detach())
        if self.training:
            self.u0.copy_(u)
        return self.weight / sigma


class SNConv2d(SpectralNorm):
    def __init__(self, inputs: int, outputs: int, kernel: int, bias: bool = True) -> None:
        super().__init__(outputs, inputs, kernel, kernel, bias=bias)
        self.padding = kernel // 2

    def forward(self, x: Tensor) -> Tensor:
        return F.conv2d(x, self.normalised(), self.bias, padding=self.padding)

    def on_each(self, xs: list[Tensor]) -> list[Tensor]:
        """Convolves both NICE branches with one weight, from one power iteration."""
        weight = self.normalised()
        return [F.conv2d(x, weight, self.bias, padding=self.padding) for x in xs]


class SNLinear(SpectralNorm):
    def __init__(self, inputs: int, outputs: int, bias: bool = True) -> None:
        super().__init__(outputs, inputs, bias=bias)

    def forward(self, x: Tensor) -> Tensor:
        return F.linear(x, self.normalised(), self.bias)


class SNEmbedding(SpectralNorm):
    def __init__(self, classes: int, channels: int) -> None:
        super().__init__(classes, channels, bias=False)

    def forward(self, label: Tensor) -> Tensor:
        return F.embedding(label, self.normalised())


class RunningStats(nn.Module):
    """Normalises with the biased variance, and stores the unbiased one."""

    stored_mean: Tensor
    stored_var: Tensor

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.register_buffer("stored_mean", torch.zeros(channels))
        self.register_buffer("stored_var", torch.ones(channels))

    def normalise(
        self, x: Tensor, gain: Tensor | None = None, bias: Tensor | None = None
    ) -> Tensor:
        mean, var = self.stored_mean, self.stored_var
        return F.batch_norm(x, mean, var, gain, bias, self.training, BN_MOMENTUM, BN_EPS)


class BatchNorm(RunningStats):
    def __init__(self, channels: int) -> None:
        super().__init__(channels)
        self.gain = nn.Parameter(torch.ones(channels))
        self.bias = nn.Parameter(torch.zeros(channels))

    def forward(self, x: Tensor) -> Tensor:
        return self.normalise(x, self.gain, self.bias)


class ModulatedBatchNorm(RunningStats):
    """(1 + gain(condition)) * normalised + bias(condition)"""

    gain: nn.Module
    bias: nn.Module

    def forward(self, x: Tensor, condition: Tensor) -> Tensor:
        gain = 1 + self.gain(condition)[..., None, None]
        bias = self.bias(condition)[..., None, None]
        return (self.normalise(x) * gain).add_(bias)


class ConditionalBatchNorm(ModulatedBatchNorm):
    """The condition is a label, which picks a row of each table."""

    def __init__(self, channels: int, classes: int) -> None:
        super().__init__(channels)
        self.gain = nn.Embedding(classes, channels)
        self.bias = nn.Embedding(classes, channels)
        nn.init.normal_(self.gain.weight, std=0.02)
        nn.init.normal_(self.bias.weight, std=0.02)


class SharedBatchNorm(ModulatedBatchNorm):
    """The condition is a vector of `features`."""

    def __init__(self, channels: int, features: int) -> None:
        super().__init__(channels)
        self.gain = SNLinear(features, channels, bias=False)
        self.bias = SNLinear(features, channels, bias=False)


class Attention(nn.Module):
    """x + gamma * o(values weighed by the softmax of queries . keys), with no scaling."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        if channels < 8:
            raise ValueError(f"attention needs at least 8 channels, not {channels}")
        self.theta = SNConv2d(channels, channels // 8, 1, bias=False)  # queries
        self.phi = SNConv2d(channels, channels // 8, 1, bias=False)  # keys
        self.g = SNConv2d(channels, channels // 2, 1, bias=False)  # values
        self.o = SNConv2d(channels // 2, channels, 1, bias=False)
        self.gamma = nn.Parameter(torch.zeros(()))

    def forward(self, xs: list[Tensor]) -> list[Tensor]:
        """Takes each NICE branch."""
        projections = (layer.on_each(xs) for layer in (self.theta, self.phi, self.g))
        attended = self.o.on_each([attend(*qkv) for qkv in zip(*projections, strict=True)])
        return [x + self.gamma * y for x, y in zip(xs, attended, strict=True)]


def attend(queries: Tensor, keys: Tensor, values: Tensor) -> Tensor:
    keys, values = (F.max_pool2d(x, 2).flatten(2) for x in (keys, values))  # B x C x n/4
    weights = (queries.flatten(2).mT @ keys).softmax(2)  # B x n x n/4
    return (values @ weights.mT).unflatten(2, queries.shape[2:])


def configure(network: nn.Module, settings: Settings) -> None:
    """Applies sn-eps and init. Layers start as n02 has them."""
    for layer in network.modules():
        if isinstance(layer, SpectralNorm):
            layer.eps = settings.sn_eps
        if settings.init == "ortho" and isinstance(layer, SpectralNorm | nn.Embedding):
            nn.init.orthogonal_(layer.weight)
