import re
from pathlib import Path

from active_perception_ros import Parameters
from active_perception_ros.cli.reference import reference_page
from active_perception_ros.planning.views_file import read_views

PAGE = Path(__file__).resolve().parents[2] / "docs" / "parameters.md"


def test_the_page_is_current():
    assert PAGE.read_text("utf-8") == reference_page(), "run `make docs`"


def test_the_examples_load(tmp_path):
    parameters, views = re.findall(r"```\w*\n(.*?)```", reference_page(), re.DOTALL)
    (tmp_path / "scan.yaml").write_text(parameters)
    (tmp_path / "views.txt").write_text(views)

    poses = read_views(tmp_path / "views.txt")

    assert Parameters.from_file(tmp_path / "scan.yaml").resolution == 0.01
    assert abs(poses[:, :3, 3] + 0.7 * poses[:, :3, 2]).max() < 1e-9  # they face the origin
