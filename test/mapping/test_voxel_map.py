from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import entropy

from active_perception_ros import InputError, VoxelMap

IMAGE, AHEAD = np.ones((48, 64), np.float32), np.eye(4)


def moved(x):
    pose = np.eye(4)
    pose[0, 3] = x
    return pose


@pytest.mark.parametrize(
    ("depth", "pose", "cause"),
    [
        (IMAGE.tolist(), AHEAD, "numpy array"),
        (None, AHEAD, "numpy array"),
        (IMAGE.ravel(), AHEAD, "shape"),
        (np.dstack([IMAGE] * 3), AHEAD, "colour"),
        (IMAGE.T, AHEAD, "48x64.*camera is 64x48"),
        (IMAGE.astype(np.uint8), AHEAD, "not uint8"),
        (IMAGE.astype(np.int64), AHEAD, "not int64"),
        (IMAGE.astype(complex), AHEAD, "not complex"),
        (IMAGE, AHEAD[:3], "shape"),
        (IMAGE, "pose", "numbers"),
        (IMAGE, moved(np.nan), "finite"),
        (IMAGE, np.zeros((4, 4)), "not rigid"),
        (IMAGE, np.diag([2, 2, 2, 1]), "scaled"),
        (IMAGE, np.diag([1, 1, -1, 1]), "reflection"),
        (IMAGE, moved(1).T, "transposed"),
        (IMAGE, moved(1e6), "1000 km"),
        (IMAGE, moved(1e300), "from the origin"),
    ],
)
def test_a_bad_frame_is_named_and_changes_nothing(
    camera, frames, fuse, lattice, depth, pose, cause
):
    voxels = fuse(frames[:1])
    before = voxels.probability(lattice[::7]), voxels.revision, voxels.viewpoints
    with pytest.raises(InputError, match=cause) as refusal:
        voxels.integrate(depth, camera, pose)
    assert "\n" not in str(refusal.value)
    assert np.array_equal(voxels.probability(lattice[::7]), before[0])
    assert voxels.revision == before[1]
    assert voxels.viewpoints is before[2]


def test_a_frame_that_would_exhaust_memory_is_refused_before_any_is_taken(camera):
    voxels = VoxelMap(0.001)
    empty = voxels.nbytes
    with pytest.raises(InputError, match="max_range"):
        voxels.integrate(IMAGE * np.inf, replace(camera, max_range=100), AHEAD)
    assert voxels.nbytes == empty


@pytest.mark.parametrize(
    "setting",
    [{"resolution": bad} for bad in (0, -1, np.nan, "0.1", None)] + [{"hit": 0.4}, {"miss": 0.7}],
)
def test_a_bad_setting_is_named(setting):
    with pytest.raises(InputError, match=next(iter(setting))):
        VoxelMap(**{"resolution": 0.1} | setting)


@pytest.mark.parametrize(
    ("ask", "cause"),
    [
        (lambda voxels: voxels.probability([1, 2, 3]), r"shape \(N, 3\)"),
        (lambda voxels: voxels.probability([[np.nan, 0, 0]]), "finite"),
        (lambda voxels: voxels.entropy([1, 1, 1], [0, 0, 0]), "inverted"),
        (lambda voxels: voxels.entropy([0, 0, 0], [1, 1, np.nan]), "finite"),
        (lambda voxels: voxels.project(1, 0), "inverted"),
    ],
)
def test_a_bad_question_is_named(ask, cause):
    with pytest.raises(InputError, match=cause):
        ask(VoxelMap(0.1))


def test_an_empty_map_knows_nothing():
    voxels = VoxelMap(0.1)
    assert voxels.probability([[0, 0, 0]]) == 0.5
    assert voxels.probability(np.empty((0, 3))).shape == (0,)
    assert voxels.occupied_points().shape == (0, 3)
    assert voxels.entropy([0, 0, 0], [1, 1, 1]) == 1
    assert (voxels.project(0, 1)[0] == -1).all()


def test_the_summaries_agree_with_asking_voxel_by_voxel(frames, fuse, lattice):
    voxels = fuse(frames)
    found = voxels.probability(lattice)
    assert np.unique(voxels.occupied_points(), axis=0) == pytest.approx(lattice[found > 0.5])

    low, high = voxels.bounds()
    assert ((lattice > low) & (lattice < high))[found != 0.5].all()

    inside = found[(abs(lattice) < 1).all(axis=1)]
    expected = entropy([inside, 1 - inside], base=2).mean()
    assert voxels.entropy([-1] * 3, [1] * 3) == pytest.approx(expected)

    cells, origin = voxels.project(-0.3, 0.5)
    columns = found.reshape(80, 80, 80)[:, :, 37:45]
    expected = np.select([(columns > 0.5).any(axis=2), (columns < 0.5).any(axis=2)], [100, 0], -1)
    y, x = np.nonzero(cells != -1)
    first = np.round(origin / 0.1).astype(int) + 40
    assert np.array_equal(cells[y, x], expected[x + first[0], y + first[1]])
    assert len(x) == (expected != -1).sum()


def test_a_snapshot_stays_as_it_was(camera, frames, fuse, lattice):
    voxels = fuse(frames[:1])
    snapshot = voxels.snapshot(lattice[0], lattice[-1])
    before = snapshot.codes_at(lattice)
    assert np.array_equal(before != 0, voxels.probability(lattice) != 0.5)
    for depth, pose in frames:
        voxels.integrate(depth, camera, pose)
    assert np.array_equal(snapshot.codes_at(lattice), before)
