"""The cases of single ops and blocks. Within a tensor, N, C, H and W all differ."""

from collections.abc import Callable
from functools import partial

import torch
from torch import Tensor, nn, randn

from port import augment
from port.biggan import DBlock, GBlock
from port.case import Case, Tensors
from port.layers import (
    Attention,
    BatchNorm,
    ConditionalBatchNorm,
    SharedBatchNorm,
    SNConv2d,
    SNEmbedding,
    SNLinear,
)
from port.pieces import Piece
from port.random_case import perturbed, random_values
from port.settings import FORMAT, Settings
from port.stylegan2_layers import ModulatedConv, ToRGB

from .checks import Golden, check_negative_multiplier, check_scores, checked, checked_block, require

BETA = 0.75  # so large that a few draws give a negative multiplier
CLASSES = 4
LABEL = (2, 0, 2)  # a repeat makes gradients add up, and absent classes must get none
FLAT_CHANNEL = 1


def piece(name: str, inputs: Tensors, state: Tensors | None = None, **options: object) -> Case:
    metadata = {"format": FORMAT, "step": "piece", "piece": name}
    metadata |= {key.replace("_", "-"): str(value) for key, value in options.items()}
    case = Case(metadata, {f"in.{key}": t for key, t in inputs.items()} | (state or {}))
    case.tensors["in.dy"] = randn(Piece(case).forward().shape)
    return case


def layer(prefix: str, module: nn.Module) -> Tensors:
    state = module.state_dict(prefix=f"{prefix}.")
    return {name: random_values(name, tensor) for name, tensor in state.items()}


def beta() -> Tensors:
    return {"beta": torch.tensor(BETA, dtype=torch.float64)}


def label() -> Tensors:
    return {"label": torch.tensor(LABEL)}


def conv(name: str, shape: tuple[int, ...], width: int, kernel: int = 3) -> Golden:
    weight = randn(width, shape[1], kernel, kernel) / (kernel * shape[1] ** 0.5)
    inputs = {"x": randn(shape), "weight": weight, "bias": randn(width)}
    return checked(piece(name, inputs, width=width))


def plain(name: str, shape: tuple[int, ...] = (2, 3, 5, 7)) -> Golden:
    return checked(piece(name, {"x": randn(shape)}))


def saturating(name: str) -> Golden:
    x = 2 * randn(2, 3, 5, 7)
    x[1, 2, 3, :4] = torch.tensor([-95, -21, 21, 95])  # exp(95) overflows float32
    return checked(piece(name, {"x": x}))


def adaptive_noise() -> Golden:
    case = piece("adaptive_noise", {"x": randn(3, 5, 2, 7), "e": randn(3, 5)}, beta())
    check_negative_multiplier(case)
    return checked(case)


def consistency() -> Golden:
    return checked(piece("consistency", {"f1": randn(3, 7), "f2": randn(3, 7)}))


def hinge() -> Golden:
    fake, real = 2 * randn(2, 7)
    require(max(check_scores(torch.cat([fake, real]))) < 7, "a hinge has all rows on one side")
    return checked(piece("hinge", {"fake": fake.clone(), "real": real.clone()}))


def spectral_conv() -> Golden:
    state = layer("D.conv", SNConv2d(3, 4, 3))
    return checked(piece("spectral_conv", {"x": randn(2, 3, 5, 7)}, state, width=4))


def spectral_linear() -> Golden:
    state = layer("D.linear", SNLinear(7, 5))
    return checked(piece("spectral_linear", {"x": randn(3, 7)}, state, width=5))


def spectral_embedding() -> Golden:
    state = layer("D.embed", SNEmbedding(CLASSES, 7))
    return checked(piece("spectral_embedding", label(), state, width=7, classes=CLASSES))


def batch_norm_input() -> Tensor:
    """With 24 values a channel the two variances differ by 4%. One is as small as epsilon."""
    x = randn(3, 5, 2, 4) + randn(5, 1, 1)
    x[:, FLAT_CHANNEL] = 0.03 + 0.003 * randn(3, 2, 4)
    return x


