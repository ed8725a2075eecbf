"""Gaze control: fixation, tracking, and the time from a target to its command."""

import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.data import data_folder
from benchmarks.heads.loop import DELAY, NOISE, Loop, head_parameters, swinging
from benchmarks.heads.reference import HEADS, Reference, degrees_between, random_head
from benchmarks.table import Row

NODE_SECONDS = 10


def run() -> list[Row]:
    rows = []
    files = {robot: data_folder("robots") / f"{robot}.urdf" for robot in HEADS}
    rng = np.random.default_rng(0)
    for robot, head in HEADS.items():
        text = files[robot].read_text(encoding="utf-8")
        rows.append(_row("worst fixation, deg", robot, _fixation(text, head, rng, 200), 0.1))
        rows += _tracking_rows(robot, *_tracking(text, head))
    chains = (_fixation(random_head(rng), ("pan", "tilt", "optical"), rng, 20) for _ in range(50))
    rows.append(_row("worst fixation, deg", "50 random chains", max(chains), 0.1))

    text, head = files["stretch_se3"].read_text(encoding="utf-8"), HEADS["stretch_se3"]
    for case, details in {
        "servos lag 50 ms": {"lag": 0.05},
        "servos lag 50 ms, target.lead 0.05": {"lag": 0.05, "changes": {"target.lead": 0.05}},
        "0.2 Hz": {"hertz": 0.2},
        "1 Hz": {"hertz": 1.0},
    }.items():
        rms, baseline = _tracking(text, head, **details)
        rows.append(_row("tracking RMS, deg", f"stretch_se3, {case}", rms))
        rows.append(_row("over aiming at the last", f"stretch_se3, {case}", rms / baseline))

    return rows + _node_rows(files["stretch_se3"], head)


def _row(figure, case, value, required=None) -> Row:
    row = {"figure": figure, "case": case, "value": float(value)}
    if required:
        row |= {"required": required, "verdict": "met" if value < required else "MISSED"}
    return row


def _tracking_rows(case, rms, baseline) -> list[Row]:
    return [
        _row("tracking RMS, deg", case, rms, 1),
        _row("over aiming at the last", case, rms / baseline, 0.5),
    ]


def _fixation(text, head, rng, count):
    """Reachable targets from 5 cm to 100 m off."""
    loop, misses = Loop(text, head), []
    lower, upper = np.clip(loop.model.limits(head[:2])[:2], -4, 4)
    for _ in range(count):
        posture = dict(zip(head, rng.uniform(lower, upper), strict=False))
        point = loop.reference.ahead(head[2], posture, 0.05 * 2000 ** rng.random())
        loop.look_at(point)
        loop.servo.position = loop.sent[-1].positions[-1]
        misses.append(loop.miss(point))
        loop.steps += 1000
        loop.gaze.observe_joints(loop.now, loop.joints)
    return max(misses)


def _tracking(text, head, hertz=0.5, **details):
    loop = Loop(text, head, **details)
    return loop.track(swinging(loop.reference.ray(head[2], {})[0], hertz), 21)


def _node_rows(file, head) -> list[Row]:
    """Latency is from publishing a target to receiving its trajectory, in another process."""
    from benchmarks.heads.rig import gaze_rig

    reference = Reference(file.read_text(encoding="utf-8"))
    parameters = head_parameters(head) | {"robot.description": str(file)}
    with TemporaryDirectory() as folder:
        with gaze_rig(parameters, head[:2], Path(folder)) as rig:
            errors, _ = _track_by_node(rig, reference, head[2])
            jumps = [_jump(rig, (-1) ** step) for step in range(30 * NODE_SECONDS)]
        # At this rate the node's timer sends nothing between targets, so each command is an answer.
        with gaze_rig(parameters | {"command.rate": 10}, head[:2], Path(folder)) as rig:
            _, answers = _track_by_node(rig, reference, head[2])
    rows = _tracking_rows("stretch_se3, through the node", *errors)
    for case, seconds in ("jumping", jumps), ("tracking", answers):
        median, p95 = 1000 * np.percentile(seconds, [50, 95])
        rows.append(_row("target to command, median ms", case, median))
        rows.append(_row("target to command, p95 ms", case, p95, 5))
    return rows


def _track_by_node(rig, reference, frame):
    """The RMS errors as `Loop.track` gives them, and the wait for a command after each target."""
    target, rng = swinging(reference.ray(frame, {})[0]), np.random.default_rng(0)
    seen, errors, waits = target(0), [], []
    rig.send(seen, "base_link")
    rig.until(lambda: rig.commands)
    began = time.monotonic()
    for step in range(60 * NODE_SECONDS):
        rig.wait(began + step / 60 - time.monotonic())
        now = time.monotonic() - began
        if step % 2:
            eye, forward = reference.ray(frame, rig.joints)
            errors.append(
                [degrees_between(ray, target(now) - eye) for ray in (forward, seen - eye)]
            )
        else:
            seen = target(now - DELAY, rng.normal(0, NOISE, 2))
            rig.send(seen, "base_link", age=DELAY)
            rig.until(lambda: rig.received > rig.sent)
            waits.append(rig.received - rig.sent)
    return np.sqrt(np.mean(np.square(errors[30:]), 0)), waits


def _jump(rig, side):
    """To the other side, so that no other command can pass for the answer."""
    rig.wait(1 / 30)
    rig.send((2, side, 1), "base_link")
    rig.until(lambda: side * rig.goal[rig.names[0]] > 0.3)
    return rig.received - rig.sent
