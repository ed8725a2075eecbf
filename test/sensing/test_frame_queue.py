import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from active_perception_ros.sensing.camera import Camera
from active_perception_ros.sensing.drops import Drops, Missing
from active_perception_ros.sensing.forms import Picture
from active_perception_ros.sensing.frame_queue import (
    MAX_READY,
    MAX_WAITING,
    FrameQueue,
    Place,
    Shot,
)
from active_perception_ros.sensing.lens import Lens
from active_perception_ros.sensing.pose import pose_from
from active_perception_ros.sensing.pose_history import PoseHistory
from active_perception_ros.sensing.time_watch import TimeWatch

CAMERA = Camera.from_fov(4, 3, 60)


class Bench:
    """A camera whose x in metres, and whose every pixel, is the time in seconds."""

    def __init__(self, camera=CAMERA):
        self.reasons, self.jumps = {}, []
        self.drops = Drops(self.reasons.__setitem__)
        self.poses, self.watch = PoseHistory(2.0), TimeWatch(self.jump)
        self.queue = FrameQueue(self.drops, self.locate)
        self.camera(camera)

    def locate(self, shot):
        if (pose := self.poses.at(shot.stamp)) is None:
            raise Missing("no_pose", self.poses.why_none_at(shot.stamp))
        return Place(pose)

    def jump(self, seconds):
        self.jumps.append(seconds)
        self.queue.flush("time_jump", "")
        self.poses.clear()

    def camera(self, camera):
        self.queue.lens = camera and Lens.of(camera)
        self.queue.pair()

    def pose(self, seconds):
        self.watch.see("pose", round(seconds * 1e9))
        self.poses.add(round(seconds * 1e9), pose_from((seconds, 0, 0), (0, 0, 0, 1)))
        self.queue.pair()

    def image(self, seconds, shape=(3, 4)):
        self.watch.see("image", round(seconds * 1e9))
        self.queue.add(Shot(Picture(np.full(shape, seconds)), "", round(seconds * 1e9), 0.0))

    def taken(self):
        frames = list(iter(self.queue.take, None))
        for frame in frames:
            assert frame.pose[0, 3] == pytest.approx(frame.depth[0, 0])
            assert frame.depth.shape == (frame.camera.height, frame.camera.width)
        return [frame.depth[0, 0] for frame in frames]


def test_a_frame_waits_for_a_pose_after_its_stamp():
    bench = Bench()
    bench.pose(1.0)
    bench.image(1.25)
    assert bench.taken() == []
    bench.pose(2.0)
    assert bench.taken() == [1.25]


def test_a_frame_waits_for_its_camera_and_keeps_it_through_a_change_of_size():
    bench = Bench(camera=None)
    bench.image(1.0)
    bench.camera(CAMERA)
    bench.image(1.1, shape=(6, 8))
    bench.camera(Camera.from_fov(8, 6, 60))
    bench.pose(1.0)
    bench.pose(1.1)
    assert bench.taken() == [1.0, 1.1]


@pytest.mark.parametrize(
    ("camera", "poses", "cause", "reason"),
    [
        (None, [100], "no_camera_info", "depth/camera_info"),
        (Camera.from_fov(8, 6, 60), [100], "wrong_size", "is 4x3, but depth/camera_info"),
        (CAMERA, [], "no_pose", "no usable pose"),
        (CAMERA, [40], "no_pose", "60.00 s after the newest pose"),
        (CAMERA, [130], "no_pose", "30.00 s before the newest pose"),
        (CAMERA, [90, 110], "no_pose", "too far apart"),
    ],
)
def test_a_frame_that_waits_too_long_is_dropped_with_its_cause(camera, poses, cause, reason):
    bench = Bench(camera)
    for seconds in poses:
        bench.pose(seconds)
    bench.image(100)
    bench.queue.expire(now=0.5)
    assert not bench.drops.counts
    bench.queue.expire(now=6.0)
    assert bench.drops.counts == {cause: 1}
    assert reason in bench.reasons[cause]


def test_only_the_newest_frames_are_kept_for_a_slow_taker():
    bench = Bench()
    for seconds in range(50):
        bench.pose(seconds)
        bench.image(seconds)
    assert bench.taken() == list(range(50 - MAX_READY, 50))
    assert bench.drops.counts == {"stale": 50 - MAX_READY}


def test_poses_that_lag_by_more_than_the_queue_holds_still_give_frames():
    bench, taken = Bench(), []
    for tick in range(400):
        bench.image(tick / 60)
        bench.pose((tick - 2 * MAX_WAITING) / 60)
        taken += bench.taken()
    assert len(taken) > 100


def test_after_time_jumps_back_old_poses_are_not_used():
    bench = Bench()
    for seconds in (1, 2, 3, 4):
        bench.pose(seconds)
    bench.image(4.5)
    bench.image(1.5)
    assert (bench.jumps, bench.drops.counts, bench.taken()) == ([3.0], {"time_jump": 1}, [])
    bench.pose(1.5)
    assert (bench.jumps, bench.taken()) == ([3.0], [1.5])


@given(st.lists(st.tuples(st.sampled_from(["pose", "image", "take"]), st.floats(0, 2))))
def test_every_image_is_either_taken_or_counted(events):
    bench, taken = Bench(), []
    for kind, seconds in events:
        if kind == "take":
            taken += bench.taken()
        else:
            getattr(bench, kind)(round(seconds, 3))
    bench.queue.expire(now=10.0)
    images = sum(kind == "image" for kind, _ in events)
    assert len(taken + bench.taken()) + bench.drops.counts.total() == images
