description: >-
  Figure 5. The paper: trained on the evaluation goal alone, DHRL's coverage stays flat, and BEAG is
  faster than with random goals.
tasks: [ant_u]
methods: [beag, dhrl]
seeds: [0, 1, 2, 3]
steps: 50000
set:
  planner.preset: paper
  train: {evaluation_episodes: 10, coverage_episodes: 14, final_episodes: 10}
  # The learner that docs/claims.md was measured with.
  train.random_steps: 2000
  policy: {actor_rate: 0.001, critic_rate: 0.001, target_rate: 0.08, exploration_noise: 0.2}
maps: [coverage]
