"""Vectors for kernels, as tuples, which need no memory."""

from active_perception_ros.arrays import Array
from active_perception_ros.jit import inline

Point = tuple[float, float, float]


@inline
def as_point(row: Array) -> Point:
    return row[0], row[1], row[2]


@inline
def minus(a: Point, b: Point) -> Point:
    return a[0] - b[0], a[1] - b[1], a[2] - b[2]


@inline
def dot(a: Point, b: Point) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@inline
def cross(a: Point, b: Point) -> Point:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]
