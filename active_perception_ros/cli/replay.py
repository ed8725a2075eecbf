"""`replay FOLDER`: maps a recording, and says where to look next."""

from argparse import ArgumentParser, Namespace
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from active_perception_ros.cli import options, output

if TYPE_CHECKING:
    from active_perception_ros.planning.planner import Planner
    from active_perception_ros.sensing.recording import Recording
    from active_perception_ros.sim.record import Step

HAND_HELD_RADIUS = 0.05
FRAMES_FOR_REGION = 20
VOXELS_A_SIDE = 128


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "folder",
        type=Path,
        metavar="FOLDER",
        help="holds camera.yaml, depth.txt, groundtruth.txt and the images",
    )
    options.add_parameter_options(parser)
    output.add_output_option(parser, "results/replay")


def run(arguments: Namespace) -> int:
    from active_perception_ros.planning.parameters import Parameters
    from active_perception_ros.planning.planner import Planner
    from active_perception_ros.sensing.pose import quaternion_of
    from active_perception_ros.sensing.recording import Recording
    from active_perception_ros.sim.record import Run
    from active_perception_ros.warmup import compile_kernels

    given = options.given_parameters(arguments)
    output.prepare_output(arguments.out, arguments.parameters, given.get("map.file"))
    recording = Recording.load(arguments.folder)
    derived = {} if "region.min" in given else _region_in_focus(recording, given)
    # Advice costs nothing, so the best view is named however little it promises.
    parameters = Parameters.from_dict({"stop.min_gain": 0} | derived | given)
    if not arguments.parameters:
        parameters = parameters.updated(_hand_held(recording, max(parameters.region.size)) | given)

    planner = Planner(parameters, recording.camera)
    compile_kernels()
    steps = _map_frames(planner, recording)
    view = planner.next_view()

    state, why = str(planner.stop_reason), planner.stop_detail
    advice = {}
    if view:
        state, why = "incomplete", "The recording ended with more still worth seeing."
        advice = {
            "next_position_m": view.pose[:3, 3].tolist(),
            "next_orientation_xyzw": quaternion_of(view.pose).tolist(),
            "looking_at_m": list(map(float, view.target)),
            "gain": view.gain,
        }
    steps[-1] = replace(steps[-1], estimated_coverage=planner.coverage)
    result = Run(steps, state, why, parameters, planner.map, next_view=view)
    title = f"Replay of {arguments.folder.resolve().name}"
    results = {
        "state": state,
        "why": why,
        "frames": len(steps),
        "frames_without_pose": recording.without_pose,
        "region_min_m": parameters.region.min,
        "region_max_m": parameters.region.max,
        "resolution_m": parameters.resolution,
        "estimated_coverage": planner.coverage,
    }
    files = output.write_results(result, arguments.out, title)
    output.show(results | advice | files, arguments.json)
    return 0


def _region_in_focus(recording: "Recording", given: dict[str, Any]) -> dict[str, Any]:
    from active_perception_ros.planning.parameters import SensorParameters
    from active_perception_ros.sensing.focus import box_in_focus

    sensor = {
        name.removeprefix("sensor."): given[name] for name in given if name.startswith("sensor.")
    }
    camera = SensorParameters(**sensor).applied_to(recording.camera)
    frames = recording.frames[:: 1 + len(recording.frames) // FRAMES_FOR_REGION]
    low, high = box_in_focus(camera, ((recording.depth(frame), frame.pose) for frame in frames))
    return {
        "region.min": low,
        "region.max": high,
        "map.resolution": max(high - low) / VOXELS_A_SIDE,
    }


def _hand_held(recording: "Recording", region_side: float) -> dict[str, Any]:
    """A person steps round obstacles unaided, but should be sent only near where they have been."""
    import numpy as np

    track = np.array([frame.pose[:3, 3] for frame in recording.frames])
    return {
        "robot.radius": HAND_HELD_RADIUS,
        "robot.unknown_space": "free_outside_region",
        "workspace.min": track.min(axis=0) - region_side / 4,
        "workspace.max": track.max(axis=0) + region_side / 4,
    }


def _map_frames(planner: "Planner", recording: "Recording") -> list["Step"]:
    import numpy as np

    from active_perception_ros.sim.record import Step

    region = planner.parameters.region
    first = previous = recording.frames[0]
    steps, distance = [], 0.0
    with output.progress("mapping", "frames", len(recording.frames)) as bar:
        for frame in recording.frames:
            planner.observe(recording.depth(frame), frame.pose)
            path = np.array([previous.pose[:3, 3], frame.pose[:3, 3]])
            distance += float(np.linalg.norm(path[1] - path[0]))
            entropy = planner.map.entropy(region.min, region.max)
            steps.append(
                Step(frame.pose, path, distance, frame.stamp - first.stamp, entropy=entropy)
            )
            previous = frame
            bar.update()
    return steps
