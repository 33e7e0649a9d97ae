# A wheeled base with Nav2's usual names, localised by AMCL.
kind: base
cmd_vel: cmd_vel
odom: odom
scan: scan
pose_topic: amcl_pose
