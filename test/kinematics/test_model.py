from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from active_perception_ros.errors import InputError
from active_perception_ros.kinematics.model import RobotModel
from benchmarks.heads.reference import Reference, urdf

ZERO, Z, LIMITS = (0, 0, 0), (0, 0, 1), (-1, 1, 2)
ARM = urdf(
    ("shoulder", "revolute", "base", "upper", (0, 0, 0.5), ZERO, Z, LIMITS),
    ("elbow", "revolute", "upper", "lower", (0.3, 0, 0), ZERO, Z, (0.5, 1, 0)),
    ("wrist", "continuous", "lower", "hand", (0.2, 0, 0), ZERO, Z, LIMITS),
)


@pytest.mark.parametrize("robot", ["locobot", "panda_collision", "pr2", "stretch_se3", "ur5_robot"])
def test_poses_and_jacobians_match_the_urdf_read_by_hand(data, robot):
    file = data / "robots" / f"{robot}.urdf"
    model, reference = RobotModel.from_file(file), Reference(file.read_text("utf-8"))
    lower, upper = np.clip(model.limits(model.joints)[:2], -7, 7)
    at = dict(zip(model.joints, np.random.default_rng(0).uniform(lower, upper), strict=True))

    for link in model.links:
        pose, chain = reference.pose(link, at), model.chain(link)
        nudged = [reference.pose(link, at | {name: at[name] + 1e-7})[:3, 3] for name in chain]
        slopes = (np.reshape(nudged, (-1, 3)) - pose[:3, 3]).T / 1e-7

        np.testing.assert_allclose(model.pose(link, at), pose, atol=1e-9)
        np.testing.assert_allclose(model.jacobian(link, at, chain)[:3], slopes, atol=1e-5)


def test_limits_are_infinite_where_the_urdf_sets_none():
    limits = RobotModel(ARM).limits(["shoulder", "elbow", "wrist"])

    np.testing.assert_equal(limits, [[-1, 0.5, -np.inf], [1, 1, np.inf], [2, np.inf, 2]])


def test_a_joint_that_is_not_given_rests_within_its_limits():
    expected = Reference(ARM).pose("hand", {"elbow": 0.5})

    np.testing.assert_allclose(RobotModel(ARM).pose("hand", {}), expected, atol=1e-12)


def test_a_mimic_follows_its_leader_and_cannot_be_named():
    mimic = '<mimic joint="shoulder" multiplier="-2" offset="0.1"/><child link="lower"/>'
    text = ARM.replace('<child link="lower"/>', mimic)
    model, at = RobotModel(text), {"shoulder": 0.3}

    assert model.chain("hand") == list(model.joints) == ["shoulder", "wrist"]
    np.testing.assert_allclose(model.pose("hand", at), Reference(text).pose("hand", at), atol=1e-12)
    with pytest.raises(InputError, match="only mimics shoulder"):
        model.require_joint("elbow", "head.pan_joint")


def test_a_missing_name_is_refused_with_the_nearest():
    with pytest.raises(InputError, match=r"head\.pan_joint is 'elbo'.*nearest: elbow"):
        RobotModel(ARM).require_joint("elbo", "head.pan_joint")
    with pytest.raises(InputError, match=r"arm\.tool_frame is 'Hand'.*nearest: hand"):
        RobotModel(ARM).require_frame("Hand", "arm.tool_frame")


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        (ARM, "", "must be XML"),
        (ARM, "robot.urdf", "must be XML, but it is 'robot.urdf'"),
        (ARM, "<sdf/>", "must be <robot>"),
        ("</robot>", "", "not well-formed.*line"),
        ('<link name="hand"/>', '<x:head xmlns:x="http://ros.org/wiki/xacro"/>', "xacro file"),
        ('<link name="hand"/>', '<link name="hands"/>', "'hand' is not a link; nearest: hands"),
        ('<link name="hand"/>', '<link name="hand"/>' * 2, "2 links are named 'hand'"),
        ("</robot>", '<link name="stray"/></robot>', "'stray' both lack a parent"),
        ('<parent link="base"/>', '<parent link="hand"/>', "loop"),
        ('<child link="hand"/>', '<child link="upper"/>', "child of 2 joints"),
        ("continuous", "hinge", "'wrist': its type is 'hinge'"),
        ("0.3 0 0", "0,3 0 0", "'elbow'.*must be 3 numbers"),
        ('axis xyz="0 0 1"', 'axis xyz="0 0 0"', "axis is zero"),
        ('lower="0.5"', 'lower="5"', "lower limit, 5, is above"),
        (' effort="1"', "", "needs <limit"),
        ('<child link="hand"/>', '<child link="hand"/><mimic joint="wrist"/>', "each other"),
    ],
    ids=lambda text: text[:20],
)
def test_a_broken_urdf_is_refused_with_its_cause(old, new, cause):
    with pytest.raises(InputError, match=f"URDF is broken.*{cause}"):
        RobotModel(ARM.replace(old, new))


def test_a_file_as_windows_saves_it_is_read_and_a_bad_one_is_named(tmp_path):
    file = tmp_path / "arm.urdf"
    with pytest.raises(InputError, match=r"cannot read .*arm\.urdf"):
        RobotModel.from_file(file)
    file.write_text(ARM, "utf-16")
    with pytest.raises(InputError, match="save the URDF as UTF-8"):
        RobotModel.from_file(file)
    file.write_text(f'\n<?xml version="1.0"?>\n{ARM}', "utf-8-sig", newline="\r\n")

    assert RobotModel.from_file(file).joints == ("shoulder", "elbow", "wrist")


def test_threads_may_share_a_model():
    model, angles = RobotModel(ARM), np.linspace(-1, 1, 500)

    with ThreadPoolExecutor(4) as pool:
        sines = list(pool.map(lambda at: model.pose("upper", {"shoulder": at})[1, 0], angles))

    np.testing.assert_allclose(sines, np.sin(angles), atol=1e-12)
