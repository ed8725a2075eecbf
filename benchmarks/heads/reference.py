"""Forward kinematics straight from a URDF's text, with nothing of the package or of Pinocchio."""

from xml.etree import ElementTree

import numpy as np
from scipy.spatial.transform import Rotation

HEADS = {
    "stretch_se3": ("joint_head_pan", "joint_head_tilt", "camera_color_optical_frame"),
    "pr2": ("head_pan_joint", "head_tilt_joint", "wide_stereo_optical_frame"),
    "locobot": ("head_pan_joint", "head_tilt_joint", "camera_link"),
}


def _floats(element, key, default):
    return np.array((default if element is None else element.get(key, default)).split(), float)


class Reference:
    def __init__(self, text):
        self.text, self._above = text, {}
        for joint in ElementTree.fromstring(text).findall("joint"):
            origin, at = np.eye(4), joint.find("origin")
            origin[:3, :3] = Rotation.from_euler("xyz", _floats(at, "rpy", "0 0 0")).as_matrix()
            origin[:3, 3] = _floats(at, "xyz", "0 0 0")
            self._above[joint.find("child").get("link")] = joint, origin

    def pose(self, link, positions):
        if link not in self._above:
            return np.eye(4)
        joint, origin = self._above[link]
        motion = np.eye(4)
        if joint.get("type") != "fixed":
            value = positions.get(joint.get("name"), 0)
            if (mimic := joint.find("mimic")) is not None:
                value = positions.get(mimic.get("joint"), 0) * float(mimic.get("multiplier", 1))
                value += float(mimic.get("offset", 0))
            axis = _floats(joint.find("axis"), "xyz", "1 0 0")
            step = axis / np.linalg.norm(axis) * value
            if joint.get("type") == "prismatic":
                motion[:3, 3] = step
            else:
                motion[:3, :3] = Rotation.from_rotvec(step).as_matrix()
        return self.pose(joint.find("parent").get("link"), positions) @ origin @ motion

    def ray(self, frame, positions):
        pose = self.pose(frame, positions)
        return pose[:3, 3], pose[:3, 2 if "optical" in frame else 0]

    def ahead(self, frame, positions, distance):
        eye, forward = self.ray(frame, positions)
        return eye + distance * forward

    def miss(self, frame, positions, point):
        """Degrees between the camera's axis and the point."""
        eye, forward = self.ray(frame, positions)
        return degrees_between(forward, point - eye)


def degrees_between(a, b):
    return np.degrees(np.arctan2(np.linalg.norm(np.cross(a, b)), a @ b))


def urdf(*joints):
    """From rows of name, type, parent, child, xyz, rpy, axis, and lower, upper and velocity."""
    links = dict.fromkeys(link for row in joints for link in row[2:4])
    text = "".join(f'<link name="{link}"/>' for link in links)
    for name, kind, parent, child, *vectors, (lower, upper, velocity) in joints:
        xyz, rpy, axis = (" ".join(map(str, vector)) for vector in vectors)
        text += f"""
            <joint name="{name}" type="{kind}"><parent link="{parent}"/><child link="{child}"/>
              <origin xyz="{xyz}" rpy="{rpy}"/><axis xyz="{axis}"/>
              <limit lower="{lower}" upper="{upper}" velocity="{velocity}" effort="1"/></joint>"""
    return f'<robot name="test">{text}</robot>'


def random_head(rng):
    """Skew axes in either order, joints before, between and after, and a camera at any angle."""
    names = ["lift", *rng.permutation(["pan", "tilt"]), "wrist"]
    names.insert(2, "roll")
    links, rows = ["root", "a", "b", "c", "d", "optical"], []
    for name, parent, child in zip(names, links, links[1:], strict=False):
        kind = "prismatic" if name == "lift" else rng.choice(["revolute"] * 3 + ["continuous"])
        place = rng.uniform(-0.08, 0.08, 3), rng.uniform(-3, 3, 3), rng.normal(size=3)
        rows.append((name, kind, parent, child, *place, (*rng.uniform([-3, 0.3], [-0.3, 3]), 2)))
    return urdf(*rows)
