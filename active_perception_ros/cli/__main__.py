from active_perception_ros.cli.main import main

raise SystemExit(main())
