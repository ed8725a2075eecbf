"""The parts of a planner that stay the same from one decision to the next."""

import math
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from active_perception_ros.arrays import Array
from active_perception_ros.planning.candidates import FixedViews
from active_perception_ros.planning.generated_views import GeneratedViews
from active_perception_ros.planning.parameters import Parameters
from active_perception_ros.planning.strategies.base import Strategy
from active_perception_ros.registry import ROBOTS, STRATEGIES
from active_perception_ros.robots.interface import Robot
from active_perception_ros.sensing.camera import Camera

if TYPE_CHECKING:
    from active_perception_ros.kinematics.model import RobotModel

# Clearing the air costs the cube of the range, and beyond this many voxels it helps no one.
_USEFUL_RANGE = 800


class Rig:
    def __init__(
        self,
        parameters: Parameters,
        camera: Camera,
        fixed_poses: Array | None,
        model: "RobotModel | None",
    ) -> None:
        self.parameters = parameters
        self.camera = configured(camera, parameters, fixed_poses)
        self.robot: Robot = ROBOTS.load(parameters.robot.type)(parameters, self.camera, model)
        self.strategy: Strategy = STRATEGIES.load(parameters.planner.strategy)(parameters)
        self.views = (
            GeneratedViews(parameters, self.camera, self.robot)
            if fixed_poses is None
            else FixedViews(parameters, fixed_poses)
        )


def configured(camera: Camera, parameters: Parameters, fixed_poses: Array | None) -> Camera:
    """With the `sensor.*` parameters applied."""
    region = parameters.region
    points = np.vstack(
        [region.min, region.max, *([] if fixed_poses is None else fixed_poses[:, :3, 3])]
    )
    useful = max(
        _USEFUL_RANGE * parameters.resolution,
        3 * math.hypot(*region.size),
        math.hypot(*np.ptp(points, axis=0)),
    )
    camera = parameters.sensor.applied_to(camera)
    return replace(
        camera,
        max_range=parameters.sensor.max_range or min(camera.max_range, camera.min_range + useful),
    )
