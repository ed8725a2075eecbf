"""The topics that tell a mover where to go, and when to stop."""

from typing import TYPE_CHECKING

import numpy as np
from geometry_msgs.msg import PointStamped, PoseStamped
from nav_msgs.msg import Path
from rclpy.duration import Duration
from rclpy.node import Node
from std_msgs.msg import Header

from active_perception_ros.arrays import Array
from active_perception_ros.nodes.messages import point_message, stamped_pose
from active_perception_ros.nodes.qos import LATCHED, RELIABLE

if TYPE_CHECKING:
    from active_perception_ros.planning.view import View


class Goals:
    def __init__(self, node: Node) -> None:
        self._next_view = node.create_publisher(PoseStamped, "~/next_view", LATCHED)
        self._goal = node.create_publisher(PoseStamped, "~/goal_pose", RELIABLE)
        self._gaze = node.create_publisher(PointStamped, "~/gaze_target", RELIABLE)
        self._path = node.create_publisher(Path, "~/path", RELIABLE)

    def advise(self, header: Header, view: "View") -> None:
        self._next_view.publish(stamped_pose(header, view.pose))

    def send(self, header: Header, view: "View", camera: Array, mount: Array | None) -> None:
        """`camera` is the optical frame's pose now, and `mount` its place on the body, if known.

        The path is in the terms of the poses that come in, so that a mover which follows it and
        reports where it is will be seen to arrive.
        """
        # A turn on the spot has no waypoints, but an empty Path would mean stop.
        waypoints = view.path if len(view.path) else np.array([camera[:3, 3], view.pose[:3, 3]])
        poses = np.array([camera] + [view.pose] * (len(waypoints) - 1))
        poses[:, :3, 3] = waypoints
        if mount is not None:
            poses = poses @ np.linalg.inv(mount)
        self.advise(header, view)
        self._goal.publish(stamped_pose(header, view.goal if mount is None else poses[-1]))
        self._gaze.publish(PointStamped(header=header, point=point_message(view.target)))
        self._path.publish(Path(header=header, poses=[stamped_pose(header, at) for at in poses]))

    def halt(self, header: Header) -> None:
        self._path.publish(Path(header=header))

    def flush(self) -> None:
        """Waits briefly for movers to acknowledge the last path, before the process ends."""
        self._path.wait_for_all_acked(Duration(seconds=0.5))
