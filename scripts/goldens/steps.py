"""The cases of whole D and G steps."""

from collections.abc import Callable
from functools import partial

import torch

from port.case import Case, draws_as_tensors
from port.draws import Draws
from port.replay import replay
from port.settings import Settings
from port.step import Forward

from .checks import Golden, check_negative_multiplier, check_scores, checked, require
from .checks import is_zero_by_construction as is_zero
from .draws import fit_draws, lively_state
from .kinks import trainer_at

BETA = 0.4375
ADAM_EPS = 1e-8
WARM_STEPS = 3  # few, so that bias correction matters

# Input channel 0 of the weight is made tiny, and with it the gradient of that channel of the bias.
EPSILON_PROBES = {
    "D": ("D.blocks.3.0.conv2.weight", "D.blocks.3.0.conv1.bias"),
    "G": ("G.blocks.2.0.conv2.weight", "G.blocks.2.0.bn2.bias.weight"),
}

small = partial(Settings, width=3, classes=4, latent_dim=6)


def step(settings: Settings, batch: int = 2, *, probe: bool = False, warm: bool = False) -> Golden:
    network = settings.step.upper()
    case = lively_state(settings, BETA)
    weight, bias = EPSILON_PROBES[network]
    if probe:
        case.tensors[weight][:, 0] *= ADAM_EPS
        case.tensors[bias] /= 128  # a small value, in which a wrong update stands out

    def check(draws: Draws, forward: Forward) -> None:
        check_negative_multiplier(Case({}, case.tensors | draws_as_tensors(draws, "")))
        if network == "D" and batch > 2:
            require(
                max(check_scores(forward.out["score"])) < batch, "a hinge has all rows on one side"
            )

    case.tensors |= draws_as_tensors(fit_draws(trainer_at(case), settings.step, batch, check), "")
    if probe:
        case.tensors[weight][:, 0] *= ADAM_EPS / probe_gradient(case, bias)
        require(0.5 < probe_gradient(case, bias) / ADAM_EPS < 2, "no gradient is near epsilon")
    if warm:
        warm_adam(case, network)
    return checked(case)


def probe_gradient(case: Case, bias: str) -> float:
    return float(replay(case).tensors[f"grad.{bias}"][..., 0].abs().max())


def warm_adam(case: Case, network: str) -> None:
    """Moments on the scale of the coming gradients, so that neither hides the other."""
    results = replay(case).tensors
    for name, _ in trainer_at(case).networks[network].named_parameters(network):
        grad = results[f"grad.{name}"].float()
        size = torch.ones_like(grad) if is_zero(name) else grad.abs()
        size = size.where(size > 0, size.max()) * (0.5 + torch.rand_like(grad))
        case.tensors[f"adam.{name}.m"] = size * torch.randn_like(grad)
        case.tensors[f"adam.{name}.v"] = size.square() * (1 - 0.999**WARM_STEPS)
    case.tensors[f"adam.{network}.steps"] = torch.tensor(WARM_STEPS)


# At the default dgamma the consistency term would drown the hinges' part of D's gradient.
RECIPES: dict[str, Callable[[], Golden]] = {
    "step-d-nice": partial(step, small("d", dgamma=0.05), probe=True),
    "step-g-nice": partial(step, small("g"), probe=True, warm=True),
    "step-d-an": partial(step, small("d", reg="an", lr_d=5e-4), batch=3),
    "step-d-none": partial(step, small("d", reg="none", width=2)),
    "step-d-options": partial(
        step,
        small(
            "d",
            noise_blocks="3-4",
            noise_sites="c1,c2",
            reduction="sum",
            activation="softplus",
            dgamma=0.01,
        ),
    ),
}
