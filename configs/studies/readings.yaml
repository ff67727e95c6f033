# Other readings of the thesis's text, each with the settings of row 17 of its table 6.
seed: 2027
seeds: 8
settings:
  {engine: sim, step_reward: -1, win_reward: 10, lose_reward: -10, points: 100, test_games: 1, test_points: 20}
conditions:
  - {name: default reading, agent: standard}
  - {name: held until the state changes, agent: standard, settings: {hold: state}}
  - {name: moveto of the serve too, agent: standard, settings: {moveto_calls: serve}}
  - {name: every moveto, agent: standard, settings: {moveto_calls: all}}
  - {name: selection as printed, agent: standard, settings: {selection: literal}}
