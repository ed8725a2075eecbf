"""The two joint angles that put a point on a camera's optical axis, wherever the camera sits.

Turning the inner joint carries the target round a circle, as the head sees it; turning the outer
one carries the camera round another. A point on a circle is (1, cos, sin) times a 3x3 basis, so
everything here is linear in that triple, and each joint has a closed form.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from active_perception_ros.arrays import Array
from active_perception_ros.errors import InputError
from active_perception_ros.kinematics.model import RobotModel

_TURN = 2 * np.pi
_EXACT = 1e-6  # radians
_TINY = 1e-18
_MAX_ROUNDS = 120
# A camera this square to its outer axis, as nearly all are, needs no quartic.
_NEARLY_SQUARE = 0.01


class Head:
    """Any two turning joints between a robot's root and its camera. Angles are (pan, tilt)."""

    def __init__(
        self, model: RobotModel, pan_joint: str, tilt_joint: str, optical_frame: str
    ) -> None:
        model.require_frame(optical_frame, "head.optical_frame")
        require_turns(model, pan_joint, "head.pan_joint", optical_frame)
        require_turns(model, tilt_joint, "head.tilt_joint", optical_frame)
        if pan_joint == tilt_joint:
            raise InputError(f"head.pan_joint and head.tilt_joint are both {pan_joint!r}")
        self.model, self.optical_frame = model, optical_frame
        self.names = (pan_joint, tilt_joint)
        self.offset = np.eye(4)  # of the line of sight, in the optical frame
        self.lower, self.upper, self.velocity = model.limits(self.names)
        chain = model.chain(optical_frame)
        self._order = np.argsort([chain.index(name) for name in self.names])

    def pose(self, pan_tilt: ArrayLike, others: Mapping[str, float] | None = None) -> Array:
        """The optical frame in the root link."""
        own = dict(zip(self.names, np.asarray(pan_tilt, float), strict=True))
        return self.model.optical_pose(self.optical_frame, {**(others or {}), **own}) @ self.offset

    def angles_towards(
        self,
        points: ArrayLike,
        others: Mapping[str, float] | None = None,
        near: ArrayLike | None = None,
        reluctance: float = 0.0,
    ) -> tuple[Array, Array, Array]:
        """For (N, 3) points in the root link: angles within limits, poses, and the angle missed.

        Of several exact answers it takes the one closest to `near`; with none, the least miss,
        to which each radian from `near` adds `reluctance`.
        """
        points = np.asarray(points, float).reshape(-1, 3)
        order = self._order
        near = np.broadcast_to(np.zeros(2) if near is None else near, (len(points), 2))[:, order]
        at_zero = {**(others or {}), **dict.fromkeys(self.names, 0.0)}
        inner, outer = (turning_axis(self.model, self.names[i], at_zero) for i in order)
        camera = self.pose((0, 0), others)
        sight = _Sight(inner, outer, camera, points, self.lower[order], self.upper[order])

        angles, miss = sight.best_of(sight.solutions(), near)
        if (missed := miss > _EXACT).any():
            sight = _Sight(inner, outer, camera, points[missed], sight.lower, sight.upper)
            closest = sight.closest(angles[missed])
            angles[missed], miss[missed] = sight.best_of(closest, near[missed], reluctance)
        poses = inner.motions(angles[:, 0]) @ outer.motions(angles[:, 1]) @ camera
        return angles[:, order], poses, miss


def require_turns(model: RobotModel, joint: str, parameter: str, frame: str) -> None:
    """Refuses a joint that does not turn `frame` about one axis."""
    model.require_joint(joint, parameter)
    if joint not in (chain := model.chain(frame)):
        movers = ", ".join(chain) or "no joint"
        raise InputError(f"{parameter} is {joint!r}, but {frame} is moved by {movers}")
    if model.urdf.joints[joint].kind == "prismatic":
        raise InputError(f"{parameter} is {joint!r}, which slides; it must turn")
    for other in model.lineage(frame):
        if other.mimic and other.mimic.leader == joint:
            raise InputError(
                f"{parameter} is {joint!r}, which moves {frame} through its mimic {other.name}; "
                "a linkage cannot be aimed"
            )


