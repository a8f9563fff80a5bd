"""Runs a case, and names its results in the order of execution."""

from typing import Any

import torch
from torch import nn

from . import biggan, stylegan2
from .case import Case, Tensors, adam_state, join, load_draws, load_state, moving_state
from .layers import SpectralNorm
from .pieces import replay_piece
from .schedules import TRAINS, schedule
from .step import Forward, Trainer

DTYPES = ("f64", "f32", "tf32", "bf16")

Outputs = dict[nn.Module, Any]  # a tensor in G, one per branch in D


def replay(case: Case, device: str = "cpu", dtype: str = "f64") -> Case:
    # cuDNN rounds float32 convolutions to TF32 unless it is told not to.
    torch.backends.cudnn.allow_tf32 = torch.backends.cuda.matmul.allow_tf32 = dtype == "tf32"
    storage = torch.float64 if dtype == "f64" else torch.float32
    if case.metadata.get("step") == "piece":
        return in_order(case, replay_piece(case, device, storage, bf16=dtype == "bf16"))
    trainer = Trainer(case.settings, device, storage, bf16=dtype == "bf16")
    load_state(case, trainer)
    return replay_on(trainer, case)


def replay_on(trainer: Trainer, case: Case) -> Case:
    """The trainer already holds the case's state."""
    run = replay_iteration if trainer.settings.step == "iteration" else replay_step
    return in_order(case, run(case, trainer))


def in_order(case: Case, tensors: Tensors) -> Case:
    results = {name: t.detach().to("cpu", copy=True) for name, t in tensors.items()}
    return Case(case.metadata | {"order": ",".join(results)}, results)


def replay_step(case: Case, trainer: Trainer) -> Tensors:
    kind = trainer.settings.step
    network, draws = TRAINS[kind], load_draws(case, trainer, "", kind)
    results: Tensors = {}
    if trainer.settings.accumulate > 1:
        results |= short_list("", trainer.step(kind, draws))
    else:
        seen = hooked(trainer)
        trainer.step(kind, draws, lambda forward: results.update(long_list(trainer, forward, seen)))
    results |= prefixed("grad", gradients(trainer, network))

    results |= prefixed("new", adam_state(trainer, network))
    for name in ("G", "D") if kind in ("d", "g") else (network,):  # those that ran
        module = trainer.networks[name]
        frozen = {} if name == network else dict(module.named_parameters())
        for key, tensor in module.state_dict().items():
            if key not in frozen and not key.endswith(".noise_const"):
                results[f"new.{name}.{key}"] = tensor
    return results | prefixed("new", moving_state(trainer))


def replay_iteration(case: Case, trainer: Trainer) -> Tensors:
    steps = schedule(trainer.settings, trainer.iteration)
    draws = {scope: load_draws(case, trainer, scope, kind) for scope, kind in steps}
    results: Tensors = {}

    def record(scope: str, passes: list[Forward]) -> None:
        results.update(short_list(scope, passes))
        results.update(prefixed(f"grad.{scope}", gradients(trainer, TRAINS[passes[0].kind])))

    r = trainer.iterate(lambda scope: draws[scope], record)
    results["out.r"] = torch.tensor(r, dtype=torch.float64)
    results |= prefixed("new", adam_state(trainer, "G") | adam_state(trainer, "D"))
    results |= prefixed("new.G", trainer.G.state_dict())
    results |= prefixed("new.D", trainer.D.state_dict())
    results["new.beta"] = torch.tensor(trainer.beta, dtype=torch.float64)
    results |= prefixed("new", moving_state(trainer))
    results |= prefixed("new.G_ema", trainer.G_ema.state_dict())
    results["new.iteration"] = torch.tensor(trainer.iteration)
    return results


def short_list(scope: str, passes: list[Forward]) -> Tensors:
    results: Tensors = {}
    for k, forward in enumerate(passes, 1):
        part = f"p{k}" if len(passes) > 1 else ""
        out = {name: t for name, t in forward.out.items() if name != "augmented"}
        results |= prefixed(join("out", scope, part), out)
        results |= prefixed(join("loss", scope, part), forward.losses)
    return results


def long_list(trainer: Trainer, forward: Forward, seen: Outputs) -> Tensors:
    """A lone step's, which adds each block's output and each term's gradients."""

    def outputs(*names: str) -> Tensors:
        return {name: forward.out[name] for name in names if name in forward.out}

    out = {} if forward.kind == "r1" else g_trace(trainer.G, seen) | outputs("fake")
    if forward.kind != "path":
        out |= outputs("augmented") | d_trace(trainer, seen, "f2" in forward.out)
        out |= outputs("f1", "f2") | sigmas(trainer.D, "D")
    results = prefixed("out", out | forward.out) | prefixed("loss", forward.losses)
    parameters = from_the_loss(trainer, TRAINS[forward.kind])
    for term in ("adversarial", "consistency") if "consistency" in forward.losses else ():
        grads = torch.autograd.grad(
            forward.losses[term], [*parameters.values()], retain_graph=True, materialize_grads=True
        )
        results |= prefixed(f"grad.{term}", dict(zip(parameters, grads, strict=True)))
    return results


def hooked(trainer: Trainer) -> Outputs:
    """Fills with the outputs of the blocks as they run."""
    G = trainer.G
    seen: Outputs = {}
    first = G.linear if isinstance(G, biggan.Generator) else G.mapping
    for module in (first, *G.chain, *trainer.D.chain):
        module.register_forward_hook(lambda module, _, output: seen.update({module: output}))
    return seen


def g_trace(G: biggan.Generator | stylegan2.Generator, seen: Outputs) -> Tensors:
    if isinstance(G, stylegan2.Generator):
        out = {"G.w": seen[G.mapping].chunk(2)[0]}  # z's rows, and then z2's
    else:
        out = sigmas(G.linear, "G.linear") | {"G.linear": seen[G.linear].unflatten(1, (-1, 4, 4))}
    for i, block in enumerate(G.chain):
        out |= sigmas(G, "G", f"blocks.{i}.0") | {f"G.block.{i + 1}": seen[block]}
        out |= sigmas(G, "G", f"blocks.{i}.1")
    return out | sigmas(G, "G")


def d_trace(trainer: Trainer, seen: Outputs, both_branches: bool) -> Tensors:
    D, settings = trainer.D, trainer.settings
    out: Tensors = {}
    for i, block in enumerate(D.chain):
        out |= sigmas(D, "D", f"blocks.{i}.0") | {f"D.block.{i + 1}.1": seen[block][0]}
        if both_branches and i + 1 >= settings.noisy_blocks.start:
            out[f"D.block.{i + 1}.2"] = seen[block][-1]  # branch 1 again, before any noise
        out |= sigmas(D, "D", f"blocks.{i}.1")
    return out


def prefixed(prefix: str, tensors: Tensors) -> Tensors:
    return {f"{prefix}.{name}": tensor for name, tensor in tensors.items()}


def sigmas(module: nn.Module, name: str, within: str = "") -> Tensors:
    return {
        f"sigma.{key}": layer.sigma
        for key, layer in module.named_modules(prefix=name)
        if isinstance(layer, SpectralNorm) and key.startswith(join(name, within))
    }


def from_the_loss(trainer: Trainer, network: str) -> Tensors:
    """The parameters, last layer first."""
    return dict(reversed([*trainer.networks[network].named_parameters(network)]))


def gradients(trainer: Trainer, network: str) -> Tensors:
    parameters = from_the_loss(trainer, network)
    return {name: p.grad for name, p in parameters.items() if p.grad is not None}
