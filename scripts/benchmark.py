#!/usr/bin/env python3
"""Times nicegan beside PyTorch on the same work, and prints a Markdown table.

Each contender has its own process. A training iteration is the D steps, the G step, the controller
and the averaged generator, with both branches running; one or two warm up (and compile), and
the median of the others counts. For `sample` and `replay`, nicegan's whole command is timed, and
PyTorch's work without its import and compilation.

StyleGAN2 takes a path-length step in every 4th iteration and an R1 step in every 16th. To keep the
run short both sides take them more often, and a plain iteration, one with path length and one with
R1 are weighted 11 to 4 to 1.
"""

# PyTorch is never imported here: a child's peak memory starts from that of its parent.
import argparse
import json
import os
import platform
import random
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from importlib import metadata
from itertools import pairwise
from pathlib import Path

from PIL import Image

SCRIPTS = Path(__file__).resolve().parent
BETA = 0.1  # held still; at 0 the branches are equal and one could be skipped
FLOAT32_PEERS = ("nchw", "channels-last", "compile")
PEERS = (*FLOAT32_PEERS, "bf16")
AVX2 = {
    "ONEDNN_MAX_CPU_ISA": "AVX2",
    "ATEN_CPU_CAPABILITY": "avx2",
    # torch.compile must not reuse what it built for wider vectors.
    "TORCHINDUCTOR_CACHE_DIR": str(SCRIPTS.parent / "build" / "inductor-avx2"),
}
HUGE_PAGES = {"THP_MEM_ALLOC_ENABLE": "1"}  # or PyTorch faults large tensors in 4 KiB at a time
SAMPLES = 10_000
PATH_EVERY, R1_EVERY = 3, 4  # while timing
LAZY_SHARES = {(False, False): 11 / 16, (True, False): 4 / 16, (False, True): 1 / 16}  # by path, R1
# With p = 1 every transform fires, and the margins are widest.
AUGMENTATIONS = {
    "DiffAugment": "augment=da da-policy=color,translation,cutout",
    "ADA": "augment=ada ada-p=1",
}
ROUNDS = 3


@dataclass(frozen=True)
class Work:
    command: str = "train"
    width: int = 256
    batch: int = 50
    d_steps: int = 4
    warm_ups: int = 1  # PyTorch's second iteration is still slow, and can sway a short run
    iters: int = 3
    threads: int = os.cpu_count() or 1
    avx2: bool = False
    peers: tuple[str, ...] = FLOAT32_PEERS
    tuned: bool = False  # PyTorch with its fused Adam and huge pages
    name: str = ""
    classes: int = 10
    settings: str = ""  # further options of nicegan, as in "model=omnigan size=64"

    @property
    def options(self) -> dict[str, str]:
        """nicegan's. The peer reads them from the checkpoint."""
        sizes = {"width": self.width, "batch": self.batch, "d-steps": self.d_steps, "beta": BETA}
        given = dict(setting.split("=", 1) for setting in self.settings.split())
        lazy = {"r1": 1, "r1-every": R1_EVERY, "path-length": 2, "path-every": PATH_EVERY}
        merged = sizes | {"augment": "none"} | given | (lazy if self.is_lazy else {})
        return {key: str(value) for key, value in merged.items()}

    @property
    def is_lazy(self) -> bool:
        return self.command == "train" and "model=stylegan2" in self.settings.split()

    @property
    def iterations(self) -> int:
        """In all. A lazy run must reach its R1 step."""
        return max(self.warm_ups + self.iters, R1_EVERY + 1 if self.is_lazy else 0)

    def __str__(self) -> str:
        detail = {
            "train": f"batch {self.batch}, {self.d_steps} D step" + "s" * (self.d_steps > 1),
            "sample": f"{SAMPLES:,} files",
            "replay": f"batch {self.batch}, float64",
        }[self.command]
        name = self.name or f"`{self.command} {self.settings}".strip() + "`"
        return f"{name}, width {self.width}, {detail}" + ", AVX2" * self.avx2


