"""The way from an action to a twist, in simulation and on hardware.

`helm` leads through the others: `surroundings` remembers the scans, `takeover` puts `manoeuvres`
in the policy's place, and `shield` passes only what `sweep` finds clear.
"""
