"""Wires every input, and gathers what a graph and a bag both give for judging."""

from typing import NamedTuple

from active_perception_ros.checking.cameras import wire_camera
from active_perception_ros.checking.poses import wire_poses
from active_perception_ros.checking.request import Request
from active_perception_ros.checking.robot import wire_robot
from active_perception_ros.checking.wiring import Feed, Wiring
from active_perception_ros.kinematics.model import RobotModel
from active_perception_ros.sensing.intake import Intake
from active_perception_ros.sensing.offers import Offers


class Examination(NamedTuple):
    wiring: Wiring
    intake: Intake | None  # None if the wiring is too broken for any frame to come
    source: str  # in words


def wire(offers: Offers, request: Request, model: RobotModel | None) -> Wiring:
    wiring = Wiring(offers, request)
    for number in range(1, wiring.parameters.sensor.cameras + 1):
        feed = Feed("depth" if number == 1 else f"depth_{number}")
        wiring.feeds.append(feed)
        wire_camera(wiring, feed)
        if number == 1:
            wire_robot(wiring, feed, model)
        wire_poses(wiring, feed)
    return wiring
