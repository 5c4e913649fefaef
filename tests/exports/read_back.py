"""Reads each export with its own ecosystem's reader, and holds it against the CSV.

Usage: read_back.py TAUTLINE [BLENDER]
"""

import json
import subprocess
import sys
import tempfile
import tomllib
import xml.etree.ElementTree as ET
from pathlib import Path

import jsonschema
import numpy as np
from pxr import Usd, UsdGeom
from vtkmodules.util.numpy_support import vtk_to_numpy
from vtkmodules.vtkIOGeometry import vtkOBJReader
from vtkmodules.vtkIOXML import vtkXMLPolyDataReader

HERE = Path(__file__).resolve().parent
# It must survive XML and a path.
NAME = "a & 'b' <ü>"
LOOSE, ROPE, CLOTH = slice(0, 3), slice(3, 9), slice(9, 44)
EVERY, FPS = 2, 30


def tautline(*arguments):
    return subprocess.run([sys.argv[1], *map(str, arguments)], check=True, capture_output=True, text=True)


def same(got, expected, within=0.0):
    np.testing.assert_allclose(np.array(got), expected, rtol=0, atol=within)


def read_vtk(reader, path):
    reader.SetFileName(str(path))
    reader.Update()
    return reader.GetOutput()


def check_arrays(folder, positions):
    same(np.load(folder / f"{NAME}.npy"), positions)
    layout = [("magic", "S12"), ("version", "<i4"), ("points", "<i4"), ("start", "<f4"), ("rate", "<f4"), ("n", "<i4")]
    header = np.fromfile(folder / f"{NAME}.pc2", np.dtype(layout), count=1)[0]
    assert tuple(header) == (b"POINTCACHE2", 1, positions.shape[1], 0, 1, EVERY * (len(positions) - 1) + 1), header
    cached = np.fromfile(folder / f"{NAME}.pc2", "<f4", offset=32).reshape(-1, *positions.shape[1:])
    same(cached[::EVERY], positions, 1e-6)
    same(vtk_to_numpy(read_vtk(vtkOBJReader(), folder / f"{NAME}.obj").GetPoints().GetData()), positions[-1], 1e-6)


def check_paraview(folder, table, links):
    listed = ET.parse(folder / f"{NAME}.pvd").findall("Collection/DataSet")
    same([float(entry.get("timestep")) for entry in listed], table[:, 0, 1])
    frames = [read_vtk(vtkXMLPolyDataReader(), folder / entry.get("file")) for entry in listed]
    frames.append(read_vtk(vtkXMLPolyDataReader(), folder / f"{NAME}.vtp"))
    for frame, rows in zip(frames, [*table, table[-1]], strict=True):
        same(vtk_to_numpy(frame.GetPoints().GetData()), rows[:, 3:6])
        same(vtk_to_numpy(frame.GetPointData().GetArray("velocity")), rows[:, 6:9])
        own = links[links[:, 0] == rows[0, 0]]
        same(vtk_to_numpy(frame.GetLines().GetConnectivityArray()).reshape(-1, 2), own[:, 2:4])
        of_cells = vtk_to_numpy(frame.GetCellData().GetArray("tension"))
        same(of_cells[frame.GetNumberOfVerts() :][: len(own)], own[:, 4])
    assert frames[0].GetNumberOfPolys() == 48 > frames[-1].GetNumberOfPolys()
    assert frames[0].GetNumberOfLines() == 6 > frames[-1].GetNumberOfLines()
    assert vtk_to_numpy(frames[4].GetPointData().GetArray("tension"))[CLOTH].max() > 0.1
    return frames[:-1]


def check_extent(part, time):
    low, high = np.array(part.GetExtentAttr().Get(time))
    least_low, least_high = np.array(UsdGeom.Boundable.ComputeExtentFromPlugins(part, time))
    spare = np.array([least_low - low, high - least_high])
    assert spare.min() > -1e-6 and spare.max() < max(part.GetWidthsAttr().Get(time)), spare


