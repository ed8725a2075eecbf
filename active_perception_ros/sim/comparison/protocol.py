"""What a protocol is: how an object is set up, and when a run on it has done its job."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from active_perception_ros.arrays import Array
from active_perception_ros.sensing.camera import Camera
from active_perception_ros.sim.coverage import CoverageMeter
from active_perception_ros.sim.mesh import Mesh
from active_perception_ros.sim.noise import SensorNoise
from active_perception_ros.sim.record import Step
from active_perception_ros.sim.scene import Scene
from active_perception_ros.sim.shapes import FAMILIES

# Methods are also compared this early, when none has finished.
EARLY_MOVES = 5


@dataclass(frozen=True)
class Stage:
    """One object, ready to be scanned."""

    scene: Scene
    camera: Camera
    parameters: dict[str, Any]
    meter: CoverageMeter
    starts: Array  # poses
    views: Array | None = None  # the only candidates; with None, the planner makes its own


class Protocol(ABC):
    target: ClassVar[float]  # the true coverage that counts as done
    most_views: ClassVar[int]
    # A planner that never stops by itself is cut off at the target, but not before this view.
    least_views: ClassVar[int] = 1 + EARLY_MOVES
    usual_starts: ClassVar[int] = 2
    usual_methods: ClassVar[tuple[str, ...]]
    takes_meshes: ClassVar[bool] = True

    @abstractmethod
    def stage(self, mesh: Mesh, starts: int) -> Stage: ...

    def usual_meshes(self) -> dict[str, Mesh]:
        return {name: FAMILIES[name](0) for name in ("cup", "chair", "coral", "shelves")}

    def noise(self, seed: int) -> SensorNoise:
        return SensorNoise()

    def distances(self, steps: list[Step]) -> Array:
        """The path up to each view."""
        return np.array([step.distance for step in steps])


def evenly_from(poses: Array, count: int) -> Array:
    """`count` of the poses, or all if there are no more."""
    count = min(count, len(poses))
    return poses[(2 * np.arange(count) + 1) * len(poses) // (2 * count)]
