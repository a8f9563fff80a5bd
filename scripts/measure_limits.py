#!/usr/bin/env python3
"""Measures the error of correct implementations, and derives the limits of `nicegan compare`.

The float64 replay is the truth. Measured against it: the tuned float32 path, and the PyTorch port
in float32, in TF32 (emulated, on a CPU) and under bf16 autocast. Exits 1 if any of them fails.
The limits come from BigGAN at 32x32. --others shows how the other networks fare under them.
"""

import argparse
import math
import random
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import torch

from goldens import pieces, variants
from port.case import Case
from port.random_case import random_case
from port.replay import replay
from port.settings import Settings
from port.tf32 import emulated_if_needed
from program import GOLDEN, Program, Report, add_program_option, failures, print_table

Options = dict[str, object]

STEPS = ("d", "g", "iteration")
FULL_SIZES = ((64, 16), (256, 4))  # width and batch
BIGGAN64: Options = {"size": 64, "width": 64, "attention": 16, "noise-blocks": "3-5"}
STYLEGAN2: Options = {"model": "stylegan2", "latent-dim": 16, "noise-blocks": "2-3", "size": 32}
STYLEGAN2 |= {"r1": 10, "path-length": 2}
VARIANTS: list[tuple[str, Options]] = [
    *(
        (step, {"model": "omnigan", "weight-decay-d": 5e-4, "weight-decay-g": 1e-3})
        for step in STEPS
    ),
    *((step, BIGGAN64) for step in STEPS),
    *((step, STYLEGAN2) for step in (*STEPS, "r1", "path")),
]
PROFILES = {"tuned": "f32", "f32": "f32", "tf32": "tf32", "bf16": "bf16"}  # by implementation
CLASSES = (
    *("piece", "piece gradient", "demodulated gradient", "forward", "clear gradient", "gradient"),
    *("later forward", "later gradient", "gradient scale", "zero gradient", "state"),
)

# Float32's error depends on the algorithm and the order of summation, which vary between devices.
# That of the others comes from rounding the operands, which does not.
MULTIPLE = {"f32": 10, "tf32": 3, "bf16": 3}
# Results may be stored in the profile's own format. In float32, 1 - 0.999f is 1.3e-5 off, and
# Adam's v with it.
LEAST = {"f32": 2e-5, "tf32": 2**-11, "bf16": 2**-8}
# A tensor that is all zero must fail any profile, and a gradient that is 5% off must fail f32.
MOST = 0.9
MOST_IN_F32 = {"gradient": 0.04, "gradient scale": 0.03}


@dataclass
class Errors:
    """The worst error of one class in each run."""

    limit: float = 0.0
    runs: list[float] = field(default_factory=list)


def small_cases(program: Program, path: Path, seeds: range) -> Iterator[str]:
    """Random weights and fresh networks by turns. Each case is left in `path`."""
    for seed in seeds:
        rng = random.Random(seed)
        step, width, batch = STEPS[seed % 3], rng.choice((6, 8, 16, 32)), rng.choice((3, 4, 8))
        d_steps, beta = rng.choice((2, 4)), rng.choice((0.1, 0.3))
        if seed % 2:
            options = {"width": width, "batch": batch, "d-steps": d_steps, "beta": beta}
            program.case(path, step, options | {"seed": seed})
        else:
            settings = Settings(step, width=width, d_steps=d_steps)
            random_case(settings, batch, seed, beta=beta, warm_adam=rng.random() < 0.5).save(path)
        yield f"seed {seed}"


def variant_cases(program: Program, path: Path, seeds: range) -> Iterator[str]:
    """The same for the other networks, with the other remedies."""
    for seed in seeds:
        rng = random.Random(seed)
        step, network = VARIANTS[seed % len(VARIANTS)]
        options = {"width": rng.choice((8, 16, 32)), "d-steps": rng.choice((1, 2))} | network
        options |= {"augment": rng.choice(("none", "da", "ada")), "ada-p": 0.6}
        options |= {"lecam": rng.choice((0, 0.3)), "lecam-start": 0, "classes": rng.choice((1, 10))}
        batch, beta = 4 if network is BIGGAN64 else rng.choice((4, 8)), rng.choice((0.1, 0.3))
        if seed % 2:
            program.case(path, step, options | {"batch": batch, "beta": beta, "seed": seed})
        else:
            settings = Settings.from_options(options | {"step": step})
            random_case(settings, batch, seed, beta=beta, warm_adam=rng.random() < 0.5).save(path)
        yield f"variant {seed} ({network.get('model', 'biggan')}, {step})"


