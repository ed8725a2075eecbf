"""Tells a robot where to look next."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from active_perception_ros.errors import InputError
    from active_perception_ros.gain.scoring import score_views
    from active_perception_ros.mapping.voxel_map import VoxelMap
    from active_perception_ros.planning.parameters import Parameters
    from active_perception_ros.planning.planner import Planner
    from active_perception_ros.planning.view import View
    from active_perception_ros.sensing.camera import Camera

__all__ = ["Camera", "InputError", "Parameters", "Planner", "View", "VoxelMap", "score_views"]

# Imported on first use, so that `--help` does not wait for numba.
_MODULES = {
    "Camera": "sensing.camera",
    "InputError": "errors",
    "Parameters": "planning.parameters",
    "Planner": "planning.planner",
    "View": "planning.view",
    "VoxelMap": "mapping.voxel_map",
    "score_views": "gain.scoring",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
