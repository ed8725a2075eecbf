"""Draws points into a depth image."""

import math

from active_perception_ros.arrays import Array
from active_perception_ros.jit import kernel


@kernel
def splat(
    x: Array, y: Array, z: Array, fx: float, fy: float, cx: float, cy: float, depth: Array
) -> None:
    """Each pixel of `depth`, which starts as zeros, takes the nearest point that falls in it."""
    height, width = depth.shape
    for point in range(len(z)):
        u, v = x[point] / z[point] * fx + cx + 0.5, y[point] / z[point] * fy + cy + 0.5
        if 0 < z[point] < math.inf and 0 <= u < width and 0 <= v < height:
            held = depth[int(v), int(u)]
            if held == 0 or z[point] < held:
                depth[int(v), int(u)] = z[point]
