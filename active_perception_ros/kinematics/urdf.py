"""Reading a URDF's tree, and saying what is wrong with it: urdfdom raises no cause."""

import math
from collections import Counter
from collections.abc import Iterable
from difflib import get_close_matches
from typing import NamedTuple
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

import numpy as np
from scipy.spatial.transform import Rotation

from active_perception_ros.arrays import Array
from active_perception_ros.errors import InputError

MAX_BYTES = 10_000_000
MAX_LINKS = 1000
MOVABLE = ("revolute", "continuous", "prismatic")
_KINDS = (*MOVABLE, "fixed", "floating", "planar")


class Mimic(NamedTuple):
    leader: str
    multiplier: float
    offset: float


class Joint(NamedTuple):
    name: str
    kind: str
    parent: str
    child: str
    origin: Array
    axis: Array
    lower: float
    upper: float
    velocity: float
    mimic: Mimic | None


class Urdf(NamedTuple):
    xml: Element
    root: str
    links: dict[str, Element]
    joints: dict[str, Joint]


def parse_urdf(text: str) -> Urdf:
    robot = _robot_element(text)
    links = _by_name(robot, "link")
    if not 0 < len(links) <= MAX_LINKS:
        raise InputError(f"it has {len(links)} links, and needs from 1 to {MAX_LINKS}")
    joints = {name: _joint(name, each, links) for name, each in _by_name(robot, "joint").items()}
    joints = {name: each._replace(mimic=_leader(each, joints)) for name, each in joints.items()}
    return Urdf(robot, _root(links, joints), links, joints)


def nearest_names(name: str, names: Iterable[str]) -> str:
    return ", ".join(get_close_matches(name[:200], list(names), n=3, cutoff=0)) or "none"


def numbers(element: Element | None, key: str, *default: float) -> Array:
    """An attribute's values, of which there must be as many as in `default`."""
    if element is None or key not in element.attrib:
        return np.array(default, float)
    try:
        values = np.array(element.attrib[key].split(), float)
    except ValueError:
        values = np.empty(0)
    if len(values) != len(default) or not np.isfinite(values).all():
        wanted = "a number" if len(default) == 1 else f"{len(default)} numbers between spaces"
        raise InputError(f'<{element.tag} {key}="{element.attrib[key][:60]}"> must be {wanted}')
    return values


def number(element: Element | None, key: str, default: float = 0.0) -> float:
    return float(numbers(element, key, default)[0])


def origin_of(element: Element) -> Array:
    origin, pose = element.find("origin"), np.eye(4)
    pose[:3, :3] = Rotation.from_euler("xyz", numbers(origin, "rpy", 0, 0, 0)).as_matrix()
    pose[:3, 3] = numbers(origin, "xyz", 0, 0, 0)
    return pose


def _robot_element(text: str) -> Element:
    if len(text) > MAX_BYTES:
        raise InputError(f"it is too large: the limit is {MAX_BYTES // 10**6} MB")
    text = text.lstrip("\ufeff \t\r\n")
    if not text.startswith("<"):
        raise InputError(f"it must be XML, but it is {text[:60]!r}")
    try:
        robot = ElementTree.fromstring(text)
    except (ElementTree.ParseError, ValueError) as error:
        raise InputError(f"it is not well-formed XML: {error}") from None
    if robot.tag != "robot":
        raise InputError(f"its outer element must be <robot>, not <{robot.tag[:60]}>")
    if any("xacro}" in each.tag for each in robot):
        raise InputError("it is a xacro file; expand it first with `xacro FILE`")
    if not robot.get("name"):
        raise InputError("<robot> needs a name")
    return robot


def _by_name(robot: Element, tag: str) -> dict[str, Element]:
    elements = robot.findall(tag)
    for name, count in Counter(each.get("name") for each in elements).items():
        if not name:
            raise InputError(f"a <{tag}> has no name")
        if count > 1:
            raise InputError(f"{count} {tag}s are named {name!r}")
    return {each.attrib["name"]: each for each in elements}


def _joint(name: str, element: Element, links: Iterable[str]) -> Joint:
    try:
        kind = element.get("type", "")
        if kind not in _KINDS:
            raise InputError(f"its type is {kind[:40]!r}; choose {', '.join(_KINDS)}")
        parent, child = (_link_at(element, end, links) for end in ("parent", "child"))
        axis, mimic = np.array([1.0, 0, 0]), None
        if kind in MOVABLE:
            axis = numbers(element.find("axis"), "xyz", *axis)
            if not axis.any():
                raise InputError("its axis is zero")
            if (tag := element.find("mimic")) is not None:
                leader = tag.get("joint", "")
                mimic = Mimic(leader, number(tag, "multiplier", 1), number(tag, "offset"))
        axis, limits = axis / np.linalg.norm(axis), _limits(kind, element.find("limit"))
        return Joint(name, kind, parent, child, origin_of(element), axis, *limits, mimic)
    except InputError as error:
        raise InputError(f"joint {name!r}: {error}") from None


def _link_at(joint: Element, end: str, links: Iterable[str]) -> str:
    name = next((each.get("link", "") for each in joint.findall(end)), "")
    if name not in links:
        raise InputError(f"its {end} {name!r} is not a link; nearest: {nearest_names(name, links)}")
    return name


def _limits(kind: str, limit: Element | None) -> tuple[float, float, float]:
    # CAD exporters write a velocity of 0 where none was entered.
    velocity = abs(number(limit, "velocity")) or math.inf
    if kind not in ("revolute", "prismatic"):
        return -math.inf, math.inf, velocity
    if limit is None or not {"effort", "velocity"} <= set(limit.attrib):
        raise InputError(f"a {kind} joint needs <limit lower upper effort velocity>")
    lower, upper = number(limit, "lower"), number(limit, "upper")
    if lower > upper:
        raise InputError(f"its lower limit, {lower:g}, is above its upper, {upper:g}")
    return lower, upper, velocity


def _leader(joint: Joint, joints: dict[str, Joint]) -> Mimic | None:
    """How `joint` follows a joint that follows no other."""
    if joint.mimic is None:
        return None
    name, multiplier, offset = joint.mimic
    for _ in joints:
        if name not in joints:
            near = nearest_names(name, joints)
            raise InputError(f"joint {joint.name!r} mimics {name!r}, not a joint; nearest: {near}")
        if (step := joints[name].mimic) is None:
            return Mimic(name, multiplier, offset)
        name, offset = step.leader, offset + multiplier * step.offset
        multiplier *= step.multiplier
    raise InputError(f"joint {joint.name!r} mimics joints that mimic each other")


def _root(links: Iterable[str], joints: dict[str, Joint]) -> str:
    for link, count in Counter(joint.child for joint in joints.values()).items():
        if count > 1:
            raise InputError(f"link {link!r} is the child of {count} joints; it may have one")
    parents = {joint.child: joint.parent for joint in joints.values()}
    for link in parents:
        for _ in parents:
            link = parents.get(link, link)
        if link in parents:
            raise InputError(f"its joints form a loop through link {link!r}")
    root, *others = (link for link in links if link not in parents)
    if others:
        raise InputError(f"links {root!r} and {others[0]!r} both lack a parent; join them")
    return root
