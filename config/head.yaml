# A pan-tilt camera scans the room round it.
nbv_planner:
  ros__parameters:
    region: {min: [-3.1, -2.6, -0.1], max: [3.1, 2.6, 2.6]}
    map: {resolution: 0.05}
    robot: {type: head, description: ../urdf/pan_tilt.urdf}
    head:
      pan_joint: pan
      tilt_joint: tilt
      optical_frame: camera_optical_frame
