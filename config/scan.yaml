# A small flying camera scans an object half a metre across, at the origin.
nbv_planner:
  ros__parameters:
    region:
      min: [-0.27, -0.27, -0.27]
      max: [0.27, 0.27, 0.27]
    map:
      resolution: 0.01
    robot:
      radius: 0.05
      unknown_space: free_outside_region  # Only for a work cell that is known to be clear.

simulator:
  ros__parameters:
    mesh:
      size: 0.5
