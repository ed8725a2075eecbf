"""Each unknown voxel's entropy, times the chance that it is visible (Isler et al. 2016)."""

from numpy import float32

from active_perception_ros.gain.base import Gain, Ray, Step
from active_perception_ros.gain.grids import Detail
from active_perception_ros.gain.runs import entropy_and_visibility, faded
from active_perception_ros.jit import inline
from active_perception_ros.mapping.codes import UNKNOWN


@inline
def visit(ray: Ray, step: Step, context: int) -> Ray:
    entropy, passed = entropy_and_visibility(step)
    earned = ray.earned + (ray.visible * entropy if step.code == UNKNOWN else float32(0))
    return Ray(earned, faded(ray.visible * passed, earned), ray.carried)


class Unobserved(Gain):
    visit = staticmethod(visit)
    detail = Detail.FREE_CODES
