# For worlds/flyer.sdf: a flying camera scans a statue.
nbv_planner:
  ros__parameters:
    region: {min: [-0.4, -0.4, 1.02], max: [0.4, 0.4, 1.82]}
    map: {resolution: 0.015}
    sensor: {min_range: 0.1, max_range: 3.0}
    pose: {source: odometry}
    robot:
      radius: 0.12  # The hull's 0.05 m, and room for the follower's errors.
      speed: 0.6
      unknown_space: free_outside_region  # Only for a work cell that is known to be clear.
    workspace: {min: [-2.0, -2.0, 1.0], max: [2.0, 2.0, 3.0]}

bringup:
  ros__parameters:
    mover: follower
