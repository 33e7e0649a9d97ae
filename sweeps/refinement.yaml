description: >-
  Figure 2. The paper: on a grid too coarse for the gate, the lower half is exhausted, and then
  refinement opens the gate.
tasks: [ant_bottleneck]
seeds: [0, 1, 2, 3]
steps: 100000
set:
  planner.preset: paper
  train: {evaluation_steps: 10000, evaluation_episodes: 10, final_episodes: 10}
  # The learner that docs/claims.md was measured with.
  train.random_steps: 2000
  policy: {actor_rate: 0.001, critic_rate: 0.001, target_rate: 0.08, exploration_noise: 0.2}
variants:
  authors' grid: {}
  coarse grid: {planner: {interval: 4, offset: [2, 0]}}
vary:
  planner.refinement: [periodic, "off"]
maps: [grid]
