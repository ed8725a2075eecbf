"""The options that place a mesh and a robot in the simulator."""

from argparse import ArgumentParser, Namespace
from typing import TYPE_CHECKING

from active_perception_ros.cli import options

if TYPE_CHECKING:
    from active_perception_ros.sim.rehearsal import Staging


def add_staging_options(parser: ArgumentParser) -> None:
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


def given_staging(arguments: Namespace) -> "Staging":
    from active_perception_ros.sim.rehearsal import Staging

    return Staging(*(getattr(arguments, name) for name in Staging._fields))
