"""Runs a job in MuJoCo, as flexes: ropes with edge constraints, and cloth as a woven elastic membrane."""

from typing import Any

import mujoco
import numpy as np
from numpy.typing import ArrayLike

from job import Floats, Job, play, read_job

SLIDES = "".join(f'<joint type="slide" axis="{axis}"/>' for axis in ("1 0 0", "0 1 0", "0 0 1"))
FATAL_WARNINGS = [
    getattr(mujoco.mjtWarning, f"mjWARN_{name}")
    for name in ("BADQPOS", "BADQVEL", "BADQACC", "CONTACTFULL", "CNSTRFULL")
]


def words(numbers: ArrayLike) -> str:
    return " ".join(map(str, np.ravel(numbers).tolist()))


def particle_xml(job: Job, particle: int) -> str:
    # A body of its own for each, since a flexcomp would give them all one mass.
    inertial = f'<inertial pos="0 0 0" mass="{job["masses"][particle]}" diaginertia="1e-9 1e-9 1e-9"/>'
    joints = "" if particle in job["pinned"] else SLIDES
    return f'<body name="p{particle}" pos="{words(job["positions"][particle])}">{inertial}{joints}</body>'


def flex_xml(job: Job, particles: range) -> str:
    settings = job["settings"]
    bodies = " ".join(f"p{particle}" for particle in particles)
    shared = f'name="flex" body="{bodies}" vertex="{words(np.zeros((len(particles), 3)))}"'
    if not job["triangles"]:
        links = [(i, i + 1) for i in range(len(particles) - 1)]
        hardness = settings["impedance"]
        return f"""
            <deformable><flex {shared} dim="1" element="{words(links)}">
                <contact contype="0" conaffinity="0" selfcollide="none"/>
            </flex></deformable>
            <equality><flex flex="flex" solref="{settings["timeconst"]} 1" solimp="{hardness} {hardness}"/></equality>
        """
    thickness = 2 * job["radius"]
    weave = np.array(job["positions"])[:, [0, 2]]  # The cloth starts level, with its threads along x and z.
    return f"""
        <deformable><flex {shared} dim="2" element="{words(job["triangles"])}" texcoord="{words(weave)}"
                          radius="{job["radius"]}">
            <elasticity elastic2d="stretch" thickness="{thickness}" poisson="0"
                        young="{float(settings["stiffness"]) / thickness}"
                        shear="{job["shear_stiffness"] / thickness}"/>
            <contact selfcollide="none"/>
        </flex></deformable>
    """


def model_xml(job: Job, particles: range) -> str:
    settings = job["settings"]
    ball = ""
    if sphere := job["sphere"]:
        # Its priority makes contacts take its friction and hardness. At the default hardness the cloth sinks in.
        ball = f"""<geom size="{sphere["radius"]}" pos="{words(sphere["center"])}" friction="{sphere["friction"]}"
                         priority="1" solref="{settings["timeconst"]} 1" solimp="0.99 0.99"/>"""
    kilobytes = len(particles) * (128 if job["triangles"] else 16)
    return f"""
        <mujoco>
            <size memory="{kilobytes}K"/>
            <option timestep="{job["frame_time"] / int(settings["substeps"])}" gravity="{words(job["gravity"])}"
                    integrator="discrete" solver="{settings["solver"]}" jacobian="sparse" tolerance="1e-6"/>
            <worldbody>{ball}{"".join(particle_xml(job, particle) for particle in particles)}</worldbody>
            {flex_xml(job, particles)}
        </mujoco>
    """


def main() -> None:
    job = read_job()
    substeps = int(job["settings"]["substeps"])
    # A model for each rope keeps each solve small and in the cache.
    count = len(job["positions"]) // job["pieces"]
    worlds: list[tuple[Any, Any]] = []
    for first in range(0, len(job["positions"]), count):
        model = mujoco.MjModel.from_xml_string(model_xml(job, range(first, first + count)))
        worlds.append((model, mujoco.MjData(model)))

    def step() -> None:
        for model, data in worlds:
            mujoco.mj_step(model, data, substeps)

    def positions() -> Floats:
        for model, data in worlds:
            # MuJoCo restarts a run that blows up, and drops contacts that do not fit, with only a warning.
            for kind in FATAL_WARNINGS:
                if data.warning[kind].number:
                    raise SystemExit(f"MuJoCo warned of {kind.name}")
            mujoco.mj_kinematics(model, data)
        return np.concatenate([data.xpos[1:] for _, data in worlds])

    play(job, step, positions)


if __name__ == "__main__":
    main()
