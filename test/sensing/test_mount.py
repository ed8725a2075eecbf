import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from active_perception_ros.sensing.mount import optical_in_body


@given(st.tuples(*[st.floats(-3, 3)] * 3))
def test_angles_mean_what_they_do_in_urdf(rpy):
    forward, left, up = Rotation.from_euler("xyz", rpy).as_matrix().T
    expected = np.column_stack([-left, -up, forward, (0.1, 0.2, 0.3)])
    assert optical_in_body((0.1, 0.2, 0.3), rpy)[:3] == pytest.approx(expected)


def test_with_no_mount_the_camera_looks_along_x():
    assert optical_in_body(None, None)[:3, 2:].T.tolist() == [[1, 0, 0], [0, 0, 0]]