def full_cases(program: Program, path: Path) -> Iterator[str]:
    for width, batch in FULL_SIZES:
        for step in STEPS:
            program.case(path, step, {"width": width, "batch": batch, "d-steps": 4})
            yield f"width {width}, step {step}"


def golden_cases(path: Path, others: bool) -> Iterator[str]:
    for golden in sorted(GOLDEN.glob("*.case.safetensors")):
        if (golden.name.partition(".")[0] in pieces.OTHERS | variants.RECIPES) == others:
            Case.load(golden).save(path)
            yield golden.name


def reports(program: Program, case: Path, device: str) -> Iterator[tuple[str, Report]]:
    expected, actual = program.replay(case, case.with_name("expected")), case.with_name("actual")
    for name, profile in PROFILES.items():
        if name == "tuned":
            program.replay(case, actual, "f32")
        else:
            with emulated_if_needed(device, name):
                replay(Case.load(case), device, name).save(actual)
        yield name, program.compare(expected, actual, profile, "--partial")


def record(errors: dict[tuple[str, str], Errors], name: str, report: Report) -> None:
    measured = [t for t in report["tensors"] if t["error"] is not None]
    for kind in CLASSES:
        if kind == "gradient scale":
            pairs = [(t["scale_error"], t["scale_limit"]) for t in measured if t["scale_limit"]]
        else:
            pairs = [(t["error"], t["limit"]) for t in measured if t["class"] == kind]
        if pairs:
            worst, limit = max(pairs)
            errors.setdefault((kind, name), Errors(limit)).runs.append(worst)


def crossed_a_hinge(report: Report) -> bool:
    """Then the two sides differentiate different functions, and no limit can be right."""
    return any(t["name"] == report["first"] and t["hint"] == "hinge" for t in report["tensors"])


def derived_limit(kind: str, profile: str, worst: float) -> float:
    """Rounded up to one digit."""
    limit = max(MULTIPLE[profile] * worst, LEAST[profile])
    unit = 10 ** math.floor(math.log10(limit))
    limit = math.ceil(round(limit / unit, 6)) * unit
    most = MOST_IN_F32.get(kind, MOST) if profile == "f32" else MOST
    return limit if kind == "zero gradient" else min(limit, most)


def print_errors(errors: dict[tuple[str, str], Errors]) -> None:
    rows = []
    for profile in MULTIPLE:
        for kind in CLASSES:
            found = [e for (k, name), e in errors.items() if (k, PROFILES[name]) == (kind, profile)]
            if runs := sorted(error for entry in found for error in entry.runs):
                figures = [f"{runs[len(runs) // 2]:.1e}", f"{runs[-1]:.1e}"]
                limits = [derived_limit(kind, profile, runs[-1]), found[0].limit]
                rows.append([profile, kind, str(len(runs)), *figures, *(f"{x:g}" for x in limits)])
    print_table(["Profile", "Class", "Runs", "Median", "Worst", "Derived limit", "In force"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_program_option(parser)
    parser.add_argument("--count", type=int, default=120, help="small cases (default: 120)")
    parser.add_argument(
        "--others", type=int, default=0, metavar="N", help="instead, N cases of the other networks"
    )
    parser.add_argument("--seed", type=int, default=0, help="that of the first small case")
    parser.add_argument("--quick", action="store_true", help="leave out the full-size cases")
    parser.add_argument("--device", choices=("cpu", "cuda"), default="cpu", help="the port's")
    args = parser.parse_args()

    torch.set_num_threads(1)
    errors: dict[tuple[str, str], Errors] = {}
    failed, set_aside = [], []
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch) / "case"
        seeds = range(args.seed, args.seed + (args.others or args.count))
        families = [golden_cases(path, others=args.others > 0)]
        families += [(variant_cases if args.others else small_cases)(args.program, path, seeds)]
        families += [] if args.quick or args.others else [full_cases(args.program, path)]
        for label in (label for family in families for label in family):
            for name, report in reports(args.program, path, args.device):
                if crossed_a_hinge(report):
                    set_aside.append(f"{label}, {name}")
                    continue
                record(errors, name, report)
                if not report["match"]:
                    failed.append(f"{label}, {name}: {'; '.join(failures(report)[:1])}")
    print_errors(errors)
    print(f"\nrejected with a crossed hinge, and left out: {'; '.join(set_aside) or 'none'}")
    if failed:
        sys.exit("\n".join(["correct results that the limits in force reject:", *failed]))


if __name__ == "__main__":
    main()
