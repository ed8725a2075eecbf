"""Every form of depth message, to a pinhole image and its camera.

Messages are only read, so anything with the same attributes will do, from ROS 1 or ROS 2.
"""

from typing import Any, NamedTuple

from active_perception_ros.arrays import Array
from active_perception_ros.sensing.camera import Camera
from active_perception_ros.sensing.cloud import CloudProjector
from active_perception_ros.sensing.image import decode_depth
from active_perception_ros.sensing.lens import Lens


class Picture(NamedTuple):
    """An image still needs its `Lens`. A cloud brings its camera, and shows its frame's axes."""

    depth: Array
    camera: Camera | None = None
    is_x_forward: bool | None = None


def depth_forms(image: str, remapped: str, points: str) -> list[tuple[str, str]]:
    """The types and topics that a camera's depth may come as, the most wanted first."""
    return [
        ("Image", image),
        ("CompressedImage", image),
        ("PointCloud2", image),
        ("CompressedImage", f"{remapped}/compressedDepth"),
        ("PointCloud2", points),
        ("CompressedImage", f"{remapped}/compressed"),  # last, because it is usually JPEG
    ]


class DepthDecoder:
    """Decodes the Image, CompressedImage or PointCloud2 messages of one camera."""

    def __init__(self) -> None:
        self._clouds = CloudProjector()

    def decode(self, message: Any, lens: Lens | None = None) -> Picture:
        if hasattr(message, "encoding"):
            return Picture(decode_depth(message))
        if hasattr(message, "format"):
            from active_perception_ros.sensing.compressed import decode_compressed  # slow: PIL

            return Picture(decode_compressed(message))
        depth, camera = self._clouds.project(message, lens.camera if lens else None)
        return Picture(depth, camera, self._clouds.is_x_forward)
