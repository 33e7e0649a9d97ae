description: >-
  Figure 7, τ_n. The paper: larger is slower; 1 marks many good nodes and scores low.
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
  planner.failure_limit: [1, 3, 7]
maps: [grid]
