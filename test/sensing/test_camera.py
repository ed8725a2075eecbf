import numpy as np
import pytest

from active_perception_ros import Camera, InputError

LENS = {"width": 64, "height": 48, "fx": 50, "fy": 60, "cx": 30.5, "cy": 20}


def test_each_pixels_ray_projects_onto_its_centre():
    x, y, z = np.moveaxis(Camera(**LENS).pixel_rays(), 2, 0)
    v, u = np.indices((48, 64))
    assert np.allclose([50 * x / z + 30.5, 60 * y / z + 20], [u, v])


def test_a_field_of_view_runs_from_edge_to_edge():
    camera = Camera.from_fov(4, 2, 90)
    assert camera.half_fov == pytest.approx((np.pi / 4, np.arctan(0.5)))
    assert np.allclose(camera.rays(2, 1), [[[-0.5, 0, 1], [0.5, 0, 1]]])


def test_numbers_of_any_type_give_the_same_camera():
    camera = Camera(**{name: np.float32(value) for name, value in LENS.items()})
    assert repr(camera) == repr(Camera(**LENS))


@pytest.mark.parametrize(
    ("mistake", "cause"),
    [
        ({"fx": 0}, "uncalibrated"),
        ({"cx": np.nan}, "cx"),
        ({"fy": "60"}, "fy"),
        ({"width": 0}, "width"),
        ({"height": 47.5}, "height"),
        ({"width": 10**6}, "width"),
        ({"min_range": 6}, "min_range"),
        ({"max_range": np.inf}, "max_range"),
        ({"depth_scale": 0}, "depth_scale"),
    ],
)
def test_a_mistake_is_named(mistake, cause):
    with pytest.raises(InputError, match=cause):
        Camera(**LENS | mistake)


@pytest.mark.parametrize("degrees", [0, 180, 400, np.nan])
def test_an_impossible_field_of_view_is_named(degrees):
    with pytest.raises(InputError, match="field of view"):
        Camera.from_fov(64, 48, degrees)
