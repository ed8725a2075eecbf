# An arm with a camera on its tool scans an object on the table that it is bolted to.
nbv_planner:
  ros__parameters:
    region: {min: [0.39, -0.11, 0.005], max: [0.61, 0.11, 0.22]}
    map: {resolution: 0.01}
    robot:
      type: arm
      description: ../urdf/arm.urdf
      unknown_space: free_outside_region  # Only for a work cell that is known to be clear.
    arm: {optical_frame: camera_optical_frame, tool_frame: tool, speed: 1.0}
