"""Fixed candidate views, from the file that `views.file` names."""

from pathlib import Path

from active_perception_ros.arrays import Array
from active_perception_ros.sensing.pose_table import read_pose_table

MAX_VIEWS = 10_000


def read_views(path: str | Path) -> Array:
    """(N, 4, 4) poses of the optical frame, from `x y z qx qy qz qw` on each line."""
    return read_pose_table(Path(path), MAX_VIEWS)[1]
