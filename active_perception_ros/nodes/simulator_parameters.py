"""Every parameter of the simulator node."""

import math
from dataclasses import dataclass

from active_perception_ros.planning.parameters import Point, PoseParameters
from active_perception_ros.planning.schema import Schema, setting


@dataclass(frozen=True)
class MeshParameters:
    file: str = setting(
        "", "The scene. Unset, the demo's trophy, half a metre across.", is_path=True
    )
    size: float | None = setting(
        None, "Centre the mesh, and scale it to this diameter. Unset, as it is.", unit="m", above=0
    )
    frame: str = setting("map", "The frame of the mesh, the poses and the paths.")


@dataclass(frozen=True)
class CameraParameters:
    width: int = setting(320, "The image's width.", unit="px", at_least=2, at_most=2048)
    height: int = setting(240, "The image's height.", unit="px", at_least=2, at_most=2048)
    fov: float = setting(math.pi / 3, "The field of view across.", unit="rad", above=0, at_most=3)
    min_range: float = setting(0.05, "Less depth reads as -inf.", unit="m", at_least=0)
    max_range: float = setting(5.0, "A surface farther off reads as +inf.", unit="m", above=0)
    rate: float = setting(10.0, "The rate of frames and poses.", unit="Hz", at_least=1, at_most=100)
    while_moving: bool = setting(True, "Whether frames are taken on the way between views too.")


@dataclass(frozen=True)
class NoiseParameters:
    depth: bool = setting(False, "Kinect-like depth noise and holes.")
    position: float = setting(0.0, "The RMS error of reported positions.", unit="m", at_least=0)
    seed: int = setting(0, "The seed of the noise.", at_least=0)


@dataclass(frozen=True)
class FlyerParameters:
    start: Point | None = setting(
        None,
        "Where the camera starts, facing the mesh's centre. Unset, 1.4 diameters from it.",
        unit="m",
    )
    speed: float = setting(1.0, "The speed along a path.", unit="m/s", above=0)
    turn_rate: float = setting(math.pi / 2, "The rate of turn.", unit="rad/s", above=0)


@dataclass(frozen=True, kw_only=True)
class SimulatorParameters(Schema):
    NODE = "simulator"

    truth_file: str = setting(
        "", "Where true coverage and clearance are written on exit, as JSON.", is_path=True
    )
    mesh: MeshParameters
    camera: CameraParameters
    noise: NoiseParameters
    pose: PoseParameters
    robot: FlyerParameters
