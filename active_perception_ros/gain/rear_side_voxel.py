"""The rays that reach a seen surface straight from an unknown voxel (Isler et al. 2016)."""

from numpy import float32

from active_perception_ros.gain.base import Gain, Ray, Step
from active_perception_ros.jit import inline
from active_perception_ros.mapping.codes import EVEN, UNKNOWN


@inline
def visit(ray: Ray, step: Step, context: int) -> Ray:
    """`carried` is 1 after an unknown voxel."""
    earned = ray.carried if step.code > EVEN else ray.earned
    return Ray(earned, ray.visible, float32(step.code == UNKNOWN))


class RearSideVoxel(Gain):
    visit = staticmethod(visit)
