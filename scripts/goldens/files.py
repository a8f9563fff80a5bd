"""Trims results to the size budget, and writes files whose bytes are reproducible."""

import json
import re

from safetensors.torch import save

from port.case import Case

# Feature maps and images would outweigh the rest, so each network's are kept in one case only.
# Whatever is wrong in one that is left out still shows in the features and the scores.
# The variants keep their total gradients; the largest lose Adam's results.
MAPS = r"out\.(\w+\.)*(fake|augmented)|out\.[GD]\.(block|linear).*|.*noise_const"
TERMS = r"grad\.(adversarial|consistency)\..*"
MOMENTS = r"new\.adam\..*\.[mv]"
WEIGHTS = r"new\.[GD]\..*\.(weight|bias)"
LEFT_OUT = {
    "step-.-biggan64": f"{MAPS}|{TERMS}|{MOMENTS}|{WEIGHTS}",
    "step-d-stylegan2": r"out\.(fake|G\.block\.[34]|D\.block\.[12]\..)",
    "step-.*-(omnigan|accumulate|stylegan2).*": f"{MAPS}|{TERMS}",
    r"run-\D.*": f"{MAPS}|{MOMENTS}",
    "step-d-nice": r"out\.(fake|(sigma\.)?G\..*)",
    "step-g-nice": r"out\.(G\.block\.3|(sigma\.)?D\..*)",
    "step-.*": r"out\.(fake|[GD]\..*|sigma\..*)",
    "run-.*": r"out\.\w+\.fake",
}


def trimmed(name: str, results: Case) -> Case:
    pattern = next((p for names, p in LEFT_OUT.items() if re.fullmatch(names, name)), "")
    kept = {key: t for key, t in results.tensors.items() if not re.fullmatch(pattern, key)}
    return Case(results.metadata | {"order": ",".join(kept)}, kept)


def encoded(case: Case) -> bytes:
    """The library writes metadata in a random order, so its header is written again, sorted."""
    raw = save({name: t.contiguous() for name, t in case.tensors.items()}, case.metadata)
    end = 8 + int.from_bytes(raw[:8], "little")
    header = json.dumps(json.loads(raw[8:end]), sort_keys=True, separators=(",", ":")).encode()
    header += b" " * (-len(header) % 8)
    return len(header).to_bytes(8, "little") + header + raw[end:]
