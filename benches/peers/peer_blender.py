"""Runs a job as one of Blender's cloths, which collides with itself and with a floor."""

from typing import Any

import bpy
import numpy as np

from job import Floats, Job, play, read_job

FLOOR_SIDE = 8.0
# Blender's frictions are percentages.
PERCENT = 100


def add_object(name: str, vertices: Any, faces: Any) -> Any:
    mesh = bpy.data.meshes.new(name)
    mesh.from_pydata(vertices, [], faces)
    added = bpy.data.objects.new(name, mesh)
    bpy.context.scene.collection.objects.link(added)
    return added


def add_floor(job: Job, friction: float) -> None:
    half = FLOOR_SIDE / 2
    floor = add_object("floor", [(-half, 0, -half), (-half, 0, half), (half, 0, half), (half, 0, -half)], [range(4)])
    floor.modifiers.new("collision", "COLLISION")
    floor.collision.thickness_outer = job["radius"]
    floor.collision.cloth_friction = PERCENT * friction


def add_cloth(job: Job) -> Any:
    # Each square is two triangles, which Blender would give a rigid diagonal.
    triangles = job["triangles"]
    squares = [[*first, second[2]] for first, second in zip(triangles[::2], triangles[1::2], strict=True)]
    cloth = add_object("cloth", job["positions"], squares)
    modifier = cloth.modifiers.new("cloth", "CLOTH")
    modifier.point_cache.frame_end = job["frames"] + 1
    material, contact = modifier.settings, modifier.collision_settings
    material.quality = int(job["settings"]["substeps"])
    # Its stiffnesses have no real unit, so the mass stays its own, and they are set for the stretch that they leave.
    material.tension_stiffness = material.compression_stiffness = job["settings"]["stiffness"]
    material.bending_model, material.bending_stiffness = "ANGULAR", 0.0
    material.air_damping = job["drag"]
    contact.collision_quality = int(job["settings"]["rounds"])
    contact.distance_min = contact.self_distance_min = job["radius"]
    contact.use_self_collision, contact.self_friction = True, PERCENT * (job["self_friction"] or 0.0)
    return cloth


def main() -> None:
    job = read_job()
    bpy.ops.wm.read_factory_settings(use_empty=True)
    scene = bpy.context.scene
    scene.render.fps, scene.gravity, scene.frame_end = round(1 / job["frame_time"]), job["gravity"], job["frames"] + 1
    scene.render.threads_mode, scene.render.threads = "FIXED", 1
    if job["floor_friction"] is not None:
        add_floor(job, job["floor_friction"])
    cloth = add_cloth(job)
    scene.frame_set(1)

    def positions() -> Floats:
        frame = np.empty(3 * len(job["positions"]), np.float32)
        cloth.evaluated_get(bpy.context.evaluated_depsgraph_get()).data.vertices.foreach_get("co", frame)
        return frame.astype(np.float64)

    play(job, lambda: scene.frame_set(scene.frame_current + 1), positions)


if __name__ == "__main__":
    main()
