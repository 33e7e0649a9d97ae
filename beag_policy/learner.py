"""The policy's side of training: act, remember, update."""

import math
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import replace

import numpy as np
from threadpoolctl import ThreadpoolController

from beag_core.errors import BeagError
from beag_core.schedule import Schedule, random_stream
from beag_core.spec import RobotSpec
from beag_core.storage import State
from beag_core.tick import Tick
from beag_policy.batches import Batcher, Draw
from beag_policy.explorer import Explorer
from beag_policy.export import export
from beag_policy.feature_choice import make_features
from beag_policy.replay import Replay
from beag_policy.settings import PolicySettings
from beag_policy.td3 import TD3, Batch
from beag_policy.tracing import single


def steps_behind(returns: np.ndarray, discount: float) -> np.ndarray:
    """How many rewards of -1 add up to each of `returns`."""
    steps: np.ndarray = np.log(np.clip(1 + (1 - discount) * returns, 1e-3, 1)) / math.log(discount)
    return steps


class Learner:
    """Each tick, call `act` and send its actions, then `update` while the robots move."""

    def __init__(
        self, spec: RobotSpec, settings: PolicySettings, schedule: Schedule, seed: int
    ) -> None:
        self._spec, self._settings, self._schedule = spec, settings, schedule
        self._rng = random_stream(seed, "learner")
        self.features = make_features(spec, settings)
        body, goal = self.features.example()
        actor_input, _, critic_state = self.features.inputs(body, goal)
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
        self._explorer = Explorer(spec, self.features, self.td3, schedule.robots)
        self._batcher = Batcher(self.features, self.features.inputs)
        self._thread_pools = ThreadpoolController()
        self._action_shape = (schedule.robots, self.features.choices)
        self._drawn: Draw | None = None  # rows that are not batches yet
        self._batches: list[Batch] = []
        self._random_ticks = schedule.random_ticks

    def own_threads(self) -> AbstractContextManager[object]:
        """Inside it, numpy multiplies on as many threads as the settings say."""
        return self._thread_pools.limit(limits=self._settings.threads, user_api="blas")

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

    @np.errstate(over="ignore", invalid="ignore")  # divergence has a message of its own
    def update(self) -> None:
        """Make the updates that are due after the ticks seen so far."""
        steps = (self.replay.ticks - self._schedule.random_ticks) * self._schedule.robots
        due = int(steps * self._settings.updates_per_step)
        if self.td3.updates >= due or not self.replay.has_transitions():
            return
        while self.td3.updates < due:
            if not self._batches:
                self._drawn = self._drawn or self.draw(self.td3, self._settings, self._rng)
                self._make_batches(self._drawn)
            self.td3.update(self._batches.pop())
        if not self.td3.is_finite():
            raise BeagError(
                "learning diverged (the loss is not finite); lower policy.critic_rate and "
                "policy.actor_rate. Any checkpoint is intact."
            )

    def export(self) -> bytes:
        """The averaged actor as a self-contained ONNX file, checked against numpy."""
        layers = self.td3.actor.as_layers(self.td3.device.get(self.td3.average_actor))
        return export(self._spec, self.features, layers)

    def choose(self, body: np.ndarray, goal: np.ndarray) -> np.ndarray:
        """The learning actor's actions [B, actions] in ±1, with no noise."""
        actor_input, view = self.features.aim(body, single(goal))
        return self.features.from_view(self.td3.act(actor_input), view)

    def distance(self, observation: np.ndarray, goal: np.ndarray) -> np.ndarray:
        """Steps [B] to each goal as the critics see it: the paper's equation 1."""
        actor_input, _, critic_state = self.features.inputs(self.features.body(observation), goal)
        returns = self.td3.returns(actor_input, critic_state).mean(0)
        return steps_behind(returns, self._settings.discount)

    def stats(self) -> dict[str, float]:
        return {"updates": self.td3.updates}

    def state(self) -> State:
        while self._drawn:
            self._make_batches(self._drawn)
        return {
            "td3": self.td3.state(),
            "replay": self.replay.state(),
            "batches": [list(batch) for batch in self._batches],
            "rng": self._rng.bit_generator.state,
        }

    def restore(self, state: State) -> None:
        self.td3.restore(state["td3"])
        self.replay.restore(state["replay"])
        self._drawn = None
        self._batches = [Batch(*batch) for batch in state["batches"]]
        self._rng.bit_generator.state = state["rng"]

    def adopt(self, networks: State) -> None:
        """Start from another run's `td3` state, and act on it during the random phase."""
        self.td3.restore(networks | {"updates": 0})
        self._random_ticks = 0

    def draw(self, td3: TD3, settings: PolicySettings, rng: np.random.Generator) -> Draw:
        """Rows for all the batches until `td3`'s targets next move."""
        count = settings.batch_size * settings.target_interval
        return Draw(*self.replay.sample(count, rng, settings), td3.smoothing(count))

    def _make_batches(self, drawn: Draw) -> None:
        """A tick's worth, of the last rows. All at once would outlast the physics, and the robots
        wait. It is always as many, since a product's rounding can depend on its size."""
        size = self._settings.batch_size
        count = math.ceil(self._schedule.robots * self._settings.updates_per_step)
        left = max(len(drawn.body) - count * size, 0)
        self._drawn = drawn.rows(slice(left)) if left else None
        self._batches[:0] = self._batcher.batches(drawn.rows(slice(left, None)), size, self.td3)
