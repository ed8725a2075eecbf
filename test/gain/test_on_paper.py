"""Scenes small enough to work out by hand."""

import numpy as np
import pytest

from active_perception_ros import Camera
from active_perception_ros.mapping.codes import EVEN, UNKNOWN, steps_for
from active_perception_ros.registry import GAINS
from active_perception_ros.sensing.pose import look_at

CODES = {".": EVEN + steps_for(0.4), "?": UNKNOWN, "#": EVEN + steps_for(0.7)}
FREE_BITS, OCCUPIED_BITS = 0.97095, 0.88129
ALONG_X = look_at([0.5, 0.5, 0.5], [1, 0.5, 0.5])[None]


@pytest.fixture
def score(window_of):
    def score(name, row, region=None, max_range=20):
        """Of one ray, down a row of voxels in unknown space."""
        window = window_of(np.array([CODES[mark] for mark in row]).reshape(-1, 1, 1))
        box = region and window.voxel_box(np.r_[region[0], 0, 0], np.r_[region[1], 1, 1])
        camera = Camera.from_fov(1, 1, 10, max_range=max_range)
        return GAINS.load(name)(window, box, camera, (1, 1)).score(ALONG_X)[0]

    return score


# Along ".?.???#", visibility is 1, 0.6, 0.3, 0.18, 0.09, 0.045 and 0.0225.
@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("occlusion_aware", 1.3 * FREE_BITS + 0.915 + 0.0225 * OCCUPIED_BITS),
        ("unobserved", 0.6 + 0.18 + 0.09 + 0.045),
        ("rear_side_voxel", 1),
        ("rear_side_entropy", 0.18 + 0.09 + 0.045),
        ("proximity_count", 5 + 7 + 8 + 9),
        ("average_entropy", (2 * FREE_BITS + 4 + OCCUPIED_BITS) / 7),
        ("unknown_count", 4),
        ("frontier", 2),
    ],
)
def test_one_ray(score, name, expected):
    assert score(name, ".?.???#??.") == pytest.approx(expected, rel=1e-3)


@pytest.mark.parametrize("name", ["rear_side_voxel", "rear_side_entropy", "new_surface"])
def test_the_seen_side_of_a_surface_earns_nothing(score, name):
    assert score(name, "....#???") == 0


def test_a_ray_starts_in_the_cameras_own_voxel_and_ends_at_the_range(score):
    assert score("unknown_count", "?", max_range=20.2) == 21


def test_what_is_outside_the_region_neither_earns_nor_dims_but_can_block(score):
    assert score("occlusion_aware", "?.?.??????", region=(4, 6)) == pytest.approx(1.5)
    assert score("occlusion_aware", "?.#.??????", region=(4, 6)) == 0


@pytest.mark.parametrize(("surface_rows", "expected"), [(2, 2), (1, 1), (6, 1), (10, 0)])
def test_area_factor_peaks_at_a_fifth_of_surface(window_of, surface_rows, expected):
    """Ten rays end on a wall 1 m apart. With t = 1/2, each half of the factor is 1/2."""
    codes = np.full((11, 10, 1), CODES["."])
    codes[10] = UNKNOWN
    codes[10, :surface_rows] = CODES["#"]
    camera = Camera.from_fov(10, 1, np.degrees(2 * np.arctan(5 / 9.5)), max_range=20)
    gain = GAINS.load("area_factor")(window_of(codes), None, camera, (10, 1))
    assert gain.score(look_at([0.5, 5, 0.5], [1, 5, 0.5])[None]) == pytest.approx(expected)


def test_new_surface_of_a_wall_from_behind_is_the_area_in_the_image(window_of):
    """The wall is 30 m off. Each ray counts its cross-section, which is the area on a sphere."""
    codes = np.full((32, 24, 24), CODES["."])
    codes[30], codes[31] = UNKNOWN, CODES["#"]
    camera = Camera.from_fov(10, 10, np.degrees(2 * np.arctan(3 / 31)), max_range=50)
    gain = GAINS.load("new_surface")(window_of(codes), None, camera, (20, 20))
    assert gain.score(look_at([0.5, 12, 12], [1, 12, 12])[None]) == pytest.approx(36, rel=0.05)
