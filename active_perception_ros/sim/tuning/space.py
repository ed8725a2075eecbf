"""What is searched: how views are chosen, and when to stop.

Nothing here describes the robot, its sensor or the region, or keeps it safe. The budgets
(`stop.max_*`) are the user's limits, and are left alone too.
"""

from itertools import combinations
from typing import Any

from optuna import Trial

from active_perception_ros.planning.parameters import Parameters
from active_perception_ros.registry import GAINS, STRATEGIES
from active_perception_ros.sim.tuning.outcome import Setting

_USUAL_GAIN = "new_surface"


def suggest(trial: Trial, parameters: Parameters, target: float) -> Setting:
    """Only what differs from `parameters`. Values are rounded first, so what is run is written."""
    strategies = [name for name in STRATEGIES.names() if name != "random"]
    strategy = trial.suggest_categorical("strategy", strategies)
    setting: Setting = {"planner.strategy": strategy}
    if strategy not in ("sweep", "spread"):  # These weigh nothing.
        setting |= _weighing(trial, strategy, parameters)
    setting |= _stopping(trial, parameters, target)
    current = parameters.to_dict()
    return {name: value for name, value in setting.items() if value != current[name]}


def first_guesses(target: float) -> list[dict[str, Any]]:
    """The defaults, and the usual ways to finish sooner, in the terms of `suggest`."""
    default = {"strategy": "tour", "utility": "rate", "cost_weight": 1.0, "usual_gain": True}
    default |= {"sets_min_gain": False, "sets_patience": False, "sets_coverage": False}
    impatient = default | {"sets_patience": True, "patience": 3}
    content = default | {"sets_coverage": True, "left_unseen": (1 - target) / 4}
    greedy = {"strategy": "greedy"}
    return [default, impatient, content, impatient | greedy]


def _weighing(trial: Trial, strategy: str, parameters: Parameters) -> Setting:
    # Asked in two steps, or the many published gains would get nearly all of the trials.
    gain: str | None = parameters.gain.type if parameters.gain.is_new_surface else _USUAL_GAIN
    if not _whether(trial, "usual_gain"):
        gain = trial.suggest_categorical("gain", [g for g in GAINS.names() if g != _USUAL_GAIN])
    setting: Setting = {"gain.type": gain}
    if strategy != "tour":
        utilities = Parameters.settings()["planner.utility"].valid_words
        setting["planner.utility"] = trial.suggest_categorical("utility", utilities)
    if setting.get("planner.utility") == "linear":  # Its weight is in the gain's own units.
        weight = trial.suggest_float("linear_weight", 1e-4, 1e4, log=True)
    else:
        weight = trial.suggest_float("cost_weight", 0.1, 10, log=True)
    return setting | {"planner.cost_weight": _rounded(weight)}


def _stopping(trial: Trial, parameters: Parameters, target: float) -> Setting:
    setting: Setting = {"stop.min_gain": None, "stop.patience": None, "stop.coverage": 0.0}
    if _whether(trial, "sets_min_gain"):
        walls = 2 * sum(a * b for a, b in combinations(parameters.region.size, 2))
        share = trial.suggest_float("min_gain_share", 1e-4, 2e-2, log=True)
        setting["stop.min_gain"] = _rounded(share * walls)
    if _whether(trial, "sets_patience"):
        setting["stop.patience"] = trial.suggest_int("patience", 1, 20, log=True)
    if _whether(trial, "sets_coverage"):
        left = trial.suggest_float("left_unseen", (1 - target) / 20, 1 - target, log=True)
        setting["stop.coverage"] = round(1 - _rounded(left), 6)
    return setting


def _whether(trial: Trial, name: str) -> bool:
    return bool(trial.suggest_categorical(name, [False, True]))


def _rounded(value: float) -> float:
    return float(f"{value:.2g}")
