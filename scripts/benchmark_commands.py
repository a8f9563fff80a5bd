#!/usr/bin/env python3
"""Times each command and library function at two sizes, the second ten times the first.

Prints a Markdown table of CPU seconds and peak memory on one thread. It makes its own inputs, and
needs GNU time, a C compiler and the shared library beside the program.
"""

import argparse
import io
import json
import os
import random
import resource
import shlex
import shutil
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Callable
from functools import cache
from pathlib import Path

from PIL import Image

from program import ROOT, add_program_option, print_table

SMALL = "--width 20 --batch 6 --d-steps 1"
STYLE = "--model stylegan2 --width 20 --batch 4"
UNMEASURED = "--eval-every 0 --sample-every 0"
WIDTHS = {3: 148, 30: 492}  # for about so many million weights


def made(command: str, suffix: str = "") -> str:
    """The output of a command that is not timed."""
    out = tempfile.mkdtemp(dir=".") + "/made" + suffix
    subprocess.run([*shlex.split(command), "--out", out], check=True, capture_output=True)
    return out


@cache
def images(count: int, classes: int = 7) -> str:
    """A zip of noisy PNG files."""
    name, draw = f"images-{count}-{classes}.zip", random.Random(count)
    with zipfile.ZipFile(name, "w") as archive:
        for i in range(count):
            png = io.BytesIO()
            Image.frombytes("RGB", (32, 32), draw.randbytes(3072)).save(png, "PNG")
            archive.writestr(f"{i}.png", png.getvalue())
        labels = [[f"{i}.png", (classes - 1 - i) % classes] for i in range(count)]
        archive.writestr("dataset.json", json.dumps({"labels": labels}))
    return name


def train(options: str, count: int = 300, classes: int = 7, iters: int = 1) -> str:
    return f"nicegan train --data {images(count, classes)} --iters {iters} {options}"


def wide(millions: int) -> str:
    return f"--width {WIDTHS[millions]} --batch 2 --d-steps 1"


@cache
def run(options: str = SMALL, classes: int = 7) -> str:
    return made(train(f"{options} {UNMEASURED}", classes=classes))


def copy_of(folder: str) -> str:
    return str(shutil.copytree(folder, "out"))


@cache
def long_run(rows: int) -> str:
    """Its log repeats one row, at an iteration that resuming keeps."""
    folder = str(shutil.copytree(run(), f"rows-{rows}"))
    log = Path(folder, "log.jsonl")
    log.write_text(log.read_text() * rows)
    return folder


@cache
def case(options: str) -> str:
    return made(f"nicegan case {options}", ".safetensors")


@cache
def results(options: str, precision: str) -> str:
    return made(f"nicegan replay {case(options)} --precision {precision}", ".safetensors")


def compare(options: str) -> str:
    return f"nicegan compare {results(options, 'f64')} {results(options, 'f32')} --profile f32"


def state_dict(tensors: int) -> str:
    import torch  # slow to import, and only this row needs it

    torch.save({f"layer{i}.weight": torch.ones(50, 90) for i in range(tensors)}, "state.pth")
    return "state.pth"


