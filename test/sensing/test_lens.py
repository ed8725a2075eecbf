from types import SimpleNamespace

import numpy as np
import pytest
import yaml

from active_perception_ros.errors import InputError
from active_perception_ros.sensing.lens import decode_lens, names_rectified

RATIONAL = [0.546, -2.601, 0.0008, -0.0004, 1.468, 0.425, -2.43, 1.4]


def info(roi=(0, 0, 0, 0), **changes):
    fields = {"width": 640, "height": 480, "binning_x": 0, "binning_y": 0}
    fields |= {"distortion_model": "plumb_bob", "d": [0.0] * 5, "p": [0.0] * 12}
    fields["k"] = [500.0, 0, 321.0, 0, 510.0, 238.0, 0, 0, 1]
    roi = dict(zip(("x_offset", "y_offset", "width", "height"), roi, strict=True))
    return SimpleNamespace(roi=SimpleNamespace(**roi), **fields | changes)


def rays_of(info, is_fisheye):
    """The slopes of each raw pixel, by iteration from the pixel: the other way from the lens's."""
    v, u = np.mgrid[: info.height, : info.width]
    bent = (u - info.k[2]) / info.k[0] + 1j * (v - info.k[5]) / info.k[4]
    k1, k2, p1, p2, k3, k4, k5, k6 = [*info.d, 0, 0, 0, 0][:8]
    ray, tilt = bent, p2 + 1j * p1
    for _ in range(12):
        r2 = (ray * ray.conj()).real
        if is_fisheye:
            ray = bent / (1 + r2 * (k1 + r2 * (k2 + r2 * (p1 + r2 * p2))))
        else:
            radial = (1 + r2 * (k1 + r2 * (k2 + r2 * k3))) / (1 + r2 * (k4 + r2 * (k5 + r2 * k6)))
            ray = (bent - 2 * tilt * r2 - tilt.conjugate() * ray**2) / radial
    return ray * np.tan(abs(ray)) / abs(ray).clip(1e-12) if is_fisheye else ray


def assert_straightened(info, is_fisheye=False):
    """Each raw pixel holds its own slopes, and must land where the pinhole has the same."""
    lens, rays = decode_lens(info, is_rectified=False), rays_of(info, is_fisheye)
    landed = lens.straighten(rays + 10)
    has_source = landed != 0
    error = abs(landed - 10 - lens.camera.pixel_rays() @ [1, 1j, 0])[has_source] * info.k[0]
    assert error.mean() < 0.7 and error.max() < 2
    assert has_source.mean() > 0.95 and len(np.unique(landed)) > 0.9 * rays.size


@pytest.mark.parametrize(
    ("model", "d"),
    [
        ("plumb_bob", [-0.25, 0.08, 0.003, -0.004, 0.01]),
        ("Brown Conrady", [0.15, -0.1, 0.003, -0.004, 0.0]),
        ("Inverse Brown Conrady", [0.15, -0.1, 0.001, -0.001, 0.0]),
        ("rational_polynomial", RATIONAL),
        ("equidistant", [0.03, -0.02, 0.01, -0.002]),
        ("Kannala Brandt4", [0.0] * 5),
    ],
)
def test_a_distorted_image_is_straightened(model, d):
    k = [125.0, 0, 81.0, 0, 127.0, 58.0, 0, 0, 1]
    small = info(distortion_model=model, d=d, k=k, width=160, height=120)
    assert_straightened(small, is_fisheye=model in ("equidistant", "Kannala Brandt4"))


@pytest.mark.parametrize("name", ["image_common_test_calibration", "raspicam_v1_1280x720"])
def test_real_calibrations_are_straightened(data, name):
    file = yaml.safe_load((data / f"calibrations/{name}.yaml").read_text())
    matrices = {"k": "camera_matrix", "d": "distortion_coefficients", "p": "projection_matrix"}
    fields = {field: file[key]["data"] for field, key in matrices.items()}
    assert_straightened(info(width=file["image_width"], height=file["image_height"], **fields))


def test_a_polynomial_that_turns_back_shows_nothing_twice():
    lens = decode_lens(info(d=[-1.04, 0, 0, 0, 0]), is_rectified=False)
    slopes = np.linalg.norm(lens.camera.pixel_rays()[..., :2], axis=-1)
    turning_point = (1 / (3 * 1.04)) ** 0.5
    assert slopes[lens.is_seen].max() == pytest.approx(turning_point, abs=0.01)


def test_a_rectified_image_is_left_alone_and_described_by_p():
    rectified = [450.0, 0, 318.0, 0, 0, 455.0, 241.0, 0, 0, 0, 1, 0]
    lens = decode_lens(info(d=[-0.2, 0, 0, 0, 0], p=rectified), is_rectified=True)
    camera, depth = lens.camera, np.ones((480, 640))
    assert (camera.fx, camera.fy, camera.cx, camera.cy) == (450, 455, 318, 241)
    assert lens.straighten(depth) is depth
    assert decode_lens(info(d=[-0.2, 0, 0, 0, 0]), is_rectified=True).camera.fx == 500


def test_the_topic_says_whether_an_image_is_rectified():
    assert all(map(names_rectified, ["/d/image_rect_raw", "/d/image_rect/compressedDepth"]))
    assert not any(map(names_rectified, ["/d/image_raw", "/depth/image", "/direct/image"]))


def test_a_binned_and_cropped_pixel_looks_where_its_sensor_pixels_do():
    full = decode_lens(info(), False).camera.pixel_rays()
    cropped = info(roi=(40, 30, 400, 300), binning_x=4, binning_y=2)
    window = decode_lens(cropped, False).camera.pixel_rays()
    assert np.allclose(window, full[30:330, 40:440].reshape(150, 2, 100, 4, 3).mean((1, 3)))


def test_a_model_that_is_not_known_matters_only_if_it_distorts():
    assert decode_lens(info(distortion_model="vendor"), False).camera.fx == 500
    with pytest.raises(InputError, match="'vendor' is not plumb_bob"):
        decode_lens(info(distortion_model="vendor", d=[0.1]), False)


@pytest.mark.parametrize(
    ("changes", "cause"), [({"k": [0.0] * 9}, "uncalibrated"), ({"d": [np.nan] * 5}, "finite")]
)
def test_a_bad_calibration_is_named(changes, cause):
    with pytest.raises(InputError, match=cause):
        decode_lens(info(**changes), False)


@pytest.mark.parametrize(
    "frame, cx, expected",
    [
        ("robot::camera::depth", 320, (319.5, 239.5)),
        ("robot/camera/depth", 320, (319.5, 239.5)),
        ("robot/camera/depth", 321, (321, 240)),
        ("robot/camera/depth_optical_frame", 320, (320, 240)),
        ("camera_link", 320, (320, 240)),
    ],
)
def test_only_gazebos_principal_point_is_moved_by_half_a_pixel(frame, cx, expected):
    message = info(header=SimpleNamespace(frame_id=frame), k=[500, 0, cx, 0, 500, 240, 0, 0, 1])
    camera = decode_lens(message, False).camera
    assert (camera.cx, camera.cy) == expected
