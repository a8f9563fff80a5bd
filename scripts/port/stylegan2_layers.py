"""StyleGAN2's layers, under the state_dict names of stylegan2-ada-pytorch.

The activation is sqrt(2) times a leaky ReLU. A positive factor commutes with the leaky ReLU, so
convolutions put it into their weights and save a pass over the image.
"""

import math
from collections.abc import Callable
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

EPS = 1e-8
TAPS = (1 / 8, 3 / 8, 3 / 8, 1 / 8)
GAIN = math.sqrt(2)

Map = Callable[[Tensor], Tensor]


def leaky_(x: Tensor) -> Tensor:
    return F.leaky_relu_(x, 0.2)


class LinearMap(torch.autograd.Function):
    """A fixed linear map, given with its transpose.

    PyTorch's own second derivative of a depthwise convolution takes over 10 times as long.
    """

    @staticmethod
    def forward(ctx: Any, x: Tensor, apply: Map, transpose: Map) -> Tensor:  # noqa: ANN401
        ctx.reversed = (transpose, apply)
        return apply(x)

    @staticmethod
    def backward(ctx: Any, *grads: Tensor) -> tuple[Tensor, None, None]:  # noqa: ANN401
        return LinearMap.apply(*grads, *ctx.reversed), None, None


def fir_kernel(x: Tensor, gain: float) -> Tensor:
    """C x 1 x 4 x 4, for a depthwise convolution of x."""
    taps = x.new_tensor(TAPS)
    return (gain * taps.outer(taps)).repeat(x.shape[1], 1, 1, 1)


def fir(x: Tensor, padding: int, stride: int = 1, gain: float = 1) -> Tensor:
    shape = x.shape

    def apply(x: Tensor) -> Tensor:
        return F.conv2d(x, fir_kernel(x, gain), None, stride, padding, groups=shape[1])

    def transpose(y: Tensor) -> Tensor:
        rest = [(n + 2 * padding - len(TAPS)) % stride for n in shape[2:]]
        return F.conv_transpose2d(y, fir_kernel(y, gain), None, stride, padding, rest, shape[1])

    return apply(x) if torch.compiler.is_compiling() else LinearMap.apply(x, apply, transpose)


def fir_downsample(x: Tensor) -> Tensor:
    return fir(x, padding=1, stride=2)


def fir_upsample(x: Tensor) -> Tensor:
    return F.conv_transpose2d(x, fir_kernel(x, 4), stride=2, padding=1, groups=x.shape[1])


def conv3x3_fir_down(x: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    return F.conv2d(fir(x, padding=2), weight, bias, stride=2)


def conv3x3_fir_up(x: Tensor, weight: Tensor) -> Tensor:
    return fir(F.conv_transpose2d(x, weight.transpose(0, 1), stride=2), padding=1, gain=4)


def minibatch_std(x: Tensor, most: int) -> Tensor:
    """Appends a channel: the mean deviation within the row's group. Groups are strided."""
    size = max(n for n in range(1, most + 1) if len(x) % n == 0)
    members = x.unflatten(0, (size, -1))  # size x groups x C x H x W
    variance = (members - members.mean(0)).square().mean(0)
    deviation = (variance + EPS).sqrt().mean((1, 2, 3), keepdim=True)
    return torch.cat([x, deviation.repeat(size, 1, *x.shape[2:])], 1)


class Dense(nn.Module):
    """Linear, with an equalised learning rate: Adam's steps count `rate` times."""

    def __init__(self, inputs: int, outputs: int, rate: float = 1, bias: float = 0) -> None:
        super().__init__()
        self.rate = rate
        self.weight = nn.Parameter(torch.randn(outputs, inputs) / rate)
        self.bias = nn.Parameter(torch.full((outputs,), float(bias)))

    def forward(self, x: Tensor) -> Tensor:
        scale = self.rate / math.sqrt(self.weight.shape[1])
        return torch.addmm(self.bias, x, self.weight.T, beta=self.rate, alpha=scale)


class Conv(nn.Module):
    """D's convolution, times `gain`. `down` halves the side."""

    def __init__(
        self,
        inputs: int,
        outputs: int,
        kernel: int,
        gain: float,
        *,
        down: bool = False,
        bias: bool = True,
    ) -> None:
        super().__init__()
        self.kernel, self.gain, self.down = kernel, gain, down
        self.weight = nn.Parameter(torch.randn(outputs, inputs, kernel, kernel))
        self.bias = nn.Parameter(torch.zeros(outputs)) if bias else None

    def forward(self, x: Tensor) -> Tensor:
        return self.on_each([x])[0]

    def on_each(self, xs: list[Tensor]) -> list[Tensor]:
        weight = self.weight * (self.gain / math.sqrt(self.weight.shape[1] * self.kernel**2))
        bias = None if self.bias is None else self.gain * self.bias
        if not self.down:
            return [F.conv2d(x, weight, bias, padding=self.kernel // 2) for x in xs]
        if self.kernel == 1:
            return [F.conv2d(fir_downsample(x), weight, bias) for x in xs]
        return [conv3x3_fir_down(x, weight, bias) for x in xs]


class ModulatedConv(nn.Module):
    """A synthesis layer whose output is `side` pixels wide."""

    noise_const: Tensor

    def __init__(
        self, inputs: int, outputs: int, latent_dim: int, side: int, *, up: bool = False
    ) -> None:
        super().__init__()
        self.up = up
        self.affine = Dense(latent_dim, inputs, bias=1)
        self.weight = nn.Parameter(torch.randn(outputs, inputs, 3, 3))
        self.noise_strength = nn.Parameter(torch.zeros(()))
        self.bias = nn.Parameter(torch.zeros(outputs))
        self.register_buffer("noise_const", torch.randn(side, side))

    def forward(self, x: Tensor, w: Tensor, pixel_noise: Tensor | None = None) -> Tensor:
        """Scales the input and the output, not the weight, so the batch shares one convolution."""
        style = self.affine(w)  # B x in
        demodulation = (style.square() @ self.weight.square().sum((2, 3)).T + EPS).rsqrt()
        x = x * style[..., None, None]
        y = conv3x3_fir_up(x, self.weight) if self.up else F.conv2d(x, self.weight, padding=1)
        noise = self.noise_strength * (self.noise_const if pixel_noise is None else pixel_noise)
        y = y * (GAIN * demodulation[..., None, None])
        return leaky_(y.add_(GAIN * noise).add_(GAIN * self.bias[:, None, None]))


class ToRGB(nn.Module):
    def __init__(self, inputs: int, latent_dim: int) -> None:
        super().__init__()
        self.affine = Dense(latent_dim, inputs, bias=1)
        self.weight = nn.Parameter(torch.randn(3, inputs, 1, 1))
        self.bias = nn.Parameter(torch.zeros(3))

    def forward(self, x: Tensor, w: Tensor) -> Tensor:
        style = self.affine(w) / math.sqrt(x.shape[1])
        weight = style[..., None] * self.weight.flatten(1).T  # B x in x 3
        return torch.baddbmm(self.bias, x.flatten(2).mT, weight).mT.unflatten(2, x.shape[2:])
