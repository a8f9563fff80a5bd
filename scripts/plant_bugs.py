#!/usr/bin/env python3
"""Plants known bugs in copies of the PyTorch port, one at a time, and checks `nicegan compare`.

In float32 each bug must be caught and its first tensor named. The correct port must pass every
profile over many seeds, and fail f32 once any one of its gradients is scaled by 5%.
"""

import argparse
import importlib
import shutil
import sys
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path

import torch

from bugs import BUGS, Bug
from port.case import Case
from port.random_case import random_case
from port.settings import Settings
from port.tf32 import emulated_if_needed
from program import GOLDEN, Program, Report, add_program_option, failures, print_table

PORT = Path(__file__).resolve().parent / "port"
PROFILES = ("f32", "tf32", "bf16")
BATCH = 4
BUG_SEED = 1000  # the limits are measured on lower seeds


def make_cases(seed: int) -> dict[str, Case]:
    d = Settings("d", width=8, lr_d=4e-4)
    g = replace(d, step="g")
    iteration = replace(d, step="iteration", d_steps=2, dbeta=0.05, ema_decay=0.9)
    falling = replace(iteration, eta=1.0, ema_start=0)
    rising = replace(iteration, eta=-1.0, beta_max=0.32)
    return {
        "d": random_case(d, BATCH, seed),
        "g": random_case(g, BATCH, seed),
        "falling": random_case(falling, BATCH, seed),
        "rising": random_case(rising, BATCH, seed, warm_adam=True),
    }


@dataclass
class Bench:
    program: Program
    folder: Path
    device: str

    def run(self, package: str, case: Case, profile: str) -> Case:
        replay = importlib.import_module(f"{package}.replay").replay
        with emulated_if_needed(self.device, profile):
            results: Case = replay(case, self.device, profile)
        return results

    def truth(self, name: str, case: Case) -> Path:
        case.save(self.folder / "case")
        return self.program.replay(self.folder / "case", self.folder / f"{name}.expected")

    def judge(self, expected: Path, results: Case, profile: str) -> Report:
        results.save(self.folder / "actual")
        return self.program.compare(expected, self.folder / "actual", profile, "--partial")

    def plant(self, bug: Bug) -> str:
        """Copies the port with the bug in it, and returns the name of the copy."""
        package = f"port_with_bug_{BUGS.index(bug)}"
        shutil.copytree(PORT, self.folder / package, ignore=shutil.ignore_patterns("__pycache__"))
        module = self.folder / package / f"{bug.module}.py"
        source = module.read_text()
        if source.count(bug.right) != 1:
            sys.exit(f"{bug.what}: {bug.module}.py must hold exactly one {bug.right!r}")
        module.write_text(source.replace(bug.right, bug.wrong))
        importlib.invalidate_caches()
        return package


def outcome(report: Report, bug: Bug) -> str:
    return "missed" if report["match"] else "named" if report["first"] == bug.first else "caught"


def check_bugs(bench: Bench, bugs: list[Bug]) -> list[str]:
    """Prints the table. Like the checks below, it returns its complaints."""
    cases, rows, complaints = make_cases(BUG_SEED), [], []
    for bug in bugs:
        case = cases.get(bug.case) or Case.load(GOLDEN / f"{bug.case}.case.safetensors")
        expected, package = bench.truth("bug", case), bench.plant(bug)
        if not bench.judge(expected, bench.run("port", case, "f32"), "f32")["match"]:
            complaints.append(f"{bug.what}: its case fails without the bug")
        reports = [bench.judge(expected, bench.run(package, case, p), p) for p in PROFILES]
        if reports[0]["first"] != bug.first:
            complaints.append(f"{bug.what}: expected {bug.first}, found {reports[0]['first']}")
        rows.append([bug.what, bug.case, f"`{bug.first}`", *(outcome(r, bug) for r in reports)])
    print_table(["Bug", "Case", "First tensor", *PROFILES], rows)
    print()
    for column, profile in enumerate(PROFILES, 3):
        outcomes = [row[column] for row in rows]
        counts = (f"{outcomes.count(word)} {word}" for word in ("named", "caught", "missed"))
        print(f"{profile}: of {len(rows)} bugs, {', '.join(counts)}")
    return complaints


def check_correct_port(bench: Bench, seeds: range) -> list[str]:
    complaints, runs = [], 0
    for seed in seeds:
        for name, case in make_cases(seed).items():
            expected = bench.truth("correct", case)
            for profile in PROFILES:
                runs += 1
                report = bench.judge(expected, bench.run("port", case, profile), profile)
                if not report["match"]:
                    complaints.append(f"seed {seed}, {name}, {profile}: {failures(report)[:1]}")
    print(f"the correct port passes {runs - len(complaints)} of {runs} runs, on {len(seeds)} seeds")
    return complaints


def check_scaled_gradients(bench: Bench) -> list[str]:
    complaints, runs = [], 0
    for label, case in make_cases(BUG_SEED).items():
        expected, results = bench.truth("scaled", case), bench.run("port", case, "f32")
        for tensor in bench.judge(expected, results, "f32")["tensors"]:
            name = tensor["name"]
            if not name.startswith("grad.") or tensor["class"] == "zero gradient":
                continue
            runs += 1
            scaled = {name: (1.05 if runs % 2 else 0.95) * results.tensors[name]}
            report = bench.judge(expected, Case(results.metadata, results.tensors | scaled), "f32")
            if report["first"] != name:
                complaints.append(f"{label}: 5% in {name} gave {report['first']}")
    print(f"a 5% scale error is named in {runs - len(complaints)} of {runs} gradients")
    return complaints


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_program_option(parser)
    parser.add_argument("--seeds", type=int, default=20, help="for the correct port (default: 20)")
    parser.add_argument("--only", metavar="TEXT", help="just the bugs that mention it")
    parser.add_argument("--device", choices=("cpu", "cuda"), default="cpu", help="the port's")
    args = parser.parse_args()
    bugs = [bug for bug in BUGS if (args.only or "") in f"{bug.what} {bug.case}"]
    if not bugs:
        parser.error(f"no bug mentions {args.only}")

    torch.set_num_threads(1)
    with tempfile.TemporaryDirectory() as scratch:
        sys.path.append(scratch)
        bench = Bench(args.program, Path(scratch), args.device)
        complaints = check_bugs(bench, bugs)
        if args.only is None:
            complaints += check_scaled_gradients(bench)
            complaints += check_correct_port(bench, range(BUG_SEED, BUG_SEED + args.seeds))
    if complaints:
        sys.exit("\n".join(complaints))


if __name__ == "__main__":
    main()
