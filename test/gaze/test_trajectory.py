import numpy as np
import pytest
from scipy.interpolate import CubicHermiteSpline

from active_perception_ros.gaze.trajectory import Limits, State, brake, pursue


def assert_within(trajectory, limits, acceleration):
    curve = CubicHermiteSpline(*trajectory)
    times = np.linspace(trajectory.times[:-1], trajectory.times[1:], 12).ravel()
    assert (limits.lower - 1e-9 <= curve(times)).all()
    assert (curve(times) <= limits.upper + 1e-9).all()
    assert (abs(curve(times, 1)) <= limits.velocity + 1e-9).all()
    assert abs(curve(times, 2)).max() <= acceleration * (1 + 1e-6)
    assert not trajectory.velocities[-1].any()
    np.testing.assert_allclose(
        trajectory.at(times[7]), [curve(times[7]), curve(times[7], 1)], atol=1e-9
    )


@pytest.mark.parametrize("seed", range(10))
def test_no_run_of_interruptions_breaks_a_limit(seed):
    rng = np.random.default_rng(seed)
    limits = Limits(-rng.uniform(0.1, 3, 2), rng.uniform(0.1, 3, 2), rng.uniform(0.2, 6, 2), 10.0)
    plan, time = brake(State(np.zeros(2), np.zeros(2)), limits), 0

    for _ in range(60):
        time += rng.exponential(0.3)
        state = plan.at(time)
        position = np.clip(rng.normal(0, 2, 2), limits.lower, limits.upper)
        aim = State(position, rng.normal(0, 3, 2) * rng.integers(2))

        assert_within(brake(state, limits), limits, np.inf)
        if new := pursue(state, aim, limits, state.position):
            plan, time = new, 0
            assert_within(plan, limits, limits.acceleration)
            np.testing.assert_allclose(plan.at(0), state, atol=1e-9)
            np.testing.assert_allclose(plan.positions[-1], position, atol=1e-9)


def test_a_jump_is_straight_and_not_much_slower_than_the_limit():
    limits = Limits(np.full(2, -3), np.full(2, 3), np.ones(2), 10.0)
    rest = np.zeros(2)

    jump = pursue(State(rest, rest), State(np.array([2.0, -1]), rest), limits, rest)

    assert 2 < jump.times[-1] < 2.6
    np.testing.assert_allclose(jump.positions[:, 0], -2 * jump.positions[:, 1], atol=1e-12)
