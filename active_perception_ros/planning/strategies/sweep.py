"""A baseline: the next view in the file, or the next one anticlockwise round the region."""

from active_perception_ros.planning.strategies.base import Options, Strategy


class Sweep(Strategy):
    def plan(self, options: Options) -> list[int]:
        return [int(options.order.argmin())]
