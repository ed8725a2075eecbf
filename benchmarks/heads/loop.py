"""The gaze core driving a stand-in head, on a clock of its own."""

from collections import deque

import numpy as np

from active_perception_ros.gaze.controller import GazeController
from active_perception_ros.gaze.parameters import GazeParameters
from active_perception_ros.kinematics.model import RobotModel
from benchmarks.heads.reference import Reference, degrees_between
from benchmarks.heads.servo import Servo

STEP = 1 / 150
DETECTION_STEPS, COMMAND_STEPS = 5, 3
NOISE, DELAY = np.radians(0.3), 0.1


def head_parameters(head):
    names = "head.pan_joint", "head.tilt_joint", "head.optical_frame"
    return dict(zip(names, head, strict=False))


def swinging(centre, hertz=0.5, peak=30.0, distance=2.0):
    """A target's position by time, as it swings from side to side at up to `peak` degrees/s."""

    def position(time, noise=(0, 0)):
        rate = 2 * np.pi * hertz
        yaw, pitch = np.radians(peak) / rate * np.sin(rate * time) + noise[0], noise[1]
        level = np.cos(pitch)
        return centre + distance * np.array(
            [level * np.cos(yaw), level * np.sin(yaw), np.sin(pitch)]
        )

    return position


class Loop:
    def __init__(self, text, head, changes=None, lag=0.0):
        self.reference, self.model, self.frame = Reference(text), RobotModel(text), head[-1]
        parameters = GazeParameters.from_dict(head_parameters(head) | (changes or {}))
        self.gaze = GazeController(self.model, parameters)
        self.servo = Servo(np.zeros(len(self.gaze.names)), lag)
        self.others, self.sent, self.steps = {}, [], 0
        self.gaze.observe_joints(0.0, self.joints)

    @property
    def now(self):
        return self.steps * STEP

    @property
    def joints(self):
        return self.others | dict(zip(self.gaze.names, self.servo.position, strict=True))

    def miss(self, point, frame=None):
        return self.reference.miss(frame or self.frame, self.joints, np.asarray(point))

    def look_at(self, point, frame=None, **details):
        self.gaze.look_at(point, frame or self.model.root, self.now, **details)
        self.update()

    def update(self):
        if trajectory := self.gaze.update(self.now):
            self.sent.append(trajectory)
            self.servo.follow(self.now, *(each[1:] for each in trajectory))

    def run(self, seconds):
        """Yields the time at each step, for the caller to move the world."""
        for _ in range(round(seconds / STEP)):
            self.steps += 1
            self.servo.advance(self.now)
            yield self.now
            if self.steps % COMMAND_STEPS == 0:
                self.gaze.observe_joints(self.now, self.joints)
                self.update()

    def wait(self, seconds):
        for _ in self.run(seconds):
            pass

    def settle(self):
        self.wait(max(self.gaze.drive.arrival - self.now, 0) + 0.05)

    def track(self, target, seconds, seed=0, frame=None):
        """RMS errors in degrees after the first second: the head's, and that of a head which is
        always exactly on the last detection."""
        rng, errors, began, seen = np.random.default_rng(seed), [], self.now, target(self.now)
        history = deque(maxlen=round(DELAY / STEP) + 1)
        for now in self.run(seconds):
            history.append(self.joints)
            if self.steps % DETECTION_STEPS == 0:
                seen = target(now - DELAY, rng.normal(0, NOISE, 2))
                if frame:
                    then = history[0]
                    local = np.linalg.solve(self.reference.pose(frame, then), [*seen, 1])[:3]
                    self.look_at(local, frame, stamp=now - DELAY, joints=then)
                else:
                    self.look_at(seen, stamp=now - DELAY)
            if now - began > 1 and self.steps % 2:
                eye, forward = self.reference.ray(self.frame, self.joints)
                errors.append(
                    [degrees_between(ray, target(now) - eye) for ray in (forward, seen - eye)]
                )
        return np.sqrt(np.mean(np.square(errors), 0))
