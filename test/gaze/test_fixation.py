import numpy as np
import pytest

from active_perception_ros.errors import InputError
from benchmarks.heads.loop import Loop
from benchmarks.heads.reference import urdf

ZERO, Y, Z = (0, 0, 0), (0, 1, 0), (0, 0, 1)
NECK, EYE = (-1, 1, 2), (-0.6, 0.6, 5)


def two_eyes(tilts, changes=None):
    """The eyes have no tilt joints, one between them, or one each."""
    rows = [
        ("pan", "revolute", "base", "neck", (0, 0, 1), ZERO, Z, NECK),
        ("tilt", "revolute", "neck", "skull", (0.02, 0, 0.05), ZERO, Y, NECK),
        (
            "both",
            "revolute" if tilts == 1 else "fixed",
            "skull",
            "bar",
            (0.05, 0, 0.1),
            ZERO,
            Y,
            EYE,
        ),
    ]
    parameters = {}
    for side, y in ("left", 0.04), ("right", -0.04):
        kind = "revolute" if tilts == 2 else "fixed"
        rows += [
            (f"{side}_tilt", kind, "bar", f"{side}_socket", (0, y, 0), ZERO, Y, EYE),
            (f"{side}_pan", "revolute", f"{side}_socket", f"{side}_ball", ZERO, ZERO, Z, EYE),
            (f"{side}_lens", "fixed", f"{side}_ball", side, (0.01, y / 10, 0), ZERO, Z, ZERO),
        ]
        tilt = ["", "both", f"{side}_tilt"][tilts]
        eye = {"pan_joint": f"{side}_pan", "tilt_joint": tilt, "optical_frame": side}
        parameters[f"{side}_eye"] = eye | (changes or {}).get(side, {})
    return Loop(urdf(*rows), ("pan", "tilt"), parameters)


@pytest.mark.parametrize("tilts", [0, 1, 2])
@pytest.mark.parametrize("point", [(0.3, 0.1, 1.05), (20, -9, 5)])
def test_both_eyes_meet_on_the_target_by_equal_turns(tilts, point):
    loop = two_eyes(tilts)

    loop.look_at(point)
    loop.settle()

    assert len(loop.gaze.names) == 4 + tilts
    assert max(loop.miss(point, "left"), loop.miss(point, "right")) < 0.01
    assert loop.joints["right_pan"] == pytest.approx(-loop.joints["left_pan"], abs=1e-6)
    assert loop.joints["right_pan"] > 0


def test_the_eyes_reach_past_the_necks_limit():
    loop, point = two_eyes(2), (0.5, 2, 1.4)

    loop.look_at(point)
    loop.settle()

    assert loop.joints["pan"] == pytest.approx(1)
    assert max(loop.miss(point, "left"), loop.miss(point, "right")) < 0.01


def test_a_point_too_near_to_converge_on_is_out_of_reach():
    loop = two_eyes(0)

    loop.look_at((0.11, 0, 1.15))

    assert loop.gaze.state == "out_of_reach"
    np.testing.assert_allclose(loop.sent[-1].positions[-1, 2:], (-0.6, 0.6))


@pytest.mark.parametrize(
    ("right", "cause"),
    [
        ({"pan_joint": ""}, "right_eye.pan_joint must be set"),
        ({"pan_joint": "right_pn"}, "nearest: right_pan"),
        ({"pan_joint": "left_pan"}, "right is moved by"),
        ({"pan_joint": "pan"}, "named twice"),
    ],
)
def test_a_wrong_eye_is_refused(right, cause):
    with pytest.raises(InputError, match=cause):
        two_eyes(0, {"right": right})
