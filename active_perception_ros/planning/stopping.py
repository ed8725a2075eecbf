"""When to stop, and what to call it."""

import math

from active_perception_ros.arrays import Array
from active_perception_ros.planning.parameters import StopParameters
from active_perception_ros.planning.progress import Progress
from active_perception_ros.planning.survey import Survey
from active_perception_ros.planning.view import Stop

# Unless `stop.min_gain` is set, a view must promise this share of the surface seen so far.
WORTHWHILE_SHARE = 0.002


def least_worthwhile(rules: StopParameters, survey: Survey) -> float:
    """Square metres of new surface."""
    return WORTHWHILE_SHARE * survey.seen_area if rules.min_gain is None else rules.min_gain


def within_budget(
    rules: StopParameters, progress: Progress, seconds: float, lengths: Array, costs: Array
) -> tuple[Array, Stop]:
    """Which moves fit, and the stop to give if none does. No budget is ever overrun."""
    if progress.views >= (rules.max_views or math.inf):
        return lengths < 0, Stop("out_of_budget", f"stop.max_views ({rules.max_views}) is used up.")
    near_enough = progress.distance + lengths <= (rules.max_distance or math.inf)
    soon_enough = seconds + costs <= (rules.max_time or math.inf)
    rule = (
        f"max_time ({rules.max_time:g} s)"
        if near_enough.any()
        else f"max_distance ({rules.max_distance:g} m)"
    )
    return near_enough & soon_enough, Stop("out_of_budget", f"No further view fits in stop.{rule}.")


def nothing_worth_seeing(survey: Survey, least: float) -> Stop:
    if survey.seen_area == 0 and survey.solidity.unseen_share > 0.1:
        return Stop(
            "blocked",
            "No view gave any reading of the region. Check the depth image, sensor.min_range and sensor.max_range.",
        )
    return Stop("complete", f"No view is left that promises {least:.2g} m² of new surface.")


def out_of_reach(area: float, rejected: dict[str, int]) -> Stop:
    causes = "; ".join(f"{count} {cause}" for cause, count in rejected.items())
    return Stop(
        "blocked",
        f"A view promises {area:.2g} m² of new surface, but none worth taking can be reached: {causes}.",
    )
