import numpy as np
import pytest

from active_perception_ros import Camera, InputError
from active_perception_ros.sensing.focus import box_in_focus
from active_perception_ros.sensing.pose import look_at

CAMERA = Camera.from_fov(160, 120, 60)
POSE = look_at([10, 0, 1], [20, 0, 1])


def test_the_box_holds_what_is_in_the_middle_and_not_the_background():
    depth = np.full((120, 160), 4000, np.uint16)
    depth[28:92, 38:122] = 2000
    depth[50:60, 60:100] = 0
    depth[70:80, 60:100] = 65535

    low, high = box_in_focus(CAMERA, [(depth, POSE)])

    # The middle half of the image spans 1.15 m by 0.87 m at 2 m.
    np.testing.assert_allclose((low + high) / 2, [12, 0, 1], atol=0.05)
    np.testing.assert_allclose(high - low, [0.2, 1.25, 1.0], atol=0.1)


def test_frames_with_nothing_in_range_point_at_the_depth_scale():
    with pytest.raises(InputError, match="depth_scale"):
        box_in_focus(CAMERA, [(np.full((120, 160), 20_000, np.uint16), POSE)])
