# For worlds/base.sdf: a base with a head drives round a table, and scans what is on it.
nbv_planner:
  ros__parameters:
    region: {min: [1.2, -0.4, 0.52], max: [1.8, 0.4, 0.9]}
    map: {resolution: 0.02}
    sensor: {min_range: 0.1, max_range: 3.0}
    pose: {source: odometry}
    robot:
      type: base
      description: ../urdf/rover.urdf
      radius: 0.27  # The base's own 0.2 m, and room for the follower's errors.
      speed: 0.6
    head:
      pan_joint: pan
      tilt_joint: tilt
      optical_frame: camera_optical_frame

bringup:
  ros__parameters:
    mover: follower
