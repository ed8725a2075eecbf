"""What really happened in a simulated run. It goes to a file, and never onto a topic."""

import json
from dataclasses import asdict
from pathlib import Path

import numpy as np

from active_perception_ros.arrays import Array
from active_perception_ros.sim.coverage import CoverageMeter
from active_perception_ros.sim.record import Step
from active_perception_ros.sim.scene import Scene


class TruthLog:
    def __init__(self, scene: Scene, meter: CoverageMeter, start: Array) -> None:
        self._scene, self._meter = scene, meter
        self._steps: list[Step] = []
        self._trail = [start[:3, 3]]

    def moved(self, trail: list[Array]) -> None:
        self._trail += trail

    def saw(self, depth: Array, pose: Array, reading: Array) -> None:
        self._meter.add(depth, pose, reading)

    def end_step(self, pose: Array, time: float) -> None:
        path, self._trail = np.array(self._trail), self._trail[-1:]
        distance = float(np.linalg.norm(np.diff(path, axis=0), axis=1).sum())
        distance += self._steps[-1].distance if self._steps else 0.0
        clearance = self._scene.clearance(path)
        self._steps.append(Step(pose, path, distance, time, self._meter.share, clearance=clearance))

    def write(self, file: str | Path) -> None:
        truth = {"steps": [asdict(step) for step in self._steps], "missed": self._meter.missed}
        Path(file).write_text(json.dumps(truth, default=np.ndarray.tolist), encoding="utf-8")


def read_truth(file: str | Path) -> tuple[list[Step], Array]:
    """The steps of a run, and the samples of the visible surface that it missed."""
    truth = json.loads(Path(file).read_text(encoding="utf-8"))
    steps = [
        Step(**step | {"pose": np.array(step["pose"]), "path": np.array(step["path"])})
        for step in truth["steps"]
    ]
    return steps, np.reshape(truth["missed"], (-1, 3))
