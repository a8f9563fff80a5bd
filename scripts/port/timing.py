"""The benchmark's PyTorch side. It prints rows like those of log.jsonl."""

import argparse
import json
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import torch
from PIL import Image
from safetensors import safe_open

from . import stylegan2
from .case import Case
from .draws import Draws, random_draws
from .replay import replay
from .settings import Settings
from .step import Trainer

IMAGES = 100
STANDING_IMAGES = 512  # as nicegan gathers


def layout_of(peer: str) -> torch.memory_format:
    return torch.contiguous_format if peer == "nchw" else torch.channels_last


def new_trainer(args: argparse.Namespace) -> Trainer:
    """With the settings of nicegan's run, so that both sides do the same work."""
    with safe_open(args.checkpoint, framework="pt") as file:
        settings = Settings.from_metadata(file.metadata() | {"step": "iteration"})
    trainer = Trainer(settings, bf16=args.peer == "bf16")
    torch.nn.ModuleList([trainer.G, trainer.D, trainer.G_ema]).to(
        memory_format=layout_of(args.peer)
    )
    for adam in trainer.adam.values() if args.tuned else ():
        adam.param_groups[0]["fused"] = True
    return trainer


def report(iteration: int, start: float) -> None:
    print(json.dumps({"iteration": iteration, "seconds": time.perf_counter() - start}))


def time_training(args: argparse.Namespace) -> None:
    trainer = new_trainer(args)
    trainer.beta = args.beta
    settings, layout = trainer.settings, layout_of(args.peer)
    if args.peer == "compile":
        G = trainer.G.synthesis if isinstance(trainer.G, stylegan2.Generator) else trainer.G
        G.compile(dynamic=False, fullgraph=True)
        trainer.D.compile(dynamic=False, fullgraph=True)

    images = torch.randint(256, (IMAGES, 3, settings.size, settings.size), dtype=torch.uint8)
    labels = torch.randint(settings.classes, (IMAGES,))

    def draw(scope: str) -> Draws:
        # A compiled graph has no second derivative, so the regularisers' steps run eagerly.
        torch.compiler.set_stance("force_eager" if scope in ("r1", "path") else "default")
        if not scope.startswith("d"):
            return random_draws(settings, args.batch, None, scope)
        rows = torch.randint(IMAGES, (args.batch,))
        real = (images[rows] / 127.5 - 1).contiguous(memory_format=layout)
        return random_draws(settings, args.batch, (real, labels[rows]))

    start = time.perf_counter()
    for _ in range(args.iters):
        trainer.iterate(draw)
        report(trainer.iteration, start)
    if not all(p.isfinite().all() for p in (*trainer.G.parameters(), *trainer.D.parameters())):
        raise SystemExit("the weights are not finite, so the timings mean nothing")


@torch.no_grad()
def time_sampling(args: argparse.Namespace) -> None:
    """Standing statistics, then one PNG for each image. Compiling is not timed."""
    trainer = new_trainer(args)
    settings, eager = trainer.settings, trainer.G_ema
    generator = torch.compile(eager, dynamic=False) if args.peer == "compile" else eager

    def inputs() -> tuple[torch.Tensor, torch.Tensor]:
        z = torch.randn(args.batch, settings.latent_dim)
        return z, torch.randint(settings.classes, (args.batch,))

    def save(seed: int, pixels: torch.Tensor) -> None:
        Image.fromarray(pixels.numpy()).save(args.out / f"{seed:06}.png")

    eager.eval()
    generator(*inputs())
    args.out.mkdir()
    start = time.perf_counter()
    report(0, start)
    eager.train()
    for _ in range(STANDING_IMAGES // args.batch):
        eager(*inputs())
    eager.eval()
    with ThreadPoolExecutor(args.threads) as pool:
        for first in range(0, args.count, args.batch):
            images = (127.5 * generator(*inputs()) + 128).to(torch.uint8).permute(0, 2, 3, 1)
            list(pool.map(save, range(first, args.count), images))
    report(1, start)


def time_replay(args: argparse.Namespace) -> None:
    start = time.perf_counter()
    report(0, start)
    replay(Case.load(args.case), "cpu", "f64").save(args.out)
    report(1, start)


def main() -> None:
    works = {"train": time_training, "sample": time_sampling, "replay": time_replay}
    parser = argparse.ArgumentParser(prog="python -m port.timing", description=__doc__)
    parser.add_argument("work", choices=works)
    parser.add_argument("peer", choices=("nchw", "channels-last", "compile", "bf16", "f64"))
    for option in ("--batch", "--iters", "--count", "--threads"):
        parser.add_argument(option, type=int, default=1)
    parser.add_argument("--tuned", action="store_true", help="use the fused Adam")
    parser.add_argument("--beta", type=float, default=0.0)
    for option in ("--checkpoint", "--case", "--out"):
        parser.add_argument(option, type=Path)
    args = parser.parse_args()
    torch.set_num_threads(args.threads)
    torch.manual_seed(0)
    works[args.work](args)


if __name__ == "__main__":
    main()
