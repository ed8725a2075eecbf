"""A Dask cluster as an executor that sends everything by value, and never waits on nobody."""

import hashlib
import logging
import pickle
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Executor, Future
from contextlib import contextmanager, suppress
from importlib.metadata import PackageNotFoundError, version
from typing import Any

import dask
import distributed

from active_perception_ros.errors import InputError

PACKAGE = "active_perception_ros"
CONNECT_SECONDS = 5
# Long enough for a nanny to restart the only worker.
NO_WORKER_SECONDS = 15
_POLL_SECONDS = 1
_SHARED_FROM_BYTES = 20_000


@contextmanager
def cluster_pool(address: str) -> Iterator[Executor]:
    # It logs a traceback for a lost scheduler, which is explained here in one line.
    logging.getLogger("distributed.client").setLevel(logging.CRITICAL)
    try:
        if not address.strip():  # Dask would start a cluster of its own.
            raise ValueError("the address is empty")
        client = distributed.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, TypeError) as error:
        raise InputError(
            f"no Dask scheduler answers at {address!r} ({error}); "
            "give the address that `dask scheduler` prints"
        ) from None
    with client, dask.config.set({"distributed.admin.large-graph-warning-threshold": "1TB"}):
        _require_workers(client, address)
        _require_same_package(client)
        yield _Cluster(client, address)


class _Cluster(Executor):
    """Calls travel as bytes, so the scheduler needs no package and builds no scenes."""

    def __init__(self, client: distributed.Client, address: str) -> None:
        self._client, self._address = client, address
        self._shared: dict[bytes, distributed.Future] = {}

    def submit(self, function: Callable[..., Any], /, *arguments: Any, **named: Any) -> Future:
        def call(*parts: bytes) -> Any:  # Being nested, it is itself sent by value.
            function, named, *arguments = map(pickle.loads, parts)
            return function(*arguments, **named)

        with _explaining_losses(self._address):
            parts = map(self._packed, (function, named, *arguments))
            return _Job(self._client.submit(call, *parts, pure=False), self._address)

    def _packed(self, value: object) -> bytes | distributed.Future:
        """A large value is sent once. As a task, unlike scattered data, it outlives its worker."""
        packed = pickle.dumps(value)
        if len(packed) < _SHARED_FROM_BYTES:
            return packed
        if (digest := hashlib.sha256(packed).digest()) not in self._shared:
            self._shared[digest] = self._client.submit(bytes, packed, pure=False)
        return self._shared[digest]


class _Job(Future):
    """Offers `result` alone, which fails once the cluster has no workers left."""

    def __init__(self, remote: distributed.Future, address: str) -> None:
        super().__init__()
        self._remote, self._address = remote, address

    def result(self, timeout: float | None = None) -> Any:
        with _explaining_losses(self._address):
            while True:
                with suppress(distributed.TimeoutError):
                    return self._remote.result(_POLL_SECONDS)
                _require_workers(self._remote.client, self._address)


@contextmanager
def _explaining_losses(address: str) -> Iterator[None]:
    try:
        yield
    except distributed.KilledWorker:
        raise InputError("a run killed every worker that took it; give them more memory") from None
    except InputError:
        raise
    except (OSError, CancelledError, distributed.client.ClosedClientError):
        raise InputError(f"the Dask scheduler at {address} has gone; start it again") from None


def _require_workers(client: distributed.Client, address: str) -> None:
    try:
        client.wait_for_workers(1, NO_WORKER_SECONDS)
    except distributed.TimeoutError:
        raise InputError(
            f"the Dask scheduler at {address} has had no workers for {NO_WORKER_SECONDS} s; "
            f"start some with `dask worker {address} --nworkers auto --nthreads 1`"
        ) from None


def _require_same_package(client: distributed.Client) -> None:
    ours = version(PACKAGE)
    for worker, theirs in client.run(version, PACKAGE, on_error="return").items():
        # A worker that has just died answers with another error, and is no obstacle.
        if isinstance(theirs, str | PackageNotFoundError) and theirs != ours:
            raise InputError(f"the worker at {worker} lacks {PACKAGE} {ours}; install it there")
