"""`demo`: a scan by the real planner and simulator nodes, as two processes talking over DDS."""

import math
import signal
import time
from argparse import ArgumentParser, Namespace
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

from active_perception_ros.cli import output
from active_perception_ros.errors import InputError
from active_perception_ros.nodes.process import require_ros

if TYPE_CHECKING:
    from active_perception_ros.nodes.local_run import NodeProcess
    from active_perception_ros.nodes.monitor import Monitor
    from active_perception_ros.sim.record import Step

# The simulated robot flies this many times faster than the planner reckons, to shorten the wait.
SPEED_UP = 3.0
STALL_SECONDS = 120


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--mesh", type=Path, metavar="FILE", help="scan this mesh instead, scaled to half a metre"
    )
    parser.add_argument("--noise", action="store_true", help="add Kinect-like noise and holes")
    parser.add_argument(
        "--only-at-views", action="store_true", help="take no frames on the way between views"
    )
    output.add_output_option(parser, "results/demo")


def run(arguments: Namespace) -> int:
    require_ros()
    output.prepare_output(arguments.out)
    for number in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.default_int_handler)

    from active_perception_ros.mapping.voxel_map import VoxelMap
    from active_perception_ros.nodes.truth import read_truth
    from active_perception_ros.planning.parameters import Parameters
    from active_perception_ros.sim.protocol import STANDARD_DIAMETER, ObjectScan
    from active_perception_ros.sim.record import Run
    from active_perception_ros.sim.stages import load_stage

    mesh = str(arguments.mesh.absolute()) if arguments.mesh else ""
    scan = ObjectScan.of(load_stage("flyer", mesh, STANDARD_DIAMETER).scene)
    chosen = scan.map_parameters | scan.robot_parameters
    with TemporaryDirectory(prefix="active-perception-") as scratch:
        map_file, truth_file = f"{scratch}/map.npz", f"{scratch}/truth.json"
        simulator = {
            "mesh.file": mesh,
            "mesh.size": STANDARD_DIAMETER,
            "camera.while_moving": not arguments.only_at_views,
            "noise.depth": arguments.noise,
            "robot.speed": SPEED_UP,
            "robot.turn_rate": SPEED_UP * math.pi / 2,
            "truth_file": truth_file,
        }
        planner = chosen | {"autostart": True, "map.file": map_file}
        monitor = _run_nodes(planner, simulator, Path(scratch))
        voxels, (steps, missed) = VoxelMap.load(map_file), read_truth(truth_file)

    said = monitor.latest
    steps = [_with_estimates(step, monitor.by_views.get(n, {})) for n, step in enumerate(steps)]
    detail = said["mission"].partition(": ")[2]
    result = Run(steps, said["state"], detail, Parameters.from_dict(chosen), voxels, missed)
    name = arguments.mesh.name if arguments.mesh else "a trophy"
    files = output.write_results(result, arguments.out, f"Scan of {name} over ROS 2")
    counts = {
        "views": int(said["views"]) + 1,  # The planner's own count, and the view from the start.
        "frames": int(said["frames_fused"]),
        "dropped": int(said["dropped"]),
    }
    output.show(result.summary() | counts | files, arguments.json)
    return 0 if result.stop_reason == "complete" and not result.contacts else 1


def _run_nodes(planner: dict[str, Any], simulator: dict[str, Any], folder: Path) -> "Monitor":
    """Each node writes its results as it exits: the planner its map, the simulator the truth."""
    from active_perception_ros.nodes.local_run import isolate_ros, running
    from active_perception_ros.nodes.monitor import monitoring
    from active_perception_ros.warmup import compile_kernels

    namespace = isolate_ros()
    compile_kernels()
    with (
        running("simulator", simulator, namespace, folder) as simulator_node,
        running("nbv_planner", planner, namespace, folder) as planner_node,
        monitoring(namespace) as monitor,
    ):
        _wait_until_finished(monitor, [simulator_node, planner_node])
    planner_node.check()
    simulator_node.check()
    return monitor


def _wait_until_finished(monitor: "Monitor", nodes: list["NodeProcess"]) -> None:
    from active_perception_ros.nodes.mission import FINISHED

    said, progressed = monitor.latest, time.monotonic()
    with output.progress("scanning", "views") as bar:
        while said.get("state") not in FINISHED:
            monitor.spin()
            for node in nodes:
                node.check()
            if (new_views := int(said.get("views", 0)) - bar.n) > 0:
                progressed = time.monotonic()
            elif time.monotonic() - progressed > STALL_SECONDS:
                why = f"{said['mission']}; {said['frames']}" if said else "is loopback blocked?"
                raise InputError(f"the planner took no view for {STALL_SECONDS} s: {why}")
            seen = f", about {float(said['coverage']):.0%} seen" if "coverage" in said else ""
            bar.set_postfix_str(said.get("state", "starting") + seen, refresh=False)
            bar.update(new_views)


def _with_estimates(step: "Step", said: dict[str, str]) -> "Step":
    """The simulator's record of a step, with what the planner said at that view."""
    coverage, seconds = (
        float(said[key]) if key in said else None for key in ("coverage", "decision_s")
    )
    return replace(step, estimated_coverage=coverage, decision_seconds=seconds)
