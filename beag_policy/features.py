"""What lies between raw observations and the networks, built from the robot's spec.

It is written in the part of numpy that `tracing` can export.

Features come in two stages. `body` does not depend on the goal, so replay stores it once;
`aim` adds a goal, which hindsight relabelling changes at every draw.
"""

import math

import numpy as np

from beag_core.spec import RobotSpec, Symmetry
from beag_policy.tracing import rows, single

View = np.ndarray | None
"""How the networks see a robot and its goal, such as through which symmetry [B]."""


class Features:
    """The published inputs: the bare observation, and the goal."""

    def __init__(self, spec: RobotSpec) -> None:
        self._observation_size = spec.observation_size
        self.position = spec.position_slice
        """Where the position lies in `body`."""
        self.action_scale = np.array(spec.action_scale, np.float32)
        self.choices = spec.action_size
        """How many numbers the actor chooses, which `actuate` turns into the robot's action."""
        self._wraps = bool(spec.continuous)
        self.whole_turn = np.float32(math.tau) * np.isin(range(spec.goal_size), spec.continuous)

    def difference(self, start: np.ndarray, end: np.ndarray) -> np.ndarray:
        """The spec's `Space.difference`, in a form that can be exported."""
        move = end - start
        return move - self.whole_turn * np.rint(move / math.tau) if self._wraps else move

    def body(self, observation: np.ndarray) -> np.ndarray:
        return observation

    def aim(self, body: np.ndarray, goal: np.ndarray) -> tuple[np.ndarray, View]:
        """The actor's input [B, F], and how it is seen."""
        return np.concatenate([body, self.difference(body[:, self.position], goal)], 1), None

    def critic_state(
        self, body: np.ndarray, goal: np.ndarray, actor_input: np.ndarray
    ) -> np.ndarray:
        return np.concatenate([body, goal], 1)

    def to_view(self, action: np.ndarray, view: View) -> np.ndarray:
        """The robot's action as the networks see it."""
        return action

    def from_view(self, action: np.ndarray, view: View) -> np.ndarray:
        return action

    def slope_in_view(self, slope: np.ndarray, view: View) -> np.ndarray:
        """A slope by the robot's action, as one by the actor's."""
        return self.to_view(slope, view)

    def actuate(self, observation: np.ndarray, action: np.ndarray) -> np.ndarray:
        """The command in the robot's own unit, from an action in ±1."""
        return action * self.action_scale

    def inputs(self, body: np.ndarray, goal: np.ndarray) -> tuple[np.ndarray, View, np.ndarray]:
        """The actor's input, how it is seen, and the critic's state."""
        actor_input, view = self.aim(body, goal)
        return actor_input, view, self.critic_state(body, goal, actor_input)

    def example(self) -> tuple[np.ndarray, np.ndarray]:
        """A body [1, S] and a goal [1, k], for their shapes."""
        body = self.body(np.ones((1, self._observation_size), np.float32))
        return body, body[:, self.position]


