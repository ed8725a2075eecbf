"""A node whose ROS parameters are declared from a schema, and checked by it."""

import re
import sys
from itertools import pairwise
from pathlib import Path
from typing import Any, Generic, TypeVar

from rcl_interfaces.msg import ParameterDescriptor, SetParametersResult
from rcl_interfaces.srv import SetParameters
from rclpy.node import Node
from rclpy.parameter import Parameter

from active_perception_ros.errors import InputError
from active_perception_ros.planning.parameter_file import MisspeltNodeError
from active_perception_ros.planning.schema import Schema
from active_perception_ros.planning.setting import Setting

Checked = TypeVar("Checked", bound=Schema)


class SchemaNode(Node, Generic[Checked]):
    """`parameters` always holds the checked values; only the live ones can change."""

    SCHEMA: type[Checked]

    def __init__(self) -> None:
        schema = self.SCHEMA
        try:
            # Declaring whatever was given is the one public way to learn of a misspelt name.
            super().__init__(schema.NODE, automatically_declare_parameters_from_overrides=True)
        except ValueError:
            _raise_mistake_in_file(schema, schema.NODE)
            raise InputError("a parameter is an empty list; give it values, or remove it") from None
        given = {name: self.get_parameter(name).value for name in self.get_parameters_by_prefix("")}
        self.parameters = _check(schema, given, self.get_fully_qualified_name())
        for name in given.keys() & schema.settings().keys():
            self.undeclare_parameter(name)
        self._declare_the_rest()
        self.add_on_set_parameters_callback(self._on_set_parameters)
        (service,) = (each for each in self.services if each.srv_type is SetParameters)
        service.callback = self._serve_set_parameters

    def adopt(self, parameters: Checked) -> None:
        """Takes new live values, or refuses them with an `InputError`."""
        self.parameters = parameters

    def _declare_the_rest(self) -> None:
        values = self.parameters.to_dict()
        for name, setting in self.SCHEMA.settings().items():
            if not self.has_parameter(name):
                self.declare_parameter(name, values[name], _describe(setting), ignore_override=True)

    def _on_set_parameters(self, changes: list[Parameter]) -> SetParametersResult:
        try:
            changed = self.parameters.changed_live({each.name: each.value for each in changes})
            if changed != self.parameters:
                self.adopt(changed)
        except InputError as error:
            return SetParametersResult(successful=False, reason=str(error))
        return SetParametersResult(successful=True)

    def _serve_set_parameters(
        self, request: SetParameters.Request, response: SetParameters.Response
    ) -> SetParameters.Response:
        """ROS's own sets them one by one, which turns a region inside out on its way elsewhere."""
        self._declare_the_rest()  # To ROS, a parameter that was unset is no more.
        changes = [Parameter.from_parameter_msg(each) for each in request.parameters]
        live = [name for name, setting in self.SCHEMA.settings().items() if setting.live]
        of_all_live = self.set_parameters_atomically([one for one in changes if one.name in live])
        for change in changes:
            if change.name in live:
                result = of_all_live
            elif self.has_parameter(change.name) and change.name not in self.SCHEMA.settings():
                result = self.set_parameters_atomically([change])
            else:  # The schema names a typo's nearest word, and takes a value that stays as it is.
                result = self._on_set_parameters([change])
            response.results.append(result)
        return response


def explain_refused_arguments(schema: type[Schema], error: Exception) -> InputError:
    """One line from the error that `rclpy.init` raises."""
    _raise_mistake_in_file(schema, schema.NODE)
    reason = re.sub(r",? at \S+:\d+", "", " ".join(str(error).split()))
    if "same type" in reason:
        reason += "; ROS wants [0.0, 0.0, 0.5] for [0, 0, 0.5], though the launch file takes both"
    return InputError(f"ROS refused the arguments: {reason}")


def _describe(setting: Setting) -> ParameterDescriptor:
    return ParameterDescriptor(
        description=f"{setting.help} [{setting.unit}]" if setting.unit else setting.help,
        additional_constraints=", ".join(setting.valid_words) or setting.range,
        read_only=not setting.live,
        # The schema checks types: it takes 1 for 1.0, and lets a derived value stay unset.
        dynamic_typing=True,
    )


def _check(schema: type[Checked], given: dict[str, Any], node: str) -> Checked:
    try:
        return schema.from_dict(given | _anchored_paths(schema, given, node))
    except InputError:
        _raise_mistake_in_file(schema, node)
        raise


def _parameter_files() -> list[Path]:
    return [Path(value) for flag, value in pairwise(sys.argv) if flag == "--params-file"]


def _raise_mistake_in_file(schema: type[Schema], node: str) -> None:
    """Our reader gives line numbers, and names a misspelt node, which ROS skips in silence."""
    if len(files := _parameter_files()) == 1:
        schema.read_file(files[0], node)


def _anchored_paths(schema: type[Schema], given: dict[str, Any], node: str) -> dict[str, str]:
    """The paths that came from parameter files, each relative to its file as in `from_file`."""
    paths = {}
    for file in _parameter_files():
        for name, value in _values_in(file, schema, node).items():
            if value == str(file.absolute().parent / Path(str(given.get(name))).expanduser()):
                paths[name] = value
    return paths


def _values_in(file: Path, schema: type[Schema], node: str) -> dict[str, Any]:
    try:
        return schema.read_file(file, node)
    except MisspeltNodeError:
        raise
    except InputError:  # One of several files may have nothing for this node.
        return {}
