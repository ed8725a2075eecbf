"""A baseline: the view farthest from all that were taken."""

from scipy.spatial.distance import cdist

from active_perception_ros.planning.strategies.base import Options, Strategy


class Spread(Strategy):
    def plan(self, options: Options) -> list[int]:
        gaps = cdist(options.poses[:, :3, 3], options.taken[:, :3, 3])
        return [int(gaps.min(axis=1).argmax())]
