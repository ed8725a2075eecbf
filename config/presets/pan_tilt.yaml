# A pan-tilt unit under ros2_control, whose trajectory controller is called head_controller, with a
# RealSense D400 camera in its URDF. The region is in base_link.
bringup:
  ros__parameters:
    depth_topic: camera/camera/depth/image_rect_raw
    head_topic: head_controller/joint_trajectory

nbv_planner:
  ros__parameters:
    map: {frame: base_link}
    pose: {source: tf}
    sensor: {min_range: 0.3, max_range: 4.0}
    robot: {type: head}
    head: {pan_joint: pan, tilt_joint: tilt, optical_frame: camera_depth_optical_frame}
