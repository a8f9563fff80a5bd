"""torch-fidelity, which the metrics are checked against, with weights that need no download."""

# mypy: disable-error-code="import-not-found, import-untyped"
import tempfile
from pathlib import Path
from unittest import mock

import numpy as np
import torch
import torch_fidelity.feature_extractor_inceptionv3 as inception
from torch import Tensor, nn
from torch_fidelity.metric_fid import fid_features_to_statistics, fid_statistics_to_metric
from torch_fidelity.metric_isc import isc_features_to_metric
from torch_fidelity.metric_kid import kid_features_to_metric

DIMS = (64, 192, 768, 2048)
State = dict[str, Tensor]


def seeded(name: str, *shape: int) -> Tensor:
    """Uniform in [-1, 1), as tests/metrics_support.c draws it: SplitMix64 from a name's FNV-1a."""
    seed = 0xCBF29CE484222325
    for byte in name.encode():
        seed = (seed ^ byte) * 0x100000001B3 % 2**64
    steps = np.arange(1, int(np.prod(shape)) + 1, dtype=np.uint64)
    bits = np.uint64(seed) + steps * np.uint64(0x9E3779B97F4A7C15)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        bits = (bits ^ (bits >> np.uint64(shift))) * np.uint64(factor)
    bits ^= bits >> np.uint64(31)
    return torch.from_numpy((bits >> np.uint64(11)) * 2.0**-52 - 1).reshape(shape)


def seeded_tensor(name: str, like: Tensor) -> Tensor:
    """The variances are small enough for the norm's epsilon to matter."""
    if like.ndim == 0:
        return like
    draw = seeded(name, *like.shape)
    if like.ndim > 1:
        return (draw * (6 / like[0].numel()) ** 0.5).float()
    centre, reach = {"weight": (0.1, 0.025), "running_var": (0.01, 0.005)}.get(
        name.rpartition(".")[2], (0, 0.1)
    )
    return (centre + reach * draw).float()


def seeded_network(*layers: str) -> nn.Module:
    """Gives a tuple with the features of each named layer."""
    kind = inception.FeatureExtractorInceptionV3
    with tempfile.TemporaryDirectory() as folder, mock.patch.object(kind, "load_state_dict"):
        torch.save({}, Path(folder) / "nothing")
        network: nn.Module = kind("inception", list(layers), str(Path(folder) / "nothing"))
    network.load_state_dict({k: seeded_tensor(k, v) for k, v in network.state_dict().items()})
    return network


def resized_as_pytorch_fid(network: nn.Module, images: Tensor) -> tuple[Tensor, ...]:
    def resize(x: Tensor, size: tuple[int, int], align_corners: bool) -> Tensor:
        x = nn.functional.interpolate(x, size, mode="bilinear", align_corners=align_corners)
        return (2 * x / 255 - 1) * 128 + 128  # the network takes the 128s away again

    with mock.patch.object(inception, "interpolate_bilinear_2d_like_tensorflow1x", resize):
        return network(images)


def fid(a: Tensor, b: Tensor) -> list[float]:
    statistics = (fid_features_to_statistics(features.double()) for features in (a, b))
    return list(fid_statistics_to_metric(*statistics, False).values())


def kid(a: Tensor, b: Tensor, subsets: int, size: int) -> list[float]:
    """The mean and the spread."""
    options = {"kid_subsets": subsets, "kid_subset_size": size, "verbose": False}
    return list(kid_features_to_metric(a.double(), b.double(), **options).values())


def inception_score(logits: Tensor) -> list[float]:
    """The mean and the spread."""
    return list(isc_features_to_metric(logits).values())
