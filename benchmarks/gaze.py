"""Gaze control: fixation, tracking, and the time from a target to its command."""

import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.data import data_folder
from benchmarks.heads.loop import DELAY, NOISE, Loop, head_parameters, swinging
from benchmarks.heads.reference import HEADS, Reference, degrees_between, random_head
from benchmarks.table import Row, judged

NODE_SECONDS = 20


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

    rms, baseline, latencies = _through_node(files["stretch_se3"], head)
    rows += _tracking_rows("stretch_se3, through the node", rms, baseline)
    rows.append(_row("target to command, median ms", "through the node", np.median(latencies)))
    p95 = np.percentile(latencies, 95)
    return [*rows, _row("target to command, p95 ms", "through the node", p95, 5)]


def _row(figure, case, value, required=None) -> Row:
    verdict = judged(value, required, required / 2) if required else {}
    verdict.pop("goal", None)
    if verdict.get("verdict") == "goal met":
        verdict["verdict"] = "met"
    return {"figure": figure, "case": case, "value": float(value), **verdict}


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


def _through_node(file, head):
    """Latency is from publishing a target to receiving its trajectory, in another process."""
    from benchmarks.heads.rig import gaze_rig

    reference, rng = Reference(file.read_text(encoding="utf-8")), np.random.default_rng(0)
    target = swinging(reference.ray(head[2], {})[0])
    parameters = head_parameters(head) | {"robot.description": str(file)}
    with TemporaryDirectory() as folder, gaze_rig(parameters, head[:2], Path(folder)) as rig:
        seen, errors, latencies = target(0), [], []
        rig.send(seen, "base_link")
        rig.until(lambda: rig.commands)
        began = time.monotonic()
        for step in range(60 * NODE_SECONDS):
            rig.wait(began + step / 60 - time.monotonic())
            now = time.monotonic() - began
            if step % 2:
                eye, forward = reference.ray(head[2], rig.joints)
                rays = forward, seen - eye
                errors.append([degrees_between(ray, target(now) - eye) for ray in rays])
            else:
                seen = target(now - DELAY, rng.normal(0, NOISE, 2))
                rig.send(seen, "base_link", age=DELAY)

        # Each target is on the other side, so that no other command can pass for its answer.
        for step in range(30 * NODE_SECONDS):
            rig.wait(1 / 30)
            side = (-1) ** step
            sent = time.monotonic()
            rig.send((2, side, 1), "base_link")
            rig.until(lambda side=side: side * rig.goal[head[0]] > 0.3)
            latencies.append(1000 * (rig.received - sent))
    return *np.sqrt(np.mean(np.square(errors[30:]), 0)), latencies
