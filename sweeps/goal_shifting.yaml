description: >-
  Figure 6. The paper: goal shifting raises mean success and narrows the spread between seeds.
tasks: [ant_u]
seeds: [0, 1, 2, 3]
steps: 50000
set:
  planner.preset: paper
  sim.goals: random
  train: {evaluation_episodes: 10, coverage_episodes: 0, final_episodes: 10}
vary:
  planner.goal_shifting: [true, false]
