"""Runs each chosen solver on each chosen scene, one at a time. `run` checks the arguments and starts this."""

import argparse
import json
import platform
import re
import statistics
import sys
import tempfile
from dataclasses import asdict
from pathlib import Path

from errors import measure
from job import Model
from report import Result, markdown
from scenes import load
from settings import SETTINGS
from solvers import SolverError, call, run_peer, run_tautline, tautline_positions, version

# A machine's speed drifts, so the solvers take turns.
TURNS = 3


def cpu_name() -> str:
    if platform.system() == "Darwin":
        return call(["sysctl", "-n", "machdep.cpu.brand_string"])
    info = Path("/proc/cpuinfo")
    name = re.search(r"^model name\s*: (.+)$", info.read_text(), re.MULTILINE) if info.exists() else None
    return name[1] if name else platform.machine()


def take_turn(result: Result, model: Model, tautline: Path, folder: Path) -> None:
    """Adds some runs to a result."""
    scene, solver = result.scene, result.solver
    print(f"Running {solver} on {scene}", file=sys.stderr)
    try:
        if solver == "tautline":
            frames, seconds, result.settings = run_tautline(tautline, scene, model, folder)
        else:
            result.settings = SETTINGS[solver][scene]
            frames, seconds = run_peer(solver, model, result.settings, folder)
    except SolverError as error:
        result.failure, result.ms_per_frame = str(error), None
        return
    if not result.runs_ms_per_frame:
        result.errors = measure(scene, model, frames)
    result.runs_ms_per_frame += [1000 * run / model["frames"] for run in seconds]
    result.ms_per_frame = statistics.median(result.runs_ms_per_frame)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scenes", nargs="+", required=True)
    parser.add_argument("--solvers", nargs="+", required=True)
    parser.add_argument("--tautline", type=Path, required=True)
    parser.add_argument("--duration", type=float)
    parser.add_argument("--json", type=Path)
    arguments = parser.parse_args()
    tautline = arguments.tautline.resolve()

    cpu = cpu_name()
    versions = {solver: version(solver, tautline) for solver in arguments.solvers}
    results = []
    for scene in arguments.scenes:
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            model = load(scene, tautline_positions(tautline, scene, 0, folder)[0], arguments.duration)
            own = [Result(scene, it) for it in arguments.solvers if it == "tautline" or scene in SETTINGS[it]]
            for result in own * TURNS:
                if not result.failure:
                    take_turn(result, model, tautline, folder)
            results += own

    print(markdown(cpu, versions, results))
    if arguments.json:
        record = {"cpu": cpu, "versions": versions, "results": [asdict(result) for result in results]}
        arguments.json.write_text(json.dumps(record, indent=2) + "\n")
    return int(any(result.failure for result in results))


if __name__ == "__main__":
    try:
        sys.exit(main())
    except SolverError as error:
        sys.exit(f"error: {error}")
