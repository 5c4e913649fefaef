"""Verifying, grading, drawing, the command and the examples."""

import json
import re
import runpy
import signal
import subprocess
import sys
import sysconfig
from pathlib import Path

import numpy as np
import pytest
import tautline

ROOT = Path(__file__).parents[3]
COMMAND = Path(sysconfig.get_path("scripts"), "tautline")


def brief(name):
    scene = tautline.load(name)
    scene["run"]["duration"] = 0.3
    return scene


def test_the_package_is_the_installed_one():
    assert Path(tautline.__file__).is_relative_to(sys.prefix)


def test_verify_passes_a_right_backend_and_finds_a_wrong_kernel(tmp_path):
    report = tautline.verify(brief("heavy-rope"), "cpu")
    assert report and len(report.checks) > 2 and str(report).endswith("passes")
    (tmp_path / "slack.wgsl").write_text("fn spring_force(spring: Spring) -> vec3f { return vec3f(0.0); }")
    report = tautline.verify(brief("rope-sphere"), kernel=tmp_path / "slack.wgsl")
    assert not report and report.backend == "gpu" and "stage `springs`" in report.text


def test_compare_takes_an_array_in_any_layout():
    scene, undamped = brief("assignment"), brief("assignment")
    undamped["world"]["drag"] = 0
    right = tautline.Simulation(scene).record()
    for same in (right, right.tolist(), np.asfortranarray(right), right[:, :, :2].astype(np.float32), right[::5]):
        assert tautline.compare(scene, same)
    assert "lacks the last frame" in tautline.compare(scene, right[:-1]).detail
    grade = tautline.compare(scene, tautline.Simulation(undamped).record())
    assert not grade and (grade.cause, grade.detail) == ("damping", "drag is left out")
    with pytest.raises(ValueError, match="particles"):
        tautline.compare(scene, right[:, 1:])


def test_a_picture_is_an_array_that_a_notebook_shows():
    sim = tautline.Simulation("rope-sphere")
    before = sim.picture(320, 180)
    sim.step(90)
    picture = sim.picture(320, 180)
    assert picture.shape == (180, 320, 3) and picture.dtype == np.uint8 and (picture != before).any()
    red, _, blue = picture[112, 160].tolist()
    assert blue > red + 40
    assert picture._repr_png_()[1:4] == sim._repr_png_()[1:4] == b"PNG"
    assert picture[::2, ::2].png()[16:24] == bytes([0, 0, 0, 160, 0, 0, 0, 90])
    assert picture.mean(axis=2)._repr_png_() is None


@pytest.mark.skipif(sys.platform != "linux", reason="other systems always have a display, and would open the window")
def test_the_command_does_the_main_job(tmp_path, monkeypatch):
    for name in ("DISPLAY", "WAYLAND_DISPLAY"):
        monkeypatch.delenv(name, raising=False)
    done = subprocess.run([COMMAND], cwd=tmp_path, capture_output=True, text=True, check=True)
    assert "rope-sphere passes" in done.stdout and (tmp_path / "rope-sphere.png").stat().st_size > 10_000


def test_the_command_has_its_output_and_its_exit_statuses():
    done = subprocess.run([COMMAND, "run", "pendulum", "--json"], capture_output=True, check=True)
    assert json.loads(done.stdout)["particles"] == 2
    assert subprocess.run([sys.executable, "-m", "tautline", "run", "nothing"], capture_output=True).returncode == 2


@pytest.mark.skipif(sys.platform == "win32", reason="it has no SIGINT to send")
def test_ctrl_c_ends_the_command():
    with subprocess.Popen(
        [COMMAND, "verify", "--backend", "cpu"],
        stdout=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as child:
        assert child.stdout.readline().startswith(b"rope-sphere")
        child.send_signal(signal.SIGINT)
        assert child.wait(60) == -signal.SIGINT


def test_the_controller_stops_the_swing():
    carry = runpy.run_path(ROOT / "examples/python/crane.py")["carry"]
    assert carry(controlled=False) > 0.5 and carry(controlled=True) < 0.02


def test_the_assignment_is_right_and_its_mistake_is_named(capsys):
    runpy.run_path(ROOT / "examples/python/assignment.py", run_name="__main__")
    assert re.match(r"trajectory: match.*gravity is 9.8 m/s², not 9.81", capsys.readouterr().out, re.DOTALL)


@pytest.mark.parametrize("page", ["README.md", "docs/python.md"])
def test_the_docs_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / page).read_text("utf-8"), re.DOTALL)
    names = {}
    exec("".join(blocks), names)
    assert names["sim"].frame > 0
