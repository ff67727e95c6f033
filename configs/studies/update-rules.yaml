# Does Speedy Q-learning converge faster than the other update rules?
seed: 2503
seeds: 6
threshold: 0.9
settings:
  engine: sim
  rallies: 250
  eval_interval: 50
  eval_rallies: 20
  deviation_cost: 0
  confirm: false
  test_games: 1
  test_points: 10
conditions:
  - {name: contextual, agent: contextual, grid: {update: [q, azar, sarsa, double_q]}}
  - {name: contextual with traces, agent: contextual, settings: {trace_decay: 0.5}}
