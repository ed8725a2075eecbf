"""The planner's subscriptions: depth, CameraInfo and poses in, paired frames out."""

import math
import time
from collections.abc import Callable

import numpy as np
from geometry_msgs.msg import Pose, PoseStamped
from nav_msgs.msg import Odometry
from rclpy.node import Node
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import CameraInfo, Image
from std_msgs.msg import Header

from active_perception_ros.arrays import Array
from active_perception_ros.errors import InputError
from active_perception_ros.nodes.messages import matrix_of, nanoseconds
from active_perception_ros.nodes.mission import Mission
from active_perception_ros.nodes.qos import MatchedSubscription
from active_perception_ros.planning.parameters import Parameters, Region
from active_perception_ros.sensing.drops import Drops
from active_perception_ros.sensing.frame_queue import FrameQueue
from active_perception_ros.sensing.image import decode_camera, decode_depth
from active_perception_ros.sensing.mount import optical_in_body
from active_perception_ros.sensing.pose_history import SECOND

MAX_CLOCK_OFFSET_SECONDS = 5.0
MAX_KILOMETRES_FROM_REGION = 100


class Inputs:
    """`on_input` is called whenever `frames` may have a new frame to take."""

    def __init__(
        self,
        node: Node,
        parameters: Parameters,
        mission: Mission,
        drops: Drops,
        on_input: Callable[[], None],
    ) -> None:
        sensor = parameters.sensor
        is_odometry = parameters.pose.source == "odometry"
        self.frames = FrameQueue(drops, sensor.timeout, self._on_time_jump)
        # The optical frame's latest pose.
        self.pose: Array | None = None
        self.joints: dict[str, float] | None = None
        # The optical frame in the body's; None if poses are the optical frame's own.
        self.mount: Array | None = None
        if is_odometry or sensor.mount_position or sensor.mount_rpy:
            self.mount = optical_in_body(sensor.mount_position, sensor.mount_rpy)
        self._node, self._parameters, self._mission = node, parameters, mission
        self._drops, self._on_input = drops, on_input
        self._began = time.monotonic()
        self._heard: dict[MatchedSubscription, float] = {}
        self._clock_offset = 0.0
        self._is_distorted = False

        self._image = MatchedSubscription(node, Image, "depth/image", self._on_image, 5)
        self._info = MatchedSubscription(node, CameraInfo, "depth/camera_info", self._on_info, 5)
        self._poses = (
            MatchedSubscription(node, Odometry, "odom", self._on_odometry, 100)
            if is_odometry
            else MatchedSubscription(node, PoseStamped, "pose", self._on_pose, 100)
        )
        # CameraInfo may be sent only once, perhaps before its publisher has been matched.
        node.create_subscription(
            CameraInfo, "depth/camera_info", self._on_info, qos_profile_sensor_data
        )

    def tick(self, now: float) -> None:
        for subscription in (self._image, self._info, self._poses):
            subscription.rematch()
        self.frames.expire(now)

    def problems(self, now: float) -> list[str]:
        """What is wrong with the inputs at present, a sentence each."""
        problems = []
        for each in (self._image, self._info, self._poses):
            silent = now - self._heard.get(each, self._began) > self._parameters.sensor.timeout
            expected = each not in self._heard or (each is not self._info and self._mission.trouble)
            if silent and expected:
                why = "its publisher is silent" if each.has_publisher else "it has no publisher"
                if each is self._image and each.has_publisher and each.is_best_effort:
                    why += ", or its best-effort images are being lost (see docs/nodes.md)"
                problems.append(f"nothing is coming on {each.topic}: {why}")
        if self._node.get_clock().now().nanoseconds == 0 and self._image in self._heard:
            problems.append("use_sim_time is set, but nothing is coming on /clock")
        elif abs(self._clock_offset) > MAX_CLOCK_OFFSET_SECONDS:
            problems.append(
                f"images are stamped {self._clock_offset:+.3g} s from this node's clock; "
                "is use_sim_time the same on both sides?"
            )
        if self._is_distorted:
            problems.append(f"{self._info.topic} has distortion, so the images must be rectified")
        return problems

    def _on_image(self, image: Image) -> None:
        now = self._heard[self._image] = time.monotonic()
        stamp = nanoseconds(image.header.stamp)
        offset = (stamp - self._node.get_clock().now().nanoseconds) / SECOND
        # Held until it changes a lot, so that the warning's text is steady and is logged once.
        if abs(offset - self._clock_offset) > abs(self._clock_offset) / 2:
            self._clock_offset = offset
        try:
            self.frames.add_image(stamp, decode_depth(image), now)
        except InputError as error:
            self._drops.add("bad_image", f"{self._image.topic}: {error}")
        self._on_input()

    def _on_info(self, info: CameraInfo) -> None:
        self._heard[self._info] = time.monotonic()
        self._is_distorted = any(info.d)
        try:
            self.frames.set_camera(decode_camera(info))
        except InputError as error:
            self.frames.set_camera(None)
            self._drops.add("bad_camera_info", f"{self._info.topic}: {error}")
        self._on_input()

    def _on_pose(self, message: PoseStamped) -> None:
        self._add_pose(message.header, message.pose)

    def _on_odometry(self, message: Odometry) -> None:
        if "optical" in message.child_frame_id:  # REP 103's mark of a frame with z forward
            self.mount = np.eye(4)
        self._add_pose(message.header, message.pose.pose)

    def _add_pose(self, header: Header, message: Pose) -> None:
        now = self._heard[self._poses] = time.monotonic()
        frame = self._parameters.map.frame
        if header.frame_id.lstrip("/") not in (frame.lstrip("/"), ""):
            self._drops.add(
                "wrong_frame",
                f"{self._poses.topic} is in the frame {header.frame_id[:80]!r}, "
                f"but map.frame is {frame!r}; make them the same",
            )
            return
        try:
            pose = _require_near(matrix_of(message), self._parameters.region)
        except InputError as error:
            self._drops.add("bad_pose", f"{self._poses.topic}: {error}")
            return
        self.pose = pose if self.mount is None else pose @ self.mount
        self.frames.add_pose(nanoseconds(header.stamp), self.pose)
        self._mission.pose_heard(self.pose, now)
        self._on_input()

    def _on_time_jump(self, seconds: float) -> None:
        reason = f"time jumped back by {seconds:.1f} s"
        self._node.get_logger().warning(f"{reason}; the map is kept")
        self._mission.fault(reason)


def _require_near(pose: Array, region: Region) -> Array:
    """A wild pose must neither anchor the map nor be planned from."""
    kilometres = math.dist(pose[:3, 3], pose[:3, 3].clip(region.min, region.max)) / 1000
    if kilometres > MAX_KILOMETRES_FROM_REGION:
        raise InputError(
            f"the pose is {kilometres:.4g} km from the region: is it in another frame?"
        )
    return pose
