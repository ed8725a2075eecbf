import json

import pytest
import yaml

from active_perception_ros.cli.main import main


@pytest.fixture(scope="session")
def parameter_file(tmp_path_factory):
    def parameter_file(values, **other_nodes):
        sections = ({"nbv_planner": values} if values else {}) | other_nodes
        path = tmp_path_factory.mktemp("parameters") / "robot.yaml"
        path.write_text(yaml.safe_dump({n: {"ros__parameters": at} for n, at in sections.items()}))
        return path

    return parameter_file


@pytest.fixture
def check(capfd):
    """The command's JSON, with `troubles`: a line for each failure and warning, with its fix."""

    def check(*words):
        status = main(["check", *map(str, words), "--json"])
        out, err = capfd.readouterr()
        if status == 2:
            (line,) = err.splitlines()
            return line
        results = json.loads(out)
        assert status == (0 if results["ok"] else 1)
        assert all(each["fix"] for each in results["findings"] if each["status"] == "failed")
        results["troubles"] = [
            "{status} {check}: {detail} => {fix}".format(**each)
            for each in results["findings"]
            if each["status"] in ("failed", "warning")
        ]
        results["said"] = {each["check"]: each["detail"] for each in results["findings"]}
        return results

    return check
