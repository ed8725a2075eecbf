"""The view with the best utility now."""

from active_perception_ros.planning.strategies.base import Options, Strategy


class Greedy(Strategy):
    def plan(self, options: Options) -> list[int]:
        return [int(self.utilities(options.gains, options.travel).argmax())]
