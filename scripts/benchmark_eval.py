#!/usr/bin/env python3
"""Times Inception's features in nicegan and in float32 PyTorch, and prints a Markdown table.

PyTorch runs torch-fidelity's network with its norms folded and channels last, at its best batch
size; it is not charged for warming up or compiling. nicegan's time is that of `eval`, SWD included,
less that of the same command on a few images. Both take the best of a few tries.
"""

import argparse
import os
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import torch
import torch._inductor.config
from safetensors.torch import save_file
from torch import Tensor, nn
from torch.nn.utils import fuse_conv_bn_eval

import fidelity
from program import Program, add_program_option, print_table

BATCHES = (1, 4, 8)  # for each thread
IMAGES, TRIES = 64, 3

Clock = Callable[[], float]


def processor_seconds() -> float:
    times = os.times()
    return time.process_time() + times.children_user + times.children_system


def best_seconds(work: Callable[[], object], clock: Clock) -> float:
    seconds = []
    for _ in range(TRIES):
        start = clock()
        work()
        seconds.append(clock() - start)
    return min(seconds)


class Folded(nn.Module):
    """From the resized image on, which spares PyTorch the resizing."""

    def __init__(self, dims: int) -> None:
        super().__init__()
        network = fidelity.seeded_network(str(dims))
        for unit in list(network.modules()):
            conv, norm = getattr(unit, "conv", None), getattr(unit, "bn", None)
            if conv and norm:
                unit.conv, unit.bn = fuse_conv_bn_eval(conv, norm), nn.Identity()
        last = {64: "MaxPool_1", 192: "MaxPool_2", 768: "Mixed_6e", 2048: "Mixed_7c"}[dims]
        names, layers = zip(*network.named_children(), strict=True)
        self.layers = nn.Sequential(*layers[: names.index(last) + 1])

    def forward(self, x: Tensor) -> Tensor:
        return self.layers(x).mean((2, 3))


def time_pytorch(dims: int, threads: int, compiled: bool, clock: Clock) -> dict[str, float]:
    def seconds(model: Callable[[Tensor], object], batch: int) -> float:
        x = torch.rand(batch * threads, 3, 299, 299).contiguous(memory_format=torch.channels_last)
        model(x)
        return best_seconds(partial(model, x), clock) / len(x)

    eager = Folded(dims).eval().to(memory_format=torch.channels_last)
    best, batch = min((seconds(eager, batch), batch) for batch in BATCHES)
    if not compiled:
        return {"eager": best}
    with torch._inductor.config.patch(freezing=True):  # packs the weights, and fuses the ReLUs
        return {"eager": best, "compiled": seconds(torch.compile(eager, dynamic=False), batch)}


def time_nicegan(program: Program, dims: int, threads: int, folder: Path, clock: Clock) -> float:
    def seconds(count: int) -> float:
        options = [f"--first={count}", f"--dims={dims}", f"--threads={threads}"]
        files = [f"--inception={folder}/weights.safetensors", f"--out={folder}/out.safetensors"]
        run = partial(program.run, "eval", folder / "images.safetensors", *options, *files)
        return best_seconds(run, clock)

    return (seconds((IMAGES + 2) * threads) - seconds(2 * threads)) / (IMAGES * threads)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--dims", type=int, nargs="+", choices=fidelity.DIMS, default=[768, 2048])
    parser.add_argument("--threads", type=int, default=os.cpu_count() or 1)
    parser.add_argument("--no-compile", action="store_true", help="leave out torch.compile")
    parser.add_argument("--cpu-time", action="store_true", help="for one thread on a busy machine")
    add_program_option(parser)
    args = parser.parse_args()
    clock = processor_seconds if args.cpu_time else time.perf_counter
    torch.set_num_threads(args.threads)
    rows = []
    with tempfile.TemporaryDirectory() as temporary, torch.no_grad():
        folder = Path(temporary)
        images = torch.randint(256, ((IMAGES + 2) * args.threads, 3, 32, 32), dtype=torch.uint8)
        save_file({"images": images}, folder / "images.safetensors")
        save_file(fidelity.seeded_network("64").state_dict(), folder / "weights.safetensors")
        for dims in args.dims:
            ours = time_nicegan(args.program, dims, args.threads, folder, clock)
            theirs = time_pytorch(dims, args.threads, not args.no_compile, clock)
            times = [f"{1000 * seconds:.1f} ms" for seconds in (ours, *theirs.values())]
            rows.append([str(dims), *times, f"{min(theirs.values()) / ours:.2f}x"])
    print(f"For each image, on {args.threads} threads, with PyTorch {torch.__version__}:\n")
    print_table(["Features", "nicegan", *theirs, "Against the fastest"], rows)


if __name__ == "__main__":
    main()
