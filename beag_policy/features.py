"""One torch module, built from the robot's spec, between raw observations and the networks.

Features come in two stages. `body` does not depend on the goal, so replay stores it once;
`aim` adds a goal, which hindsight relabelling changes at every draw.
"""

import math

import numpy as np
import torch
from torch import Tensor, nn

from beag_core.spec import RobotSpec, Symmetry


class Features(nn.Module):
    """The published inputs: the bare observation, and the goal."""

    action_scale: Tensor
    whole_turn: Tensor

    def __init__(self, spec: RobotSpec) -> None:
        super().__init__()
        self.position = spec.position_slice
        """Where the position lies in `body`."""
        self._constant("action_scale", spec.action_scale)
        self.choices = spec.action_size
        """How many numbers the actor chooses, which `actuate` turns into the robot's action."""
        self._wraps = bool(spec.continuous)
        self._constant("whole_turn", math.tau * np.isin(range(spec.goal_size), spec.continuous))

    def difference(self, start: Tensor, end: Tensor) -> Tensor:
        """The spec's `Space.difference`, in a form that can be exported."""
        move = end - start
        return move - self.whole_turn * (move / math.tau).round() if self._wraps else move

    def body(self, observation: Tensor) -> Tensor:
        return observation

    def aim(self, body: Tensor, goal: Tensor) -> tuple[Tensor, Tensor | None]:
        """The actor's input [B, F], and which symmetry [B] it is seen through."""
        return torch.cat([body, self.difference(body[:, self.position], goal)], 1), None

    def critic_state(self, body: Tensor, goal: Tensor, actor_input: Tensor) -> Tensor:
        return torch.cat([body, goal], 1)

    def to_view(self, action: Tensor, symmetry: Tensor | None) -> Tensor:
        """The robot's action as the networks see it."""
        return action

    def from_view(self, action: Tensor, symmetry: Tensor | None) -> Tensor:
        return action

    def actuate(self, observation: Tensor, action: Tensor) -> Tensor:
        """The command in the robot's own unit, from an action in ±1."""
        return action * self.action_scale

    def _constant(self, name: str, values: object, dtype: torch.dtype = torch.float32) -> None:
        self.register_buffer(name, torch.tensor(np.array(values), dtype=dtype))


