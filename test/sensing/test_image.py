from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from active_perception_ros.errors import InputError
from active_perception_ros.sensing.image import decode_depth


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
