description: >-
  Figure 7, τ_t. The paper: larger is slower; 50 scores well but marks some good nodes.
tasks: [ant_u]
seeds: [0, 1, 2, 3]
steps: 50000
set:
  planner.preset: paper
  sim.goals: random
  train: {evaluation_episodes: 10, coverage_episodes: 0, final_episodes: 10}
  # The learner that docs/claims.md was measured with.
  train.random_steps: 2000
  policy: {actor_rate: 0.001, critic_rate: 0.001, target_rate: 0.08, exploration_noise: 0.2}
vary:
  planner.timeout_steps: [50, 100, 200]
maps: [grid]
