from itertools import product

import numpy as np
import pytest

from active_perception_ros.errors import InputError
from active_perception_ros.kinematics.aiming import Head
from active_perception_ros.kinematics.model import RobotModel
from benchmarks.heads.reference import HEADS, Reference, random_head, urdf

ZERO = (0, 0, 0)


def two_axes(pan=(-3, 3, 1), kind="revolute", camera=(0.05, 0.02, 0.03)):
    return urdf(
        ("pan", kind, "base", "neck", ZERO, ZERO, (0, 0, 1), pan),
        ("tilt", "revolute", "neck", "skull", ZERO, ZERO, (0, 1, 0), (-1, 1, 1)),
        ("mount", "fixed", "skull", "camera", camera, ZERO, (1, 0, 0), ZERO),
    )


@pytest.fixture(params=[*HEADS, "set back", *range(12)])
def case(request):
    """A head, its reference, the positions of its other joints, and a random generator."""
    if request.param in HEADS:
        file = request.getfixturevalue("data") / "robots" / f"{request.param}.urdf"
        text, names = file.read_text("utf-8"), HEADS[request.param]
    elif request.param == "set back":
        text, names = two_axes(camera=(-0.3, 0.05, 0.1)), ("pan", "tilt", "camera")
    else:
        text, names = random_head(np.random.default_rng(request.param)), ("pan", "tilt", "optical")
    head, rng = Head(RobotModel(text), *names), np.random.default_rng(1)
    others = {name: rng.uniform(0, 0.3) for name in head.model.chain(names[2])}
    return head, Reference(text), others, rng


def posture(head, others, angles):
    return others | dict(zip(head.names, angles, strict=True))


def test_any_point_that_the_camera_can_face_is_hit_exactly(case):
    head, reference, others, rng = case
    frame = head.optical_frame
    truths = rng.uniform(*np.clip([head.lower, head.upper], -4, 4), (25, 2))
    points = [
        reference.ahead(frame, posture(head, others, truth), distance)
        for truth, distance in zip(truths, np.geomspace(0.05, 1000, 25), strict=True)
    ]

    angles, poses, misses = head.angles_towards(points, others)

    assert ((head.lower <= angles) & (angles <= head.upper)).all()
    assert misses.max() < 1e-4
    for point, found, pose in zip(points, angles, poses, strict=True):
        joints = posture(head, others, found)
        assert reference.miss(frame, joints, point) < 0.01
        np.testing.assert_allclose(pose[:3, [3, 2]].T, reference.ray(frame, joints), atol=1e-9)


def test_no_posture_on_a_grid_looks_nearer_to_a_point_out_of_reach(case):
    head, reference, others, rng = case
    lower, upper = np.clip([head.lower, head.upper], -4, 4)
    grid = np.array([head.pose(at, others) for at in product(*np.linspace(lower, upper, 25).T)])
    points = grid[0, :3, 3] + rng.normal(size=(25, 3))
    rays = points[:, None] - grid[:, :3, 3]
    cosines = (rays * grid[:, :3, 2]).sum(-1) / np.linalg.norm(rays, axis=-1)

    angles, _, misses = head.angles_towards(points, others)

    assert ((head.lower <= angles) & (angles <= head.upper)).all()
    assert (misses <= np.arccos(cosines.max(1)) + 1e-3).all()
    for point, found, miss in zip(points, angles, np.degrees(misses), strict=True):
        truth = reference.miss(head.optical_frame, posture(head, others, found), point)
        assert miss == pytest.approx(truth, abs=1e-5)


@pytest.mark.parametrize("kind", ["continuous", "revolute"])
def test_a_joint_with_turns_to_spare_takes_the_nearest(kind):
    head = Head(RobotModel(two_axes((-10, 10, 1), kind, ZERO)), "pan", "tilt", "camera")

    angles, _, _ = head.angles_towards([(0, 1, 0)], near=(7, 0))

    np.testing.assert_allclose(angles, [(2.5 * np.pi, 0)], atol=1e-9)


def test_points_on_the_axes_or_at_the_camera_give_finite_angles():
    head = Head(RobotModel(two_axes()), "pan", "tilt", "camera")

    answers = head.angles_towards([ZERO, (0, 0, 5), (0, 0, -5), (0.05, 0.02, 0.03)])

    assert all(np.isfinite(each).all() for each in answers)
    assert head.angles_towards(np.empty((0, 3)))[1].shape == (0, 4, 4)


@pytest.mark.parametrize(
    ("kind", "names", "cause"),
    [
        ("revolute", ("pan", "pan", "camera"), "both 'pan'"),
        ("revolute", ("pan", "mount", "camera"), "that joint is fixed"),
        ("revolute", ("pan", "tilt", "neck"), "neck is moved by pan"),
        ("prismatic", ("pan", "tilt", "camera"), "slides"),
    ],
)
def test_joints_that_cannot_aim_the_camera_are_refused(kind, names, cause):
    with pytest.raises(InputError, match=cause):
        Head(RobotModel(two_axes(kind=kind)), *names)
