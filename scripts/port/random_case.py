"""Makes a random case that leaves a wrong port nowhere to hide."""

import re

import torch
from torch import Tensor

from .case import Case, Tensors, draws_as_tensors
from .draws import random_draws, sample
from .replay import replay
from .schedules import schedule
from .settings import Settings
from .step import Trainer
from .stylegan2 import MAPPING_RATE

ATTEMPTS = 200  # at width 1, most draws have a dead ReLU
MARGIN = 0.01  # between a score and the kinks of the hinges and of sign()
D_SCORES = r"out\.(d\d+\.)?(p\d+\.)?score"


def random_case(
    settings: Settings,
    batch: int,
    seed: int,
    *,
    beta: float = 0.3,
    iteration: int = 0,
    warm_adam: bool = False,
) -> Case:
    """Draws until both hinges are active, no score is near a kink and no gradient is all zero."""
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        for _ in range(ATTEMPTS):
            case = unchecked_case(settings, batch, beta, iteration, warm_adam)
            if is_revealing(replay(case)):
                return case
    raise RuntimeError(f"no revealing case in {ATTEMPTS} attempts: {settings}")


def unchecked_case(
    settings: Settings, batch: int, beta: float, iteration: int, warm_adam: bool
) -> Case:
    """ADA's p is the settings'."""
    tensors = random_state(settings, warm_adam) | random_inputs(settings, batch, iteration)
    tensors["beta"] = torch.tensor(beta, dtype=torch.float64)
    if settings.step == "iteration" or settings.lecam > 0:
        tensors["iteration"] = torch.tensor(iteration)
    if settings.has_ada:
        seen = iteration % 4 * settings.d_steps * batch if settings.augment == "ada" else 0
        tensors["ada.signs"] = torch.randn(seen, dtype=torch.float64).sign().sum()
        tensors["ada.p"] = torch.tensor(settings.ada_p, dtype=torch.float64)
    case = Case(settings.metadata(), tensors)
    if settings.step in ("d", "iteration") and settings.model != "stylegan2":
        centre_scores(case)
    return case


def random_state(settings: Settings, warm_adam: bool) -> Tensors:
    trainer = Trainer(settings)
    modules = trainer.networks | ({"G_ema": trainer.G_ema} if settings.step == "iteration" else {})
    values = perturbed if settings.model == "stylegan2" else random_values
    tensors = {
        name: values(name, tensor)
        for prefix, module in modules.items()
        for name, tensor in module.state_dict(prefix=f"{prefix}.").items()
    }
    for network, module in trainer.networks.items() if warm_adam else ():
        tensors[f"adam.{network}.steps"] = torch.randint(1, 20, ())
        for name, p in module.named_parameters(network):
            tensors[f"adam.{name}.m"] = torch.randn_like(p)
            tensors[f"adam.{name}.v"] = 0.5 + torch.rand_like(p)
    if settings.lecam > 0:
        tensors |= {
            name: random_values(name, torch.zeros(())) for name in ("lecam.real", "lecam.fake")
        }
        tensors["lecam.weight"] = 0.3 + 0.4 * torch.rand(())
    if settings.path_length > 0:
        tensors["path.mean"] = 0.05 + 0.1 * torch.rand(())
    return tensors


def random_values(name: str, like: Tensor) -> Tensor:
    """Nothing keeps its initial 0 or 1, which a port could ignore unnoticed."""
    if name.endswith((".gain", ".stored_var", ".gamma")):
        return 0.5 + torch.rand_like(like)
    # Clear of zero, so that a tensor of one element has a meaningful relative error.
    return (0.05 + 0.25 * torch.rand_like(like)) * torch.randn_like(like).sign()


def perturbed(name: str, initial: Tensor) -> Tensor:
    """For StyleGAN2, which has no spectral norm to undo another scale than the initial one."""
    return initial + random_values(name, initial) / (MAPPING_RATE if ".mapping.fc" in name else 1)


def random_inputs(settings: Settings, batch: int, iteration: int) -> Tensors:
    tensors: Tensors = {}
    for scope, kind in schedule(settings, iteration):
        images = sample("image", (batch, 3, settings.size, settings.size), settings)
        real = (images, sample("label", (batch,), settings))
        own_reals = kind == "d" or settings.step == "r1"
        draws = random_draws(settings, batch, real if own_reals else None, kind)
        tensors |= draws_as_tensors(draws, scope)
    return tensors


def d_scores(results: Case) -> list[Tensor]:
    """Those of every pass of a D step."""
    if results.metadata["step"] not in ("d", "iteration"):
        return []
    return [t for name, t in results.tensors.items() if re.fullmatch(D_SCORES, name)]


def centre_scores(case: Case) -> None:
    """Sum pooling puts scores far from the hinges, often all on one side. D's bias undoes that."""
    index = case.settings.classes if case.settings.model == "omnigan" else 0
    case.tensors["D.linear.bias"][index] -= d_scores(replay(case))[0].mean().item()


def is_revealing(results: Case) -> bool:
    hinged = results.settings.model == "biggan"
    for i, score in enumerate(d_scores(results)):
        fake, real = score.chunk(2)
        if min((score - kink).abs().min() for kink in ((-1, 0, 1) if hinged else (0,))) < MARGIN:
            return False
        if hinged and i == 0 and not ((fake > -1).any() and (real < 1).any()):
            return False
    # Spectral norm leaves a lone weight no gradient, and hinges can cancel in D's last bias.
    total = re.compile(r"grad\.(?!consistency|adversarial)")
    grads = (t for name, t in results.tensors.items() if total.match(name))
    return all(grad.any() for grad in grads if grad.dim() > 1 and grad.numel() > 1)
