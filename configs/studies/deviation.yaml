# What does it cost to keep the base bot's habits?
seed: 2502
seeds: 2
settings: {engine: sim, test_games: 2, test_points: 25}
conditions:
  - {name: contextual, agent: contextual, grid: {deviation_cost: [0, 0.1, 0.2, 0.4]}}
