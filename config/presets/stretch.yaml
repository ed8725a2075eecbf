# Hello Robot Stretch under stretch_nav2, with its head camera. Stow the arm first: the base is
# planned as a cylinder. The region is in map.
bringup:
  ros__parameters:
    depth_topic: camera/depth/image_rect_raw
    mover: nav2

nbv_planner:
  ros__parameters:
    map: {frame: map}
    pose: {source: tf}
    sensor: {min_range: 0.3, max_range: 3.0}
    robot: {type: base, radius: 0.3, speed: 0.26, turn_rate: 1.0}
    head:
      pan_joint: joint_head_pan
      tilt_joint: joint_head_tilt
      optical_frame: camera_depth_optical_frame

gaze_controller:
  ros__parameters:
    command: {type: action, action: /stretch_controller/follow_joint_trajectory}
