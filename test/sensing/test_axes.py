import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from active_perception_ros.sensing.axes import FrameAxes
from active_perception_ros.sensing.pose import upright_pose


def body_of(optical):
    body = optical.copy()
    body[:3, :3] = np.column_stack([optical[:3, 2], -optical[:3, 0], -optical[:3, 1]])
    return body


@given(st.floats(-3.2, 3.2), st.floats(-1.57, 1.0), st.booleans())
def test_a_frame_that_is_not_named_optical_is_judged_by_how_it_stands(yaw, pitch, is_body):
    optical, axes = upright_pose((1, 2, 3), yaw, pitch), FrameAxes()
    pose = body_of(optical) if is_body else optical
    assert pose @ axes.turn("camera_link", pose) == pytest.approx(optical)
    assert "'camera_link'" in axes.guess and "sensor.axes" in axes.guess


@pytest.mark.parametrize(
    ("setting", "frame", "is_x_forward", "is_body", "is_named"),
    [
        ("auto", "camera_optical_frame", True, False, False),
        ("auto", "robot::head::depth", None, True, True),
        ("auto", "camera", True, True, True),
        ("body", "camera_optical_frame", None, True, False),
        ("optical", "robot::head::depth", None, False, False),
    ],
)
def test_names_clouds_and_the_setting_outrank_that(setting, frame, is_x_forward, is_body, is_named):
    axes = FrameAxes(setting)
    turn = axes.turn(frame, upright_pose((0, 0, 0), 0, 0), is_x_forward)
    assert turn[:3, 2].tolist() == ([1, 0, 0] if is_body else [0, 0, 1])
    assert bool(axes.guess) == is_named
