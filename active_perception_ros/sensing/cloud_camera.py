"""The pinhole behind a point cloud, found from the (2, N) slopes x/z and y/z of its points."""

import math

import numpy as np

from active_perception_ros.arrays import Array
from active_perception_ros.sensing.camera import Camera

MAX_SLOPE = math.tan(math.radians(70))
# Of a cloud that lies on no grid: a point moves sideways by at most 1 mm for each metre away.
_FOCAL_LENGTH = 500.0
_MAX_FOCAL_LENGTH = 3000.0
# In pixels: how far a point may lie from the centre of the pixel that it is said to come from.
_TOLERANCE = 0.25
_ROUNDING = 2e-5  # of a float32 slope, with room to spare


def fits_grid(camera: Camera, shape: tuple[int, ...], slopes: Array, pixels: Array) -> bool:
    """Whether an organised cloud of `shape`, with points at these (2, N) pixels, is its image."""
    is_same_size = shape == (camera.height, camera.width)
    return is_same_size and bool((abs(_pixels(camera, slopes) - pixels) < _TOLERANCE).all())


def camera_of_grid(shape: tuple[int, ...], slopes: Array, pixels: Array) -> Camera | None:
    """None if the rows and columns are no pinhole's, as when a lens has bent them."""
    if not (slopes.size and np.isfinite(slopes).all() and np.ptp(slopes, axis=1).min() > _ROUNDING):
        return None
    (fx, cx), (fy, cy) = (np.polyfit(*pair, 1) for pair in zip(slopes, pixels, strict=True))
    if min(fx, fy) <= 0:
        return None
    camera = Camera(shape[1], shape[0], fx, fy, cx, cy)
    return camera if fits_grid(camera, shape, slopes, pixels) else None


def share_inside(camera: Camera, slopes: Array) -> float:
    """The share of the points, of those that any camera could see, that fall in the image."""
    pixels = np.rint(_pixels(camera, _visible(slopes)))
    is_outside = ((pixels < 0) | (pixels >= [[camera.width], [camera.height]])).any(0)
    return 1 - is_outside.sum() / max(pixels.shape[1], 1)


def camera_round(slopes: Array, earlier: Camera | None) -> Camera:
    """A camera that is centred on the axis, and holds the points and all that `earlier` did."""
    slopes = _visible(slopes)
    reach = abs(slopes).max(1)
    if earlier:
        reach = np.maximum(reach, abs(earlier.pixel_rays()[[0, -1], [0, -1], :2]).max(0))
    (width, fx, cx), (height, fy, cy) = map(_axis, slopes, reach)
    return Camera(width, height, fx, fy, cx, cy)


def _axis(slopes: Array, reach: float) -> tuple[int, float, float]:
    """Size, focal length and centre. Points that came from pixels get those pixels back."""
    focal, phase = _lattice(slopes) or (_FOCAL_LENGTH, 0.0)
    first, last = (round(side * reach * focal + phase) for side in (-1, 1))
    return last - first + 1, focal, phase - first


def _lattice(slopes: Array) -> tuple[float, float] | None:
    """The focal length and offset that make every slope a whole number, if there are such."""
    ordered = np.sort(slopes)
    lines = ordered[np.diff(ordered, prepend=-np.inf) > _ROUNDING]
    if len(lines) < 3 or (pitch := np.median(np.diff(lines))) < 1 / _MAX_FOCAL_LENGTH:
        return None
    steps = np.cumsum(np.rint(np.diff(lines, prepend=lines[0]) / pitch))
    focal, phase = np.polyfit(lines, steps, 1)
    pixels = slopes * focal + phase
    return (focal, phase) if abs(pixels - np.rint(pixels)).max() < _TOLERANCE else None


def _visible(slopes: Array) -> Array:
    return slopes[:, (abs(slopes) <= MAX_SLOPE).all(0)]


def _pixels(camera: Camera, slopes: Array) -> Array:
    return slopes * [[camera.fx], [camera.fy]] + [[camera.cx], [camera.cy]]
