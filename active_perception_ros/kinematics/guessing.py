"""Capsules for a link whose mesh is missing, from its joints and its inertia."""

import numpy as np

from active_perception_ros.arrays import Array
from active_perception_ros.kinematics.model import RobotModel
from active_perception_ros.kinematics.urdf import number, origin_of

Capsule = tuple[Array, Array, float]  # two ends and a radius

PADDING = 0.01
_SPOKE_RADIUS = 0.1
_DEFAULT_RADIUS = 0.04
_MIN_RADIUS = 0.01
_LENS_CLEARANCE = 0.005
# In kg/m3. An inertia that implies a body outside this range is a placeholder.
_DENSITIES = (50.0, 12_000.0)


def guess_capsules(model: RobotModel, link: str) -> list[Capsule]:
    """One capsule round the link's joints and its mass.

    Where that would be mostly air, as round a wide base with a tall spine, the mass has a capsule
    and each joint has a spoke.
    """
    children = [joint for joint in model.urdf.joints.values() if joint.parent == link]
    joints = [np.zeros(3), *(joint.origin[:3, 3] for joint in children)]
    start, end, radius = _solid(model, link)
    points = np.array([*joints, start, end])
    spans = np.linalg.norm(points[:, None] - points, axis=-1)
    a, b = points[list(np.unravel_index(spans.argmax(), spans.shape))]
    widest = max(_distance(point, a, b) for point in points)
    capsules = [(a, b, max(radius, widest) + PADDING)]
    if widest > radius + _SPOKE_RADIUS:
        capsules = [(start, end, radius + PADDING)]
        for joint in joints:
            if all(_distance(joint, a, b) > reach - PADDING for a, b, reach in capsules):
                capsules.append(((start + end) / 2, joint, min(radius, _SPOKE_RADIUS) + PADDING))
    for camera in _cameras(model, link):
        capsules = [_clear_of(camera, *capsule) for capsule in capsules]
    return capsules


def _solid(model: RobotModel, link: str) -> Capsule:
    """The centre line and the radius of a uniform bar with the link's inertia."""
    inertial = model.urdf.links[link].find("inertial")
    if inertial is None or (mass := number(inertial.find("mass"), "value")) <= 0:
        return np.zeros(3), np.zeros(3), _DEFAULT_RADIUS
    keys = ("ixx", "ixy", "ixz"), ("ixy", "iyy", "iyz"), ("ixz", "iyz", "izz")
    tensor = np.array([[number(inertial.find("inertia"), key) for key in row] for row in keys])
    spread, axes = np.linalg.eigh((np.trace(tensor) / 2 * np.eye(3) - tensor) / mass)
    half_edges = np.sqrt(3 * np.maximum(spread, 0))
    origin = origin_of(inertial)
    volume = 8 * np.prod(half_edges)
    if not _DENSITIES[0] * volume < mass < _DENSITIES[1] * volume:
        return origin[:3, 3], origin[:3, 3], _DEFAULT_RADIUS
    radius = max(half_edges[1], _MIN_RADIUS)
    half = origin[:3, :3] @ axes[:, 2] * max(half_edges[2] - radius, 0)
    return origin[:3, 3] - half, origin[:3, 3] + half, float(radius)


def _cameras(model: RobotModel, link: str) -> Array:
    """The optical poses, in `link`, of the robot's cameras with every joint at rest."""
    names = [name for name in model.links if "optical" in name.lower()]
    names = names or [name for name in model.links if "camera" in name.lower()]
    poses = np.reshape([model.optical_pose(name, {}) for name in names], (-1, 4, 4))
    return np.linalg.inv(model.pose(link, {})) @ poses


def _clear_of(camera: Array, a: Array, b: Array, radius: float) -> Capsule:
    """A lens is on the outside of a robot: thin the capsule, or else draw it back behind it."""
    lens, step = camera[:3, 3], _LENS_CLEARANCE * camera[:3, 2]
    radius = min(radius, max(_distance(lens, a, b) - _LENS_CLEARANCE, 0.6 * radius))
    step_a = step * (np.linalg.norm(lens - a) < np.linalg.norm(lens - b) + 2 * radius)
    step_b = step * (np.linalg.norm(lens - b) < np.linalg.norm(lens - a) + 2 * radius)
    for _ in range(200):
        if _distance(lens, a, b) > radius + _LENS_CLEARANCE / 2:
            break
        a, b = a - step_a, b - step_b
    return a, b, radius


def _distance(point: Array, a: Array, b: Array) -> float:
    along = np.clip((point - a) @ (b - a) / max((b - a) @ (b - a), 1e-12), 0, 1)
    return float(np.linalg.norm(point - a - along * (b - a)))
