description: DHRL learns the whole U-maze when its training goals are random, as published.
tasks: [ant_u]
methods: [dhrl]
seeds: [0, 1, 2]
set:
  sim.goals: random
  train: {max_steps: 300000, stop_rate: 0.8, stop_streak: 1}
  train.evaluation_episodes: 10
  train.coverage_episodes: 0
  train.final_episodes: 20
  # The learner that docs/claims.md was measured with.
  train.random_steps: 2000
  policy: {actor_rate: 0.001, critic_rate: 0.001, target_rate: 0.08, exploration_noise: 0.2}
maps: [grid]
