"""The unknown voxels that rays cross before they end (Connolly 1985)."""

from numpy import float32

from active_perception_ros.gain.base import Gain, Ray, Step
from active_perception_ros.jit import inline
from active_perception_ros.mapping.codes import UNKNOWN


@inline
def visit(ray: Ray, step: Step, context: int) -> Ray:
    unknown = float32(step.count) if step.code == UNKNOWN else float32(0)
    return Ray(ray.earned + unknown, ray.visible, ray.carried)


class UnknownCount(Gain):
    visit = staticmethod(visit)
