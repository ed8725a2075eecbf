"""A whole route that sees what is left in the least expected time. Only its first view is taken."""

import numpy as np

from active_perception_ros.arrays import Array
from active_perception_ros.planning.routing import Problem, best_route, cost_of
from active_perception_ros.planning.strategies.base import Options, Strategy

_MOST_OPTIONS = 256
# The route in hand is kept unless another saves this share of its cost.
_CLEARLY_BETTER = 0.03
# A scan is as likely finished as not when this share of the surface is thought to be left...
_ENOUGH = 0.06
# ...or, near the end, this share of what is left now.
_CAP = 0.3
# Any look this good, as a share of the best on offer, counts in full: asking for more bends
# the route for surface that it would have seen anyway.
_GOOD_ENOUGH = 0.25
# A view may come first if it promises this share of the best, so that the robot does not creep.
_LEAD = 0.1
# One that watches on the way gets the lesser views in passing, and need not stop for them.
_LEAD_WHEN_WATCHING = 0.5


class Tour(Strategy):
    def plan(self, options: Options) -> list[int]:
        if self.parameters.planner.cost_weight == 0 or not options.seen.any():
            return [int(options.gains.argmax())]
        areas = options.seen.sum(axis=1, dtype=np.uint32) * options.area
        lead = _LEAD_WHEN_WATCHING if options.watches_on_the_way else _LEAD
        may_lead = options.is_worthwhile & (areas >= lead * areas[options.is_worthwhile].max())
        if not self.parameters.gain.is_new_surface:
            # Only new surface says how views overlap. Another gain says which may come first.
            may_lead &= options.gains >= options.gains[may_lead].max() / 2
        first = int(np.where(may_lead, areas, -1).argmax())
        kept = np.unique([*np.argsort(-areas)[:_MOST_OPTIONS], first, *options.planned])

        problem = self._problem(options, kept, may_lead[kept])
        planned = kept.searchsorted(options.planned)
        has_plan = len(planned) > 0 and problem.may_lead[planned[0]]
        fresh = kept.searchsorted([first])
        route = best_route(problem, [planned if has_plan else fresh, fresh], options.random)
        if has_plan and cost_of(problem, route) > cost_of(problem, planned) * (1 - _CLEARLY_BETTER):
            route = planned
        return kept[route].tolist()

    def _problem(self, options: Options, kept: Array, may_lead: Array) -> Problem:
        seen = options.seen[kept]
        seen = np.minimum(seen, np.ceil(seen.max(axis=0) * _GOOD_ENOUGH).astype(np.uint8))
        # Later legs are costed as straight lines; each gets a real path when its turn comes.
        between = options.between(kept)
        travel = self.parameters.planner.cost_weight * np.vstack([between, options.travel[kept]])
        # Even if views are instant, a route should have no needless ones.
        times = travel + max(self.parameters.robot.view_time, 0.02 * travel.mean(), 1e-9)
        left = float(seen.max(axis=0).sum())
        enough = min(
            _ENOUGH * (_GOOD_ENOUGH * options.seen_area / options.area + left), _CAP * left
        )
        return Problem(seen, times, may_lead, left, enough, float(times.mean()))
