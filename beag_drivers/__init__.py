"""Bridges to real arms and bases.

The safety logic imports no ROS and is told the time: a `Pilot` arms, watches and disarms one
`Machine`, an arm or a base. The modules under `ros/` connect both to a driver's topics.
"""
