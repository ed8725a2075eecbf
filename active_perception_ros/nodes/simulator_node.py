"""The `simulator` node: a flying depth camera in a mesh."""

import math
import time
from dataclasses import replace
from pathlib import Path as FilePath

import numpy as np
from geometry_msgs.msg import PoseStamped
from nav_msgs.msg import Odometry, Path
from rclpy.clock import Clock, ClockType
from sensor_msgs.msg import CameraInfo, Image
from std_msgs.msg import Header

from active_perception_ros.arrays import finite_array
from active_perception_ros.errors import InputError
from active_perception_ros.nodes import messages
from active_perception_ros.nodes.path_follower import PathFollower
from active_perception_ros.nodes.qos import RELIABLE
from active_perception_ros.nodes.ros_parameters import SchemaNode
from active_perception_ros.nodes.simulator_parameters import SimulatorParameters
from active_perception_ros.nodes.truth import TruthLog
from active_perception_ros.sensing.camera import Camera
from active_perception_ros.sensing.pose import OPTICAL_IN_BODY, look_at
from active_perception_ros.sim.noise import SensorNoise
from active_perception_ros.sim.protocol import STANDARD_DIAMETER, ObjectScan
from active_perception_ros.sim.scene import Scene
from active_perception_ros.sim.shapes import trophy

OPTICAL_FRAME = "camera_optical_frame"
BODY_FRAME = "base_link"


class SimulatorNode(SchemaNode[SimulatorParameters]):
    SCHEMA = SimulatorParameters

    def __init__(self) -> None:
        super().__init__()
        mesh, camera = self.parameters.mesh, self.parameters.camera
        noise, robot = self.parameters.noise, self.parameters.robot
        truth_file = self.parameters.truth_file
        if truth_file and not FilePath(truth_file).parent.is_dir():
            raise InputError(f"there is no folder for truth_file {truth_file}")
        self._scene = load_scene(mesh.file, mesh.size)
        self._camera = Camera.from_fov(
            camera.width,
            camera.height,
            math.degrees(camera.fov),
            min_range=camera.min_range,
            max_range=camera.max_range,
        )
        sensor = SensorNoise.kinect() if noise.depth else SensorNoise()
        self._noise = replace(sensor, position=noise.position, seed=noise.seed)
        scan = ObjectScan.of(self._scene)
        start = look_at(robot.start, scan.centre) if robot.start else scan.start()
        self._robot = PathFollower(start, robot.speed, robot.turn_rate)
        self._truth = TruthLog(self._scene, scan.meter(), start) if truth_file else None
        self._was_halted = False
        self._has_set_off = False
        self._seconds_under_way = 0.0
        self._last_tick = time.monotonic()

        self._image = self.create_publisher(Image, "depth/image", RELIABLE)
        self._info = self.create_publisher(CameraInfo, "depth/camera_info", RELIABLE)
        self._is_odometry = self.parameters.pose.source == "odometry"
        kind, topic = (Odometry, "odom") if self._is_odometry else (PoseStamped, "pose")
        self._pose = self.create_publisher(kind, topic, RELIABLE)
        self.create_subscription(Path, "nbv_planner/path", self._on_path, RELIABLE)
        self.create_subscription(PoseStamped, "nbv_planner/next_view", self._on_view, RELIABLE)
        self.create_timer(
            1 / camera.rate, self._tick, clock=Clock(clock_type=ClockType.STEADY_TIME)
        )

    def close(self) -> None:
        if self._truth:
            self._end_step()
            self._truth.write(self.parameters.truth_file)

    def _on_view(self, view: PoseStamped) -> None:
        try:
            self._robot.aim = messages.matrix_of(view.pose)
        except InputError as error:
            self.get_logger().warning(f"ignored a view: {error}")

    def _on_path(self, path: Path) -> None:
        points = [(at.pose.position.x, at.pose.position.y, at.pose.position.z) for at in path.poses]
        try:
            waypoints = finite_array(np.reshape(points, (-1, 3)), (None, 3), "a path")
        except InputError as error:
            self.get_logger().warning(f"stopped: {error}")
            waypoints = np.empty((0, 3))
        # A path that follows a halt goes on with the same step: the last view was not reached.
        if len(waypoints) and not (self._was_halted and self._has_set_off):
            self._has_set_off = True
            self._end_step()
        self._was_halted = not len(waypoints)
        self._robot.follow(waypoints)

    def _end_step(self) -> None:
        if self._truth:
            self._truth.end_step(self._robot.pose, self._seconds_under_way)

    def _tick(self) -> None:
        now = time.monotonic()
        trail = self._robot.advance(now - self._last_tick)
        if self._has_set_off:
            self._seconds_under_way += now - self._last_tick
        self._last_tick = now
        if self._truth:
            self._truth.moved(trail)
        stamp = self.get_clock().now().to_msg()
        self._publish_pose(Header(stamp=stamp, frame_id=self.parameters.mesh.frame))
        if self.parameters.camera.while_moving or not self._robot.is_moving:
            self._publish_frame(Header(stamp=stamp, frame_id=OPTICAL_FRAME))

    def _publish_pose(self, header: Header) -> None:
        pose = self._noise.corrupt_pose(self._robot.pose)
        if self._is_odometry:
            message = Odometry(header=header, child_frame_id=BODY_FRAME)
            message.pose.pose = messages.pose_message(pose @ OPTICAL_IN_BODY.T)
        else:
            message = messages.stamped_pose(header, pose)
        self._pose.publish(message)

    def _publish_frame(self, header: Header) -> None:
        pose = self._robot.pose
        depth = self._scene.render(self._camera, pose)
        reading = self._noise.corrupt_depth(depth)
        self._info.publish(messages.camera_message(header, self._camera))
        self._image.publish(messages.image_message(header, reading))
        if self._truth:
            self._truth.saw(depth, pose, reading)


def load_scene(file: str, size: float | None) -> Scene:
    return Scene.load(file, size) if file else Scene(*trophy().fitted(size or STANDARD_DIAMETER))
