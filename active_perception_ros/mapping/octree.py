"""The map's chunks to and from OctoMap's binary octree, as in a `.bt` file or an Octomap message.

The stream has one word for each inner node, depth first: two bits for each of its eight children.
A node of level `n` is 2**n voxels wide. Its key is the path to it from the root, three bits a
level, so the descendants of a node are consecutive and a block or a chunk is one row of an array.
"""

from typing import NamedTuple

import numpy as np

from active_perception_ros.arrays import Array
from active_perception_ros.errors import InputError
from active_perception_ros.jit import kernel
from active_perception_ros.mapping.codes import EVEN, MOST_FREE, MOST_OCCUPIED, UNKNOWN
from active_perception_ros.mapping.store import (
    BLOCK_VOXELS,
    CHUNK_BLOCKS,
    CHUNK_SIDE,
    CONSTANT_SLOTS,
)

ROOT_LEVEL, CHUNK_LEVEL, BLOCK_LEVEL = 16, 5, 3
REACH = 1 << ROOT_LEVEL - 1  # voxels from the origin, each way
# A few bytes can describe a vast uniform space, so what they unpack to is limited: 1 GiB each.
MAX_CHUNKS = 1 << 22
MAX_MIXED_BLOCKS = 1 << 21

_ABSENT, _FREE, _OCCUPIED, _INNER = range(4)
_STATE_OF_CODE = np.full(256, _FREE, np.uint8)
_STATE_OF_CODE[UNKNOWN], _STATE_OF_CODE[EVEN + 1 :] = _ABSENT, _OCCUPIED
_CODE_OF_STATE = np.array([UNKNOWN, MOST_FREE, MOST_OCCUPIED, UNKNOWN], np.uint8)
_SHIFTS = np.arange(0, 16, 2, dtype=np.uint16)
_EACH_BYTE = np.uint64(0x0101010101010101)


class Octree(NamedTuple):
    data: bytes
    size: int  # the number of nodes, leaves included


class _Nodes(NamedTuple):
    level: int
    keys: Array
    children: Array  # (N, 8) states


def encode(chunks: Array, slots: Array, mixed: Array) -> Octree:
    """The pruned tree of what `BlockStore.contents` gives, with chunks counted from the origin."""
    is_observed = slots.any(axis=1)
    chunks = chunks + REACH // CHUNK_SIDE
    if (chunks[is_observed] >> ROOT_LEVEL - CHUNK_LEVEL).any():
        raise InputError(f"an OctoMap reaches only {REACH} voxels from the origin")
    keys, slots = _key_of(chunks[is_observed]), slots[is_observed][:, _tree_order(2)]
    inner: list[_Nodes] = []

    chunk, place = np.nonzero(slots >= CONSTANT_SLOTS)
    voxels = _STATE_OF_CODE[mixed[slots[chunk, place] - CONSTANT_SLOTS].take(_tree_order(3), 1)]
    blocks = _STATE_OF_CODE.take(slots, mode="clip")
    blocks[chunk, place] = _fold(voxels, keys[chunk] * CHUNK_BLOCKS + place, 0, inner)
    states = _fold(blocks, keys, BLOCK_LEVEL, inner)
    for level in range(CHUNK_LEVEL, ROOT_LEVEL):
        parents, parent = np.unique(keys >> 3, return_inverse=True)
        children = np.zeros((len(parents), 8), np.uint8)
        children[parent, keys & 7] = states
        keys, states = parents, _fold(children, parents, level, inner)

    # Depth first is by a node's first voxel, and then from the root down.
    rank = np.concatenate([(keys << 3 * level + 5) - level for level, keys, _ in inner])
    children = np.concatenate([nodes.children for nodes in inner])
    words = (children << _SHIFTS).sum(axis=1, dtype=np.uint16)[rank.argsort(kind="stable")]
    return Octree(words.astype("<u2").tobytes(), _size(children))


