description: Each of our additions to the paper's planner and learner, turned off in turn.
tasks: [ant_u]
seeds: [0, 1, 2, 3]
steps: 15000
set:
  train: {evaluation_episodes: 10, final_episodes: 10}
  # The learner and planner that the figures in docs/ were measured with.
  train.random_steps: 2000
  policy: {actor_rate: 0.001, critic_rate: 0.001, target_rate: 0.08, exploration_noise: 0.2}
  planner: {grace_steps: 6000, grace_waypoints: 0, claim_cost: 1, obstacle_cost: 1, refinement: when_cut}
variants:
  everything on: {}
  paper planner: {planner: {preset: paper, grace_steps: 0, refinement: periodic}}
  no diagonals: {planner.diagonals: false}
  no wide waypoints: {planner.waypoint_radius: 0.5}
  no stall check: {planner.stall_steps: null}
  no second tries: {planner.episode_tries: 1}
  no grace period: {planner.grace_steps: 0}
  no edge evidence: {planner.edge_evidence: false}
  no forgiving: {planner: {forgiving: false, memory_steps: null}}
  no soft failure costs: {planner: {failure_cost: 1, failure_limit: 3}}
  no neighbour cost: {planner.neighbour_cost: 0}
  no untried cost: {planner: {untried_cost: 1, frozen_untried_cost: 1}}
  periodic refinement: {planner.refinement: periodic}
  raw features and torques: {policy.features: raw}
  one-step returns: {policy.return_steps: 1}
  min of twins: {policy.twin_target: min}
  no averaged actor: {policy.average_rate: 1}
  no end at the goal: {policy.end_at_goal: false}
  no tilt cost or flip penalty: {policy.cost_weight: 0, sim.end_when_disabled: false}
  published horizon: {policy: {discount: 0.99, relabel_window: 150}}
  published rates: {policy: {actor_rate: 1e-4, target_rate: 0.005, target_interval: 10}}
