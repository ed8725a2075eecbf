"""`simulate MESH`: a closed-loop scan without ROS, scored against the mesh."""

from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from active_perception_ros.cli import options, output
from active_perception_ros.errors import InputError

if TYPE_CHECKING:
    from active_perception_ros.sim.record import Step


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("mesh", type=Path, metavar="MESH", help="a PLY, STL, OBJ or OFF file")
    parser.add_argument(
        "--stage",
        choices=("alone", "room", "stand", "table"),
        help="what is round the mesh: nothing, a furnished room, a low stand on a floor, or a "
        "table (default: with --size, what suits robot.type; else nothing)",
    )
    parser.add_argument(
        "--size",
        type=options.number("from 0.001 to 10000 m", lambda size: 1e-3 <= size <= 1e4),
        metavar="M",
        help="centre the mesh and scale it to fit a sphere of this diameter (default: as it is)",
    )
    parser.add_argument(
        "--start",
        nargs=3,
        type=options.number("a position in metres", lambda at: abs(at) < 1e8),
        metavar=("X", "Y", "Z"),
        help="where a flyer's camera or another robot's root link starts "
        "(default: 1.4 diameters away for a flyer, else the origin)",
    )
    parser.add_argument("--noise", action="store_true", help="add Kinect-like noise and holes")
    parser.add_argument(
        "--pose-error",
        type=options.number("from 0 to 100 m", lambda error: 0 <= error <= 100),
        default=0.0,
        metavar="M",
        help="the RMS error of the positions that the planner is told (default: 0)",
    )
    parser.add_argument(
        "--seed", type=int, metavar="N", help="the seed of the noise and the planner (default: 0)"
    )
    options.add_parameter_options(parser)
    output.add_output_option(parser, "results/simulate")


def run(arguments: Namespace) -> int:
    from active_perception_ros.planning.parameters import Parameters
    from active_perception_ros.planning.planner import Planner
    from active_perception_ros.sim.bodies.choice import make_body
    from active_perception_ros.sim.noise import SensorNoise
    from active_perception_ros.sim.protocol import ObjectScan
    from active_perception_ros.sim.record import least_clearance
    from active_perception_ros.sim.run import run_scan
    from active_perception_ros.sim.stages import load_stage
    from active_perception_ros.warmup import compile_kernels

    given = options.given_parameters(arguments)
    if arguments.seed is not None:
        given["planner.seed"] = arguments.seed
    output.prepare_output(arguments.out, arguments.parameters, given.get("map.file"))
    kind = given.get("robot.type", "flyer")
    scene, staged = load_stage(kind, arguments.mesh, arguments.size, arguments.stage)
    region = (given["region.min"], given["region.max"]) if "region.min" in given else None
    scan = ObjectScan.of(scene, region or staged)
    # A parameter file must act as it would on the robot, so nothing is derived beside it
    # that the node would not derive.
    derived: dict[str, Any] = {}
    if not region:
        derived = (
            {"region.min": staged[0], "region.max": staged[1]} if staged else scan.map_parameters
        )
    if not arguments.parameters and kind == "flyer":
        derived |= scan.robot_parameters
    parameters = Parameters.from_dict(derived | given)

    body = make_body(scene, parameters.to_dict(), parameters.planner.seed)
    start = body.start(scan, arguments.start)
    if (room := body.clearance([start])) <= least_clearance(parameters):
        raise InputError(
            f"the start is {room:.3g} m from the mesh, within robot.radius "
            f"({parameters.robot.radius:g} m); give a --start farther off, or a smaller radius"
            if least_clearance(parameters)
            else "the robot starts in the mesh or over a drop; give another --start, or a --stage"
        )
    noise = SensorNoise(position=arguments.pose_error, seed=parameters.planner.seed)
    if arguments.noise:
        noise = SensorNoise.kinect(noise.seed, noise.position, scan.scale if kind == "flyer" else 1)

    planner = Planner(parameters, body.camera(scan), model=body.model)
    meter = body.meter(scan, start, planner.camera)
    compile_kernels()
    with output.progress("scanning", "views") as bar:

        def on_step(step: "Step") -> None:
            bar.set_postfix_str(f"{step.coverage:.1%} seen", refresh=False)
            bar.update()

        result = run_scan(
            planner, scene, start, body=body, noise=noise, meter=meter, on_step=on_step
        )

    files = output.write_results(result, arguments.out, f"Scan of {arguments.mesh.name}")
    output.show(result.summary() | {"resolution_m": parameters.resolution} | files, arguments.json)
    return 0 if result.stop_reason != "blocked" and not result.contacts else 1