class DeclaredFeatures(Features):
    """The robot's `FeatureSpec`. `body` is its terms, then the position, then any Jacobian,
    then the cosine and sine of the heading.

    Every term is linear in the observation, in products of quaternion parts, or in the
    observation times the heading's cosine or sine, so a few matmuls compute them all.
    """

    linear: Tensor
    bias: Tensor
    quadratic: Tensor
    by_cos: Tensor
    by_sin: Tensor
    yaw_products: Tensor
    quarter_turn: Tensor
    sectors: Tensor
    feature_order: Tensor
    feature_sign: Tensor
    action_order: Tensor
    action_sign: Tensor
    action_inverse: Tensor
    servo_action: Tensor
    servo_observation: Tensor
    servo_bias: Tensor
    box_centre: Tensor
    box_scale: Tensor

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
        self._constant("box_centre", (low + high) / 2)
        self._constant("box_scale", 4 / (high - low))

    def body(self, observation: Tensor) -> Tensor:
        body = torch.addmm(self.bias, observation, self.linear)
        if (start := self._spec.orientation) is None:
            return body
        quaternion = observation[:, start : start + 4]
        products = (quaternion[:, :, None] * quaternion[:, None, :]).flatten(1)
        yaw = products @ self.yaw_products
        heading = yaw[:, :2] / yaw[:, 2:].clamp(min=1e-6)
        body = torch.addmm(body, products, self.quadratic)
        body = body + heading[:, :1] * (observation @ self.by_cos)
        body = body + heading[:, 1:] * (observation @ self.by_sin)
        return torch.cat([body, heading], 1)

    def aim(self, body: Tensor, goal: Tensor) -> tuple[Tensor, Tensor | None]:
        spec = self._spec
        offset = self.difference(body[:, self.position], goal)
        distance = offset.square().sum(1, keepdim=True).sqrt()
        direction = offset / distance.clamp(min=1e-3 * spec.near)
        if self._turns:
            direction = body[:, -2:-1] * direction + body[:, -1:] * (direction @ self.quarter_turn)
        nearest, furthest = math.log(spec.near), math.log(spec.near + spec.far)
        log_distance = (distance.clamp(max=spec.far) + spec.near).log()
        scaled = (log_distance - (nearest + furthest) / 2) * (2 / (furthest - nearest))
        parts = [body[:, : self.position.start], direction, scaled]
        if spec.jacobian is not None:
            actions = len(self.action_scale)
            jacobian = body[:, self.position.stop : self.position.stop + self._goal_size * actions]
            parts.append(
                (direction[:, :, None] * jacobian.reshape(-1, self._goal_size, actions)).sum(1)
            )
        features = torch.cat([*parts, body[:, -2:]] if self._sees_heading else parts, 1)
        if not spec.symmetries:
            return features, None
        symmetry = (direction @ self.sectors).argmax(1)
        order = self.feature_order.index_select(0, symmetry)
        return features.gather(1, order) * self.feature_sign.index_select(0, symmetry), symmetry

    def critic_state(self, body: Tensor, goal: Tensor, actor_input: Tensor) -> Tensor:
        if not self._critic_sees_position:
            return actor_input
        places = (self.difference(self.box_centre, at) for at in (body[:, self.position], goal))
        return torch.cat([actor_input, *(place * self.box_scale for place in places)], 1)

    def to_view(self, action: Tensor, symmetry: Tensor | None) -> Tensor:
        if symmetry is None:
            return action
        order = self.action_order.index_select(0, symmetry)
        return action.gather(1, order) * self.action_sign.index_select(0, symmetry)

    def from_view(self, action: Tensor, symmetry: Tensor | None) -> Tensor:
        if symmetry is None:
            return action
        unsigned = action * self.action_sign.index_select(0, symmetry)
        return unsigned.gather(1, self.action_inverse.index_select(0, symmetry))

    def actuate(self, observation: Tensor, action: Tensor) -> Tensor:
        if self._spec.servo:
            passive = torch.addmm(self.servo_bias, observation, self.servo_observation)
            action = (passive + action * self.servo_action).clamp(-1, 1)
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
        self._constant("bias", np.pad(bias, (0, matrix.shape[1] - len(bias))))
        pieces = np.split(matrix, [size, 2 * size, 3 * size])
        for name, piece in zip(("linear", "by_cos", "by_sin", "quadratic"), pieces, strict=True):
            self._constant(name, piece)
        # The heading is the twist about z, which, unlike Euler yaw, favours no body axis.
        self._constant("yaw_products", np.stack([ww - zz, 2 * wz, ww + zz], 1)[3 * size :])
        self._constant("quarter_turn", [[0, -1], [1, 0]])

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
        self._constant("sectors", (inside_sector @ turns).T)
        self._constant("feature_order", orders, torch.int64)
        self._constant("feature_sign", signs)
        action_order = [symmetry.action_order for symmetry in symmetries]
        self._constant("action_order", action_order, torch.int64)
        self._constant("action_inverse", np.argsort(action_order), torch.int64)
        self._constant("action_sign", [symmetry.action_sign for symmetry in symmetries])

    def _build_servo(self, spec: RobotSpec) -> None:
        servo = spec.features.servo
        assert servo is not None
        stiffness = np.divide(servo.stiffness, spec.action_scale)
        damping = np.divide(servo.damping, spec.action_scale)
        pick = np.eye(spec.observation_size)
        feedback = (
            pick[:, servo.position_index] * stiffness + pick[:, servo.velocity_index] * damping
        )
        self._constant("servo_observation", -feedback)
        self._constant("servo_bias", stiffness * servo.centre)
        self._constant("servo_action", np.divide(servo.gain, spec.action_scale))
