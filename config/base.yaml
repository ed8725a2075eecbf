# A wheeled base with a pan-tilt head drives round an object on a low stand.
nbv_planner:
  ros__parameters:
    region: {min: [1.23, -0.27, 0.31], max: [1.77, 0.27, 0.84]}
    map: {resolution: 0.01}
    pose: {source: odometry}
    robot: {type: base, description: ../urdf/rover.urdf, radius: 0.2, speed: 0.5}
    head:
      pan_joint: pan
      tilt_joint: tilt
      optical_frame: camera_optical_frame
