description: >-
  HIRO on the U-maze with the goal at the first corner. Its reward asks only for the published success
  radius, so it may never meet the stop rule, and gets a fixed budget instead.
tasks: [ant_u_easy]
methods: [hiro]
seeds: [0, 1, 2]
steps: 20000
set:
  train: {evaluation_episodes: 10, final_episodes: 20}
  # The learner that docs/claims.md was measured with.
  train.random_steps: 2000
  policy: {actor_rate: 0.001, critic_rate: 0.001, target_rate: 0.08, exploration_noise: 0.2}
