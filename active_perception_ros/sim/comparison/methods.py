"""A method is a name for some parameters."""

from typing import Any

from active_perception_ros.errors import InputError
from active_perception_ros.registry import GAINS, STRATEGIES

Method = dict[str, Any]

# How the gains were published: the highest comes next, however far off, and the run never stops.
_AS_PUBLISHED = {"planner.strategy": "greedy", "planner.cost_weight": 0, "stop.min_gain": 0}
_NAMED: dict[str, Method] = {
    "default": {},
    # At the usual 0.4, seen free voxels would hide nearly everything behind them from this gain.
    "rival": _AS_PUBLISHED | {"gain.type": "rear_side_entropy", "map.miss_probability": 0.12},
}


def method_named(name: str) -> Method:
    """`default`, `rival`, a strategy, a gain, or `STRATEGY:GAIN`."""
    strategies, gains = STRATEGIES.names(), GAINS.names()
    strategy, _, gain = name.partition(":")
    if name in _NAMED:
        return dict(_NAMED[name])
    if name in strategies:
        return {"planner.strategy": name}
    if name in gains:
        return _AS_PUBLISHED | {"gain.type": name}
    if strategy in strategies and gain in gains:
        return {"planner.strategy": strategy, "gain.type": gain}
    raise InputError(
        f"unknown method {name[:80]!r}; choose {', '.join(_NAMED)}, "
        f"a strategy ({', '.join(strategies)}), a gain ({', '.join(gains)}), or STRATEGY:GAIN"
    )
