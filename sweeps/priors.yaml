description: Our planner, and what the ant's learner is told about its body, turned off in turn.
tasks: [ant_u]
seeds: [0, 1, 2, 3]
set:
  train: {max_steps: 40000, stop_rate: 0.8, stop_streak: 1, evaluation_episodes: 10, final_episodes: 1}
  train.end_on_arrival: true
variants:
  everything on: {}
  paper planner: {planner: {preset: paper, grace_steps: 0, refinement: periodic}}
  no heading frame: {policy.heading_frame: false}
  no symmetry: {policy.symmetry: false}
  no servo: {policy.servo: false}
