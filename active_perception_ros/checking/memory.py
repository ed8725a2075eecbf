"""How much memory the planner's process will need, as fitted to `benchmarks.check_memory`."""

import math
import os
from typing import NamedTuple

from active_perception_ros.checking.finding import Finding, failed, ok, warning
from active_perception_ros.mapping.store import BLOCK, CHUNK_SIDE
from active_perception_ros.planning.planner import Planner

MB = 10**6

# Python, numba, SciPy and ROS; Pinocchio; and an arm's grids and postures.
_PROGRAM, _URDF, _ARM = 270 * MB, 50 * MB, 30 * MB
# A camera's frames that are queued or being fused, as float32.
_BYTES_A_PIXEL = 12 * 4
# Only blocks that are not all alike are stored. In the open those lie where the edges of images
# have cut the air, in sheets whose area comes to this many times the square of the range.
_SHEETS = 80
_BYTES_A_CHUNK = 400  # of the index, with its room to grow
# A decision lists the occupied voxels round the region, several times over.
_BYTES_A_SURFACE_VOXEL = 80
# Furniture, and surfaces that are more than a voxel thick.
_CLUTTER = 1.5


class Memory(NamedTuple):
    """Peak megabytes. What lies round the region is not known, so there are two cases."""

    in_a_room: int  # whose walls are the region's
    in_the_open: int  # where rays run their whole range, past the region and any floor


def estimate_memory(planner: Planner) -> Memory:
    parameters, camera = planner.parameters, planner.camera
    robot, side, (x, y, z) = parameters.robot.type, parameters.resolution, parameters.region.size
    fixed = _PROGRAM + _URDF * (robot in ("head", "arm") or bool(planner.model))
    fixed += _ARM * (robot == "arm") + planner.map.nbytes
    fixed += _BYTES_A_PIXEL * camera.width * camera.height * parameters.sensor.cameras

    faces, reach = 2 * (x * y + y * z + z * x), camera.max_range
    room, air, sheets = x * y * z, 4 / 3 * math.pi * reach**3, _SHEETS * reach**2
    if robot in ("flyer", "base"):  # all within range of the region, and not just of one place
        air += room + faces * reach + math.pi * (x + y + z) * reach**2
    if robot in ("base", "arm"):  # none of it under the floor or the table
        air, sheets = air / 2, sheets / 2

    floor = math.pi * reach**2 * (robot == "base")

    def megabytes(volume: float, surface: float, sheets: float) -> int:
        """Of cubic and square metres. A voxel takes a byte, and a sheet is a block thick."""
        index = _BYTES_A_CHUNK * volume / (CHUNK_SIDE * side) ** 3
        voxels = (BLOCK * (surface + sheets) + _BYTES_A_SURFACE_VOXEL * surface) / side**2
        return round((fixed + index + voxels) / MB)

    return Memory(megabytes(room, _CLUTTER * faces, 0), megabytes(air, faces / 2 + floor, sheets))


def check_memory(memory: Memory) -> Finding:
    has = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / MB
    said = (
        f"about {memory.in_the_open:,} MB in the open, "
        f"or {memory.in_a_room:,} MB if the region is a closed room"
    )
    if max(memory) < has / 2:
        return ok("memory", said)
    fix = "raise map.resolution, or lower sensor.max_range"
    kind = failed if min(memory) > has else warning
    return kind("memory", f"{said}, and this computer has {has:,.0f} MB", fix)
