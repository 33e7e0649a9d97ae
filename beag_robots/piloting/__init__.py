"""Arming and watchdogs, alike for every kind of robot. A `Pilot` flies one `Machine`."""
