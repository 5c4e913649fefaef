"""Runs inside Blender: does what docs/exports.md tells a user to, and writes where each vertex then is."""

import json
import sys
from pathlib import Path

import bpy

stem, samples = sys.argv[sys.argv.index("--") + 1 :]
bpy.ops.wm.obj_import(filepath=f"{stem}.obj")
(imported,) = bpy.context.selected_objects
cache = imported.modifiers.new("motion", "MESH_CACHE")
cache.cache_format, cache.filepath = "PC2", f"{stem}.pc2"

frames = []
for frame in range(int(samples)):
    bpy.context.scene.frame_set(frame)
    moved = imported.evaluated_get(bpy.context.evaluated_depsgraph_get())
    frames.append([list(moved.matrix_world @ vertex.co) for vertex in moved.data.vertices])
Path(f"{stem}.json").write_text(json.dumps(frames))
