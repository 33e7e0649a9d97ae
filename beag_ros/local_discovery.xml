<?xml version="1.0" encoding="UTF-8"?>
<!-- Fast DDS greets a new process once, and on one host that often comes before it listens. It
     then finds the others only by their next announcement, which by default is every 3 s. -->
<profiles xmlns="http://www.eprosima.com">
  <participant profile_name="beag_on_one_host" is_default_profile="true">
    <rtps>
      <builtin>
        <discovery_config>
          <leaseAnnouncement>
            <sec>0</sec>
            <nanosec>250000000</nanosec>
          </leaseAnnouncement>
        </discovery_config>
      </builtin>
    </rtps>
  </participant>
</profiles>
