"""Runs the built program, so that scripts judge tensors as users do."""

import argparse
import json
import subprocess
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
BUILT = ROOT / "build" / "nicegan"
GOLDEN = ROOT / "golden"

Report = dict[str, Any]  # what `nicegan compare --json` prints


class ProgramError(Exception):
    """The program refused its input, or failed."""


@dataclass(frozen=True)
class Program:
    path: Path

    def run(self, *arguments: str | Path) -> str:
        """Returns the standard output. Status 1, a difference, is not an error."""
        done = subprocess.run([self.path, *arguments], capture_output=True, text=True, check=False)
        if done.returncode != 0 and not (done.returncode == 1 and done.stdout):
            raise ProgramError(f"exit status {done.returncode}: {done.stderr.strip()}")
        return done.stdout

    def case(self, out: Path, step: str, options: Mapping[str, object]) -> None:
        self.run("case", "--out", out, "--step", step, *(f"--{k}={v}" for k, v in options.items()))

    def replay(self, case: Path, out: Path, precision: str = "f64") -> Path:
        self.run("replay", case, "--out", out, "--precision", precision, "--threads", "1")
        return out

    def compare(self, expected: Path, actual: Path, profile: str, *options: str) -> Report:
        text = self.run("compare", expected, actual, "--profile", profile, "--json", *options)
        report: Report = json.loads(text)
        return report


def add_program_option(parser: argparse.ArgumentParser) -> None:
    def existing(text: str) -> Program:
        if not Path(text).is_file():
            raise argparse.ArgumentTypeError(f"{text} does not exist; run make first")
        return Program(Path(text).resolve())

    parser.add_argument("--program", type=existing, default=str(BUILT), metavar="FILE")


def failures(report: Report) -> list[str]:
    """One line for each tensor that failed, in order of execution."""
    return [
        f"{t['name']}: {t['verdict']}"
        + ("" if t["error"] is None else f", error {t['error']:.1e}, limit {t['limit']:.1e}")
        + (f", scale off by {t['scale_error']:.1e}" if t["scale_error"] else "")
        for t in report["tensors"]
        if t["verdict"] not in ("match", "skipped")
    ]


def print_table(header: list[str], rows: list[list[str]]) -> None:
    """In Markdown."""
    for row in (header, ["---"] * len(header), *rows):
        print(f"| {' | '.join(row)} |")
