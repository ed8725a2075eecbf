from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from active_perception_ros.errors import InputError
from active_perception_ros.sensing.image import decode_camera, decode_depth


def image(depth, encoding, big_endian=False, padding=0, **changes):
    pixel = depth.dtype.newbyteorder(">" if big_endian else "<")
    rows = [row.astype(pixel).tobytes() + b"\xff" * padding for row in depth]
    fields = {
        "height": len(depth),
        "width": depth.shape[1],
        "step": len(rows[0]),
        "data": b"".join(rows),
    }
    return SimpleNamespace(encoding=encoding, is_bigendian=big_endian, **fields | changes)


def info(roi=(0, 0, 0, 0), **changes):
    fields = {
        "width": 640,
        "height": 480,
        "binning_x": 0,
        "binning_y": 0,
        "d": [0.0] * 5,
        "p": [0.0] * 12,
    }
    fields["k"] = [500.0, 0, 321.0, 0, 510.0, 238.0, 0, 0, 1]
    roi = dict(zip(("x_offset", "y_offset", "width", "height"), roi, strict=True))
    return SimpleNamespace(roi=SimpleNamespace(**roi), **fields | changes)


@given(
    st.sampled_from([("16UC1", np.uint16), ("mono16", np.uint16), ("32FC1", np.float32)]),
    st.booleans(),
    st.integers(0, 7),
    st.tuples(st.integers(1, 9), st.integers(1, 9)),
)
def test_every_layout_gives_the_same_pixels(kind, big_endian, padding, shape):
    encoding, pixel = kind
    depth = np.random.default_rng(0).uniform(0, 60_000, shape).astype(pixel)
    decoded = decode_depth(image(depth, encoding, big_endian, padding))
    assert decoded.dtype == pixel and decoded.flags.c_contiguous
    assert (decoded == depth).all()


@pytest.mark.parametrize(
    ("encoding", "changes", "cause"),
    [
        ("rgb8", {}, "'rgb8', which is not depth"),
        ("16UC1", {"data": b"\0" * 23}, "holds 23 bytes"),
        ("16UC1", {"step": 6}, "step of 6 bytes"),
        ("16UC1", {"height": 0, "data": b""}, "empty"),
    ],
)
def test_a_bad_image_is_refused_by_name(encoding, changes, cause):
    with pytest.raises(InputError, match=cause):
        decode_depth(image(np.ones((3, 4), np.uint16), encoding, **changes))


def test_a_binned_and_cropped_pixel_looks_where_its_sensor_pixels_do():
    full = decode_camera(info()).pixel_rays()
    window = decode_camera(info(roi=(40, 30, 400, 300), binning_x=4, binning_y=2)).pixel_rays()
    assert window == pytest.approx(full[30:330, 40:440].reshape(150, 2, 100, 4, 3).mean((1, 3)))


def test_the_projection_matrix_describes_a_rectified_image():
    rectified = [450.0, 0, 318.0, 0, 0, 455.0, 241.0, 0, 0, 0, 1, 0]
    camera = decode_camera(info(d=[-0.2, 0, 0, 0, 0], p=rectified))
    assert (camera.fx, camera.fy, camera.cx, camera.cy) == (450, 455, 318, 241)
    assert decode_camera(info(d=[-0.2, 0, 0, 0, 0])).fx == 500


def test_an_uncalibrated_camera_is_named():
    with pytest.raises(InputError, match="uncalibrated"):
        decode_camera(info(k=[0.0] * 9))
