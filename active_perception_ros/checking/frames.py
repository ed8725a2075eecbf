"""Whether images became frames with poses, and whether those are of a true optical frame."""

from collections.abc import Iterator

from active_perception_ros.checking.finding import Finding, failed, ok, warning
from active_perception_ros.checking.wiring import Wiring
from active_perception_ros.sensing.axes import names_optical
from active_perception_ros.sensing.intake import Intake

# For the causes of docs/nodes.md, where the node's own reason names no fix.
_FIXES = {
    "no_pose": "publish poses promptly, on the camera's clock, at most sensor.timeout apart",
    "bad_pose": "publish finite poses with unit quaternions, in the frame of region.min and .max",
    "no_joints": "publish the joints on the camera's clock, at least once a second",
    "stale": "lower the camera's rate or size, or send it uncompressed",
}
_OTHERWISE = "see the causes of drops in docs/nodes.md"
# Some images at either end of the listening have no poses round them.
_USUAL_LOSS = 0.25
# A body's pose that is read as an optical one looks up by this much, with its rows level.
_UP, _LEVEL = 0.6, 0.25


def check_frames(wiring: Wiring, intake: Intake) -> Iterator[Finding]:
    total = intake.placed + sum(count for count, _ in intake.drops.values())
    if not intake.frames:
        drops = intake.drops or {"no_pose": (0, "no image came while the poses were heard")}
        # A refused pose is the cause, and the images that lack one only follow from it.
        cause = min(drops, key=lambda each: each == "no_pose")
        why = f"no image could be placed: {drops[cause][1]}"
        yield failed("frames", why, _FIXES.get(cause, _OTHERWISE))
        return
    yield ok("frames", f"{intake.placed} images were paired with a lens and a pose")
    for cause, (count, reason) in intake.drops.items():
        is_waiting = cause in ("no_pose", "no_joints")
        if not is_waiting or count > _USUAL_LOSS * total:
            fate = "were left waiting" if is_waiting else "were dropped"
            yield warning("frames", f"{count} {fate}: {reason}", _FIXES.get(cause, _OTHERWISE))
    of_axes = [doubt for doubt in intake.doubts if "sensor.axes" in doubt]
    yield _axes(wiring, intake, of_axes)
    yield from (warning("self filter", doubt) for doubt in intake.doubts if doubt not in of_axes)


def _axes(wiring: Wiring, intake: Intake, doubts: list[str]) -> Finding:
    """The node trusts a name and sensor.axes. Here the points and the poses have a say too."""
    feed, parameters = wiring.feeds[0], wiring.parameters
    assert feed.picture
    axes, is_by_tf = parameters.sensor.axes, parameters.pose.source == "tf"
    subject = repr(feed.frame) if is_by_tf else f"the poses on {feed.poses}"
    is_x_forward = feed.picture.is_x_forward
    is_named = axes == "auto" and names_optical(feed.frame)
    if is_by_tf and is_x_forward is not None and (is_named or axes != "auto"):
        if is_x_forward != (axes == "body"):
            forward, truth = ("x", "body") if is_x_forward else ("z", "optical")
            why = f"the cloud's points have {forward} forward, unlike what {subject} is taken for"
            return failed("axes", why, f"set `sensor.axes: {truth}`")
        return ok("axes", f"the cloud's points agree with the axes taken for {subject}")

    heights = [frame.pose[2, :3] for frame in intake.frames]  # of the optical x, y and z
    if axes == "auto" and all(z > _UP and abs(y) < _LEVEL for _, y, z in heights):
        why = f"by {subject} the camera looks up, as a body frame (x forward) would seem to"
        fix = "set `sensor.axes: body`, or `sensor.axes: optical` if it really looks up"
        # A wrist may well point up.
        return (warning if parameters.robot.type == "arm" else failed)("axes", why, fix)
    if axes == "body" and all(abs(x) > _UP for x, _, _ in heights):
        why = f"with `sensor.axes: body`, the camera lies on its side by {subject}"
        return warning("axes", why, "unless it does, set `sensor.axes: optical`")
    if doubts:
        return warning("axes", doubts[0])
    x, y, z = intake.frames[-1].pose[:3, 2].round(2) + 0.0
    return ok("axes", f"by {subject} the camera looks along ({x:g}, {y:g}, {z:g}) in the map")
