"""Which way an arm's shoulder leans and its elbow bends. Changing either is a wide swing."""

import numpy as np

from beag_robots.arm.geometry.chain import Chain
from beag_robots.arm.geometry.tool import Tool

_UNDECIDED = 0.1  # of a full lean or bend: so near upright or straight, either way is no swing
_SAMPLES = 32
_NEXT, _AFTER = [1, 2, 0], [2, 0, 1]


class Configurations:
    """No kind of arm is assumed. The wrist is left out, since it turns over in little room."""

    def __init__(self, chain: Chain) -> None:
        self._tool = tool = Tool(chain)
        hinges = tool.hinges
        self._joints: list[int] = []
        if len(hinges) < 2:
            return
        frames = tool.joint_frames(chain.sample(np.random.default_rng(0), _SAMPLES))
        turret, second = hinges[:2]
        leans = abs(frames[0, turret, :, 2] @ frames[0, second, :, 2]) < 0.5
        shoulder = second if leans else turret
        wrist = hinges[max(len(hinges) - 2, 3)] if len(hinges) > 3 else frames.shape[1] - 1
        # The elbow is the joint that does most to stretch the arm.
        arms = frames[:, wrist, :, 3] - frames[:, shoulder, :, 3]
        stretches = [np.abs(_along(arms, frames[:, j], frames[:, wrist])).max() for j in hinges]
        self._joints = [turret, shoulder, hinges[int(np.argmax(stretches))], wrist]
        sizes = np.abs(self._measures(frames[:, self._joints])).max(axis=0)
        # A seventh joint lets the shoulder go over from one side to the other unnoticed.
        counts = [leans and len(hinges) <= 6, sizes[1] > 1e-6]
        self._undecided = np.where(counts, _UNDECIDED * sizes, np.inf)

    def flips(self, start: np.ndarray, postures: np.ndarray) -> np.ndarray:
        """[P] how many of shoulder and elbow go over, from `start` to each of `postures` [P, n]."""
        if not self._joints:
            return np.zeros(len(postures), int)
        frames = self._tool.joint_frames(np.concatenate([start[None], postures]), self._joints)
        measures = self._measures(frames)
        sides = np.sign(measures) * (np.abs(measures) > self._undecided)
        return np.asarray((sides[0] * sides[1:] < 0).sum(axis=1))

    def _measures(self, frames: np.ndarray) -> np.ndarray:
        """[P, 2] the signed lean and bend, from the `frames` [P, 4, 3, 4] of `_joints`."""
        turret, shoulder, elbow, wrist = frames.swapaxes(0, 1)
        lean = _along(shoulder[..., 2], turret, wrist)
        return np.stack([lean, _along(wrist[..., 3] - shoulder[..., 3], elbow, wrist)], axis=1)


def _along(directions: np.ndarray, joint: np.ndarray, moved: np.ndarray) -> np.ndarray:
    """[P] how fast a turn of `joint` takes `moved`, both [P, 3, 4], along `directions` [P, 3]."""
    axis, lever = joint[..., 2], moved[..., 3] - joint[..., 3]
    velocity = axis[:, _NEXT] * lever[:, _AFTER] - axis[:, _AFTER] * lever[:, _NEXT]
    return np.asarray((directions * velocity).sum(axis=1))
