<?xml version="1.0" encoding="UTF-8"?>
<!--
  A starting Fast DDS participant can miss the reply to its first announcement, and then knows
  nothing of its peer until that announces itself again: by default up to 3 s later.
-->
<profiles xmlns="http://www.eprosima.com/XMLSchemas/fastRTPS_Profiles">
  <participant profile_name="announce_often" is_default_profile="true">
    <rtps>
      <builtin>
        <discovery_config>
          <leaseAnnouncement><sec>0</sec><nanosec>200000000</nanosec></leaseAnnouncement>
        </discovery_config>
      </builtin>
    </rtps>
  </participant>
</profiles>
