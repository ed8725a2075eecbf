"""Writing a file so that a kill or a full disk never leaves half of it."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO
from uuid import uuid4

from active_perception_ros.errors import FileError


@contextmanager
def replacing(path: Path, content: str = "the map") -> Iterator[BinaryIO]:
    """Whatever happens, `path` holds either what it held or all that was written."""
    target = path.resolve()
    partial = target.with_name(f".{uuid4().hex}.partial")
    try:
        try:
            with partial.open("xb") as file:
                yield file
                file.flush()
                os.fsync(file.fileno())
            partial.replace(target)
        finally:
            partial.unlink(missing_ok=True)
    except FileError:
        raise
    except OSError as error:
        raise FileError(f"cannot save {content} to {path}: {error.strerror}") from None
