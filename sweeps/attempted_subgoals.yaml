description: >-
  Figure 1. The paper: DHRL keeps aiming into walls, and BEAG almost never does.
tasks: [ant_u]
seeds: [0, 1, 2, 3]
steps: 80000
set:
  planner.preset: paper
  sim.goals: random
  train: {evaluation_steps: 10000, evaluation_episodes: 10, coverage_episodes: 0, final_episodes: 10}
  # The learner that docs/claims.md was measured with.
  train.random_steps: 2000
  policy: {actor_rate: 0.001, critic_rate: 0.001, target_rate: 0.08, exploration_noise: 0.2}
methods: [beag, dhrl]
maps: [attempts]
