"""Steps and iterations of OmniGAN, BigGAN at 64x64 and StyleGAN2, and of the other remedies."""

import re
from collections.abc import Callable
from functools import partial

import torch

from port.random_case import unchecked_case
from port.settings import Settings

from .checks import STEP_MARGIN, Golden, check_results, checked, require
from .kinks import clear_kinks
from .steps import BETA, small

# Of 8 slots, 3 and 4 are one block's layers, and 5 is its toRGB.
CUT_AT_4, CUT_AT_5, UNMIXED = (0.3, 0.45), (0.3, 0.6), (0.95, 0.45)


def variant(
    settings: Settings,
    batch: int = 2,
    *,
    iteration: int = 0,
    mix: tuple[float, float] = CUT_AT_4,
    warm: bool = False,
) -> Golden:
    case = unchecked_case(settings, batch, BETA, iteration, warm)
    tensors = case.tensors
    for name, tensor in tensors.items():
        if name.endswith("_label"):  # they differ from row to row, and from fake to real
            tensors[name] = (torch.arange(len(tensor)) + ("real" in name)) % settings.classes
        elif name.endswith(".mix"):
            tensors[name] = torch.tensor(mix)
        elif re.search(r"noise\.1\.\d\.c1$", name):
            tensor[0, 0] = -1.25 / BETA  # a negative multiplier does not commute with ReLU
    check_results(case)  # rules most cases out, at a fraction of the cost of clearing one
    clear_kinks(case, STEP_MARGIN)
    golden = checked(case)
    assert golden.margin < torch.inf, "the watch does not know this network's activation"
    if settings.step == "iteration":
        results = golden.expected.tensors
        require(abs(results["out.r"] - settings.eta) >= 0.2, "r is near eta")
        require(results["new.ada.p"] != tensors["ada.p"], "ADA's p stays")
    return golden


omnigan = partial(small, model="omnigan", dgamma=0.05)
# The narrowest with attention in D, which needs 8 channels. z has 2 entries to spare.
biggan64 = partial(
    Settings, size=64, width=32, classes=3, latent_dim=12, embed_dim=3, attention=8, dgamma=0.5
)
# 2 channels at 32x32, and 4 below.
stylegan2 = partial(
    Settings,
    model="stylegan2",
    width=4,
    channel_base=64,
    classes=1,
    latent_dim=5,
    mapping_layers=2,
    noise_blocks="2-3",
    dgamma=1.0,
    lr_d=0.002,
    lr_g=0.0025,
    adam_beta2=0.99,
    d_steps=1,
)

RECIPES: dict[str, Callable[[], Golden]] = {
    "step-d-omnigan": partial(variant, omnigan("d", weight_decay_d=0.5)),
    "step-g-omnigan-da": partial(
        variant, omnigan("g", weight_decay_g=0.25, augment="da", adam_eps=1e-3), warm=True
    ),
    # With ReLU, some of 32 channels at 4x4 would always be dead.
    "step-d-biggan64": partial(variant, biggan64("d", noise_blocks="3-5", activation="softplus")),
    "step-g-biggan64": partial(variant, biggan64("g", noise_blocks="3-5")),
    "step-d-accumulate-lecam": partial(
        variant, small("d", dgamma=0.05, accumulate=2, lecam=0.3, lecam_start=7), 4, iteration=7
    ),
    "step-d-stylegan2": partial(variant, stylegan2("d", noise_blocks="1-3", std_group=2), 4),
    "step-g-stylegan2-ada": partial(
        variant, stylegan2("g", classes=3, augment="ada", ada_p=0.8), 3, mix=UNMIXED
    ),
    # R1 reaches biases only through the deviation, whose curvature nearly vanishes in a group of 2.
    "step-r1-stylegan2-ada": partial(
        variant, stylegan2("r1", r1=10.0, augment="ada", ada_p=0.9), 3
    ),
    "step-path-stylegan2": partial(variant, stylegan2("path", path_length=2.0), 4, mix=CUT_AT_5),
    "run-stylegan2-ada": partial(
        variant,
        stylegan2(
            "iteration",
            classes=2,
            r1=1.0,
            r1_every=3,
            path_length=2.0,
            path_every=5,
            augment="ada",
            ada_p=0.5,
            ada_target=0.3,
            ada_images=100,
            ema_start=0,
            ema_half_life=10.0,
            ema_rampup=0.1,
        ),
        3,
        iteration=15,
    ),
    "run-omnigan-ada-linear": partial(
        variant,
        omnigan(
            "iteration",
            d_steps=1,
            activation="softplus",
            r1=0.5,
            r1_every=7,
            lecam=0.3,
            lecam_start=9,
            augment="ada-linear",
            ada_p=0.25,
            ada_horizon=10,
            ema_start=0,
            ema_half_life=3.0,
        ),
        iteration=7,
    ),
}
