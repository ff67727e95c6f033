# From deferred to parameter tuning, one change at a time, each with the same number of rallies to learn from.
seed: 2027
seeds: 5
settings: {engine: sim, rallies: 800, learners: 2, test_games: 1, test_points: 20}
conditions:
  - {name: 0 deferred, agent: deferred}
  - {name: 1 hold the choice, agent: deferred, settings: &hold {hold: rally}}
  - {name: 2 no discount, agent: deferred, settings: {<<: *hold, gamma: 1, step_reward: 0}}
  # Thompson sampling learns from the outcome of the point alone, so it has no discount and no rewards.
  - {name: 3 Thompson sampling, agent: deferred, settings: &thompson {<<: *hold, exploration: thompson}}
  - {name: 4 all choices, agent: deferred, settings: {<<: *thompson, actions: all}}
