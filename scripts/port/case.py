"""Case and result files, and the names under which they hold state and draws."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import torch
from safetensors import safe_open
from safetensors.torch import save_file
from torch import Tensor

from .draws import Draws, inputs, noise_name, noise_shapes
from .settings import Settings
from .step import Trainer

Tensors = dict[str, Tensor]


@dataclass
class Case:
    """The contents of a case file or a result file."""

    metadata: dict[str, str]
    tensors: Tensors

    @classmethod
    def load(cls, path: Path) -> Self:
        with safe_open(path, framework="pt") as file:
            names = file.keys()
            return cls(file.metadata() or {}, {name: file.get_tensor(name) for name in names})

    def save(self, path: Path) -> None:
        save_file({name: t.contiguous() for name, t in self.tensors.items()}, path, self.metadata)

    @property
    def settings(self) -> Settings:
        return Settings.from_metadata(self.metadata)

    def get(self, name: str, *shape: int) -> Tensor:
        """The tensor `name`, which must have this shape; -1 matches any length."""
        if name not in self.tensors:
            raise ValueError(f"the case has no {name}")
        found = self.tensors[name].shape
        if len(found) != len(shape) or any(
            want not in (-1, got) for want, got in zip(shape, found, strict=True)
        ):
            raise ValueError(f"{name} has shape {list(found)}, not {list(shape)}")
        return self.tensors[name]

    def scalar(self, name: str, if_absent: float) -> float:
        return float(self.get(name)) if name in self.tensors else if_absent


def join(*words: str) -> str:
    """join("in", "d1", "z") is "in.d1.z". An empty scope is left out."""
    return ".".join(word for word in words if word)


def load_state(case: Case, trainer: Trainer) -> None:
    settings, step = trainer.settings, trainer.settings.step
    if "beta" in case.tensors or (settings.reg != "none" and step != "path"):
        trainer.beta = float(case.get("beta"))
    if step == "iteration" or (step == "d" and settings.lecam > 0):
        trainer.iteration = int(case.get("iteration"))
    trainer.ada_p = case.scalar("ada.p", settings.ada_p)
    trainer.ada_signs = case.scalar("ada.signs", 0)
    trainer.path_mean.fill_(case.scalar("path.mean", 0))
    for name, mean in trainer.lecam.named_buffers("lecam"):
        mean.fill_(case.scalar(name, 0))

    modules = trainer.networks | ({"G_ema": trainer.G_ema} if step == "iteration" else {})
    for prefix, module in modules.items():
        for name, tensor in module.state_dict(prefix=f"{prefix}.").items():
            tensor.copy_(case.get(name, *tensor.shape))

    for network, adam in trainer.adam.items():
        if f"adam.{network}.steps" not in case.tensors:
            continue  # a fresh optimiser
        for name, p in trainer.networks[network].named_parameters(network):
            adam.state[p] = {
                "step": torch.tensor(float(case.get(f"adam.{network}.steps"))),
                "exp_avg": case.get(f"adam.{name}.m", *p.shape).to(p, copy=True),
                "exp_avg_sq": case.get(f"adam.{name}.v", *p.shape).to(p, copy=True),
            }


def adam_state(trainer: Trainer, network: str) -> Tensors:
    """The moments and the step count of an optimiser that has taken a step."""
    tensors = {}
    for name, p in trainer.networks[network].named_parameters(network):
        state = trainer.adam[network].state[p]
        tensors[f"adam.{name}.m"] = state["exp_avg"]
        tensors[f"adam.{name}.v"] = state["exp_avg_sq"]
    return tensors | {f"adam.{network}.steps": state["step"].long()}


def moving_state(trainer: Trainer) -> Tensors:
    """What the case's step moves of LeCam's, the path length's and ADA's state."""
    settings = trainer.settings
    tensors: Tensors = {}
    if settings.lecam > 0 and settings.step in ("d", "iteration"):
        tensors |= trainer.lecam.state_dict(prefix="lecam.")
    if settings.path_length > 0 and settings.step in ("path", "iteration"):
        tensors["path.mean"] = trainer.path_mean
    if settings.has_ada and settings.step == "iteration":
        for name, value in (("p", trainer.ada_p), ("signs", trainer.ada_signs)):
            tensors[f"ada.{name}"] = torch.tensor(value, dtype=torch.float64)
    return tensors


def batch_of(case: Case, scope: str, kind: str) -> int:
    """A lone path step has no batch but its own rows, which are half of one."""
    name = "in.g.z" if scope else "in.real_label" if kind == "r1" else "in.z"
    rows = len(case.get(name, -1) if name == "in.real_label" else case.get(name, -1, -1))
    if rows == 0 or rows % case.settings.accumulate:
        raise ValueError(f"the rows of {name} must be a positive multiple of accumulate")
    return 2 * rows if kind == "path" and not scope else rows


def load_draws(case: Case, trainer: Trainer, scope: str, kind: str) -> Draws:
    settings, batch = trainer.settings, batch_of(case, scope, kind)
    wanted = inputs(settings, kind, batch)
    if scope == "r1":  # it takes the last D step's
        del wanted["real"], wanted["real_label"]
    for site, shape in noise_shapes(settings, kind, batch).items():
        wanted |= {noise_name(branch, site): ("normal", shape[1:]) for branch in range(shape[0])}

    draws: Draws = {}
    for name, (law, shape) in wanted.items():
        decides = name == "mix" or name.startswith("aug.")  # and so must not be rounded
        dtype = torch.int64 if law == "label" else torch.float64 if decides else trainer.dtype
        draws[name] = case.get(join("in", scope, name), *shape).to(trainer.device, dtype)
        if law == "label" and (draws[name].min() < 0 or draws[name].max() >= settings.classes):
            raise ValueError(f"{name} must hold classes from 0 to {settings.classes - 1}")
    return draws


def draws_as_tensors(draws: Draws, scope: str) -> Tensors:
    return {join("in", scope, name): tensor for name, tensor in draws.items()}
