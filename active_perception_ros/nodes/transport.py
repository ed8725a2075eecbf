"""Fast DDS profiles for where its defaults fail us. Other middlewares ignore them."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

BUFFER_BYTES = 4 * 2**20  # As in the profile.
_PROFILE_VARIABLE = "FASTRTPS_DEFAULT_PROFILES_FILE"
_KERNEL_LIMIT = Path("/proc/sys/net/core/rmem_max")
_USERS_CHOICES = (
    _PROFILE_VARIABLE,
    "FASTDDS_DEFAULT_PROFILES_FILE",
    "FASTDDS_BUILTIN_TRANSPORTS",
)


def kernel_allows_large_buffers() -> bool:
    return _KERNEL_LIMIT.exists() and int(_KERNEL_LIMIT.read_text()) >= BUFFER_BYTES


def receive_large_images() -> None:
    """Call before the first node is made. Any transport that the user has set up is left alone.

    A publisher's shared memory is smaller than one 640x480 depth image, so most best-effort ones
    are lost. A subscriber cannot enlarge it, but can ask for UDP, where the buffer is its own.
    """
    is_users = (
        any(os.getenv(name) for name in _USERS_CHOICES)
        or os.getenv("ROS_LOCALHOST_ONLY") == "1"
        or any(Path().glob("DEFAULT_FAST*_PROFILES.xml"))
    )
    if kernel_allows_large_buffers() and not is_users:
        os.environ[_PROFILE_VARIABLE] = str(Path(__file__).with_name("receive_by_udp.xml"))


@contextmanager
def announcing_often() -> Iterator[None]:
    """Make a process's first node in here, and nodes that start later will find it quickly."""
    if _PROFILE_VARIABLE in os.environ:
        yield
        return
    os.environ[_PROFILE_VARIABLE] = str(Path(__file__).with_name("announce_often.xml"))
    try:
        yield
    finally:
        del os.environ[_PROFILE_VARIABLE]
