#!/usr/bin/env python3
"""Holds `nicegan replay` to the PyTorch port in float64, on random configurations.

`nicegan compare` judges every tensor that the port writes, under the profile of each precision.
The program must write no others.
"""

import argparse
import random
import sys
import tempfile
from pathlib import Path

import torch

from port import stylegan2
from port.case import Case
from port.random_case import random_case
from port.replay import replay
from port.settings import CHOICES, POLICIES, SITES, Settings
from program import Program, ProgramError, add_program_option, failures

PRECISIONS = ("f64", "f32")
SHOWN = 5  # failures listed for each run
KINDS = [  # seeds take them in turn
    (model, step)
    for step in CHOICES["step"]
    for model in CHOICES["model"]
    if step != "path" or model == "stylegan2"
]

Options = dict[str, object]


def network_options(rng: random.Random, model: str) -> Options:
    if model == "stylegan2":
        size = rng.choice((32, 32, 32, 64, 64, 128, 256))
        return {
            "size": size,
            "width": rng.choice((1, 3, 8, 16, 17, 33)),
            "channel-base": rng.choice((size, 3 * size, 512, 768, 32768 if size == 32 else 512)),
            "classes": rng.choice((1, 1, 2, 7)),
            "latent-dim": rng.choice((3, 8, 20)),
            "mapping-layers": rng.choice((1, 2, 8)),
            "std-group": rng.choice((1, 2, 4, 4, 32)),
            "mixing": rng.choice((0.9, 0.9, 0.5, 0)),
        }
    options: Options = {
        "width": rng.choice((1, 3, 5, 8, 16, 17, 24, 33)),
        "classes": rng.randint(1, 12),
        "latent-dim": rng.choice((128, 120, 7, 20)),
        "activation": rng.choice(("relu", "relu", "softplus")),
        "sn-eps": rng.choice((1e-8, 1e-8, 1e-6, 1e-6, 0.5)),  # only the last is ever reached
    }
    if rng.random() < 0.4:  # attention needs 8 channels
        width, side = rng.choice(
            ((16, 0), (48, 0), (32, 8), (48, 8), (64, 16), (64, 64), (128, 32))
        )
        options |= {
            "size": 64,
            "width": width,
            "attention": side,
            "embed-dim": rng.choice((128, 5)),
        }
    return options


def nice_options(rng: random.Random, blocks: int) -> Options:
    first, last = sorted(rng.choices(range(1, blocks + 1), k=2))
    return {
        "reg": rng.choice(("nice", "nice", "nice", "an", "none")),
        "noise-blocks": rng.choice((f"1-{blocks}", f"{first}-{last}", f"{first}-{last}", first)),
        "noise-sites": ",".join(sorted(rng.sample(SITES, rng.randint(1, 3)))),
        "reduction": rng.choice(CHOICES["reduction"]),
        "dgamma": rng.choice((10, 0.5, 0.01)),
    }


def training_options(rng: random.Random, model: str, step: str) -> Options:
    policy = sorted(rng.sample(range(len(POLICIES)), rng.randint(1, 3)))
    options: Options = {
        "lr-d": rng.choice((2e-4, 5e-4)),
        "lr-g": rng.choice((2e-4, 1e-4)),
        "accumulate": rng.choice((1, 1, 1, 2, 3)),
        "adam-beta2": rng.choice((0.999, 0.99)),
        "adam-eps": rng.choice((1e-8, 1e-6)),
        "weight-decay-d": rng.choice((0, 0, 5e-4, 0.1)),
        "weight-decay-g": rng.choice((0, 0, 1e-3, 0.2)),
        "r1": rng.choice((10, 0.3) if step == "r1" else (0, 0, 10, 0.3)),
        "r1-every": rng.choice((16, 3, 1, 1)),
        "lecam": rng.choice((0, 0, 0.3)),
        "lecam-decay": rng.choice((0.9, 0.99)),
        "lecam-start": rng.choice((1000, 0, 4, 5)),
        "augment": rng.choice(("none", *CHOICES["augment"])),
        "da-policy": ",".join(POLICIES[i] for i in policy),
        "ada-p": rng.choice((0, 0.3, 0.8, 1.2)),
        "ada-target": rng.choice((0.6, 0.013)),
        "ada-images": rng.choice((500000, 100)),
        "ada-horizon": rng.choice((5, 2000)),
    }
    if model == "stylegan2":
        options["path-length"] = rng.choice((2, 0.5) if step == "path" else (0, 2, 0.5))
        options["path-every"] = rng.choice((4, 3, 1, 1))
    return options


