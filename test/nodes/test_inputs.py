"""Real sensors' habits, through the planner's process: forms, lenses, URDFs, cameras and TF."""

import array
import struct
from io import BytesIO

import numpy as np
import pytest
from PIL import Image as Pillow
from scipy.spatial.transform import Rotation

pytest.importorskip("rclpy")

from geometry_msgs.msg import PoseStamped, TransformStamped
from nav_msgs.msg import Odometry
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import CameraInfo, CompressedImage, Image, JointState, PointCloud2
from std_msgs.msg import String

from active_perception_ros import Camera, VoxelMap
from active_perception_ros.nodes import messages
from active_perception_ros.nodes.qos import LATCHED
from active_perception_ros.sensing.pose import look_at

CAMERA = Camera(160, 120, 160, 160, 79.5, 59.5)
RAYS = CAMERA.pixel_rays()
TO_BODY = np.array([[0.0, -1, 0, 0], [0, 0, -1, 0], [1, 0, 0, 0], [0, 0, 0, 1]])
SIDES = [look_at(0.7 * np.array([np.cos(a), np.sin(a), 0.1]), (0, 0, 0.1)) for a in range(6)]
# A camera on a turntable, and a paddle that slides across its view.
URDF = """<robot name="r"><link name="base"/><link name="camera_link"/>
  <joint name="turn" type="continuous">
    <parent link="base"/><child link="camera_link"/><origin xyz="0 0 .1"/><axis xyz="0 0 1"/>
  </joint>
  <joint name="slide" type="prismatic">
    <parent link="camera_link"/><child link="paddle"/><origin xyz=".3 0 0"/><axis xyz="0 1 0"/>
    <limit lower="-1" upper="1" velocity="1" effort="1"/>
  </joint>
  <link name="paddle"><collision><geometry><sphere radius=".03"/></geometry></collision></link>
</robot>"""


def ball(pose, centre=(0, 0, 0), radius=0.15, rays=RAYS):
    rays, eye = rays @ pose[:3, :3].T, pose[:3, 3] - centre
    a, b = (rays**2).sum(-1), rays @ eye
    root = b * b - a * (eye @ eye - radius**2)
    return np.where((root > 0) & (b < 0), (-b - np.sqrt(abs(root))) / a, np.inf)


def saved_map(rig, file):
    assert rig.call("save_map").success
    return VoxelMap.load(file)


def assert_only_ball(voxels, seen_from, centre=(0, 0, 0)):
    points = voxels.occupied_points() - centre
    assert abs(np.linalg.norm(points, axis=1) - 0.15).max() < 0.02
    for pose in seen_from:
        towards = pose[:3, 3] / np.linalg.norm(pose[:3, 3])
        assert np.linalg.norm(points - 0.15 * towards, axis=1).min() < 0.02


def until_fused(rig, send, frames=1):
    wanted = rig.count("frames_fused") + frames
    rig.until(lambda: rig.count("frames_fused") >= wanted, send)


@pytest.fixture
def file(tmp_path):
    return str(tmp_path / "map.npz")


