# TurtleBot 4 under Nav2. Its camera sends no depth until camera.i_pipeline_type is set to RGBD in
# turtlebot4_bringup's oakd_pro.yaml or oakd_lite.yaml. The region is in map.
bringup:
  ros__parameters:
    depth_topic: oakd/stereo/image_raw
    namespaced_tf: true
    mover: nav2

nbv_planner:
  ros__parameters:
    map: {frame: map}
    pose: {source: tf}
    sensor: {min_range: 0.3, max_range: 4.0}
    robot: {type: base, radius: 0.175, speed: 0.26, turn_rate: 1.0}
    head: {optical_frame: oakd_rgb_camera_optical_frame}
