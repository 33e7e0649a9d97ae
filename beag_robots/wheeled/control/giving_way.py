"""How fast a base may go, if it is to stand before anything that moves can reach it."""

import numpy as np

from beag_robots.wheeled.control.shield import CRAWL
from beag_robots.wheeled.settings import BaseSettings

_STANDING = 0.005  # m/s
_SHARES = np.linspace(1, 0, 41)
# Whoever crosses behind a corner comes into sight further off than the corner itself.
_BEYOND_METRES, _BEYOND_SHARE = 0.45, 2.0


def share_near_movers(
    gap: float, twist: np.ndarray, lately: np.ndarray, settings: BaseSettings
) -> float:
    """The share of `twist` from which the base stands before a thing can cross `gap` metres to
    meet it. `lately` [any, 2] are the twists that its wheels have or may still take up."""
    sweeps = (1, settings.swing)  # m/s of the body's fastest point, for each part of a twist
    if not (speed := float(np.abs(twist) @ sweeps)):
        return 1.0
    braking = max(
        abs(twist[0]) / settings.max_acceleration, abs(twist[1]) / settings.max_turn_acceleration
    )
    speeds, ramps = speed * _SHARES, braking * _SHARES
    rolling = np.maximum(speeds, (np.abs(lately) @ sweeps).max())
    # Wheels that follow gradually still roll when the command has reached zero, and die away.
    slowing = settings.max_acceleration + settings.max_turn_acceleration * settings.swing
    left = np.clip(rolling, _STANDING, max(slowing * settings.lag, _STANDING))
    seconds = settings.period + ramps + settings.lag * np.maximum(np.log(left / _STANDING), 1)
    driven = rolling * settings.lag + speeds * (settings.period + ramps / 2)
    needed = settings.margin + driven + settings.walking_speed * seconds
    return float(_SHARES[needed <= gap].max(initial=0))


def speed_near_corners(gap: float, lately: np.ndarray, settings: BaseSettings) -> float:
    """The m/s at which it may pass an edge `gap` metres away, behind which someone may be walking.

    Nothing but standing would be safe from all that could be there, so it keeps a crawl."""
    fastest, warning = settings.max_speed, _BEYOND_METRES + _BEYOND_SHARE * gap
    share = share_near_movers(warning, np.array([fastest, 0]), lately * (1, 0), settings)
    return max(share * fastest, CRAWL)