class DeclaredFeatures(Features):
    """The robot's `FeatureSpec`. `body` is its terms, then the position, then any Jacobian,
    then the cosine and sine of the heading.

    Every term is linear in the observation, in products of quaternion parts, or in the
    observation times the heading's cosine or sine, so a few matmuls compute them all.
    """

    def __init__(self, spec: RobotSpec, critic_sees_position: bool, turns: bool = True) -> None:
        super().__init__(spec)
        self._turns = turns and spec.features.orientation is not None
        self._sees_heading = not turns and spec.features.orientation is not None
        self._spec, self._critic_sees_position = spec.features, critic_sees_position
        self._goal_size = spec.goal_size
        self._build_body(spec)
        if spec.features.symmetries:
            self._build_symmetries(spec.features.symmetries)
        if spec.features.servo:
            self._build_servo(spec)
        low, high = np.array(spec.goal_low), np.array(spec.goal_high)
        self.box_centre = single((low + high) / 2)
        self.box_scale = single(4 / (high - low))

    def body(self, observation: np.ndarray) -> np.ndarray:
        body = observation @ self.linear + self.bias
        if (start := self._spec.orientation) is None:
            return body
        quaternion = observation[:, start : start + 4]
        products = pair_products(quaternion, quaternion)
        yaw = products @ self.yaw_products
        heading = yaw[:, :2] / yaw[:, 2:].clip(min=1e-6)
        body = products @ self.quadratic + body
        body = body + heading[:, :1] * (observation @ self.by_cos)
        body = body + heading[:, 1:] * (observation @ self.by_sin)
        return np.concatenate([body, heading], 1)

    def aim(self, body: np.ndarray, goal: np.ndarray) -> tuple[np.ndarray, View]:
        spec = self._spec
        offset = self.difference(body[:, self.position], goal)
        distance = length(offset)
        direction = offset / distance.clip(min=1e-3 * spec.near)
        if self._turns:
            direction = body[:, -2:-1] * direction + body[:, -1:] * (direction @ self.quarter_turn)
        nearest, furthest = math.log(spec.near), math.log(spec.near + spec.far)
        log_distance = np.log(distance.clip(max=spec.far) + spec.near)
        scaled = (log_distance - (nearest + furthest) / 2) * (2 / (furthest - nearest))
        parts = [body[:, : self.position.start], direction, scaled]
        if spec.jacobian is not None:
            actions = len(self.action_scale)
            jacobian = body[:, self.position.stop : self.position.stop + self._goal_size * actions]
            parts.append(
                (direction[:, :, None] * jacobian.reshape(-1, self._goal_size, actions)).sum(1)
            )
        features = np.concatenate([*parts, body[:, -2:]] if self._sees_heading else parts, 1)
        if not spec.symmetries:
            return features, None
        symmetry = (direction @ self.sectors).argmax(1)
        ordered = np.take_along_axis(features, rows(self.feature_order, symmetry), 1)
        return ordered * rows(self.feature_sign, symmetry), symmetry

    def critic_state(
        self, body: np.ndarray, goal: np.ndarray, actor_input: np.ndarray
    ) -> np.ndarray:
        if not self._critic_sees_position:
            return actor_input
        places = (self.difference(self.box_centre, at) for at in (body[:, self.position], goal))
        return np.concatenate([actor_input, *(place * self.box_scale for place in places)], 1)

    def to_view(self, action: np.ndarray, view: View) -> np.ndarray:
        if view is None:
            return action
        ordered = np.take_along_axis(action, rows(self.action_order, view), 1)
        return ordered * rows(self.action_sign, view)

    def from_view(self, action: np.ndarray, view: View) -> np.ndarray:
        if view is None:
            return action
        unsigned = action * rows(self.action_sign, view)
        return np.take_along_axis(unsigned, rows(self.action_inverse, view), 1)

    def actuate(self, observation: np.ndarray, action: np.ndarray) -> np.ndarray:
        if self._spec.servo:
            passive = observation @ self.servo_observation + self.servo_bias
            action = (passive + action * self.servo_action).clip(-1, 1)
        return super().actuate(observation, action)

    def _build_body(self, spec: RobotSpec) -> None:
        # Each block has one row per input: the observation, it times cos, it times sin, and
        # the 16 quaternion products; and one column per feature.
        size = spec.observation_size
        inputs = np.eye(3 * size + 16)
        plain, by_cos, by_sin = (inputs[:, part * size : (part + 1) * size] for part in range(3))
        (ww, wx, wy, wz), (_, xx, _, xz), (_, _, yy, yz), (*_, zz) = inputs[3 * size :].reshape(
            4, 4, -1
        )
        blocks, biases = [], []
        for term in spec.features.terms:
            block = plain[:, term.start : term.stop]
            if term.kind == "gravity":
                block = np.stack([2 * (xz - wy), 2 * (yz + wx), ww - xx - yy + zz], 1)
            elif term.kind == "heading_vector" and self._turns:
                x, y = term.start, term.start + 1
                turned = [by_cos[:, x] + by_sin[:, y], by_cos[:, y] - by_sin[:, x]]
                block = np.column_stack([*turned, block[:, 2:]])
            blocks.append(block * term.scale)
            biases.append(-np.ones(block.shape[1]) * term.offset * term.scale)
        bias = np.concatenate(biases)
        self.position = slice(len(bias), len(bias) + spec.goal_size)
        blocks.append(plain[:, spec.position_slice])
        if (start := spec.features.jacobian) is not None:
            blocks.append(plain[:, start : start + spec.goal_size * spec.action_size])
        matrix = np.hstack(blocks)
        self.bias = single(np.pad(bias, (0, matrix.shape[1] - len(bias))))
        pieces = np.split(single(matrix), [size, 2 * size, 3 * size])
        self.linear, self.by_cos, self.by_sin, self.quadratic = pieces
        # The heading is the twist about z, which, unlike Euler yaw, favours no body axis.
        self.yaw_products = single(np.stack([ww - zz, 2 * wz, ww + zz], 1)[3 * size :])
        self.quarter_turn = np.array([[0, -1], [1, 0]], np.float32)

    def _build_symmetries(self, symmetries: list[Symmetry]) -> None:
        terms, size = self.position.start, self._goal_size
        orders, signs = [], []
        for symmetry in symmetries:
            turn = np.array(symmetry.direction)
            order = [*symmetry.feature_order, *(terms + np.abs(turn).argmax(1)), terms + size]
            sign = [*symmetry.feature_sign, *turn.sum(1), 1]
            if self._spec.jacobian is not None:
                order += [terms + size + 1 + index for index in symmetry.action_order]
                sign += symmetry.action_sign
            if self._sees_heading:  # world and body are turned alike, so only a mirror changes it
                order += [len(order), len(order) + 1]
                sign += [1, round(np.linalg.det(turn))]
            orders.append(order)
            signs.append(sign)
        # The symmetry chosen brings the direction nearest to one that lies on no mirror.
        inside_sector = np.array([math.cos(math.pi / 8), math.sin(math.pi / 8), 0.1])[:size]
        turns = np.array([symmetry.direction for symmetry in symmetries])
        self.sectors = single((inside_sector @ turns).T)
        self.feature_order = np.array(orders, np.int64)
        self.feature_sign = np.array(signs, np.float32)
        action_order = [symmetry.action_order for symmetry in symmetries]
        self.action_order = np.array(action_order, np.int64)
        self.action_inverse = np.argsort(action_order)
        self.action_sign = np.array([symmetry.action_sign for symmetry in symmetries], np.float32)

    def _build_servo(self, spec: RobotSpec) -> None:
        servo = spec.features.servo
        assert servo is not None
        stiffness = np.divide(servo.stiffness, spec.action_scale)
        damping = np.divide(servo.damping, spec.action_scale)
        pick = np.eye(spec.observation_size)
        feedback = (
            pick[:, servo.position_index] * stiffness + pick[:, servo.velocity_index] * damping
        )
        self.servo_observation = single(-feedback)
        self.servo_bias = single(stiffness * servo.centre)
        self.servo_action = single(np.divide(servo.gain, spec.action_scale))


def length(vectors: np.ndarray) -> np.ndarray:
    """Along the last axis, which is kept."""
    return np.sqrt((vectors * vectors) @ np.ones((vectors.shape[-1], 1), np.float32))


def pair_products(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Of every two parts: [B, ..., m n], from [..., m] and [..., n]."""
    products = first[..., :, None] * second[..., None, :]
    return products.reshape(-1, *products.shape[1:-2], math.prod(products.shape[-2:]))
