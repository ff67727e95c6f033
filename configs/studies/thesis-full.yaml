# What the thesis lacks: many seeds, the printed update rule beside the default, and controls.
seed: 2027
seeds: 40
settings: {engine: sim, test_games: 1, test_points: 20}
conditions:
  - {name: pure, agent: pure, seeds: 10}
  - {name: pure untrained, agent: pure, untrained: true, seeds: 10}
  - {name: deferred, agent: deferred}
  - {name: standard, agent: standard}
  - {name: untrained, agent: deferred, untrained: true, seeds: 30}  # it waits at random, and so does standard
  - {name: deferred literal, agent: deferred, seeds: 4, settings: {update: literal}}
  - {name: standard literal, agent: standard, seeds: 4, settings: {update: literal}}
