"""What moves between steps: their order, ADA's p and the average's decay."""

from .settings import Settings

ADA_INTERVAL = 4  # iterations
TRAINS = {"d": "D", "r1": "D", "g": "G", "path": "G"}  # the network of each kind of step


def schedule(settings: Settings, iteration: int = 0) -> list[tuple[str, str]]:
    """The scope and the kind of each step. A lone step has no scope."""
    if settings.step != "iteration":
        return [("", settings.step)]
    d, g = [(f"d{i + 1}", "d") for i in range(settings.d_steps)], [("g", "g")]
    if settings.r1 > 0 and iteration % settings.r1_every == 0:
        d.append(("r1", "r1"))
    if settings.path_length > 0 and iteration % settings.path_every == 0:
        g.append(("path", "path"))
    return g + d if settings.model == "stylegan2" else d + g


def next_ada(
    p: float, signs: float, reals: int, iteration: int, settings: Settings
) -> tuple[float, float]:
    """p and the sum of signs after an iteration of `reals` images, whose signs are in the sum."""
    due = (iteration + 1) % ADA_INTERVAL == 0
    if settings.augment == "ada-linear":
        ramp = min(1, (iteration + 1) / settings.ada_horizon)
        return (settings.ada_target * ramp if due else p), 0.0
    if not due:
        return p, signs
    images = ADA_INTERVAL * reals
    excess = signs / images - settings.ada_target
    direction = (excess > 0) - (excess < 0)
    return max(0.0, p + direction * images / settings.ada_images), 0.0


def average_decay(t: int, reals: int, settings: Settings) -> float:
    """The averaged generator's, after t earlier iterations of `reals` images each."""
    decay = settings.ema_decay
    if settings.ema_half_life > 0:
        half_life = settings.ema_half_life
        if settings.ema_rampup > 0:
            half_life = min(half_life, settings.ema_rampup * t * reals)
        decay = 0.5 ** (reals / max(half_life, 1e-8))
    if settings.ema_ramp > 0:
        decay = min(decay, t / (t + settings.ema_ramp))
    return decay if t >= settings.ema_start else 0.0
