<?xml version="1.0" encoding="UTF-8"?>
<!--
  For a camera driver that publishes best-effort: Fast DDS's default shared memory is smaller than
  one depth image, so most are lost. Point FASTRTPS_DEFAULT_PROFILES_FILE here in the driver's shell.
-->
<profiles xmlns="http://www.eprosima.com/XMLSchemas/fastRTPS_Profiles">
  <transport_descriptors>
    <transport_descriptor>
      <transport_id>large_shared_memory</transport_id>
      <type>SHM</type>
      <maxMessageSize>4194304</maxMessageSize>
      <segment_size>16777216</segment_size>
    </transport_descriptor>
  </transport_descriptors>
  <participant profile_name="large_images" is_default_profile="true">
    <rtps>
      <userTransports>
        <transport_id>large_shared_memory</transport_id>
      </userTransports>
    </rtps>
  </participant>
</profiles>
