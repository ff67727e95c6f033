# All that the thesis's contextual agents can learn: the share of the rallies for each fixed waiting position.
seed: 2027
settings: {test_games: 2, test_points: 40}
conditions:
  - {name: wait at 32, agent: deferred, untrained: true, settings: {positions: 32}}
  - {name: wait at 98, agent: deferred, untrained: true, settings: {positions: 98}}
  - {name: wait at 164, agent: deferred, untrained: true, settings: {positions: 164}}
  - {name: wait at 230, agent: deferred, untrained: true, settings: {positions: 230}}
  - {name: wait at 296, agent: deferred, untrained: true, settings: {positions: 296}}
  - {name: wait at 356, agent: deferred, untrained: true, settings: {positions: 356}}
