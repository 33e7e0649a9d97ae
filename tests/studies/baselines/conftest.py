import numpy as np
import pytest

from beag_core.schedule import Schedule
from beag_core.spec import FeatureSpec, RobotSpec, Term
from beag_core.tick import Tick
from beag_policy.learner import Learner
from beag_policy.settings import PolicySettings
from beag_studies.baselines.guide import GuideSetup

SPEC = RobotSpec(
    name="point",
    frame="map",
    joints=["x", "y"],
    observation_layout={"position": 2, "nothing": 1},
    position_start=0,
    action_scale=[0.5, 0.5],
    action_unit="m",
    control_period=0.1,
    goal_low=[-4, -4],
    goal_high=[4, 4],
    goal_radius=0.25,
    features=FeatureSpec(terms=[Term(start=2, stop=3)], near=0.3, far=6.0),
)


class Points:
    """Points that move by their action in an 8 m square. A thin wall stands on x = 0, y < 1."""

    def __init__(self, robots=8, episode_steps=40, random_steps=160, **policy):
        schedule = Schedule(robots=robots, random_steps=random_steps)
        settings = PolicySettings(**{"batch_size": 16, "updates_per_step": 0.05} | policy)
        self.learner = Learner(SPEC, settings, schedule, 0)
        self.setup = GuideSetup(SPEC, settings, schedule, 0, self.learner)
        self.index, self.episode_steps = 0, episode_steps
        self.position = self.goal = np.zeros((robots, 2))

    def tick(self):
        episode, age = divmod(self.index, self.episode_steps)
        if not age:
            rng = np.random.default_rng(episode)
            self.position, self.goal = rng.uniform(-4, 4, (2, *self.position.shape))
        observation = np.pad(self.position, ((0, 0), (0, 1)))
        return Tick.of(
            self.position, self.goal, index=self.index, episode=episode, observation=observation
        )

    def move(self, action):
        after = (self.position + action).clip(-4, 4)
        crosses = np.sign(after[:, 0]) != np.sign(self.position[:, 0])
        blocked = crosses & (np.minimum(after[:, 1], self.position[:, 1]) < 1)
        self.position = np.where(blocked[:, None], self.position, after)
        self.index += 1

    def train(self, guide, ticks):
        """Returns the waypoints [ticks, N, 2]."""
        waypoints = []
        for _ in range(ticks):
            tick = self.tick()
            waypoints.append(guide.step(tick).waypoint)
            self.move(self.learner.act(tick, waypoints[-1]))
            self.learner.update()
        return np.array(waypoints)

    def walk(self, path, episode=0):
        """Put one robot's `path` [T, 2] into the replay."""
        for point in path:
            tick = Tick.of(
                point, [0, 0], index=self.index, episode=episode, observation=[*point, 0]
            )
            self.learner.act(tick, tick.goal)
            self.index += 1


@pytest.fixture
def points():
    return Points
