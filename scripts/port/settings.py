"""The options that a case records in its metadata, with the format's defaults."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, fields
from typing import Self

FORMAT = "nicegan-1"
SITES = ("c1", "c2", "cs")
POLICIES = ("color", "translation", "cutout")
SIZES = {"biggan": (32, 64), "omnigan": (32, 64), "stylegan2": (32, 64, 128, 256)}
Z_CHUNKS = 5  # at 64x64: one for G's first layer, and one for each block
CHOICES = {
    "step": ("d", "g", "iteration", "r1", "path"),
    "model": tuple(SIZES),
    "init": ("n02", "ortho"),
    "augment": ("none", "da", "ada", "ada-linear"),
    "reg": ("none", "an", "nice"),
    "reduction": ("mean", "sum"),
    "activation": ("relu", "softplus"),
}
COUNTS = (
    *("width", "classes", "latent_dim", "embed_dim", "mapping_layers", "std_group"),
    *("d_steps", "accumulate", "r1_every", "path_every", "ada_images"),
)


def require(condition: bool, complaint: str) -> None:
    if not condition:
        raise ValueError(complaint)


@dataclass(frozen=True)
class Settings:
    step: str
    model: str = "biggan"
    size: int = 32
    width: int = 256
    classes: int = 10
    latent_dim: int = 128
    activation: str = "relu"  # in D only
    embed_dim: int = 128
    attention: int = 0  # the side of the maps that get it
    init: str = "n02"
    sn_eps: float = 1e-8
    mapping_layers: int = 8
    channel_base: int = 32768
    std_group: int = 4
    mixing: float = 0.9

    reg: str = "nice"
    noise_blocks: str = "1-4"
    noise_sites: str = "c1,c2,cs"
    reduction: str = "mean"
    dgamma: float = 10.0
    dbeta: float = 0.001
    eta: float = 0.5
    beta_max: float = 1.0

    lr_d: float = 2e-4
    lr_g: float = 2e-4
    d_steps: int = 4
    accumulate: int = 1
    adam_beta2: float = 0.999
    adam_eps: float = 1e-8
    weight_decay_d: float = 0.0
    weight_decay_g: float = 0.0
    ema_decay: float = 0.9999
    ema_start: int = 1000
    ema_ramp: float = 0.0
    ema_half_life: float = 0.0  # in images
    ema_rampup: float = 0.0

    r1: float = 0.0
    r1_every: int = 16
    path_length: float = 0.0
    path_every: int = 4
    lecam: float = 0.0
    lecam_decay: float = 0.9
    lecam_start: int = 1000

    augment: str = "none"
    da_policy: str = ",".join(POLICIES)
    ada_p: float = 0.0  # where a run begins
    ada_target: float = 0.6
    ada_images: int = 500000
    ada_horizon: int = 0

    def __post_init__(self) -> None:
        for name, choices in CHOICES.items():
            if getattr(self, name) not in choices:
                raise ValueError(f"{name} must be one of: {', '.join(choices)}")
        for name in COUNTS:
            require(getattr(self, name) > 0, f"{name.replace('_', '-')} must be positive")
        require(self.size in SIZES[self.model], f"{self.model}'s sizes are {SIZES[self.model]}")
        blocks, last = self.noisy_blocks, self.d_blocks
        within = self.reg == "none" or 1 <= blocks.start < blocks.stop <= last + 1
        require(within, f"noise-blocks must be A or A-B, within 1-{last}")
        for name, known in (("noise_sites", SITES), ("da_policy", POLICIES)):
            given = set(getattr(self, name).split(","))
            require(given <= set(known), f"{name.replace('_', '-')} must be among {known}")
        require(self.augment != "ada-linear" or self.ada_horizon > 0, "ada-horizon is not set")
        require(self.step != "r1" or self.r1 > 0, "an r1 step needs a positive r1")
        require(self.step != "path" or self.path_length > 0, "a path step needs a path-length")
        if self.model == "stylegan2":
            require(self.channel_base >= self.size, "channel-base must be at least the size")
            return
        require(self.path_length == 0, "path-length needs stylegan2")
        require(self.attention in (0, 8, 16, 32, 64), "attention must be 0, 8, 16, 32 or 64")
        if self.size == 64:
            require(self.width % 16 == 0, "at size 64 the width must be a multiple of 16")
            require(self.latent_dim >= Z_CHUNKS, f"at size 64 z is cut into {Z_CHUNKS}")
        else:
            require(self.attention == 0, "attention needs size 64")

    @property
    def g_widths(self) -> list[int]:
        """BigGAN's channels after G's first layer and after each block."""
        return [self.width // n for n in ((1, 1, 2, 4, 8) if self.size == 64 else (1, 1, 1, 1))]

    @property
    def d_widths(self) -> list[int]:
        """BigGAN's channels after each of D's blocks."""
        return [self.width // n for n in ((16, 8, 4, 2, 1) if self.size == 64 else (1, 1, 1, 1))]

    @property
    def d_pools(self) -> int:
        """So many of D's blocks, from the first on, halve the side."""
        if self.model == "stylegan2":
            return self.size.bit_length() - 3  # down to 4x4
        return 4 if self.size == 64 else 2

    @property
    def d_blocks(self) -> int:
        return self.d_pools if self.model == "stylegan2" else len(self.d_widths)

    def has_skip_conv(self, block: int) -> bool:
        """Only blocks 3 and 4 of BigGAN's D at 32x32 keep their input's shape."""
        return block <= self.d_pools or self.size == 64

    @property
    def has_ada(self) -> bool:
        return self.augment.startswith("ada")

    @property
    def noisy_blocks(self) -> range:
        first, _, last = self.noise_blocks.partition("-")
        return range(int(first), int(last or first) + 1)

    @property
    def branches(self) -> int:
        return 2 if self.reg == "nice" else 1

    @classmethod
    def from_metadata(cls, metadata: Mapping[str, str]) -> Self:
        if metadata.get("format") != FORMAT:
            raise ValueError(f"the metadata's format is not {FORMAT}")
        given = {key.replace("-", "_"): text for key, text in metadata.items()}
        defaults = {**asdict(cls("d")), "step": ""}
        return cls(
            **{name: type(value)(given.get(name, value)) for name, value in defaults.items()}
        )

    @classmethod
    def from_options(cls, options: Mapping[str, object]) -> Self:
        """Values of any type, under their option names."""
        return cls.from_metadata({"format": FORMAT} | {k: str(v) for k, v in options.items()})

    def metadata(self) -> dict[str, str]:
        """Leaves defaults out, so that a reader's own defaults are put to the test."""
        return {"format": FORMAT} | {
            field.name.replace("_", "-"): str(getattr(self, field.name))
            for field in fields(self)
            if getattr(self, field.name) != field.default
        }
