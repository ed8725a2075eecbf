"""How kernels are compiled and cached."""

import hashlib
import os
import re
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.extending import intrinsic, register_jitable

Function = TypeVar("Function", bound=Callable[..., Any])

# Kernels own no memory. Without reference counts, arrays cost nothing to pass round, and threads
# do not fight over the counters. NaN and infinity keep their meaning: depth images use both.
_OPTIONS = {"error_model": "numpy", "fastmath": {"contract", "reassoc", "nsz"}, "_nrt": False}

_PACKAGE = Path(__file__).parent
_OWN_IMPORT = re.compile(rf"^from {_PACKAGE.name}\.([\w.]+) import", re.MULTILINE)


def kernel(function: Function, built_on: Callable[..., Any] | None = None) -> Function:
    """Compile `function` on first use, cache it on disk, and run it without the GIL.

    `built_on` is a function from another module that `function` closes over.
    """
    users_folder = numba.config.CACHE_DIR
    home = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    # numba notices changes to a kernel's own file only, not to the helpers that it inlines.
    version = "".join(
        _digest(Path(part.__code__.co_filename)) for part in (function, built_on) if part
    )
    numba.config.CACHE_DIR = str(Path(users_folder or home / _PACKAGE.name) / version)
    try:
        compiled = numba.njit(cache=True, nogil=True, no_cfunc_wrapper=True, **_OPTIONS)(function)
    finally:
        numba.config.CACHE_DIR = users_folder
    return cast(Function, compiled)


def inline(function: Function) -> Function:
    """Let kernels call `function`, at no cost. It stays an ordinary function for Python."""
    return cast(Function, register_jitable(forceinline=True, **_OPTIONS)(function))


@cache
def _digest(source: Path) -> str:
    """A hash of `source`, and of every module of this package that it builds on."""
    text = source.read_text(encoding="utf-8")
    imported = (_PACKAGE / f"{name.replace('.', '/')}.py" for name in _OWN_IMPORT.findall(text))
    digests = "".join(_digest(path) for path in imported if path.is_file())
    return hashlib.sha256((text + digests).encode()).hexdigest()[:16]


@intrinsic
def claim(typing_context: Any, counters: Any, index: Any) -> Any:
    """Atomic `counters[index]++` on an int64 array: how threads share out work and memory."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        array = context.make_array(signature.args[0])(context, builder, arguments[0])
        one = context.get_constant(numba.int64, 1)
        return builder.atomic_rmw("add", builder.gep(array.data, [arguments[1]]), one, "seq_cst")

    return numba.int64(counters, numba.int64), generate
