# The Flappy Bird recipe and minimax-Q, each beside itself untrained.
seed: 45
seeds: 5
settings: {test_opponent: axji-0-2, test_games: 2, test_points: 30}
conditions:
  - {name: flappy, agent: flappy}
  - {name: flappy untrained, agent: flappy, untrained: true}
  - {name: minimax, agent: minimax}
  - {name: minimax untrained, agent: minimax, untrained: true}
