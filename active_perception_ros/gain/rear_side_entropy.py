"""The visible entropy of the unknown runs that end at a seen surface (Isler et al. 2016)."""

from numpy import float32

from active_perception_ros.gain.base import Gain, Ray, Step
from active_perception_ros.gain.grids import Detail
from active_perception_ros.gain.runs import entropy_and_visibility
from active_perception_ros.jit import inline
from active_perception_ros.mapping.codes import EVEN, UNKNOWN

# A long run counts only if the ray lasts to its end, so it may fade but never go out.
_FAINTEST = float32(1e-30)


@inline
def visit(ray: Ray, step: Step, context: int) -> Ray:
    """`carried` is the visible entropy of the run so far."""
    entropy, passed = entropy_and_visibility(step)
    earned = ray.carried if step.code > EVEN else ray.earned
    run = ray.carried + ray.visible * entropy if step.code == UNKNOWN else float32(0)
    return Ray(earned, max(ray.visible * passed, _FAINTEST), run)


class RearSideEntropy(Gain):
    visit = staticmethod(visit)
    detail = Detail.FREE_CODES
