"""Cases with step=piece: one op or block, and the gradients of sum(y * dy)."""

from collections.abc import Callable
from functools import partial
from typing import TypeVar

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from . import augment, losses, nice
from . import stylegan2_layers as style
from .biggan import DBlock, GBlock, upsample
from .case import Case, Tensors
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
from .settings import Settings

Layer = TypeVar("Layer", bound=nn.Module)
ANY = -1


class Piece:
    """Reads a case's tensors on demand, and remembers those that get a result."""

    def __init__(self, case: Case, device: str = "cpu", dtype: torch.dtype = torch.float64) -> None:
        self.case, self.device, self.dtype = case, device, dtype
        self.settings = Settings.from_metadata(case.metadata | {"step": "d"})
        self.width, self.classes = self.settings.width, self.settings.classes
        self.variables: Tensors = {}
        self.parameters: Tensors = {}
        self.buffers: Tensors = {}

    def constant(self, name: str, *shape: int) -> Tensor:
        return self.case.get(f"in.{name}", *shape).to(self.device, self.dtype, copy=True)

    def variable(self, name: str, *shape: int) -> Tensor:
        self.variables[name] = self.constant(name, *shape).requires_grad_()
        return self.variables[name]

    def x(self, channels: int = ANY) -> Tensor:
        return self.variable("x", ANY, channels, ANY, ANY)

    def square(self, channels: int = ANY) -> Tensor:
        return self.variable("x", ANY, channels, *2 * [self.case.get("in.x", *4 * [ANY]).shape[3]])

    def label(self, rows: int = ANY) -> Tensor:
        label = self.case.get("in.label", rows).to(self.device, torch.int64)
        if ((label < 0) | (label >= self.classes)).any():
            raise ValueError(f"in.label must hold classes from 0 to {self.classes - 1}")
        return label

    def beta(self) -> float:
        return float(self.case.get("beta"))

    def layer(self, prefix: str, module: Layer) -> Layer:
        configure(module.to(self.device, self.dtype), self.settings)
        parameters = dict(module.named_parameters(prefix))
        self.parameters |= parameters
        for name, tensor in module.state_dict(prefix=f"{prefix}.").items():
            tensor.copy_(self.case.get(name, *tensor.shape))
            if name not in parameters and not name.endswith(".noise_const"):
                self.buffers[name] = tensor
        return module

    def forward(self) -> Tensor:
        name = self.case.metadata.get("piece")
        if name not in PIECES:
            raise ValueError(f"piece must be one of: {', '.join(PIECES)}")
        return PIECES[name](self)


def replay_piece(case: Case, device: str, dtype: torch.dtype, bf16: bool) -> Tensors:
    piece = Piece(case, device, dtype)
    with torch.autocast(device, torch.bfloat16, enabled=bf16):
        y = piece.forward()
    (y * piece.constant("dy", *y.shape)).sum().backward()
    leaves = piece.variables | dict(reversed(piece.parameters.items()))  # last layer first
    grads = {f"grad.{name}": leaf.grad for name, leaf in leaves.items() if leaf.grad is not None}
    return {"out.y": y} | grads | {f"new.{name}": t for name, t in piece.buffers.items()}


