"""A controller that stops a crane's load from swinging.

The trolley carries half a tonne 6 m along its rail. Driven blindly, it leaves the load swinging. The controller also
moves it toward the load, at a speed in proportion to the sway, which damps the swing as a dashpot would.
"""

import math

import tautline

HEIGHT, LENGTH, DISTANCE, TRAVEL_TIME = 6.0, 4.0, 6.0, 5.0
SCENE = {
    "run": {"duration": 20.0},
    "particle": [
        {"name": "trolley", "position": [0, HEIGHT, 0], "fixed": True, "radius": 0.15},
        {"name": "load", "position": [0, HEIGHT - LENGTH, 0], "mass": 500, "radius": 0.4},
    ],
    "rope": [{"tie_start": "trolley", "tie_end": "load", "particles": 17, "linear_density": 0.4, "radius": 0.01}],
}


def planned(time: float) -> float:
    """Where the driver wants the trolley, in m."""
    return DISTANCE * (1 - math.cos(math.pi * min(time / TRAVEL_TIME, 1))) / 2


def carry(*, controlled: bool) -> float:
    """Returns how far the load strays from its goal in the last four seconds, in m."""
    crane = tautline.Simulation(SCENE)
    load, trolley, worst = crane.find("load"), 0.0, 0.0
    # These gains put all three poles of the linearised crane here, in 1/s, so that nothing overshoots.
    pole = math.sqrt(9.81 / LENGTH / 3)
    for _ in range(crane.frames):
        place = float(crane.positions[load, 0])
        if controlled:
            speed = pole / 3 * (planned(crane.time) - trolley) + 8 * pole / 3 * (place - trolley)
            trolley += speed / crane.fps
        else:
            trolley = planned(crane.time + 1 / crane.fps)
        crane.move_pin("trolley", [trolley, HEIGHT, 0])
        crane.step()
        if crane.time > 16:
            worst = max(worst, abs(place - DISTANCE))
    return worst


if __name__ == "__main__":
    print(f"driven blindly, the load swings by {carry(controlled=False):.2f} m")
    print(f"with the controller, it stays within {carry(controlled=True):.2f} m")
