"""What a step and a read cost in Python. `cargo bench --bench solver -- step_and_read` times the same in Rust."""

import timeit

import tautline

STEPS = 2000


def microseconds(name: str) -> float:
    simulation = tautline.Simulation(name, backend="cpu", threads=1)

    def step_and_read() -> object:
        simulation.step()
        return simulation.positions, simulation.velocities

    return 1e6 * min(timeit.repeat(step_and_read, setup=simulation.reset, number=STEPS, repeat=9)) / STEPS


for scene in ("rope-sphere", "heavy-rope"):
    print(f"{scene}: {microseconds(scene):.2f} µs")