class Axis(NamedTuple):
    point: Array
    direction: Array

    def basis(self) -> Array:
        """(3, 4, 4): the motion of turning about the axis is (1, cos, sin) times this."""
        x, y, z = self.direction
        basis = np.zeros((3, 4, 4))
        basis[0, :3, :3] = along = np.outer(self.direction, self.direction)
        basis[1, :3, :3] = np.eye(3) - along
        basis[2, :3, :3] = (0, -z, y), (z, 0, -x), (-y, x, 0)
        basis[:, :3, 3] = -basis[:, :3, :3] @ self.point
        basis[0, :, 3] += (*self.point, 1)
        return basis

    def motions(self, angles: Array) -> Array:
        return (_triple(angles) @ self.basis().reshape(3, 16)).reshape(-1, 4, 4)


def turning_axis(model: RobotModel, name: str, positions: Mapping[str, float]) -> Axis:
    joint = model.urdf.joints[name]
    pose = model.pose(joint.child, positions)
    return Axis(pose[:3, 3], pose[:3, :3] @ joint.axis)


class _Sight:
    """N targets and one line of sight. Angles are (N, candidates, 2), the inner joint's first."""

    def __init__(
        self, inner: Axis, outer: Axis, camera: Array, points: Array, lower: Array, upper: Array
    ) -> None:
        self.lower, self.upper = lower, upper
        self._axis = outer.direction
        # Circles, measured from the outer axis. The target turns against the inner joint.
        backwards = Axis(inner.point, -inner.direction).basis()[:, :3]
        self._target = (points @ backwards[..., :3].reshape(9, 3).T).reshape(-1, 3, 3)
        self._target += backwards[..., 3]
        self._target[:, 0] -= outer.point
        turned = outer.basis()[:, :3] @ camera
        self._forward, self._eye = turned[..., 2], turned[..., 3]
        self._eye[0] -= outer.point

    def solutions(self) -> Array:
        """Every way to face each target, ignoring the limits; some candidates are spurious.

        The outer joint changes neither a point's height along its axis nor its distance, so the
        inner joint alone must match those to the point at some depth on the line of sight.
        """
        eye, forward = self._eye[0] + self._eye[1], self._forward[0] + self._forward[1]
        slope, behind = forward @ self._axis, eye @ forward
        # Depth is counted from where the line comes closest to the outer joint.
        foot = eye - behind * forward
        rise = self._target @ self._axis - [foot @ self._axis, 0, 0]
        squared_depth = _dot(self._target, self._target) - [foot @ foot, 0, 0]

        def depths(inner: Array) -> Array:
            return np.sqrt(np.maximum(_triple(inner) @ squared_depth[..., None], 0))[..., 0]

        if abs(slope) > _NEARLY_SQUARE:
            inner = _roots(rise, slope**2 * squared_depth)
            depth = (_triple(inner) @ rise[..., None])[..., 0] / slope
        else:
            level, cosine, sine = rise.T[..., None]
            phase, swing = np.arctan2(sine, cosine), np.hypot(sine, cosine) + _TINY
            # A camera set back from its joint can also face points that are short of it.
            turn, side = np.array([[1, -1, 1, -1], [1, 1, -1, -1]])[:, : 4 if behind < 0 else 2]
            depth = side * depths(phase)
            for _ in range(3):
                inner = phase + turn * np.arccos(np.clip((slope * depth - level) / swing, -1, 1))
                depth = side * depths(inner)
        on_line = self._eye[1:] + (depth - behind)[..., None, None] * self._forward[1:]
        cosine, sine = np.einsum("nkx,nkjx->jnk", _triple(inner) @ self._target, on_line)
        return np.stack([inner, np.arctan2(sine, cosine)], -1)

    def closest(self, best: Array) -> Array:
        """The least misses reached from `best` and from each limit, one joint at a time."""
        # The cosine of the miss is depth / sqrt(squared), and both are bilinear in the triples.
        depth = self._target @ self._forward.T
        depth[:, 0] -= _dot(self._eye, self._forward)
        squared = -2 * self._target @ self._eye.T
        squared[:, 0] += _dot(self._eye, self._eye)
        squared[:, :, 0] += _dot(self._target, self._target)
        forms = np.concatenate([depth, squared], 2), np.concatenate([depth, squared], 1)
        given = forms[1].swapaxes(1, 2), forms[0]

        stops = np.where(np.isfinite(self.lower), [self.lower, self.upper], [[-1.6], [1.6]])
        corners = np.stack(np.meshgrid(*stops.T), -1).reshape(4, 2)
        angles = np.concatenate([best[:, None], np.broadcast_to(corners, (len(best), 4, 2))], 1)
        triples = [_triple(angles[..., 0]), _triple(angles[..., 1])]
        rows = np.arange(len(best))
        result = angles.copy()
        for lap in range(_MAX_ROUNDS):
            for joint in (0, 1):
                terms = triples[1 - joint] @ given[joint]
                free = _best_turn(terms[..., :3], terms[..., 3:], triples[joint])
                # Two of the corners set off along the outer joint, so that every edge is tried.
                turned = [0, 1, 4] if lap == joint == 0 else slice(None)
                allowed = _nearest_allowed(free, self.lower[joint], self.upper[joint])
                angles[:, turned, joint] = allowed[:, turned]
                triples[joint] = _triple(angles[..., joint])
            moving = abs(angles - result[rows]).max((1, 2)) > 1e-4
            result[rows] = angles
            if not moving.any():
                break
            rows, angles = rows[moving], angles[moving]
            triples, given = (
                [each[moving] for each in triples],
                (given[0][moving], given[1][moving]),
            )
        return result

    def best_of(self, angles: Array, near: Array, reluctance: float = 0.0) -> tuple[Array, Array]:
        """Each target's best candidate within the limits, and its miss."""
        angles = _nearest_allowed(angles, self.lower, self.upper)
        fewest = np.ceil((self.lower - angles) / _TURN)
        most = np.floor((self.upper - angles) / _TURN)
        angles += _TURN * np.clip(np.round((near[:, None] - angles) / _TURN), fewest, most)
        angles = np.clip(angles, self.lower, self.upper)
        outer = _triple(angles[..., 1])
        ray = _triple(angles[..., 0]) @ self._target - outer @ self._eye
        forward = outer @ self._forward
        depth = (ray * forward).sum(-1)
        miss = np.arctan2(np.linalg.norm(ray - depth[..., None] * forward, axis=-1), depth)
        travel = np.linalg.norm(angles - near[:, None], axis=-1)
        chosen = np.arange(len(angles)), (miss + (reluctance + 10 * _EXACT) * travel).argmin(1)
        return angles[chosen], miss[chosen]