def test_depth_is_found_in_whichever_form_is_published(planner, file):
    rig = planner({"map.file": file}, qos=None)
    rig.offer("pose", PoseStamped)

    def send(topic, make):
        rig.seconds += 0.05
        rig.send_pose()
        rig.publishers[topic].publish(make(rig.header("camera")))

    def cloud(header):
        depth = ball(rig.pose)
        return messages.cloud_message(header, RAYS[depth < 9] * depth[depth < 9, None], 0.02)

    def packed(header, kind="PNG"):
        depth = np.nan_to_num(1000 * ball(rig.pose), posinf=0)
        Pillow.fromarray(depth.astype("u2" if kind == "PNG" else "u1")).save(out := BytesIO(), kind)
        data = struct.pack("<iff", 0, 0, 0) * (kind == "PNG") + out.getvalue()
        return CompressedImage(header=header, format="16UC1; ", data=array.array("B", data))

    def distorted(header):
        rays = RAYS
        for _ in range(20):
            rays = RAYS / (1 - 0.3 * (rays[..., :2] ** 2).sum(-1, keepdims=True) * [1, 1, 0])
        return messages.image_message(header, ball(rig.pose, rays=rays))

    # Each outranks those before it, which go on being offered.
    rig.offer("depth/image/compressed", CompressedImage)
    rig.until(
        lambda: "is a JPEG" in rig.said.get("frames", ""),
        lambda: send("depth/image/compressed", lambda header: packed(header, "JPEG")),
    )
    rig.pose = SIDES[0]
    rig.offer("depth/points", PointCloud2)
    until_fused(rig, lambda: send("depth/points", cloud))

    rig.offer("depth/camera_info", CameraInfo, LATCHED)
    rig.send_info()
    rig.offer("depth/image/compressedDepth", CompressedImage)
    rig.pose, rig.seconds = SIDES[2], rig.seconds + 1
    rig.until(rig.publishers["depth/image/compressedDepth"].get_subscription_count)
    until_fused(rig, lambda: send("depth/image/compressedDepth", packed), 25)

    info = messages.camera_message(rig.header("camera"), CAMERA)
    info.d[0] = -0.3
    rig.publishers["depth/camera_info"].publish(info)
    rig.offer("depth/image", Image)
    rig.pose = look_at(SIDES[4][:3, 3], (0.15, -0.1, 0.1))
    rig.until(lambda: "taken to be distorted" in rig.process.log)
    until_fused(rig, lambda: send("depth/image", distorted), 25)
    assert_only_ball(saved_map(rig, file), SIDES[::2])


def test_a_robot_with_two_cameras_maps_with_both_and_leaves_itself_out(planner, file):
    pytest.importorskip("pinocchio")
    rig = planner({"map.file": file, "pose.source": "odometry", "sensor.cameras": 2}, qos=None)
    rig.offer("robot_description", String, LATCHED)
    rig.publishers["robot_description"].publish(String(data=URDF))
    rig.offer("odom", Odometry)
    rig.offer("joint_states", JointState)
    rig.offer("depth_2/pose", PoseStamped)
    for name in ("depth", "depth_2"):
        rig.offer(f"{name}/image", Image)
        rig.offer(f"{name}/camera_info", CameraInfo)
    rig.until_matched()
    base, eye = np.eye(4), look_at((0, -0.7, 0), (0, 0, 0))
    base[:3, 3] = 0, -0.7, -0.1

    def see(name, frame, depth):
        header = rig.header(frame)
        rig.publishers[f"{name}/camera_info"].publish(messages.camera_message(header, CAMERA))
        rig.publishers[f"{name}/image"].publish(messages.image_message(header, depth))

    def second_camera():
        rig.seconds += 0.05
        see("depth_2", "rear", ball(SIDES[2]))
        rig.publishers["depth_2/pose"].publish(messages.stamped_pose(rig.header("map"), SIDES[2]))

    until_fused(rig, second_camera)
    assert rig.said["state"] == "waiting"
    rig.until(lambda: "not filtered out of images in 'rear'" in rig.said["frames"], second_camera)

    def first_camera():
        """The joints come late, and the paddle is in mid-swing at the image's stamp."""
        rig.seconds += 0.1
        see("depth", "camera_link", np.minimum(ball(eye), ball(eye, (-0.04, -0.4, 0), 0.03)))
        rig.send_pose(base)
        for step, slide in ((-0.02, -0.16), (0.04, 0.24)):
            rig.seconds += step
            joints = JointState(name=["turn", "slide"], position=[np.pi / 2, slide])
            joints.header = rig.header("")
            rig.publishers["joint_states"].publish(joints)

    rig.until_state("idle", first_camera)
    voxels = saved_map(rig, file)
    assert_only_ball(voxels, [eye, SIDES[2]])
    behind_paddle, beside_it = voxels.probability([[-0.05, -0.31, 0.01], [0.05, -0.31, 0.01]])
    assert behind_paddle == 0.5 > beside_it