def iteration_options(rng: random.Random) -> Options:
    return {
        "d-steps": rng.randint(1, 4),
        "dbeta": rng.choice((0.001, 0.05, 0.4)),
        "eta": rng.choice((0.5, -0.93, -0.31, 0.11)),
        "beta-max": rng.choice((1, 0.32)),
        "ema-decay": rng.choice((0.9999, 0.9)),
        "ema-start": rng.choice((1000, 0, 4)),
        "ema-ramp": rng.choice((0, 10)),
        "ema-half-life": rng.choice((0, 0, 20, 10000)),
        "ema-rampup": rng.choice((0, 0.05)),
    }


def make_case(seed: int) -> Case:
    rng = random.Random(seed)
    model, step = KINDS[seed % len(KINDS)]
    network = {"model": model} | network_options(rng, model)
    blocks = Settings.from_options(network | {"step": "d", "reg": "none"}).d_blocks
    options = {"step": step} | network | nice_options(rng, blocks)
    options |= training_options(rng, model, step)
    settings = Settings.from_options(
        options | (iteration_options(rng) if step == "iteration" else {})
    )
    most = (7 if settings.size == 32 else 4) // settings.accumulate
    return random_case(
        settings,
        batch=settings.accumulate * rng.randint(1, most),
        seed=seed,
        beta=rng.choice((0.3, 0.3, 0.3, 0.1, 0.0)),
        iteration=max(0, settings.ema_start + rng.choice((-1, 0, 3, 500, 503))),
        warm_adam=rng.random() < 0.5,
    )


def beyond_float32(settings: Settings) -> str | None:
    """Why no float32 program could meet the limits, if none could."""
    if settings.model == "stylegan2" and stylegan2.channels(settings, settings.size) == 1:
        return "demodulation cancels a lone channel's style, and leaves it a gradient of 1e-8"
    return "this sn-eps blows the weights up" if settings.sn_eps > 1e-3 else None


def check(program: Program, case: Path, expected: Path, precision: str) -> bool:
    """Replays one case at one precision, and prints the verdict."""
    out = case.with_name(case.name.replace(".case.", f".{precision}."))
    try:
        report = program.compare(expected, program.replay(case, out, precision), precision)
    except ProgramError as error:
        print(f"  {precision} FAILED  {error}")
        return False

    worst: dict[str, float] = {}
    for tensor in report["tensors"]:
        group = tensor["name"].partition(".")[0]
        worst[group] = max(worst.get(group, 0.0), tensor["error"] or 0.0)
    errors = "  ".join(f"{group} {error:.1e}" for group, error in worst.items())
    unknown = sorted(Case.load(out).tensors.keys() - {t["name"] for t in report["tensors"]})
    agree = bool(report["match"]) and not unknown
    print(f"  {precision} {'ok' if agree else 'FAILED':6}  {errors}")
    if unknown:
        print(f"    the port does not write {', '.join(unknown[:SHOWN])}")
    for failure in failures(report)[:SHOWN]:
        print(f"    {failure}")
    if report["failed"] > SHOWN:
        print(f"    and {report['failed'] - SHOWN} more, of {len(report['tensors'])} tensors")
    return agree


def describe(case: Case) -> str:
    batch = next(len(t) for name, t in case.tensors.items() if name.endswith("_label"))
    words = [f"{key}={value}" for key, value in case.metadata.items() if key != "format"]
    adam = "warm" if "adam.D.steps" in case.tensors else "fresh"
    words += [f"iteration={case.tensors['iteration']}"] if "iteration" in case.tensors else []
    return " ".join([*words, f"batch={batch} beta={case.tensors['beta']:g} adam={adam}"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_program_option(parser)
    parser.add_argument("--count", type=int, default=39, help="configurations (default: 39)")
    parser.add_argument("--seed", type=int, default=0, help="that of the first configuration")
    parser.add_argument("--precision", choices=PRECISIONS, help="only this one (default: both)")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="leave cases and results here")
    args = parser.parse_args()
    if args.count < 1:
        parser.error("--count must be positive")

    torch.set_num_threads(1)
    precisions = [args.precision] if args.precision else list(PRECISIONS)
    failed = []
    with tempfile.TemporaryDirectory() as scratch:
        folder = args.keep or Path(scratch)
        folder.mkdir(parents=True, exist_ok=True)
        for seed in range(args.seed, args.seed + args.count):
            case, path = make_case(seed), folder / f"{seed}.case.safetensors"
            print(f"seed {seed}: {describe(case)}", flush=True)
            case.save(path)
            expected = folder / f"{seed}.expected.safetensors"
            replay(case).save(expected)
            tried = precisions
            if "f32" in precisions and (reason := beyond_float32(case.settings)):
                print(f"  f32 left out: {reason}")
                tried = [p for p in precisions if p != "f32"]
            passes = [check(args.program, path, expected, p) for p in tried]
            if not all(passes):
                failed.append(seed)
    print(f"{args.count - len(failed)} of {args.count} configurations agree")
    if failed:
        sys.exit(f"failed seeds: {' '.join(map(str, failed))}")


if __name__ == "__main__":
    main()
