"""Times, and the yardstick that makes them comparable between machines."""

from collections.abc import Callable
from functools import cache
from timeit import repeat

from active_perception_ros.parallel import using_threads
from benchmarks.kitchen import MAX_RANGE, load_kitchen
from benchmarks.table import Row, judged


def best_ms(work: Callable[[], object], threads: int = 1, tries: int = 5) -> float:
    """The best of a few tries, which leaves out compilation and most noise."""
    with using_threads(threads):
        return 1000 * min(repeat(work, number=1, repeat=tries))


@cache
def yardstick_ms() -> float:
    """pyoctomap's time to fuse a frame at 5 cm, over every fifth frame of the kitchen."""
    from pyoctomap import OcTree

    kitchen, clouds = load_kitchen(), []
    for depth, pose in kitchen.frames[::5]:
        valid = (depth > 0) & (depth < 65535)
        points = (
            kitchen.camera.pixel_rays()[valid] * depth[valid, None] / kitchen.camera.depth_scale
        )
        clouds.append((points @ pose[:3, :3].T + pose[:3, 3], pose[:3, 3].copy()))

    def fuse() -> None:
        tree = OcTree(0.05)
        for points, eye in clouds:
            tree.insertPointCloud(points, eye, MAX_RANGE, discretize=True)

    return best_ms(fuse, tries=3) / len(clouds)


def beside_peer(ours_ms: float, peer: str, yardsticks: float, required: float, goal: float) -> Row:
    """`yardsticks` is the peer's time over the yardstick's, both on one core of an AMD Zen 4."""
    peer_ms = yardsticks * yardstick_ms()
    return {
        "ours_ms": ours_ms,
        "best_peer": peer,
        "peer_ms": peer_ms,
        "yardstick_ms": yardstick_ms(),
        "times_faster": peer_ms / ours_ms,
        **judged(peer_ms / ours_ms, required, goal),
    }
