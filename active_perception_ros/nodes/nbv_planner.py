"""`ros2 run active_perception_ros nbv_planner`"""

import sys

from active_perception_ros.nodes.process import run_node
from active_perception_ros.nodes.transport import receive_large_images


def main() -> int:
    receive_large_images()
    return run_node("nbv_planner", "active_perception_ros.nodes.planner_node:PlannerNode")


if __name__ == "__main__":
    sys.exit(main())
