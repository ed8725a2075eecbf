"""Every parameter of gaze control."""

from dataclasses import dataclass

from active_perception_ros.errors import InputError
from active_perception_ros.planning.schema import REQUIRED, Schema, setting


@dataclass(frozen=True)
class HeadParameters:
    pan_joint: str = setting(REQUIRED, "The joint that turns the head from side to side.")
    tilt_joint: str = setting(REQUIRED, "The joint that nods it.")
    optical_frame: str = setting(
        "", "The camera's link. Required, unless the head is to aim from between two eyes."
    )
    max_velocity: float | None = setting(
        None, "A cap on every joint's speed. Unset, the URDF's limits.", unit="rad/s", at_least=0.01
    )
    max_acceleration: float = setting(
        10.0, "A cap on every joint's acceleration.", unit="rad/s²", at_least=0.1
    )


@dataclass(frozen=True)
class EyeParameters:
    pan_joint: str = setting("", "The joint that turns this eye in and out.")
    tilt_joint: str = setting("", "The joint that tilts it, if any. Both eyes may name the same.")
    optical_frame: str = setting("", "This eye's camera link.")


@dataclass(frozen=True)
class TargetParameters:
    timeout: float = setting(
        1.5, "The silence after which a user's target is lost.", unit="s", above=0
    )
    predict: bool = setting(True, "Whether to aim where a moving target is expected to be.")
    lead: float = setting(
        0.0, "How far ahead to aim, for servos that lag.", unit="s", at_least=0, at_most=0.2
    )


@dataclass(frozen=True)
class CommandParameters:
    type: str = setting(
        "trajectory",
        "JointTrajectory, Float64MultiArray positions for a forward controller, "
        "or FollowJointTrajectory goals.",
        choices=("trajectory", "forward", "action"),
    )
    action: str = setting(
        "head_controller/follow_joint_trajectory", "The action, for `command.type: action`."
    )
    rate: float = setting(
        50.0, "The rate of commands while the aim changes.", unit="Hz", at_least=10, at_most=200
    )


@dataclass(frozen=True)
class RobotParameters:
    description: str = setting("", "A URDF file, in place of `robot_description`.", is_path=True)


@dataclass(frozen=True, kw_only=True)
class GazeParameters(Schema):
    NODE = "gaze_controller"

    robot_description: str = setting("", "The URDF's text. Unset, it comes from that topic.")
    robot: RobotParameters
    head: HeadParameters
    left_eye: EyeParameters
    right_eye: EyeParameters
    target: TargetParameters
    command: CommandParameters

    def __post_init__(self) -> None:
        needed = ["head.optical_frame"]
        if self.has_eyes:
            needed = [
                f"{side}_eye.{name}"
                for side in ("left", "right")
                for name in ("pan_joint", "optical_frame")
            ]
        values = self.to_dict()
        if missing := [name for name in needed if not values[name]]:
            raise InputError(f"{' and '.join(missing)} must be set")

    @property
    def has_eyes(self) -> bool:
        return not self.left_eye == self.right_eye == EyeParameters()
