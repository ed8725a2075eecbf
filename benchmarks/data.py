"""Where the real meshes and depth recordings are."""

import os
from pathlib import Path

from active_perception_ros.errors import InputError


def data_folder(name: str) -> Path:
    beside_checkout = Path(__file__).resolve().parents[2] / "shared" / "data"
    folder = Path(os.environ.get("ACTIVE_PERCEPTION_DATA", beside_checkout)) / name
    if not folder.is_dir():
        raise InputError(
            f"there is no {folder}; set ACTIVE_PERCEPTION_DATA to the folder that holds {name}"
        )
    return folder