def batch_norm(conditional: bool) -> Golden:
    inputs = {"x": batch_norm_input()}
    if conditional:
        state = layer("G.bn", ConditionalBatchNorm(5, CLASSES))
        case = piece("conditional_batch_norm", inputs | label(), state, width=5, classes=CLASSES)
    else:
        case = piece("batch_norm", inputs, layer("G.bn", BatchNorm(5)), width=5)
    case.tensors["in.dy"][:, FLAT_CHANNEL] /= 64  # or its gradient would drown the others
    return checked(case)


def g_block() -> Golden:
    state = layer("G.blocks.0.0", GBlock(5, 5, partial(ConditionalBatchNorm, classes=CLASSES)))
    inputs = {"x": randn(3, 5, 2, 4)} | label()
    return checked_block(piece("g_block", inputs, state, width=5, classes=CLASSES))


def d_block(number: int, shape: tuple[int, ...]) -> Golden:
    sites = ("c1", "c2", "cs") if number <= 2 else ("c1", "c2")
    inputs = {"x": randn(shape)} | {f"noise.1.{number}.{s}": randn(shape[0], 5) for s in sites}
    state = (
        layer(f"D.blocks.{number - 1}.0", DBlock(number, Settings("d", width=5), nn.ReLU()))
        | beta()
    )
    case = piece(f"d_block_{number}", inputs, state, width=5, reg="an")
    # Only at c1 does the sign matter: there, noise and ReLU no longer commute.
    require(1 + BETA * inputs[f"noise.1.{number}.c1"].min() < -0.05, "c1 keeps every sign")
    return checked_block(case)


def head() -> Golden:
    state = layer("D.linear", SNLinear(7, 1)) | layer("D.embed", SNEmbedding(CLASSES, 7))
    return checked(piece("head", {"f": randn(3, 7)} | label(), state, width=7, classes=CLASSES))


def omni(name: str) -> Golden:
    """One logit's exponential overflows float32."""
    inputs = {"fake": 2 * randn(5, CLASSES + 2), "real": 2 * randn(3, CLASSES + 2)}
    if name == "omni_g":
        inputs = {"fake": inputs["real"]}
    inputs["fake"][1, 3] = 95
    return checked(piece(name, inputs | label(), classes=CLASSES))


def logistic() -> Golden:
    fake, real = 2 * randn(7), 2 * randn(7)
    fake[2], real[4] = 95, -21
    return checked(piece("logistic", {"fake": fake, "real": real}))


def shared_batch_norm() -> Golden:
    inputs = {"x": randn(3, 5, 2, 4) + randn(5, 1, 1), "q": randn(3, 7)}
    state = layer("G.bn", SharedBatchNorm(5, 7))
    return checked(piece("shared_batch_norm", inputs, state, width=5))


def attention() -> Golden:
    state = layer("D.attention", Attention(16))
    return checked_block(piece("attention", {"x": randn(2, 16, 4, 6)}, state, width=16))


def filtered_conv(name: str, shape: tuple[int, ...]) -> Golden:
    inputs = {"x": randn(shape), "weight": randn(7, shape[1], 3, 3) / 5}
    return checked(piece(name, inputs, width=7))


def modulated(name: str, module: Callable[[], nn.Module], side: int = 0) -> Golden:
    """From 3 rows of 5 x 4 x 4. `side` is that of the pixel noise."""
    state = {n: perturbed(n, t) for n, t in module().state_dict(prefix="G.layer.").items()}
    inputs = {"x": randn(3, 5, 4, 4), "w": randn(3, 6)}
    if side:
        inputs["pixel_noise.layer"] = randn(3, 1, side, side)
    return checked_block(piece(name, inputs, state, width=7, latent_dim=6))


def minibatch_std() -> Golden:
    """Two groups of 3, the largest divisor of 6 up to 4."""
    return checked(piece("minibatch_std", {"x": randn(6, 5, 3, 4)}))


def augment_inputs(kind: str, rows: int, side: int) -> Tensors:
    draws = augment.random_draws(Settings("d", augment=kind), rows)
    x = 2 * torch.rand(rows, 3, side, side) - 1
    return {"x": x} | {f"aug.fake.{name}": tensor for name, tensor in draws.items()}


