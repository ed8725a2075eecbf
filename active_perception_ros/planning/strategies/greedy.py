"""The view with the best utility now."""

from active_perception_ros.arrays import Array
from active_perception_ros.planning.strategies.base import Options, Strategy

_TINY = 1e-12


class Greedy(Strategy):
    def plan(self, options: Options) -> list[int]:
        return [int(self._utilities(options.gains, options.travel).argmax())]

    def _utilities(self, gains: Array, travel: Array) -> Array:
        utility, weight = self.parameters.planner.utility, self.parameters.planner.cost_weight
        if utility == "linear":
            return gains - weight * travel
        if utility == "normalised":
            return gains / (gains.sum() + _TINY) - weight * travel / (travel.sum() + _TINY)
        return gains / (weight * travel + self.parameters.robot.view_time + _TINY)
