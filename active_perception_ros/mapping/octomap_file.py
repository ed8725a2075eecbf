"""OctoMap's binary file, `.bt`: a few lines of header, then the tree."""

import re
from pathlib import Path

import numpy as np

from active_perception_ros.errors import FileError, InputError
from active_perception_ros.mapping import octree
from active_perception_ros.mapping.atomic_file import replacing
from active_perception_ros.mapping.map_file import StoredMap
from active_perception_ros.mapping.store import CHUNK_SIDE

MAX_BYTES = 1 << 27

_FIRST_LINE = b"# Octomap OcTree binary file"
_FIRST_LINE_OF_OT = b"# Octomap OcTree file"
_MAX_HEADER_BYTES = 1 << 16
_HIT, _MISS = 0.7, 0.4  # OctoMap's own; the file holds none


def is_octomap_name(path: Path) -> bool:
    return path.suffix.lower() in (".bt", ".ot")


def write_octomap(path: Path, stored: StoredMap) -> None:
    if path.suffix.lower() != ".bt":
        raise InputError(f"cannot save {path}: of OctoMap's formats, only .bt is written")
    resolution, chunks = float(stored.settings[0]), stored.chunks + stored.anchor // CHUNK_SIDE
    try:
        tree = octree.encode(chunks, stored.slots, stored.blocks)
    except InputError as error:
        raise InputError(
            f"cannot save {path}: {error}, which is {octree.REACH * resolution:g} m, "
            "and this map goes farther; use .npz or .ply"
        ) from None
    header = f"\nid OcTree\nsize {tree.size}\nres {resolution!r}\ndata\n"
    with replacing(path) as file:
        file.writelines([_FIRST_LINE, header.encode(), tree.data])


def read_octomap(path: Path) -> StoredMap:
    try:
        with path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise FileError(f"cannot read the map {path}: {error.strerror}") from None
    try:
        resolution, tree = _parse(content)
        if path.suffix.lower() != ".bt":
            raise InputError("it is a binary OctoMap, so its name must end in .bt")
        chunks, slots, mixed = octree.decode(tree)
    except InputError as error:
        raise InputError(f"cannot read the map {path}: {error}") from None
    settings = np.array([resolution, _HIT, _MISS])
    return StoredMap(settings, np.zeros(3, np.int64), chunks, slots, mixed, np.empty((0, 25)))


def _parse(content: bytes) -> tuple[float, octree.Octree]:
    if content.startswith(_FIRST_LINE_OF_OT):
        raise InputError(
            "it is a full OctoMap (.ot), and only the binary .bt is read; "
            "OctoMap's `convert_octree IN.ot OUT.bt` converts it"
        )
    if not content.startswith(_FIRST_LINE):
        raise InputError(f"it is not an OctoMap, which begins with {_FIRST_LINE.decode()!r}")
    if len(content) > MAX_BYTES:
        raise InputError(f"it is over {MAX_BYTES >> 20} MiB, the limit for an OctoMap")
    if not (end := re.search(rb"^data\b.*\n", content[:_MAX_HEADER_BYTES], re.MULTILINE)):
        raise InputError("it is truncated or damaged: its header has no end")
    header = dict(re.findall(rb"^(size|res)[ \t]+(\S+)", content[: end.start()], re.MULTILINE))
    try:
        return float(header[b"res"]), octree.Octree(content[end.end() :], int(header[b"size"]))
    except (KeyError, ValueError):
        raise InputError("it is damaged: its header needs a number for size and for res") from None
