"""What a strategy is, and what it chooses from."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass

from numpy.random import Generator

from active_perception_ros.arrays import Array
from active_perception_ros.planning.parameters import Parameters

_TINY = 1e-12


@dataclass(frozen=True, eq=False)
class Options:
    """Views that the robot can reach within its budget; there is at least one."""

    poses: Array
    gains: Array  # in the units of `gain.type`
    travel: Array  # seconds from here
    order: Array  # how far along a sweep from here each comes
    seen: Array  # (views, targets) uint8: how well each sees each sample of the unseen surface
    area: float  # square metres of new surface for each unit in `seen`
    seen_area: float  # square metres seen so far
    is_worthwhile: Array  # which promise enough new surface to be taken for their own sake
    planned: list[int]  # the views still left from the last plan, in order
    taken: Array  # the poses that frames were taken at
    between: Callable[[Array], Array]  # seconds from each to each of some, as the crow flies
    random: Generator
    watches_on_the_way: bool  # frames of a view's target come all the way to it


class Strategy(ABC):
    def __init__(self, parameters: Parameters) -> None:
        self.parameters = parameters

    @abstractmethod
    def plan(self, options: Options) -> list[int]:
        """Indices into `options`. The first is taken, and any others come back as `planned`."""

    def utilities(self, gains: Array, travel: Array) -> Array:
        """Each view's gain against its seconds of travel, by `planner.utility`."""
        utility, weight = self.parameters.planner.utility, self.parameters.planner.cost_weight
        if utility == "linear":
            return gains - weight * travel
        if utility == "normalised":
            return gains / (gains.sum() + _TINY) - weight * travel / (travel.sum() + _TINY)
        return gains / (weight * travel + self.parameters.robot.view_time + _TINY)
