"""What holds for every gain, through `score_views`."""

from dataclasses import replace

import numpy as np
import pytest

from active_perception_ros import Camera, InputError, VoxelMap, score_views
from active_perception_ros.parallel import using_threads
from active_perception_ros.registry import GAINS
from active_perception_ros.sensing.pose import look_at

CAMERA = Camera.from_fov(160, 120, 50, max_range=2)
FRONT, SIDE, BACK = POSES = look_at([[1, 0.01, 0.02], [0.01, 1, 0.3], [-1, 0.03, 0.01]], [0, 0, 0])
# These reward seen air, reward the edge of the last image, and need a region.
MAY_LOOK_AGAIN = ("occlusion_aware", "frontier", "area_factor")


@pytest.fixture(scope="module")
def voxels(map_of_ball):
    return map_of_ball(0.25, CAMERA, [FRONT], 0.025)


@pytest.mark.parametrize("name", GAINS.names())
def test_the_contract(voxels, name):
    def score(poses, voxels=voxels):
        return score_views(voxels, CAMERA, poses, name, rays=(21, 13))

    revision, scores = voxels.revision, score(POSES)
    assert scores.shape == (3,)
    assert np.isfinite(scores).all() and scores.min() >= 0
    assert voxels.revision == revision

    lost = look_at([5e4, 0, 0], [0, 0, 0])
    assert score([BACK, lost, SIDE, FRONT])[[3, 2, 0]] == pytest.approx(scores)
    assert [score([pose])[0] for pose in POSES] == pytest.approx(scores)
    assert score([lost]) == pytest.approx(score([lost], VoxelMap(0.025)))
    assert score(np.empty((0, 4, 4))).shape == (0,)
    for threads in (1, 3):
        with using_threads(threads):
            assert np.array_equal(score(POSES), scores)


@pytest.mark.parametrize("name", [name for name in GAINS.names() if name not in MAY_LOOK_AGAIN])
def test_a_new_view_beats_the_one_just_taken(voxels, name):
    again, *new = score_views(voxels, CAMERA, POSES, name)
    assert max(new) > again


def test_utm_coordinates_give_the_same_scores():
    shift = np.eye(4)
    shift[:3, 3] = [500_000, 9_400_000, 300]
    scores = []
    for frame in (np.eye(4), shift):
        voxels = VoxelMap(0.025)
        voxels.integrate(np.ones((120, 160)), CAMERA, frame @ FRONT)
        scores.append(score_views(voxels, CAMERA, frame @ POSES, "unknown_count"))
    assert scores[1] == pytest.approx(scores[0], rel=0.01)


def test_new_surface_is_steady_across_ray_counts(voxels):
    scores = [
        score_views(voxels, CAMERA, [SIDE, BACK], "new_surface", (4 * size, 3 * size))
        for size in (5, 20, 50)
    ]
    assert scores[0] == pytest.approx(scores[2], rel=0.05)
    assert scores[1] == pytest.approx(scores[2], rel=0.02)


def test_new_surface_is_steady_across_resolutions(map_of_ball):
    scores = []
    for resolution in (0.04, 0.02, 0.01):
        voxels = map_of_ball(0.25, CAMERA, [FRONT], resolution)
        scores.append(score_views(voxels, CAMERA, [SIDE, BACK], "new_surface"))
    assert scores[0] == pytest.approx(scores[1], rel=0.2)
    assert scores[2] == pytest.approx(scores[1], rel=0.2)


@pytest.mark.parametrize(
    ("mistake", "cause"),
    [
        ({"gain": "entropy"}, "unknown gain 'entropy'; choose .*occlusion_aware"),
        ({"poses": FRONT}, r"shape \(N, 4, 4\)"),
        ({"poses": 2 * POSES}, "not rigid"),
        ({"poses": np.nan * POSES}, "finite"),
        ({"poses": look_at([[1e30, 0, 0]], [0, 0, 0])}, "from the origin"),
        ({"rays": 80}, "two positive whole numbers"),
        ({"rays": (0, 60)}, "two positive whole numbers"),
        ({"rays": (80.5, 60)}, "two positive whole numbers"),
        ({"rays": (10**5, 10**5)}, "limit"),
        ({"camera": replace(CAMERA, max_range=1e9)}, "max_range"),
    ],
)
def test_a_mistake_is_named(voxels, mistake, cause):
    with pytest.raises(InputError, match=cause):
        score_views(voxels, **{"camera": CAMERA, "poses": POSES} | mistake)
