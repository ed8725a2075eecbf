from pathlib import Path

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from active_perception_ros.errors import InputError
from active_perception_ros.gaze.controller import Source
from benchmarks.heads.loop import Loop, swinging
from benchmarks.heads.reference import HEADS

PAN_TILT = (Path(__file__).parents[2] / "urdf" / "pan_tilt.urdf").read_text("utf-8")
CAMERA = "camera_optical_frame"
HEAD = "pan", "tilt", CAMERA
LEFT, RIGHT, EYE = np.array([(2, 1, 1), (2, -1, 1.5), (0, 0, 1.3)])


@pytest.fixture
def loop():
    return Loop(PAN_TILT, HEAD)


@pytest.fixture
def real(data):
    return lambda robot: Loop((data / "robots" / f"{robot}.urdf").read_text("utf-8"), HEADS[robot])


def assert_within_limits(loop):
    lower, upper, fastest = loop.model.limits(loop.gaze.names)
    positions, velocities, accelerations = np.swapaxes(loop.servo.commanded, 0, 1)
    assert ((lower - 1e-9 <= positions) & (positions <= upper + 1e-9)).all()
    assert (abs(velocities) <= fastest).all()
    assert abs(accelerations).max() <= 10 + 1e-6


def stream(loop, path, seconds):
    for now in loop.run(seconds):
        if loop.steps % 5 == 0:
            loop.look_at(path(now))


@pytest.mark.parametrize("robot", HEADS)
def test_a_real_head_jumps_between_near_and_far_targets_within_its_limits(real, robot):
    loop = real(robot)

    for angles, distance in ((0.7, 0.4), 0.15), ((-0.5, -0.3), 40):
        point = loop.reference.ahead(
            loop.frame, dict(zip(HEADS[robot], angles, strict=False)), distance
        )
        loop.look_at(-point)
        loop.wait(0.4)
        loop.look_at(point)
        loop.settle()
        assert loop.miss(point) < 0.01
    assert_within_limits(loop)


@pytest.mark.parametrize("frame", [None, CAMERA])
def test_a_late_and_noisy_swinging_target_is_tracked(loop, frame):
    error, without_prediction = loop.track(swinging(EYE), 7, frame=frame)

    assert error < min(1, without_prediction / 2)
    assert loop.gaze.state == "tracking"
    assert_within_limits(loop)


def test_a_target_too_fast_and_wide_for_the_head_breaks_no_limit(loop):
    loop.track(swinging(EYE, hertz=0.12, peak=150), 5)

    assert_within_limits(loop)
    assert np.max(loop.servo.commanded, 0)[1, 0] > 1.3


def test_a_repeated_target_is_reached_and_a_small_step_in_it_is_too(loop):
    for point, seconds in (LEFT, 1.2), (LEFT + np.array([0, 0.03, 0]), 0.7), (RIGHT, 1.5):
        stream(loop, lambda now, point=point: point, seconds)
        assert loop.miss(point) < 0.1


def test_one_target_in_the_cameras_frame_is_one_move_and_is_held(loop):
    point = loop.reference.pose(CAMERA, {})[:3] @ (0.5, -0.2, 1, 1)

    loop.look_at((0.5, -0.2, 1), CAMERA)
    loop.wait(3)

    assert loop.miss(point) < 0.01
    assert (len(loop.sent), loop.gaze.state) == (1, "fixating")


def test_a_target_out_of_reach_is_looked_towards_and_said_to_be(loop):
    loop.look_at((0.5, 0, 4))
    loop.settle()

    assert loop.joints["tilt"] == pytest.approx(0.8)
    assert loop.gaze.state == "out_of_reach"
    assert np.degrees(loop.gaze.miss) == pytest.approx(loop.miss((0.5, 0, 4)))


def test_a_noisy_target_behind_the_head_does_not_swing_it_between_its_stops(loop):
    rng = np.random.default_rng(0)

    stream(loop, lambda now: (-3, rng.normal(0.02, 0.015), 1.3), 2)

    assert len({np.sign(each.positions[-1, 0]) for each in loop.sent}) == 1


def test_fixation_holds_while_the_torso_rises_and_a_hand_is_followed(real):
    loop = real("pr2")
    loop.look_at((1, 0.3, 0.8))
    loop.settle()
    for step, _ in enumerate(loop.run(2)):
        loop.others = {"torso_lift_joint": step / 1500}
        assert loop.miss((1, 0.3, 0.8)) < (0.1 if step > 90 else 1)

    loop.look_at((0, 0, 0), "r_gripper_palm_link")
    assert "r_shoulder_pan_joint" in loop.gaze.assumed_joints
    loop.others["r_shoulder_pan_joint"] = -0.5
    loop.wait(1.5)
    assert loop.miss(loop.reference.pose("r_gripper_palm_link", loop.joints)[:3, 3]) < 0.01


