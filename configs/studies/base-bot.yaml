# Does an agent with a base bot learn faster than one without?
seed: 2501
seeds: 4
settings: {engine: sim, rallies: 300, eval_interval: 50, eval_rallies: 20, confirm: false, test_games: 1, test_points: 20}
conditions:
  - {name: with reduced, agent: contextual, settings: {deviation_cost: 0}}
  - {name: without a base bot, agent: contextual, settings: {deviation_cost: 0, base: no_base.lua}}
  - {name: pure, agent: pure, settings: {rules: default}}
  - {name: reduced, bot: reduced, seeds: 1}
