"""The policy's side of training: act, remember, update."""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor

from beag_core.errors import BeagError, InputError
from beag_core.schedule import Schedule, random_stream
from beag_core.spec import RobotSpec
from beag_core.storage import State
from beag_core.tick import Tick
from beag_policy.batches import Draw, Inputs
from beag_policy.explorer import Explorer
from beag_policy.export import Exporter
from beag_policy.feature_choice import make_features
from beag_policy.replay import Replay
from beag_policy.settings import PolicySettings
from beag_policy.td3 import TD3, Batch


def steps_behind(returns: np.ndarray, discount: float) -> np.ndarray:
    """How many rewards of -1 add up to each of `returns`."""
    steps: np.ndarray = np.log(np.clip(1 + (1 - discount) * returns, 1e-3, 1)) / math.log(discount)
    return steps


class Learner:
    """Each tick, call `act` and send its actions, then `update` while the robots move."""

    def __init__(
        self, spec: RobotSpec, settings: PolicySettings, schedule: Schedule, seed: int
    ) -> None:
        if settings.device != "cpu" and not torch.cuda.is_available():
            raise InputError(f"policy.device: torch finds no {settings.device}; use cpu")
        torch.set_num_threads(settings.threads)
        self._settings, self._schedule = settings, schedule
        self._rng = random_stream(seed, "learner")
        self.features = make_features(spec, settings).to(settings.device)
        body = self.features.body(self.tensor(np.zeros((1, spec.observation_size))))
        actor_input, _, critic_state = self.inputs(body, body[:, self.features.position])
        sizes = (actor_input.shape[1], critic_state.shape[1], self.features.choices)
        self.td3 = TD3(*sizes, settings, self._rng)
        if settings.corrects_prior(spec):
            self.td3.silence_actor()
        self.replay = Replay(
            settings,
            schedule.robots,
            body.shape[1],
            self.features.choices,
            spec.goal_size,
            replace(spec.space, tolerance=settings.reach_radius or spec.goal_radius),
            spec.action_scale,
        )
        on_cpu = make_features(spec, settings)
        self._explorer = Explorer(spec, on_cpu, self.td3.actor.layers, schedule.robots)
        self._exporter = Exporter(spec, on_cpu)
        self._action_shape = (schedule.robots, self.features.choices)
        self._drawn: Draw | None = None  # rows that are not batches yet
        self._batches: list[Batch] = []
        self._random_ticks = schedule.random_ticks

    def act(
        self, tick: Tick, waypoint: np.ndarray, send: Callable[[np.ndarray], None] | None = None
    ) -> np.ndarray:
        """Exploring actions [N, actions], in the robot's own unit. `send` gets them at once."""
        settings, rng, shape = self._settings, self._rng, self._action_shape
        random_share = 1 if tick.index < self._random_ticks else settings.random_share
        trusted = rng.random((shape[0], 1)) >= random_share
        noise = rng.normal(0, settings.exploration_noise, shape)
        if not trusted.all():
            noise = np.where(trusted, noise, rng.uniform(-1, 1, shape))
        body, action, command = self._explorer(tick.observation, waypoint, trusted, noise)
        if send:
            send(command)
        self.replay.add(tick, body, waypoint, action)
        return command

    @torch.inference_mode()
    def update(self) -> None:
        """Make the updates that are due after the ticks seen so far."""
        steps = (self.replay.ticks - self._schedule.random_ticks) * self._schedule.robots
        due = int(steps * self._settings.updates_per_step)
        if self.td3.updates >= due or not self.replay.has_transitions():
            return
        while self.td3.updates < due:
            if not self._batches:
                self._drawn = self._drawn or self._draw(self.td3, self._settings, self._rng)
                self._make_batches(due - self.td3.updates)
            self.td3.update(self._batches.pop())
        if not self.td3.is_finite():
            raise BeagError(
                "learning diverged (the loss is not finite); lower policy.critic_rate and "
                "policy.actor_rate. The last checkpoint is intact."
            )

    def export(self) -> bytes:
        """The averaged actor as a self-contained ONNX file, checked against torch."""
        return self._exporter.export(self.td3.actor.as_layers(self.td3.average_actor.cpu()))

    def distance(self, observation: np.ndarray, goal: np.ndarray) -> np.ndarray:
        """Steps [B] to each goal as the critics see it: the paper's equation 1."""
        body = self.features.body(self.tensor(observation))
        actor_input, _, critic_state = self.inputs(body, self.tensor(goal))
        returns = self.td3.returns(actor_input, critic_state).mean(0).cpu().numpy()
        return steps_behind(returns, self._settings.discount)

    def inputs(self, body: Tensor, goal: Tensor) -> tuple[Tensor, Tensor | None, Tensor]:
        """The actor's input, the symmetry it is seen through, and the critic's state."""
        actor_input, symmetry = self.features.aim(body, goal)
        return actor_input, symmetry, self.features.critic_state(body, goal, actor_input)

    def tensor(self, array: np.ndarray) -> Tensor:
        return torch.from_numpy(array.astype(np.float32, copy=False)).to(self._settings.device)

    def stats(self) -> dict[str, float]:
        return {"updates": self.td3.updates}

    def state(self) -> State:
        self._make_batches(self._settings.target_interval)
        return {
            "td3": self.td3.state(),
            "replay": self.replay.state(),
            "batches": [[part.cpu().numpy() for part in batch] for batch in self._batches],
            "rng": self._rng.bit_generator.state,
        }

    def restore(self, state: State) -> None:
        self.td3.restore(state["td3"])
        self.replay.restore(state["replay"])
        self._drawn = None
        self._batches = [
            Batch(*(self.tensor(part).clone() for part in batch)) for batch in state["batches"]
        ]
        self._rng.bit_generator.state = state["rng"]

    def adopt(self, networks: State) -> None:
        """Start from another run's `td3` state, and act on it during the random phase."""
        self.td3.restore(networks | {"updates": 0})
        self._random_ticks = 0

    def batches_for(
        self, td3: TD3, inputs: Inputs, settings: PolicySettings, rng: np.random.Generator
    ) -> list[Batch]:
        """All the batches until `td3`'s targets next move."""
        drawn = self._draw(td3, settings, rng)
        return drawn.batches(settings.batch_size, td3, self.features, inputs)

    def _draw(self, td3: TD3, settings: PolicySettings, rng: np.random.Generator) -> Draw:
        count = settings.batch_size * settings.target_interval
        columns = [self.tensor(column) for column in self.replay.sample(count, rng, settings)]
        return Draw._make([*columns, td3.smoothing(count)])

    def _make_batches(self, count: int) -> None:
        """Of the last rows drawn. All at once would outlast the physics, and the robots wait."""
        if drawn := self._drawn:
            size = self._settings.batch_size
            left = max(len(drawn.body) - count * size, 0)
            self._drawn = drawn.rows(slice(left)) if left else None
            taken = drawn.rows(slice(left, None))
            self._batches[:0] = taken.batches(size, self.td3, self.features, self.inputs)
