# One opponent against several, and one learner against several, for the same number of points.
seed: 43
seeds: 5
settings: {engine: sim, test_opponent: reduced, holdout: Union, test_games: 2, test_points: 20}
conditions:
  - {name: one opponent, agent: deferred}
  - {name: three opponents, agent: deferred, settings: {opponent: [reduced, gintonicV9, axji-0-2]}}
  - {name: four learners, agent: deferred, settings: {learners: 4}}
