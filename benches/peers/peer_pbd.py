"""Runs a job in PositionBasedDynamics, as particles and distance constraints."""

import itertools
from typing import Any

import numpy as np
import pypbd

from job import Job, Sphere, play, read_job

RIGID_BODY = 0  # The kind of collision object.


def add_sphere(model: Any, detection: Any, sphere: Sphere) -> None:
    # Contacts use the exact sphere. The body's mesh gives only its bounds, so a cube around it will do.
    corners = pypbd.VertexData()
    for corner in itertools.product((-sphere["radius"], sphere["radius"]), repeat=3):
        corners.addVertex(corner)
    mesh = pypbd.IndexedFaceMesh()
    mesh.initMesh(8, 18, 12)
    for a, b, c, d in ((0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)):
        mesh.addFace([a, b, c])
        mesh.addFace([a, c, d])
    mesh.buildNeighbors()
    body = model.addRigidBody(1.0, corners, mesh, sphere["center"], generateCollisionObject=False)
    body.setMass(0.0)
    body.setRestitutionCoeff(0.0)
    body.setFrictionCoeff(sphere["friction"])
    detection.addCollisionSphere(0, RIGID_BODY, corners, 0, 8, sphere["radius"], False, False)


def build(job: Job, model: Any, detection: Any) -> None:
    particles = model.getParticles()
    if sphere := job["sphere"]:
        cloth = model.addTriangleModel(job["positions"], np.ravel(job["triangles"]).tolist(), testMesh=True)
        cloth.setRestitutionCoeff(0.0)
        cloth.setFrictionCoeff(0.0)  # It is added to the sphere's.
        add_sphere(model, detection, sphere)
        detection.setTolerance(float(job["settings"]["margin"]))
    else:
        for position in job["positions"]:
            particles.addVertex(position)
    for particle, mass in enumerate(job["masses"]):
        particles.setMass(particle, mass)
    for particle in job["pinned"]:
        particles.setMass(particle, 0.0)
    for ends in job["diagonals"]:
        model.addDistanceConstraint_XPBD(*ends, job["shear_stiffness"])
    for ends in job["threads"]:
        model.addDistanceConstraint(*ends, 1.0)
    model.initConstraintGroups()  # Or the first step would do it, on the clock.


def main() -> None:
    job = read_job()
    simulation = pypbd.Simulation.getCurrent()
    simulation.initDefault()  # Its gravity is the scenes' own.
    model, stepper = simulation.getModel(), simulation.getTimeStep()
    build(job, model, stepper.getCollisionDetection())

    # Contacts are found and solved once a step, not once a substep.
    steps = int(job["settings"].get("steps", 1))
    pypbd.TimeManager.getCurrent().setTimeStepSize(job["frame_time"] / steps)
    stepper.setValueUInt(pypbd.TimeStepController.NUM_SUB_STEPS, int(job["settings"]["substeps"]) // steps)
    stepper.setValueUInt(pypbd.TimeStepController.MAX_ITERATIONS, 1)
    stepper.setValueUInt(pypbd.TimeStepController.MAX_ITERATIONS_V, 1)

    def step() -> None:
        for _ in range(steps):
            stepper.step(model)

    play(job, step, lambda: np.array(model.getParticles().getVertices()))


if __name__ == "__main__":
    main()
