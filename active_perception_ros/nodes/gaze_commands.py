"""The two forms in which a head's controller takes its commands."""

from builtin_interfaces.msg import Duration
from rclpy.node import Node
from std_msgs.msg import Float64MultiArray
from trajectory_msgs.msg import JointTrajectory, JointTrajectoryPoint

from active_perception_ros.gaze.controller import GazeController
from active_perception_ros.gaze.trajectory import Trajectory
from active_perception_ros.nodes.qos import RELIABLE
from active_perception_ros.sensing.pose_history import SECOND


class TrajectoryCommands:
    def __init__(self, node: Node) -> None:
        topic = "head_controller/joint_trajectory"
        self.publisher = node.create_publisher(JointTrajectory, topic, RELIABLE)

    def send(self, gaze: GazeController, now: float, trajectory: Trajectory | None) -> None:
        if trajectory is None:
            return
        # The stamp stays zero, for "now", and the controller supplies the starting point itself.
        message = JointTrajectory(joint_names=list(gaze.names))
        for time, positions, velocities in zip(
            *(each[1:].tolist() for each in trajectory), strict=True
        ):
            seconds, rest = divmod(round(time * SECOND), SECOND)
            message.points.append(
                JointTrajectoryPoint(
                    positions=positions,
                    velocities=velocities,
                    time_from_start=Duration(sec=seconds, nanosec=rest),
                )
            )
        self.publisher.publish(message)


class ForwardCommands:
    """A forward controller jumps to each position, so the trajectory is played from here."""

    def __init__(self, node: Node) -> None:
        topic = "head_controller/commands"
        self.publisher = node.create_publisher(Float64MultiArray, topic, RELIABLE)
        self._was_moving = False

    def send(self, gaze: GazeController, now: float, trajectory: Trajectory | None) -> None:
        is_moving = now < gaze.drive.arrival
        if (is_moving or self._was_moving) and (position := gaze.drive.position(now)) is not None:
            self.publisher.publish(Float64MultiArray(data=position.tolist()))
        self._was_moving = is_moving