@pytest.mark.full_ros("tf2_ros", "tf_transformations")
def test_tf_places_a_drivers_frame_on_the_robot_for_the_self_filter(planner, file):
    from tf2_msgs.msg import TFMessage

    rig = planner({"map.file": file, "pose.source": "tf", "robot_description": URDF}, qos=None)
    rig.offer("/tf_static", TFMessage, LATCHED)
    rig.offer("joint_states", JointState)
    rig.offer("depth/image", Image)
    rig.offer("depth/camera_info", CameraInfo)
    rig.until_matched()
    base, eye = np.eye(4), look_at((0, -0.7, 0), (0, 0, 0))
    base[:3, 3] = 0, -0.7, -0.1
    links = []
    for parent, child, pose in (
        ("map", "base", base),
        ("base", "camera", np.linalg.inv(base) @ eye),
    ):
        links.append(link := TransformStamped(header=rig.header(parent), child_frame_id=child))
        at, link.transform.rotation = (
            link.transform.translation,
            messages.pose_message(pose).orientation,
        )
        at.x, at.y, at.z = pose[:3, 3].tolist()
    rig.publishers["/tf_static"].publish(TFMessage(transforms=links))

    def frame():
        rig.seconds += 0.05
        joints = JointState(
            header=rig.header(""), name=["turn", "slide"], position=[np.pi / 2, 0.04]
        )
        rig.publishers["joint_states"].publish(joints)
        rig.send_info()
        rig.send_image(depth=np.minimum(ball(eye), ball(eye, (-0.04, -0.4, 0), 0.03)))

    until_fused(rig, frame, 5)
    assert_only_ball(saved_map(rig, file), [eye])


def test_a_bodys_pose_given_as_the_optical_one_is_named(planner):
    rig = planner()
    rig.pose = rig.start @ TO_BODY
    rig.until(lambda: "set sensor.axes to body" in rig.said.get("frames", ""), rig.frame)


@pytest.mark.full_ros("tf2_ros", "tf_transformations")
def test_tf_gives_the_pose_at_the_stamp_through_every_fault(planner, file):
    from tf2_msgs.msg import TFMessage

    utm = np.array([500_000.0, 5_000_000.0, 0.0])
    region = {"region.min": utm - 0.2, "region.max": utm + 0.2}
    rig = planner(region | {"map.file": file, "pose.source": "tf", "autostart": True}, qos=None)
    rig.offer("/tf", TFMessage, qos_profile_sensor_data)
    rig.offer("/tf_static", TFMessage, LATCHED)
    rig.offer("depth/image", Image)
    rig.offer("depth/camera_info", CameraInfo, LATCHED)
    rig.send_info()
    rig.until_matched()

    def send_tf(pose, parent="map", child="link", topic="/tf", shift=utm, length=1.0):
        link = TransformStamped(header=rig.header(parent), child_frame_id=child)
        at, turn = link.transform.translation, link.transform.rotation
        at.x, at.y, at.z = (pose[:3, 3] + shift).tolist()
        quaternion = length * Rotation.from_matrix(pose[:3, :3]).as_quat()
        turn.x, turn.y, turn.z, turn.w = quaternion.tolist()
        rig.publishers[topic].publish(TFMessage(transforms=[link]))

    def frame(lead=0.0, **faults):
        """A body frame, as Gazebo gives, whose poses come late and far to either side."""
        rig.seconds += 0.1
        rig.send_image()
        for step, sideways in ((-0.01, -0.1), (0.04, 0.3)):
            rig.seconds += step + lead
            send_tf(rig.pose @ TO_BODY, **{"shift": utm + sideways * rig.pose[:3, 0]} | faults)
            rig.seconds -= lead

    def until_said(words, **faults):
        rig.until(lambda: words in rig.said.get("frames", ""), lambda: frame(**faults))

    rig.pose = SIDES[0]
    until_said("no transform from 'camera' to 'map'")
    send_tf(np.eye(4), "link", "camera", "/tf_static", 0)
    rig.until(lambda: rig.paths, frame)
    until_said("'camera' is not named optical, and is taken to have x forward")

    # The same stamps again, with the camera elsewhere: the old transforms must not serve.
    rig.seconds, rig.pose = rig.seconds - 1, SIDES[3]
    rig.until(lambda: "time jumped back" in rig.process.log, frame)
    until_fused(rig, frame, 25)
    assert not all(path.poses for path in rig.paths)

    rig.seconds += 20
    until_said("quaternion whose length is not 1", length=0.0)
    until_said("1000 km from the region", shift=utm + 1e6 * np.eye(3)[0])
    until_said("s before the newest pose", lead=100.0)
    assert rig.said["state"] == "waiting"
    assert_only_ball(saved_map(rig, file), [SIDES[0], SIDES[3]], utm)
