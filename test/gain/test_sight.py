import numpy as np
import pytest

from active_perception_ros import Camera
from active_perception_ros.gain.sight import FULLY, Sight
from active_perception_ros.gain.solidity import Solidity
from active_perception_ros.gain.targets import Targets
from active_perception_ros.mapping.codes import EVEN, MOST_FREE, MOST_OCCUPIED, UNKNOWN
from active_perception_ros.sensing.pose import look_at

CAMERA = Camera(320, 240, 200, 220, 150, 125, min_range=4, max_range=30)


@pytest.fixture(params=range(2))
def scene(request):
    random = np.random.default_rng(request.param)
    codes = np.full((32, 32, 32), MOST_FREE)
    for kind in [UNKNOWN, MOST_OCCUPIED] * 10:
        corner = random.integers(32, size=3)
        codes[tuple(map(slice, corner, corner + random.integers(2, 10, 3)))] = kind
    poses = look_at(random.uniform(0, 32, (6, 3)), [16, 16, 16])
    return codes, poses, Targets.at(random.uniform(0, 32, (150, 3)))


def plainly_seen(poses, targets, traverse, hides):
    """Whether each target is in range with a clear line, and whether it is in the image too."""
    clear, framed = np.zeros((2, len(poses), len(targets.points)), bool)
    for view, target in np.ndindex(clear.shape):
        eye = poses[view, :3, 3]
        offset = targets.points[target] - eye
        distance, (x, y, z) = np.linalg.norm(offset), offset @ poses[view, :3, :3]
        clear[view, target] = 4 < distance < 30 and not any(
            hides(voxel, targets.limits[target]) for voxel, _ in traverse(eye, offset, distance)
        )
        u, v = x / z * CAMERA.fx + CAMERA.cx, y / z * CAMERA.fy + CAMERA.cy
        framed[view, target] = z > 4 and -0.5 < u < 319.5 and -0.5 < v < 239.5
    assert 0.1 < (clear & framed).mean() < clear.mean() < 0.9
    return clear, clear & framed


def test_only_surfaces_hide_a_point(scene, window_of, traverse):
    codes, poses, targets = scene
    clear, framed = plainly_seen(poses, targets, traverse, lambda voxel, _: codes[voxel] > EVEN)
    sight = Sight.past_surfaces(window_of(codes), CAMERA)
    assert np.array_equal(sight.from_positions(poses[:, :3, 3], targets), clear * FULLY)
    assert np.array_equal(sight.from_poses(poses, targets), framed * FULLY)


def test_guessed_shapes_hide_inside_the_region_and_surfaces_outside(scene, window_of, traverse):
    codes, poses, targets = scene
    window = window_of(codes)
    solidity = Solidity(window, *window.voxel_box(np.full(3, 8), np.full(3, 24)))
    limits = np.random.default_rng(0).integers(1, 200, len(targets.points), np.int32)
    targets = targets._replace(points=8 + targets.points / 2, limits=limits)
    low, high = window.to_points(np.array(solidity.box))

    def hides(voxel, limit):
        if not ((low <= voxel) & (voxel < high)).all():
            return codes[voxel] > EVEN
        return solidity.depths[tuple(solidity.to_cells(np.array(voxel)).astype(int))] >= limit

    inside = ((low <= targets.points) & (targets.points < high)).all(axis=1)
    _, framed = plainly_seen(poses, targets.only(inside), traverse, hides)
    found = Sight.past_guesses(solidity, CAMERA).from_poses(poses, targets.only(inside))
    assert np.array_equal(found > 0, framed)


def test_a_surface_shows_best_head_on_and_not_at_all_from_behind(window_of):
    sight = Sight.past_surfaces(window_of(np.full((8, 8, 8), MOST_FREE)), CAMERA)
    target = Targets.at(np.zeros((1, 3)))._replace(normals=np.array([[1.0, 0, 0]]))
    angles = np.radians([0, 60, 85, 95, 180])
    eyes = 10 * np.c_[np.cos(angles), np.sin(angles), np.zeros(5)]
    head_on, oblique, grazing, *behind = sight.from_positions(eyes, target)[:, 0]
    assert FULLY - 1 <= head_on > oblique > grazing > 0
    assert behind == [0, 0]
