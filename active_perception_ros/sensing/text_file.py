"""Reading the small text files that people write by hand or export from a spreadsheet."""

import math
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from active_perception_ros.errors import InputError

_SEPARATOR = re.compile(r"\s*[,;]\s*|\s+")
# A spreadsheet's error cells, such as #N/A and #REF!, must not hide the rest of their row.
_COMMENT = re.compile(r"#(?!N/A|[A-Z/0]+[!?][,;\t])")


def read_text(path: Path, max_bytes: int) -> str:
    try:
        with path.open("rb") as file:
            content = file.read(max_bytes + 1)
        if len(content) > max_bytes:
            raise InputError(f"{path} is too large: the limit is {max_bytes // 1000:,} kB")
        return content.decode("utf-8-sig")
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text; save it as UTF-8") from None


@contextmanager
def located(path: Path, line: int | None = None) -> Iterator[None]:
    """Says where in a file an InputError comes from."""
    try:
        yield
    except InputError as error:
        place = f"{path}, line {line}" if line else path
        raise type(error)(f"{place}: {error}") from None


def fields_of(line: str) -> list[str]:
    """The values on a line, between spaces, tabs, commas or semicolons, up to any # comment."""
    content = _COMMENT.split(line, 1)[0].replace('"', "").strip().rstrip(",; \t")
    return _SEPARATOR.split(content) if content else []


def number(text: str) -> float:
    try:
        value = float(text)
    except ValueError:
        value = math.nan
    if not math.isfinite(value):
        raise InputError(f"{text[:40]!r} is not a finite number")
    return value
