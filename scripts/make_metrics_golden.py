#!/usr/bin/env python3
"""Writes tests/metrics/, which the metrics' tests read. Needs torch-fidelity.

Inputs and weights are drawn from their names on both sides, so only results are stored. The network
and its scores are torch-fidelity's, in float64; SWD is computed here by sorting, with no bins.
"""

import argparse
from collections import OrderedDict
from pathlib import Path

import torch
from safetensors.torch import save_file
from torch import Tensor
from torch.nn import functional

import fidelity
from fidelity import State, seeded
from program import ROOT

PATCH, DIRECTIONS, PLASTIC = 7, 128, 1.324717957244746


def images(name: str, count: int, size: int, contrast: float = 1) -> Tensor:
    return (128 + 128 * contrast * seeded(name, count, 3, size, size)).floor().byte()


def network_results() -> State:
    network = fidelity.seeded_network(*map(str, fidelity.DIMS)).double()
    network.feature_extractor_internal_dtype = torch.float64  # type: ignore[assignment, unused-ignore]
    features = network(images("images", 3, 32))
    results = {f"features.{d}": f for d, f in zip(fidelity.DIMS, features, strict=True)}
    network.features_list = ["64"]  # type: ignore[assignment, unused-ignore]
    for size in (32, 350):
        batch = images("images", 1, size)
        results[f"tensorflow.{size}"] = network(batch)[0]
        results[f"pytorch-fid.{size}"] = fidelity.resized_as_pytorch_fid(network, batch)[0]
    return results


def score_results() -> State:
    def features(name: str, count: int) -> Tensor:
        """Neighbouring columns are correlated, and each has its own scale and mean."""
        draw, scale = seeded(name, count, 25), 1 + 0.5 * seeded(f"{name}.scale", 24)
        return ((draw[:, :-1] + draw[:, 1:] + 1) * scale).float()

    a, b = features("a", 3000), features("b", 300)
    values = {
        "fid": fidelity.fid(a, b),
        "fid.few": fidelity.fid(a[:10], b[:17]),
        "kid.all": fidelity.kid(a[:300], b, 1, 300),
        "kid.subsets": fidelity.kid(a, b, 7, 270),
        "is": fidelity.inception_score(a[:2995].double() @ seeded("classifier", 11, 24).T),
    }
    return {name: torch.tensor(value, dtype=torch.float64) for name, value in values.items()}


def philox_word(counter: int) -> int:
    """The first of Philox 4x32-10, with a key of 0."""
    a, b, c, d = counter, 0, 0, 0
    for step in range(10):
        (high0, low0), (high1, low1) = divmod(0xD2511F53 * a, 2**32), divmod(0xCD9E8D57 * c, 2**32)
        key0, key1 = step * 0x9E3779B9 % 2**32, step * 0xBB67AE85 % 2**32
        a, b, c, d = high1 ^ b ^ key0, low1, high0 ^ d ^ key1, low0
    return a


def pyramid(x: Tensor) -> list[Tensor]:
    def blur(x: Tensor) -> Tensor:
        taps = torch.tensor([1, 4, 6, 4, 1], dtype=x.dtype) / 16
        kernel = taps.outer(taps).expand(3, 1, 5, 5)
        return functional.conv2d(functional.pad(x, (2, 2, 2, 2), "reflect"), kernel, groups=3)

    coarse = blur(x)[..., ::2, ::2]
    if coarse.shape[-1] < 16:
        return [x]
    spread = torch.zeros_like(x)
    spread[..., ::2, ::2] = coarse
    return [x - 4 * blur(spread), *pyramid(coarse)]


def swd(a: Tensor, b: Tensor) -> Tensor:
    """For sets of equal counts."""
    length = 3 * PATCH * PATCH
    signs = [2.0 * (philox_word(i) % 2) - 1 for i in range(DIRECTIONS * length)]
    directions = torch.tensor(signs).double().view(DIRECTIONS, length) / length**0.5

    def sorted_projections(level: Tensor) -> Tensor:
        side, patches = level.shape[-1], []
        for i in range(4 * side):
            x, y = (int((0.5 + i / p) % 1 * (side - PATCH + 1)) for p in (PLASTIC, PLASTIC**2))
            patches.append(level[..., y : y + PATCH, x : x + PATCH].permute(0, 2, 3, 1).flatten(1))
        return (torch.cat(patches) @ directions.T).sort(0).values

    levels = (map(sorted_projections, pyramid(x.double() - 127.5)) for x in (a, b))
    ratios = [(p - q).abs().sum() / (p.abs() + q.abs()).sum() for p, q in zip(*levels, strict=True)]
    return 200 * torch.stack(ratios).mean()


def swd_results() -> State:
    return {
        f"swd.{size}": swd(images("a", count, size), images("b", count, size, 0.75))
        for size, count in ((16, 20), (32, 10), (75, 4), (256, 1))
    }


def write_state_dicts(folder: Path) -> None:
    """Views with offsets and strides, a shared storage, and each dtype that is read."""
    base = seeded("base", 4, 3, 5).float()
    state = OrderedDict(
        whole=base,
        permuted=base.permute(2, 0, 1),
        sliced=base[1:, 1, ::2],
        parameter=torch.nn.Parameter(seeded("parameter", 300).half()),
        wide=seeded("wide", 2),
        brain=base[0].bfloat16(),
        count=torch.tensor(-7),
        bytes=images("bytes", 1, 2),
        empty=torch.zeros(0, 3),
    )
    torch.save(state, folder / "state-zip.pth")
    torch.save(dict(state), folder / "state-protocol-4.pth", pickle_protocol=4)
    torch.save(state, folder / "state-legacy.pth", _use_new_zipfile_serialization=False)
    torch.save({"model": state, "epoch": 3}, folder / "nested.pth")
    dense = {k: v.detach().clone(memory_format=torch.contiguous_format) for k, v in state.items()}
    save_file(dense, folder / "state.safetensors")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=ROOT / "tests" / "metrics", metavar="DIR")
    folder = parser.parse_args().out
    folder.mkdir(exist_ok=True)
    save_file(network_results() | score_results() | swd_results(), folder / "expected.safetensors")
    write_state_dicts(folder)


if __name__ == "__main__":
    main()
