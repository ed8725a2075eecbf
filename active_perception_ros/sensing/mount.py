"""Where a camera sits on a body whose x is forward and z is up."""

import math
from collections.abc import Sequence

import numpy as np

from active_perception_ros.arrays import Array
from active_perception_ros.sensing.pose import OPTICAL_IN_BODY, pose_from


def optical_in_body(position: Sequence[float] | None, rpy: Sequence[float] | None) -> Array:
    """The optical frame of a camera placed as a URDF origin places a link; None is no offset."""
    mount = pose_from(position or (0, 0, 0), (0, 0, 0, 1))
    for axis, angle in reversed(list(zip(np.eye(3), rpy or (0, 0, 0), strict=True))):
        mount = mount @ pose_from((0, 0, 0), (*axis * math.sin(angle / 2), math.cos(angle / 2)))
    return mount @ OPTICAL_IN_BODY
