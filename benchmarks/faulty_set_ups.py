"""Robots, sound and broken, and what `check` should say of each, live or in a bag."""

import re
from typing import NamedTuple

import numpy as np

from benchmarks.faulty_robot import OPTICAL, URDF

TF = {"pose.source": "tf"}
CLEARED = {"robot.unknown_space": "free_outside_region", "robot.radius": 0.1}
HEAD = {"robot.type": "head", "head.pan_joint": "pan", "head.tilt_joint": "tilt"}
HEAD |= {"head.optical_frame": OPTICAL}
BOTH = ("pan", "tilt")


class SetUp(NamedTuple):
    """`trouble` matches the one failure or warning; None is for a sound set-up."""

    robot: dict
    values: dict
    trouble: str | None
    where: str = "bag live"


def region_at(x, y, z):
    return {"region.min": [x - 0.3, y - 0.3, z - 0.3], "region.max": [x + 0.3, y + 0.3, z + 0.3]}


def by_tf(**faults):
    return {"poses_kind": "tf"} | faults


SET_UPS = {
    "sound, and must look round first": SetUp({}, {}, None),
    "sound, best-effort": SetUp({"encoding": "32FC1", "units": 1}, CLEARED, None, "live"),
    "sound, by TF": SetUp(by_tf(), TF, None),
    "sound head": SetUp(
        {"joints": BOTH, "has_urdf": True}, HEAD | region_at(0, 2, 0.5), None, "bag"
    ),
    "sound base, with the region behind it": SetUp(
        {"poses_kind": "odom", "poses": "odom"},
        {"robot.type": "base", "pose.source": "odometry", "sensor.mount_rpy": [0, 0, 0]}
        | region_at(-3, 0, 0.4),
        None,
        "bag",
    ),
    "camera not remapped": SetUp(
        {"depth": "camera/depth/image_rect_raw"},
        {},
        r"failed depth: \S+ has no publisher => -r depth/image:=\S*/camera/depth/image_rect_raw, ",
        "live",
    ),
    "robot in another namespace": SetUp(
        {"depth": "r1/depth/image", "info": "r1/depth/camera_info", "poses": "r1/pose"},
        {},
        r"failed depth: .* => -r __ns:=\S+/r1,",
        "live",
    ),
    "a second camera that is not there": SetUp(
        by_tf(), TF | {"sensor.cameras": 2}, "failed depth_2: .*no other camera", "bag"
    ),
    "colour image": SetUp({"encoding": "rgb8"}, {}, "failed encoding: .*'rgb8'.* => .*16UC1"),
    "millimetres as floats": SetUp(
        {"encoding": "32FC1"}, region_at(0, 2, 0.5), "failed encoding: .*not metres"
    ),
    "tenths of millimetres": SetUp(
        {"units": 1e4}, region_at(0, 2, 0.5), "warning encoding.* 14 m.*depth_scale", "bag"
    ),
    "no CameraInfo": SetUp({"info": ""}, {}, "failed info: .*no CameraInfo is beside"),
    "uncalibrated": SetUp({"focal": 0}, {}, "failed calibration: .*uncalibrated.* => calibrate"),
    "another camera's CameraInfo": SetUp(
        {"info_width": 128}, {}, "failed calibration: .*64x48.*128x96"
    ),
    "no poses": SetUp({"poses": ""}, {}, "failed poses: .*no other poses", "bag"),
    "odometry, but poses are expected": SetUp(
        {"poses_kind": "odom", "poses": "odom"},
        {"sensor.mount_rpy": [0, 0, 0]},
        "failed poses: .* => set `pose.source: odometry`",
    ),
    "odometry, and no mount": SetUp(
        {"poses_kind": "odom", "poses": "odom"},
        {"pose.source": "odometry"},
        "warning mount: .*origin of 'base_link'.* => set sensor.mount_position",
        "bag",
    ),
    "poses in another frame": SetUp(
        {"poses_frame": "odom"}, {}, "failed poses: .*'odom'.*'map' => set `map.frame: odom`"
    ),
    "zero quaternions": SetUp({"turn_scale": 0}, {}, "failed frames: .*quaternion"),
    "a body's poses": SetUp({"mount": np.eye(4)}, {}, "failed axes: .* => set `sensor.axes: body`"),
    "poses on another clock": SetUp(
        {"poses_late": 100}, {}, r"failed clock: .* stamped -(99|100)\.\d s from \S*/pose"
    ),
    "another computer's clock": SetUp(
        {"depth_late": -60, "poses_late": -60}, {}, r"failed clock: .*-6\d.* => .*chrony", "live"
    ),
    "sim time with no clock": SetUp(
        {}, {"use_sim_time": True}, "failed clock: .*nothing came on /clock", "live"
    ),
    "TF, but poses are expected": SetUp(by_tf(), {}, "failed poses: .* => set `pose.source: tf`"),
    "TF with no map": SetUp(
        by_tf(poses_frame="odom"), TF, "failed tf: .* => set `map.frame: odom`"
    ),
    "TF in two trees": SetUp(
        by_tf(mounted_on="camera_link"), TF, "failed tf: .* => .*--child-frame-id camera_link"
    ),
    "TF with another name for the camera": SetUp(
        by_tf(mounted="cam_optical"), TF, "failed tf: .* => set `sensor.frame: cam_optical`"
    ),
    "TF whose optical frame is a body's": SetUp(
        by_tf(mount=np.eye(4)), TF, "failed axes: .* => set `sensor.axes: body`"
    ),
    "TF of Gazebo's body frame": SetUp(
        by_tf(mount=np.eye(4), frame="rover::head::depth"), TF, "warning axes: .*x forward", "bag"
    ),
    "sound cloud": SetUp(by_tf(encoding="cloud", info=""), TF, None, "bag"),
    "cloud with x forward, in a frame named optical": SetUp(
        by_tf(encoding="body cloud"), TF, "failed axes: .*x forward.*`sensor.axes: body`", "bag"
    ),
    "TF with two parents": SetUp(
        by_tf(second_parent="rig"), TF, "failed tf: .*more than one parent.*base_link, rig", "bag"
    ),
    "head with a misspelt link": SetUp(
        {"joints": BOTH, "has_urdf": True},
        HEAD | {"head.optical_frame": "camera_optical"},
        f"failed robot: .*nearest: {OPTICAL}",
    ),
    "sensor.frame that the URDF lacks": SetUp(
        {"has_urdf": True}, {"sensor.frame": "eye"}, "failed inputs: .*'eye'.*nearest", "live"
    ),
    "no view within the budget": SetUp(
        {}, {"stop.max_time": 0.1}, "failed region: .*stop.max_time", "bag"
    ),
    "head with no URDF": SetUp({"joints": BOTH}, HEAD, "failed urdf: .*robot.description", "bag"),
    "head with a joint missing": SetUp(
        {"joints": ("pan", "tilt_joint"), "has_urdf": True},
        HEAD,
        "failed joints: no position of tilt .*nearest: tilt_joint",
    ),
    "head with a misspelt joint": SetUp(
        {"joints": BOTH, "has_urdf": True},
        HEAD | {"head.pan_joint": "pam"},
        "failed robot: .*'pam'.*nearest: pan",
        "bag",
    ),
    "region out of a head's range": SetUp(
        {"joints": BOTH},
        HEAD | {"robot.description": str(URDF)} | region_at(8, 0, 0.5),
        "failed region: no pose of the robot can see",
    ),
    "region far above a base": SetUp(
        {}, {"robot.type": "base"} | region_at(2, 0, 9), "failed region: no pose", "bag"
    ),
    "region under a base's floor": SetUp(
        {}, {"robot.type": "base"} | region_at(2, 0, -1), "failed region: .*under the floor", "bag"
    ),
    "region far outside the workspace": SetUp(
        {},
        {"workspace.min": [0, -1, 0], "workspace.max": [1, 1, 1]} | region_at(-20, 0, 0.5),
        "failed region: .* => .*workspace",
        "bag",
    ),
    "region in UTM": SetUp(
        {}, region_at(5e5, 4e6, 0), "failed frames: .*km from the region", "bag"
    ),
}


def assert_as_expected(name, troubles, said):
    if (wanted := SET_UPS[name].trouble) is None:
        assert troubles == [] and "view" in said["region"]
        return
    # Images that find no pose follow from clocks that are apart.
    first, *others = troubles
    assert re.match(wanted, first), troubles
    assert all("clock" in first and each.startswith("failed frames") for each in others), troubles
