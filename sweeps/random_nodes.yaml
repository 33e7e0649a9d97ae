description: >-
  Figure 8. The paper: 200 random nodes fail; 400 and 600 work, but later than the grid.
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
variants:
  grid: {}
  200 random nodes: {planner: {graph: random, random_nodes: 200}}
  400 random nodes: {planner: {graph: random, random_nodes: 400}}
  600 random nodes: {planner: {graph: random, random_nodes: 600}}
maps: [grid]