# The work, what grows, its smaller size, and the command for a size.
ROWS: list[tuple[str, str, int, Callable[[int], str]]] = [
    ("`train`", "images", 1500, lambda n: train(f"{SMALL} {UNMEASURED} --out out", n)),
    (
        "`train`, half held out, measured",
        "images",
        1500,
        lambda n: train(f"{SMALL} --subset 50% --out out", n),
    ),
    ("`train`, measured", "classes", 900, lambda n: train(f"{SMALL} --out out", classes=n)),
    ("`train`", "iterations", 15, lambda n: train(f"{SMALL} {UNMEASURED} --out out", iters=n)),
    ("`train`", "million weights", 3, lambda n: train(f"{wide(n)} {UNMEASURED} --out out")),
    (
        "`train --init ortho`",
        "million weights",
        3,
        lambda n: train(f"{wide(n)} {UNMEASURED} --init ortho --out out"),
    ),
    (
        "`train --resume`",
        "million weights",
        3,
        lambda n: f"nicegan train --resume {copy_of(run(wide(n)))} --iters 2",
    ),
    (
        "`train --resume`",
        "log rows",
        30_000,
        lambda n: f"nicegan train --resume {copy_of(long_run(n))} --iters 2",
    ),
    ("`sample`, files", "samples", 700, lambda n: f"nicegan sample {run()} --count {n} --out out"),
    (
        "`sample`, a sheet",
        "samples",
        700,
        lambda n: f"nicegan sample {run()} --count {n} --out x.png",
    ),
    (
        "`sample`, StyleGAN2",
        "samples",
        30,
        lambda n: f"nicegan sample {run(STYLE)} --count {n} --out x.png",
    ),
    (
        "`sample`, 700",
        "classes",
        900,
        lambda n: f"nicegan sample {run(SMALL, n)} --count 700 --out x.png",
    ),
    (
        "`sample`, 30",
        "million weights",
        3,
        lambda n: f"nicegan sample {run(wide(n))} --count 30 --out x.png",
    ),
    (
        "`sample --nearest`",
        "images",
        1500,
        lambda n: f"nicegan sample {run()} --nearest 3 --data {images(n)} --out x.png",
    ),
    ("`data`", "images", 1500, lambda n: f"nicegan data {images(n)} --out x.safetensors"),
    (
        "`eval`, SWD",
        "images and samples",
        300,
        lambda n: f"nicegan eval {run()} {images(n)} --count {n}",
    ),
    ("`convert`", "tensors", 600, lambda n: f"nicegan convert {state_dict(n)} --out x.safetensors"),
    ("`report`", "log rows", 30_000, lambda n: f"nicegan report {long_run(n)} --out x.html"),
    ("`report`", "million weights", 3, lambda n: f"nicegan report {run(wide(n))} --out x.html"),
    ("`case`", "million weights", 3, lambda n: f"nicegan case {wide(n)} --out x.safetensors"),
    (
        "`replay`",
        "million weights",
        3,
        lambda n: f"nicegan replay {case(wide(n))} --out x.safetensors",
    ),
    (
        "`replay`",
        "images",
        6,
        lambda n: f"nicegan replay {case(f'--batch {n}')} --out x.safetensors",
    ),
    ("`compare`", "million weights", 3, lambda n: compare(wide(n))),
    (
        "`gradcheck --only d_loss`",
        "probes",
        2,
        lambda n: f"nicegan gradcheck --only d_loss --order 1 --probes {n}",
    ),
    (
        "`theory`, a checkpoint",
        "draws",
        70,
        lambda n: f"nicegan theory {run()} --images 1 --draws {n}",
    ),
    ("`bench`", "images", 6, lambda n: f"nicegan bench --width 20 --iters 2 --batch {n}"),
    ("`presets`", "", 0, lambda _: "nicegan presets"),
    (
        "`nicegan_sample`, a sheet",
        "samples",
        700,
        lambda n: f"./caller sample {run()} count {n} out x.png",
    ),
    ("`nicegan_data`", "images", 1500, lambda n: f"./caller data {images(n)} out x.safetensors"),
    ("`nicegan_gradcheck_function`", "elements", 900, lambda n: f"./caller gradcheck_function {n}"),
    ("`nicegan_theory_dense`", "points", 30, lambda n: f"./caller theory_dense {n}"),
    ("`nicegan_theory_decay`", "points", 300, lambda n: f"./caller theory_decay {n}"),
    ("`nicegan_controller`", "values", 90_000, lambda n: f"./caller controller {n}"),
    ("The two bounds", "layers", 90_000, lambda n: f"./caller bounds {n}"),
]


def children_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def measure(command: str) -> tuple[float, float]:
    """CPU seconds and MiB. A child of Python would count Python's memory, so GNU time starts it."""
    start = children_seconds()
    done = subprocess.run(
        ["time", "-f", "%M", *shlex.split(command)], capture_output=True, text=True, check=False
    )
    if done.returncode != 0:
        sys.exit(f"{command}\n{done.stdout}{done.stderr}")
    seconds = children_seconds() - start
    shutil.rmtree("out", ignore_errors=True)
    return seconds, int(done.stderr.split()[-1]) / 1024


def prepare(program: Path) -> None:
    """Puts `nicegan` on the path, on one thread, and builds the library's caller."""
    Path("nicegan").symlink_to(program)
    os.environ["PATH"] = f"{Path.cwd()}{os.pathsep}{os.environ['PATH']}"
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")
    source, library = ROOT / "tests/timing/main.c", program.with_name("libnicegan.so.0")
    flags = ["-O2", f"-I{ROOT}/include", f"-Wl,-rpath,{program.parent}", "-o", "caller"]
    subprocess.run(["cc", source, library, *flags], check=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*", help="time only the rows that hold one of these")
    add_program_option(parser)
    args = parser.parse_args()
    table = []
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        prepare(args.program.path)
        for work, unit, size, command in ROWS:
            if args.words and not any(word in f"{work} {unit}" for word in args.words):
                continue
            costs = [measure(command(n)) for n in ((size, 10 * size) if size else (0,))]
            seconds = " → ".join(f"{cost[0]:.2f}" for cost in costs)
            memory = " → ".join(f"{cost[1]:.0f}" for cost in costs)
            table.append([work, f"{size:,} {unit}" if size else "", seconds, memory])
            print(*table[-1], file=sys.stderr)
    print_table(["Work", "Smaller size", "CPU seconds", "Peak memory, MiB"], table)


if __name__ == "__main__":
    main()
