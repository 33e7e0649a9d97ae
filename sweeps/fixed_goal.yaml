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
maps: [coverage]
