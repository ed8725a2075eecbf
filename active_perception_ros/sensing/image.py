"""Depth images and cameras from the fields of sensor_msgs' Image and CameraInfo.

The messages are only read, so anything with the same attributes will do.
"""

from typing import Any

import numpy as np

from active_perception_ros.arrays import Array
from active_perception_ros.errors import InputError
from active_perception_ros.sensing.camera import Camera

_PIXEL_TYPES = {"16UC1": "u2", "mono16": "u2", "32FC1": "f4"}


def decode_depth(image: Any) -> Array:
    """(height, width) uint16 units or float32 metres, contiguous and in this machine's order."""
    if image.encoding not in _PIXEL_TYPES:
        raise InputError(
            f"the image's encoding is {image.encoding[:40]!r}, which is not depth; "
            f"remap depth/image to a topic of {' or '.join(_PIXEL_TYPES)}"
        )
    pixel = np.dtype(_PIXEL_TYPES[image.encoding]).newbyteorder(">" if image.is_bigendian else "<")
    row_bytes = image.width * pixel.itemsize
    if not (image.height and 0 < row_bytes <= image.step):
        raise InputError(
            f"a {image.width}x{image.height} {image.encoding} image "
            f"with a step of {image.step} bytes is empty or has overlapping rows"
        )
    if len(image.data) != image.height * image.step:
        raise InputError(
            f"the image holds {len(image.data)} bytes, "
            f"but its {image.height} rows of {image.step} make {image.height * image.step}"
        )
    depth = np.ndarray(
        (image.height, image.width), pixel, image.data, strides=(image.step, pixel.itemsize)
    )
    return np.ascontiguousarray(depth, pixel.newbyteorder("="))


def decode_camera(info: Any) -> Camera:
    """The camera of the images that come with `info`, after its cropping and binning.

    Where the lens has distortion, the images are taken to be rectified, so P describes them.
    """
    if not (info.k[0] and info.k[4]):
        raise InputError("the camera is uncalibrated: K in its CameraInfo is zero; calibrate it")
    matrix = info.p if any(info.d) and info.p[0] else info.k
    (fx, _, cx), (_, fy, cy) = np.reshape(matrix, (3, -1))[:2, :3]
    across, down = info.binning_x or 1, info.binning_y or 1
    return Camera(
        width=(info.roi.width or info.width) // across,
        height=(info.roi.height or info.height) // down,
        fx=fx / across,
        fy=fy / down,
        # Binning scales about the image's corner, which is half a pixel before the first centre.
        cx=(cx - info.roi.x_offset + 0.5) / across - 0.5,
        cy=(cy - info.roi.y_offset + 0.5) / down - 0.5,
    )
