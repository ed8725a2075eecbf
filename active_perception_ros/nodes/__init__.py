"""The ROS 2 nodes: messages in, calls to the core, messages out."""
