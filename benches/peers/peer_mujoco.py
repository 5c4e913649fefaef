"""Runs a job in MuJoCo, as flexes: ropes with edge constraints, and cloth as a woven elastic membrane."""

from typing import Any

import mujoco
import numpy as np
from numpy.typing import ArrayLike

from job import Body, Floats, Job, play, read_job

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


def body_xml(job: Job, index: int) -> str:
    """With the bodies that are hinged to it. Each has the world's origin for its own."""
    body: Body = job["bodies"][index]
    hinge, settings = body["hinge"], job["settings"]
    joint = f'<joint pos="{words(hinge["point"])}" axis="{words(hinge["axis"])}"/>' if hinge else "<freejoint/>"
    # Only what has a hinge touches the rope, and only what has none touches the floor.
    contact = f"""contype="{1 if hinge else 2}" conaffinity="0" friction="{body["friction"]}" priority="1"
                  solref="{settings["contact_timeconst"]} 1" solimp="{words([settings["impedance"]] * 2)}" """
    geoms = ""
    for shape in body["shapes"]:
        form = f'type="cylinder" zaxis="{words(shape["axis"])}"' if shape["axis"] else 'type="box"'
        place = f'pos="{words(shape["center"])}" size="{words(shape["half_size"])}"'
        geoms += f'<geom {form} {place} density="{body["density"]}" {contact}/>'
    return f'<body name="b{index}">{joint}{geoms}{bodies_xml(job, index)}</body>'


def bodies_xml(job: Job, parent: int | None) -> str:
    parents = [body["hinge"]["to"] if body["hinge"] else None for body in job["bodies"]]
    return "".join(body_xml(job, index) for index, own in enumerate(parents) if own == parent)


def holders(job: Job) -> dict[int, int]:
    return {body["holds"]: index for index, body in enumerate(job["bodies"]) if body["holds"] is not None}


def flex_xml(job: Job, particles: range) -> str:
    settings = job["settings"]
    held = holders(job)
    bodies = " ".join(f"b{held[particle]}" if particle in held else f"p{particle}" for particle in particles)
    vertices = [job["positions"][particle] if particle in held else [0, 0, 0] for particle in particles]
    shared = f'name="flex" body="{bodies}" vertex="{words(vertices)}"'
    if not job["triangles"]:
        links = [(i, i + 1) for i in range(len(particles) - 1)]
        hardness = settings["impedance"]
        return f"""
            <deformable><flex {shared} dim="1" element="{words(links)}" radius="{job["radius"]}">
                <contact contype="0" conaffinity="{int(bool(job["bodies"]))}" selfcollide="none"/>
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
    solids = ""
    if sphere := job["sphere"]:
        # Its priority makes contacts take its friction and hardness. At the default hardness the cloth sinks in.
        solids = f"""<geom size="{sphere["radius"]}" pos="{words(sphere["center"])}" friction="{sphere["friction"]}"
                         priority="1" solref="{settings["timeconst"]} 1" solimp="0.99 0.99"/>"""
    if job["bodies"]:
        solids += '<geom type="plane" size="9 9 1" zaxis="0 1 0" contype="0" conaffinity="2"/>' + bodies_xml(job, None)
    free = "".join(particle_xml(job, particle) for particle in particles if particle not in holders(job))
    kilobytes = len(particles) * (128 if job["triangles"] or job["bodies"] else 16)
    return f"""
        <mujoco>
            <size memory="{kilobytes}K"/>
            <option timestep="{job["frame_time"] / int(settings["substeps"])}" gravity="{words(job["gravity"])}"
                    integrator="discrete" solver="{settings["solver"]}" jacobian="sparse" tolerance="1e-6"/>
            <worldbody>{solids}{free}</worldbody>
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
            mujoco.mj_flex(model, data)
        return np.concatenate([data.flexvert_xpos for _, data in worlds])

    play(job, step, positions)


if __name__ == "__main__":
    main()
