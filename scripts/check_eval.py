#!/usr/bin/env python3
"""Checks `convert` and `eval` against torch-fidelity, on the same weights and images.

Without --inception the weights are random, with each norm's statistics fitted to the images. The
first COUNT images of DATA are scored against the next COUNT with noise added.
"""

import argparse
import json
import sys
import tempfile
from pathlib import Path

import torch
from safetensors.torch import load_file, save_file
from torch import Tensor, nn

import fidelity
from fidelity import State
from program import Program, add_program_option, print_table

LIMIT = 1e-3
BATCH = 8
NOISE = 12  # grey levels


def fit_norms(network: nn.Module, images: Tensor) -> None:
    """Otherwise all images would have nearly the same deep features."""
    for module in network.modules():
        if isinstance(module, nn.BatchNorm2d):
            module.momentum = 1.0
            module.weight.mul_(10)
    network.train()(images)
    network.eval()


def convert(program: Program, state: State, folder: Path) -> Path:
    """Through both of PyTorch's containers, each of which must come back bit for bit."""
    saved, converted = folder / "weights.pth", folder / "weights.safetensors"
    for zipped in (False, True):
        torch.save(state, saved, _use_new_zipfile_serialization=zipped)
        program.run("convert", saved, "--out", converted)
        got = load_file(converted)
        if got.keys() != state.keys() or not all(torch.equal(got[k], state[k]) for k in state):
            sys.exit(f"convert changed the weights ({'zip' if zipped else 'legacy'} container)")
    return converted


def extract(network: nn.Module, images: Tensor, names: list[str]) -> State:
    parts = zip(*(network(batch) for batch in images.split(BATCH)), strict=True)
    return {name: torch.cat(part) for name, part in zip(names, parts, strict=True)}


def compare(
    program: Program, weights: Path, dims: int, want: list[State], folder: Path
) -> dict[str, tuple[Tensor, Tensor]]:
    """Ours and theirs, for each quantity."""
    saved = [folder / f"{name}-statistics.safetensors" for name in "ab"]
    for name, out in zip("ab", saved, strict=True):
        images = folder / f"{name}.safetensors"
        program.run("eval", images, "--inception", weights, "--dims", str(dims), "--out", out)
    got = json.loads(program.run("eval", *saved, "--kid-size", "0", "--json"))
    a, b = (features[str(dims)] for features in want)
    scores = {"fid": fidelity.fid(a, b)[0], "kid": fidelity.kid(a, b, 1, len(a))[0]}
    if dims == fidelity.DIMS[-1]:
        scores["is"], scores["is_spread"] = fidelity.inception_score(want[0]["logits_unbiased"])
    return {"features": (load_file(saved[0])["features"].double(), a.double())} | {
        name: (torch.tensor(got[name], dtype=torch.float64), torch.tensor(v, dtype=torch.float64))
        for name, v in scores.items()
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, metavar="DATA")
    parser.add_argument("--count", type=int, default=100)
    parser.add_argument("--inception", type=Path, metavar="FILE.safetensors")
    parser.add_argument("--dims", type=int, nargs="+", choices=fidelity.DIMS, default=fidelity.DIMS)
    add_program_option(parser)
    args = parser.parse_args()
    names = [*map(str, args.dims), *["logits_unbiased"] * (fidelity.DIMS[-1] in args.dims)]
    network = fidelity.seeded_network(*names)
    rows, passed = [], True
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        data = folder / "data.safetensors"
        args.program.run("data", args.data, "--subset", str(2 * args.count), "--out", data)
        a, b = load_file(data)["images"].split(args.count)
        b = (b + NOISE * fidelity.seeded("noise", *b.shape)).clamp(0, 255).byte()
        save_file({"images": a.clone()}, folder / "a.safetensors")
        save_file({"images": b}, folder / "b.safetensors")
        if args.inception:
            network.load_state_dict(load_file(args.inception), strict=False)
        else:
            fit_norms(network, torch.cat([a[:BATCH], b[:BATCH]]))
        weights = convert(args.program, network.state_dict(), folder)
        want = [extract(network, images, names) for images in (a, b)]
        for dims in args.dims:
            results = compare(args.program, args.inception or weights, dims, want, folder)
            for name, (ours, theirs) in results.items():
                error = float((ours - theirs).norm() / theirs.norm())
                passed &= error <= LIMIT
                values = [f"{x:.8g}" if x.ndim == 0 else "" for x in (ours, theirs)]
                rows.append([str(dims), name, *values, f"{error:.1e}"])
    print_table(["Features", "Quantity", "nicegan", "torch-fidelity", "Relative error"], rows)
    sys.exit(0 if passed else f"an error is not within {LIMIT}")


if __name__ == "__main__":
    main()