SUITE = {
    "256": Work(iters=2, peers=PEERS),
    "64": Work(width=64, iters=8, peers=PEERS),
    "64-small": Work(width=64, batch=32, d_steps=2, iters=15),
    "laptop": Work(width=32, batch=8, d_steps=2, warm_ups=5, iters=100),
    "24": Work(width=24, batch=128, iters=6),
    "24-small": Work(width=24, batch=7, iters=30),
    "100": Work(width=100, batch=33, iters=4),
    "384": Work(width=384, batch=7, iters=2),
    "64-avx2": Work(width=64, iters=5, avx2=True),
    "256-avx2": Work(batch=32, d_steps=2, iters=2, avx2=True),
    "sample-64": Work("sample", width=64, batch=32),
    "sample-256": Work("sample", batch=32),
    "replay": Work("replay", peers=("f64",)),
}

# To save time, NCHW runs only where the weights outweigh the images. Elsewhere it is the slowest.
NETWORK = Work(d_steps=1, warm_ups=2, peers=("channels-last", "compile"), tuned=True)
OMNIGAN = replace(
    NETWORK, name="OmniGAN", settings="model=omnigan weight-decay-d=1e-4 weight-decay-g=1e-3"
)
BIGGAN_64 = replace(
    NETWORK, name="BigGAN at 64x64", classes=1000, settings="size=64 latent-dim=120"
)


def stylegan2(size: int, batch: int) -> Work:
    """With the channels and the mapping of upstream's `paper256`."""
    settings = f"model=stylegan2 size={size} channel-base=16384 latent-dim=512 mapping-layers=8"
    name = f"StyleGAN2 at {size}x{size}"
    return replace(NETWORK, name=name, width=512, batch=batch, classes=1, settings=settings)


NETWORKS = {
    "omnigan-256": replace(OMNIGAN, batch=32, iters=2),
    "omnigan-1024": replace(OMNIGAN, width=1024, batch=4, iters=1, peers=FLOAT32_PEERS),
    "biggan-64": replace(BIGGAN_64, width=1024, batch=16, iters=2),
    "stylegan2-64": stylegan2(64, batch=8),
    "stylegan2-256": stylegan2(256, batch=4),
}
# An augmentation's cost does not grow with the width, so its share is largest in narrow networks.
NARROW = {
    "laptop-preset": replace(SUITE["laptop"], name="The laptop preset"),
    "photos-preset": Work(
        name="The photos preset",
        width=128,
        batch=8,
        d_steps=1,
        iters=7,
        classes=1,
        settings="preset=photos size=64",
    ),
}
ROWS = SUITE | NETWORKS | NARROW


@dataclass
class Timing:
    seconds: float
    peak_bytes: int


def run(command: list[str], work: Work) -> tuple[str, int]:
    """Returns the command's output and its peak resident memory in bytes."""
    limits = dict.fromkeys(("OMP_NUM_THREADS", "MKL_NUM_THREADS"), str(work.threads))
    environment = os.environ | limits | (AVX2 if work.avx2 else {})
    environment |= HUGE_PAGES if work.tuned else {}
    with tempfile.TemporaryFile("w+") as out, tempfile.TemporaryFile("w+") as errors:
        child = subprocess.Popen(command, stdout=out, stderr=errors, cwd=SCRIPTS, env=environment)
        _, status, usage = os.wait4(child.pid, 0)
        child.returncode = os.waitstatus_to_exitcode(status)
        out.seek(0)
        errors.seek(0)
        if child.returncode != 0:
            sys.exit(f"{errors.read()}{' '.join(command)}: exit status {child.returncode}")
        return out.read(), usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)


def median_seconds(log: str, work: Work) -> float:
    """From rows of cumulative time, the median duration of those after the warm-up."""
    rows = [json.loads(line) for line in log.splitlines()]
    ends: list[float] = [row["seconds"] for row in rows[work.warm_ups - 1 :]]
    durations = [b - a for a, b in pairwise(ends)]
    if not work.is_lazy:
        return statistics.median(durations)
    kinds = defaultdict(list)
    for iteration, seconds in enumerate(durations, work.warm_ups):
        kinds[iteration % PATH_EVERY == 0, iteration % R1_EVERY == 0].append(seconds)
    return sum(share * statistics.median(kinds[kind]) for kind, share in LAZY_SHARES.items())


