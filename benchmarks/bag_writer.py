"""Writes ROS 1 and ROS 2 bags from dictionaries, with `rosbags`."""

from functools import cache

import numpy as np
from rosbags import rosbag1, rosbag2
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

from active_perception_ros.sensing.pose import quaternion_of

EPOCH = 1_700_000_000


@cache
def types_of(is_ros1):
    store = get_typestore(Stores.ROS1_NOETIC if is_ros1 else Stores.ROS2_HUMBLE)
    if is_ros1:
        definition = "geometry_msgs/TransformStamped[] transforms"
        store.register(get_types_from_msg(definition, "tf2_msgs/msg/TFMessage"))
    return store


class BagWriter:
    """Collects messages as dictionaries, and writes them in the order in which they came."""

    def __init__(self):
        self.entries, self.delay = [], 0.0

    def add(self, time, topic, kind, frame=None, **values):
        if frame is not None:
            values["header"] = self.header(time, frame)
        self.entries.append((int((EPOCH + time + self.delay) * 1e9), topic, kind, values))

    def header(self, time, frame):
        sec, nanosec = divmod(EPOCH * 10**9 + round(time * 1e9), 10**9)
        return {"stamp": {"sec": sec, "nanosec": nanosec}, "frame_id": frame}

    def tf(self, time, parent, child, pose, topic="/tf"):
        at, turn = self.pose(pose).values()
        link = {"header": self.header(time, parent), "child_frame_id": child}
        link["transform"] = {"translation": at, "rotation": turn}
        self.add(time, topic, "tf2_msgs/msg/TFMessage", transforms=[link])

    def pose(self, pose):
        at, turn = (
            zip("xyz", pose[:3, 3], strict=True),
            zip("xyzw", quaternion_of(pose), strict=True),
        )
        return {"position": dict(at), "orientation": dict(turn)}

    def write(self, folder, storage="mcap"):
        store, path = types_of(storage == "bag"), folder / f"run{'.bag' * (storage == 'bag')}"
        if storage == "bag":
            writer, serialize = rosbag1.Writer(path), store.serialize_ros1
        else:
            plugin = rosbag2.StoragePlugin[storage.upper()]
            writer = rosbag2.Writer(path, version=9, storage_plugin=plugin)
            serialize = store.serialize_cdr
        with writer:
            connections = {}
            for logged, topic, kind, values in sorted(self.entries, key=lambda each: each[0]):
                if topic not in connections:
                    connections[topic] = writer.add_connection(topic, kind, typestore=store)
                writer.write(
                    connections[topic], logged, serialize(build(store, kind, values), kind)
                )
        return path


def build(store, kind, values):
    """A message from a dictionary, with whatever that leaves out at zero."""

    def value_of(shape, detail, given):
        if shape.name == "NAME":
            return build(store, detail, given or {})
        if shape.name == "BASE":
            return given or ("" if detail[0] == "string" else 0)
        (inner, inner_detail), length = detail
        if inner.name == "NAME" or inner_detail[0] == "string":
            return [value_of(inner, inner_detail, each) for each in given or []]
        return np.zeros(length, inner_detail[0]) if given is None else np.asarray(given)

    definitions = store.fielddefs[kind][1]
    return store.types[kind](
        **{name: value_of(*shape, values.get(name.lower())) for name, shape in definitions}
    )
