"""A baseline: any view, by `planner.seed`."""

from active_perception_ros.planning.strategies.base import Options, Strategy


class Random(Strategy):
    def plan(self, options: Options) -> list[int]:
        return [int(options.random.integers(len(options.poses)))]
