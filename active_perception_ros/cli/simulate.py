"""`simulate MESH`: a closed-loop scan without ROS, scored against the mesh."""

from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import TYPE_CHECKING

from active_perception_ros.cli import options, output
from active_perception_ros.cli.staging import add_staging_options, given_staging

if TYPE_CHECKING:
    from active_perception_ros.sim.record import Step


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("mesh", type=Path, metavar="MESH", help="a PLY, STL, OBJ or OFF file")
    add_staging_options(parser)
    parser.add_argument(
        "--seed", type=int, metavar="N", help="the seed of the noise and the planner (default: 0)"
    )
    options.add_parameter_options(parser)
    output.add_output_option(parser, "results/simulate")


def run(arguments: Namespace) -> int:
    from active_perception_ros.sim.rehearsal import Rehearsal
    from active_perception_ros.sim.run import run_scan
    from active_perception_ros.warmup import compile_kernels

    given = options.given_parameters(arguments)
    if arguments.seed is not None:
        given["planner.seed"] = arguments.seed
    output.prepare_output(arguments.out, arguments.parameters, given.get("map.file"))
    staging = given_staging(arguments)
    scan, body, start, planner = Rehearsal.of(
        arguments.mesh, given, staging, has_file=bool(arguments.parameters)
    )
    parameters = planner.parameters
    noise = staging.errors(parameters, scan)
    meter = body.meter(scan, start, planner.camera)
    compile_kernels()
    with output.progress("scanning", "views") as bar:

        def on_step(step: "Step") -> None:
            bar.set_postfix_str(f"{step.coverage:.1%} seen", refresh=False)
            bar.update()

        result = run_scan(
            planner, scan.scene, start, body=body, noise=noise, meter=meter, on_step=on_step
        )

    files = output.write_results(result, arguments.out, f"Scan of {arguments.mesh.name}")
    output.show(result.summary() | {"resolution_m": parameters.resolution} | files, arguments.json)
    return 0 if result.stop_reason != "blocked" and not result.contacts else 1
