description: Two short runs, for timing one worker against two.
tasks: [ant_u]
seeds: [0, 1]
steps: 10000
set:
  train: {evaluation_episodes: 2, final_episodes: 2}