def write_images(folder: Path, work: Work) -> None:
    """Noise, in a folder for each class."""
    rng, size = random.Random(0), int(work.options.get("size", 32))
    for i in range(max(100, work.classes, work.batch * work.d_steps)):
        path = folder / str(i % work.classes) / f"{i}.png"
        path.parent.mkdir(parents=True, exist_ok=True)
        Image.frombytes("RGB", (size, size), rng.randbytes(3 * size * size)).save(path)


def time_nicegan(program: str, work: Work, folder: Path) -> Timing:
    """Leaves the case or the run in `folder`, for the peer."""
    data, trained, case, out = (str(folder / name) for name in ("data", "run", "case", "out"))
    kernels = ["--kernels", "avx2"] if work.avx2 else []
    options = [f"--{key}={value}" for key, value in work.options.items()]
    if work.command == "replay":
        run([program, "case", "--out", case, *options], work)
        command = [program, "replay", case, "--out", out]
    else:
        write_images(Path(data), work)
        iters = work.iterations if work.command == "train" else 0
        command = [program, "train", "--data", data, "--out", trained, "--iters", str(iters)]
        command += [*options, *kernels, "--dbeta", "0", "--sample-every", "0"]
        _, peak = run(command, work)
        if work.command == "train":
            return Timing(median_seconds(Path(trained, "log.jsonl").read_text(), work), peak)
        command = [program, "sample", trained, "--count", str(SAMPLES), "--out", out, *kernels]
    start = time.perf_counter()
    _, peak = run(command, work)
    return Timing(time.perf_counter() - start, peak)


def time_peer(peer: str, work: Work, folder: Path) -> Timing:
    command = [sys.executable, "-m", "port.timing", work.command, peer]
    command += f"--batch {work.batch} --beta {BETA} --iters {work.iterations}".split()
    command += f"--count {SAMPLES} --threads {work.threads}".split() + ["--tuned"] * work.tuned
    command += ["--checkpoint", str(folder / "run" / "checkpoint.safetensors")]
    log, peak = run([*command, "--case", str(folder / "case"), "--out", str(folder / peer)], work)
    return Timing(median_seconds(log, work), peak)


def measure(program: str, work: Work) -> str:
    """A row of the table. Both ratios are to the best peer that is not bf16."""
    with tempfile.TemporaryDirectory() as folder:
        ours = time_nicegan(program, work, Path(folder))
        peers = {peer: time_peer(peer, work, Path(folder)) for peer in work.peers}
    rivals = [timing for peer, timing in peers.items() if peer != "bf16"]
    fastest, smallest = min(t.seconds for t in rivals), min(t.peak_bytes for t in rivals)
    return (
        f"| {work} | {ours.seconds:.3g} "
        f"| {', '.join(f'{peer} {timing.seconds:.3g}' for peer, timing in peers.items())} "
        f"| {fastest / ours.seconds:.2f}x | {ours.peak_bytes >> 20} of {smallest >> 20} |"
    )


def seconds_alone(program: str, work: Work) -> float:
    with tempfile.TemporaryDirectory() as folder:
        return time_nicegan(program, work, Path(folder)).seconds


def measure_scaling(program: str, work: Work) -> str:
    """The thread counts take turns, so that a drift in the machine's speed touches both."""
    one = replace(work, threads=1)
    ratios = [seconds_alone(program, one) / seconds_alone(program, work) for _ in range(ROUNDS)]
    return f"| {work} | {statistics.median(ratios):.2f}x | {min(ratios):.2f} to {max(ratios):.2f} |"


def measure_augmentations(program: str, work: Work) -> str:
    """The share of nicegan's iteration that goes when the augmentation is turned off."""
    shares = defaultdict(list)
    for _ in range(ROUNDS):
        plain = seconds_alone(program, work)
        for name, settings in AUGMENTATIONS.items():
            augmented = replace(work, settings=f"{work.settings} {settings}")
            shares[name].append(1 - plain / seconds_alone(program, augmented))
    cells = (f"{statistics.median(s):.1%} ({min(s):.1%} to {max(s):.1%})" for s in shares.values())
    return f"| {work} | {' | '.join(cells)} |"


TABLES = {
    "peers": (
        measure,
        "| nicegan, s | PyTorch, s | Speed | Peak memory, MiB |",
        "|--:|---|--:|--:|",
    ),
    "scaling": (measure_scaling, "| Speed against 1 thread | Range |", "|--:|--:|"),
    "augmentations": (measure_augmentations, f"| {' | '.join(AUGMENTATIONS)} |", "|--:|--:|"),
}


