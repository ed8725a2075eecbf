"""A robot that faces a wall, and whose every message can be spoilt: for `check` to examine."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from active_perception_ros.sensing.camera import Camera
from active_perception_ros.sensing.pose import OPTICAL_IN_BODY, pose_from
from benchmarks.bag_writer import BagWriter

URDF = Path(__file__).resolve().parents[1] / "urdf" / "pan_tilt.urdf"
OPTICAL = "camera_optical_frame"
BASE = pose_from((0.1, 0, 0.5), (0, 0, 0, 1))
WALL = 1.4  # metres ahead
# Round the wall, in the map.
REGION = {"region.min": [1.2, -0.3, 0.2], "region.max": [1.8, 0.3, 0.8], "map.resolution": 0.04}


@dataclass
class FaultyRobot:
    """An empty topic is not published. Topics are relative to the namespace."""

    depth: str = "depth/image"
    encoding: str = "16UC1"  # or 32FC1, rgb8, cloud, or body cloud
    units: float = 1000.0  # to a metre
    width: int = 64
    frame: str = OPTICAL
    info: str = "depth/camera_info"
    info_width: int = 0
    focal: float = 1.0  # in widths
    poses: str = "pose"
    poses_kind: str = "pose"  # or odom, or tf
    poses_frame: str = "map"
    mount: np.ndarray = field(default_factory=lambda: OPTICAL_IN_BODY)
    mounted_on: str = "base_link"
    mounted: str = ""  # TF's name for the camera, if not the images'
    second_parent: str = ""  # of the camera, in TF
    turn_scale: float = 1.0  # of the quaternions
    depth_late: float = 0.0  # seconds added to the stamps
    poses_late: float = 0.0
    joints: tuple[str, ...] = ()
    has_urdf: bool = False

    def say_once(self, out: BagWriter, time: float) -> None:
        if self.poses_kind == "tf":
            out.tf(time, self.mounted_on, self.mounted or self.frame, self.mount, "/tf_static")
        if self.second_parent:
            out.tf(time, self.second_parent, self.frame, self.mount, "/tf_static")
        if self.has_urdf:
            out.add(time, "/robot_description", "std_msgs/msg/String", data=URDF.read_text())

    def say(self, out: BagWriter, time: float) -> None:
        def add(topic, kind, late, frame, **values):
            if topic:
                out.add(time, f"/{topic}", kind, header=out.header(time + late, frame), **values)

        width = self.info_width or self.width
        height, focal = width * 3 // 4, self.focal * width
        k = np.array([focal, 0, (width - 1) / 2, 0, focal, (height - 1) / 2, 0, 0, 1])
        lens = {"width": width, "height": height, "k": k}
        add(self.info, "sensor_msgs/msg/CameraInfo", self.depth_late, self.frame, **lens)
        is_cloud = "cloud" in self.encoding
        kind, depth = ("PointCloud2", self._cloud()) if is_cloud else ("Image", self._image())
        add(self.depth, f"sensor_msgs/msg/{kind}", self.depth_late, self.frame, **depth)

        late, frame = self.poses_late, self.poses_frame
        pose = out.pose(BASE @ self.mount if self.poses_kind == "pose" else BASE)
        pose["orientation"] = {n: at * self.turn_scale for n, at in pose["orientation"].items()}
        if self.poses_kind == "pose":
            add(self.poses, "geometry_msgs/msg/PoseStamped", late, frame, pose=pose)
        elif self.poses_kind == "odom":
            state = {"child_frame_id": "base_link", "pose": {"pose": pose}}
            add(self.poses, "nav_msgs/msg/Odometry", late, frame, **state)
        else:
            link = {"header": out.header(time + late, frame), "child_frame_id": "base_link"}
            link["transform"] = {"translation": pose["position"], "rotation": pose["orientation"]}
            out.add(time, "/tf", "tf2_msgs/msg/TFMessage", transforms=[link])
        if self.joints:
            state = {"name": self.joints, "position": np.zeros(len(self.joints))}
            add("joint_states", "sensor_msgs/msg/JointState", 0, "", **state)

    def bag(
        self, folder: Path, seconds: float = 1.0, storage: str = "mcap", rate: int = 10
    ) -> Path:
        out = BagWriter()
        self.say_once(out, 0)
        for tick in range(round(seconds * rate)):
            self.say(out, tick / rate)
        return out.write(folder, storage)

    def _cloud(self) -> dict:
        points = WALL * Camera.from_fov(self.width, self.width, 60).pixel_rays()
        if self.encoding == "body cloud":
            points = points @ OPTICAL_IN_BODY[:3, :3].T
        return {
            "height": self.width,
            "width": self.width,
            "fields": [{"name": n, "offset": 4 * i, "datatype": 7} for i, n in enumerate("xyz")],
            "point_step": 12,
            "row_step": 12 * self.width,
            "data": np.frombuffer(points.astype("<f4").tobytes(), np.uint8),
        }

    def _image(self) -> dict:
        kind = {"16UC1": "<u2", "32FC1": "<f4", "rgb8": "3u1"}[self.encoding]
        shape, is_colour = (self.width * 3 // 4, self.width), self.encoding == "rgb8"
        pixels = np.broadcast_to(np.array(9 if is_colour else WALL * self.units), shape).astype(
            kind
        )
        return {
            "height": shape[0],
            "width": self.width,
            "encoding": self.encoding,
            "step": pixels.strides[0],
            "data": np.frombuffer(pixels.tobytes(), np.uint8),
        }
