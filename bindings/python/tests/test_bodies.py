"""Bodies, and a scene that changes in play, through each of the package's calls."""

import math

import pytest
from tautline import Simulation

G = 9.81
FLOOR = {"name": "floor", "shape": "plane", "point": [0, 0, 0], "normal": [0, 1, 0]}
CRATE = {"name": "crate", "shape": "box", "center": [0, 0.1, 0], "size": [0.2, 0.2, 0.2], "mass": 6}
BALL = {"shape": "sphere", "center": [2, 0.15, 0], "radius": 0.1, "mass": 1}


def test_a_body_obeys_newton_and_euler():
    sim = Simulation({"world": {"gravity": [0, 0, 0]}, "body": [CRATE]}, "reference")
    sim.push_body("crate", [360, 0, 0], torque=[0, 0, 2.4])
    sim.step()
    assert [*sim.body(0).velocity, *sim.body(0).spin, sim.body(0).mass] == pytest.approx([1, 0, 0, 0, 0, 1, 6])
    sim.place_body(-1, [5, 0, 0], [0, 0, 0, 1])
    sim.set_body_velocity("body.0", [0, 2, 0], spin=[math.pi / 2, 0, 0])
    sim.step(60)
    assert sim.poses[0] == pytest.approx([5, 2, 0, 0.5**0.5, 0, 0, 0.5**0.5], abs=1e-6)
    hand = sim.grab(body="crate")
    for _ in range(90):
        hand.step([5.5, 2, 0])
    assert sim.body("crate").position == pytest.approx([5.5, 2, 0], abs=0.02)


def test_a_motor_and_a_turned_collider_follow_the_program():
    wheel = CRATE | {"center": [3, 0, 0], "hinge": {"point": [3, 0, 0], "axis": [0, 0, 1]}}
    table = {"name": "table", "shape": "cylinder", "from": [0, -0.1, 0], "to": [0, 0, 0], "radius": 1, "friction": 1}
    sim = Simulation({"body": [wheel, CRATE | {"name": "load", "center": [0.5, 0.1, 0]}], "collider": [table]}, "cpu")
    assert sim.collider_torques[0] == pytest.approx([0, 0, -3 * G], abs=0.1)
    sim.set_motor("crate", 2)
    for frame in range(1, 61):
        sim.turn_collider("table", [0, math.sin(frame / 600), 0, math.cos(frame / 600)])
        sim.step()
    assert [sim.body("crate").spin[2], sim.body("load").spin[1]] == pytest.approx([2, 0.2], rel=0.01)


@pytest.mark.parametrize("backend", ["cpu", "reference", "gpu"])
def test_parts_come_and_go_and_keep_their_names(backend):
    sim = Simulation({"world": {"self_collision": False}, "collider": [FLOOR], "body": [CRATE]}, backend)
    first, second = sim.add("body", BALL), sim.add("body", BALL | {"center": [4, 0.1, 0]})
    sim.remove("crate")
    began = [contact.parts for _ in range(9) for contact in sim.step_with_contacts().began]
    assert began == [("body.2", "floor"), ("body.1", "floor")] == [(second, "floor"), (first, "floor")]
    assert [contact.force[1] for contact in sim.contacts] == pytest.approx([G, G], rel=0.01)
    hits = sim.cast_ray([2, 1, 0], [0, -1, 0])
    assert [(hit.part, hit.distance) for hit in hits] == [(first, pytest.approx(0.8, abs=1e-3)), ("floor", 1)]
    rope = {"name": "cord", "from": [2, 1, 0], "to": [2, 0.2, 0], "particles": 5, "linear_density": 0.1, "pin": [0]}
    assert sim.add("rope", rope) == "cord"
    sim.tie("cord[-1]", first)
    sim.set_collision(2, "floor", False)
    sim.remove("floor")
    sim.step(12)
    assert sim.poses[:, 1] == pytest.approx([0.1, 0.1 - G * 0.02], abs=2e-3)
    sim.untie("cord[-1]")
    sim.step(12)
    assert sim.body(1).velocity[1] == pytest.approx(-G * 0.2, abs=0.01)


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda sim: sim.add("body", BALL | {"mas": 1}), "^body.0.mas: unknown key"),
        (lambda sim: sim.add("body", BALL | {"mass": None}), "has no mass"),
        (lambda sim: sim.add("body", CRATE), "`crate` is already taken"),
        (lambda sim: sim.add("cloth", {}), "cloth"),
        (lambda sim: sim.remove("barrel"), "no part is called `barrel`"),
        (lambda sim: sim.body(3), "there is no body 3"),
        (lambda sim: sim.body("floor"), "no body is called `floor`"),
        (lambda sim: sim.place_body(0, [0, 0, 0], [0, 0, 1]), "not a quaternion"),
        (lambda sim: sim.set_motor(0, 1), "has 0 joints"),
        (lambda sim: sim.cast_ray([0, 0, 0], [0, 0, 0]), "direction"),
    ],
)
def test_a_wrong_call_is_refused_and_the_simulation_goes_on(call, words):
    sim = Simulation({"collider": [FLOOR], "body": [CRATE]}, "cpu")
    with pytest.raises(ValueError, match=words):
        call(sim)
    sim.step(5)
    assert sim.poses[:, 1] == pytest.approx([0.1], abs=1e-4)