@pytest.mark.parametrize("origin", [(0, 0, 0), (4e5, 5e6, 0)])
def test_fixation_holds_while_the_base_drives_and_turns(loop, origin):
    def base(time):
        pose = np.eye(4)
        pose[:3, :3] = Rotation.from_euler("z", 0.4 * time).as_matrix()
        pose[:3, 3] = np.add(origin, (0.3 * time, 0, 0))
        return pose

    loop.gaze.observe_root("odom", 0, base(0))
    loop.look_at(LEFT + origin, "odom")
    for now in loop.run(3):
        if loop.steps % 7 == 0:
            loop.gaze.observe_root("odom", now, base(now))
        if now > 1.5:
            assert loop.miss(np.linalg.solve(base(now), [*(LEFT + origin), 1])[:3]) < 0.1


def test_a_lost_target_leaves_the_head_where_it_was_last_seen(loop):
    stream(loop, lambda now: (2, 0.5 * now, 1), 1)
    loop.wait(1.6)
    sent = len(loop.sent)
    loop.wait(0.5)

    assert (loop.gaze.state, len(loop.sent)) == ("lost", sent)
    assert loop.miss((2, 0.5, 1)) < 0.01


@pytest.mark.parametrize("seconds", [0.04, 1])
def test_a_users_target_overrides_the_planners_until_it_times_out(loop, seconds):
    loop.look_at(RIGHT, source=Source.PLANNER)
    stream(loop, lambda now: LEFT, seconds)
    loop.look_at(RIGHT, source=Source.PLANNER)
    loop.wait(1.4)
    assert loop.miss(LEFT) < 0.01

    loop.wait(2.5)
    assert loop.miss(RIGHT) < 0.01


def test_releasing_the_last_target_stops_the_head(loop):
    loop.look_at((-1, 1, 1), source=Source.PLANNER)
    loop.wait(0.5)
    pan = loop.joints["pan"]

    loop.gaze.release(Source.PLANNER)
    loop.wait(1)

    assert pan < loop.joints["pan"] < pan + 0.15
    assert loop.gaze.state == "idle"
    assert_within_limits(loop)


def test_lagging_servos_are_not_held_back():
    loop = Loop(PAN_TILT, HEAD, lag=0.1)

    stream(loop, lambda now: (0, 2, 1), 2.4)

    assert loop.miss((0, 2, 1)) < 0.1


@pytest.mark.parametrize("pan", [0.0, -3.0])
def test_a_head_that_is_stuck_even_past_a_limit_is_never_asked_to_leap(loop, pan):
    for now in np.arange(60) / 30:
        loop.gaze.observe_joints(now, {"pan": pan, "tilt": 0})
        loop.gaze.look_at((0, 2, 1), "base_link", now)
        if plan := loop.gaze.update(now):
            assert (abs(plan.positions[1:, 0] - pan) <= 1.5 * plan.times[1:]).all()
            assert abs(plan.positions[:, 0]).max() <= 2.9
            last = plan

    assert last.positions[-1, 0] == pytest.approx(np.pi / 2, abs=0.02)


def test_a_continuous_joint_that_is_reported_wrapped_takes_the_short_way():
    loop = Loop(PAN_TILT.replace('"pan" type="revolute"', '"pan" type="continuous"'), HEAD)
    loop.gaze.observe_joints(0, {"pan": 3.0})
    loop.gaze.look_at((-2, -1, 1), "base_link", 0)
    plan = loop.gaze.update(0)

    for now in np.arange(1, 50) / 50:
        pan, tilt = plan.at(now).position
        loop.gaze.observe_joints(now, {"pan": (pan + np.pi) % (2 * np.pi) - np.pi, "tilt": tilt})
        assert loop.gaze.update(now) is None
    assert 3.5 < pan < 3.7


def test_nothing_is_commanded_without_a_target_or_without_fresh_joints(loop):
    loop.wait(0.2)
    loop.gaze.look_at(LEFT, "base_link", 10)

    assert loop.gaze.update(10) is None
    assert (loop.sent, loop.gaze.state) == ([], "waiting")


@pytest.mark.parametrize(
    ("point", "frame", "cause"),
    [
        ((np.nan, 0, 0), "base_link", "finite"),
        ((1e300, 0, 0), "base_link", "away"),
        (RIGHT, "base_lnk", "nearest: base_link"),
    ],
)
def test_a_bad_target_is_refused_and_the_last_is_kept(loop, point, frame, cause):
    loop.look_at(LEFT)
    with pytest.raises(InputError, match=cause):
        loop.look_at(point, frame)
    loop.settle()

    assert loop.miss(LEFT) < 0.01