def encode_occupied(voxels: Array) -> Octree:
    """The tree in which the (N, 3) voxels are occupied, and all else is unknown."""
    first = voxels.min(axis=0, initial=0) // CHUNK_SIDE
    span = voxels.max(axis=0, initial=0) // CHUNK_SIDE - first + 1
    in_span = np.ravel_multi_index(tuple((voxels // CHUNK_SIDE - first).T), span)
    chunks, chunk = np.unique(in_span, return_inverse=True)
    place = chunk * CHUNK_BLOCKS + (voxels >> 3 & 3) @ [16, 4, 1]
    places, block = np.unique(place, return_inverse=True)
    slots = np.zeros((len(chunks), CHUNK_BLOCKS), np.int32)
    slots.flat[places] = CONSTANT_SLOTS + np.arange(len(places))
    mixed = np.zeros((len(places), BLOCK_VOXELS), np.uint8)
    mixed[block, (voxels & 7) @ [64, 8, 1]] = MOST_OCCUPIED
    return encode(np.transpose(np.unravel_index(chunks, span)) + first, slots, mixed)


def decode(tree: Octree) -> tuple[Array, Array, Array]:
    """Chunks, slots and mixed blocks. Voxels are as sure as they can be, as in OctoMap."""
    words = np.frombuffer(tree.data, "<u2", len(tree.data) // 2).astype(np.uint16)
    keys, levels = np.empty(len(words), np.int64), np.empty(len(words), np.int8)
    count = _walk(words, keys, levels, np.empty((8 * ROOT_LEVEL, 2), np.int64)) if tree.size else 0
    if count < 0:
        raise InputError("it is truncated or damaged: its tree is incomplete")
    keys, levels = keys[:count], levels[:count]
    children = (words[:count, None] >> _SHIFTS & 3).astype(np.uint8)
    if (size := _size(children)) != tree.size:
        raise InputError(f"it is damaged: it has {size} nodes, and its header says {tree.size}")

    is_leaf = (children == _FREE) | (children == _OCCUPIED)
    node, child = np.nonzero(is_leaf & (levels > CHUNK_LEVEL)[:, None])
    widths = 8 ** (levels[node].astype(np.int64) - 1 - CHUNK_LEVEL)  # in chunks
    if (
        widths.sum() + np.count_nonzero(levels == CHUNK_LEVEL) > MAX_CHUNKS
        or np.count_nonzero(levels == BLOCK_LEVEL) > MAX_MIXED_BLOCKS
    ):
        raise InputError("it unpacks to over 1 GiB, the limit for an OctoMap")
    firsts = (keys[node] * 8 + child) * widths
    uniform_keys = np.repeat(firsts - (widths.cumsum() - widths), widths) + np.arange(widths.sum())
    uniform = _CODE_OF_STATE[children[node, child]].repeat(widths)

    voxels = _unfold(keys, levels, children, 0, BLOCK_LEVEL)
    blocks = _unfold(keys, levels, children, BLOCK_LEVEL, CHUNK_LEVEL)
    slots = _CODE_OF_STATE[blocks].astype(np.int32)
    slots[blocks == _INNER] = CONSTANT_SLOTS + np.arange(len(voxels))
    slots = np.r_[slots[:, _tree_order(2).argsort()], uniform[:, None].repeat(CHUNK_BLOCKS, 1)]
    chunks = _coordinates_of(np.r_[keys[levels == CHUNK_LEVEL], uniform_keys]) - REACH // CHUNK_SIDE
    mixed = _CODE_OF_STATE[voxels.take(_tree_order(3).argsort(), 1)]
    return chunks, np.ascontiguousarray(slots), mixed


def _fold(states: Array, keys: Array, level: int, inner: list[_Nodes]) -> Array:
    """The state of each node in `keys`, from the row of its descendants at `level`.

    The nodes on the way up that cannot be pruned are added to `inner`.
    """
    width, states = states.shape[1], np.ascontiguousarray(states)
    while width > 1:
        children, width, level = states.reshape(-1, 8), width // 8, level + 1
        states = children[:, 0].copy()
        states[children.view(np.uint64)[:, 0] != states * _EACH_BYTE] = _INNER
        kept = np.flatnonzero(states == _INNER)
        inner.append(_Nodes(level, keys[kept // width] * width + kept % width, children[kept]))
    return states


def _unfold(keys: Array, levels: Array, children: Array, bottom: int, top: int) -> Array:
    """For each inner node at level `top`, the row of its descendants' states at level `bottom`."""
    row = np.cumsum(levels == top) - 1
    states = np.zeros((np.count_nonzero(levels == top), 8 ** (top - bottom)), np.uint8)
    for level in range(top, bottom, -1):
        nodes, width = np.flatnonzero(levels == level), 8 ** (top - level)
        by_node = states.reshape(len(states), width, 8, 8 ** (level - 1 - bottom))
        by_node[row[nodes], keys[nodes] % width] = children[nodes, :, None]
    return states


@kernel
def _walk(words: Array, keys: Array, levels: Array, stack: Array) -> int:
    """Fills in each word's node. Returns how many words form the tree, or -1 if they form none."""
    stack[0, 0], stack[0, 1], waiting = 0, ROOT_LEVEL, 1
    for index in range(len(words)):
        waiting -= 1
        key, level = stack[waiting, 0], stack[waiting, 1]
        if level == 0:
            return -1
        keys[index], levels[index] = key, level
        for child in range(7, -1, -1):
            if words[index] >> 2 * child & 3 == _INNER:
                stack[waiting, 0], stack[waiting, 1] = key * 8 + child, level - 1
                waiting += 1
        if waiting == 0:
            return index + 1
    return -1


def _size(children: Array) -> int:
    return int(np.count_nonzero(children)) + (len(children) > 0)


def _key_of(coordinates: Array) -> Array:
    keys = np.zeros(len(coordinates), np.int64)
    for bit in range(ROOT_LEVEL - CHUNK_LEVEL):
        keys |= (coordinates >> bit & 1) @ [1, 2, 4] << 3 * bit
    return keys


def _coordinates_of(keys: Array) -> Array:
    coordinates = np.zeros((len(keys), 3), np.int64)
    for bit in range(ROOT_LEVEL - CHUNK_LEVEL):
        coordinates |= (keys[:, None] >> 3 * bit + np.arange(3) & 1) << bit
    return coordinates


def _tree_order(levels: int) -> Array:
    """Where the store keeps each descendant of a node, so many levels down."""
    return _coordinates_of(np.arange(8**levels)) @ [4**levels, 2**levels, 1]
