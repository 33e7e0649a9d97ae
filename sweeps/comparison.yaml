description: >-
  Figures 4 and 9. The paper: with random training goals BEAG leads on U, π and Complex, more so on
  large maps; DHRL varies most between seeds, and is about level on Bottleneck.
tasks: [ant_u, ant_pi, ant_complex, ant_bottleneck, reacher3d_wall]
methods: [beag, dhrl, pig, higl, hiro, her]
seeds: [0, 1, 2, 3]
steps: {ant_u: 80000, ant_pi: 120000, ant_complex: 150000, ant_bottleneck: 80000, reacher3d_wall: 30000}
set:
  planner.preset: paper
  sim.goals: random
  train: {evaluation_steps: 10000, evaluation_episodes: 10, coverage_episodes: 0, final_episodes: 10}
  # The learner that docs/claims.md was measured with.
  train.random_steps: 2000
  policy: {actor_rate: 0.001, critic_rate: 0.001, target_rate: 0.08, exploration_noise: 0.2}
