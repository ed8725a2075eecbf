"""The planner, the gaze controller if there is a head, and by default the simulator.

One parameter file serves them all. The robot is described once, in the planner's section.
"""

from pathlib import Path
from typing import Any

from launch.actions import DeclareLaunchArgument, OpaqueFunction, Shutdown
from launch.substitutions import PathJoinSubstitution, TextSubstitution
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue
from launch_ros.substitutions import FindPackageShare

from active_perception_ros.gaze.parameters import GazeParameters
from active_perception_ros.nodes.shared_parameters import shared_with
from active_perception_ros.nodes.simulator_parameters import SimulatorParameters
from active_perception_ros.planning.parameter_file import read_parameter_file
from active_perception_ros.planning.parameters import Parameters
from active_perception_ros.planning.schema import Schema
from active_perception_ros.planning.setting import nearest
from active_perception_ros.sensing.yaml_file import read_yaml
from launch import LaunchContext, LaunchDescription

PACKAGE = "active_perception_ros"
AS_IN_FILE = "as in the file"


def generate_launch_description() -> LaunchDescription:
    example = PathJoinSubstitution([FindPackageShare(PACKAGE), "config", "scan.yaml"])
    switch = ["true", "false"]
    return LaunchDescription(
        [
            DeclareLaunchArgument(
                "params_file", default_value=example, description="The parameter file."
            ),
            DeclareLaunchArgument(
                "simulator",
                default_value="true",
                choices=switch,
                description="False on a real robot.",
            ),
            DeclareLaunchArgument(
                "autostart",
                default_value=AS_IN_FILE,
                description="True moves the robot without waiting for ~/start.",
            ),
            DeclareLaunchArgument(
                "mesh", default_value=AS_IN_FILE, description="The simulator's mesh file."
            ),
            DeclareLaunchArgument("namespace", default_value="", description="Of all the nodes."),
            OpaqueFunction(function=_nodes),
        ]
    )


def _nodes(context: LaunchContext) -> list[Node]:
    given = context.launch_configurations
    file = Path(given["params_file"]).expanduser()
    planner = Parameters.read_file(file, _full_name(Parameters, given))
    nodes = [_node(Parameters, given, planner, {"autostart": given["autostart"]})]
    if planner.get("head.pan_joint"):
        nodes.append(_node(GazeParameters, given, planner, {}))
    if given["simulator"] == "true":
        nodes.append(_node(SimulatorParameters, given, planner, {"mesh.file": given["mesh"]}))
    return nodes


def _full_name(schema: type[Schema], given: dict[str, str]) -> str:
    return "/".join(["", *filter(None, given["namespace"].split("/")), schema.NODE])


def _node(
    schema: type[Schema], given: dict[str, str], planner: dict[str, Any], overrides: dict[str, str]
) -> Node:
    """Our reader takes files that ROS's own refuses, such as one with `[0, 0, 0.5]` in it."""
    file, name = Path(given["params_file"]).expanduser(), _full_name(schema, given)
    keys = {key.rpartition("/")[2] for leaf in read_yaml(file) for key in leaf.keys}
    # Only the planner needs a section of its own. A misspelt one is read, so that it is named.
    has_section = schema is Parameters or nearest(schema.NODE, keys, 0.8)
    values = shared_with(schema, planner) | (schema.read_file(file, name) if has_section else {})
    values |= {key: value for key, value in overrides.items() if value != AS_IN_FILE}
    parameters: dict[str, Any] = {
        key: ParameterValue(value, value_type=str) if isinstance(value, str) else value
        for key, value in values.items()
        if value is not None
    }
    for entry in read_parameter_file(file, name) if has_section else []:
        if entry.name == "use_sim_time":
            parameters[entry.name] = ParameterValue(
                TextSubstitution(text=entry.value), value_type=bool
            )
    return Node(
        package=PACKAGE,
        executable=schema.NODE,
        namespace=given["namespace"],
        parameters=[parameters],
        output="screen",
        on_exit=Shutdown(),
    )
