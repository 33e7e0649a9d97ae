description: >-
  Figure 7, τ_t. The paper: larger is slower; 50 scores well but marks some good nodes.
tasks: [ant_u]
seeds: [0, 1, 2, 3]
steps: 50000
set:
  planner.preset: paper
  sim.goals: random
  train: {evaluation_episodes: 10, coverage_episodes: 0, final_episodes: 10}
vary:
  planner.timeout_steps: [50, 100, 200]
maps: [grid]
