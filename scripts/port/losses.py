"""The adversarial losses, and LeCam. Each takes D's output for fakes, and in a D step for reals."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from .settings import Settings


def softplus(x: Tensor) -> Tensor:
    """PyTorch's returns x above a threshold. At the default of 20 that is off by 2e-9."""
    return F.softplus(x, threshold=40)


def hinge(fake: Tensor, real: Tensor | None) -> Tensor:
    if real is None:
        return -fake.mean()
    return F.relu(1 + fake).mean() + F.relu(1 - real).mean()


def logistic(fake: Tensor, real: Tensor | None) -> Tensor:
    if real is None:
        return softplus(-fake).mean()
    return softplus(fake).mean() + softplus(-real).mean()


def omni(fake: Tensor, real: Tensor | None, label: Tensor) -> Tensor:
    """Logits are K classes, "real" and "fake". `label` is the reals', or in a G step the fakes'."""
    index = torch.arange(fake.shape[1], device=fake.device)
    classes = len(index) - 2
    as_real = (index == label[:, None]) | (index == classes)
    if real is None:
        return multi_label(fake, as_real)
    return multi_label(fake, index == classes + 1) + multi_label(real, as_real)


def multi_label(logits: Tensor, positive: Tensor) -> Tensor:
    """The mean of log(1 + sum of exp(s) over negatives) + log(1 + sum of exp(-s) over the rest)."""
    sides = (logits.masked_fill(positive, -torch.inf), (-logits).masked_fill(~positive, -torch.inf))
    return F.pad(torch.stack(sides), (0, 1)).logsumexp(2).sum(0).mean()


class LeCam(nn.Module):
    """Pulls each side's scores towards the moving mean of the other side's."""

    real: Tensor
    fake: Tensor
    weight: Tensor  # of all the scores seen so far, for the bias correction

    def __init__(self, settings: Settings) -> None:
        super().__init__()
        self.decay, self.start = settings.lecam_decay, settings.lecam_start
        for name in ("real", "fake", "weight"):
            self.register_buffer(name, torch.zeros(()))

    def forward(self, fake: Tensor, real: Tensor, iteration: int) -> Tensor:
        """The means advance first, and are constants of the gradient."""
        decay = 0.0 if iteration + 1 < self.start else self.decay
        with torch.no_grad():
            for mean, value in (
                (self.real, real.mean()),
                (self.fake, fake.mean()),
                (self.weight, 1),
            ):
                mean.copy_(decay * mean + (1 - decay) * value)
        real_anchor, fake_anchor = self.real / self.weight, self.fake / self.weight
        gaps = F.relu(real - fake_anchor), F.relu(real_anchor - fake)
        return gaps[0].square().mean() + gaps[1].square().mean()
