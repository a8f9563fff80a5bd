"""Searches for a state, and then for the draws of one step at a time."""

from collections.abc import Callable

import torch

from port.case import Case, Tensors
from port.draws import Draws, random_draws
from port.random_case import random_state
from port.replay import gradients
from port.schedules import TRAINS
from port.settings import Settings
from port.step import Forward, Trainer

from .checks import STEP_MARGIN, check_gradients, check_scores, kept_clear, require, search
from .kinks import trainer_at

NUDGE = 0.01  # moves a ReLU input by many margins, and a score by little
NUDGES = 100
ATTEMPTS = 600  # before the state itself takes the blame


def fresh_draws(settings: Settings, kind: str, batch: int) -> Draws:
    """Labels differ from row to row, and from fake to real, so that a mix-up shows."""
    label = torch.randperm(settings.classes)
    real = (2 * torch.rand(batch, 3, 32, 32) - 1, label.roll(1)[:batch])
    draws = random_draws(settings, batch, real if kind == "d" else None)
    return draws | {"fake_label": label[:batch]}


def widened(draws: Draws) -> Draws:
    return {name: t.double() if t.is_floating_point() else t for name, t in draws.items()}


def lively_state(settings: Settings, beta: float) -> Case:
    """A state with no dead channel in D's features, and with scores around the hinges."""

    def attempt() -> Case:
        tensors: Tensors = random_state(settings, warm_adam=False)
        tensors["beta"] = torch.tensor(beta, dtype=torch.float64)
        if settings.step == "iteration":
            tensors["iteration"] = torch.tensor(0)
        case = Case(settings.metadata(), tensors)
        trainer = trainer_at(case)
        (forward,) = trainer.step("d", widened(fresh_draws(settings, "d", settings.classes)))
        require(forward.out["f1"].all(), "a feature is dead")
        check_gradients({n: g for n, g in gradients(trainer, "D").items() if n != "D.linear.bias"})
        tensors["D.linear.bias"] -= forward.out["score"].median().item()
        return case

    return search(attempt)


def nudged(draws: Draws) -> Draws:
    moved = {"z": draws["z"] + NUDGE * torch.randn_like(draws["z"])}
    if "real" in draws:
        moved["real"] = draws["real"].lerp(2 * torch.rand_like(draws["real"]) - 1, NUDGE)
    return draws | moved


def fit_draws(
    trainer: Trainer, kind: str, batch: int, check: Callable[[Draws, Forward], None]
) -> Draws:
    """Float32 draws that pass `check` and the common checks. The trainer takes that step.

    Good scores and clear kinks are both rare, so the first are drawn and the second nudged into.
    """
    network = TRAINS[kind]
    saved = [(b, b.clone()) for module in trainer.networks.values() for b in module.buffers()]

    def attempt(draws: Draws, margin: float) -> Draws:
        for buffer, value in saved:
            buffer.copy_(value)
        with kept_clear(margin):
            forward = trainer.forward(kind, widened(draws))
        if kind == "d":
            check_scores(forward.out["score"])
        check(draws, forward)
        trainer.adam[network].zero_grad()
        forward.losses["total"].backward()
        check_gradients(gradients(trainer, network))
        return draws

    def draw_and_nudge() -> Draws:
        rough = attempt(fresh_draws(trainer.settings, kind, batch), margin=0)
        return search(lambda: attempt(nudged(rough), STEP_MARGIN), NUDGES)

    draws = search(draw_and_nudge, ATTEMPTS)
    trainer.adam[network].step()
    return draws