def conv(p: Piece, x: Tensor, kernel: int) -> Tensor:
    weight = p.variable("weight", p.width, x.shape[1], kernel, kernel)
    return F.conv2d(x, weight, p.variable("bias", p.width), padding=kernel // 2)


def adaptive_noise(p: Piece) -> Tensor:
    x = p.x()
    site = (1, "c1")  # any site will do
    noise = nice.multipliers({site: p.constant("e", *x.shape[:2])[None]}, p.beta())
    return nice.modulate([x], noise[site])[0]


def consistency(p: Piece) -> Tensor:
    f1 = p.variable("f1", ANY, ANY)
    return nice.consistency([f1, p.variable("f2", *f1.shape)], p.settings.reduction)


def omni(p: Piece, with_reals: bool) -> Tensor:
    fake = p.variable("fake", ANY, p.classes + 2)
    real = p.variable("real", ANY, p.classes + 2) if with_reals else None
    return losses.omni(fake, real, p.label(len(fake if real is None else real)))


def spectral_conv(p: Piece) -> Tensor:
    x = p.x()
    return p.layer("D.conv", SNConv2d(x.shape[1], p.width, 3))(x)


def spectral_linear(p: Piece) -> Tensor:
    x = p.variable("x", ANY, ANY)
    return p.layer("D.linear", SNLinear(x.shape[1], p.width))(x)


def spectral_embedding(p: Piece) -> Tensor:
    return p.layer("D.embed", SNEmbedding(p.classes, p.width))(p.label())


def batch_norm(p: Piece) -> Tensor:
    return F.relu(p.layer("G.bn", BatchNorm(p.width))(p.x(p.width)))


def conditional_batch_norm(p: Piece) -> Tensor:
    x = p.x(p.width)
    return F.relu(p.layer("G.bn", ConditionalBatchNorm(p.width, p.classes))(x, p.label(len(x))))


def g_block(p: Piece) -> Tensor:
    x = p.x(p.width)
    block = GBlock(p.width, p.width, partial(ConditionalBatchNorm, classes=p.classes))
    return p.layer("G.blocks.0.0", block)(x, p.label(len(x)))


def d_block(number: int, p: Piece) -> Tensor:
    x = p.x(3 if number == 1 else p.width)
    normal = {
        (block, site): p.constant(f"noise.1.{block}.{site}", len(x), p.width)[None]
        for block, site in nice.noise_sites(p.settings)
        if block == number
    }
    layer = p.layer(f"D.blocks.{number - 1}.0", DBlock(number, p.settings, nn.ReLU()))
    return layer([x], nice.multipliers(normal, p.beta()))[0]


def head(p: Piece) -> Tensor:
    f = p.variable("f", ANY, p.width)
    unconditional = p.layer("D.linear", SNLinear(p.width, 1))(f).squeeze(1)
    embedding = p.layer("D.embed", SNEmbedding(p.classes, p.width))(p.label(len(f)))
    return unconditional + (embedding * f).sum(1)


def shared_batch_norm(p: Piece) -> Tensor:
    x = p.x(p.width)
    q = p.variable("q", len(x), ANY)
    return F.relu(p.layer("G.bn", SharedBatchNorm(p.width, q.shape[1]))(x, q))


def attention(p: Piece) -> Tensor:
    x = p.x()
    return p.layer("D.attention", Attention(x.shape[1]))([x])[0]


def filtered_conv(convolve: Callable[[Tensor, Tensor], Tensor], p: Piece) -> Tensor:
    x = p.x()
    return convolve(x, p.variable("weight", p.width, x.shape[1], 3, 3))


def modulated_conv(p: Piece, up: bool) -> Tensor:
    x, latent_dim = p.square(), p.settings.latent_dim
    side = x.shape[3] * (2 if up else 1)
    w, noise = (
        p.variable("w", len(x), latent_dim),
        p.constant("pixel_noise.layer", len(x), 1, side, side),
    )
    layer = style.ModulatedConv(x.shape[1], p.width, latent_dim, side, up=up)
    return p.layer("G.layer", layer)(x, w, noise)


def to_rgb(p: Piece) -> Tensor:
    x, latent_dim = p.x(), p.settings.latent_dim
    w = p.variable("w", len(x), latent_dim)
    return p.layer("G.layer", style.ToRGB(x.shape[1], latent_dim))(x, w)


def augmented(kind: str, p: Piece) -> Tensor:
    x = p.square(3)
    draws = {
        name: p.case.get(f"in.aug.fake.{name}", len(x), columns)
        for name, columns in augment.COLUMNS[kind].items()
    }
    if kind == "da":
        return augment.diffaugment(x, draws["uniform"], p.settings.da_policy)
    return augment.ada(x, draws, p.case.scalar("ada.p", p.settings.ada_p))


PIECES: dict[str, Callable[[Piece], Tensor]] = {
    "conv3x3": lambda p: conv(p, p.x(), 3),
    "conv1x1": lambda p: conv(p, p.x(), 1),
    "conv3x3_pool": lambda p: F.avg_pool2d(conv(p, p.x(), 3), 2),
    "upsample_conv3x3": lambda p: conv(p, upsample(p.x()), 3),
    "avg_pool": lambda p: F.avg_pool2d(p.x(), 2),
    "upsample": lambda p: upsample(p.x()),
    "relu": lambda p: F.relu(p.x()),
    "tanh": lambda p: p.x().tanh(),
    "softplus": lambda p: losses.softplus(p.x()),
    "sum_pool": lambda p: p.x().sum((2, 3)),
    "adaptive_noise": adaptive_noise,
    "consistency": consistency,
    "hinge": lambda p: losses.hinge(p.variable("fake", ANY), p.variable("real", ANY)),
    "logistic": lambda p: losses.logistic(p.variable("fake", ANY), p.variable("real", ANY)),
    "omni": partial(omni, with_reals=True),
    "omni_g": partial(omni, with_reals=False),
    "spectral_conv": spectral_conv,
    "spectral_linear": spectral_linear,
    "spectral_embedding": spectral_embedding,
    "batch_norm": batch_norm,
    "conditional_batch_norm": conditional_batch_norm,
    "g_block": g_block,
    "d_block_1": partial(d_block, 1),
    "d_block_2": partial(d_block, 2),
    "d_block_3": partial(d_block, 3),
    "head": head,
    "shared_batch_norm": shared_batch_norm,
    "attention": attention,
    "fir_downsample": lambda p: style.fir_downsample(p.x()),
    "fir_upsample": lambda p: style.fir_upsample(p.x()),
    "conv3x3_fir_down": partial(filtered_conv, style.conv3x3_fir_down),
    "conv3x3_fir_up": partial(filtered_conv, style.conv3x3_fir_up),
    "modulated_conv": partial(modulated_conv, up=False),
    "modulated_conv_up": partial(modulated_conv, up=True),
    "to_rgb": to_rgb,
    "minibatch_std": lambda p: style.minibatch_std(p.x(), p.settings.std_group),
    "diffaugment": partial(augmented, "da"),
    "ada": partial(augmented, "ada"),
}
