# A PX4 multicopter through MAVROS, with a fixed, level RealSense D400 camera. Set
# sensor.mount_position and robot.radius for your airframe. The region is in map (east, north, up).
bringup:
  ros__parameters:
    depth_topic: camera/camera/depth/image_rect_raw
    odom_topic: mavros/local_position/odom
    mover: setpoints
    setpoint_topic: mavros/setpoint_position/local

nbv_planner:
  ros__parameters:
    map: {frame: map}
    pose: {source: odometry}
    sensor: {min_range: 0.3, max_range: 6.0}
    robot:
      type: flyer
      radius: 0.7
      pitch_range: [0.0, 0.0]
      speed: 0.5
      turn_rate: 0.5
      position_tolerance: 0.2
