"""Frozen dataclasses that describe, validate and load a node's parameters.

A field made with `setting` is a parameter, and a field that is itself a dataclass is a group.
"""

import logging
from collections.abc import Iterator, Mapping
from dataclasses import MISSING, field, fields, is_dataclass
from operator import attrgetter
from os.path import expanduser
from pathlib import Path
from types import UnionType
from typing import Any, ClassVar, TypeVar, get_args, get_type_hints

from active_perception_ros.errors import InputError
from active_perception_ros.planning.parameter_file import read_parameter_file
from active_perception_ros.planning.setting import Setting, nearest
from active_perception_ros.sensing.text_file import located

Self = TypeVar("Self", bound="Schema")

REQUIRED = MISSING

# Every node has these, and ROS itself reads them.
_BUILT_INTO_ROS = ("use_sim_time", "start_type_description_service", "qos_overrides")
_log = logging.getLogger(__name__)


def setting(default: Any, help: str, **details: Any) -> Any:
    """A parameter's field. `details` are the optional fields of `Setting`."""
    return field(default=default, metadata={"help": help, **details})


class Schema:
    """The base of a node's parameters. Checks that span several belong in `__post_init__`."""

    NODE: ClassVar[str]

    @classmethod
    def settings(cls) -> dict[str, Setting]:
        """Every parameter, by its dotted name."""
        return {each.name: each for each in _settings(cls, "")}

    @classmethod
    def checked(cls, values: Mapping[str, Any]) -> dict[str, Any]:
        """Some of the parameters, nested or dotted, in their own types and by dotted name."""
        settings = cls.settings()
        checked = {}
        for name, value in _flatten(values):
            if name in checked:
                raise InputError(f"{name} is set twice")
            if _is_ours(name, value, settings):
                checked[name] = settings[name].check(value)
        return checked

    @classmethod
    def from_dict(cls: type[Self], values: Mapping[str, Any]) -> Self:
        """Checked parameters from nested or dotted names."""
        checked = cls.checked(values)
        required = [name for name, each in cls.settings().items() if each.required]
        if missing := [name for name in required if name not in checked]:
            raise InputError(f"{' and '.join(missing)} must be set")
        return _build(cls, "", checked)

    @classmethod
    def from_file(cls: type[Self], path: str | Path) -> Self:
        """Checked parameters from a ROS 2 parameter file."""
        values = cls.read_file(path)
        with located(Path(path)):
            return cls.from_dict(values)

    @classmethod
    def read_file(cls, path: str | Path, node: str | None = None) -> dict[str, Any]:
        """Only what the file sets, checked and by dotted name, to be merged with other sources.

        `node` is the node's name if it has been renamed; a full name picks one namespace.
        """
        path = Path(path)
        settings = cls.settings()
        values = {}
        for entry in read_parameter_file(path, node or cls.NODE):
            if entry.is_shared and not _resembles_ours(entry.name, settings):
                _log.warning("%s, line %d: %s has no %r", path, entry.line, cls.NODE, entry.name)
                continue
            with located(path, entry.line):
                if _is_ours(entry.name, entry.value, settings):
                    value = settings[entry.name].check(entry.value)
                    if value and settings[entry.name].is_path:
                        value = str(path.absolute().parent / expanduser(value))
                    values[entry.name] = value
        return values

    def to_dict(self) -> dict[str, Any]:
        """Every value by its dotted name; None where it is derived or unset."""
        return {name: attrgetter(name)(self) for name in self.settings()}

    def updated(self: Self, changes: Mapping[str, Any]) -> Self:
        """A checked copy with some values changed."""
        return self.from_dict(self.to_dict() | dict(_flatten(changes)))

    def changed_live(self: Self, changes: Mapping[str, Any]) -> Self:
        """As `updated`, but only live parameters may take other values."""
        changed, settings = self.updated(changes), self.settings()
        for name, value in changed.to_dict().items():
            if not settings[name].live and value != attrgetter(name)(self):
                raise InputError(
                    f"{name} is read at the start only; set it in the file, and restart"
                )
        return changed


def _settings(group: Any, prefix: str) -> Iterator[Setting]:
    hints = get_type_hints(group)
    for member in fields(group):
        name, hint = prefix + member.name, hints[member.name]
        if is_dataclass(hint):
            yield from _settings(hint, f"{name}.")
            continue
        if isinstance(hint, UnionType):  # `X | None`
            hint = get_args(hint)[0]
        items = get_args(hint)
        kind = items[0] if items else hint
        yield Setting(name, kind, len(items) or None, member.default, **member.metadata)


def _build(group: Any, prefix: str, values: dict[str, Any]) -> Any:
    arguments = {}
    for name, hint in get_type_hints(group).items():
        if is_dataclass(hint):
            arguments[name] = _build(hint, f"{prefix}{name}.", values)
        elif prefix + name in values:
            arguments[name] = values[prefix + name]
    return group(**arguments)


def _flatten(values: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in values.items():
        if isinstance(value, Mapping):
            yield from _flatten(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", value


def _is_ours(name: str, value: object, settings: dict[str, Setting]) -> bool:
    """True for a parameter; False for ROS's own and for an empty group. Refuses any other name."""
    if name in settings:
        return True
    members = [valid for valid in settings if valid.startswith(f"{name}.")]
    if name.partition(".")[0] in _BUILT_INTO_ROS or (members and value is None):
        return False
    if members:
        raise InputError(f"{name} is a group; set one of {', '.join(members)}")
    if (parent := name.rpartition(".")[0]) in settings:
        raise InputError(f"{parent} takes a value or a [list], so there is no {name}")
    misplaced = [valid for valid in settings if valid.endswith(f".{name.rpartition('.')[2]}")]
    near = nearest(name, settings, 0.85) or nearest(name, misplaced, 0) or nearest(name, settings)
    hint = f"did you mean {near}?" if near else "docs/parameters.md lists the valid ones"
    raise InputError(f"unknown parameter {name[:80]!r}; {hint}")


def _resembles_ours(name: str, settings: dict[str, Setting]) -> bool:
    groups = {valid.partition(".")[0] for valid in (*settings, *_BUILT_INTO_ROS)}
    return bool(nearest(name.partition(".")[0], groups, 0.8) or nearest(name, settings, 0.7))
