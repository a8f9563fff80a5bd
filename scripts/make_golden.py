#!/usr/bin/env python3
"""Regenerates the op-, block-, step- and run- files of golden/ from the PyTorch port."""

import argparse
import sys
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TypeVar

import torch

from goldens import pieces, steps, variants
from goldens.checks import ATTEMPTS, Golden, search
from goldens.files import encoded, trimmed
from goldens.run import run

T = TypeVar("T")

OWN_PREFIXES = ("op-", "block-", "step-", "run-")
BUDGET = 4800 * 2**10  # keeps the folder under 4.8 MiB
STATES = 20  # tried for a step or the run, each with a search of its own for draws


def seeded(name: str, recipe: Callable[[], T], attempts: int) -> T:
    """Each name has its own seed, so that changing one recipe leaves the other files alone."""
    torch.manual_seed(zlib.crc32(name.encode()))
    return search(recipe, attempts)


def goldens() -> Iterator[tuple[str, Golden]]:
    families = (pieces.RECIPES, ATTEMPTS), (steps.RECIPES, STATES), (variants.RECIPES, ATTEMPTS)
    for recipes, attempts in families:
        for name, recipe in recipes.items():
            yield name, seeded(name, recipe, attempts)
    for number, golden in enumerate(seeded("run", run, STATES), 1):
        yield f"run-{number}", golden


def main() -> None:
    default = Path(__file__).resolve().parent.parent / "golden"
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=default, metavar="DIR")
    args = parser.parse_args()

    torch.set_num_threads(1)  # the order of summation must not depend on the core count
    files: dict[str, bytes] = {}
    for name, golden in goldens():
        for file in (golden.case, golden.expected):
            file.metadata["kinks"] = "clear"  # earns the tighter float32 limits
        case, expected = encoded(golden.case), encoded(trimmed(name, golden.expected))
        files |= {f"{name}.case.safetensors": case, f"{name}.expected.safetensors": expected}
        size = (len(case) + len(expected)) / 1024
        margin = f"  kink margin {golden.margin:.1e}" if golden.margin < torch.inf else ""
        print(f"{name:28} {size:6.1f} KiB{margin}", flush=True)
    total = sum(map(len, files.values()))
    print(f"{'total':28} {total / 1024:6.1f} KiB")
    if total > BUDGET:
        sys.exit(f"nothing written: the budget is {BUDGET // 1024} KiB")

    args.out.mkdir(parents=True, exist_ok=True)
    for path in args.out.glob("*.safetensors"):
        if path.name.startswith(OWN_PREFIXES) and path.name not in files:
            path.unlink()
    for name, content in files.items():
        (args.out / name).write_bytes(content)


if __name__ == "__main__":
    main()
