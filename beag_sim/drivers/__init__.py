"""Simulated drivers: MuJoCo behind a real driver's topics, to rehearse a deployment.

`arm` and `base` import no ROS and are stepped by their owner. `node` puts them on topics.
"""
