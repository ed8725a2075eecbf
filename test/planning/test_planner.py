import numpy as np
import pytest

from active_perception_ros import InputError, Planner, VoxelMap
from active_perception_ros.parallel import using_threads


def test_a_few_lines_of_file_are_enough(tmp_path, make_planner, scene, start):
    file = tmp_path / "scan.yaml"
    file.write_text(
        "nbv_planner:\n  ros__parameters:\n    region: {min: [-.3, -.3, -.3], max: [.3, .3, .3]}\n"
    )
    planner = Planner.from_file(file, make_planner().camera)
    planner.observe(scene.render(planner.camera, start), start)
    assert planner.next_view() is not None


def test_a_view_describes_its_move(begun, start):
    view = begun().next_view()
    assert view.path[0] == pytest.approx(start[:3, 3])
    assert view.path[-1] == pytest.approx(view.pose[:3, 3])
    assert view.gain > 0
    assert view.cost >= view.length + 0.5 - 1e-9
    x, y, z, _ = np.linalg.solve(view.pose, [*view.target, 1])
    assert (x, y) == pytest.approx((0, 0), abs=1e-9)
    assert z > 0


def test_planning_before_any_frame_is_refused(make_planner):
    with pytest.raises(InputError, match="observe"):
        make_planner().next_view()


def test_a_view_counts_once_a_good_frame_is_taken_at_it(begun, scene, start):
    planner = begun()
    view = planner.next_view()
    planner.observe(scene.render(planner.camera, start), start)
    with pytest.raises(InputError):
        planner.observe(np.ones((3, 3)), view.pose)
    assert (planner.pending, planner.views_taken) == (view, 0)
    planner.observe(scene.render(planner.camera, view.pose), view.pose)
    assert (planner.pending, planner.views_taken) == (None, 1)
    assert planner.distance == pytest.approx(view.length)


def test_advice_commits_to_nothing(begun):
    planner = begun()
    advice = planner.advise()
    assert planner.pending is None
    assert np.array_equal(planner.next_view().pose, advice.pose)


@pytest.mark.parametrize("unknown_space", ["avoid", "free_outside_region"])
def test_the_same_frames_give_the_same_views_on_any_number_of_threads(scan, unknown_space):
    def poses(threads):
        with using_threads(threads):
            run = scan({"robot.unknown_space": unknown_space, "stop.max_views": 5})
        return [step.pose for step in run.steps]

    assert np.array_equal(poses(1), poses(3))


def test_a_rejected_view_and_its_neighbourhood_are_not_offered_again(begun):
    planner, rejected = begun(), np.empty((0, 3))
    for _ in range(6):
        view = planner.next_view()
        assert (np.linalg.norm(rejected - view.pose[:3, 3], axis=1) > 0.05).all()
        planner.reject(view)
        rejected = np.vstack([rejected, view.pose[:3, 3]])
    assert (planner.pending, planner.views_taken, planner.distance) == (None, 0, 0)


@pytest.mark.parametrize("is_fixed", [False, True])
def test_a_robot_that_gets_nowhere_ends_blocked(begun, ring, is_fixed):
    planner = begun(ring[1] if is_fixed else {})
    for _ in range(60):
        if view := planner.next_view():
            planner.reject(view)
    assert planner.stop_reason == "blocked"
    assert "rejected" in planner.stop_detail


@pytest.mark.parametrize("short_by", [0.03, 0.15])
def test_a_mover_that_stops_short_does_not_loop_for_ever(begun, scene, short_by):
    planner = begun()
    for _ in range(40):
        if (view := planner.next_view()) is None:
            break
        pose = view.pose.copy()
        if len(view.path):
            leg = view.path[-1] - view.path[-2]
            pose[:3, 3] -= leg * min(1, short_by / np.linalg.norm(leg))
        planner.observe(scene.render(planner.camera, pose), pose)
    assert planner.stop_reason == "complete", planner.stop_detail


def test_a_saved_map_resumes_the_run(scan, tmp_path):
    settings, whole = {"map.file": str(tmp_path / "map.npz")}, scan()
    first = scan(settings | {"stop.max_views": 2})
    first.voxels.save(tmp_path / "map.npz")
    second = scan(settings, start=first.steps[-1].pose)
    assert second.stop_reason == "complete"
    assert second.steps[0].estimated_coverage == pytest.approx(
        first.steps[-1].estimated_coverage, abs=0.05
    )
    assert len(second.steps) <= len(whole.steps)

    second.voxels.save(tmp_path / "map.npz")
    assert len(scan(settings).steps) <= 2


def test_a_saved_map_of_another_resolution_is_refused(make_planner, tmp_path):
    VoxelMap(0.1).save(tmp_path / "map.npz")
    with pytest.raises(InputError, match=r"map\.resolution"):
        make_planner({"map.file": str(tmp_path / "map.npz")})
