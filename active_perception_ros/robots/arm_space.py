"""Where an arm may move: what is an obstacle to it, and what it may assume at the start."""

import math
from typing import NamedTuple

import numpy as np

from active_perception_ros.arrays import Array
from active_perception_ros.robots import arm_sweep
from active_perception_ros.robots.arm_body import Capsules
from active_perception_ros.robots.arm_build import Build
from active_perception_ros.robots.arm_cells import Cells, squared_distances
from active_perception_ros.robots.arm_sweep import SLACK, Gaps
from active_perception_ros.robots.interface import State


class Posture(NamedTuple):
    """The arm in one state."""

    positions: Array
    root: Array
    frames: Array  # (1, bodies, 4, 4), in the map
    capsules: Capsules

    @classmethod
    def of(cls, build: Build, state: State) -> "Posture":
        positions, root = build.positions(state), build.root(state)
        frames = root @ build.chain.frames(positions[None])
        return cls(positions, root, frames, build.body.capsules(state.joints))

    def cells_within(self, cells: Cells, distance: float) -> Array:
        balls, _ = self.capsules.balls()
        return cells.in_balls(balls.placed(self.frames)[0, :, 0], balls.radii + distance)


def nearest_allowed(build: Build, start: Posture) -> Array:
    """The least gap of each pair. Capsules that overlap at the start overstate their links."""
    return np.minimum(start.capsules.gaps(build.pairs, start.frames)[0] - 2 * SLACK, 0)


def assumed_free(
    build: Build, cells: Cells, here: Posture, start: Posture, radius: float, region: Array
) -> Array:
    """The arm's own volume, and at the start a sleeve round it and a ball for its wrist to turn in.

    The ball leaves out the region and what the arm stands on, unless the wrist itself is there.
    """
    centre = (start.frames[0, build.wrist] @ np.r_[build.wrist_centre, 1])[:3]
    blind = cells.in_balls(centre[None], np.array([radius]))
    if ((centre < region[0]) | (centre > region[1])).any():
        blind &= ~cells.in_boxes(region[None])
    mount = build.mount @ np.linalg.inv(start.root)
    if mount @ np.r_[centre, 1] > 0:
        blind &= ~cells.under(mount, 0)
    return (
        blind | start.cells_within(cells, min(build.sleeve, radius)) | here.cells_within(cells, 0)
    )


class ArmSpace:
    """A `Space` whose nodes are joint positions over their velocity limits.

    `is_doubted` are the unseen cells that are obstacles. The camera stays in `workspace`.
    """

    def __init__(
        self,
        build: Build,
        cells: Cells,
        is_doubted: Array,
        here: Posture,
        nearest: Array,
        workspace: Array,
    ) -> None:
        self._build, self._cells, self._is_doubted = build, cells, is_doubted
        self._here = here.positions / build.chain.velocity
        chain, capsules, pairs = build.chain, here.capsules, build.pairs
        balls, owners = capsules.balls()
        # What only spins on the spot can hit nothing.
        can_move = balls.levers(chain).any(axis=1, where=balls.levers(chain) > 1e-6)
        balls, lowest = balls.only(can_move), build.lowest[owners[can_move]]

        mount = build.mount @ np.linalg.inv(here.root)
        layers = [cells.is_occupied | is_doubted]
        if np.isfinite(lowest).any():
            layers.append(layers[0] & ~cells.under(mount, build.margin))
        levers = capsules.levers(chain)
        is_between = np.arange(len(chain.axes)) >= capsules.bodies[pairs[:, :1]]
        self._gaps = Gaps(
            here.root,
            balls._replace(radii=balls.radii + build.clearance),
            lowest,
            mount,
            np.array([squared_distances(layer) for layer in layers]),
            cells.origin,
            cells.side,
            capsules,
            pairs,
            nearest,
            workspace,
            np.vstack([balls.levers(chain), levers[pairs[:, 1]] * is_between, levers[-1]]),
            np.r_[build.clearance + balls.radii / 2, np.full(len(pairs) + 1, np.inf)],
        )

    def are_clear(self, starts: Array, ends: Array) -> Array:
        chain = self._build.chain
        lines = np.stack(np.broadcast_arrays(starts, ends), axis=-2).reshape(-1, 2, len(chain.axes))
        is_here = (lines == self._here).all(axis=2)
        lines = np.ascontiguousarray(lines * chain.velocity)
        clear = arm_sweep.are_clear(chain, self._gaps, lines, is_here[:, 0].copy())
        return clear | is_here.all(axis=1)

    def obstacles(self, start: Array, end: Array, most: int) -> Array:
        chain, gaps, cells = self._build.chain, self._gaps, self._cells
        start, end = start * chain.velocity, end * chain.velocity
        count = math.ceil((gaps.levers @ abs(end - start)).max() / cells.side) + 1
        frames = gaps.root @ chain.frames(np.linspace(start, end, count))
        centres = gaps.balls.placed(frames)[:, :, 0].reshape(-1, 3)
        swept = cells.in_balls(centres, np.tile(gaps.balls.radii + 2 * SLACK, count))
        return cells.unseen_voxels(swept & self._is_doubted)[:most]