def _roots(a: Array, b: Array) -> Array:
    """The four angles where a² = b, or nearly so, as eigenvalues of a quartic in exp(i angle)."""
    a1, b1 = (a[:, 1] - 1j * a[:, 2]) / 2 + _EXACT**2, (b[:, 1] - 1j * b[:, 2]) / 2
    odd, even = 2 * a[:, 0] * a1 - b1, a[:, 0] ** 2 + 2 * abs(a1) ** 2 - b[:, 0]
    companion = np.tile(np.eye(4, k=-1, dtype=complex), (len(a), 1, 1))
    companion[:, 0] = -(np.array([odd, even, odd.conj(), a1.conj() ** 2]) / a1**2).T
    return np.angle(np.linalg.eigvals(companion))


def _best_turn(depth: Array, squared: Array, triple: Array) -> Array:
    """A step to the angle that maximises depth / sqrt(squared), from the tangent to the root."""
    now = np.einsum("nkx,nkx->nk", depth, triple)
    weight = now / (2 * np.einsum("nkx,nkx->nk", squared, triple) + _TINY)
    return np.arctan2(
        depth[..., 2] - weight * squared[..., 2], depth[..., 1] - weight * squared[..., 1]
    )


def _nearest_allowed(angles: Array, lower: Array, upper: Array) -> Array:
    """Within the limits, and round the circle as near to `angles` as they allow."""
    middle = np.nan_to_num(lower, neginf=0) / 2 + np.nan_to_num(upper, posinf=0) / 2
    return np.clip(angles - _TURN * np.round((angles - middle) / _TURN), lower, upper)


def _triple(angles: Array) -> Array:
    triple = np.ones((*angles.shape, 3))
    triple[..., 1], triple[..., 2] = np.cos(angles), np.sin(angles)
    return triple


def _dot(a: Array, b: Array) -> Array:
    """The dot product of two vectors that turn together, as factors of (1, cos, sin)."""
    products = a @ b.swapaxes(-1, -2)
    factors = products[..., 0, :] + products[..., :, 0]
    factors[..., 0] = products[..., 0, 0] + products[..., 1, 1]
    return factors
