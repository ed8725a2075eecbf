import numpy as np
import pytest

from active_perception_ros import Camera, InputError
from active_perception_ros.sensing.focus import box_in_focus
from active_perception_ros.sensing.pose import look_at

CAMERA = Camera.from_fov(160, 120, 60)
POSE = look_at([10, 0, 1], [20, 0, 1])


def test_the_box_holds_what_is_shown_but_not_strays():
    depth = np.full((120, 160), 2000, np.uint16)
    depth[58:62] = 4500
    depth[20:40, 60:100] = 0
    depth[80:100, 60:100] = 65535
    depth[58:62, :80] = 2000

    low, high = box_in_focus([(depth, CAMERA, POSE)])

    # The image spans 2.31 m by 1.73 m at 2 m.
    np.testing.assert_allclose((low + high) / 2, [12, 0, 1], atol=0.07)
    np.testing.assert_allclose(high - low, [0.21, 2.31, 1.73], atol=0.15)


def test_frames_with_nothing_in_range_point_at_the_depth_scale():
    with pytest.raises(InputError, match="depth_scale"):
        box_in_focus([(np.full((120, 160), 20_000, np.uint16), CAMERA, POSE)])
