description: What the ant's learner is told about its body, turned off in turn.
tasks: [ant_u]
seeds: [0, 1, 2, 3]
set:
  train: {max_steps: 40000, stop_rate: 0.8, stop_streak: 1, evaluation_episodes: 10, final_episodes: 1}
  # The learner and planner that the figures in docs/ were measured with.
  train.random_steps: 2000
  policy: {actor_rate: 0.001, critic_rate: 0.001, target_rate: 0.08, exploration_noise: 0.2}
  planner: {grace_steps: 6000, grace_waypoints: 0, claim_cost: 1, obstacle_cost: 1, refinement: when_cut}
variants:
  no heading frame: {policy.heading_frame: false}
  no symmetry: {policy.symmetry: false}
  no servo: {policy.servo: false}
