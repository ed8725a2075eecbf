import numpy as np
import pytest

from active_perception_ros.gaze.track import Track

EYE = np.zeros(3)


def followed(path, count, noise=0.0):
    rng, track = np.random.default_rng(0), Track("map", 0, path(0))
    for time in np.arange(1, count) / 30:
        assert track.absorb(time, path(time) + rng.normal(0, noise, 3), EYE)
    return track


def walking(time):
    return np.array([3, 0.5 * time, 0])


def test_steady_motion_is_extrapolated_but_only_so_far():
    soon, much_later = followed(walking, 31).predict(np.array([1.2, 100]))

    np.testing.assert_allclose(soon, walking(1.2), atol=3e-3)
    assert much_later[1] < walking(2)[1]


def test_two_sightings_are_not_a_motion():
    np.testing.assert_equal(followed(walking, 2).predict(np.array([0.2])), [walking(1 / 30)])


def test_the_noise_on_a_still_target_is_averaged_away():
    track = followed(lambda time: walking(0), 150, noise=0.015)

    assert np.linalg.norm(track.predict(np.array([5.1])) - walking(0)) < 0.015


@pytest.mark.parametrize(
    ("time", "point"), [(1.03, (3, 0.8, 0)), (1.03, (1.5, 0.25, 0)), (2, (3, 1, 0))]
)
def test_a_jump_aside_or_in_range_or_after_a_silence_is_another_target(time, point):
    assert not followed(walking, 31).absorb(time, np.array(point), EYE)
