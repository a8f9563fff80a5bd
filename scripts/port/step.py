"""The D, G, R1 and path-length steps, and the iteration. Every random draw is an input."""

import copy
from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor

from . import biggan, losses, nice, stylegan2
from .augment import augment
from .draws import SIDES, Draws, noise_of, parts, under
from .schedules import TRAINS, average_decay, next_ada, schedule
from .settings import Settings

PATH_RATE = 0.01  # of the moving mean of path lengths


@dataclass
class Forward:
    """One pass. `out` and `losses` hold its results under their names in a result file."""

    kind: str  # d, g, r1 or path
    out: dict[str, Tensor]
    losses: dict[str, Tensor]  # the last is the total

    @property
    def real_signs(self) -> Tensor:
        """A D step's. Its rows are the fakes, then as many reals."""
        return self.out["score"].chunk(2)[1].detach().sign().double()


class Trainer:
    """All the state of a run. Both networks stay in training mode throughout."""

    G: biggan.Generator | stylegan2.Generator
    D: biggan.Discriminator | stylegan2.Discriminator

    def __init__(
        self,
        settings: Settings,
        device: str = "cpu",
        dtype: torch.dtype = torch.float32,
        bf16: bool = False,
    ) -> None:
        self.settings = settings
        self.device, self.dtype, self.bf16 = device, dtype, bf16
        if settings.model == "stylegan2":
            self.G, self.D = stylegan2.Generator(settings), stylegan2.Discriminator(settings)
        else:
            self.G, self.D = biggan.Generator(settings), biggan.Discriminator(settings)
        self.networks = {"G": self.G.to(device, dtype), "D": self.D.to(device, dtype)}
        self.G_ema = copy.deepcopy(self.G).requires_grad_(False)
        s = settings
        self.adam = {
            "G": self.new_adam("G", s.lr_g, s.weight_decay_g, s.path_every if s.path_length else 0),
            "D": self.new_adam("D", s.lr_d, s.weight_decay_d, s.r1_every if s.r1 else 0),
        }
        self.lecam = losses.LeCam(settings).to(device, dtype)
        self.path_mean = torch.zeros((), device=device, dtype=dtype)
        self.beta = 0.0
        self.ada_p, self.ada_signs = settings.ada_p, 0.0
        self.iteration = 0

    def new_adam(self, network: str, lr: float, decay: float, every: int) -> torch.optim.Adam:
        """A regulariser adds a step to `every` others, so each of them counts for less."""
        c = every / (every + 1) if every else 1
        betas = (0.0, self.settings.adam_beta2**c)
        parameters = self.networks[network].parameters()
        return torch.optim.Adam(parameters, lr * c, betas, self.settings.adam_eps, decay)

    def autocast(self) -> torch.autocast:
        return torch.autocast(self.device, torch.bfloat16, enabled=self.bf16)

    def generate(self, draws: Draws) -> tuple[Tensor, Tensor | None]:
        """The images, and StyleGAN2's styles (rows x slots x latent-dim)."""
        z, label = draws["z"], draws["fake_label"]
        with self.autocast():
            if isinstance(self.G, biggan.Generator):
                return self.G(z, label), None
            styles = self.G.styles(z, label, draws["z2"], draws["mix"])
            return self.G.synthesis(styles, under("pixel_noise.", draws)), styles

    def discriminate(self, images: dict[str, Tensor], draws: Draws, branches: int) -> Draws:
        """`images` has fakes, reals or both. One joint batch means one power iteration."""
        settings, out = self.settings, {}
        shown = [
            augment(x.to(self.dtype), under(f"aug.{side}.", draws), settings, self.ada_p)
            for side, x in images.items()
        ]
        x = torch.cat(shown) if len(shown) > 1 else shown[0]
        if settings.augment != "none":
            out["augmented"] = x
        label = torch.cat([draws[f"{side}_label"] for side in images])
        noise = nice.multipliers(noise_of(draws, settings, branches), self.beta)
        with self.autocast():
            if isinstance(self.D, biggan.Discriminator):
                score, features = self.D(x, label, noise)
            else:
                score, features = self.D(x, label, noise, sources=len(images))
        out |= {f"f{branch}": f for branch, f in enumerate(features[:branches], 1)}
        if settings.model == "omnigan":
            out["logits"] = score.to(self.dtype)
            score = out["logits"][:, settings.classes]
        return out | {"score": score}

    def forward(self, kind: str, draws: Draws) -> Forward:
        for name, network in self.networks.items():
            network.requires_grad_(name == TRAINS[kind])
        if kind == "r1":
            return self.r1(draws)
        if kind == "path":
            return self.path(draws)
        fake, _ = self.generate(draws)
        images = {side: fake if side == "fake" else draws["real"] for side in SIDES[kind]}
        out = {"fake": fake} | self.discriminate(images, draws, self.settings.branches)
        forward = Forward(kind, out, self.losses(kind, out, draws))
        if kind == "d":
            out["r"] = forward.real_signs.mean()
        return forward

    def losses(self, kind: str, out: Draws, draws: Draws) -> dict[str, Tensor]:
        """Those of a D step, whose rows are fakes and then reals, or of a G step."""
        settings, fakes = self.settings, len(out["fake"])
        judged = out.get("logits", out["score"])
        fake, real = judged[:fakes], judged[fakes:] if kind == "d" else None
        if settings.model == "omnigan":
            total = losses.omni(fake, real, draws["real_label" if kind == "d" else "fake_label"])
        else:
            total = (losses.hinge if settings.model == "biggan" else losses.logistic)(fake, real)
        terms = {"adversarial": total}

        if settings.reg == "nice":
            per_row = nice.consistency([out["f1"], out["f2"]], settings.reduction)
            consistency = per_row[:fakes].mean() + (per_row[fakes:].mean() if kind == "d" else 0)
            terms["consistency"] = consistency
            total = total + settings.dgamma * self.beta * consistency
        if settings.lecam > 0 and kind == "d":
            terms["lecam"] = self.lecam(*out["score"].chunk(2), self.iteration)
            if self.iteration >= settings.lecam_start:
                total = total + settings.lecam * terms["lecam"]
        return terms | {"total": total}

    def r1(self, draws: Draws) -> Forward:
        """Penalises the gradient of the scores by the real images, taken before augmentation."""
        real = draws["real"].detach().requires_grad_()
        out = self.discriminate({"real": real}, draws, branches=1)
        (gradient,) = torch.autograd.grad(out["score"].sum(), real, create_graph=True)
        out |= {"gradient": gradient, "penalty": gradient.square().sum((1, 2, 3))}
        return penalised("r1", out, self.settings.r1_every * self.settings.r1 / 2)

    def path(self, draws: Draws) -> Forward:
        """Pulls the length of each image's gradient by its styles towards the moving mean."""
        fake, styles = self.generate(draws)
        assert styles is not None
        projection = (fake * draws["direction"] / self.settings.size).sum()
        (gradient,) = torch.autograd.grad(projection, styles, create_graph=True)
        length = gradient.to(self.dtype).square().sum(2).mean(1).sqrt()
        mean = self.path_mean.lerp(length.mean(), PATH_RATE)  # the gradient passes through it
        self.path_mean = mean.detach()
        out = {"fake": fake, "length": length, "penalty": (length - mean).square()}
        return penalised("path", out, self.settings.path_every * self.settings.path_length)

    def step(
        self, kind: str, draws: Draws, inspect: Callable[[Forward], None] | None = None
    ) -> list[Forward]:
        """A pass for each part of the batch, and then one Adam step on their mean gradient."""
        network, count, passes = TRAINS[kind], self.settings.accumulate, []
        self.adam[network].zero_grad()
        for part in parts(draws, count, kind):
            passes.append(self.forward(kind, part))
            if inspect:
                inspect(passes[-1])
            (passes[-1].losses["total"] / count).backward()
        for p in self.networks[network].parameters():
            if p.grad is None:  # Adam would skip it, and not even count the step
                p.grad = torch.zeros_like(p)
        self.adam[network].step()
        return passes

    def iterate(
        self,
        draw: Callable[[str], Draws],
        after_step: Callable[[str, list[Forward]], None] | None = None,
    ) -> float:
        """Runs one iteration and returns r. Both callbacks get the step's scope: d1, r1, g, ..."""
        settings = self.settings
        signs: list[Tensor] = []
        reals: Draws = {}
        for scope, kind in schedule(settings, self.iteration):
            draws = draw(scope) | (reals if kind == "r1" else {})
            passes = self.step(kind, draws)
            if kind == "d":
                signs += [forward.real_signs for forward in passes]
                reals = {name: draws[name] for name in ("real", "real_label")}
            if after_step:
                after_step(scope, passes)
        total, count = torch.cat(signs).sum().item(), sum(map(len, signs))
        self.beta = nice.next_beta(self.beta, total / count, settings)  # every step had the old one
        if settings.has_ada:
            self.ada_p, self.ada_signs = next_ada(
                self.ada_p, self.ada_signs + total, count, self.iteration, settings
            )
        self.average_generator(average_decay(self.iteration, count, settings))
        self.iteration += 1
        return total / count

    def average_generator(self, decay: float) -> None:
        """ema = d ema + (1 - d) current. BigGAN averages its buffers too; StyleGAN2 copies them."""
        current = self.G.state_dict()
        copied = dict(self.G.named_buffers()) if self.settings.model == "stylegan2" else {}
        for name, average in self.G_ema.state_dict().items():
            average.lerp_(current[name], 1.0 if name in copied else 1 - decay)


def penalised(kind: str, out: dict[str, Tensor], weight: float) -> Forward:
    penalty = out["penalty"].mean()
    return Forward(kind, out, {"penalty": penalty, "total": weight * penalty})
