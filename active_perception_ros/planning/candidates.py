"""Where candidate views come from: a fixed list, or the surface that is still to be seen."""

import math
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from active_perception_ros.arrays import Array
from active_perception_ros.planning.aiming import best_aims
from active_perception_ros.planning.parameters import Parameters
from active_perception_ros.planning.progress import Progress, are_near
from active_perception_ros.planning.surroundings import Surroundings
from active_perception_ros.planning.survey import Survey
from active_perception_ros.robots.base import Robot
from active_perception_ros.sensing.camera import Camera

_ALL_ROUND, _FACING, _NEARBY = 64, 96, 16
_REFINED, _TRIES_EACH = 10, 3
_REFINING_STEPS = (0.25, 0.12, 0.05)  # as shares of the stand-off


class Candidates(NamedTuple):
    poses: Array
    seen: Array  # (views, targets): what each would add
    order: Array  # how far along a sweep from here each one comes


class FixedViews:
    """Each is taken once at most."""

    may_wander = False

    def __init__(self, parameters: Parameters, poses: Array) -> None:
        self._parameters, self._poses = parameters, poses
        self.extent = np.vstack([poses[:, :3, 3], parameters.region.min, parameters.region.max])
        self.bar_radius = parameters.position_tolerance

    def propose(
        self, survey: Survey, surroundings: Surroundings, progress: Progress, random: Generator
    ) -> Candidates:
        poses = self._poses
        is_left = ~are_near(poses[:, None], progress.taken, self._parameters).any(axis=1)
        nearest = abs(poses - progress.here).sum(axis=(1, 2)).argmin()
        order = (np.arange(len(poses)) - nearest) % len(poses)
        seen = survey.fresh(survey.sight.from_poses(poses[is_left], survey.targets))
        return Candidates(poses[is_left], seen, order[is_left])


class GeneratedViews:
    """Views all round the unseen surface and straight at parts of it, the best of them refined."""

    may_wander = True

    def __init__(self, parameters: Parameters, camera: Camera, robot: Robot) -> None:
        self._parameters, self._camera, self._robot = parameters, camera, robot
        region = np.array([parameters.region.min, parameters.region.max])
        stand_off = self._stand_off(max(parameters.region.size) / 2)
        self.extent = np.array([region[0] - stand_off, region[1] + stand_off])
        self.bar_radius = max(parameters.position_tolerance, stand_off / 4)

    def propose(
        self, survey: Survey, surroundings: Surroundings, progress: Progress, random: Generator
    ) -> Candidates:
        targets = survey.targets
        if len(targets.points) == 0:
            return Candidates(np.empty((0, 4, 4)), np.empty((0, 0), np.uint8), np.empty(0))
        low, high = np.quantile(targets.points, [0.02, 0.98], axis=0)
        centre, radius = (low + high) / 2, (high - low).max() / 2
        stand_off = self._stand_off(radius)

        def views_at(positions: Array) -> tuple[Array, Array]:
            positions = positions[surroundings.covers(positions)]
            positions = positions[surroundings.hoped.are_clear(positions, positions)]
            visible = survey.fresh(survey.sight.from_positions(positions, targets))
            return best_aims(self._robot, survey.sight, positions, targets, visible, random)

        faced = random.integers(len(targets.points), size=_FACING)
        outwards = _unit(targets.normals[faced] + random.normal(0, 0.4, (_FACING, 3)))
        poses, seen = views_at(
            np.vstack(
                [
                    progress.tour[:, :3, 3],
                    surroundings.here,
                    surroundings.here + random.normal(0, stand_off / 2, (_NEARBY, 3)),
                    centre + stand_off * _unit(random.normal(size=(_ALL_ROUND, 3))),
                    targets.points[faced]
                    + outwards * stand_off * (1 - 0.8 * random.random((_FACING, 1)) ** 2),
                ]
            )
        )
        for step in _REFINING_STEPS:
            # The best views are often out of reach, and the best in reach matter too.
            positions = poses[:, :3, 3]
            is_known = surroundings.known.are_clear(positions, positions)
            is_known &= surroundings.allows(positions)
            best = sorted({*_cover(seen), *np.flatnonzero(is_known)[_cover(seen[is_known])]})
            around = positions[best].repeat(_TRIES_EACH, axis=0)
            around += random.normal(0, step * stand_off, around.shape)
            # Closing in on an opening widens the view through it, where a sidestep soon loses it.
            ahead = poses[best, :3, 2] * stand_off * random.uniform(0.1, 0.8, (len(best), 1))
            more_poses, more_seen = views_at(np.vstack([around, positions[best] + ahead]))
            poses, seen = np.vstack([poses, more_poses]), np.vstack([seen, more_seen])

        offsets = np.vstack([surroundings.here, poses[:, :3, 3]]) - surroundings.region.mean(axis=0)
        bearings = np.arctan2(offsets[:, 1], offsets[:, 0])
        is_new = ~are_near(poses[:, None], progress.taken, self._parameters).any(axis=1)
        is_new &= seen.any(axis=1)
        order = (bearings[1:] - bearings[0] - math.pi / 8) % math.tau
        return Candidates(poses[is_new], seen[is_new], order[is_new])

    def _stand_off(self, radius: float) -> float:
        """From a ball's centre, so that it fills the image, as far as range and robot allow."""
        camera, parameters = self._camera, self._parameters
        sharp = 0.5 * min(camera.fx, camera.fy) * parameters.resolution
        fits = radius / math.sin(min(camera.half_fov))
        nearest = radius + 1.3 * max(
            camera.min_range, parameters.robot.radius + 4 * parameters.resolution
        )
        return min(max(min(fits, radius + sharp), nearest), radius + 0.8 * camera.max_range)


def _unit(vectors: Array) -> Array:
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def _cover(seen: Array) -> list[int]:
    """A few views that between them see the most, chosen greedily."""
    covered, chosen = np.zeros(seen.shape[1], np.uint8), []
    for _ in range(min(_REFINED, len(seen))):
        totals = np.maximum(seen, covered).sum(axis=1, dtype=np.uint32)
        if totals.max() == covered.sum():
            break
        chosen.append(int(totals.argmax()))
        covered = np.maximum(covered, seen[chosen[-1]])
    return chosen
