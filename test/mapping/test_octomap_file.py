"""`.bt` files, against OctoMap itself."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from active_perception_ros import Camera, Planner, VoxelMap
from active_perception_ros.errors import InputError
from active_perception_ros.mapping import octree
from active_perception_ros.planning.parameters import Parameters
from active_perception_ros.sensing.pose import look_at

pyoctomap = pytest.importorskip("pyoctomap")

CAMERA = Camera.from_fov(64, 48, 70, max_range=4)
HEADER = b"# Octomap OcTree binary file\nid OcTree\nsize %d\nres 0.1\ndata\n"


def read_by_octomap(path):
    tree = pyoctomap.OcTree(1.0)
    assert tree.readBinary(str(path))
    return tree


def labels(voxels, points):
    """As OctoMap gives them: -1 unknown, 0 free, 1 occupied."""
    probability = voxels.probability(points)
    return np.select([probability > 0.5, probability < 0.5], [1, 0], -1)


def centres_in(voxels, count=50_000):
    samples = np.random.default_rng(0).uniform(*voxels.bounds(), (count, 3))
    return np.r_[
        (samples // voxels.resolution + 0.5) * voxels.resolution, voxels.occupied_points()[::3]
    ]


def scanned(at=(0, 0, 0), resolution=0.03):
    voxels = VoxelMap(resolution)
    depth = np.random.default_rng(1).uniform(2.9, 3.0, (48, 64)).astype(np.float32)
    for direction in [(1, 0.3, 0.1), (-1, -2, -1)]:
        voxels.integrate(depth, CAMERA, look_at(at, np.add(at, direction)))
    return voxels


@pytest.mark.parametrize("at", [(0, 0, 0), (-700.3, 512.9, 33)])
def test_octomap_reads_back_every_state_and_finds_nothing_to_prune(at, tmp_path):
    voxels = scanned(at)
    voxels.save(tmp_path / "ours.bt")

    theirs, points = read_by_octomap(tmp_path / "ours.bt"), centres_in(voxels)
    assert theirs.getResolution() == 0.03
    assert set(labels(voxels, points)) == {-1, 0, 1}
    assert np.array_equal(theirs.getLabels(points), labels(voxels, points))
    theirs.writeBinary(str(tmp_path / "theirs.bt"))
    written = [(tmp_path / name).read_bytes() for name in ("ours.bt", "theirs.bt")]
    assert written[0].partition(b"\ndata\n")[2] == written[1].partition(b"\ndata\n")[2]


@pytest.mark.parametrize("name", ["geb079", "slambook_room", "tutor_sample"])
def test_real_files_load_as_in_octomap_and_are_written_back_bit_for_bit(data, name, tmp_path):
    file = data / "octomaps" / f"{name}.bt"
    voxels, theirs = VoxelMap.load(file), read_by_octomap(file)

    points = centres_in(voxels)
    assert voxels.resolution == theirs.getResolution()
    assert np.array_equal(labels(voxels, points), theirs.getLabels(points))
    voxels.save(tmp_path / "native.npz")
    VoxelMap.load(tmp_path / "native.npz").save(tmp_path / "again.bt")
    again = (tmp_path / "again.bt").read_bytes()
    assert again.partition(b"\ndata\n")[2] == file.read_bytes().partition(b"\ndata\n")[2]


@given(st.lists(st.tuples(*[st.integers(-9, 9) | st.integers(-32768, 32767)] * 3), max_size=30))
def test_any_occupied_voxels_survive_the_tree(tmp_path_factory, voxels):
    voxels = np.unique(np.array(voxels, np.int64).reshape(-1, 3), axis=0)
    tree, file = octree.encode_occupied(voxels), tmp_path_factory.getbasetemp() / "any.bt"
    file.write_bytes(HEADER % tree.size + tree.data)

    found = np.unique(VoxelMap.load(file).occupied_points() // 0.1, axis=0)
    assert np.array_equal(found, voxels)
    assert (read_by_octomap(file).getLabels((voxels + 0.5) * 0.1) == 1).all()


def test_a_leaf_larger_than_a_chunk_is_filled_in(tmp_path):
    words = [0xC000] + [3] * 7 + [1]  # down to a free cube of 128 voxels at the origin
    (file := tmp_path / "cube.bt").write_bytes(HEADER % 10 + np.array(words, "<u2").tobytes())

    points = np.random.default_rng(0).uniform(-2, 15, (5000, 3))
    inside = ((points > 0) & (points < 12.8)).all(axis=1)
    assert np.array_equal(labels(VoxelMap.load(file), points), np.where(inside, 0, -1))


def test_a_run_goes_on_from_a_prior_and_leaves_it_an_octomap(tmp_path):
    scanned().save(file := tmp_path / "prior.BT")
    before = VoxelMap.load(file).occupied_points()
    region = {"region.min": [-3, -3, -3], "region.max": [3, 3, 3], "map.resolution": 0.03}
    planner = Planner(Parameters.from_dict(region | {"map.file": str(file)}), CAMERA)

    planner.observe(np.full((48, 64), 1.0, np.float32), look_at((0, 0, 0), (-1, 1, 0)))
    planner.map.save(file)

    theirs = read_by_octomap(file)
    assert len(planner.map.occupied_points()) > len(before) > 1000
    assert (theirs.getLabels(np.r_[before, planner.map.occupied_points()]) == 1).all()


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "not an OctoMap"),
        (b"PK\x03\x04", "not an OctoMap"),
        (b"# Octomap OcTree file\nid OcTree\n", "convert_octree"),
        (HEADER[:40], "truncated"),
        (HEADER % 3 + b"\x03\x00", "truncated"),
        (HEADER % 18 + b"\x03\x00" * 16 + b"\x01\x00", "damaged"),
        (HEADER % 7 + b"\x01\x00", "has 2 nodes"),
        (HEADER % 2 + b"\x01\x00", "limit"),
        (HEADER.replace(b"0.1", b"nan") % 0, "resolution"),
        (HEADER.replace(b"0.1", b"0,1") % 0, "number"),
    ],
)
def test_a_bad_file_is_refused_by_name(content, cause, tmp_path):
    (tmp_path / "bad.bt").write_bytes(content)
    with pytest.raises(InputError, match=rf"bad\.bt.*{cause}"):
        VoxelMap.load(tmp_path / "bad.bt")


def test_a_real_ot_file_is_refused_with_the_way_to_convert_it(data):
    with pytest.raises(InputError, match=r"tutor_sample\.ot.*convert_octree"):
        VoxelMap.load(data / "octomaps/tutor_sample.ot")


def test_a_map_beyond_octomaps_reach_is_refused_and_the_old_file_survives(tmp_path):
    (file := tmp_path / "map.bt").write_text("earlier")
    with pytest.raises(InputError, match=r"983\.04 m"):
        scanned((500_000, 0, 0)).save(file)
    assert file.read_text() == "earlier"
