"""Runs a job as one soft body of a native build of Jolt; see jolt/peer.cpp."""

import ctypes
from pathlib import Path
from typing import Any

import numpy as np

from job import Floats, Job, play, read_job

LIBRARY = ctypes.CDLL(str(Path(__file__).resolve().parent / ".cache/jolt/peer.so"))
LIBRARY.create.restype = ctypes.c_void_p


def reals(*values: float) -> list[ctypes.c_float]:
    return [ctypes.c_float(value) for value in values]


def add_tethers(job: Job, world: Any) -> None:
    """Keeps each particle within its starting distance of the nearest pin, which suits what starts straight or flat."""
    positions = np.array(job["positions"])
    for particle, position in enumerate(positions):
        distances = np.linalg.norm(positions[job["pinned"]] - position, axis=1)
        if distances.min() > 0:
            LIBRARY.add_tether(world, job["pinned"][distances.argmin()], particle, *reals(distances.min()))


def build(job: Job) -> Any:
    world, pinned = ctypes.c_void_p(LIBRARY.create(*reals(*job["gravity"]))), set(job["pinned"])
    for particle, (position, mass) in enumerate(zip(job["positions"], job["masses"], strict=True)):
        LIBRARY.add_particle(world, *reals(*position, 0.0 if particle in pinned else 1 / mass))
    for ends in job["threads"]:
        LIBRARY.add_link(world, *ends, *reals(0.0))
    for ends in job["diagonals"]:
        LIBRARY.add_link(world, *ends, *reals(1 / job["shear_stiffness"]))
    if job["settings"].get("tethers"):
        add_tethers(job, world)
    if sphere := job["sphere"]:
        LIBRARY.add_sphere(world, *reals(*sphere["center"], sphere["radius"], sphere["friction"]))
    LIBRARY.start(world, int(job["settings"]["substeps"]), *reals(job["radius"], sphere["friction"] if sphere else 0.0))
    return world


def main() -> None:
    job = read_job()
    world, frame_time = build(job), ctypes.c_float(job["frame_time"])

    def positions() -> Floats:
        frame = np.empty((len(job["positions"]), 3), np.float32)
        LIBRARY.read_positions(world, ctypes.c_void_p(frame.ctypes.data))
        return frame.astype(np.float64)

    play(job, lambda: LIBRARY.step(world, frame_time), positions)


if __name__ == "__main__":
    main()
