"""Four iterations, each of which starts from the expected state of the one before."""

from functools import partial

from port.case import Case, Tensors, draws_as_tensors
from port.draws import Draws
from port.schedules import schedule
from port.settings import Settings
from port.step import Forward

from .checks import Golden, checked, require
from .draws import fit_draws, lively_state
from .kinks import trainer_at

BATCH = 2
SETTINGS = Settings(
    "iteration",
    width=3,
    classes=3,
    latent_dim=4,
    noise_blocks="2-4",  # so that G's gradient passes through a block that both branches share
    dgamma=0.05,  # keeps the two terms of the loss comparable
    lr_d=5e-4,
    d_steps=2,
    dbeta=0.25,
    eta=-0.25,  # midway between two values that r can take
    beta_max=0.46875,
    # The averaged generator copies twice, then averages at the ramp's 2/3, then at the decay.
    ema_start=2,
    ema_ramp=1.0,
    ema_decay=0.7,
)
BETAS = (0.1875, 0.4375, 0.46875, 0.21875, 0.0)  # up, up to the clamp, down, down to the clamp
# How many real scores are positive in each D step. Where they differ, r needs both.
POSITIVE_REALS = ((2, 1), (1, 1), (1, 0), (0, 1))


def check_signs(positive: int, _: Draws, forward: Forward) -> None:
    if forward.kind == "d":
        require((forward.real_signs > 0).sum() == positive, "r would be off its course")


def iteration(state: Tensors, positive_reals: tuple[int, ...]) -> Golden:
    case = Case(SETTINGS.metadata(), dict(state))
    trainer = trainer_at(case)
    for (scope, kind), positive in zip(schedule(SETTINGS), (*positive_reals, 0), strict=True):
        draws = fit_draws(trainer, kind, BATCH, partial(check_signs, positive))
        case.tensors |= draws_as_tensors(draws, scope)
    return checked(case)


def run() -> list[Golden]:
    state = lively_state(SETTINGS, BETAS[0]).tensors
    goldens = []
    for beta, positive_reals in zip(BETAS[1:], POSITIVE_REALS, strict=True):
        goldens.append(iteration(state, positive_reals))
        results = goldens[-1].expected.tensors
        require(abs(results["out.r"] - SETTINGS.eta) >= 0.2, "r is near eta")
        require(results["new.beta"] == beta, "beta is off its course")
        state = {n.removeprefix("new."): t for n, t in results.items() if n.startswith("new.")}
    return goldens
