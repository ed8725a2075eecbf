"""Lens models: where a ray with slopes (x, y) lands, in the same units."""

import re
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
from numpy.polynomial.polynomial import polyval

from active_perception_ros.arrays import Array
from active_perception_ros.errors import InputError

Distortion = Callable[[Array, Array], tuple[Array, Array]]


def _rational(d: Array, x: Array, y: Array) -> tuple[Array, Array]:
    """OpenCV's model with its thin prism terms. plumb_bob is the first five."""
    k1, k2, p1, p2, k3, k4, k5, k6, s1, s2, s3, s4 = d
    r2 = x * x + y * y
    radial = polyval(r2, [1, k1, k2, k3]) / polyval(r2, [1, k4, k5, k6])
    return (
        x * radial + 2 * p1 * x * y + p2 * (r2 + 2 * x * x) + r2 * (s1 + s2 * r2),
        y * radial + 2 * p2 * x * y + p1 * (r2 + 2 * y * y) + r2 * (s3 + s4 * r2),
    )


def _radial_first(d: Array, x: Array, y: Array) -> tuple[Array, Array]:
    """librealsense's: the tangential terms act on the radially distorted point."""
    k1, k2, p1, p2, k3 = d
    r2 = x * x + y * y
    radial = polyval(r2, [1, k1, k2, k3])
    x, y = x * radial, y * radial
    return (
        x + 2 * p1 * x * y + p2 * (r2 + 2 * x * x),
        y + 2 * p2 * x * y + p1 * (r2 + 2 * y * y),
    )


def _equidistant(d: Array, x: Array, y: Array) -> tuple[Array, Array]:
    radius = np.maximum(np.hypot(x, y), 1e-12)
    angle = np.arctan(radius)
    scale = angle * polyval(angle * angle, [1, *d]) / radius
    return x * scale, y * scale


# By name, without case or punctuation: the model, and how many coefficients it takes.
_MODELS = {
    **dict.fromkeys(
        ("", "plumbbob", "rationalpolynomial", "brownconrady", "radtan", "radialtangential"),
        (_rational, 12),
    ),
    **dict.fromkeys(("modifiedbrownconrady", "inversebrownconrady"), (_radial_first, 5)),
    **dict.fromkeys(("equidistant", "fisheye", "kannalabrandt4"), (_equidistant, 4)),
}


def _model_named(name: str) -> tuple[Callable[..., tuple[Array, Array]] | None, int]:
    return _MODELS.get(re.sub("[^a-z0-9]", "", name.lower()), (None, 0))


def bends_rays(name: str, coefficients: Sequence[float]) -> bool:
    """A fisheye does even when all of its coefficients are zero."""
    return any(coefficients) or _model_named(name)[0] is _equidistant


def distortion_of(name: str, coefficients: Sequence[float]) -> Distortion:
    model, count = _model_named(name)
    if not model:
        raise InputError(
            f"the distortion model {name[:40]!r} is not plumb_bob, rational_polynomial or "
            "equidistant; use a rectified image"
        )
    if any(coefficients[count:]) or not np.isfinite(coefficients).all():
        raise InputError(f"D must be at most {count} finite numbers for the model {name[:40]!r}")
    return partial(model, np.append(coefficients, np.zeros(count))[:count])