def diffaugment() -> Golden:
    """The first two images have the outermost shifts and cutouts."""
    inputs = augment_inputs("da", 4, 12)
    inputs["aug.fake.uniform"][:2, 3:] = torch.tensor([[0.01, 0.99] * 2, [0.99, 0.01] * 2])
    return checked(piece("diffaugment", inputs))


def ada() -> Golden:
    """The first image gets every transform, and the second none."""
    inputs = augment_inputs("ada", 5, 12)
    gate, uniform = inputs["aug.fake.gate"], inputs["aug.fake.uniform"]
    gate[0], gate[1] = 0.1, 0.9
    gate[2, [4, 6]] = 0.6  # below p, but above a rotation's chance
    uniform[0, [0, 1, 2, 3, 6]] = torch.tensor([0.7, 0.3, 0.9, 0.2, 0.7])  # none is the identity
    return checked(piece("ada", inputs, {"ada.p": torch.tensor(0.75, dtype=torch.float64)}))


BIGGAN32: dict[str, Callable[[], Golden]] = {
    "op-conv3x3": partial(conv, "conv3x3", (2, 3, 5, 7), 4),
    "op-conv3x3-wide": partial(conv, "conv3x3", (2, 32, 3, 5), 32),
    "op-conv1x1": partial(conv, "conv1x1", (2, 3, 5, 7), 4, kernel=1),
    "op-conv3x3_pool": partial(conv, "conv3x3_pool", (2, 3, 8, 10), 7),
    "op-upsample_conv3x3": partial(conv, "upsample_conv3x3", (2, 5, 3, 4), 7),
    "op-avg_pool": partial(plain, "avg_pool", (2, 3, 8, 10)),
    "op-upsample": partial(plain, "upsample", (2, 5, 3, 4)),
    "op-relu": partial(plain, "relu"),
    "op-tanh": partial(saturating, "tanh"),
    "op-softplus": partial(saturating, "softplus"),
    "op-sum_pool": partial(plain, "sum_pool"),
    "op-adaptive_noise": adaptive_noise,
    "op-consistency": consistency,
    "op-hinge": hinge,
    "op-spectral_conv": spectral_conv,
    "op-spectral_linear": spectral_linear,
    "op-spectral_embedding": spectral_embedding,
    "op-batch_norm": partial(batch_norm, conditional=False),
    "op-conditional_batch_norm": partial(batch_norm, conditional=True),
    "block-g_block": g_block,
    "block-d_block_1": partial(d_block, 1, (2, 3, 6, 8)),
    "block-d_block_2": partial(d_block, 2, (2, 5, 6, 8)),
    "block-d_block_3": partial(d_block, 3, (2, 5, 3, 7)),
    "block-head": head,
}
OTHERS: dict[str, Callable[[], Golden]] = {
    "op-omni": partial(omni, "omni"),
    "op-omni_g": partial(omni, "omni_g"),
    "op-logistic": logistic,
    "op-shared_batch_norm": shared_batch_norm,
    "block-attention": attention,
    "op-fir_downsample": partial(plain, "fir_downsample", (2, 3, 8, 10)),
    "op-fir_upsample": partial(plain, "fir_upsample", (2, 5, 3, 4)),
    "op-conv3x3_fir_down": partial(filtered_conv, "conv3x3_fir_down", (2, 3, 8, 10)),
    "op-conv3x3_fir_up": partial(filtered_conv, "conv3x3_fir_up", (2, 5, 3, 4)),
    "block-modulated_conv": partial(
        modulated, "modulated_conv", partial(ModulatedConv, 5, 7, 6, 4), 4
    ),
    "block-modulated_conv_up": partial(
        modulated, "modulated_conv_up", partial(ModulatedConv, 5, 7, 6, 8), 8
    ),
    "block-to_rgb": partial(modulated, "to_rgb", partial(ToRGB, 5, 6)),
    "op-minibatch_std": minibatch_std,
    "op-diffaugment": diffaugment,
    "op-ada": ada,
}
RECIPES = BIGGAN32 | OTHERS
