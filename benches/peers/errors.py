"""Measures every solver's error, from its positions alone."""

from dataclasses import dataclass

import numpy as np

from job import Floats, Model

# Length alone can pass a wrong rope. These are where accurate solvers put the tips at 1 s, in metres.
HEAVY_ROPE_TIP = (8.84, -4.69, 0.0)
LONG_ROPE_DEPTH = 4.91
TIP_TOLERANCE = 0.1  # As far as a stretch of 1% would move it.
SPHERE_TOLERANCE = 0.02


@dataclass
class Errors:
    """Stretches are fractions of the length at rest, and distances are in metres."""

    length: float | None = None
    tip: float | None = None
    tip_position: list[float] | None = None
    largest_mean_stretch: float | None = None
    final_mean_stretch: float | None = None
    worst_stretch: float | None = None
    inside_sphere: float | None = None
    wrong_motion: str | None = None


def measure(scene: str, model: Model, frames: Floats) -> Errors:
    """`frames` holds the positions after each frame, without the start."""
    first, second = np.array(model["threads"]).T

    def lengths(positions: Floats) -> Floats:
        return np.asarray(np.linalg.norm(positions[first] - positions[second], axis=1))

    rest = lengths(np.array(model["positions"]))
    now = np.array([lengths(frame) for frame in frames])
    errors = Errors()
    if model["triangles"]:
        stretch = np.abs(now / rest - 1)
        errors.largest_mean_stretch = float(stretch.mean(axis=1).max())
        errors.final_mean_stretch = float(stretch[-1].mean())
        errors.worst_stretch = float(stretch.max())
    else:
        ropes = now.reshape(len(frames), model["pieces"], -1).sum(axis=2)
        errors.length = float(np.abs(ropes / rest.reshape(model["pieces"], -1).sum(axis=1) - 1).max())

    one_second = round(1 / model["frame_time"])
    if scene in ("heavy-rope", "long-rope") and len(frames) >= one_second:
        tip = frames[one_second - 1, -1]
        errors.tip_position = tip.tolist()
        errors.tip = float(np.linalg.norm(tip - HEAVY_ROPE_TIP if scene == "heavy-rope" else tip[1] + LONG_ROPE_DEPTH))
        if errors.tip > TIP_TOLERANCE:
            errors.wrong_motion = f"tip at ({tip[0]:.2f}, {tip[1]:.2f})"

    if sphere := model["sphere"]:
        nearest = float(np.linalg.norm(frames - sphere["center"], axis=2).min())
        errors.inside_sphere = max(0.0, sphere["radius"] - nearest)
        if errors.inside_sphere > SPHERE_TOLERANCE:
            errors.wrong_motion = "sinks into the sphere"
    return errors
