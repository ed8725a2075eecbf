"""The array type used in annotations, and the check that turns users' input into one."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from active_perception_ros.errors import InputError

Array = NDArray[Any]


def finite_array(values: ArrayLike, shape: tuple[int | None, ...], name: str) -> Array:
    """A float64 copy of `values`, which must be finite and of `shape`; None is any length."""
    try:
        array = np.array(values, dtype=np.float64, order="C")
    except (TypeError, ValueError):
        raise InputError(f"{name} must be numbers, not {type(values).__name__}") from None
    if array.ndim != len(shape) or any(
        wanted not in (None, found) for wanted, found in zip(shape, array.shape, strict=True)
    ):
        expected = ", ".join("N" if length is None else str(length) for length in shape)
        raise InputError(f"{name} must have shape ({expected}), not {array.shape}")
    if not np.isfinite(array).all():
        raise InputError(f"{name} must be finite, with no NaN or infinity")
    return array
