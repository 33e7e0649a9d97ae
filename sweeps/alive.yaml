description: >-
  Each baseline works where it is published to work: on the U-maze with the goal at the first corner.
tasks: [ant_u_easy]
methods: [dhrl, pig, higl, her]
seeds: [0, 1, 2]
set:
  train.max_steps: 300000
  train: {stop_rate: 0.8, stop_streak: 1, evaluation_episodes: 10, final_episodes: 20}
  # The learner that docs/claims.md was measured with.
  train.random_steps: 2000
  policy: {actor_rate: 0.001, critic_rate: 0.001, target_rate: 0.08, exploration_noise: 0.2}
