"""The options that say where simulated runs are done."""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from concurrent.futures import Executor
from contextlib import contextmanager

from active_perception_ros.cli import options


def add_worker_options(parser: ArgumentParser) -> None:
    either = parser.add_mutually_exclusive_group()
    either.add_argument(
        "--jobs",
        type=options.count(256),
        metavar="N",
        help="processes to run at once (default: one a core)",
    )
    either.add_argument(
        "--scheduler",
        metavar="ADDRESS",
        help="run on the workers of this Dask scheduler, such as tcp://127.0.0.1:8786",
    )


@contextmanager
def given_workers(arguments: Namespace) -> Iterator[Executor]:
    if arguments.scheduler is not None:
        options.require_tune_extra("distributed", "--scheduler")
        from active_perception_ros.sim.comparison.cluster import cluster_pool

        with cluster_pool(arguments.scheduler) as pool:
            yield pool
        return
    from active_perception_ros.sim.comparison.runner import worker_pool
    from active_perception_ros.warmup import compile_kernels

    compile_kernels()
    with worker_pool(arguments.jobs) as pool:
        yield pool
