# For worlds/head.sdf: a pan-tilt camera scans the room round it.
nbv_planner:
  ros__parameters:
    region: {min: [-2.6, -2.1, -0.1], max: [2.6, 2.1, 2.5]}
    map: {resolution: 0.05}
    sensor: {min_range: 0.1, max_range: 4.0}
    pose: {source: odometry}
    robot: {type: head, description: ../urdf/pan_tilt.urdf}
    head:
      pan_joint: pan
      tilt_joint: tilt
      optical_frame: camera_optical_frame
