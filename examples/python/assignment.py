"""The course's assignment, solved with NumPy and checked: a rope of springs falls on a sphere that stops it dead."""

import numpy as np
import tautline
from numpy.typing import NDArray

# The handout's numbers. It leaves the method and the step to the student.
SCENE = tautline.load("rope-sphere")
SCENE["run"]["duration"] = 2.0
ROPE, SPHERE = SCENE["rope"][0], SCENE["collider"][0]


def solve(gravity: float = 9.81, steps: int = 10) -> NDArray[np.float64]:
    """The positions at the start and after each frame of 1/60 s, by symplectic Euler."""
    x = np.linspace(ROPE["from"], ROPE["to"], ROPE["particles"])
    v, rest, h = np.zeros_like(x), np.linalg.norm(x[1] - x[0]), 1 / 60 / steps
    center, reach = np.array(SPHERE["center"]), SPHERE["radius"] + ROPE["radius"]
    frames = [x.copy()]
    for _ in range(round(60 * SCENE["run"]["duration"])):
        for _ in range(steps):
            spans = np.diff(x, axis=0)
            pulls = ROPE["spring_stiffness"] * (1 - rest / np.linalg.norm(spans, axis=1, keepdims=True)) * spans
            springs = np.diff(pulls, axis=0) / ROPE["particle_mass"]
            v[1:-1] += h * (springs - SCENE["world"]["drag"] * v[1:-1] - [0, gravity, 0])
            x += h * v
            distances = np.linalg.norm(x - center, axis=1)
            inside = distances < reach
            x[inside] = center + (x[inside] - center) * reach / distances[inside, None]
            v[inside] = 0
        frames.append(x.copy())
    return np.array(frames)


if __name__ == "__main__":
    print(tautline.compare(SCENE, solve()))
    print(tautline.compare(SCENE, solve(gravity=9.8)))
