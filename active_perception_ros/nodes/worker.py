"""A thread for slow work, whose results come back on the executor's thread."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from queue import SimpleQueue
from typing import Any

from rclpy.node import Node
from rclpy.task import Future as RosFuture

from active_perception_ros.nodes.process import WORKER_PREFIX

Then = Callable[[Future[Any]], Any]


class Worker:
    """Runs jobs one at a time, in order, so that no callback waits and none needs a lock."""

    def __init__(self, node: Node, name: str) -> None:
        self._node = node
        self._pool = ThreadPoolExecutor(1, WORKER_PREFIX + name)
        self._done: SimpleQueue[tuple[Then, Future[Any]]] = SimpleQueue()
        self._wake = node.create_guard_condition(self._deliver)
        self._unfinished = 0
        self._closed = False

    @property
    def is_busy(self) -> bool:
        return self._unfinished > 0

    def submit(self, job: Callable[[], Any], then: Then = Future.result) -> None:
        """`then` gets the finished future. By default a job's error is raised in the executor."""
        self._unfinished += 1
        self._pool.submit(job).add_done_callback(lambda future: self._post(then, future))

    async def run(self, job: Callable[[], Any]) -> Any:
        """The job's result, for a callback that is a coroutine."""
        finished = RosFuture(executor=self._node.executor)
        self.submit(job, finished.set_result)
        return (await finished).result()

    def close(self) -> None:
        self._closed = True
        self._pool.shutdown(wait=False, cancel_futures=True)

    def _post(self, then: Then, future: Future[Any]) -> None:
        if not self._closed:
            self._done.put((then, future))
            self._wake.trigger()

    def _deliver(self) -> None:
        # Only what is here now: a stream of quick jobs must not starve the other callbacks.
        for _ in range(self._done.qsize()):
            then, future = self._done.get()
            self._unfinished -= 1
            then(future)