def check_usd(folder, table, frames):
    stage = Usd.Stage.Open(str(folder / f"{NAME}.usda"))
    assert (UsdGeom.GetStageUpAxis(stage), UsdGeom.GetStageMetersPerUnit(stage)) == ("Y", 1)
    assert (stage.GetTimeCodesPerSecond(), stage.GetEndTimeCode()) == (FPS, table[-1, 0, 0])
    points, spring, rope, cloth = stage.GetDefaultPrim().GetChildren()
    points, cloth = UsdGeom.Points(points), UsdGeom.Mesh(cloth)
    for rows, frame in zip(table, frames, strict=True):
        time, positions = rows[0, 0], rows[:, 3:6]
        same(points.GetPointsAttr().Get(time), positions[LOOSE], 1e-6)
        check_extent(points, time)
        same(cloth.GetPointsAttr().Get(time), positions[CLOTH], 1e-6)
        same(cloth.GetVelocitiesAttr().Get(time), rows[CLOTH, 6:9], 1e-5)
        corners = vtk_to_numpy(frame.GetPolys().GetConnectivityArray())
        same(cloth.GetFaceVertexIndicesAttr().Get(time), corners - CLOTH.start)
        same(cloth.GetFaceVertexCountsAttr().Get(time), np.full(len(corners) // 3, 3))
        segments = []
        for curves in map(UsdGeom.BasisCurves, (spring, rope)):
            counts, along = curves.GetCurveVertexCountsAttr().Get(time), np.array(curves.GetPointsAttr().Get(time))
            assert sum(counts) == len(along)
            check_extent(curves, time)
            for curve in np.split(along, np.cumsum(counts)[:-1]):
                segments += zip(curve[:-1], curve[1:], strict=True)
        same(segments, positions[vtk_to_numpy(frame.GetLines().GetConnectivityArray()).reshape(-1, 2)], 1e-6)


def check_blender(folder, positions):
    frames = EVERY * (len(positions) - 1) + 1
    script = [sys.argv[2], "--background", "--factory-startup", "--python-exit-code", "1", "--python"]
    subprocess.run([*script, HERE / "in_blender.py", "--", folder / NAME, str(frames)], check=True)
    seen = np.array(json.loads((folder / f"{NAME}.json").read_text()))
    # Blender's z is up.
    same(seen[::EVERY], positions[..., [0, 2, 1]] * [1, -1, 1], 1e-5)


def check_schema():
    schema = json.loads(tautline("schema").stdout)
    jsonschema.Draft7Validator.check_schema(schema)
    validator = jsonschema.Draft7Validator(schema)
    for path in [HERE / "scene.toml", *(HERE.parent.parent / "scenes").glob("*.toml")]:
        validator.validate(tomllib.loads(path.read_text(encoding="utf-8")))
    validator.validate({"run": {"integrator": "Symplectic_Euler"}, "rope": [{"color": "#ffb03b", "radius": 1}]})
    for wrong in [{"run": {"durtion": 1}}, {"run": {"integrator": "rk5"}}, {"world": {"gravity": [0, 1]}}]:
        assert not validator.is_valid(wrong), wrong


def main():
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        endings = ("csv", "npy", "obj", "pc2", "vtp", "pvd", "usda")
        outputs = [f"--out={folder / NAME}.{ending}" for ending in endings]
        flags = ["--backend=cpu", f"--every={EVERY}", f"--links={folder / 'links.csv'}"]
        assert ".pc2 cannot hold a tear" in tautline("run", HERE / "scene.toml", *flags, *outputs).stderr
        table = np.loadtxt(folder / f"{NAME}.csv", delimiter=",", skiprows=1).reshape(-1, CLOTH.stop, 9)
        check_arrays(folder, table[..., 3:6])
        frames = check_paraview(folder, table, np.loadtxt(folder / "links.csv", delimiter=",", skiprows=1))
        check_usd(folder, table, frames)
        if len(sys.argv) > 2:
            check_blender(folder, table[..., 3:6])
    check_schema()
    print("every export reads back, and the schema fits every scene")


main()