def first_line(*command: str) -> str:
    """What the command prints first, or nothing if it fails."""
    try:
        done = subprocess.run(command, capture_output=True, text=True, check=True)
    except (OSError, subprocess.CalledProcessError):
        return ""
    return done.stdout.partition("\n")[0]


def cpu_model() -> str:
    linux = first_line("grep", "model name", "/proc/cpuinfo").partition(":")[2].strip()
    return linux or first_line("sysctl", "-n", "machdep.cpu.brand_string") or platform.machine()


def read_arguments() -> tuple[str, int, dict[str, list[Work]]]:
    """The program, the number of threads, and the rows of each table."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--program", type=Path, default=SCRIPTS.parent / "build" / "nicegan")
    rows = parser.add_mutually_exclusive_group()
    rows.add_argument(
        "--suite", nargs="*", choices=ROWS, help="these rows of the docs, or BigGAN's at 32x32"
    )
    rows.add_argument(
        "--networks", action="store_true", help="the other networks, and the augmentations' share"
    )
    rows.add_argument(
        "--set", nargs="+", default=[], metavar="KEY=VALUE", help="further options of nicegan"
    )
    parser.add_argument("--command", choices=("train", "sample", "replay"), default=Work.command)
    counts = ("width", "batch", "d_steps", "classes", "iters", "threads")
    for name in counts:
        parser.add_argument(f"--{name.replace('_', '-')}", type=int, default=getattr(Work, name))
    parser.add_argument("--avx2", action="store_true", help="hold both sides to AVX2")
    parser.add_argument(
        "--tuned",
        action="store_true",
        help="give PyTorch its fused Adam and huge pages, as --networks does",
    )
    parser.add_argument("--peers", nargs="+", choices=PEERS)
    table = parser.add_mutually_exclusive_group()
    for name, against in (("scaling", "one thread"), ("augmentations", "each augmentation")):
        text = f"time against {against}, not PyTorch"
        table.add_argument(f"--{name}", dest="table", action="store_const", const=name, help=text)
    args = parser.parse_args()
    if min(getattr(args, name) for name in counts) < 1:
        parser.error("sizes and counts must be positive")
    if not all("=" in setting for setting in args.set):
        parser.error("--set takes KEY=VALUE, such as model=omnigan")
    if args.command != "train" and (args.set or args.table == "augmentations"):
        parser.error("--set and --augmentations are for train")
    peers = tuple(args.peers or FLOAT32_PEERS)
    if set(peers) == {"bf16"} or ("bf16" in peers and args.command != "train"):
        parser.error("bf16 is an extra for train, beside a float32 peer")
    if not args.program.is_file():
        parser.error(f"{args.program} does not exist; run make first")

    def named(names: Iterable[str]) -> list[Work]:
        works = [ROWS[name] for name in names]
        works = [replace(w, threads=args.threads, tuned=w.tuned or args.tuned) for w in works]
        return [
            replace(w, peers=peers) if args.peers and w.command == "train" else w for w in works
        ]

    tables: dict[str, list[Work]]
    if args.networks and not args.table:
        tables = {"peers": named(NETWORKS), "augmentations": named(NARROW)}
    elif args.networks or args.suite is not None:
        tables = {args.table or "peers": named(NETWORKS if args.networks else args.suite or SUITE)}
    else:
        work = Work(args.command, **{n: getattr(args, n) for n in counts}, avx2=args.avx2)
        peers = ("f64",) if args.command == "replay" else peers
        tables = {
            args.table or "peers": [
                replace(work, peers=peers, tuned=args.tuned, settings=" ".join(args.set))
            ]
        }
    return str(args.program.resolve()), args.threads, tables


def main() -> None:
    program, threads, tables = read_arguments()
    print(
        f"{cpu_model()}, {threads} threads; {first_line(program, '--version')}, "
        f"PyTorch {metadata.version('torch')}."
    )
    for table, works in tables.items():
        row, header, alignment = TABLES[table]
        print(f"\n| Work {header}\n|---{alignment}")
        for work in works:
            print(row(program, work), flush=True)


if __name__ == "__main__":
    main()
