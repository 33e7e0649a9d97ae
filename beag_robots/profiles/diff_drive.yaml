# A wheeled base with Nav2's usual names, localised by AMCL.
kind: base
cmd_vel: cmd_vel
stamped: false  # true for diff_drive_controller from Jazzy on, and for most bases from Kilted on
odom: odom
scan: scan
pose_topic: amcl_pose
