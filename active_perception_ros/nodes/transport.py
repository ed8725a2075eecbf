"""Lets large best-effort images through Fast DDS.

A publisher's default shared memory is smaller than one 640x480 depth image, so nearly all of them
are lost. A subscriber cannot enlarge it, but can ask for UDP, where the buffer is its own.
"""

import os
from pathlib import Path

BUFFER_BYTES = 4 * 2**20  # As in the profile.
_PROFILE = Path(__file__).with_name("receive_by_udp.xml")
_KERNEL_LIMIT = Path("/proc/sys/net/core/rmem_max")
_USERS_CHOICES = (
    "FASTRTPS_DEFAULT_PROFILES_FILE",
    "FASTDDS_DEFAULT_PROFILES_FILE",
    "FASTDDS_BUILTIN_TRANSPORTS",
)


def kernel_allows_large_buffers() -> bool:
    return _KERNEL_LIMIT.exists() and int(_KERNEL_LIMIT.read_text()) >= BUFFER_BYTES


def receive_large_images() -> None:
    """Call before the first node is made. Any transport that the user has set up is left alone."""
    is_users = (
        any(os.getenv(name) for name in _USERS_CHOICES)
        or os.getenv("ROS_LOCALHOST_ONLY") == "1"
        or any(Path().glob("DEFAULT_FAST*_PROFILES.xml"))
    )
    if kernel_allows_large_buffers() and not is_users:
        os.environ["FASTRTPS_DEFAULT_PROFILES_FILE"] = str(_PROFILE)
